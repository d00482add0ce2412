/* tokens.c - the lexer. It knows less than SQLite's, and refuses the rest. */
#include "tokens.h"

#include <ctype.h>
#include <strings.h>

/* All that an expression can hold. Any other word, such as ORDER, may name a field. */
#define KEYWORDS                                                                                   \
    "AND AS BETWEEN CASE CAST COLLATE CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP DISTINCT ELSE "  \
    "END ESCAPE FALSE FROM GLOB IN IS ISNULL LIKE NOT NOTNULL NULL OR REGEXP SELECT THEN TRUE "    \
    "WHEN WHERE "

struct lexer {
    cv_arena *arena;
    const char *start, *at; /* In a text that ends with a NUL. */
    cv_str *names;          /* Room for every name. */
    cv_error *err;
};

bool same_name(cv_str a, cv_str b) {
    return a.size == b.size && (a.size == 0 || strncasecmp(a.data, b.data, a.size) == 0);
}

bool token_is(const struct token *token, const char *words) {
    cv_str rest = cv_cstr(words), word;
    while (token->kind != TOKEN_END && cv_str_split(&rest, ' ', &word))
        if (same_name(word, token->source))
            return true;
    return false;
}

static bool refuse(const struct lexer *lexer, const char *at, const char *reason) {
    cv_fail(lexer->err, CV_ERR_CONFIG, "%s at character %zu", reason,
            (size_t)(at - lexer->start) + 1);
    return false;
}

/* From U+2018 to U+201F, as a word processor writes quotes; or a no-break space. */
static bool is_typographic(const char *at) {
    return (at[0] == '\xE2' && at[1] == '\x80' && (at[2] & 0xF8) == 0x98) ||
           (at[0] == '\xC2' && at[1] == '\xA0');
}

static bool is_in_name(const char *at) {
    unsigned char byte = (unsigned char)*at;
    return isalnum(byte) || byte == '_' || (byte >= 0x80 && !is_typographic(at));
}

static bool starts_name(const char *at) { return is_in_name(at) || *at == '"' || *at == '`'; }

/* A quote is doubled to stand for itself. */
static bool read_quoted(struct lexer *lexer, cv_str *content) {
    const char *opening = lexer->at++;
    cv_buffer text = {0};
    for (; *lexer->at && (*lexer->at != *opening || lexer->at[1] == *opening); lexer->at++) {
        lexer->at += *lexer->at == *opening;
        cv_buffer_add_byte(&text, *lexer->at);
    }
    *content = cv_str_copy(lexer->arena, cv_buffer_str(&text));
    cv_buffer_free(&text);
    if (!*lexer->at)
        return refuse(lexer, opening, "a quote is never closed");
    lexer->at++;
    return true;
}

static bool read_names(struct lexer *lexer, struct token *token) {
    token->kind = TOKEN_COLUMN;
    token->quoted = !is_in_name(lexer->at);
    token->names.items = lexer->names;
    for (;; lexer->at++) {
        cv_str *name = lexer->names++;
        const char *start = lexer->at;
        token->names.count++;
        while (is_in_name(lexer->at))
            lexer->at++;
        *name = cv_str_of(start, (size_t)(lexer->at - start));
        if (name->size == 0 && !read_quoted(lexer, name))
            return false;
        if (*lexer->at != '.' || !starts_name(lexer->at + 1))
            return true;
    }
}

static bool read_text(struct lexer *lexer, struct token *token) {
    token->kind = *lexer->at == '\'' ? TOKEN_TEXT : TOKEN_BLOB;
    lexer->at += token->kind == TOKEN_BLOB;
    token->names = (cv_list){lexer->names, 1};
    return read_quoted(lexer, lexer->names++);
}

/* SQLite judges whether it is well formed. */
static void read_number(struct lexer *lexer, struct token *token) {
    const char *at = lexer->at;
    bool hexadecimal = at[0] == '0' && tolower((unsigned char)at[1]) == 'x';
    while (is_in_name(at) || *at == '.' ||
           ((*at == '+' || *at == '-') && !hexadecimal && tolower((unsigned char)at[-1]) == 'e'))
        at++;
    token->kind = TOKEN_NUMBER;
    lexer->at = at;
}

static bool read_sign(struct lexer *lexer, struct token *token) {
    cv_str rest = cv_cstr("->> -> || << >> <= >= <> != == ( ) , + - * / % < > = & | ~"), sign;
    token->kind = TOKEN_SIGN;
    while (cv_str_split(&rest, ' ', &sign)) {
        if (strncmp(lexer->at, sign.data, sign.size) == 0) {
            lexer->at += sign.size;
            return true;
        }
    }
    refuse(lexer, lexer->at, "there is an unexpected sign");
    cv_hint(lexer->err, "Put text in plain 'single quotes', and a field's name, if it has such "
                        "signs, in \"double quotes\".");
    return false;
}

static bool read_token(struct lexer *lexer, struct token *token) {
    const char *at = lexer->at;
    bool valid = true;
    if (*at == '\'' || ((*at == 'x' || *at == 'X') && at[1] == '\''))
        valid = read_text(lexer, token);
    else if (isdigit((unsigned char)at[*at == '.']))
        read_number(lexer, token);
    else
        valid = starts_name(at) ? read_names(lexer, token) : read_sign(lexer, token);
    token->source = cv_str_of(at, (size_t)(lexer->at - at));
    return valid;
}

static void skip_blanks(struct lexer *lexer) {
    for (const char *before = NULL; before != lexer->at;) {
        before = lexer->at;
        lexer->at += strspn(lexer->at, " \t\r\n\f");
        if (strncmp(lexer->at, "--", 2) == 0) {
            lexer->at += strcspn(lexer->at, "\n");
        } else if (strncmp(lexer->at, "/*", 2) == 0) {
            const char *end = strstr(lexer->at + 2, "*/");
            lexer->at = end ? end + 2 : lexer->at + strlen(lexer->at);
        }
    }
}

static void classify_word(struct token *token, char next) {
    if (token->kind != TOKEN_COLUMN || token->quoted || token->names.count > 1)
        return;
    if (token_is(token, KEYWORDS) || token_is(token - 1, "COLLATE "))
        token->kind = TOKEN_KEYWORD;
    else if (next == '(')
        token->kind = TOKEN_FUNCTION;
}

const struct token *tokens_read(cv_arena *arena, cv_str sql, size_t *count, cv_error *err) {
    if (sql.size > MAX_SQL_BYTES) {
        cv_fail(err, CV_ERR_CONFIG, "it is longer than the limit of %d bytes", MAX_SQL_BYTES);
        return NULL;
    }
    const char *text = cv_str_concat(arena, sql, cv_cstr("")).data;
    struct lexer lexer = {arena, text, text, cv_arena_zero(arena, sql.size, sizeof(cv_str)), err};
    struct token *tokens = (struct token *)cv_arena_zero(arena, sql.size + 2, sizeof *tokens) + 1;
    int depth = 0;
    skip_blanks(&lexer);
    for (*count = 0; *lexer.at && depth >= 0; ++*count) {
        struct token *token = &tokens[*count];
        if (!read_token(&lexer, token))
            return NULL;
        skip_blanks(&lexer);
        classify_word(token, *lexer.at);
        depth += token_is(token, "( ") - token_is(token, ") ");
    }
    if (depth == 0)
        return tokens;
    cv_fail(err, CV_ERR_CONFIG, "a bracket is never %s", depth > 0 ? "closed" : "opened");
    return NULL;
}
