/* protocol.c - sets of units, and the bytes of Connect's metadata and assignments. */
#include "worker/cluster/protocol.h"

#include "worker/base/keep.h"
#include "worker/group/wire.h"
#include <stdio.h>
#include <stdlib.h>

/* Tells our appendix to the metadata from a field that a later Java may add. */
#define CLASSES_MARK "culvert.classes"

const char *protocol_name(enum protocol protocol) {
    static const char *const names[] = {"default", "compatible", "sessioned"};
    return names[protocol];
}

struct task_key {
    char text[12];
};

static struct task_key task_key(int task) {
    struct task_key key;
    snprintf(key.text, sizeof key.text, "%d", task);
    return key;
}

static json_t *tasks_of(json_t *units, const char *connector) {
    if (!json_object_get(units, connector))
        json_object_set_new_nocheck(units, connector, json_object());
    return json_object_get(units, connector);
}

bool units_have(const json_t *units, const char *connector, int task) {
    struct task_key key = task_key(task);
    return json_object_get(json_object_get(units, connector), key.text);
}

void units_add(json_t *units, const char *connector, int task) {
    struct task_key key = task_key(task);
    json_object_set_new_nocheck(tasks_of(units, connector), key.text, json_null());
}

void units_add_all(json_t *units, const json_t *more) {
    const char *connector;
    json_t *tasks;
    json_object_foreach((json_t *)more, connector, tasks) {
        json_object_update(tasks_of(units, connector), tasks);
    }
}

void units_remove_all(json_t *units, const json_t *less) {
    if (units == less) {
        json_object_clear(units);
        return;
    }
    const char *connector, *task;
    json_t *tasks, *unused;
    json_object_foreach((json_t *)less, connector, tasks) {
        json_t *left = json_object_get(units, connector);
        json_object_foreach(tasks, task, unused) { json_object_del(left, task); }
        if (json_object_size(left) == 0)
            json_object_del(units, connector);
    }
}

size_t units_count(const json_t *units) {
    size_t count = 0;
    const char *connector;
    json_t *tasks;
    json_object_foreach((json_t *)units, connector, tasks) { count += json_object_size(tasks); }
    return count;
}

static void put_units(cv_buffer *out, json_t *units) {
    const char *connector, *task;
    json_t *tasks, *unused;
    wire_put_i32(out, (int32_t)json_object_size(units));
    json_object_foreach(units, connector, tasks) {
        wire_put_text(out, connector);
        wire_put_i32(out, (int32_t)json_object_size(tasks));
        json_object_foreach(tasks, task, unused) {
            wire_put_i32(out, (int32_t)strtol(task, NULL, 10));
        }
    }
}

static void read_units(struct wire *in, json_t *units) {
    for (size_t connectors = wire_count(in, 6); connectors > 0; connectors--) {
        const char *connector = wire_text(in);
        size_t count = wire_count(in, 4);
        json_t *tasks = count > 0 ? tasks_of(units, connector) : NULL;
        for (; count > 0; count--) {
            int32_t task = wire_i32(in);
            in->broken |= task < -1;
            struct task_key key = task_key(task);
            json_object_set_new_nocheck(tasks, key.text, json_null());
        }
    }
}

/* As in Java, a later version is taken to start like the last one known. */
static enum protocol read_version(struct wire *in) {
    int16_t version = wire_i16(in);
    in->broken |= version < 0;
    return version < 0 || version > PROTOCOL_SESSIONED ? PROTOCOL_SESSIONED
                                                       : (enum protocol)version;
}

static cv_str move_to_arena(cv_buffer *out, cv_arena *arena) {
    cv_str bytes = cv_str_copy(arena, cv_buffer_str(out));
    cv_buffer_free(out);
    return bytes;
}

static cv_status verdict(const struct wire *in, const char *subject, cv_error *err) {
    if (!in->broken)
        return CV_OK;
    cv_fail(err, CV_ERR_DATA, "%s is not in Kafka Connect's format", subject);
    return cv_hint(err, "Check that only Connect workers use this group.id.");
}

cv_str assignment_encode(const struct assignment *assignment, cv_arena *arena) {
    cv_buffer out = {0};
    wire_put_i16(&out, (int16_t)assignment->version);
    wire_put_i16(&out, assignment->config_mismatch);
    wire_put_text(&out, assignment->leader_id);
    wire_put_text(&out, assignment->leader_url);
    wire_put_i64(&out, assignment->config_offset);
    put_units(&out, assignment->assigned);
    if (assignment->version != PROTOCOL_EAGER) {
        put_units(&out, assignment->revoked);
        wire_put_i32(&out, assignment->delay_ms);
    }
    return move_to_arena(&out, arena);
}

cv_status assignment_decode(cv_str bytes, cv_arena *arena, struct assignment *assignment,
                            cv_error *err) {
    struct wire in = {.rest = bytes, .arena = arena};
    *assignment = (struct assignment){.assigned = keep_json(arena, json_object()),
                                      .revoked = keep_json(arena, json_object())};
    assignment->version = read_version(&in);
    assignment->config_mismatch = wire_i16(&in) != 0;
    assignment->leader_id = wire_text(&in);
    assignment->leader_url = wire_text(&in);
    assignment->config_offset = wire_i64(&in);
    read_units(&in, assignment->assigned);
    if (assignment->version != PROTOCOL_EAGER) {
        read_units(&in, assignment->revoked);
        assignment->delay_ms = wire_i32(&in);
    }
    return verdict(&in, "the assignment", err);
}

cv_str metadata_encode(const struct metadata *metadata, cv_arena *arena) {
    cv_buffer out = {0};
    wire_put_i16(&out, (int16_t)metadata->version);
    wire_put_text(&out, metadata->url);
    wire_put_i64(&out, metadata->config_offset);
    if (metadata->version != PROTOCOL_EAGER && metadata->owned) {
        /* Java reads it in the cooperative layout, even after an eager round. */
        struct assignment owned = *metadata->owned;
        owned.version = metadata->version;
        wire_put_bytes(&out, assignment_encode(&owned, arena));
    } else if (metadata->version != PROTOCOL_EAGER || metadata->classes.data) {
        /* Even an eager Java leader takes whatever comes next for this member. */
        wire_put_bytes(&out, cv_cstr(NULL));
    }
    if (metadata->classes.data) {
        cv_buffer_add_cstr(&out, CLASSES_MARK);
        wire_put_bytes(&out, metadata->classes);
    }
    return move_to_arena(&out, arena);
}

cv_status metadata_decode(cv_str bytes, cv_arena *arena, struct metadata *metadata, cv_error *err) {
    struct wire in = {.rest = bytes, .arena = arena};
    *metadata = (struct metadata){.version = read_version(&in)};
    metadata->url = wire_text(&in);
    metadata->config_offset = wire_i64(&in);
    bool has_more = metadata->version != PROTOCOL_EAGER || in.rest.size > 0;
    cv_str last = has_more ? wire_bytes(&in) : cv_cstr(NULL);
    if (last.data) {
        struct assignment *owned = cv_arena_alloc(arena, sizeof *owned);
        in.broken |= assignment_decode(last, arena, owned, err) != CV_OK;
        metadata->owned = owned;
    }
    if (cv_str_starts_with(in.rest, CLASSES_MARK)) {
        size_t size = strlen(CLASSES_MARK);
        in.rest = cv_str_of(in.rest.data + size, in.rest.size - size);
        metadata->classes = cv_str_copy(arena, wire_bytes(&in));
    }
    return verdict(&in, "a member's metadata", err);
}
