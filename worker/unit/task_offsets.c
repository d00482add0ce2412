/* task_offsets.c - asks the supervisor for offsets, or works a connector's own topic. */
#include "worker/unit/task_offsets.h"

#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include "worker/storage/offset_texts.h"
#include "worker/storage/stores.h"
#include "worker/unit/services.h"
#include <stdlib.h>

#define SERVERS "bootstrap.servers"
/* Loading is part of starting, and may have to wait for another task's transaction. */
#define LOAD_TIMEOUT_MS 90000
/* Loads that follow one another this closely share one read to the topic's end. */
#define RECENT_MS 1000

struct task_offsets {
    struct unit *unit;
    const char *topic;
    struct offsets *own;
    int64_t recent_until;
    pthread_mutex_t lock;
    json_t *keys; /* By partition. */
};

static bool needs_own_topic(const struct task_offsets *self, const struct unit_client *producer) {
    const struct unit *unit = self->unit;
    bool same_brokers =
        cv_str_equal(cv_str_trim(cv_cstr(client_setting(&producer->request, SERVERS))),
                     cv_str_trim(cv_cstr(cv_config_get(unit->worker->all, SERVERS))));
    if (!cv_str_is(unit->worker->cluster->offsets.name, self->topic))
        return true;
    return !same_brokers &&
           (unit->config->offsets_topic.data || worker_is_exactly_once(unit->worker));
}

static cv_status open_own_topic(struct task_offsets *self, const struct unit_client *producer,
                                cv_error *err) {
    const struct worker_config *worker = self->unit->worker;
    struct unit_client admin = unit_client_settings(self->unit, CV_ADMIN, "adminclient");
    struct unit_client consumer = unit_client_settings(self->unit, CV_CONSUMER, "consumer");
    cv_config_set(consumer.defaults, "group.id", worker->cluster->group.data);
    struct unit_client *readers[] = {&admin,
                                     &consumer}; /* They must look where the producer writes. */
    for (size_t i = 0; i < CV_COUNT(readers); i++)
        if (!cv_config_get(readers[i]->overrides, SERVERS))
            cv_config_set(readers[i]->overrides, SERVERS,
                          cv_config_get(producer->overrides, SERVERS));
    cv_arena *arena = cv_arena_new();
    struct log_spec spec = {
        .topic = self->topic,
        .setting = "offsets.storage.topic",
        .replication_setting = "the worker's offset.storage.replication.factor",
        .creation =
            internal_topic_creation(worker, "offset.storage.", &worker->cluster->offsets, arena),
        .read_committed = true,
        .admin = &admin.request,
        .producer = &producer->request,
        .consumer = &consumer.request,
    };
    self->own = topic_offsets_open(&spec, self->unit->connector, err);
    cv_arena_free(arena);
    unit_client_free(&admin);
    unit_client_free(&consumer);
    return self->own ? CV_OK : err->status;
}

struct task_offsets *task_offsets_of(struct unit *unit, cv_error *err) {
    if (unit->offsets)
        return unit->offsets;
    struct task_offsets *self = cv_alloc(1, sizeof *self);
    *self = (struct task_offsets){
        .unit = unit, .lock = PTHREAD_MUTEX_INITIALIZER, .keys = json_object()};
    cv_status status = CV_OK;
    if (unit->worker->cluster) {
        self->topic = (unit->config->offsets_topic.data ? unit->config->offsets_topic
                                                        : unit->worker->cluster->offsets.name)
                          .data;
        struct unit_client producer = unit_client_settings(unit, CV_PRODUCER, "producer");
        if (needs_own_topic(self, &producer))
            status = open_own_topic(self, &producer, err);
        unit_client_free(&producer);
    }
    if (status == CV_OK)
        return unit->offsets = self;
    task_offsets_free(self);
    return NULL;
}

void task_offsets_free(struct task_offsets *self) {
    if (!self)
        return;
    if (self->own)
        self->own->close(self->own);
    json_decref(self->keys);
    free(self);
}

const char *task_offsets_topic(const struct task_offsets *self) { return self->topic; }
struct offsets *task_offsets_own(const struct task_offsets *self) { return self->own; }

json_t *task_offsets_load(struct task_offsets *self, const char *partition, cv_error *err) {
    struct unit *unit = self->unit;
    bool recent = clock_ms() < self->recent_until;
    if (self->own && !recent && self->own->refresh(self->own, err) != CV_OK)
        return NULL;
    json_t *found = self->own ? self->own->get(self->own, unit->connector, partition) : NULL;
    if (!member_text(found, "offset")) {
        json_decref(found);
        json_t *members =
            json_pack("{sssb}", "partition", partition, "recent", recent && !self->own);
        found = link_ask(unit->link, unit_message(unit, "load_offset", members), LOAD_TIMEOUT_MS,
                         &unit->interrupted, err);
    }
    if (!found)
        return NULL;
    if (!recent)
        self->recent_until = clock_after(RECENT_MS);
    pthread_mutex_lock(&self->lock);
    json_object_set(self->keys, partition, json_object_get(found, "key"));
    pthread_mutex_unlock(&self->lock);
    json_t *offset = json_incref(json_object_get(found, "offset"));
    json_decref(found);
    return offset;
}

static json_t *store_message(const struct unit *unit, json_t *changes) {
    return unit_message(unit, "store_offsets", json_pack("{sO}", "offsets", changes));
}

static cv_status store_with_supervisor(struct unit *unit, json_t *changes, cv_error *err) {
    return link_ask(unit->link, store_message(unit, changes), unit->worker->offset_flush_timeout_ms,
                    NULL, err)
               ? CV_OK
               : err->status;
}

/* A deletion must reach the copy first, or the old offset would be found there. */
cv_status task_offsets_before_write(struct task_offsets *self, json_t *changes, cv_error *err) {
    json_t *deletions = json_object(), *offset;
    const char *partition;
    json_object_foreach(self->own ? changes : NULL, partition, offset) {
        if (json_is_null(offset))
            json_object_set(deletions, partition, offset);
    }
    cv_status status =
        json_object_size(deletions) > 0 ? store_with_supervisor(self->unit, deletions, err) : CV_OK;
    json_decref(deletions);
    return status;
}

void task_offsets_after_write(struct task_offsets *self, json_t *changes) {
    if (!self->own || json_object_size(changes) == 0)
        return;
    json_t *message = store_message(self->unit, changes);
    json_object_set_new(message, "id", json_string("unawaited"));
    link_send(self->unit->link, message);
}

cv_status task_offsets_store(struct task_offsets *self, json_t *changes, cv_error *err) {
    if (!self->own)
        return store_with_supervisor(self->unit, changes, err);
    json_t *all = json_pack("{sO}", self->unit->connector, changes);
    cv_status status = task_offsets_before_write(self, changes, err);
    if (status == CV_OK)
        status = self->own->write(self->own, all, err);
    if (status == CV_OK)
        task_offsets_after_write(self, changes);
    json_decref(all);
    return status;
}

char *task_offsets_key(struct task_offsets *self, const char *partition) {
    pthread_mutex_lock(&self->lock);
    char *stored = cv_strdup(cv_cstr(member_text(self->keys, partition)));
    pthread_mutex_unlock(&self->lock);
    return stored ? stored : offset_key_of(self->unit->connector, partition);
}
