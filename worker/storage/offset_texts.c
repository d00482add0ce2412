/* offset_texts.c - works on stored offsets without changing their bytes. */
#include "worker/storage/offset_texts.h"

#include <culvert/batch.h>
#include <culvert/json.h>
#include <jansson.h>
#include <stdlib.h>

char *offset_key_of(const char *connector, const char *partition) {
    cv_buffer key = {0};
    cv_buffer_add_byte(&key, '[');
    cv_json_write_string(&key, cv_cstr(connector));
    cv_buffer_printf(&key, ",%s]", partition);
    cv_buffer_cstr(&key);
    return key.data;
}

cv_str offset_key_partition(const char *key) {
    const char *at = strchr(key, '"') + 1;
    while (*at != '"')
        at += *at == '\\' ? 2 : 1;
    at = strchr(at, ',') + 1;
    return cv_str_trim(cv_str_of(at, strrchr(key, ']') - at));
}

char *offset_identity_of(const char *text) {
    json_t *parsed = json_loads(text, JSON_ALLOW_NUL, NULL);
    char *sorted = parsed ? json_dumps(parsed, JSON_COMPACT | JSON_SORT_KEYS) : NULL;
    json_decref(parsed);
    return sorted ? sorted : cv_strdup(cv_cstr(text));
}

static char *join_public(cv_value members) {
    cv_buffer text = {0};
    cv_buffer_add_byte(&text, '{');
    for (size_t i = 0; i < members.size; i++) {
        cv_str name = cv_value_str(members.as.items[2 * i]);
        if (cv_str_starts_with(name, CV_PRIVATE_MEMBER))
            continue;
        if (text.size > 1)
            cv_buffer_add_byte(&text, ',');
        cv_json_write_string(&text, name);
        cv_buffer_add_byte(&text, ':');
        cv_buffer_add(&text, cv_value_str(members.as.items[2 * i + 1]));
    }
    cv_buffer_add_byte(&text, '}');
    cv_buffer_cstr(&text);
    return text.data;
}

char *offset_public_part(const char *offset) {
    if (!offset || !strstr(offset, "\"" CV_PRIVATE_MEMBER))
        return cv_strdup(cv_cstr(offset));
    cv_json *json = cv_json_new(0);
    cv_arena *arena = cv_arena_new();
    cv_value members;
    cv_error err;
    bool is_object = cv_json_split(json, cv_cstr(offset), arena, &members, &err) == CV_OK &&
                     members.type == CV_MAP;
    char *text = is_object ? join_public(members) : cv_strdup(cv_cstr(offset));
    cv_arena_free(arena);
    cv_json_free(json);
    return text;
}

const char *offset_with_note(const char *stored, const char *note) {
    char *noted = stored ? offset_public_part(note) : NULL;
    bool holds = noted && strcmp(noted, stored) == 0;
    free(noted);
    return holds ? note : stored;
}
