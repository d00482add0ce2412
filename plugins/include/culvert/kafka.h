/* kafka.h - Kafka clients of a plugin's own, and a reader for sources that copy partitions.
 * Link with culvert-kafka. Use them on the thread that makes the callbacks. */
#ifndef CULVERT_KAFKA_H
#define CULVERT_KAFKA_H

#include <culvert/task.h>

/* Frozen. */
typedef struct cv_client_options {
    int32_t role;                /* CV_PRODUCER, CV_CONSUMER or CV_ADMIN. */
    bool alone;                  /* It inherits none of the worker's settings for that role. */
    const char *purpose;         /* A word for its default client.id. */
    const cv_config *settings;   /* The user's, in Java's names. They are checked and translated. */
    const char *prefix;          /* What stands before them in the user's file, for messages. */
    const cv_config *properties; /* The plugin's, in librdkafka's names; they win. May be NULL. */
} cv_client_options;

typedef struct cv_client cv_client;

/* In `validate`: refuses each of the settings that is bad by itself, under its name with the
 * prefix. Uses only the role, the settings and the prefix. */
CV_API void cv_client_check(cv_task *task, const cv_client_options *options);
/* Does not wait for a connection. The client logs to the worker's log. NULL with an error.
 * Give an admin client that lists a group's offsets any group.id among its properties. It joins no
 * group, but without one librdkafka crashes when a coordinator has moved. */
CV_API cv_client *cv_client_open(cv_task *task, const cv_client_options *options, cv_error *err);
CV_API void cv_client_close(cv_client *client); /* Accepts NULL. */
/* Its rd_kafka_t, for a plugin that links librdkafka. The handle's opaque is the worker's. */
CV_API void *cv_client_handle(const cv_client *client);
/* What stands between the client and its brokers now, with the cure: CV_OK for nothing, RETRY for
 * an outage, CONFIG for refused credentials or certificates. */
CV_API cv_status cv_client_trouble(const cv_client *client, cv_error *err);

/* A reader joins no group and commits nothing: its positions are the source offsets {"offset": N}.
 * It reads only committed records unless its settings say otherwise. It keeps each topic's id
 * with its offsets: one from a deleted topic of the same name counts as out of range, and the task
 * restarts when a topic is replaced under it. */
typedef struct cv_reader cv_reader;

enum {
    /* Keys, values and headers are bytes as they stand, and not for cv_task_decode. */
    CV_READ_BYTES = 1 << 0,
    /* N is the last offset that was read, and not the next one. */
    CV_READ_STORES_LAST = 1 << 1,
};

/* A partition to read. What it points to must outlast the reader. Frozen. */
typedef struct cv_feed {
    cv_str topic; /* With a NUL after it. */
    int32_t partition;
    cv_value name; /* The source partition. */
    cv_str to_topic;
    int32_t to_partition; /* Or CV_NONE. */
} cv_feed;

/* Ignores the role and the properties of `options`. NULL with an error. */
CV_API cv_reader *cv_reader_open(cv_task *task, const cv_client_options *options, uint32_t flags,
                                 cv_error *err);
CV_API void cv_reader_close(cv_reader *reader); /* Accepts NULL. */
/* Reads a partition from its stored offset, once it exists. Feeds are numbered from 0 in the order
 * added. */
CV_API cv_status cv_reader_add(cv_reader *reader, const cv_feed *feed, cv_error *err);
/* Has polls call `found` for each partition of `topic` as it comes to exist, so that it can be
 * added. `topic` has a NUL after it, and must outlast the reader. */
typedef cv_status cv_found_fn(void *context, int32_t partition, cv_error *err);
CV_API void cv_reader_follow(cv_reader *reader, cv_str topic, cv_found_fn *found, void *context);
/* A source's `poll`: adds records, which borrow from the reader until the next call, or waits.
 * Offsets pass filtered and skipped records too, and each batch ends a transaction. */
CV_API cv_status cv_reader_poll(cv_reader *reader, cv_batch *batch, cv_error *err);
/* A source's `begin_run`: polls report when they have reached the present end of every feed. */
CV_API void cv_reader_begin_run(cv_reader *reader, bool once);
/* In `acked`: gives the offset at which a record was read, and the number of its feed. */
CV_API int64_t cv_reader_trace(const cv_reader *reader, uint64_t token, size_t *feed);

#endif
