/* template.c - the part of FreeMarker's syntax that paging needs. */
#include "connectors/http/template.h"

#include "connectors/http/instant.h"
#include <ctype.h>
#include <culvert/http.h>
#include <culvert/json.h>
#include <culvert/text.h>
#include <stdio.h>

static const char *find(cv_str text, const char *part) {
    return text.size > 0 ? memmem(text.data, text.size, part, strlen(part)) : NULL;
}

static bool take(cv_str *rest, const char *prefix) {
    if (!cv_str_starts_with(*rest, prefix))
        return false;
    *rest = cv_str_of(rest->data + strlen(prefix), rest->size - strlen(prefix));
    return true;
}

cv_str url_literal(cv_arena *arena, cv_str text, enum place place) {
    const char *unsafe = place == IN_PARAMETER ? "\"<>#'&=" : "\"<>#";
    char *encoded = cv_arena_alloc(arena, 3 * text.size + 1);
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned char c = text.data[i];
        if (c <= ' ' || c >= 0x7f || strchr(unsafe, c))
            size += (size_t)snprintf(encoded + size, 4, "%%%02X", c);
        else
            encoded[size++] = (char)c;
    }
    return cv_str_of(encoded, size);
}

/* Takes ['pattern'] or ("pattern"), with either kind of quotes. */
static bool take_pattern(cv_str rest, cv_str *pattern) {
    if (rest.size < 4)
        return false;
    char opening = rest.data[0], closing = rest.data[rest.size - 1], quote = rest.data[1];
    *pattern = cv_str_of(rest.data + 2, rest.size - 4);
    return ((opening == '[' && closing == ']') || (opening == '(' && closing == ')')) &&
           (quote == '\'' || quote == '"') && rest.data[rest.size - 2] == quote &&
           !memchr(pattern->data, quote, pattern->size) &&
           !memchr(pattern->data, '\\', pattern->size);
}

static cv_status parse_expression(cv_arena *arena, cv_str text, struct piece *piece,
                                  cv_error *err) {
    cv_str rest = cv_str_trim(text), pattern;
    take(&rest, "offset.");
    size_t size = 0;
    while (size < rest.size && (isalnum((unsigned char)rest.data[size]) || rest.data[size] == '_'))
        size++;
    piece->name = cv_str_of(rest.data, size);
    rest = cv_str_of(rest.data + size, rest.size - size);
    piece->is_time = take(&rest, "?datetime.iso");
    if (size > 0 && cv_str_is(rest, piece->is_time ? "?long" : ""))
        return CV_OK;
    if (size > 0 && piece->is_time && take(&rest, "?string") && take_pattern(rest, &pattern))
        return (piece->format = cv_date_format_new(arena, pattern, err)) ? CV_OK : err->status;
    return cv_fail(err, CV_ERR_CONFIG,
                   "${%.*s} is not supported: write ${offset.NAME}, alone or with "
                   "?datetime.iso?long or ?datetime.iso?string['PATTERN']",
                   CV_STR_ARG(text));
}

/* Whether JSON text that starts inside a string, or outside, ends inside one. */
static bool ends_quoted(cv_str text, bool quoted) {
    for (size_t i = 0; i < text.size; i++) {
        quoted ^= text.data[i] == '"';
        i += text.data[i] == '\\';
    }
    return quoted;
}

cv_status template_parse(cv_arena *arena, cv_str text, enum place place, struct template *parsed,
                         cv_error *err) {
    if (find(text, "<#") || find(text, "<@") || find(text, "#{"))
        return cv_fail(err, CV_ERR_CONFIG, "FreeMarker's directives are not supported");
    size_t most = 1;
    for (size_t i = 0; i < text.size; i++)
        most += text.data[i] == '$';
    *parsed = (struct template){place, cv_arena_zero(arena, most, sizeof(struct piece)), 0};
    for (bool quoted = false;;) {
        struct piece *piece = &parsed->pieces[parsed->count++];
        const char *start = find(text, "${");
        piece->literal = cv_str_of(text.data, start ? (size_t)(start - text.data) : text.size);
        piece->quoted = quoted = ends_quoted(piece->literal, quoted);
        size_t used = piece->literal.size + 2;
        if (place == IN_URL || place == IN_PARAMETER)
            piece->literal = url_literal(arena, piece->literal, place);
        if (!start)
            return CV_OK;
        cv_str expression;
        text = cv_str_of(text.data + used, text.size - used);
        cv_str_split(&text, '}', &expression);
        if (!text.data)
            return cv_fail(err, CV_ERR_CONFIG, "a ${ has no }");
        if (parse_expression(arena, expression, piece, err) != CV_OK)
            return err->status;
    }
}

