/* action.c - a record as lines of a bulk request: what to do, and the document. */
#include "connectors/elasticsearch/sink.h"

#include <culvert/text.h>

/* The server would refuse the whole request for a longer one. */
#define LONGEST_ID 512
#define ID_CURE "Or set key.ignore=true, to make ids from topic, partition and offset."

static cv_status write_text_id(cv_buffer *out, cv_str id, cv_error *err) {
    if (id.size > LONGEST_ID)
        return cv_fail(err, CV_ERR_DATA, "its id has %zu bytes, and the server allows %d", id.size,
                       LONGEST_ID);
    return cv_json_write_string(out, id) ? CV_OK : cv_fail(err, CV_ERR_DATA, "its id is not UTF-8");
}

static cv_status write_key_id(cv_buffer *out, cv_value key, cv_error *err) {
    if (key.type == CV_STRING && key.size > 0)
        return write_text_id(out, cv_value_str(key), err);
    if (key.type >= CV_INT8 && key.type <= CV_INT64) {
        cv_buffer_add_byte(out, '"');
        cv_write_int64(out, key.as.integer);
        cv_buffer_add_byte(out, '"');
        return CV_OK;
    }
    if (key.type == CV_NULL || key.type == CV_STRING) {
        cv_fail(err, CV_ERR_DATA, "its key, which is to be the document's id, is %s",
                key.type == CV_NULL ? "null" : "empty");
        return cv_hint(err,
                       "Make a key with the ValueToKey and ExtractField$Key transforms. " ID_CURE);
    }
    cv_fail(err, CV_ERR_DATA, "its key is of type %s, but an id must be a string or an integer",
            cv_type_name(key.type));
    return cv_hint(err, "%s " ID_CURE,
                   key.type >= CV_MAP ? "Pick one field with the ExtractField$Key transform."
                                      : "Read the key with StringConverter.");
}

/* Topics that a transform has given one name would otherwise overwrite each other's documents. */
static cv_status write_position_id(struct sink *self, const cv_record *record, cv_error *err) {
    cv_position origin = cv_record_origin(record);
    cv_buffer *id = &self->document;
    id->size = 0;
    cv_buffer_add(id, self->merges_topics ? origin.topic : cv_record_topic(record));
    cv_buffer_add_byte(id, '+');
    cv_write_int64(id, origin.partition);
    cv_buffer_add_byte(id, '+');
    cv_write_int64(id, origin.offset);
    return write_text_id(&self->body, cv_buffer_str(id), err);
}

static cv_status read_version(cv_str name, const cv_record *record, int64_t *version,
                              cv_error *err) {
    size_t count;
    const cv_header *headers = cv_record_headers(record, &count);
    while (count > 0 && !cv_str_equal(headers[count - 1].name, name))
        count--;
    cv_value value = count > 0 ? headers[count - 1].datum.value : cv_null();
    *version = value.type >= CV_INT8 && value.type <= CV_INT64 ? value.as.integer : -1;
    bool is_text = value.type == CV_STRING || (value.type == CV_BYTES && !value.logical);
    if ((!is_text || cv_str_to_int64(cv_value_str(value), version)) && *version >= 0)
        return CV_OK;
    return cv_fail(err, CV_ERR_DATA, "its header \"%s\" (external.version.header) is %s", name.data,
                   count > 0 ? "not a whole number from 0" : "missing");
}

/* Upserts count versions of their own, so an offset says nothing about a delete among them. */
static cv_status write_version(struct sink *self, struct action *action, cv_error *err) {
    const struct settings *set = &self->set;
    bool by_header = set->version_header.size > 0;
    if (writes_streams(set)) {
        action->conflict = CONFLICT_TAKEN;
        return CV_OK;
    }
    if (set->method == METHOD_UPSERT && !(action->deletes && by_header))
        return CV_OK;
    int64_t version = cv_record_origin(action->record).offset;
    if (by_header && read_version(set->version_header, action->record, &version, err) != CV_OK)
        return err->status;
    action->conflict = by_header ? CONFLICT_WRITTEN : CONFLICT_BY_OFFSET;
    /* An equal offset overwrites: a replay does no harm, and a recreated topic loses nothing. */
    cv_buffer_add_cstr(&self->body, by_header ? ",\"version_type\":\"external\",\"version\":"
                                              : ",\"version_type\":\"external_gte\",\"version\":");
    cv_write_int64(&self->body, version);
    return CV_OK;
}

static cv_status write_identity(struct sink *self, struct action *action, cv_error *err) {
    const struct settings *set = &self->set;
    if (set->automatic_ids && set->method == METHOD_INSERT)
        return CV_OK;
    cv_buffer_add_cstr(&self->body, ",\"_id\":");
    if (action->target->ignores_key) {
        action->conflict = writes_streams(set) ? CONFLICT_WRITTEN : CONFLICT_RACE;
        return write_position_id(self, action->record, err);
    }
    action->key_start = self->body.size;
    if (write_key_id(&self->body, cv_record_key(action->record)->value, err) != CV_OK)
        return err->status;
    action->key_end = self->body.size;
    return write_version(self, action, err);
}

