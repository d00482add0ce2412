/* stores.c - opens the stores that the worker's mode calls for. */
#include "worker/storage/stores.h"

#include "worker/base/keep.h"
#include <pthread.h>
#include <stdlib.h>

struct new_topic internal_topic_creation(const struct worker_config *worker, const char *prefix,
                                         const struct internal_topic *topic, cv_arena *arena) {
    static const char *const not_settings[] = {"topic", "partitions", "replication.factor",
                                               "file.filename"};
    cv_config *settings = keep_config(arena, cv_config_subset(worker->all, prefix));
    for (size_t i = 0; i < CV_COUNT(not_settings); i++)
        cv_config_set(settings, not_settings[i], NULL);
    return (struct new_topic){topic->partitions, topic->replication_factor, settings};
}

static struct client_request internal_client(const struct worker_config *worker, int role,
                                             const char *purpose, cv_arena *arena) {
    cv_str own_id = cv_str_trim(cv_cstr(cv_config_get(worker->all, "client.id")));
    cv_config *defaults = keep_config(arena, cv_config_new());
    cv_config_set(defaults, "client.id",
                  cv_str_format(arena, "%s-%.*s%s%s", worker->cluster->group.data,
                                CV_STR_ARG(own_id), own_id.size ? "-" : "", purpose)
                      .data);
    return (struct client_request){
        .role = role, .defaults = defaults, .worker = worker->all, .internal = true};
}

/* One topic, which a thread of its own opens: creating it and reading it are mostly waiting. */
struct opening {
    struct stores *stores;
    cv_status (*attach)(struct opening *);
    struct client_request admin, producer, consumer;
    struct log_spec spec;
    pthread_t thread;
    cv_status status;
    cv_error err;
};

static cv_status attach_configs(struct opening *opening) {
    const struct client_request *writer = &opening->stores->leader_writer;
    opening->spec.single_partition = true;
    return config_store_attach(opening->stores->configs, &opening->spec,
                               writer->transactional_id ? writer : NULL, &opening->err);
}

static cv_status attach_offsets(struct opening *opening) {
    opening->stores->offsets = topic_offsets_open(&opening->spec, NULL, &opening->err);
    return opening->stores->offsets ? CV_OK : opening->err.status;
}

static cv_status attach_statuses(struct opening *opening) {
    return status_store_attach(opening->stores->statuses, &opening->spec, &opening->err);
}

static void *opening_thread(void *argument) {
    struct opening *opening = argument;
    opening->status = opening->attach(opening);
    return NULL;
}

static void begin_opening(struct opening *opening, const struct worker_config *worker,
                          const char *prefix, const char *purpose,
                          const struct internal_topic *topic) {
    cv_arena *arena = opening->stores->arena;
    opening->admin = internal_client(worker, CV_ADMIN, "shared-admin", arena);
    opening->producer = internal_client(worker, CV_PRODUCER, purpose, arena);
    opening->consumer = internal_client(worker, CV_CONSUMER, purpose, arena);
    opening->spec = (struct log_spec){
        .topic = topic->name.data,
        .setting = cv_str_format(arena, "%stopic", prefix).data,
        .replication_setting = cv_str_format(arena, "%sreplication.factor", prefix).data,
        .creation = internal_topic_creation(worker, prefix, topic, arena),
        .read_committed = worker_is_exactly_once(worker),
        .admin = &opening->admin,
        .producer = &opening->producer,
        .consumer = &opening->consumer,
    };
    if (pthread_create(&opening->thread, NULL, opening_thread, opening) != 0)
        abort();
}

static cv_status open_topics(struct stores *stores, const struct worker_config *worker,
                             cv_error *err) {
    const struct cluster_config *cluster = worker->cluster;
    if (cluster->exactly_once != EXACTLY_ONCE_DISABLED) {
        stores->leader_writer =
            internal_client(worker, CV_PRODUCER, "configs-leader", stores->arena);
        stores->leader_writer.transactional_id =
            cv_str_format(stores->arena, "connect-cluster-%s", cluster->group.data).data;
    }
    struct opening openings[] = {{.stores = stores, .attach = attach_configs},
                                 {.stores = stores, .attach = attach_offsets},
                                 {.stores = stores, .attach = attach_statuses}};
    begin_opening(&openings[0], worker, "config.storage.", "configs", &cluster->configs);
    begin_opening(&openings[1], worker, "offset.storage.", "offsets", &cluster->offsets);
    begin_opening(&openings[2], worker, "status.storage.", "statuses", &cluster->statuses);
    cv_status status = CV_OK;
    for (size_t i = 0; i < CV_COUNT(openings); i++) {
        pthread_join(openings[i].thread, NULL);
        if (status == CV_OK && openings[i].status != CV_OK)
            status = (*err = openings[i].err).status;
    }
    return status;
}

cv_status stores_open(struct stores *stores, const struct worker_config *worker,
                      const char *worker_id, cv_error *err) {
    *stores = (struct stores){.configs = config_store_new(),
                              .statuses = status_store_new(worker_id),
                              .arena = cv_arena_new()};
    if (worker->cluster)
        return open_topics(stores, worker, err);
    stores->offsets = file_offsets_open(worker->offset_file.data, err);
    return stores->offsets ? CV_OK : err->status;
}

void stores_close(struct stores *stores) {
    if (stores->offsets)
        stores->offsets->close(stores->offsets);
    config_store_free(stores->configs);
    status_store_free(stores->statuses);
    cv_arena_free(stores->arena);
}
