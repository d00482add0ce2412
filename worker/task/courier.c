/* courier.c - takes parcels from a source task to Kafka, and their offsets to the supervisor. */
#include "worker/task/courier.h"

#include "worker/base/clock.h"
#include "worker/base/log.h"
#include "worker/base/waker.h"
#include "worker/runner/crash.h"
#include "worker/task/outage.h"
#include "worker/task/tolerance.h"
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
    bool then_commit;
};

struct courier {
    struct unit *unit;
    struct producer *producer;
    pthread_t thread;
    bool acknowledging;

    /* The courier's own. */
    struct load flying;
    struct tolerance tolerance;
    json_t *delivered; /* Offsets that are not committed yet. */
    int64_t commit_at;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t changed;
    struct load filling;
    bool task_waits;
    int64_t finish_by; /* INT64_MAX until the task stops. */
    struct courier_news news;
    cv_error failure; /* Its status is CV_OK until there is one. */
};

static bool is_full(const struct load *load) {
    return load->parcel.bytes >= FULL_BYTES || load->parcel.count >= FULL_LETTERS;
}

static void commit(struct courier *courier) {
    struct unit *unit = courier->unit;
    courier->commit_at =
        clock_after(MAX(unit->worker->offset_flush_interval_ms, SHORTEST_INTERVAL_MS));
    if (json_object_size(courier->delivered) == 0)
        return;
    cv_error err;
    json_t *request =
        unit_message(unit, "store_offsets", json_pack("{sO}", "offsets", courier->delivered));
    json_t *stored = link_ask(unit->link, request, unit->worker->offset_flush_timeout_ms, &err);
    if (!stored) {
        cv_wrap(&err, "Could not commit offsets");
        outage_note(unit, &err);
        return;
    }
    json_decref(stored);
    pthread_mutex_lock(&courier->lock);
    if (!courier->news.committed)
        courier->news.committed = json_object();
    json_object_update(courier->news.committed, courier->delivered);
    pthread_mutex_unlock(&courier->lock);
    json_object_clear(courier->delivered);
    waker_signal(unit->waker);
}

static bool keep_waiting(void *context) {
    struct courier *courier = context;
    if (clock_ms() >= courier->commit_at)
        commit(courier);
    pthread_mutex_lock(&courier->lock);
    bool patient = clock_ms() < courier->finish_by;
    pthread_mutex_unlock(&courier->lock);
    return patient;
}

static cv_status refused(void *context, cv_error *err) {
    return tolerance_judge(&((struct courier *)context)->tolerance, err);
}

static void acknowledge(struct courier *courier, const struct parcel *parcel) {
    pthread_mutex_lock(&courier->lock);
    for (size_t i = 0; i < parcel->count; i++) {
        const struct letter *letter = &parcel->letters[i];
        cv_ack ack = {letter->token, letter->partition, letter->offset};
        cv_buffer_add(&courier->news.acks, cv_str_of(&ack, sizeof ack));
    }
    pthread_mutex_unlock(&courier->lock);
    waker_signal(courier->unit->waker);
}

static cv_status deliver(struct courier *courier, cv_error *err) {
    struct load *load = &courier->flying;
    struct delivery_hooks hooks = {keep_waiting, refused, courier};
    if (producer_deliver(courier->producer, &load->parcel, &hooks, err) != CV_OK)
        return err->status;
    size_t arrived = 0;
    for (size_t i = 0; i < load->parcel.count; i++)
        arrived += load->parcel.letters[i].partition != CV_NONE;
    unit_count(courier->unit, arrived, 0);
    if (courier->acknowledging && load->parcel.count > 0)
        acknowledge(courier, &load->parcel);
    json_object_update_new(courier->delivered, load->offsets);
    if (load->then_commit)
        courier->commit_at = 0;
    parcel_reset(&load->parcel);
    *load = (struct load){.parcel = load->parcel};
    return CV_OK;
}

/* Waits until a load is due, and takes it, or until a commit is. False when the work is over. */
static bool await_work(struct courier *courier) {
    pthread_mutex_lock(&courier->lock);
    struct load *filling = &courier->filling;
    int64_t commit_at = json_object_size(courier->delivered) ? courier->commit_at : INT64_MAX;
    while (courier->finish_by == INT64_MAX && !is_full(filling)) {
        int64_t due = MIN(commit_at, filling->offsets ? filling->leaves_at : INT64_MAX);
        if (clock_ms() >= due)
            break;
        clock_await(&courier->changed, &courier->lock, due);
    }
    bool goes_on = filling->offsets || courier->finish_by == INT64_MAX;
    struct load empty = courier->flying;
    courier->flying = *filling;
    *filling = empty;
    if (courier->task_waits)
        waker_signal(courier->unit->waker);
    courier->task_waits = false;
    pthread_mutex_unlock(&courier->lock);
    return goes_on;
}

static void run(void *argument) {
    struct courier *courier = argument;
    log_set_context(courier->unit->connector, courier->unit->number);
    cv_error err;
    cv_status status = CV_OK;
    while (status == CV_OK && await_work(courier)) {
        if (courier->flying.offsets)
            status = deliver(courier, &err);
        if (clock_ms() >= courier->commit_at)
            commit(courier);
    }
    commit(courier);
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

struct courier *courier_start(struct unit *unit, struct producer *producer, bool acknowledging,
                              cv_error *err) {
    struct courier *courier = cv_alloc(1, sizeof *courier);
    *courier = (struct courier){
        .unit = unit,
        .producer = producer,
        .acknowledging = acknowledging,
        .tolerance = {.unit = unit},
        .delivered = json_object(),
        .commit_at = clock_after(unit->worker->offset_flush_interval_ms),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .finish_by = INT64_MAX,
    };
    if (pthread_create(&courier->thread, NULL, courier_thread, courier) == 0)
        return courier;
    cv_fail(err, CV_ERR_RETRY, "could not start a thread");
    courier_free(courier);
    return NULL;
}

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
    parcel_free(&courier->flying.parcel);
    parcel_free(&courier->filling.parcel);
    json_decref(courier->flying.offsets);
    json_decref(courier->filling.offsets);
    json_decref(courier->delivered);
    json_decref(courier->news.committed);
    cv_buffer_free(&courier->news.acks);
    free(courier);
}

bool courier_has_room(struct courier *courier) {
    pthread_mutex_lock(&courier->lock);
    bool full = courier->task_waits = is_full(&courier->filling);
    pthread_mutex_unlock(&courier->lock);
    return !full;
}

struct parcel *courier_begin_adding(struct courier *courier) {
    pthread_mutex_lock(&courier->lock);
    return &courier->filling.parcel;
}

void courier_end_adding(struct courier *courier, json_t *offsets) {
    struct load *filling = &courier->filling;
    bool is_first = !filling->offsets;
    if (is_first) {
        filling->offsets = offsets;
        filling->leaves_at = clock_after(producer_limits(courier->producer)->linger_ms);
    } else {
        json_object_update_new(filling->offsets, offsets);
    }
    bool is_news = is_first || is_full(filling) || filling->then_commit;
    pthread_mutex_unlock(&courier->lock);
    if (is_news)
        pthread_cond_signal(&courier->changed);
}

void courier_request_commit(struct courier *courier) {
    courier_begin_adding(courier);
    courier->filling.then_commit = true;
    courier_end_adding(courier, json_object());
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
