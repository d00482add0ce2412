/* courier.c - takes parcels from a source task to Kafka, and commits their offsets. */
#include "worker/task/courier.h"

#include "worker/base/clock.h"
#include "worker/base/log.h"
#include "worker/base/waker.h"
#include "worker/task/changes.h"
#include "worker/task/exactly_once.h"
#include "worker/task/outage.h"
#include "worker/task/tolerance.h"
#include "worker/unit/crash.h"
#include "worker/unit/task_offsets.h"
#include <stdlib.h>
#include <sys/param.h>

/* The task is held back at these, which its last batch may pass. */
#define FULL_BYTES (800 << 10)
#define FULL_LETTERS 10000
/* So that an interval of 0 does not mean a commit for every record. */
#define SHORTEST_INTERVAL_MS 10

struct load {
    struct parcel parcel;
    json_t *offsets; /* NULL while the load is empty. */
    int64_t leaves_at;
    enum cvh_ending ending;
};

struct courier {
    struct unit *unit;
    struct producer *producer;
    pthread_t thread;
    bool acknowledging, transactional;

    /* The courier's own. */
    struct load flying;
    struct exactly_once transactions;
    struct tolerance tolerance;
    struct changes *changes; /* NULL unless only changes are sent. */
    json_t *delivered;       /* Offsets that are not committed yet. */
    cv_buffer acks;          /* That the plugin may not be told yet. */
    int64_t commit_at;       /* INT64_MAX while there is nothing to commit. */

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t changed;
    struct load filling;
    bool task_waits;
    enum backlog backlog; /* Apart from `filling`. */
    bool task_watches;
    int64_t finish_by; /* INT64_MAX until the task stops. */
    struct courier_news news;
    cv_error failure; /* Its status is CV_OK until there is one. */
};

static bool is_full(const struct load *load) {
    return load->parcel.bytes >= FULL_BYTES || load->parcel.count >= FULL_LETTERS ||
           load->ending != CVH_GO_ON;
}

/* How long after a delivery its commit is due. */
static int64_t commit_delay_ms(const struct courier *courier) {
    const struct unit *unit = courier->unit;
    if (!courier->transactional)
        return MAX(unit->worker->offset_flush_interval_ms, SHORTEST_INTERVAL_MS);
    if (unit->config->boundary == BOUNDARY_INTERVAL) /* By default both are a minute. */
        return MIN(unit->config->boundary_interval_ms,
                   producer_limits(courier->producer)->transaction_ms / 4 * 3);
    return unit->config->boundary == BOUNDARY_POLL ? 0 : INT64_MAX;
}

/* Passes on the acks so far, and with `committed` the offsets too. */
static void announce(struct courier *courier, bool committed) {
    committed &= json_object_size(courier->delivered) > 0;
    if (!committed && courier->acks.size == 0)
        return;
    pthread_mutex_lock(&courier->lock);
    cv_buffer_add(&courier->news.acks, cv_buffer_str(&courier->acks));
    if (committed && !courier->news.committed)
        courier->news.committed = json_object();
    if (committed)
        json_object_update(courier->news.committed, courier->delivered);
    pthread_mutex_unlock(&courier->lock);
    courier->acks.size = 0;
    if (committed)
        json_object_clear(courier->delivered);
    waker_signal(courier->unit->waker);
}

/* Offsets that cannot be stored now are tried again: at worst their records are sent twice. */
static void store_offsets(struct courier *courier) {
    cv_error err;
    courier->commit_at = INT64_MAX;
    if (json_object_size(courier->delivered) == 0 ||
        task_offsets_store(courier->unit->offsets, courier->delivered, &err) == CV_OK) {
        announce(courier, true);
        return;
    }
    cv_wrap(&err, "Could not commit offsets");
    outage_note(courier->unit, &err);
    courier->commit_at = clock_after(commit_delay_ms(courier));
}

static bool keep_waiting(void *context) {
    struct courier *courier = context;
    if (!courier->transactional && clock_ms() >= courier->commit_at)
        store_offsets(courier);
    pthread_mutex_lock(&courier->lock);
    bool patient = clock_ms() < courier->finish_by;
    pthread_mutex_unlock(&courier->lock);
    return patient;
}

static cv_status refused(void *context, cv_error *err) {
    return tolerance_judge(&((struct courier *)context)->tolerance, err);
}

