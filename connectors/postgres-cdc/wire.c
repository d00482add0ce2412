/* wire.c - see "Streaming Replication Protocol" in PostgreSQL's manual. */
#include "connectors/postgres-cdc/wire.h"

#include <endian.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define FIRST_WITH_MESSAGES 140000

struct wire {
    cv_task *task;
    cv_pg *pg;
    int64_t interval_ms;
    pthread_t keeper;
    bool has_keeper;
    int witness; /* A duplicate of the socket for SQL. */

    pthread_mutex_t lock; /* Guards the connection, and the rest. */
    pthread_cond_t closing;
    bool is_closing;
    uint64_t received, confirmed;
    int64_t reported_at;
};

/* A failure shows at the next read. */
static void report(struct wire *wire, uint64_t confirmed) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t numbers[] = {
        htobe64(MAX(wire->received, confirmed)), htobe64(confirmed), htobe64(confirmed),
        htobe64(now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000 - EPOCH_SHIFT_US)};
    char message[1 + sizeof numbers + 1] = "r";
    memcpy(message + 1, numbers, sizeof numbers);
    if (PQputCopyData(cv_pg_conn(wire->pg), message, sizeof message) > 0)
        PQflush(cv_pg_conn(wire->pg));
    wire->reported_at = cv_clock_ms();
}

static void report_if_due(struct wire *wire, int64_t now) {
    if (now - wire->reported_at >= wire->interval_ms)
        report(wire, wire->confirmed);
}

/* A server that is shutting down ends its other sessions first, and then waits until the stream has
 * been read. A paused task would keep it waiting for ever. */
static void yield_to_shutdown(struct wire *wire) {
    if (poll(&(struct pollfd){.fd = wire->witness, .events = POLLRDHUP}, 1, 0) > 0)
        shutdown(PQsocket(cv_pg_conn(wire->pg)), SHUT_RDWR);
}

static void *keep_alive(void *argument) {
    struct wire *wire = argument;
    pthread_mutex_lock(&wire->lock);
    while (!wire->is_closing) {
        int64_t now = cv_clock_ms();
        report_if_due(wire, now);
        yield_to_shutdown(wire);
        now += wire->interval_ms / 2 + 1;
        struct timespec next = {now / 1000, now % 1000 * 1000000};
        pthread_cond_clockwait(&wire->closing, &wire->lock, CLOCK_MONOTONIC, &next);
    }
    pthread_mutex_unlock(&wire->lock);
    return NULL;
}

static void write_command(const struct capture *capture, int version, cv_buffer *sql) {
    const struct settings *settings = capture->settings;
    cv_buffer_printf(sql,
                     "START_REPLICATION SLOT \"%s\" LOGICAL %X/%X (proto_version '1', %s"
                     "publication_names ",
                     settings->slot.data, LSN_ARG(capture->position.resume),
                     version >= FIRST_WITH_MESSAGES ? "messages 'true', " : "");
    cv_buffer name = {0};
    cv_pg_quote_name(&name, settings->publication);
    cv_pg_quote_text(sql, cv_buffer_str(&name));
    cv_buffer_free(&name);
    for (cv_str rest = settings->stream_options, value, key; cv_str_split(&rest, ';', &value);) {
        if (!cv_str_split(&value, '=', &key) || !value.data)
            continue;
        cv_buffer_add_cstr(sql, ", ");
        cv_pg_quote_name(sql, cv_str_trim(key));
        cv_buffer_add_byte(sql, ' ');
        cv_pg_quote_text(sql, cv_str_trim(value));
    }
    cv_buffer_add_byte(sql, ')');
}

static cv_status start(struct wire *wire, struct capture *capture, cv_error *err) {
    PGresult *rows;
    if (cv_pg_run(wire->pg,
                  "SET statement_timeout = 0;"
                  "SELECT setting FROM pg_settings WHERE name = 'wal_sender_timeout'",
                  NULL, 0, &rows, err) != CV_OK)
        return err->status;
    int64_t timeout_ms = sql_number(rows, 0, 0);
    PQclear(rows);
    wire->interval_ms =
        MIN(capture->settings->status_interval_ms, timeout_ms > 0 ? timeout_ms / 4 + 1 : INT32_MAX);
    cv_buffer sql = {0};
    write_command(capture, PQserverVersion(cv_pg_conn(wire->pg)), &sql);
    cv_status status = cv_pg_run(wire->pg, cv_buffer_cstr(&sql), NULL, 0, NULL, err);
    cv_buffer_free(&sql);
    if (status != CV_OK) {
        if (cv_str_is(cv_cstr(cv_pg_sqlstate(wire->pg)), "55006"))
            cv_hint(err, "Stop whatever else reads it, or choose another slot.name.");
        return cv_wrap(err, "could not read replication slot %s", capture->settings->slot.data);
    }
    wire->has_keeper = pthread_create(&wire->keeper, NULL, keep_alive, wire) == 0;
    return wire->has_keeper ? CV_OK : cv_fail(err, CV_ERR_RETRY, "could not start a thread");
}

struct wire *wire_open(struct capture *capture, cv_error *err) {
    struct wire *wire = cv_alloc(1, sizeof *wire);
    *wire = (struct wire){.task = capture->task,
                          .pg = capture_connect_replication(capture, err),
                          .witness = fcntl(PQsocket(cv_pg_conn(capture->db)), F_DUPFD_CLOEXEC, 0),
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .closing = PTHREAD_COND_INITIALIZER};
    if (wire->pg && start(wire, capture, err) == CV_OK)
        return wire;
    wire_close(wire);
    return NULL;
}

void wire_close(struct wire *wire) {
    if (!wire)
        return;
    pthread_mutex_lock(&wire->lock);
    wire->is_closing = true;
    pthread_cond_signal(&wire->closing);
    pthread_mutex_unlock(&wire->lock);
    if (wire->has_keeper)
        pthread_join(wire->keeper, NULL);
    if (wire->witness >= 0)
        close(wire->witness);
    cv_pg_close(wire->pg);
    free(wire);
}

void wire_confirm(struct wire *wire, uint64_t lsn) {
    pthread_mutex_lock(&wire->lock);
    if (lsn > wire->confirmed)
        report(wire, wire->confirmed = lsn);
    pthread_mutex_unlock(&wire->lock);
}

void wire_hold(struct wire *wire) {
    pthread_mutex_lock(&wire->lock);
    report_if_due(wire, cv_clock_ms());
}

void wire_release(struct wire *wire) { pthread_mutex_unlock(&wire->lock); }

cv_status wire_next(struct wire *wire, cv_arena *arena, cv_str *bytes, cv_error *err) {
    bool ended;
    if (sql_copy_next(wire->pg, arena, bytes, &ended, err) != CV_OK)
        return err->status;
    return ended ? cv_fail(err, CV_ERR_RETRY, "PostgreSQL ended the replication stream") : CV_OK;
}

void wire_wait(struct wire *wire, int64_t ms) {
    cv_task_wait(wire->task, PQsocket(cv_pg_conn(wire->pg)),
                 (int)MAX(0, MIN(ms, wire->interval_ms / 2 + 1)));
}

/* A server that is shutting down asks until all that it sent is confirmed, which would wait for
 * Kafka. Told of no confirmation at all, it settles for what was received, and keeps its slot. */
void wire_answer(struct wire *wire, const struct message *keepalive) {
    wire->received = MAX(wire->received, keepalive->lsn);
    if (keepalive->wants_reply)
        report(wire, 0);
}
