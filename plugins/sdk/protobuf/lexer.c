/* lexer.c - splitting .proto text into tokens, and reading its literals. */
#include "lexer.h"
#include <ctype.h>

void lex_fail(struct lexer *lexer, const char *fault) {
    if (!lexer->failed)
        cv_fail(lexer->err, CV_ERR_DATA, "line %zu: %s", lexer->line, fault);
    lexer->failed = true;
    lexer->token = TOKEN_END;
    lexer->text = cv_cstr("");
}

/* The text may be any file's, so it is not quoted. */
void lex_fail_expecting(struct lexer *lexer, const char *wanted) {
    cv_error fault;
    cv_fail(&fault, CV_ERR_DATA, "expected %s%s", wanted,
            lexer->token == TOKEN_END ? ", but the text ends" : "");
    lex_fail(lexer, fault.message);
}

static bool looking_at(const struct lexer *lexer, const char *text) {
    return cv_str_starts_with(cv_str_of(lexer->at, lexer->end - lexer->at), text);
}

static bool at_line_end(const struct lexer *lexer) {
    return lexer->at == lexer->end || *lexer->at == '\n' || *lexer->at == '\r';
}

static void step(struct lexer *lexer) {
    lexer->line += at_line_end(lexer) && !looking_at(lexer, "\r\n");
    lexer->at++;
}

static void skip_block_comment(struct lexer *lexer) {
    const char *close = memmem(lexer->at + 2, lexer->end - lexer->at - 2, "*/", 2);
    if (!close)
        lex_fail(lexer, "a comment is not closed");
    while (close && lexer->at < close + 2)
        step(lexer);
}

static void skip_blanks(struct lexer *lexer) {
    while (lexer->at < lexer->end && !lexer->failed) {
        if (isspace((unsigned char)*lexer->at)) {
            step(lexer);
        } else if (looking_at(lexer, "//")) {
            while (!at_line_end(lexer))
                lexer->at++;
        } else if (looking_at(lexer, "/*")) {
            skip_block_comment(lexer);
        } else {
            return;
        }
    }
}

static void scan_string(struct lexer *lexer) {
    char quote = *lexer->at++;
    for (bool escaped = false; !at_line_end(lexer);) {
        char c = *lexer->at++;
        if (c == quote && !escaped)
            return;
        escaped = c == '\\' && !escaped;
    }
    lex_fail(lexer, "a string is not closed");
}

static void scan_word(struct lexer *lexer, bool number) {
    for (lexer->at++; lexer->at < lexer->end; lexer->at++) {
        unsigned char c = *lexer->at;
        bool exponent_sign = (c == '+' || c == '-') && (lexer->at[-1] | 0x20) == 'e';
        if (!isalnum(c) && c != '_' && !(number && (c == '.' || exponent_sign)))
            return;
    }
}

static enum token scan(struct lexer *lexer) {
    if (lexer->at == lexer->end)
        return TOKEN_END;
    unsigned char c = *lexer->at;
    bool number = isdigit(c) ||
                  (c == '.' && lexer->end - lexer->at > 1 && isdigit((unsigned char)lexer->at[1]));
    if (number || isalpha(c) || c == '_') {
        scan_word(lexer, number);
        return number ? TOKEN_NUMBER : TOKEN_WORD;
    }
    if (c == '"' || c == '\'') {
        scan_string(lexer);
        return TOKEN_STRING;
    }
    if (!ispunct(c))
        lex_fail(lexer, "only strings and comments may have characters that are not plain ASCII, "
                        "such as curly quotes and no-break spaces");
    lexer->at++;
    return TOKEN_SYMBOL;
}

cv_str lex_take(struct lexer *lexer) {
    cv_str taken = lexer->text;
    lexer->last_line = lexer->line;
    skip_blanks(lexer);
    const char *start = lexer->at;
    enum token token = lexer->failed ? TOKEN_END : scan(lexer);
    if (!lexer->failed) {
        lexer->token = token;
        lexer->text = cv_str_of(start, lexer->at - start);
    }
    return taken;
}