static cv_status commit(struct courier *courier, bool keep, cv_error *err) {
    if (!courier->transactional) {
        store_offsets(courier);
        return CV_OK;
    }
    struct delivery_hooks hooks = {keep_waiting, refused, courier};
    courier->commit_at = INT64_MAX;
    if (exactly_once_commit(&courier->transactions, keep, courier->delivered, &hooks, err) != CV_OK)
        return err->status;
    if (!keep)
        changes_forget(courier->changes);
    cv_ack *acks = (cv_ack *)courier->acks.data;
    for (size_t i = 0; !keep && i < courier->acks.size / sizeof *acks; i++)
        acks[i] = (cv_ack){acks[i].token, CV_NONE, CV_NONE};
    announce(courier, true);
    return CV_OK;
}

static void take_stock(struct courier *courier, const struct parcel *parcel) {
    size_t arrived = 0;
    for (const struct letter *letter = parcel->letters; letter < parcel->letters + parcel->count;
         letter++) {
        arrived += letter->partition != CV_NONE;
        if (courier->acknowledging)
            cv_buffer_add(&courier->acks,
                          cv_str_of(&(cv_ack){letter->token, letter->partition, letter->offset},
                                    sizeof(cv_ack)));
    }
    unit_count(courier->unit, arrived, 0);
    if (!courier->transactional)
        announce(courier, false);
}

static cv_status deliver(struct courier *courier, cv_error *err) {
    struct load *load = &courier->flying;
    struct delivery_hooks hooks = {keep_waiting, refused, courier};
    int64_t commit_at = clock_after(commit_delay_ms(courier));
    if ((courier->transactional && load->parcel.bytes > 0 &&
         exactly_once_begin(&courier->transactions, err) != CV_OK) ||
        (courier->changes
             ? changes_deliver(courier->changes, courier->producer, &load->parcel, &hooks, err)
             : producer_deliver(courier->producer, &load->parcel, &hooks, err)) != CV_OK)
        return err->status;
    take_stock(courier, &load->parcel);
    json_object_update_new(courier->delivered, load->offsets);
    courier->commit_at = MIN(courier->commit_at, commit_at);
    enum cvh_ending ending = load->ending;
    parcel_reset(&load->parcel);
    *load = (struct load){.parcel = load->parcel};
    return ending == CVH_GO_ON ? CV_OK : commit(courier, ending == CVH_COMMIT, err);
}

/* Waits until a load is due, and takes it, or until a commit is. False when the work is over. */
static bool await_work(struct courier *courier) {
    pthread_mutex_lock(&courier->lock);
    struct load *filling = &courier->filling;
    courier->backlog = json_object_size(courier->delivered) > 0 ? BACKLOG_OFFSETS : BACKLOG_NONE;
    if (courier->task_watches)
        waker_signal(courier->unit->waker);
    courier->task_watches = false;
    while (courier->finish_by == INT64_MAX && !is_full(filling)) {
        int64_t due = MIN(courier->commit_at, filling->offsets ? filling->leaves_at : INT64_MAX);
        if (clock_ms() >= due)
            break;
        clock_await(&courier->changed, &courier->lock, due);
    }
    bool goes_on = filling->offsets || courier->finish_by == INT64_MAX;
    courier->backlog = BACKLOG_RECORDS;
    struct load empty = courier->flying;
    courier->flying = *filling;
    *filling = empty;
    if (courier->task_waits)
        waker_signal(courier->unit->waker);
    courier->task_waits = false;
    pthread_mutex_unlock(&courier->lock);
    return goes_on;
}

static bool plugin_sets_boundaries(const struct courier *courier) {
    return courier->transactional && courier->unit->config->boundary == BOUNDARY_CONNECTOR;
}

static void run(void *argument) {
    struct courier *courier = argument;
    log_set_context(courier->unit->connector, courier->unit->number);
    cv_error err;
    cv_status status = CV_OK;
    while (status == CV_OK && await_work(courier)) {
        if (courier->flying.offsets)
            status = deliver(courier, &err);
        if (status == CV_OK && clock_ms() >= courier->commit_at)
            status = commit(courier, true, &err);
    }
    if (!courier->transactional)
        store_offsets(courier);
    else if (status == CV_OK && !plugin_sets_boundaries(courier))
        status = commit(courier, true, &err);
    exactly_once_abandon(&courier->transactions);
    if (status != CV_OK) {
        pthread_mutex_lock(&courier->lock);
        courier->failure = err;
        pthread_mutex_unlock(&courier->lock);
        unit_interrupt(courier->unit);
    }
}

static void *courier_thread(void *courier) {
    crash_guard(run, courier);
    return NULL;
}

