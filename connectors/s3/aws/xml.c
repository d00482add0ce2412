/* xml.c - finds elements by searching for their tags. */
#include "connectors/s3/aws/xml.h"

/* Go writes quotes as numbers, and other stores by name. */
static const struct {
    const char *entity;
    char byte;
} entities[] = {{"&amp;", '&'},   {"&lt;", '<'},  {"&gt;", '>'},  {"&quot;", '"'},
                {"&apos;", '\''}, {"&#34;", '"'}, {"&#39;", '\''}};

static cv_str after(cv_str text, const char *at) {
    return cv_str_of(at, text.size - (size_t)(at - text.data));
}

/* Moves `rest` past the next tag that starts with `opening` and `name`, and returns its start. */
static const char *pass_tag(cv_str *rest, const char *opening, const char *name) {
    const char *start;
    while (rest->size > 0 && (start = memmem(rest->data, rest->size, opening, strlen(opening)))) {
        *rest = after(*rest, start + strlen(opening));
        size_t size = strlen(name);
        if (rest->size <= size || !cv_str_starts_with(*rest, name) ||
            (rest->data[size] != '>' && rest->data[size] != ' '))
            continue;
        const char *end = memchr(rest->data, '>', rest->size);
        if (!end)
            break;
        *rest = after(*rest, end + 1);
        return start;
    }
    return NULL;
}

bool xml_next(cv_str *rest, const char *name, cv_str *content) {
    if (!pass_tag(rest, "<", name))
        return false;
    const char *start = rest->data, *end = pass_tag(rest, "</", name);
    if (end)
        *content = cv_str_of(start, (size_t)(end - start));
    return end != NULL;
}

cv_str xml_text(cv_arena *arena, cv_str document, const char *name) {
    cv_str rest = cv_cstr("");
    xml_next(&document, name, &rest);
    char *text = cv_arena_zero(arena, rest.size + 1, 1);
    size_t size = 0;
    while (rest.size > 0) {
        size_t taken = 1;
        text[size] = rest.data[0];
        for (size_t i = 0; i < CV_COUNT(entities) && rest.data[0] == '&'; i++) {
            if (cv_str_starts_with(rest, entities[i].entity)) {
                text[size] = entities[i].byte;
                taken = strlen(entities[i].entity);
            }
        }
        size++;
        rest = after(rest, rest.data + taken);
    }
    return cv_str_of(text, size);
}

void xml_add(cv_buffer *out, const char *name, cv_str text) {
    cv_buffer_printf(out, "<%s>", name);
    for (size_t at = 0; at < text.size; at++) {
        size_t i = 0;
        while (i < CV_COUNT(entities) && entities[i].byte != text.data[at])
            i++;
        cv_buffer_add(out, i < CV_COUNT(entities) ? cv_cstr(entities[i].entity)
                                                  : cv_str_of(&text.data[at], 1));
    }
    cv_buffer_printf(out, "</%s>", name);
}
