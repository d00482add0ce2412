/* desk.h - a worker on paper: its plugins and settings, for the commands that work on files.
 * Plugin code runs in runners here too, so a plugin's crash is an error like any other. */
#ifndef WORKER_TOOLS_DESK_H
#define WORKER_TOOLS_DESK_H

#include "worker/launcher/job.h"
#include "worker/tools/paper.h"

struct desk {
    struct launcher *launcher;
    struct site site;
    bool is_stand_in; /* No worker's file was given, or it has errors. */
};

/* Adds to the findings of `worker`, which may be NULL. Call it before there are other threads. The
 * desk lasts as long as the run. NULL after failing the run. */
struct desk *desk_open(struct run *run, struct paper *worker);

#endif
