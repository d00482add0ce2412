/* offset_text.c - writes offsets in JsonConverter's bytes, and reads them back. */
#include "worker/unit/offset_text.h"

#include "plugins/sdk/host.h"
#include <culvert/json.h>
#include <stdlib.h>

struct offset_text {
    cv_json *json;
    cv_buffer text;
};

struct offset_text *offset_text_new(void) {
    struct offset_text *codec = cv_alloc(1, sizeof *codec);
    codec->json = cv_json_new(0);
    return codec;
}

void offset_text_free(struct offset_text *codec) {
    if (!codec)
        return;
    cv_json_free(codec->json);
    cv_buffer_free(&codec->text);
    free(codec);
}

static bool is_flat(cv_value map) {
    for (size_t i = 0; map.type == CV_MAP && i < map.size; i++)
        if (map.as.items[2 * i].type != CV_STRING || map.as.items[2 * i + 1].type >= CV_ARRAY)
            return false;
    return map.type == CV_MAP || map.type == CV_NULL;
}

json_t *offset_text_write(struct offset_text *codec, cv_value map, cv_error *err) {
    codec->text.size = 0;
    if (!is_flat(map)) {
        cv_fail(err, CV_ERR_FATAL,
                "a source partition or offset must be a map from strings to primitive values");
        return NULL;
    }
    if (cv_json_write(codec->json, NULL, map, &codec->text, err) != CV_OK) {
        cv_fail(err, CV_ERR_FATAL, "a source offset cannot be stored: %s", err->message);
        return NULL;
    }
    return json_stringn_nocheck(codec->text.data, codec->text.size);
}

cv_status offset_text_read(struct offset_text *codec, const char *text, cv_arena *arena,
                           cv_value *map, cv_error *err) {
    *map = cv_null();
    if (text && cv_json_read(codec->json, NULL, cv_str_copy(arena, cv_cstr(text)), arena, map,
                             err) != CV_OK)
        return cv_wrap(err, "a source offset cannot be read");
    return CV_OK;
}

cv_status offset_text_put(struct offset_text *codec, cv_offset offset, json_t *offsets,
                          cv_error *err) {
    json_t *key = offset_text_write(codec, offset.partition, err), *value = NULL;
    if (key)
        value = offset.offset.type == CV_NULL ? json_null()
                                              : offset_text_write(codec, offset.offset, err);
    if (value)
        json_object_set_new_nocheck(offsets, json_string_value(key), value);
    json_decref(key);
    return value ? CV_OK : err->status;
}

cv_status offset_text_read_all(struct offset_text *codec, const json_t *offsets, cv_arena *arena,
                               cv_offset **list, cv_error *err) {
    cv_offset *next = *list = cv_arena_zero(arena, json_object_size(offsets), sizeof **list);
    const char *partition;
    json_t *offset;
    json_object_foreach((json_t *)offsets, partition, offset) {
        if (offset_text_read(codec, partition, arena, &next->partition, err) != CV_OK ||
            offset_text_read(codec, json_string_value(offset), arena, &next->offset, err) != CV_OK)
            return err->status;
        next++;
    }
    return CV_OK;
}

bool offset_of_record(const cv_record *record, int32_t task, cv_value room[4], cv_offset *offset) {
    *offset = record->source;
    if (record->has_position) {
        room[0] = cv_string(cv_cstr("task"));
        room[1] = cv_int64(task);
        room[2] = cv_string(cv_cstr("position"));
        room[3] = record->source.offset;
        *offset = (cv_offset){cv_container(CV_MAP, room, 1), cv_container(CV_MAP, room + 2, 1)};
    }
    return record->has_offset || record->has_position;
}
