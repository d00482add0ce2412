/* config_store.c - writes config records, and adds them up. */
#include "worker/storage/config_store.h"

#include "worker/base/config_json.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const target_names[] = {
    [TARGET_RUNNING] = "STARTED", [TARGET_PAUSED] = "PAUSED", [TARGET_STOPPED] = "STOPPED"};

struct config_store {
    config_listener *listener;
    void *context;

    pthread_mutex_t lock;
    int64_t position;
    json_t *connectors; /* By name. An entry is replaced, never changed, so readers can share it. */
    json_t *targets;    /* By name. One can come before its connector. */
    json_t *pending;    /* By name and then number: task records that await their commit. */
};

struct config_store *config_store_new(config_listener *listener, void *context) {
    struct config_store *store = cv_alloc(1, sizeof *store);
    *store = (struct config_store){
        .listener = listener,
        .context = context,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .connectors = json_object(),
        .targets = json_object(),
        .pending = json_object(),
    };
    return store;
}

void config_store_free(struct config_store *store) {
    json_decref(store->connectors);
    json_decref(store->targets);
    json_decref(store->pending);
    free(store);
}

struct wanted config_store_get(struct config_store *store, const char *name) {
    pthread_mutex_lock(&store->lock);
    json_t *entry = json_incref(json_object_get(store->connectors, name));
    int64_t target = member_integer(store->targets, name);
    pthread_mutex_unlock(&store->lock);
    return (struct wanted){
        .entry = entry,
        .config = json_object_get(entry, "config"),
        .revision = member_integer(entry, "revision"),
        .trusted = member_flag(entry, "trusted"),
        .target = (enum target_state)target,
        .tasks = json_object_get(entry, "tasks"),
        .applied = json_object_get(entry, "applied"),
        .applied_trusted = member_flag(entry, "applied_trusted"),
        .tasks_revision = member_integer(entry, "tasks_revision"),
    };
}

void wanted_release(struct wanted *wanted) { json_decref(wanted->entry); }

json_t *config_store_names(struct config_store *store) {
    json_t *names = json_array(), *entry;
    const char *name;
    pthread_mutex_lock(&store->lock);
    json_object_foreach(store->connectors, name, entry) {
        json_array_append_new(names, json_string(name));
    }
    pthread_mutex_unlock(&store->lock);
    return names;
}

/* Applying records. Each returns the event for the listener, if there is one. */

static json_t *changed(const char *name) {
    return json_pack("{ssss}", "type", "changed", "connector", name);
}

static json_t *amend(struct config_store *store, const char *name, json_t *members) {
    json_t *entry = json_object_get(store->connectors, name);
    json_object_update_missing(members, entry);
    json_object_set_new(store->connectors, name, members);
    return changed(name);
}

static json_t *apply_connector(struct config_store *store, const char *name, json_t *value) {
    if (!value) {
        json_object_del(store->connectors, name);
        json_object_del(store->pending, name);
        return changed(name);
    }
    return amend(store, name,
                 json_pack("{sOsIsb}", "config", json_object_get(value, "properties"), "revision",
                           store->position, "trusted", member_flag(value, "trusted")));
}

static json_t *apply_target(struct config_store *store, const char *name, json_t *value) {
    json_object_del(store->targets, name);
    for (size_t i = 0; i < CV_COUNT(target_names); i++)
        if (member_is(value, "state.v2", target_names[i]))
            json_object_set_new(store->targets, name, json_integer((json_int_t)i));
    return changed(name);
}

static json_t *apply_task(struct config_store *store, const char *rest, json_t *value) {
    const char *hyphen = strrchr(rest, '-');
    size_t size = (size_t)(hyphen - rest);
    if (!json_object_getn(store->pending, rest, size))
        json_object_setn_new(store->pending, rest, size, json_object());
    json_object_set(json_object_getn(store->pending, rest, size), hyphen + 1,
                    json_object_get(value, "properties"));
    return NULL;
}

static json_t *apply_commit(struct config_store *store, const char *name, json_t *value) {
    json_t *entry = json_object_get(store->connectors, name), *tasks = json_array();
    for (int64_t i = 0; i < member_integer(value, "tasks"); i++) {
        char number[24];
        snprintf(number, sizeof number, "%d", (int)i);
        json_array_append(tasks, json_object_get(json_object_get(store->pending, name), number));
    }
    json_object_del(store->pending, name);
    if (!entry) {
        json_decref(tasks);
        return NULL;
    }
    return amend(store, name,
                 json_pack("{sosOsbsI}", "tasks", tasks, "applied",
                           json_object_get(entry, "config"), "applied_trusted",
                           member_flag(entry, "trusted"), "tasks_revision", store->position));
}

