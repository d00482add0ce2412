/* config_store.c - writes config records, to a topic or straight into the state. */
#include "worker/storage/config_store.h"

#include "worker/base/config_json.h"
#include "worker/storage/config_records.h"
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

#define KAFKA_TIMEOUT_MS 15000

struct config_store {
    struct topic_log *log; /* NULL in standalone mode. */
    const struct client_request *leader_writer;
    pthread_mutex_t turn;

    pthread_mutex_t lock;
    struct config_state state;

    pthread_mutex_t listener_lock;
    config_listener *listener;
    void *context;
};

/* Who may write some records. */
enum author { ANY_WORKER, LEADER, COMMAND_LINE };

struct config_store *config_store_new(void) {
    struct config_store *store = cv_alloc(1, sizeof *store);
    *store = (struct config_store){.turn = PTHREAD_MUTEX_INITIALIZER,
                                   .lock = PTHREAD_MUTEX_INITIALIZER,
                                   .listener_lock = PTHREAD_MUTEX_INITIALIZER};
    config_state_init(&store->state);
    return store;
}

void config_store_free(struct config_store *store) {
    if (!store)
        return;
    topic_log_close(store->log);
    config_state_free(&store->state);
    free(store);
}

void config_store_listen(struct config_store *store, config_listener *listener, void *context) {
    pthread_mutex_lock(&store->listener_lock);
    store->listener = listener;
    store->context = context;
    pthread_mutex_unlock(&store->listener_lock);
}

/* A `position` of 0 stands for the next one. */
static void apply(struct config_store *store, const char *key, json_t *value, int64_t position,
                  bool trusted) {
    pthread_mutex_lock(&store->listener_lock);
    pthread_mutex_lock(&store->lock);
    json_t *event =
        config_state_apply(&store->state, key, json_is_null(value) ? NULL : value,
                           position ? position : MAX(store->state.position, 0) + 1, trusted);
    pthread_mutex_unlock(&store->lock);
    if (event && store->listener)
        store->listener(store->context, event);
    else
        json_decref(event);
    pthread_mutex_unlock(&store->listener_lock);
}

/* For Java, a record whose value is not JSON does not even move the config offset. */
static void read_entry(void *store, const struct log_entry *entry) {
    json_t *value =
        entry->value.size == 0
            ? json_null()
            : json_loadb(entry->value.data, entry->value.size,
                         JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DISABLE_EOF_CHECK, NULL);
    char *key = cv_strdup(entry->key);
    if (value)
        apply(store, key ? key : "", value, entry->offset + 1, false);
    free(key);
    json_decref(value);
}

cv_status config_store_attach(struct config_store *store, struct log_spec *spec,
                              const struct client_request *leader_writer, cv_error *err) {
    spec->read = read_entry;
    spec->context = store;
    store->leader_writer = leader_writer;
    store->log = topic_log_open(spec, err);
    pthread_mutex_lock(&store->lock);
    config_state_forget_orphans(&store->state);
    pthread_mutex_unlock(&store->lock);
    return store->log ? CV_OK : err->status;
}

void config_store_interrupt(struct config_store *store) {
    if (store->log)
        topic_log_interrupt(store->log);
}

cv_status config_store_catch_up(struct config_store *store, int timeout_ms, cv_error *err) {
    return store->log ? topic_log_catch_up(store->log, timeout_ms, err) : CV_OK;
}

struct wanted config_store_get(struct config_store *store, const char *name) {
    pthread_mutex_lock(&store->lock);
    struct wanted wanted = config_state_get(&store->state, name);
    pthread_mutex_unlock(&store->lock);
    return wanted;
}

void wanted_release(struct wanted *wanted) { json_decref(wanted->entry); }

bool wanted_has_tasks(const struct wanted *wanted, const json_t *tasks) {
    return !wanted->adopted && json_equal(wanted->tasks, tasks) &&
           json_equal(wanted->applied, wanted->config);
}

json_t *config_store_snapshot(struct config_store *store, int64_t *position) {
    pthread_mutex_lock(&store->lock);
    json_t *connectors = json_copy(store->state.connectors);
    *position = store->state.position;
    pthread_mutex_unlock(&store->lock);
    return connectors;
}

json_t *config_store_names(struct config_store *store) {
    json_t *names = json_array(), *entry;
    const char *name;
    pthread_mutex_lock(&store->lock);
    json_object_foreach(store->state.connectors, name, entry) {
        json_array_append_new(names, json_string(name));
    }
    pthread_mutex_unlock(&store->lock);
    return names;
}

int64_t config_store_position(struct config_store *store) {
    pthread_mutex_lock(&store->lock);
    int64_t position = store->state.position;
    pthread_mutex_unlock(&store->lock);
    return position;
}

json_t *config_store_session_key(struct config_store *store) {
    pthread_mutex_lock(&store->lock);
    json_t *key = json_incref(store->state.session_key);
    pthread_mutex_unlock(&store->lock);
    return key;
}

cv_status config_store_take_turn(struct config_store *store, cv_error *err) {
    pthread_mutex_lock(&store->turn);
    if ((!store->leader_writer ||
         topic_log_claim(store->log, store->leader_writer, KAFKA_TIMEOUT_MS, err) == CV_OK) &&
        config_store_catch_up(store, KAFKA_TIMEOUT_MS, err) == CV_OK)
        return CV_OK;
    pthread_mutex_unlock(&store->turn);
    return err->status;
}

