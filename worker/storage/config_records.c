/* config_records.c - what each kind of record does. */
#include "worker/storage/config_records.h"

#include "worker/base/config_json.h"
#include <stdio.h>

const char *const target_names[] = {
    [TARGET_RUNNING] = "STARTED", [TARGET_PAUSED] = "PAUSED", [TARGET_STOPPED] = "STOPPED"};

struct record {
    const char *name; /* What follows the key's prefix. */
    json_t *value;
    bool trusted;
};

void config_state_init(struct config_state *state) {
    *state = (struct config_state){.position = -1,
                                   .connectors = json_object(),
                                   .targets = json_object(),
                                   .pending = json_object(),
                                   .orphans = json_object(),
                                   .fencings = json_object()};
}

void config_state_free(struct config_state *state) {
    json_decref(state->connectors);
    json_decref(state->targets);
    json_decref(state->pending);
    json_decref(state->orphans);
    json_decref(state->fencings);
    json_decref(state->session_key);
}

struct wanted config_state_get(const struct config_state *state, const char *name) {
    json_t *entry = json_incref(json_object_get(state->connectors, name));
    const json_t *fencing = json_object_get(state->fencings, name);
    json_t *tasks = json_object_get(entry, "tasks");
    return (struct wanted){
        .entry = entry,
        .config = json_object_get(entry, "config"),
        .revision = member_integer(entry, "revision"),
        .trusted = member_flag(entry, "trusted"),
        .target = (enum target_state)member_integer(state->targets, name),
        .tasks = json_is_array(tasks) ? tasks : NULL,
        .applied = json_object_get(entry, "applied"),
        .applied_trusted = member_flag(entry, "applied_trusted"),
        .tasks_revision = member_integer(entry, "tasks_revision"),
        .adopted = member_flag(entry, "adopted"),
        .needs_fencing =
            member_integer(entry, "tasks_revision") > member_integer(fencing, "position"),
        .fenced_tasks = member_integer(fencing, "count"),
    };
}

static json_t *changed(const struct config_state *state, const char *name, bool rebalance) {
    return json_pack("{ssssso*}", "type", "changed", "connector", name, "rebalance",
                     rebalance ? json_integer(state->position) : NULL);
}

static void amend(struct config_state *state, const char *name, json_t *members) {
    json_object_update_missing(members, json_object_get(state->connectors, name));
    json_object_set_new(state->connectors, name, members);
}

static json_t *properties_of(const json_t *value) {
    json_t *properties = json_object_get(value, "properties");
    return json_is_object(properties) ? properties : NULL;
}

static bool contradicts(const json_t *tasks, json_t *config) {
    const char *key;
    json_t *value;
    for (size_t i = 0; i < json_array_size(tasks); i++) {
        json_object_foreach(config, key, value) {
            const json_t *own = json_object_get(json_array_get(tasks, i), key);
            if (own && !json_equal(own, value))
                return true;
        }
    }
    return false;
}

/* A connector that was stored again unchanged comes after its tasks once the topic is compacted.
 * The workers that saw it all will not plan again, so without these tasks it would stand still.
 * But they could also be those of a deleted namesake, and so must agree with its settings. */
static void adopt_orphans(struct config_state *state, const char *name, json_t *config) {
    const json_t *orphan = json_object_get(state->orphans, name);
    if (orphan && member_integer(state->targets, name) != TARGET_STOPPED &&
        !contradicts(json_object_get(orphan, "tasks"), config))
        amend(state, name,
              json_pack("{sOsOsOsb}", "tasks", json_object_get(orphan, "tasks"), "tasks_revision",
                        json_object_get(orphan, "position"), "applied", config, "adopted", true));
    json_object_del(state->orphans, name);
}

void config_state_forget_orphans(struct config_state *state) { json_object_clear(state->orphans); }

static json_t *apply_connector(struct config_state *state, struct record record) {
    bool existed = json_object_get(state->connectors, record.name);
    if (!record.value) {
        json_object_del(state->connectors, record.name);
        json_object_del(state->pending, record.name);
        json_object_del(state->orphans, record.name);
        json_object_del(state->targets, record.name);
        return changed(state, record.name, existed);
    }
    if (!properties_of(record.value))
        return NULL;
    amend(state, record.name,
          json_pack("{sOsIsb}", "config", properties_of(record.value), "revision", state->position,
                    "trusted", record.trusted));
    adopt_orphans(state, record.name, properties_of(record.value));
    return changed(state, record.name, !existed);
}

