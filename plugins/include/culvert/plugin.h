/* plugin.h - the descriptors that a shared object gives to the worker. Include this one header.
 *
 * Threads   One thread makes all of an instance's calls, from `start` to `stop`. Only `interrupt`
 *           comes from another, between the two, to break a call that blocks.
 * State     The worker zeroes `state_size` bytes and fills the bound settings before `start`.
 *           `stop` also follows a failed `start`. A NULL callback does nothing.
 * Memory    Nothing is freed across the boundary. No exit, longjmp or C++ exception crosses it.
 * Versions  Fields are appended, never moved. The worker copies `abi.size` bytes into a zeroed
 *           descriptor, and refuses another major version or a newer minor one.
 *
 * ABI history: 1.0 is the first. */
#ifndef CULVERT_PLUGIN_H
#define CULVERT_PLUGIN_H

#include <culvert/task.h>

#define CV_ABI_MAJOR 1
#define CV_ABI_MINOR 0

enum {
    CV_KIND_source = 1,
    CV_KIND_sink,
    CV_KIND_transform,
    CV_KIND_predicate,
    CV_KIND_converter,
    CV_KIND_provider,
    CV_KIND_partitioner,
    CV_KIND_connector, /* Part of a source or a sink; not registered by itself. */
};

typedef struct cv_abi { /* Frozen. */
    uint16_t major, minor;
    uint32_t kind, size;
} cv_abi;

/* clang-format off */
#define CV_ABI(kind) {CV_ABI_MAJOR, CV_ABI_MINOR, CV_KIND_##kind, sizeof(cv_##kind)}
/* clang-format on */
#define CV_ALIASES(...) CV_CHOICES(__VA_ARGS__)

/* Starts every descriptor. Frozen: new fields go at the descriptor's end. */
typedef struct cv_plugin {
    cv_abi abi;
    const char *name, *version;
    /* Java class names; ends with NULL. REST shows the first. Short forms are derived. */
    const char *const *aliases;
    cv_settings settings; /* Optional: cv_task_config has every key, bound or not. */
    size_t state_size;
    void *data; /* Comes back from cv_task_data, so descriptors can share callbacks. */
    /* Checks what the table cannot, once the table's own checks have passed; also runs before
     * `start`. Reports through cv_task_refuse. `state` is bound but not started. */
    cv_status (*validate)(const void *state, cv_task *, cv_error *);
} cv_plugin;

/* A source partition and its offset, as flat maps. A null offset means none. For a sink they are
 * {"kafka_topic", "kafka_partition"} and {"kafka_offset"}. Frozen. */
typedef struct cv_offset {
    cv_value partition, offset;
} cv_offset;

/* The task configurations that a connector plans. */
typedef struct cv_plan cv_plan;
/* Adds a task whose configuration starts as a copy of the connector's. The plan owns it. */
CV_API cv_config *cv_plan_add(cv_plan *plan);

enum {
    CV_EXACTLY_ONCE = 1 << 0,     /* Resuming from a stored offset repeats and skips nothing. */
    CV_OWN_TRANSACTIONS = 1 << 1, /* It calls cv_record_end_transaction or its twin. */
};

/* The one instance of a connector in a cluster. Without `plan`, a source has one task and a sink
 * has tasks.max. Its state is its own, zeroed and not bound: read cv_task_config. */
typedef struct cv_connector {
    cv_abi abi;
    size_t state_size;
    const char *task_class; /* The Java class name to store as task.class. */
    cv_status (*start)(void *state, cv_task *, cv_error *);
    cv_status (*plan)(void *state, cv_task *, int max_tasks, cv_plan *, cv_error *);
    /* Called about once a second; may call cv_task_replan. */
    cv_status (*watch)(void *state, cv_task *, cv_error *);
    /* Checks offsets that an operator wants to set while the connector is stopped. Sets `managed`
     * when nothing outside the worker has to be changed as well. */
    cv_status (*alter_offsets)(cv_task *, const cv_offset *offsets, size_t count, bool *managed,
                               cv_error *);
    cv_status (*capabilities)(cv_task *, uint32_t *flags, cv_error *);
    void (*stop)(void *state, cv_task *);
} cv_connector;

/* What became of a polled record. A filtered or skipped one has CV_NONE twice. Frozen. */
typedef struct cv_ack {
    uint64_t token;
    int32_t partition;
    int64_t offset;
} cv_ack;

typedef struct cv_source {
    cv_plugin plugin;
    const cv_connector *connector; /* Optional. */
    cv_status (*start)(void *state, cv_task *, cv_error *);
    /* Adds records, which are borrowed until the next callback. After an empty batch the worker
     * backs off, unless poll called cv_task_wait. With CV_ERR_RETRY the records added so far are
     * sent, and poll is called again after a pause. */
    cv_status (*poll)(void *state, cv_task *, cv_batch *, cv_error *);
    /* In the order polled. */
    cv_status (*acked)(void *state, cv_task *, const cv_ack *acks, size_t count, cv_error *);
    /* These offsets are now durable. */
    cv_status (*committed)(void *state, cv_task *, const cv_offset *offsets, size_t count,
                           cv_error *);
    void (*interrupt)(void *state);
    void (*stop)(void *state, cv_task *);
    /* A run begins: it is to move what is there now, and no more. Never called in a task that runs
     * without pause; `once` is true under --once, and false at each trigger.interval.ms. Note where
     * the input ends, disregard any polling timer of your own, and call cv_task_set_caught_up from
     * the poll that gets there. Under `once`, fail rather than wait for an input that is missing.
     * Without this callback, a run ends when polls have been empty for trigger.idle.ms. */
    cv_status (*begin_run)(void *state, cv_task *, bool once, cv_error *);
    /* The converter of keys, values and headers where the connector names none, in place of the
     * worker's. For a source whose records have only one right encoding. May be NULL. */
    const char *converter;
} cv_source;

