/* regex_syntax.c - the few places where Java and PCRE2 spell a pattern differently. What PCRE2 has
 * no word for is left as it is, and fails to compile. */
#include "plugins/sdk/core/regex_syntax.h"

#include <ctype.h>
#include <stdlib.h>

struct translation {
    cv_str rest;
    cv_buffer *out;
    int class_depth;
    enum { NO_RANGE, RANGE_MAY_START, RANGE_OPEN } range; /* Within a class. */
};

static void skip(struct translation *t, size_t size) {
    size = size < t->rest.size ? size : t->rest.size;
    t->rest = cv_str_of(t->rest.data + size, t->rest.size - size);
}

static void copy(struct translation *t, size_t size) {
    cv_buffer_add(t->out, cv_str_of(t->rest.data, size < t->rest.size ? size : t->rest.size));
    skip(t, size);
}

/* The size of the text up to and with `mark`, or 0 when there is none. */
static size_t size_through(const struct translation *t, size_t from, const char *mark) {
    const char *at = memmem(t->rest.data + from, t->rest.size - from, mark, strlen(mark));
    return at ? (size_t)(at - t->rest.data) + strlen(mark) : 0;
}

/* Takes \uXXXX. */
static bool take_code_unit(struct translation *t, unsigned long *unit) {
    char digits[5] = "";
    if (t->rest.size < 6 || !cv_str_starts_with(t->rest, "\\u"))
        return false;
    memcpy(digits, t->rest.data + 2, 4);
    if (strspn(digits, "0123456789abcdefABCDEF") < 4)
        return false;
    *unit = strtoul(digits, NULL, 16);
    skip(t, 6);
    return true;
}

static bool translate_code_point(struct translation *t) {
    unsigned long code, low;
    if (!take_code_unit(t, &code))
        return false;
    if (code >> 10 == 0xD800 >> 10 && take_code_unit(t, &low))
        code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
    cv_buffer_printf(t->out, "\\x{%lX}", code);
    return true;
}

/* \p{Alpha} and its like are ASCII only in Java. \p{IsLatin} is \p{Latin}. */
static bool translate_property(struct translation *t) {
    static const char *const posix[] = {"Lower", "Upper",  "ASCII", "Alpha", "Digit",
                                        "Alnum", "Punct",  "Graph", "Print", "Blank",
                                        "Cntrl", "XDigit", "Space"};
    bool negated = cv_str_starts_with(t->rest, "\\P{");
    size_t size = negated || cv_str_starts_with(t->rest, "\\p{") ? size_through(t, 3, "}") : 0;
    if (size == 0)
        return false;
    cv_str name = cv_str_of(t->rest.data + 3, size - 4);
    skip(t, size);
    for (size_t i = 0; i < CV_COUNT(posix); i++) {
        if (!cv_str_is(name, posix[i]))
            continue;
        cv_buffer_add_cstr(t->out, negated ? "[^[:" : "[[:");
        for (size_t j = 0; j < name.size; j++)
            cv_buffer_add_byte(t->out, (char)tolower(name.data[j]));
        cv_buffer_add_cstr(t->out, ":]]");
        return true;
    }
    if (cv_str_starts_with(name, "Is"))
        name = cv_str_of(name.data + 2, name.size - 2);
    cv_buffer_printf(t->out, "\\%c{%.*s}", negated ? 'P' : 'p', CV_STR_ARG(name));
    return true;
}

/* In Java, u asks for Unicode's letter case, which PCRE2 has always. U asks for Unicode's classes,
 * and must not reach PCRE2, where it turns greed around. */
static void translate_flags(struct translation *t) {
    copy(t, 2);
    while (t->rest.size > 0 && t->rest.data[0] && strchr("imsuxU-", t->rest.data[0])) {
        if (t->rest.data[0] != 'u')
            cv_buffer_add_byte(t->out, t->rest.data[0] == 'U' ? '?' : t->rest.data[0]);
        skip(t, 1);
    }
}

static void note_character(struct translation *t) {
    t->range = t->range == RANGE_OPEN ? NO_RANGE : RANGE_MAY_START;
}

/* Java has no [:alpha:], and of the set operators only &&. It takes a dash that cannot make a range
 * for itself, as in [\w-.]. */
static void translate_in_class(struct translation *t) {
    char c = t->rest.data[0];
    if (c == ']' || cv_str_starts_with(t->rest, "&&")) {
        t->class_depth -= c == ']';
        t->range = NO_RANGE;
        copy(t, c == ']' ? 1 : 2);
    } else if (c == '-' && t->range == RANGE_MAY_START && !cv_str_starts_with(t->rest, "-]") &&
               !cv_str_starts_with(t->rest, "-[")) {
        t->range = RANGE_OPEN;
        copy(t, 1);
    } else {
        if (ispunct((uint8_t)c))
            cv_buffer_add_byte(t->out, '\\');
        note_character(t);
        copy(t, 1);
    }
}

static void open_class(struct translation *t) {
    t->class_depth++;
    t->range = NO_RANGE;
    copy(t, cv_str_starts_with(t->rest, "[^") ? 2 : 1);
    if (cv_str_starts_with(t->rest, "]")) {
        cv_buffer_add_byte(t->out, '\\');
        note_character(t);
        copy(t, 1);
    }
}

static void translate_escape(struct translation *t) {
    char letter = t->rest.size > 1 ? t->rest.data[1] : '\\';
    size_t size = letter == 'Q' ? size_through(t, 2, "\\E") : 2;
    if (!translate_code_point(t) && !translate_property(t))
        copy(t, size ? size : t->rest.size);
    if (letter && strchr("dDhHpPsSvVwW", letter))
        t->range = NO_RANGE;
    else
        note_character(t);
}

static void translate_piece(struct translation *t) {
    if (t->rest.data[0] == '\\')
        translate_escape(t);
    else if (t->rest.data[0] == '[')
        open_class(t);
    else if (t->class_depth > 0)
        translate_in_class(t);
    else if (cv_str_starts_with(t->rest, "(?"))
        translate_flags(t);
    else
        copy(t, 1);
}

size_t regex_translate(cv_str pattern, size_t limit, cv_buffer *out) {
    struct translation t = {.rest = pattern, .out = out};
    size_t last = 0;
    while (t.rest.size > 0 && out->size <= limit) {
        last = pattern.size - t.rest.size;
        translate_piece(&t);
    }
    return last;
}