static cv_status write_object(struct sink *self, const struct action *action, cv_buffer *out,
                              cv_error *err) {
    const cv_datum *value = cv_record_value(action->record);
    cv_json *json = action->target->ignores_schema || !value->schema ? self->plain : self->adapted;
    size_t start = out->size;
    if (cv_json_write(json, value->schema, value->value, out, err) != CV_OK)
        return err->status;
    if (out->data[start] == '{')
        return CV_OK;
    cv_fail(err, CV_ERR_DATA, "its value is a map that makes a list of entries, not an object");
    return cv_hint(err, "Wrap it with the HoistField transform.");
}

/* The JSON text of the first of the time fields that is there; null if none is. */
static cv_str find_time(cv_list fields, cv_value members) {
    for (size_t i = 0; i < fields.count; i++) {
        const cv_value *member = cv_map_get(members, fields.items[i]);
        if (member && !cv_str_is(cv_value_str(*member), "null"))
            return cv_value_str(*member);
    }
    return cv_cstr(NULL);
}

static cv_status write_timed(struct sink *self, const struct action *action, cv_error *err) {
    cv_buffer *out = &self->body;
    cv_value members;
    cv_arena_reset(self->scratch);
    if (write_object(self, action, &self->document, err) != CV_OK ||
        cv_json_split(self->plain, cv_buffer_str(&self->document), self->scratch, &members, err) !=
            CV_OK)
        return err->status;
    cv_str time = find_time(self->set.time_fields, members);
    int64_t timestamp = cv_record_timestamp(action->record);
    /* With no time to give it, the server judges the document as it is. */
    if (!time.data && (self->set.time_fields.count > 0 || timestamp == CV_NONE)) {
        cv_buffer_add(out, cv_buffer_str(&self->document));
        return CV_OK;
    }
    cv_buffer_add_byte(out, '{');
    for (const cv_value *pair = members.as.items; members.size-- > 0; pair += 2) {
        if (cv_str_is(cv_value_str(pair[0]), STREAM_TIME))
            continue;
        cv_json_write_string(out, cv_value_str(pair[0]));
        cv_buffer_add_byte(out, ':');
        cv_buffer_add(out, cv_value_str(pair[1]));
        cv_buffer_add_byte(out, ',');
    }
    cv_buffer_add_cstr(out, "\"" STREAM_TIME "\":");
    if (!time.data)
        cv_write_int64(out, timestamp);
    else if (cv_str_starts_with(time, "\""))
        cv_buffer_add(out, time);
    else
        cv_json_write_string(out, time);
    cv_buffer_add_byte(out, '}');
    return CV_OK;
}

static cv_status write_upsert(struct sink *self, const struct action *action, cv_error *err) {
    if (write_object(self, action, &self->document, err) != CV_OK)
        return err->status;
    cv_buffer_add_cstr(&self->body, "{\"doc\":");
    cv_buffer_add(&self->body, cv_buffer_str(&self->document));
    cv_buffer_add_cstr(&self->body, ",\"upsert\":");
    cv_buffer_add(&self->body, cv_buffer_str(&self->document));
    cv_buffer_add_byte(&self->body, '}');
    return CV_OK;
}

static cv_status write_lines(struct sink *self, struct action *action, cv_error *err) {
    bool upserts = self->set.method == METHOD_UPSERT && !action->deletes;
    bool streams = writes_streams(&self->set);
    cv_buffer_add_cstr(&self->body, action->deletes ? "{\"delete\":"
                                    : upserts       ? "{\"update\":"
                                    : streams       ? "{\"create\":"
                                                    : "{\"index\":");
    cv_buffer_add(&self->body, cv_buffer_str(&action->target->label));
    if (write_identity(self, action, err) != CV_OK)
        return err->status;
    cv_buffer_add_cstr(&self->body, upserts ? ",\"retry_on_conflict\":5}}\n" : "}}\n");
    if (action->deletes)
        return CV_OK;
    self->document.size = 0;
    cv_status status = upserts   ? write_upsert(self, action, err)
                       : streams ? write_timed(self, action, err)
                                 : write_object(self, action, &self->body, err);
    cv_buffer_add_byte(&self->body, '\n');
    return status;
}

cv_status action_add(struct sink *self, const struct target *target, cv_record *record,
                     cv_error *err) {
    struct action action = {
        .record = record,
        .target = target,
        .start = self->body.size,
        .conflict = CONFLICT_RACE,
        .deletes = cv_record_value(record)->value.type == CV_NULL,
    };
    if (write_lines(self, &action, err) != CV_OK) {
        self->body.size = action.start;
        return err->status;
    }
    action.end = self->body.size;
    cv_buffer_add(&self->actions, cv_str_of(&action, sizeof action));
    return CV_OK;
}
