/* charset.c - character sets, through iconv. */
#include "converters/simple/charset.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <strings.h>

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_.:"

/* Where Java's name is not iconv's, or means something else there. */
struct alias {
    const char *java, *native;
    /* For a set whose byte order a leading mark may turn around. Java writes big-endian. */
    const char *swapped;
    size_t mark_size;
    bool writes_mark;
};

static const struct alias aliases[] = {
    {"UTF-16", "UTF-16BE", "UTF-16LE", 2, true},  {"UTF16", "UTF-16BE", "UTF-16LE", 2, true},
    {"UTF_16", "UTF-16BE", "UTF-16LE", 2, true},  {"Unicode", "UTF-16BE", "UTF-16LE", 2, true},
    {"UTF-32", "UTF-32BE", "UTF-32LE", 4, false}, {"UTF32", "UTF-32BE", "UTF-32LE", 4, false},
    {"UTF_32", "UTF-32BE", "UTF-32LE", 4, false},
};

struct charset {
    struct alias alias;
    iconv_t writer, reader, swapped_reader;
};

/* NULL when there is no such conversion. */
static iconv_t open_conversion(const char *to, const char *from) {
    iconv_t conversion = iconv_open(to, from);
    return (intptr_t)conversion == -1 ? NULL : conversion;
}

static bool open_as(struct charset *charset, const char *native) {
    charset->writer = open_conversion(native, "UTF-8");
    charset->reader = charset->writer ? open_conversion("UTF-8", native) : NULL;
    return charset->reader;
}

/* Java's older names have underscores, as ISO8859_1 and EUC_JP do. */
static bool open_with_dashes(struct charset *charset, char *name) {
    for (char *at = name; (at = strchr(at, '_'));)
        *at = '-';
    return open_as(charset, name);
}

static bool open_by_name(struct charset *charset, char *name) {
    for (size_t i = 0; i < CV_COUNT(aliases); i++) {
        if (strcasecmp(name, aliases[i].java) == 0) {
            charset->alias = aliases[i];
            if (aliases[i].swapped)
                charset->swapped_reader = open_conversion("UTF-8", aliases[i].swapped);
            return open_as(charset, aliases[i].native);
        }
    }
    /* To iconv, an empty name is the locale's set, and //IGNORE drops what does not fit. */
    return name[0] && !name[strspn(name, NAME_CHARACTERS)] &&
           (open_as(charset, name) || open_with_dashes(charset, name));
}

bool charset_open(cv_str name, struct charset **charset) {
    char *copy = cv_strdup(name);
    bool known = strcasecmp(copy, "UTF-8") == 0 || strcasecmp(copy, "UTF8") == 0;
    *charset = NULL;
    if (!known) {
        struct charset *opened = cv_alloc(1, sizeof *opened);
        known = open_by_name(opened, copy);
        if (known)
            *charset = opened;
        else
            charset_close(opened);
    }
    free(copy);
    return known;
}

void charset_close(struct charset *charset) {
    if (!charset)
        return;
    iconv_t conversions[] = {charset->writer, charset->reader, charset->swapped_reader};
    for (size_t i = 0; i < CV_COUNT(conversions); i++) {
        if (conversions[i])
            iconv_close(conversions[i]);
    }
    free(charset);
}

/* With no input, this ends the text in the initial shift state. */
static bool pump(iconv_t conversion, char **from, size_t *left, cv_buffer *out) {
    size_t result;
    do {
        size_t room = 2 * *left + 16;
        char *to = cv_buffer_reserve(out, room);
        result = iconv(conversion, from, left, &to, &room);
        out->size = (size_t)(to - out->data);
    } while (result == SIZE_MAX && errno == E2BIG);
    return result == 0; /* A count is of characters that were replaced. */
}

static bool convert(iconv_t conversion, cv_str input, cv_buffer *out) {
    char *from = (char *)input.data;
    iconv(conversion, NULL, NULL, NULL, NULL);
    return pump(conversion, &from, &input.size, out) && pump(conversion, NULL, &input.size, out);
}

static cv_str mark_of(const struct charset *charset, bool swapped) {
    size_t size = charset->alias.mark_size;
    return cv_str_of(swapped ? "\xFF\xFE\0\0" : &"\0\0\xFE\xFF"[4 - size], size);
}

bool charset_encode(struct charset *charset, cv_str text, cv_buffer *out) {
    if (charset->alias.writes_mark && text.size > 0)
        cv_buffer_add(out, mark_of(charset, false));
    return convert(charset->writer, text, out);
}

bool charset_decode(struct charset *charset, cv_str bytes, cv_buffer *out) {
    size_t size = charset->alias.mark_size;
    if (size > 0 && bytes.size >= size) {
        cv_str start = cv_str_of(bytes.data, size);
        bool swapped = cv_str_equal(start, mark_of(charset, true));
        if (swapped || cv_str_equal(start, mark_of(charset, false)))
            return convert(swapped ? charset->swapped_reader : charset->reader,
                           cv_str_of(bytes.data + size, bytes.size - size), out);
    }
    return convert(charset->reader, bytes, out);
}
