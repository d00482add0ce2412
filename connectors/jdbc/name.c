/* name.c - parses, compares and quotes names. */
#include "connectors/jdbc/name.h"

#include <ctype.h>
#include <culvert/postgres.h>
#include <strings.h>

cv_str name_fold(cv_arena *arena, cv_str text) {
    char *folded = cv_arena_zero(arena, text.size + 1, 1);
    for (size_t i = 0; i < text.size; i++)
        folded[i] = (char)tolower((unsigned char)text.data[i]);
    return cv_str_of(folded, text.size);
}

bool name_equal_in_any_case(cv_str a, cv_str b) {
    return a.size == b.size && (a.size == 0 || strncasecmp(a.data, b.data, a.size) == 0);
}

bool name_is_listed(cv_list list, cv_str text) {
    for (size_t i = 0; i < list.count; i++)
        if (cv_str_equal(list.items[i], text))
            return true;
    return false;
}

static bool take(cv_str *rest, char byte) {
    if (rest->size == 0 || rest->data[0] != byte)
        return false;
    *rest = cv_str_of(rest->data + 1, rest->size - 1);
    return true;
}

/* The opening quote has been taken. Null if there is no closing one. */
static cv_str take_quoted(cv_arena *arena, cv_str *rest) {
    cv_buffer part = {0};
    bool closed = false;
    while (rest->size > 0 && !closed) {
        char byte = rest->data[0];
        take(rest, byte);
        closed = byte == '"' && !take(rest, '"');
        if (!closed)
            cv_buffer_add_byte(&part, byte);
    }
    cv_str copy = cv_str_copy(arena, closed ? cv_buffer_str(&part) : (cv_str){0});
    cv_buffer_free(&part);
    return copy;
}

static cv_str take_bare(cv_arena *arena, cv_str *rest, bool fold) {
    cv_str part = cv_str_of(rest->data, 0);
    while (rest->size > 0 && rest->data[0] != '.')
        part.size += take(rest, rest->data[0]);
    return fold ? name_fold(arena, part) : cv_str_copy(arena, part);
}

bool name_take(cv_arena *arena, cv_str *rest, bool fold, struct name *name) {
    name->count = 0;
    do {
        cv_str part = take(rest, '"') ? take_quoted(arena, rest) : take_bare(arena, rest, fold);
        if (part.size == 0 || strlen(part.data) < part.size || name->count == CV_COUNT(name->parts))
            return false;
        name->parts[name->count++] = part;
    } while (take(rest, '.'));
    return rest->size == 0 || take(rest, ',');
}

cv_str name_join(cv_arena *arena, const struct name *name, bool quoted) {
    cv_buffer out = {0};
    for (size_t i = 0; i < name->count; i++) {
        if (i > 0)
            cv_buffer_add_byte(&out, '.');
        if (quoted)
            cv_pg_quote_name(&out, name->parts[i]);
        else
            cv_buffer_add(&out, name->parts[i]);
    }
    cv_str joined = cv_str_copy(arena, cv_buffer_str(&out));
    cv_buffer_free(&out);
    return joined;
}