static cv_status open_producer(struct courier *courier, cv_error *err) {
    const struct connector_config *config = courier->unit->config;
    if (config->changed_only)
        courier->changes = changes_new((size_t)config->changed_keys, err);
    if (config->changed_only && !courier->changes)
        return err->status;
    if (courier->transactional) {
        cv_status status = exactly_once_open(&courier->transactions, courier->unit, err);
        courier->producer = courier->transactions.producer;
        return status;
    }
    courier->producer = producer_open(courier->unit, "producer", NULL, err);
    return courier->producer && task_offsets_of(courier->unit, err) ? CV_OK : err->status;
}

struct courier *courier_start(struct unit *unit, bool acknowledging, cv_error *err) {
    struct courier *courier = cv_alloc(1, sizeof *courier);
    *courier = (struct courier){
        .unit = unit,
        .acknowledging = acknowledging,
        .transactional = worker_is_exactly_once(unit->worker),
        .tolerance = {.unit = unit},
        .delivered = json_object(),
        .commit_at = INT64_MAX,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .finish_by = INT64_MAX,
    };
    if (open_producer(courier, err) == CV_OK) {
        if (pthread_create(&courier->thread, NULL, courier_thread, courier) == 0)
            return courier;
        cv_fail(err, CV_ERR_RETRY, "could not start a thread");
    }
    courier_free(courier);
    return NULL;
}

struct producer *courier_producer(const struct courier *courier) { return courier->producer; }

void courier_finish(struct courier *courier) {
    /* Part of the time that a stop may take is kept for the commit. */
    const struct worker_config *worker = courier->unit->worker;
    int64_t patience =
        MIN(worker->offset_flush_timeout_ms, worker->task_shutdown_timeout_ms / 3 * 2);
    pthread_mutex_lock(&courier->lock);
    courier->finish_by = MIN(clock_after(patience), INT64_MAX - 1);
    pthread_cond_signal(&courier->changed);
    pthread_mutex_unlock(&courier->lock);
    pthread_join(courier->thread, NULL);
}

void courier_free(struct courier *courier) {
    producer_close(courier->producer);
    changes_free(courier->changes);
    parcel_free(&courier->transactions.parcel);
    parcel_free(&courier->flying.parcel);
    parcel_free(&courier->filling.parcel);
    json_decref(courier->flying.offsets);
    json_decref(courier->filling.offsets);
    json_decref(courier->delivered);
    json_decref(courier->news.committed);
    cv_buffer_free(&courier->acks);
    cv_buffer_free(&courier->news.acks);
    free(courier);
}

bool courier_has_room(struct courier *courier) {
    pthread_mutex_lock(&courier->lock);
    bool full = courier->task_waits = is_full(&courier->filling);
    pthread_mutex_unlock(&courier->lock);
    return !full;
}

enum backlog courier_backlog(struct courier *courier) {
    pthread_mutex_lock(&courier->lock);
    enum backlog backlog = courier->filling.offsets ? BACKLOG_RECORDS : courier->backlog;
    courier->task_watches = backlog != BACKLOG_NONE;
    courier->filling.leaves_at = 0;
    if (courier->filling.offsets)
        pthread_cond_signal(&courier->changed);
    pthread_mutex_unlock(&courier->lock);
    return backlog;
}

struct parcel *courier_begin_adding(struct courier *courier) {
    pthread_mutex_lock(&courier->lock);
    return &courier->filling.parcel;
}

void courier_end_adding(struct courier *courier, json_t *offsets, enum cvh_ending ending) {
    struct load *filling = &courier->filling;
    bool is_first = !filling->offsets;
    if (is_first) {
        filling->offsets = offsets;
        filling->leaves_at = clock_after(producer_limits(courier->producer)->linger_ms);
    } else {
        json_object_update_new(filling->offsets, offsets);
    }
    filling->ending = ending;
    bool is_news = is_first || is_full(filling);
    pthread_mutex_unlock(&courier->lock);
    if (is_news)
        pthread_cond_signal(&courier->changed);
}

void courier_request_commit(struct courier *courier) {
    if (plugin_sets_boundaries(courier))
        return;
    courier_begin_adding(courier);
    courier_end_adding(courier, json_object(), CVH_COMMIT);
}

cv_status courier_collect(struct courier *courier, struct courier_news *news, cv_error *err) {
    pthread_mutex_lock(&courier->lock);
    *news = courier->news;
    courier->news = (struct courier_news){0};
    cv_status status = courier->failure.status;
    if (status != CV_OK)
        *err = courier->failure;
    pthread_mutex_unlock(&courier->lock);
    return status;
}
