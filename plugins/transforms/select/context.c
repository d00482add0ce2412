/* context.c - looks left and right of a token. It needs no parser, since it only has to recognise
 * the plain cases: the others are left to SQLite's rules. */
#include "context.h"

#define ARITHMETIC "+ - * / % "
#define JOINING "|| -> ->> " /* These bind more tightly than arithmetic. */
#define COMPARING "= == != <> < <= > >= "

enum { LEFT = -1, RIGHT = 1 };

/* Whether the operand that starts at `token`, going in `direction`, gives a number. */
static bool is_numeric(const struct token *token, int direction) {
    bool numeric = false;
    for (int depth = 0; token->kind != TOKEN_END; token += direction) {
        depth += direction * (token_is(token, "( ") - token_is(token, ") "));
        if (depth > 0)
            continue;
        if (depth < 0 || token->kind == TOKEN_KEYWORD || token_is(token, ", " COMPARING))
            break;
        if (token_is(token, JOINING))
            return false;
        numeric |= token->kind == TOKEN_NUMBER || token_is(token, ARITHMETIC);
    }
    return numeric;
}

enum operand_form context_of_column(const struct token *column) {
    const struct token *before = column - 1, *after = column + 1;
    const struct token *verb = after + token_is(after, "NOT ");
    if (token_is(verb, "LIKE GLOB REGEXP -> ->> "))
        return OPERAND_TEXT;
    if (token_is(before, JOINING) || token_is(after, JOINING))
        return OPERAND_PLAIN;
    bool numeric =
        token_is(before, ARITHMETIC) || token_is(after, ARITHMETIC) ||
        (token_is(before, COMPARING) && is_numeric(before - 1, LEFT)) ||
        (token_is(verb, COMPARING "BETWEEN ") && is_numeric(verb + 1, RIGHT)) ||
        (token_is(verb, "IN ") && token_is(verb + 1, "( ") && is_numeric(verb + 2, RIGHT));
    return numeric ? OPERAND_NUMBER : OPERAND_PLAIN;
}

/* The token, if it is a column with no operator on that side. */
static const struct token *bare_column(const struct token *token, int side) {
    return token->kind == TOKEN_COLUMN && !token_is(token + side, ARITHMETIC JOINING) ? token
                                                                                      : NULL;
}

static const struct token *subject_of(const struct token *verb) {
    return bare_column(verb - 1 - token_is(verb - 1, "NOT "), LEFT);
}

const struct token *context_peer(const struct token *token) {
    const struct token *before = token - 1, *after = token + 1;
    if (token_is(before, ARITHMETIC JOINING) || token_is(after, ARITHMETIC JOINING))
        return NULL;
    if (token_is(before, COMPARING "BETWEEN "))
        return subject_of(before);
    if (token_is(after, COMPARING))
        return bare_column(after + 1, RIGHT);
    if (token_is(before, "AND ") && before[-1].kind != TOKEN_END &&
        token_is(before - 2, "BETWEEN "))
        return subject_of(before - 2);
    while (token_is(before, ", ") && before[-1].kind == TOKEN_TEXT)
        before -= 2;
    return token_is(before, "( ") && token_is(before - 1, "IN ") ? subject_of(before - 1) : NULL;
}
