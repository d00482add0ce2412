/* pairs.c - lists of names and values. */
#include "connectors/http/pairs.h"

#include <ctype.h>
#include <strings.h>

/* Copies the text up to the next separator to `room`, and moves `rest` past it. */
static cv_str take_entry(cv_str *rest, char separator, char *room) {
    size_t at = 0, size = 0;
    for (bool within = false; at < rest->size && (within || rest->data[at] != separator); at++) {
        char next = at + 1 < rest->size ? rest->data[at + 1] : '\0';
        within = within ? rest->data[at] != '}' : rest->data[at] == '$' && next == '{';
        at += rest->data[at] == '\\' && next == separator;
        room[size++] = rest->data[at];
    }
    at += at < rest->size;
    *rest = cv_str_of(rest->data + at, rest->size - at);
    return cv_str_trim(cv_str_of(room, size));
}

cv_status pairs_parse(cv_arena *arena, cv_str text, char separator, char joiner,
                      struct pairs *pairs, cv_error *err) {
    size_t most = 1;
    for (size_t i = 0; i < text.size; i++)
        most += text.data[i] == separator;
    *pairs = (struct pairs){cv_arena_zero(arena, most, sizeof(struct pair)), 0};
    char *room = cv_arena_alloc(arena, text.size);
    while (text.size > 0) {
        cv_str entry = take_entry(&text, separator, room), name;
        if (entry.size == 0)
            continue;
        cv_str_split(&entry, joiner, &name);
        name = cv_str_trim(name);
        if (!entry.data || name.size == 0 || memmem(name.data, name.size, "${", 2))
            return cv_fail(err, CV_ERR_CONFIG,
                           "entry %zu is not a plain name, \"%c\" and a value (within a value, "
                           "write \\%c for \"%c\")",
                           pairs->count + 1, joiner, separator, separator);
        pairs->items[pairs->count++] =
            (struct pair){cv_str_copy(arena, name), cv_str_copy(arena, cv_str_trim(entry))};
    }
    return CV_OK;
}

cv_status pairs_parse_headers(cv_arena *arena, cv_str text, struct pairs *pairs, cv_error *err) {
    if (pairs_parse(arena, text, ',', ':', pairs, err) != CV_OK)
        return err->status;
    for (size_t i = 0; i < pairs->count; i++)
        for (const char *at = pairs->items[i].name.data; *at; at++)
            if (!isalnum((unsigned char)*at) && !strchr("!#$%&'*+-.^_`|~", *at))
                return cv_fail(err, CV_ERR_CONFIG, "entry %zu has no valid name of a header",
                               i + 1);
    return CV_OK;
}

const struct pair *pairs_find(struct pairs pairs, const char *name) {
    for (size_t i = 0; i < pairs.count; i++)
        if (strcasecmp(pairs.items[i].name.data, name) == 0)
            return &pairs.items[i];
    return NULL;
}
