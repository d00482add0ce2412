/* topic_log.h - a compacted topic that holds the worker's own state.
 *
 * A thread reads it from its start for as long as it is open, and hands each record to `read`. What
 * we write counts only once it has been read back. Any thread may call these. */
#ifndef WORKER_STORAGE_TOPIC_LOG_H
#define WORKER_STORAGE_TOPIC_LOG_H

#include "worker/kafka/admin.h"

/* The header that carries a note. Java passes over headers. */
#define NOTE_HEADER "culvert.note"

struct topic_log;

struct log_entry {
    cv_str key, value; /* A null value deletes. */
    cv_str note;       /* Null for none. */
    int64_t offset;    /* Of one that was read. */
};

struct log_spec {
    const char *topic;
    const char *setting, *replication_setting; /* For messages. */
    struct new_topic creation;
    bool single_partition, read_committed;
    const struct client_request *admin, *producer, *consumer; /* Needed only while it opens. */
    void (*read)(void *context, const struct log_entry *entry);
    void *context;
};

/* Creates the topic if it is missing, refuses one that is not compacted, and reads it to its end.
 */
struct topic_log *topic_log_open(const struct log_spec *spec, cv_error *err);
void topic_log_close(struct topic_log *log);
/* Makes every call that waits, now or later, fail soon. */
void topic_log_interrupt(struct topic_log *log);

/* Waits until all that the topic holds now has been read. Outages are RETRY, here and below. */
cv_status topic_log_catch_up(struct topic_log *log, int timeout_ms, cv_error *err);
/* Writes without waiting, and keeps trying through an outage. */
void topic_log_post(struct topic_log *log, const struct log_entry *entry);
/* Waits until the brokers have what was posted. */
cv_status topic_log_flush(struct topic_log *log, int timeout_ms, cv_error *err);
/* Writes and waits for the brokers. With `claimed`, as one transaction of the claimed writer. */
cv_status topic_log_append(struct topic_log *log, const struct log_entry *entries, size_t count,
                           bool claimed, int timeout_ms, cv_error *err);

/* Opens a transactional writer, which fences the one before it, unless one is open. A transaction
 * that fails closes it. */
cv_status topic_log_claim(struct topic_log *log, const struct client_request *writer,
                          int timeout_ms, cv_error *err);
void topic_log_resign(struct topic_log *log);

#endif
