/* samples.c - lines as records. A value keeps its own text, so that no number is spelt anew. */
#include "worker/tools/samples.h"

#include "worker/base/config_json.h"
#include "worker/base/keep.h"
#include "worker/base/spelling.h"
#include <culvert/config.h>
#include <culvert/json.h>
#include <culvert/text.h>

struct reader {
    cv_arena *arena;
    cv_json *json;
};

static json_t *datum_new(const char *format, cv_str data) {
    return json_pack("{ssss%}", "format", format, "data", data.data, data.size);
}

/* NULL for what only our own parser reads, such as a very long number. */
static json_t *load(struct reader *self, cv_str text) {
    return keep_json(self->arena, json_loadb(text.data, text.size, JSON_DECODE_ANY, NULL));
}

/* As a dead letter shows its parts. */
static bool is_exhibit(const json_t *json) {
    return member_text(json, "format") && member_text(json, "data") &&
           json_is_boolean(json_object_get(json, "truncated")) && json_object_get(json, "size");
}

static json_t *read_exhibit(struct reader *self, json_t *exhibit, cv_error *err) {
    cv_str bytes;
    if (member_flag(exhibit, "truncated")) {
        cv_fail(err, CV_ERR_DATA, "it was cut short");
        cv_hint(err, "List the letters with a greater --bytes.");
    } else if (member_is(exhibit, "format", "base64") &&
               !cv_read_base64(self->arena, cv_cstr(member_text(exhibit, "data")), &bytes)) {
        cv_fail(err, CV_ERR_DATA, "its data is not base64");
    } else {
        return json_incref(exhibit);
    }
    return NULL;
}

static json_t *read_datum(struct reader *self, cv_str text, cv_error *err) {
    json_t *json = load(self, text);
    if (json_is_null(json))
        return json_null();
    if (json_is_string(json))
        return datum_new("text", cv_cstr(json_string_value(json)));
    if (is_exhibit(json))
        return read_exhibit(self, json, err);
    if (json_object_size(json) == 1 && member_text(json, "base64")) {
        json_t *exhibit = datum_new("base64", cv_cstr(member_text(json, "base64")));
        return read_exhibit(self, keep_json(self->arena, exhibit), err);
    }
    if (!cv_str_starts_with(text, "\""))
        return datum_new("json", text);
    cv_fail(err, CV_ERR_DATA, "it is not text");
    cv_hint(err, "Give bytes as {\"base64\": \"...\"}.");
    return NULL;
}

static cv_status add_header(json_t *headers, cv_str name, json_t *datum) {
    if (!datum)
        return CV_ERR_DATA;
    json_array_append_new(headers, json_pack("{ss%so}", "name", name.data ? name.data : "",
                                             name.size, "value", datum));
    return CV_OK;
}

/* An object, or a dead letter's list. */
static json_t *read_headers(struct reader *self, cv_str text, cv_error *err) {
    json_t *list = load(self, text), *headers = json_array();
    cv_value members;
    cv_status status = cv_json_split(self->json, text, self->arena, &members, err);
    if (status == CV_OK && members.type != CV_MAP && !json_is_array(list))
        status = cv_fail(err, CV_ERR_DATA, "it is not an object");
    for (size_t i = 0; status == CV_OK && members.type == CV_MAP && i < members.size; i++) {
        cv_str name = cv_str_copy(self->arena, cv_value_str(members.as.items[2 * i]));
        status = add_header(headers, cv_cstr(name.data),
                            read_datum(self, cv_value_str(members.as.items[2 * i + 1]), err));
    }
    for (size_t i = 0; status == CV_OK && i < json_array_size(list); i++) {
        const char *name = member_text(json_array_get(list, i), "name");
        json_t *value = json_object_get(json_array_get(list, i), "value");
        if (name && (json_is_null(value) || is_exhibit(value)))
            status = add_header(headers, cv_cstr(name),
                                json_is_null(value) ? value : read_exhibit(self, value, err));
        else
            status = cv_fail(err, CV_ERR_DATA, "it is not an object");
    }
    if (status == CV_OK)
        return headers;
    json_decref(headers);
    return NULL;
}

static json_t *read_topic(struct reader *self, cv_str text, cv_error *err) {
    json_t *topic = load(self, text);
    if (cv_topic_is_valid(cv_cstr(json_string_value(topic))))
        return json_incref(topic);
    cv_fail(err, CV_ERR_DATA, "it is not a topic's name");
    return NULL;
}