void lex_start(struct lexer *lexer, cv_str text, cv_error *err) {
    const char *start = text.data ? text.data : "";
    *lexer = (struct lexer){.at = start, .end = start + text.size, .line = 1, .err = err};
    if (looking_at(lexer, "\xef\xbb\xbf"))
        lexer->at += 3;
    lex_take(lexer);
}

bool lex_accept(struct lexer *lexer, const char *text) {
    bool found = cv_str_is(lexer->text, text);
    if (found)
        lex_take(lexer);
    return found;
}

void lex_expect(struct lexer *lexer, const char *text) {
    if (lex_accept(lexer, text))
        return;
    lexer->line = lexer->last_line; /* Where it is missing, which may be many lines back. */
    lex_fail_expecting(lexer, (const char[]){'"', *text, '"', 0});
}

/* Literals. */

/* Reads up to `most` digits, and returns how many there were; 0 on overflow. */
static size_t read_digits(cv_str text, size_t *at, unsigned base, size_t most, uint64_t *number) {
    size_t count = 0;
    for (*number = 0; count < most && *at < text.size; count++, ++*at) {
        int c = tolower((unsigned char)text.data[*at]);
        unsigned digit = isdigit(c) ? c - '0' : isxdigit(c) ? c - 'a' + 10 : (int)base;
        if (digit >= base)
            break;
        if (__builtin_mul_overflow(*number, base, number) ||
            __builtin_add_overflow(*number, digit, number))
            return 0;
    }
    return count;
}

bool pb_read_unsigned(cv_str text, uint64_t *number) {
    bool hexadecimal = cv_str_starts_with(text, "0x") || cv_str_starts_with(text, "0X");
    unsigned base = hexadecimal ? 16 : cv_str_starts_with(text, "0") ? 8 : 10;
    size_t at = hexadecimal ? 2 : 0;
    return read_digits(text, &at, base, text.size, number) > 0 && at == text.size;
}

static bool unescape_code_point(cv_str text, size_t *at, size_t digits, cv_buffer *out) {
    uint64_t code, low;
    if (read_digits(text, at, 16, digits, &code) != digits || code > 0x10ffff)
        return false;
    size_t after = *at + 2;
    if (code >> 10 == 0xd800 >> 10 && after < text.size && memcmp(text.data + *at, "\\u", 2) == 0 &&
        read_digits(text, &after, 16, 4, &low) == 4 && low >> 10 == 0xdc00 >> 10) {
        code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
        *at = after;
    }
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    cv_buffer_add_byte(out, (char)((more ? 0xff80 >> more : 0) | code >> 6 * more));
    while (more-- > 0)
        cv_buffer_add_byte(out, (char)(0x80 | (code >> 6 * more & 0x3f)));
    return true;
}

/* `at` is past the backslash. */
static bool unescape_one(cv_str text, size_t *at, cv_buffer *out) {
    static const char letters[] = "abfnrtv\\?'\"", meanings[] = "\a\b\f\n\r\t\v\\?'\"";
    uint64_t byte;
    if (*at == text.size)
        return false;
    if (read_digits(text, at, 8, 3, &byte) == 0) {
        char c = text.data[(*at)++];
        const char *letter = memchr(letters, c, sizeof letters - 1);
        if (c == 'u' || c == 'U')
            return unescape_code_point(text, at, c == 'u' ? 4 : 8, out);
        if (letter)
            byte = (uint8_t)meanings[letter - letters];
        else if ((c | 0x20) != 'x' || read_digits(text, at, 16, 2, &byte) == 0)
            return false;
    }
    cv_buffer_add_byte(out, (char)byte);
    return true;
}

bool pb_unescape(cv_str text, cv_buffer *out) {
    for (size_t at = 0; at < text.size;) {
        char c = text.data[at++];
        if (c != '\\')
            cv_buffer_add_byte(out, c);
        else if (!unescape_one(text, &at, out))
            return false;
    }
    return true;
}