static json_t *apply_target(struct config_state *state, struct record record) {
    const char *member = member_text(record.value, "state.v2") ? "state.v2" : "state";
    if (!record.value)
        json_object_del(state->targets, record.name);
    for (size_t i = 0; i < CV_COUNT(target_names); i++)
        if (member_is(record.value, member, target_names[i]))
            json_object_set_new(state->targets, record.name, json_integer((json_int_t)i));
    return changed(state, record.name, false);
}

static json_t *apply_task(struct config_state *state, struct record record) {
    const char *hyphen = record.name ? strrchr(record.name, '-') : NULL;
    if (!hyphen || !properties_of(record.value))
        return NULL;
    size_t size = (size_t)(hyphen - record.name);
    if (!json_object_getn(state->pending, record.name, size))
        json_object_setn_new(state->pending, record.name, size, json_object());
    json_object_set(json_object_getn(state->pending, record.name, size), hyphen + 1,
                    properties_of(record.value));
    return NULL;
}

/* Null when compaction has taken some, since a newer set was begun and never committed. */
static json_t *complete_set(const json_t *pending, int64_t count) {
    json_t *tasks = json_array();
    for (int64_t i = 0; i < count; i++) {
        char number[24];
        snprintf(number, sizeof number, "%d", (int)i);
        if (json_array_append(tasks, json_object_get(pending, number)) != 0) {
            json_decref(tasks);
            return json_null();
        }
    }
    return tasks;
}

static json_t *apply_commit(struct config_state *state, struct record record) {
    if (!json_is_integer(json_object_get(record.value, "tasks")))
        return NULL;
    const json_t *entry = json_object_get(state->connectors, record.name);
    json_t *tasks = complete_set(json_object_get(state->pending, record.name),
                                 member_integer(record.value, "tasks"));
    if (entry)
        amend(state, record.name,
              json_pack("{sosOsbsIsb}", "tasks", tasks, "applied", json_object_get(entry, "config"),
                        "applied_trusted", member_flag(entry, "trusted"), "tasks_revision",
                        state->position, "adopted", false));
    else
        json_object_set_new(state->orphans, record.name,
                            json_pack("{sosI}", "tasks", tasks, "position", state->position));
    json_object_del(state->pending, record.name);
    return entry ? changed(state, record.name, true) : NULL;
}

static json_t *apply_fencing(struct config_state *state, struct record record) {
    if (record.value)
        json_object_set_new(state->fencings, record.name,
                            json_pack("{sIsI}", "count", member_integer(record.value, "task-count"),
                                      "position", state->position));
    return NULL;
}

static json_t *apply_restart(struct config_state *state, struct record record) {
    return !record.value ? NULL
                         : json_pack("{sssssbsb}", "type", "restart", "connector", record.name,
                                     "include_tasks", member_flag(record.value, "include-tasks"),
                                     "only_failed", member_flag(record.value, "only-failed"));
}

static json_t *apply_logger(struct config_state *state, struct record record) {
    const char *level = member_text(record.value, "level");
    return level ? json_pack("{ssssss}", "type", "level", "logger", record.name, "level", level)
                 : NULL;
}

static json_t *apply_session_key(struct config_state *state, struct record record) {
    if (!*record.name && member_text(record.value, "key") &&
        member_text(record.value, "algorithm")) {
        json_decref(state->session_key);
        state->session_key = json_incref(record.value);
    }
    return NULL;
}

json_t *config_state_apply(struct config_state *state, const char *key, json_t *value,
                           int64_t position, bool trusted) {
    static const struct {
        const char *prefix;
        json_t *(*apply)(struct config_state *, struct record);
    } kinds[] = {
        {KEY_CONNECTOR, apply_connector}, {KEY_TARGET, apply_target},
        {KEY_TASK, apply_task},           {KEY_COMMIT, apply_commit},
        {KEY_FENCING, apply_fencing},     {KEY_RESTART, apply_restart},
        {KEY_LOGGER, apply_logger},       {KEY_SESSION, apply_session_key},
    };
    state->position = position;
    cv_str text = cv_str_of(key, strlen(key));
    for (size_t i = 0; i < CV_COUNT(kinds) && cv_str_is_utf8(text); i++)
        if (cv_str_starts_with(text, kinds[i].prefix))
            return kinds[i].apply(state,
                                  (struct record){key + strlen(kinds[i].prefix), value, trusted});
    return NULL;
}
