/* launcher.h - the process that runners are forked from.
 *
 * It has one thread and loads no plugin, so forking it is safe, and runners share its pages. It
 * kills a runner whose channel the supervisor closes, and the kernel kills it, and so them, when
 * the supervisor dies. */
#ifndef WORKER_LAUNCHER_LAUNCHER_H
#define WORKER_LAUNCHER_LAUNCHER_H

#include "worker/launcher/channel.h"

struct launcher;

/* Call it on the main thread, before any other exists. A runner's whole life is `run`. */
struct launcher *launcher_start(void (*run)(int channel_fd), cv_error *err);
/* Kills the runners that are left, and waits until they and the launcher are gone. */
void launcher_stop(struct launcher *launcher);
void launcher_free(struct launcher *launcher); /* Accepts NULL. */
/* Becomes readable when the launcher has died. */
int launcher_fd(const struct launcher *launcher);

/* A channel to a new runner. Any thread may ask. NULL with a RETRY error. */
struct channel *launcher_spawn(struct launcher *launcher, cv_error *err);

#endif
