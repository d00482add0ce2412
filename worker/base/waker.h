/* waker.h - a descriptor that one thread makes readable to wake another from poll(). */
#ifndef WORKER_BASE_WAKER_H
#define WORKER_BASE_WAKER_H

#include <sys/eventfd.h>

static inline int waker_new(void) { return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK); }
static inline void waker_signal(int waker) { eventfd_write(waker, 1); }
/* Call it before looking at what the signal was about. */
static inline void waker_clear(int waker) {
    eventfd_t count;
    eventfd_read(waker, &count);
}

#endif