static json_t *read_number(cv_str text, int64_t most, cv_error *err) {
    int64_t number;
    if (cv_str_is(text, "null"))
        return json_null();
    if (cv_str_to_int64(text, &number) && number >= 0 && number <= most)
        return json_integer(number);
    cv_fail(err, CV_ERR_DATA, "it is not a whole number from 0 to %lld", (long long)most);
    return NULL;
}

static json_t *read_member(struct reader *self, const char *name, cv_str text, cv_error *err) {
    static const char *const names[] = {"key",       "value",  "headers",  "topic",
                                        "partition", "offset", "timestamp"};
    if (strcmp(name, "key") == 0 || strcmp(name, "value") == 0)
        return read_datum(self, text, err);
    if (strcmp(name, "headers") == 0)
        return read_headers(self, text, err);
    if (strcmp(name, "topic") == 0)
        return read_topic(self, text, err);
    if (strcmp(name, "partition") == 0)
        return read_number(text, INT32_MAX, err);
    if (strcmp(name, "offset") == 0 || strcmp(name, "timestamp") == 0)
        return read_number(text, INT64_MAX, err);
    const char *nearest = nearest_name(name, names, CV_COUNT(names));
    cv_fail(err, CV_ERR_DATA, "a record has no such member");
    if (nearest)
        cv_hint(err, "Did you mean %s?", nearest);
    else
        cv_hint(err, "It has key, value, headers, topic, partition, offset and timestamp.");
    return NULL;
}

static cv_status read_members(struct reader *self, cv_str text, json_t *record, cv_error *err) {
    cv_value members;
    if (cv_json_split(self->json, text, self->arena, &members, err) != CV_OK)
        return err->status;
    if (members.type != CV_MAP)
        return cv_fail(err, CV_ERR_DATA, "a record is a JSON object");
    bool is_letter = cv_map_get(members, cv_cstr("replayed")) != NULL;
    for (const cv_value *at = members.as.items; at < members.as.items + 2 * (size_t)members.size;
         at += 2) {
        const char *name = cv_str_copy(self->arena, cv_value_str(at[0])).data;
        if (is_letter && strstr(" partition offset replayed origin cause ",
                                cv_str_format(self->arena, " %s ", name).data))
            continue;
        if (json_object_set_new(record, name,
                                read_member(self, name, cv_str_trim(cv_value_str(at[1])), err)))
            return cv_wrap(err, "\"%.100s\"", name);
    }
    /* A letter's own place is in the queue. */
    const cv_value *origin = is_letter ? cv_map_get(members, cv_cstr("origin")) : NULL;
    const json_t *place = origin ? load(self, cv_value_str(*origin)) : NULL;
    for (const char *const *name = CV_CHOICES("topic", "partition", "offset"); *name; name++)
        json_object_set(record, *name, json_object_get(place, *name));
    return CV_OK;
}

static cv_status read_line(struct reader *self, cv_str line, const char *format, json_t *record,
                           cv_error *err) {
    if (strcmp(format, "records") == 0)
        return read_members(self, line, record, err);
    cv_value unused;
    if (strcmp(format, "json") == 0 &&
        cv_json_split(self->json, line, self->arena, &unused, err) != CV_OK)
        return err->status;
    json_object_set_new(record, "value", datum_new(format, line));
    return CV_OK;
}

json_t *samples_parse(cv_str text, const char *format, cv_error *err) {
    struct reader self = {cv_arena_new(), cv_json_new(0)};
    json_t *records = json_array();
    int number = 0;
    for (cv_str line; records && cv_str_split(&text, '\n', &line);) {
        number++;
        line.size -= cv_str_ends_with(line, "\r");
        if (cv_str_trim(line).size == 0)
            continue;
        json_t *record = json_pack("{si}", "line", number);
        json_array_append_new(records, record);
        cv_arena_reset(self.arena);
        cv_status status = json_array_size(records) > SAMPLES_MAX
                               ? cv_fail(err, CV_ERR_DATA, "the limit is %d records", SAMPLES_MAX)
                               : read_line(&self, line, format, record, err);
        if (status != CV_OK) {
            cv_wrap(err, "line %d", number);
            json_decref(records);
            records = NULL;
        }
    }
    cv_json_free(self.json);
    cv_arena_free(self.arena);
    return records;
}
