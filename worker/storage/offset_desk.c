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
    struct offset_store *store;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    cv_buffer waiting; /* Of tickets. */
    bool closing;
};

static bool is_write(const json_t *request) { return member_is(request, "type", "store_offsets"); }

static json_t *read_result(struct offset_store *store, const json_t *request) {
    const char *connector = member_text(request, "connector");
    if (member_is(request, "type", "load_offset")) {
        const char *offset = offset_store_get(store, connector, member_text(request, "partition"));
        return offset ? json_string(offset) : json_null();
    }
    json_t *pairs = offset_store_list(store, connector), *offsets = json_object(), *pair;
    size_t i;
    json_array_foreach(pairs, i, pair) {
        json_object_set(offsets, json_string_value(json_array_get(pair, 0)),
                        json_array_get(pair, 1));
    }
    json_decref(pairs);
    return offsets;
}

/* Reads come after the flush, so they see nothing that is not durable. */
static void serve(struct offset_store *store, const struct ticket *tickets, size_t count) {
    bool wrote = false;
    for (size_t i = 0; i < count; i++) {
        const char *partition;
        json_t *request = tickets[i].request, *offset;
        wrote |= is_write(request);
        json_object_foreach(json_object_get(request, "offsets"), partition, offset) {
            offset_store_set(store, member_text(request, "connector"), partition,
                             json_string_value(offset));
        }
    }
    cv_error err;
    cv_status flushed = wrote ? offset_store_flush(store, &err) : CV_OK;
    for (size_t i = 0; i < count; i++) {
        json_t *request = tickets[i].request;
        json_t *answer = !is_write(request)
                             ? json_pack("{so}", "result", read_result(store, request))
                         : flushed == CV_OK ? json_pack("{sn}", "result")
                                            : json_pack("{so}", "error", error_to_json(&err));
        tickets[i].done(tickets[i].context, request, answer);
        json_decref(request);
    }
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

struct offset_desk *offset_desk_open(struct offset_store *store) {
    struct offset_desk *desk = cv_alloc(1, sizeof *desk);
    *desk = (struct offset_desk){
        .store = store, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    if (pthread_create(&desk->thread, NULL, desk_thread, desk) != 0)
        abort();
    return desk;
}

void offset_desk_close(struct offset_desk *desk) {
    pthread_mutex_lock(&desk->lock);
    desk->closing = true;
    pthread_cond_signal(&desk->changed);
    pthread_mutex_unlock(&desk->lock);
    pthread_join(desk->thread, NULL);
    offset_store_close(desk->store);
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
