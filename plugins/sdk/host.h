/* host.h - the side of libculvert that faces a program which runs plugins: the worker, or a test.
 * It is not part of the ABI. Its symbols start with cvh_, and may change in any release. */
#ifndef CULVERT_SDK_HOST_H
#define CULVERT_SDK_HOST_H

#include <culvert/kafka.h>
#include <culvert/plugin.h>

/* Batches. */

enum cvh_fate { CVH_LIVE, CVH_DROPPED, CVH_REJECTED };
enum cvh_ending { CVH_GO_ON, CVH_COMMIT, CVH_ABORT };
/* What a rejected record does to its task. */
enum cvh_verdict { CVH_BY_TOLERANCE, CVH_SKIP, CVH_STOP };

struct cv_record {
    cv_batch *batch;
    cv_str topic;
    cv_datum key, value;
    cv_header *headers;
    uint32_t header_count, header_capacity;
    int32_t partition;
    uint8_t fate, verdict;
    bool done; /* Given cv_record_done. */
    uint8_t timestamp_type;
    bool raw;          /* Given cv_record_set_raw. */
    bool has_offset;   /* Given cv_record_set_offset. */
    bool has_position; /* Given cv_record_set_position, which is in `source.offset`. */
    uint8_t ending;    /* Of the transaction, after this record. */
    int64_t timestamp;
    cv_position origin;
    cv_offset source;
    uint64_t token;     /* The host's own in a sink. */
    const char *reason; /* Why it was rejected; in the batch's arena. */
    const char *remedy; /* May be NULL. */
};

struct cv_batch {
    cv_arena *arena;
    cv_record **records; /* All that were added, whatever their fate. */
    size_t record_count;
    cv_record **view; /* What cv_batch_count and cv_batch_at show. cv_batch_add extends both. */
    size_t view_count;
    size_t capacity;    /* Of both arrays. */
    size_t rejected;    /* Rejections since the host last set this to 0. */
    size_t bytes;       /* Of strings and bytes set as whole keys and values, or set raw. */
    size_t max_records; /* For cv_batch_is_full, which also counts the arena. */
    size_t max_bytes;
    cv_offset *advances; /* From cv_batch_set_offset, in order. */
    size_t advance_count, advance_capacity;
    const cv_position *ends; /* Set by the host. */
    size_t end_count;
    uint8_t ending;    /* Of the transaction, after this batch. */
    bool held;         /* Given cv_batch_hold since the host last cleared this. */
    size_t departures; /* Drops and rejections so far: while it stands still, so does the view. */
    cv_buffer scratch; /* A converter's slots, or a predicate's results. */
};

CV_API cv_batch *cvh_batch_new(size_t max_records, size_t max_bytes);
CV_API void cvh_batch_free(cv_batch *batch);
CV_API void cvh_batch_reset(cv_batch *batch);
/* Makes the view the live records. */
CV_API void cvh_batch_select_live(cv_batch *batch);

/* Libraries. */

/* Descriptors, in the order registered. Start it zeroed. They are never freed. */
struct cv_registry {
    const cv_plugin **plugins;
    size_t count;
};

/* Loads a shared object for good, and adds its descriptors. The CONFIG error says why not. */
CV_API cv_status cvh_library_load(const char *path, cv_registry *registry, cv_error *err);
/* The first Java class name, or else the plugin's own name. */
CV_API const char *cvh_plugin_class(const cv_plugin *plugin);

/* Instances. */

/* Made by the host, and freed by its `close`. */
struct cv_client {
    void *handle, *context;
    cv_status (*trouble)(const cv_client *, cv_error *);
    void (*close)(cv_client *);
};

/* What a host does for its plugins; each mirrors a call in task.h, and gets the task whose
 * `context` is the host's. A NULL entry does nothing or finds nothing, and allows any path;
 * `decode` and `open_client` then fail, and `wait` is a plain poll(). */
