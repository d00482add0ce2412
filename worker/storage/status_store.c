/* status_store.c - status records, written to a topic or straight into memory. */
#include "worker/storage/status_store.h"

#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include <stdlib.h>

#define KEY_CONNECTOR "status-connector-"
#define KEY_TASK "status-task-"
#define KEY_TOPIC "status-topic-"
#define TOPIC_OWNER ":connector-"

struct status_store {
    char *worker_id;
    struct topic_log *log; /* NULL in standalone mode. */

    pthread_mutex_t lock;
    int32_t generation;
    json_t *statuses; /* By key. */
    json_t *own;      /* By key: what we last wrote about the units that are ours. */
    json_t *topics;   /* By connector, and then as keys. */
    void (*forgotten)(void *context, const char *connector);
    void *context;
};

struct status_store *status_store_new(const char *worker_id) {
    struct status_store *store = cv_alloc(1, sizeof *store);
    *store = (struct status_store){
        .worker_id = cv_strdup(cv_cstr(worker_id)),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .statuses = json_object(),
        .own = json_object(),
        .topics = json_object(),
    };
    return store;
}

void status_store_free(struct status_store *store) {
    if (!store)
        return;
    topic_log_close(store->log);
    json_decref(store->statuses);
    json_decref(store->own);
    json_decref(store->topics);
    free(store->worker_id);
    free(store);
}

/* The static functions are called with the lock held. A NULL value is a tombstone. */

static void apply_topic(struct status_store *store, const char *rest, const json_t *value) {
    const char *mark = strchr(rest, ':');
    if (!mark || !cv_str_starts_with(cv_cstr(mark), TOPIC_OWNER))
        return;
    const char *connector = mark + strlen(TOPIC_OWNER);
    if (!json_object_get(store->topics, connector))
        json_object_set_new(store->topics, connector, json_object());
    json_t *topics = json_object_get(store->topics, connector);
    if (value)
        json_object_setn_new(topics, rest, (size_t)(mark - rest), json_null());
    else
        json_object_deln(topics, rest, (size_t)(mark - rest));
    if (json_object_size(topics) == 0)
        json_object_del(store->topics, connector);
    if (!value && store->forgotten)
        store->forgotten(store->context, connector);
}

static bool is_overtaken(const json_t *value, const json_t *cached) {
    return member_is(value, "state", "UNASSIGNED") && member_is(cached, "state", "RUNNING") &&
           !member_is(cached, "worker_id", member_text(value, "worker_id")) &&
           member_integer(cached, "generation") >= member_integer(value, "generation");
}

static void apply(struct status_store *store, const char *key, json_t *value) {
    if (cv_str_starts_with(cv_cstr(key), KEY_TOPIC))
        apply_topic(store, key + strlen(KEY_TOPIC), value);
    else if (!value)
        json_object_del(store->statuses, key);
    else if (member_text(value, "state") && member_text(value, "worker_id") &&
             !is_overtaken(value, json_object_get(store->statuses, key)))
        json_object_set(store->statuses, key, value);
}

static void write_record(struct status_store *store, const char *key, json_t *value) {
    if (!store->log) {
        apply(store, key, value);
        return;
    }
    char *text = json_dumps(value, JSON_COMPACT);
    topic_log_post(store->log, &(struct log_entry){.key = cv_cstr(key), .value = cv_cstr(text)});
    free(text);
}

/* A former owner's record can arrive late, such as after an outage. Ours then goes out again. */
static void defend(struct status_store *store, const char *key, const json_t *value) {
    json_t *own = json_object_get(store->own, key);
    if (!own || (value && (member_is(value, "worker_id", store->worker_id) ||
                           member_integer(value, "generation") >= store->generation)))
        return;
    own = json_copy(own);
    json_object_set_new(own, "generation", json_integer(store->generation));
    write_record(store, key, own);
    json_decref(own);
}

static void read_entry(void *context, const struct log_entry *entry) {
    struct status_store *store = context;
    json_t *value = entry->value.data
                        ? json_loadb(entry->value.data, entry->value.size, JSON_ALLOW_NUL, NULL)
                        : NULL;
    char *key = cv_strdup(entry->key);
    if (key && cv_str_is_utf8(entry->key) && (value || !entry->value.data)) {
        pthread_mutex_lock(&store->lock);
        apply(store, key, value);
        defend(store, key, value);
        pthread_mutex_unlock(&store->lock);
    }
    free(key);
    json_decref(value);
}

cv_status status_store_attach(struct status_store *store, struct log_spec *spec, cv_error *err) {
    spec->read = read_entry;
    spec->context = store;
    store->log = topic_log_open(spec, err);
    return store->log ? CV_OK : err->status;
}

void status_store_set_generation(struct status_store *store, int32_t generation) {
    pthread_mutex_lock(&store->lock);
    store->generation = generation;
    pthread_mutex_unlock(&store->lock);
}

