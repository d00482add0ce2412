/* coordinator.h - requests to whichever broker coordinates a group. Any thread may send one, on a
 * connection of its own. Trouble that lasts is logged here, and so is its end. */
#ifndef WORKER_GROUP_COORDINATOR_H
#define WORKER_GROUP_COORDINATOR_H

#include "worker/group/connection.h"

#define GROUP_LOGGER "culvert.group"

struct coordinator;

/* Reads the worker's unprefixed client settings, and connects to nothing yet. */
struct coordinator *coordinator_open(const struct membership_settings *settings, cv_error *err);
void coordinator_close(struct coordinator *coordinator);

/* A closed connection for coordinator_call. */
struct connection coordinator_connection(struct coordinator *coordinator, int cancel);

struct group_call {
    enum api api;
    cv_str body;
    int connect_ms;  /* For reaching the coordinator, if that is needed. */
    int64_t wait_ms; /* For its reply. */

    int64_t sent_at;
    struct reply reply;
};

/* With CV_OK the reply has no error, or one about the member's place in the group: its id or its
 * generation, or a rebalance. RETRY is an outage, and the rest have their cure. */
cv_status coordinator_call(struct coordinator *coordinator, struct connection *connection,
                           struct group_call *call, cv_arena *arena, cv_error *err);
/* The error for a group that is not Connect's. */
cv_status coordinator_refuse_group(const struct coordinator *coordinator, cv_error *err);

#endif
