/* lexer.h - the tokens of .proto text.
 *
 * After the first fault every token is the end, so a parser's loops finish by themselves. */
#ifndef PROTOBUF_LEXER_H
#define PROTOBUF_LEXER_H

#include <culvert/memory.h>

enum token { TOKEN_END, TOKEN_WORD, TOKEN_NUMBER, TOKEN_STRING, TOKEN_SYMBOL };

struct lexer {
    enum token token;
    cv_str text; /* The token's. A string has its quotes. */
    const char *at, *end;
    size_t line;
    size_t last_line; /* Of the token before. */
    bool failed;
    cv_error *err;
};

void lex_start(struct lexer *lexer, cv_str text, cv_error *err);
/* Returns the token's text, and moves on. */
cv_str lex_take(struct lexer *lexer);
/* Moves on if the token is this word or symbol. */
bool lex_accept(struct lexer *lexer, const char *text);
void lex_expect(struct lexer *lexer, const char *text);
/* Keeps the first fault, with its line. */
void lex_fail(struct lexer *lexer, const char *fault);
void lex_fail_expecting(struct lexer *lexer, const char *wanted);

/* Appends what stands between a string's quotes, with its escapes undone. False for a bad one. */
bool pb_unescape(cv_str text, cv_buffer *out);
/* Reads a decimal, octal or hexadecimal number without a sign. */
bool pb_read_unsigned(cv_str text, uint64_t *number);

#endif
