/* offset_desk.c - a queue of requests in front of the offset store. */
#include "worker/storage/offset_desk.h"

#include "worker/base/config_json.h"
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

struct ticket {
    json_t *request;
    offset_answer_fn *done;
    void *context;
};

struct offset_desk {
    struct offsets *store;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    cv_buffer waiting; /* Of tickets. */
    bool closing;
};

static bool is_write(const json_t *request) { return member_is(request, "type", "store_offsets"); }

static json_t *answer_of(cv_status status, const cv_error *err, json_t *result) {
    if (status == CV_OK)
        return json_pack("{so}", "result", result);
    json_decref(result);
    return json_pack("{so}", "error", error_to_json(err));
}

static void add_changes(json_t *changes, const json_t *request) {
    const char *connector = member_text(request, "connector");
    if (!json_object_get(changes, connector))
        json_object_set_new(changes, connector, json_object());
    json_object_update(json_object_get(changes, connector), json_object_get(request, "offsets"));
}

static void serve_writes(struct offsets *store, const struct ticket *tickets, size_t count) {
    json_t *changes = json_object();
    for (size_t i = 0; i < count; i++)
        if (is_write(tickets[i].request))
            add_changes(changes, tickets[i].request);
    cv_error err;
    cv_status status = json_object_size(changes) > 0 ? store->write(store, changes, &err) : CV_OK;
    json_decref(changes);
    for (size_t i = 0; i < count; i++)
        if (is_write(tickets[i].request))
            tickets[i].done(tickets[i].context, tickets[i].request,
                            answer_of(status, &err, json_null()));
}

static void serve_reads(struct offsets *store, const struct ticket *tickets, size_t count) {
    bool stale = false;
    for (size_t i = 0; i < count; i++)
        stale |= !is_write(tickets[i].request) && !member_flag(tickets[i].request, "recent");
    cv_error err;
    cv_status status = stale && store->refresh ? store->refresh(store, &err) : CV_OK;
    for (size_t i = 0; i < count; i++) {
        const json_t *request = tickets[i].request;
        const char *connector = member_text(request, "connector"),
                   *partition = member_text(request, "partition");
        if (!is_write(request))
            tickets[i].done(tickets[i].context, request,
                            answer_of(status, &err,
                                      partition ? store->get(store, connector, partition)
                                                : store->list(store, connector)));
    }
}

/* Reads come last, so that they see what was written before them. */
static void serve(struct offsets *store, const struct ticket *tickets, size_t count) {
    serve_writes(store, tickets, count);
    serve_reads(store, tickets, count);
    for (size_t i = 0; i < count; i++)
        json_decref(tickets[i].request);
}

static void *desk_thread(void *argument) {
    struct offset_desk *desk = argument;
    for (;;) {
        pthread_mutex_lock(&desk->lock);
        while (desk->waiting.size == 0 && !desk->closing)
            pthread_cond_wait(&desk->changed, &desk->lock);
        cv_buffer tickets = desk->waiting;
        desk->waiting = (cv_buffer){0};
        pthread_mutex_unlock(&desk->lock);
        if (tickets.size == 0)
            return NULL;
        serve(desk->store, (const struct ticket *)tickets.data,
              tickets.size / sizeof(struct ticket));
        cv_buffer_free(&tickets);
    }
}

struct offset_desk *offset_desk_open(struct offsets *store) {
    struct offset_desk *desk = cv_alloc(1, sizeof *desk);
    *desk = (struct offset_desk){
        .store = store, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    if (pthread_create(&desk->thread, NULL, desk_thread, desk) != 0)
        abort();
    return desk;
}

void offset_desk_interrupt(struct offset_desk *desk) {
    if (desk->store->interrupt)
        desk->store->interrupt(desk->store);
}

void offset_desk_close(struct offset_desk *desk) {
    pthread_mutex_lock(&desk->lock);
    desk->closing = true;
    pthread_cond_signal(&desk->changed);
    pthread_mutex_unlock(&desk->lock);
    pthread_join(desk->thread, NULL);
    desk->store->close(desk->store);
    free(desk);
}

void offset_desk_submit(struct offset_desk *desk, json_t *request, offset_answer_fn *done,
                        void *context) {
    struct ticket ticket = {json_incref(request), done, context};
    pthread_mutex_lock(&desk->lock);
    cv_buffer_add(&desk->waiting, cv_str_of(&ticket, sizeof ticket));
    pthread_cond_signal(&desk->changed);
    pthread_mutex_unlock(&desk->lock);
}

struct waiter {
    sem_t answered;
    json_t *answer;
};

static void wake_waiter(void *context, const json_t *request, json_t *answer) {
    struct waiter *waiter = context;
    waiter->answer = answer;
    sem_post(&waiter->answered);
}

json_t *offset_desk_ask(struct offset_desk *desk, json_t *request, cv_error *err) {
    struct waiter waiter;
    sem_init(&waiter.answered, 0, 0);
    offset_desk_submit(desk, request, wake_waiter, &waiter);
    json_decref(request);
    TEMP_FAILURE_RETRY(sem_wait(&waiter.answered));
    json_t *result = answer_result(waiter.answer, err);
    json_decref(waiter.answer);
    return result;
}
