/* scan.c - the parts of the cursor that are not inline: documents, escapes and skipping. */
#include "scan.h"

#include "shapes.h"
#include "simd.h"

#include <stdio.h>
#include <stdlib.h>

#define MIN_CAPACITY ((size_t)4 << 10)
/* Room beyond this is given back when the documents become small again. */
#define KEPT_CAPACITY ((size_t)2 << 20)

static void make_room(cv_json *json, size_t size) {
    size_t capacity = MIN_CAPACITY;
    while (capacity <= size)
        capacity *= 2;
    simd_tokenizer_free(json->tokenizer);
    free(json->padded);
    cv_buffer_free(&json->stack);
    json->stack = (cv_buffer){0};
    json->tokenizer = simd_tokenizer_new(capacity);
    json->padded = cv_alloc(capacity + SIMD_PADDING, 1);
    json->capacity = capacity;
    if (!json->shapes)
        json->shapes = json_shapes_new();
}

static uint32_t find_escape(const struct json_reader *reader, uint32_t from) {
    const char *found = memchr(reader->source + from, '\\', reader->size - from);
    return found ? (uint32_t)(found - reader->source) : reader->size;
}

bool json_open(struct json_reader *reader, cv_json *json, cv_str text, cv_arena *arena,
               cv_error *err) {
    reader->err = err;
    cv_path_clear(&reader->path);
    if (text.size >= 3 && memcmp(text.data, "\xEF\xBB\xBF", 3) == 0)
        text = cv_str_of(text.data + 3, text.size - 3);
    if (text.size == 0)
        return json_fail(reader, "invalid JSON: the text is empty");
    if (text.size >= JSON_MAX_SIZE)
        return json_fail(reader, "the JSON is larger than the limit of 1 GiB");
    if (text.size >= json->capacity ||
        (json->capacity > KEPT_CAPACITY && text.size < KEPT_CAPACITY / 8))
        make_room(json, text.size);

    memcpy(json->padded, text.data, text.size);
    json->padded[text.size] = '\0';
    const char *fault = NULL;
    size_t tokens;
    reader->token = simd_tokenize(json->tokenizer, json->padded, text.size, &tokens, &fault);
    if (!reader->token)
        return json_fail(reader, "invalid JSON: %s", fault);

    /* Every value takes a token, but for a last one that turns out to be missing. */
    reader->top = (cv_value *)cv_buffer_reserve(&json->stack, (tokens + 1) * sizeof(cv_value));
    reader->text = json->padded;
    reader->source = text.data;
    reader->size = (uint32_t)text.size;
    reader->escape = find_escape(reader, 0);
    reader->flags = json->flags;
    reader->absent = 0;
    reader->depth = 0;
    reader->json = json;
    reader->arena = arena;
    return true;
}

cv_status json_close(struct json_reader *reader, bool read) {
    if (read && (*reader->token == reader->size || reader->flags & CV_JSON_IGNORE_TRAILING ||
                 json_expected(reader, "nothing more")))
        return CV_OK;
    return cv_path_report(&reader->path, reader->err);
}

bool json_fail(struct json_reader *reader, const char *format, ...) {
    char message[sizeof reader->err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    cv_fail(reader->err, CV_ERR_DATA, "%s", message);
    return false;
}

/* What people write that looks like JSON. */
static const char *common_slip(const struct json_reader *reader) {
    const char *at = reader->text + *reader->token;
    if (*at == '/' || *at == '#')
        return " (JSON has no comments)";
    if (*at == '\'')
        return " (JSON has no single quotes)";
    if (strncmp(at, "NaN", 3) == 0 || strncmp(at + (*at == '-'), "Infinity", 8) == 0)
        return " (JSON has no NaN or Infinity)";
    if ((*at == '}' || *at == ']') && reader->depth > 0 && reader->text[reader->token[-1]] == ',')
        return " (JSON has no trailing commas)";
    return "";
}

bool json_expected(struct json_reader *reader, const char *what) {
    if (*reader->token == reader->size)
        return json_fail(reader, "invalid JSON: the text ends where %s should be", what);
    return json_fail(reader, "invalid JSON at byte %u: expected %s%s", *reader->token, what,
                     common_slip(reader));
}

/* Reads \uXXXX, and gives -1 for anything else. The closing quote stops it. */
static int32_t read_unit(const char *at) {
    if (at[0] != '\\' || at[1] != 'u')
        return -1;
    int32_t unit = 0;
    for (int i = 2; i < 6; i++) {
        int letter = at[i] | 0x20;
        if (json_is_digit(at[i]))
            unit = unit * 16 + (at[i] - '0');
        else if (letter >= 'a' && letter <= 'f')
            unit = unit * 16 + (letter - 'a' + 10);
        else
            return -1;
    }
    return unit;
}

static char *put_utf8(char *to, uint32_t point) {
    static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    int trail = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *to++ = (char)(leads[trail] | point >> 6 * trail);
    while (trail-- > 0)
        *to++ = (char)(0x80 | (point >> 6 * trail & 63));
    return to;
}

/* Translates the escape at `*from`. Returns what is wrong with it, or NULL. */
static const char *translate(const char **from, char **to) {
    static const char letters[256] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                      ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    char letter = letters[(uint8_t)(*from)[1]];
    if (letter) {
        *(*to)++ = letter;
        *from += 2;
        return NULL;
    }
    int32_t point = read_unit(*from);
    if (point < 0)
        return "a backslash starts no known escape";
    if (point >= 0xD800 && point <= 0xDFFF) {
        int32_t low = read_unit(*from + 6);
        if (point >= 0xDC00 || low < 0xDC00 || low > 0xDFFF)
            return "an escape is half of a surrogate pair, which is no character";
        point = 0x10000 + ((point - 0xD800) << 10) + (low - 0xDC00);
        *from += 6;
    }
    *from += 6;
    *to = put_utf8(*to, (uint32_t)point);
    return NULL;
}

bool json_unescape(struct json_reader *reader, uint32_t start, uint32_t end, cv_str *string) {
    *string = cv_str_of(reader->source + start, end - start);
    if (reader->escape < start)
        reader->escape = find_escape(reader, start);
    if (reader->escape >= end)
        return true;

    char *copy = cv_arena_alloc(reader->arena, end - start), *to = copy;
    for (const char *from = reader->text + start; from < reader->text + end;) {
        const char *fault = NULL;
        if (*from == '\\')
            fault = translate(&from, &to);
        else
            *to++ = *from++;
        if (fault)
            return json_fail(reader, "invalid JSON at byte %td: %s", from - reader->text, fault);
    }
    reader->escape = find_escape(reader, end);
    *string = cv_str_of(copy, (size_t)(to - copy));
    return true;
}

static bool skip_container(struct json_reader *reader, char mark) {
    if (!json_enter(reader))
        return false;
    JSON_EACH(reader, mark) {
        cv_str name;
        if ((mark == '}' && !json_name(reader, &name)) || !json_skip(reader))
            return false;
    }
    return json_leave(reader, mark);
}

bool json_skip(struct json_reader *reader) {
    cv_str string;
    struct json_number number;
    char first = json_peek(reader);
    switch (first) {
    case '{':
        return skip_container(reader, '}');
    case '[':
        return skip_container(reader, ']');
    case '"':
        return json_string(reader, &string);
    case 't':
        return json_word(reader, "true");
    case 'f':
        return json_word(reader, "false");
    case 'n':
        return json_word(reader, "null");
    default:
        return json_starts_number(first) ? json_number(reader, &number)
                                         : json_expected(reader, "a value");
    }
}
