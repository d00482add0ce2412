/* status_store.c - statuses in memory. */
#include "worker/storage/status_store.h"

#include <pthread.h>
#include <stdlib.h>

struct status_store {
    char *worker_id;
    pthread_mutex_t lock;
    json_t *statuses; /* By their keys in Connect's status topic. */
    json_t *topics;   /* By connector, and then as keys. */
};

struct status_store *status_store_new(const char *worker_id) {
    struct status_store *store = cv_alloc(1, sizeof *store);
    *store = (struct status_store){
        .worker_id = cv_strdup(cv_cstr(worker_id)),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .statuses = json_object(),
        .topics = json_object(),
    };
    return store;
}

void status_store_free(struct status_store *store) {
    json_decref(store->statuses);
    json_decref(store->topics);
    free(store->worker_id);
    free(store);
}

static char *key_of(const char *connector, int task) {
    return task == CV_NONE ? cv_format("status-connector-%s", connector)
                           : cv_format("status-task-%s-%d", connector, task);
}

static void write_status(struct status_store *store, const char *connector, int task,
                         json_t *status) {
    char *key = key_of(connector, task);
    pthread_mutex_lock(&store->lock);
    if (status)
        json_object_set_new(store->statuses, key, status);
    else
        json_object_del(store->statuses, key);
    pthread_mutex_unlock(&store->lock);
    free(key);
}

void status_store_put(struct status_store *store, const char *connector, int task,
                      const char *state, const char *trace, const char *version) {
    write_status(store, connector, task,
                 json_pack("{ssss?ssss?}", "state", state, "trace", trace, "worker_id",
                           store->worker_id, "version", version));
}

void status_store_remove(struct status_store *store, const char *connector, int task) {
    write_status(store, connector, task, NULL);
}

json_t *status_store_get(struct status_store *store, const char *connector, int task) {
    char *key = key_of(connector, task);
    pthread_mutex_lock(&store->lock);
    json_t *status = json_incref(json_object_get(store->statuses, key));
    pthread_mutex_unlock(&store->lock);
    free(key);
    return status;
}

void status_store_add_topic(struct status_store *store, const char *connector, int task,
                            const char *topic) {
    pthread_mutex_lock(&store->lock);
    if (!json_object_get(store->topics, connector))
        json_object_set_new(store->topics, connector, json_object());
    json_object_set_new(json_object_get(store->topics, connector), topic, json_null());
    pthread_mutex_unlock(&store->lock);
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
    pthread_mutex_lock(&store->lock);
    json_object_del(store->topics, connector);
    pthread_mutex_unlock(&store->lock);
}
