/* properties.c - Java's properties syntax, read as UTF-8. */
#include <culvert/config.h>

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

struct reader {
    const char *at, *end;
    size_t line;       /* That `at` stands on. */
    size_t entry_line; /* Where the current entry starts. */
    cv_buffer entry;   /* Its lines joined, with the escapes still in it. */
    cv_buffer key, value;
};

static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f'; }

/* The next line, without its indent and its end, which is LF, CR or both. */
static cv_str next_line(struct reader *reader) {
    while (reader->at < reader->end && is_blank(*reader->at))
        reader->at++;
    const char *start = reader->at;
    while (reader->at < reader->end && *reader->at != '\n' && *reader->at != '\r')
        reader->at++;
    cv_str line = cv_str_of(start, reader->at - start);
    if (reader->at < reader->end && *reader->at == '\r')
        reader->at++;
    if (reader->at < reader->end && *reader->at == '\n')
        reader->at++;
    reader->line++;
    return line;
}

static bool is_continued(cv_str line) {
    size_t backslashes = 0;
    while (backslashes < line.size && line.data[line.size - 1 - backslashes] == '\\')
        backslashes++;
    return backslashes % 2 == 1;
}

/* Joins the lines of the next entry. False at the end of the text. */
static bool next_entry(struct reader *reader) {
    reader->entry.size = 0;
    while (reader->at < reader->end) {
        bool first = reader->entry.size == 0;
        if (first)
            reader->entry_line = reader->line;
        cv_str line = next_line(reader);
        if (first && (line.size == 0 || line.data[0] == '#' || line.data[0] == '!'))
            continue;
        cv_buffer_add(&reader->entry, line);
        if (!is_continued(line))
            break;
        reader->entry.size--;
    }
    return reader->entry.size > 0;
}

static void split_entry(cv_str entry, cv_str *key, cv_str *value) {
    const char *at = entry.data, *end = entry.data + entry.size;
    while (at < end && *at != '=' && *at != ':' && !is_blank(*at))
        at += *at == '\\' ? 2 : 1; /* An entry never ends with a lone backslash. */
    *key = cv_str_of(entry.data, at - entry.data);
    while (at < end && is_blank(*at))
        at++;
    if (at < end && (*at == '=' || *at == ':'))
        at++;
    while (at < end && is_blank(*at))
        at++;
    *value = cv_str_of(at, end - at);
}

/* The UTF-16 unit that a \uXXXX at `at` spells, or -1. */
static int32_t read_unit(const char *at, const char *end) {
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return -1;
    char digits[5] = {0};
    for (int i = 0; i < 4; i++) {
        if (!isxdigit((unsigned char)at[2 + i]))
            return -1;
        digits[i] = at[2 + i];
    }
    return strtol(digits, NULL, 16);
}

static void add_utf8(cv_buffer *out, int32_t point) {
    static const uint8_t leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    int tail = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    cv_buffer_add_byte(out, leads[tail] | (point >> (6 * tail)));
    while (tail-- > 0)
        cv_buffer_add_byte(out, 0x80 | ((point >> (6 * tail)) & 0x3F));
}

/* Reads one character spelt as \uXXXX, or as two of them, and moves `at` past it. */
static cv_status read_code_point(const char **at, const char *end, cv_buffer *out, cv_error *err) {
    int32_t point = read_unit(*at, end);
    if (point < 0) {
        cv_fail(err, CV_ERR_CONFIG, "\\u is not followed by four hexadecimal digits");
        return cv_hint(err, "A backslash starts an escape: write \\\\ for the character itself.");
    }
    *at += 6;
    int32_t low = read_unit(*at, end);
    if ((point & 0xFC00) == 0xD800 && low >= 0xDC00 && low <= 0xDFFF) {
        point = 0x10000 + ((point - 0xD800) << 10) + (low - 0xDC00);
        *at += 6;
    } else if ((point & 0xF800) == 0xD800) {
        cv_fail(err, CV_ERR_CONFIG, "a \\u escape is half of a surrogate pair");
        return cv_hint(err, "Add its other half, or type the character itself.");
    }
    if (point == 0)
        return cv_fail(err, CV_ERR_CONFIG, "a setting cannot hold the character \\u0000");
    add_utf8(out, point);
    return CV_OK;
}

static cv_status unescape(cv_str text, cv_buffer *out, cv_error *err) {
    out->size = 0;
    for (const char *at = text.data, *end = at + text.size; at < end;) {
        if (*at != '\\') {
            cv_buffer_add_byte(out, *at++);
        } else if (at[1] == 'u') {
            if (read_code_point(&at, end, out, err) != CV_OK)
                return err->status;
        } else {
            char c = at[1];
            cv_buffer_add_byte(out, c == 't'   ? '\t'
                                    : c == 'n' ? '\n'
                                    : c == 'r' ? '\r'
                                    : c == 'f' ? '\f'
                                               : c);
            at += 2;
        }
    }
    return CV_OK;
}

static cv_status read_entry(struct reader *reader, cv_error *err) {
    cv_str entry = cv_buffer_str(&reader->entry), key, value;
    if (memchr(entry.data, 0, entry.size)) {
        cv_fail(err, CV_ERR_CONFIG, "the text has NUL bytes, as UTF-16 and binary files do");
        return cv_hint(err, "Save the file as UTF-8.");
    }
    if (!cv_str_is_utf8(entry)) {
        cv_fail(err, CV_ERR_CONFIG, "the text is not UTF-8; it may be Latin-1 or Windows-1252");
        return cv_hint(err, "Save the file as UTF-8, or write such characters as \\uXXXX.");
    }
    split_entry(entry, &key, &value);
    if (unescape(key, &reader->key, err) != CV_OK)
        return err->status;
    return unescape(value, &reader->value, err);
}

cv_status cv_properties_parse(cv_str text, cv_config *config, cv_config *lines, cv_error *err) {
    if (text.size == 0)
        return CV_OK;
    if (cv_str_starts_with(text, "\xFF\xFE") || cv_str_starts_with(text, "\xFE\xFF")) {
        cv_fail(err, CV_ERR_CONFIG, "line 1: the text is UTF-16, not UTF-8");
        return cv_hint(err, "Save the file as UTF-8.");
    }
    struct reader reader = {.at = text.data, .end = text.data + text.size, .line = 1};
    if (cv_str_starts_with(text, "\xEF\xBB\xBF"))
        reader.at += 3;

    cv_status status = CV_OK;
    while (next_entry(&reader)) {
        if (read_entry(&reader, err) != CV_OK) {
            status = cv_wrap(err, "line %zu", reader.entry_line);
            break;
        }
        const char *key = cv_buffer_cstr(&reader.key);
        cv_config_set(config, key, cv_buffer_cstr(&reader.value));
        if (lines) {
            char number[24];
            snprintf(number, sizeof number, "%zu", reader.entry_line);
            cv_config_set(lines, key, number);
        }
    }
    cv_buffer_free(&reader.entry);
    cv_buffer_free(&reader.key);
    cv_buffer_free(&reader.value);
    return status;
}
