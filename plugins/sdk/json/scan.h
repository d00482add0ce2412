/* scan.h - a cursor over the tokens of one document, and JSON's grammar.
 *
 * Functions return false after filling the reader's error. None moves past the last token, which is
 * the NUL after the text. */
#ifndef CULVERT_SDK_JSON_SCAN_H
#define CULVERT_SDK_JSON_SCAN_H

#include "state.h"
#include <culvert/path.h>

struct json_reader {
    const uint32_t *token; /* Offset of the next token. */
    const char *text;      /* The padded copy. */
    const char *source;    /* The caller's text, which strings borrow from. */
    cv_value *top;         /* The free part of the stack. */
    uint32_t size;
    uint32_t escape; /* No backslash lies between the cursor and this offset. */
    uint32_t flags;
    uint32_t absent; /* Fields of structs that the text has left out so far. */
    int depth;
    cv_json *json;
    cv_arena *arena;
    cv_error *err;
    cv_path path;
};

struct json_number {
    cv_str text;
    uint64_t digits;   /* Without the point; meaningful for up to 19. */
    uint32_t count;    /* Of those digits. */
    uint32_t fraction; /* How many follow the point. */
    bool negative, exponent;
};

/* As in Java's parser. */
#define JSON_MAX_NUMBER_DIGITS 1000

bool json_open(struct json_reader *, cv_json *, cv_str text, cv_arena *, cv_error *);
/* After the document's one value, which was `read` or not: the status to return. */
cv_status json_close(struct json_reader *, bool read);

__attribute__((cold)) bool json_fail(struct json_reader *, const char *format, ...) CV_PRINTF(2, 3);
/* A syntax error at the next token. */
__attribute__((cold)) bool json_expected(struct json_reader *, const char *what);
/* Checks the syntax of one value, and moves past it. */
bool json_skip(struct json_reader *);
bool json_unescape(struct json_reader *, uint32_t start, uint32_t end, cv_str *string);

static inline char json_peek(const struct json_reader *reader) {
    return reader->text[*reader->token];
}

static inline bool json_take(struct json_reader *reader, char mark) {
    bool found = json_peek(reader) == mark;
    if (found)
        reader->token++;
    return found;
}

/* Returns to an earlier token. */
static inline void json_seek(struct json_reader *reader, const uint32_t *token) {
    reader->token = token;
    reader->escape = 0;
}

static inline bool json_is_space(char c) {
    return (uint8_t)c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t');
}

/* Where the token before `next` ends: only white space lies between tokens. */
static inline uint32_t json_end_before(const struct json_reader *reader, const uint32_t *next) {
    uint32_t end = *next;
    while (__builtin_expect(json_is_space(reader->text[end - 1]), 0))
        end--;
    return end;
}

/* Takes an opening bracket. */
static inline bool json_enter(struct json_reader *reader) {
    reader->token++;
    return ++reader->depth <= CV_MAX_DEPTH ||
           json_fail(reader, "the JSON is nested more than %d deep", CV_MAX_DEPTH);
}

/* Takes the closing bracket `mark`. */
static inline bool json_leave(struct json_reader *reader, char mark) {
    reader->depth--;
    return json_take(reader, mark) ||
           json_expected(reader, mark == '}' ? "',' or '}'" : "',' or ']'");
}

/* Loops over the items of a container that was entered. Call json_leave afterwards. */
#define JSON_EACH(reader, mark)                                                                    \
    for (bool more = json_peek(reader) != (mark); more; more = json_take(reader, ','))

/* Takes a string, once a quote was seen. */
static inline bool json_string(struct json_reader *reader, cv_str *string) {
    uint32_t start = *reader->token + 1, end = json_end_before(reader, ++reader->token) - 1;
    if (reader->escape < end)
        return json_unescape(reader, start, end, string);
    *string = cv_str_of(reader->source + start, end - start);
    return true;
}

/* Takes a member's name and its colon. */
static inline bool json_name(struct json_reader *reader, cv_str *name) {
    if (json_peek(reader) != '"') {
        json_expected(reader, "a name in double quotes");
        return false;
    }
    return json_string(reader, name) && (json_take(reader, ':') || json_expected(reader, "':'"));
}

/* Takes true, false or null, once its first letter was seen. */
static inline bool json_word(struct json_reader *reader, const char *word) {
    uint32_t start = *reader->token;
    size_t size = strlen(word);
    if (json_end_before(reader, reader->token + 1) - start != size ||
        memcmp(reader->text + start, word, size) != 0)
        return json_expected(reader, "a value");
    reader->token++;
    return true;
}

static inline bool json_is_digit(char c) { return c >= '0' && c <= '9'; }

static inline bool json_starts_number(char c) { return json_is_digit(c) || c == '-'; }

static inline uint32_t json_digits(const char **at, uint64_t *digits) {
    const char *start = *at, *end = start;
    uint64_t sum = *digits;
    for (; json_is_digit(*end); end++)
        sum = sum * 10 + (uint64_t)(*end - '0');
    *digits = sum;
    *at = end;
    return (uint32_t)(end - start);
}

/* Takes a number, once its start was seen. Like Java's parser, it allows leading zeros. */
static inline __attribute__((always_inline)) bool json_number(struct json_reader *reader,
                                                              struct json_number *number) {
    const char *start = reader->text + *reader->token;
    *number = (struct json_number){.negative = *start == '-'};
    const char *at = start + number->negative;
    number->count = json_digits(&at, &number->digits);
    bool valid = number->count > 0;
    if (*at == '.') {
        at++;
        number->fraction = json_digits(&at, &number->digits);
        number->count += number->fraction;
        valid = valid && number->fraction > 0;
    }
    if (*at == 'e' || *at == 'E') {
        uint64_t power = 0;
        at += at[1] == '+' || at[1] == '-' ? 2 : 1;
        number->exponent = true;
        valid = valid && json_digits(&at, &power) > 0;
    }
    number->text = cv_str_of(start, (size_t)(at - start));
    if (!valid || at != reader->text + json_end_before(reader, reader->token + 1))
        return json_expected(reader, "a well-formed number");
    reader->token++;
    return number->count <= JSON_MAX_NUMBER_DIGITS ||
           json_fail(reader, "a number has more than %d digits", JSON_MAX_NUMBER_DIGITS);
}

#endif