void status_store_listen(struct status_store *store, void (*forgotten)(void *, const char *),
                         void *context) {
    pthread_mutex_lock(&store->lock);
    store->forgotten = forgotten;
    store->context = context;
    pthread_mutex_unlock(&store->lock);
}

void status_store_flush(struct status_store *store, int timeout_ms) {
    cv_error ignored;
    if (store->log)
        topic_log_flush(store->log, timeout_ms, &ignored);
}

static char *key_of(const char *connector, int task) {
    return task == CV_NONE ? cv_format(KEY_CONNECTOR "%s", connector)
                           : cv_format(KEY_TASK "%s-%d", connector, task);
}

void status_store_put(struct status_store *store, const char *connector, int task,
                      const char *state, const char *trace, const char *version) {
    char *key = key_of(connector, task);
    bool leaving = strcmp(state, "UNASSIGNED") == 0;
    pthread_mutex_lock(&store->lock);
    json_t *status =
        json_pack("{ssss?sssiss?}", "state", state, "trace", trace, "worker_id", store->worker_id,
                  "generation", store->generation, "version", version);
    const json_t *cached = json_object_get(store->statuses, key);
    if ((!leaving && strcmp(state, "FAILED") != 0) ||
        member_is(cached, "worker_id", store->worker_id) ||
        member_integer(cached, "generation") <= store->generation)
        write_record(store, key, status);
    if (leaving)
        json_object_del(store->own, key);
    else
        json_object_set(store->own, key, status);
    pthread_mutex_unlock(&store->lock);
    json_decref(status);
    free(key);
}

void status_store_remove(struct status_store *store, const char *connector, int task) {
    char *key = key_of(connector, task);
    pthread_mutex_lock(&store->lock);
    json_object_del(store->own, key);
    write_record(store, key, NULL);
    pthread_mutex_unlock(&store->lock);
    free(key);
}

json_t *status_store_get(struct status_store *store, const char *connector, int task) {
    char *key = key_of(connector, task);
    pthread_mutex_lock(&store->lock);
    json_t *status = json_incref(json_object_get(store->statuses, key));
    pthread_mutex_unlock(&store->lock);
    free(key);
    return status;
}

/* The connector that a key is about, to be freed; NULL for a key of another kind. */
static char *unit_of(const char *key, int *task) {
    *task = CV_NONE;
    if (cv_str_starts_with(cv_cstr(key), KEY_CONNECTOR))
        return cv_strdup(cv_cstr(key + strlen(KEY_CONNECTOR)));
    const char *hyphen = strrchr(key, '-');
    int64_t number;
    if (!cv_str_starts_with(cv_cstr(key), KEY_TASK) || hyphen < key + strlen(KEY_TASK) ||
        !cv_str_to_int64(cv_cstr(hyphen + 1), &number) || number > INT32_MAX)
        return NULL;
    *task = (int)number;
    return cv_strdup(cv_str_of(key + strlen(KEY_TASK), (size_t)(hyphen - key) - strlen(KEY_TASK)));
}

void status_store_sweep(struct status_store *store, bool (*exists)(void *, const char *, int),
                        void *context) {
    pthread_mutex_lock(&store->lock);
    json_t *statuses = json_copy(store->statuses), *unused;
    pthread_mutex_unlock(&store->lock);
    const char *key;
    json_object_foreach(statuses, key, unused) {
        int task;
        char *connector = unit_of(key, &task);
        if (connector && !exists(context, connector, task))
            status_store_remove(store, connector, task);
        free(connector);
    }
    json_decref(statuses);
}

void status_store_add_topic(struct status_store *store, const char *connector, int task,
                            const char *topic) {
    char *key = cv_format(KEY_TOPIC "%s" TOPIC_OWNER "%s", topic, connector);
    json_t *value = json_pack("{s{sssssisI}}", "topic", "name", topic, "connector", connector,
                              "task", task, "discoverTimestamp", clock_wall_ms());
    pthread_mutex_lock(&store->lock);
    if (!json_object_get(json_object_get(store->topics, connector), topic))
        write_record(store, key, value);
    pthread_mutex_unlock(&store->lock);
    json_decref(value);
    free(key);
}

json_t *status_store_topics(struct status_store *store, const char *connector) {
    json_t *names = json_array(), *unused;
    const char *topic;
    pthread_mutex_lock(&store->lock);
    json_object_foreach(json_object_get(store->topics, connector), topic, unused) {
        json_array_append_new(names, json_string(topic));
    }
    pthread_mutex_unlock(&store->lock);
    return names;
}

void status_store_reset_topics(struct status_store *store, const char *connector) {
    json_t *topics = status_store_topics(store, connector), *topic;
    size_t i;
    json_array_foreach(topics, i, topic) {
        char *key = cv_format(KEY_TOPIC "%s" TOPIC_OWNER "%s", json_string_value(topic), connector);
        pthread_mutex_lock(&store->lock);
        write_record(store, key, NULL);
        pthread_mutex_unlock(&store->lock);
        free(key);
    }
    json_decref(topics);
}