static json_t *apply_restart(struct config_store *store, const char *name, json_t *value) {
    return json_pack("{sssssbsb}", "type", "restart", "connector", name, "include_tasks",
                     member_flag(value, "include-tasks"), "only_failed",
                     member_flag(value, "only-failed"));
}

static void apply(struct config_store *store, const char *key, json_t *value) {
    static const struct {
        const char *prefix;
        json_t *(*apply)(struct config_store *, const char *rest, json_t *value);
    } kinds[] = {
        {"connector-", apply_connector},
        {"target-state-", apply_target},
        {"task-", apply_task},
        {"commit-", apply_commit},
        {"restart-connector-", apply_restart},
    };
    json_t *event = NULL;
    pthread_mutex_lock(&store->lock);
    store->position++;
    for (size_t i = 0; i < CV_COUNT(kinds); i++)
        if (cv_str_starts_with(cv_cstr(key), kinds[i].prefix))
            event = kinds[i].apply(store, key + strlen(kinds[i].prefix), value);
    pthread_mutex_unlock(&store->lock);
    if (event)
        store->listener(store->context, event);
}

/* Writing records. */

/* Takes the reference to `value`, which is NULL for a tombstone. */
static cv_status write_record(struct config_store *store, const char *prefix, const char *name,
                              json_t *value, cv_error *err) {
    char *key = cv_format("%s%s", prefix, name);
    apply(store, key, value);
    free(key);
    json_decref(value);
    return CV_OK;
}

/* Workers older than the STOPPED state read only "state". */
static cv_status write_target(struct config_store *store, const char *name,
                              enum target_state target, cv_error *err) {
    json_t *value = json_pack("{ssss}", "state",
                              target_names[target == TARGET_STOPPED ? TARGET_PAUSED : target],
                              "state.v2", target_names[target]);
    return write_record(store, "target-state-", name, value, err);
}

static cv_status write_tasks(struct config_store *store, const char *name, const json_t *tasks,
                             cv_error *err) {
    cv_status status = CV_OK;
    for (size_t i = 0; i < json_array_size(tasks) && status == CV_OK; i++) {
        char *id = cv_format("%s-%zu", name, i);
        status = write_record(store, "task-", id,
                              json_pack("{sO}", "properties", json_array_get(tasks, i)), err);
        free(id);
    }
    if (status != CV_OK)
        return status;
    return write_record(store, "commit-", name,
                        json_pack("{si}", "tasks", (int)json_array_size(tasks)), err);
}

cv_status config_store_put(struct config_store *store, const char *name, const json_t *config,
                           bool trusted, enum target_state initial, cv_error *err) {
    struct wanted before = config_store_get(store, name);
    bool sets_target = !before.entry && initial != before.target;
    wanted_release(&before);
    if (sets_target && write_target(store, name, initial, err) != CV_OK)
        return err->status;
    json_t *value = json_pack("{soso*}", "properties", json_deep_copy(config), "trusted",
                              trusted ? json_true() : NULL);
    return write_record(store, "connector-", name, value, err);
}

cv_status config_store_delete(struct config_store *store, const char *name, cv_error *err) {
    if (write_record(store, "connector-", name, NULL, err) != CV_OK)
        return err->status;
    return write_record(store, "target-state-", name, NULL, err);
}

cv_status config_store_set_target(struct config_store *store, const char *name,
                                  enum target_state target, cv_error *err) {
    if (target == TARGET_STOPPED && write_tasks(store, name, NULL, err) != CV_OK)
        return err->status;
    return write_target(store, name, target, err);
}

cv_status config_store_put_tasks(struct config_store *store, const char *name, const json_t *tasks,
                                 cv_error *err) {
    struct wanted wanted = config_store_get(store, name);
    bool same = json_equal(wanted.tasks, tasks) && json_equal(wanted.applied, wanted.config);
    wanted_release(&wanted);
    return same ? CV_OK : write_tasks(store, name, tasks, err);
}

cv_status config_store_request_restart(struct config_store *store, const char *name,
                                       bool include_tasks, bool only_failed, cv_error *err) {
    json_t *value = json_pack("{sbsb}", "include-tasks", include_tasks, "only-failed", only_failed);
    return write_record(store, "restart-connector-", name, value, err);
}
