/* tokens.h - splits SQL expressions into tokens. */
#ifndef SELECT_TOKENS_H
#define SELECT_TOKENS_H

#include <culvert/memory.h>

enum { MAX_SQL_BYTES = 64 << 10 };

enum token_kind {
    TOKEN_END,
    TOKEN_COLUMN,   /* A name, or several with dots between them. */
    TOKEN_FUNCTION, /* A name before a bracket. */
    TOKEN_KEYWORD,
    TOKEN_NUMBER,
    TOKEN_TEXT,
    TOKEN_BLOB,
    TOKEN_SIGN,
};

struct token {
    enum token_kind kind;
    cv_str source; /* As written. */
    cv_list names; /* Of a column, without their quotes. A text's one item is its content. */
    bool quoted;   /* A column's first name is. */
};

/* An array that has a TOKEN_END before its first token and after its last, and whose brackets
 * match. NULL with a CONFIG error. */
const struct token *tokens_read(cv_arena *arena, cv_str sql, size_t *count, cv_error *err);

/* Whether a token that is not a text or in quotes is one of `words`, which has a space after each.
 */
bool token_is(const struct token *token, const char *words);
/* Compares without regard to ASCII letter case, as SQL does. */
bool same_name(cv_str a, cv_str b);

#endif