void config_store_end_turn(struct config_store *store) { pthread_mutex_unlock(&store->turn); }

void config_store_resign(struct config_store *store) { topic_log_resign(store->log); }

static cv_status append(struct config_store *store, json_t *records, enum author author,
                        cv_error *err) {
    struct log_entry *entries = cv_alloc(json_object_size(records) + 1, sizeof *entries);
    size_t count = 0;
    const char *key;
    json_t *value;
    json_object_foreach(records, key, value) {
        entries[count++] = (struct log_entry){.key = cv_cstr(key),
                                              .value = cv_cstr(json_dumps(value, JSON_COMPACT))};
    }
    cv_status status =
        topic_log_append(store->log, entries, count, author == LEADER && store->leader_writer,
                         KAFKA_TIMEOUT_MS, err);
    for (size_t i = 0; i < count; i++)
        free((char *)entries[i].value.data);
    free(entries);
    return status == CV_OK ? topic_log_catch_up(store->log, KAFKA_TIMEOUT_MS, err) : status;
}

/* Takes the reference to `records`, which is {key: value} in order, with null for a tombstone. */
static cv_status write_records(struct config_store *store, json_t *records, enum author author,
                               cv_error *err) {
    cv_status status = CV_OK;
    const char *key;
    json_t *value;
    if (store->log) {
        status = append(store, records, author, err);
    } else {
        json_object_foreach(records, key, value) {
            apply(store, key, value, 0, author == COMMAND_LINE);
        }
    }
    json_decref(records);
    return status;
}

static json_t *add_record(json_t *records, const char *prefix, const char *name, json_t *value) {
    char *key = cv_format("%s%s", prefix, name);
    json_object_set_new(records, key, value);
    free(key);
    return records;
}

static cv_status write_record(struct config_store *store, const char *prefix, const char *name,
                              json_t *value, enum author author, cv_error *err) {
    return write_records(store, add_record(json_object(), prefix, name, value), author, err);
}

/* Workers older than the STOPPED state read only "state". */
static json_t *target_value(enum target_state target) {
    return json_pack("{ssss}", "state",
                     target_names[target == TARGET_STOPPED ? TARGET_PAUSED : target], "state.v2",
                     target_names[target]);
}

cv_status config_store_put(struct config_store *store, const char *name, const json_t *config,
                           bool trusted, enum target_state initial, cv_error *err) {
    json_t *records = json_object();
    struct wanted before = config_store_get(store, name);
    if (!before.entry && initial != before.target)
        add_record(records, KEY_TARGET, name, target_value(initial));
    wanted_release(&before);
    add_record(records, KEY_CONNECTOR, name,
               json_pack("{so}", "properties", json_deep_copy(config)));
    return write_records(store, records, trusted ? COMMAND_LINE : LEADER, err);
}

cv_status config_store_delete(struct config_store *store, const char *name, cv_error *err) {
    json_t *records = add_record(json_object(), KEY_CONNECTOR, name, json_null());
    return write_records(store, add_record(records, KEY_TARGET, name, json_null()), LEADER, err);
}

cv_status config_store_set_target(struct config_store *store, const char *name,
                                  enum target_state target, cv_error *err) {
    if (target == TARGET_STOPPED && config_store_put_tasks(store, name, NULL, err) != CV_OK)
        return err->status;
    return write_record(store, KEY_TARGET, name, target_value(target), ANY_WORKER, err);
}

cv_status config_store_set_level(struct config_store *store, const char *logger, const char *level,
                                 cv_error *err) {
    return write_record(store, KEY_LOGGER, logger, json_pack("{ss}", "level", level), ANY_WORKER,
                        err);
}

/* The commit follows only once every task's record is safely there. */
cv_status config_store_put_tasks(struct config_store *store, const char *name, const json_t *tasks,
                                 cv_error *err) {
    size_t count = json_array_size(tasks);
    json_t *records = count > 0 ? json_object() : NULL;
    for (size_t i = 0; i < count; i++) {
        char *id = cv_format("%s-%zu", name, i);
        add_record(records, KEY_TASK, id,
                   json_pack("{sO}", "properties", json_array_get(tasks, i)));
        free(id);
    }
    if (records && write_records(store, records, LEADER, err) != CV_OK)
        return err->status;
    return write_record(store, KEY_COMMIT, name, json_pack("{si}", "tasks", (int)count), LEADER,
                        err);
}

cv_status config_store_put_fencing(struct config_store *store, const char *name, size_t task_count,
                                   cv_error *err) {
    return write_record(store, KEY_FENCING, name, json_pack("{si}", "task-count", (int)task_count),
                        LEADER, err);
}

cv_status config_store_request_restart(struct config_store *store, const char *name,
                                       bool include_tasks, bool only_failed, cv_error *err) {
    json_t *value = json_pack("{sbsb}", "include-tasks", include_tasks, "only-failed", only_failed);
    return write_record(store, KEY_RESTART, name, value, LEADER, err);
}

cv_status config_store_put_session_key(struct config_store *store, json_t *key, cv_error *err) {
    return write_record(store, KEY_SESSION, "", key, LEADER, err);
}
