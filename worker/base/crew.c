/* crew.c - counts detached threads. */
#include "worker/base/crew.h"

#include "worker/base/clock.h"
#include <culvert/memory.h>
#include <stdlib.h>

struct crew {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t working;
    bool closing;
};

struct work {
    struct crew *crew;
    void (*run)(void *context, json_t *argument);
    void *context;
    json_t *argument;
};

struct crew *crew_new(void) {
    struct crew *crew = cv_alloc(1, sizeof *crew);
    *crew = (struct crew){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    return crew;
}

void crew_free(struct crew *crew) {
    pthread_mutex_lock(&crew->lock);
    crew->closing = true;
    pthread_cond_broadcast(&crew->changed);
    while (crew->working > 0)
        pthread_cond_wait(&crew->changed, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
    free(crew);
}

static void *work_thread(void *argument) {
    struct work *work = argument;
    struct crew *crew = work->crew;
    work->run(work->context, work->argument);
    json_decref(work->argument);
    free(work);
    pthread_mutex_lock(&crew->lock);
    if (--crew->working == 0)
        pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

void crew_start(struct crew *crew, void (*run)(void *, json_t *), void *context, json_t *argument) {
    struct work *work = cv_alloc(1, sizeof *work);
    *work = (struct work){crew, run, context, argument};
    pthread_mutex_lock(&crew->lock);
    crew->working++;
    pthread_mutex_unlock(&crew->lock);
    pthread_t thread;
    if (pthread_create(&thread, NULL, work_thread, work) != 0)
        abort();
    pthread_detach(thread);
}

bool crew_sleep(struct crew *crew, int64_t ms) {
    int64_t deadline = clock_after(ms);
    pthread_mutex_lock(&crew->lock);
    while (!crew->closing && clock_await(&crew->changed, &crew->lock, deadline))
        ;
    bool goes_on = !crew->closing;
    pthread_mutex_unlock(&crew->lock);
    return goes_on;
}
