/* clock.h - the time in milliseconds. */
#ifndef WORKER_BASE_CLOCK_H
#define WORKER_BASE_CLOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

static inline int64_t clock_read_ms(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
/* For deadlines: it never goes back. */
static inline int64_t clock_ms(void) { return clock_read_ms(CLOCK_MONOTONIC); }
/* Since 1970. */
static inline int64_t clock_wall_ms(void) { return clock_read_ms(CLOCK_REALTIME); }

/* The deadline `ms` from now. Settings may hold INT64_MAX, which must not wrap. */
static inline int64_t clock_after(int64_t ms) {
    int64_t now = clock_ms();
    return ms > INT64_MAX - now ? INT64_MAX : now + ms;
}
/* A timeout for poll(): the time left until `deadline`, from 0 to `most`. */
static inline int clock_left(int64_t deadline, int most) {
    int64_t now = clock_ms();
    return deadline <= now ? 0 : deadline - now > most ? most : (int)(deadline - now);
}

/* Waits for a condition's signal. False once `deadline` has passed. */
static inline bool clock_await(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline) {
    struct timespec until = {.tv_sec = deadline / 1000, .tv_nsec = deadline % 1000 * 1000000};
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &until) == 0;
}

/* The pause before another try: `first`, doubled for each of `failures` beyond one, up to `most`.
 */
static inline int64_t clock_backoff(int64_t failures, int64_t first, int64_t most) {
    for (; failures > 1 && first > 0 && first < most; failures--)
        first = first > most / 2 ? most : first * 2;
    return first < most ? first : most;
}

#endif