/* Positions are those in Kafka, whatever transforms did, and an offset is the next one to read. */
typedef struct cv_sink {
    cv_plugin plugin;
    const cv_connector *connector; /* Optional. */
    cv_status (*start)(void *state, cv_task *, cv_error *);
    /* New partitions, each with the offset CV_NONE. Set one to start there. */
    cv_status (*open)(void *state, cv_task *, cv_position *positions, size_t count, cv_error *);
    /* The batch is valid until this returns, and may be empty. After CV_ERR_RETRY the same batch is
     * offered again, less the records that were rejected or are done. */
    cv_status (*put)(void *state, cv_task *, cv_batch *, cv_error *);
    /* Makes what was put durable; the positions are then committed. Lower one, or set it to
     * CV_NONE, to commit less, but see cv_task_is_draining. After CV_ERR_RETRY the records since
     * the last commit come again. */
    cv_status (*flush)(void *state, cv_task *, cv_position *positions, size_t count, cv_error *);
    /* Follows a flush, unless the partitions were `lost` to another member already. */
    cv_status (*close)(void *state, cv_task *, const cv_position *positions, size_t count,
                       bool lost, cv_error *);
    void (*interrupt)(void *state);
    void (*stop)(void *state, cv_task *);
} cv_sink;

/* In the next three kinds, cv_record_reject fails one record and a returned error the whole batch.
 * After CV_ERR_RETRY the call is repeated, so a transform must have changed nothing by then. */

typedef struct cv_transform {
    cv_plugin plugin;
    cv_status (*start)(void *state, cv_task *, cv_error *);
    /* Sees the live records that its predicate selects. */
    cv_status (*apply)(void *state, cv_task *, cv_batch *, cv_error *);
    void (*stop)(void *state, cv_task *);
} cv_transform;

typedef struct cv_predicate {
    cv_plugin plugin;
    cv_status (*start)(void *state, cv_task *, cv_error *);
    /* Sets one result per record. */
    cv_status (*test)(void *state, cv_task *, cv_batch *, bool *results, cv_error *);
    void (*stop)(void *state, cv_task *);
} cv_predicate;

/* One key, value or header to convert. Frozen. */
typedef struct cv_slot {
    cv_record *record;
    cv_datum *datum;
    cv_str topic; /* Where the bytes come from, or go to. */
} cv_slot;

typedef struct cv_converter {
    cv_plugin plugin;
    uint32_t parts; /* What it can convert: CV_KEY, CV_VALUE, CV_HEADER. */
    cv_status (*start)(void *state, cv_task *, cv_error *);
    /* Sets each datum's bytes from its schema and value. They may borrow from the value. */
    cv_status (*encode)(void *state, cv_task *, cv_arena *, const cv_slot *slots, size_t count,
                        cv_error *);
    /* Sets each datum's schema and value from its bytes. They may borrow from the bytes. */
    cv_status (*decode)(void *state, cv_task *, cv_arena *, const cv_slot *slots, size_t count,
                        cv_error *);
    void (*stop)(void *state, cv_task *);
} cv_converter;

typedef struct cv_provider {
    cv_plugin plugin;
    cv_status (*start)(void *state, cv_task *, cv_error *);
    /* Resolves ${name:path:key} into `arena`; `path` is empty in ${name:key}. Leaves `value` null
     * for a key that does not exist. */
    cv_status (*get)(void *state, cv_task *, const char *path, const char *key, cv_arena *,
                     cv_str *value, cv_error *);
    void (*stop)(void *state, cv_task *);
} cv_provider;

/* A source's record on its way to Kafka. Its key and value have their bytes. Frozen. */
typedef struct cv_placement {
    cv_record *record;
    int32_t partition_count; /* Of its topic; at least 1. */
} cv_placement;

/* Named by producer.override.partitioner.class, with its settings under "partitioner.". */
typedef struct cv_partitioner {
    cv_plugin plugin;
    cv_status (*start)(void *state, cv_task *, cv_error *);
    /* Sees the records that have no partition yet, and calls cv_record_set_partition. One that it
     * leaves alone is placed by its key. It may reject a record, but change nothing else. */
    cv_status (*place)(void *state, cv_task *, const cv_placement *placements, size_t count,
                       cv_error *);
    void (*stop)(void *state, cv_task *);
} cv_partitioner;

typedef struct cv_registry cv_registry;

/* Checks the versions and copies the descriptor. What it points to must last for ever. */
CV_API cv_status cv_register(cv_registry *registry, const cv_plugin *plugin, cv_error *err);

/* The only symbol that a plugin exports. It calls cv_register for each descriptor, so a bridge can
 * build them at run time. */
CV_API cv_status cv_plugin_entry(cv_registry *registry, cv_error *err);
typedef cv_status cv_entry_fn(cv_registry *registry, cv_error *err);

/* Defines cv_plugin_entry for a fixed list of descriptors. */
#define CV_EXPORT_PLUGINS(...)                                                                     \
    cv_status cv_plugin_entry(cv_registry *registry, cv_error *err) {                              \
        const cv_plugin *const plugins[] = {__VA_ARGS__};                                          \
        cv_status status = CV_OK;                                                                  \
        for (size_t i = 0; i < CV_COUNT(plugins) && status == CV_OK; i++)                          \
            status = cv_register(registry, plugins[i], err);                                       \
        return status;                                                                             \
    }

#endif