static void add_xml(cv_buffer *out, cv_str text) {
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] && strchr("<>&\"'", text.data[i]))
            cv_buffer_printf(out, "&#%d;", text.data[i]);
        else
            cv_buffer_add_byte(out, text.data[i]);
    }
}

static bool take_digits(cv_str *rest) {
    size_t before = rest->size;
    while (rest->size > 0 && isdigit((unsigned char)rest->data[0]))
        *rest = cv_str_of(rest->data + 1, rest->size - 1);
    return rest->size < before;
}

static bool is_json_scalar(cv_str text) {
    if (cv_str_is(text, "true") || cv_str_is(text, "false") || cv_str_is(text, "null"))
        return true;
    take(&text, "-");
    if (!(take(&text, "0") || take_digits(&text)) || (take(&text, ".") && !take_digits(&text)))
        return false;
    if (!take(&text, "e") && !take(&text, "E"))
        return text.size == 0;
    if (!take(&text, "-"))
        take(&text, "+");
    return take_digits(&text) && text.size == 0;
}

static void add_json(cv_buffer *out, cv_str text, bool quoted) {
    size_t start = out->size;
    if (!quoted && is_json_scalar(text)) {
        cv_buffer_add(out, text);
        return;
    }
    cv_json_write_string(out, text);
    if (quoted) {
        out->size -= 2;
        memmove(out->data + start, out->data + start + 1, out->size - start);
    }
}

static cv_status evaluate(const struct piece *piece, cv_value offset, cv_arena *scratch,
                          cv_str *text, cv_error *err) {
    const cv_value *member = cv_map_get(offset, piece->name);
    if (!member) {
        cv_fail(err, CV_ERR_CONFIG, "the offset has no \"%.*s\"", CV_STR_ARG(piece->name));
        return cv_hint(err, "Give it a first value in http.offset.initial, or add it to the "
                            "stored offset.");
    }
    *text = cv_value_str(*member);
    if (!piece->is_time)
        return CV_OK;
    struct instant instant;
    if (!instant_read(&(struct spelling){.no_millis = true}, *text, &instant))
        return cv_fail(err, CV_ERR_CONFIG, "the offset's \"%.*s\" is not a time in ISO 8601",
                       CV_STR_ARG(piece->name));
    cv_buffer spelt = {0};
    if (piece->format)
        cv_date_format_write(piece->format, instant.ms, &spelt);
    else
        cv_write_int64(&spelt, instant.ms);
    *text = cv_str_copy(scratch, cv_buffer_str(&spelt));
    cv_buffer_free(&spelt);
    return CV_OK;
}

cv_status template_render(const struct template *template, cv_value offset, cv_arena *scratch,
                          cv_buffer *out, cv_error *err) {
    enum place place = template->place;
    for (const struct piece *piece = template->pieces;; piece++) {
        cv_str text = {0};
        cv_buffer_add(out, piece->literal);
        if (!piece->name.data)
            return CV_OK;
        if (evaluate(piece, offset, scratch, &text, err) != CV_OK)
            return err->status;
        if (place == IN_URL && (cv_str_is(text, ".") || cv_str_is(text, "..")))
            return cv_fail(err, CV_ERR_DATA, "the offset's \"%.*s\" would lead to another path",
                           CV_STR_ARG(piece->name));
        if (place == IN_JSON)
            add_json(out, text, piece->quoted);
        else if (place == IN_XML)
            add_xml(out, text);
        else
            cv_buffer_add(out, place == IN_TEXT ? text : cv_http_escape(scratch, text));
    }
}
