/* terminal.c - escapes, measures and colours text. */
#include "worker/terminal/terminal.h"

#include "worker/base/format.h"
#include "worker/base/secrets.h"
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <wchar.h>

static size_t line_width = SIZE_MAX, column;

/* The marks that change the direction of text. */
static bool reorders(wchar_t code) {
    return code == 0x61C || code == 0x200E || code == 0x200F ||
           (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

/* Takes a character from `text`. Returns its width, or -1 if `shown` is not it but an escape. */
static int take_character(cv_str *text, char (*shown)[16]) {
    wchar_t code = 0;
    size_t size = mbrtowc(&code, text->data, text->size, &(mbstate_t){0});
    bool whole = size > 0 && size <= 4;
    int width = whole && !reorders(code) ? wcwidth(code) : -1;
    if (!whole) {
        size = 1;
        code = (unsigned char)*text->data;
    }
    if (width >= 0)
        snprintf(*shown, sizeof *shown, "%.*s", (int)size, text->data);
    else if (code == '\n' || code == '\t' || code == '\r')
        snprintf(*shown, sizeof *shown, "\\%c", code == '\n' ? 'n' : code == '\t' ? 't' : 'r');
    else
        snprintf(*shown, sizeof *shown, size == 1 ? "\\x%02x" : "\\u%04x", (unsigned)code);
    *text = cv_str_of(text->data + size, text->size - size);
    return width;
}

size_t escape_text(cv_buffer *out, cv_str text, size_t most) {
    static locale_t utf8; /* The process keeps the C locale, which parsers and plugins rely on. */
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t usual = uselocale(utf8);
    size_t used = 0;
    while (text.size > 0) {
        char shown[16];
        int width = take_character(&text, &shown);
        size_t needed = width < 0 ? strlen(shown) : (size_t)width;
        if (needed > most - used)
            break;
        cv_buffer_add_cstr(out, shown);
        used += needed;
    }
    uselocale(usual);
    return used;
}

static bool is_coloured(void) {
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return !(refusal && *refusal) && terminal && strcmp(terminal, "dumb") != 0 &&
           isatty(STDOUT_FILENO);
}

void say_within(size_t columns) { line_width = columns; }

void put_str(enum style style, cv_str text) {
    static const char *const codes[] = {
        [STRONG] = "1", [FAINT] = "2", [GOOD] = "32", [DOUBTFUL] = "33", [BAD] = "31"};
    cv_buffer shown = {0};
    column += escape_text(&shown, text, line_width - column);
    if (style != PLAIN && is_coloured())
        printf("\033[%sm%s\033[m", codes[style], cv_buffer_cstr(&shown));
    else
        fputs(cv_buffer_cstr(&shown), stdout);
    cv_buffer_free(&shown);
}

void put(enum style style, const char *format, ...) {
    char *text = FORMATTED(format);
    put_str(style, cv_cstr(text));
    free(text);
}

void end_line(void) {
    fputs(line_width != SIZE_MAX && column < line_width ? "\033[K\n" : "\n", stdout);
    column = 0;
}

void say(enum style style, const char *format, ...) {
    char *text = FORMATTED(format);
    put_str(style, cv_cstr(text));
    end_line();
    free(text);
}

void say_lines(enum style style, int indent, const char *text) {
    for (cv_str rest = cv_str_trim(cv_cstr(text)), line; cv_str_split(&rest, '\n', &line);) {
        put(PLAIN, "%*s", indent + (cv_str_starts_with(line, "\t") ? 4 : 0), "");
        put_str(style, cv_str_trim(line));
        end_line();
    }
}

void say_json(const json_t *json, bool indented) {
    json_dumpf(json, stdout,
               JSON_ENSURE_ASCII | JSON_ENCODE_ANY | (indented ? JSON_INDENT(2) : JSON_COMPACT));
    putchar('\n');
}

void complain(const char *format, ...) {
    char *text = FORMATTED(format), *shown = secrets_redact(text);
    cv_buffer out = {0};
    for (cv_str rest = cv_str_trim(cv_cstr(shown)), line; cv_str_split(&rest, '\n', &line);) {
        cv_buffer_add_cstr(&out, out.size ? "  " : "culvert: ");
        escape_text(&out, cv_str_trim(line), SIZE_MAX);
        cv_buffer_add_byte(&out, '\n');
    }
    fflush(stdout);
    fputs(cv_buffer_cstr(&out), stderr);
    cv_buffer_free(&out);
    free(shown);
    free(text);
}

/* /dev/stdin cannot be opened when it is a socket, or another user's pipe. */
cv_status read_input(cv_arena *arena, const char *path, size_t limit, cv_str *text, cv_error *err) {
    if (strcmp(path, "-") != 0)
        return cv_read_text_file(arena, path, limit, text, err);
    char *bytes = cv_alloc(limit + 2, 1);
    cv_arena_defer(arena, free, bytes);
    *text = cv_str_of(bytes, fread(bytes, 1, limit + 1, stdin));
    if (ferror(stdin))
        return cv_fail(err, CV_ERR_CONFIG, "could not read the input: %s", strerror(errno));
    if (text->size > limit)
        return cv_fail(err, CV_ERR_CONFIG, "the input is larger than the limit of %zu bytes",
                       limit);
    if (!cv_str_is_utf8(*text) || strlen(bytes) != text->size)
        return cv_fail(err, CV_ERR_CONFIG, "the input is not UTF-8");
    if (cv_str_starts_with(*text, "\xef\xbb\xbf"))
        *text = cv_str_of(bytes + 3, text->size - 3);
    return CV_OK;
}