struct cvh_services {
    void (*log)(cv_task *, int level, const char *text);
    bool (*wait)(cv_task *, int fd, int ms);
    void (*wake)(cv_task *);
    bool (*is_stopping)(const cv_task *);
    /* Without it, the first refusal becomes the error of cvh_task_validate. */
    void (*refuse)(cv_task *, const char *key, const char *text);
    void (*recommend)(cv_task *, const char *key, const char *value);
    cv_status (*check_path)(cv_task *, const char *path, cv_error *);
    const char *(*inherit)(cv_task *, const char *key, const char *destination);
    void (*replan)(cv_task *);
    cv_status (*load_offset)(cv_task *, cv_value partition, cv_arena *, cv_value *, cv_error *);
    void (*set_lag)(cv_task *, int64_t lag, bool in_bytes);
    void (*set_waiting)(cv_task *, const char *what);
    cv_status (*decode)(cv_task *, const char *prefix, cv_error *);
    cv_client *(*open_client)(cv_task *, const cv_client_options *, cv_error *);
    void (*check_client)(cv_task *, const cv_client_options *);
    void (*seek)(cv_task *, cv_position);
    void (*pause)(cv_task *, cv_str topic, int32_t partition, bool paused);
    void (*call_back)(cv_task *, int ms);
    cv_status (*end_offset)(cv_task *, cv_str topic, int32_t partition, int64_t *end, cv_error *);
    void (*request_commit)(cv_task *);
};

/* Where an instance stands. Pointers are borrowed until it is freed; any may be NULL. */
struct cvh_place {
    const struct cvh_services *services;
    void *context;
    const char *connector, *prefix;
    int32_t number;
    uint32_t part;
    bool sink;
    bool trusted;  /* Its settings come from the operator's files, not over REST. */
    bool once;     /* --once */
    bool tolerant; /* errors.tolerance=all */
};

struct cv_task {
    struct cvh_place place;
    const cv_plugin *plugin;
    cv_config *config;
    cv_arena *arena;
    void *state;
    bool started;      /* `stop` is owed. */
    cv_error *refusal; /* Used by cvh_task_validate. */
    bool caught_up;    /* Set by a source, and cleared by the host. */
    size_t batch_size; /* From cv_task_set_batch_size; else 0. */
    bool gave_up;      /* Given cv_task_give_up. */
    bool draining;     /* Set by the host around a sink's flush. */
};

/* An instance with a copy of `config` and zeroed state. No plugin code runs. */
CV_API cv_task *cvh_task_new(const cv_plugin *plugin, const cv_config *config,
                             const struct cvh_place *place);
/* Binds every setting, checks those marked `path`, and if all pass calls the plugin's `validate`.
 * Each fault goes to the `refuse` service, if there is one, and the result is then CV_OK. */
CV_API cv_status cvh_task_validate(cv_task *task, cv_error *err);
/* Validates, and calls the `start` of the plugin's kind. */
CV_API cv_status cvh_task_start(cv_task *task, cv_error *err);
/* Calls `stop` if it is owed, and frees the instance. Accepts NULL. */
CV_API void cvh_task_free(cv_task *task);

/* Run a started converter over its part of the live records. Decoding touches only raw records, and
 * gives the converter their origin's topic. The view is the live records afterwards. */
CV_API cv_status cvh_encode(cv_task *converter, cv_batch *batch, cv_error *err);
CV_API cv_status cvh_decode(cv_task *converter, cv_batch *batch, cv_error *err);
/* Runs a started transform over the live records that `predicate`, which may be NULL, selects. The
 * view is the live records afterwards. */
CV_API cv_status cvh_transform(cv_task *transform, cv_task *predicate, bool negate, cv_batch *batch,
                               cv_error *err);

struct cv_plan {
    const cv_config *base;
    cv_config **configs; /* On the heap, as each config is: the host frees them. */
    size_t count;
};

#endif
