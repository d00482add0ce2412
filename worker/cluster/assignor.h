/* assignor.h - the leader's decision of who runs what. A pure function: it reads no clock. */
#ifndef WORKER_CLUSTER_ASSIGNOR_H
#define WORKER_CLUSTER_ASSIGNOR_H

#include "worker/cluster/protocol.h"

/* Whether a member has the classes that a connector needs. */
enum fit {
    FIT_NO,
    FIT_UNKNOWN, /* Not yet: it keeps what it has, and gets nothing more. */
    FIT_YES,
};

struct assignee {
    const char *id, *url;
    bool is_culvert;
    const json_t *claims;
    json_t *assigned, *revoked; /* The results, to be released. Only differences, unless eager. */
};

/* What a leader carries from one round to the next. A new leader starts with it zeroed. */
struct assignor_memory {
    json_t *owners; /* By URL, the units that each had after the last round. */
    json_t *lost;   /* By URL, the units of members that left, which wait out the delay. */
    int64_t delay_ends_at;
};

struct assignor_round {
    const json_t *configured; /* Every unit that should run. */
    struct assignee *members;
    size_t member_count;
    bool eager;
    int64_t now, max_delay_ms;
    enum fit (*fit)(void *context, size_t member, const char *connector);
    void *context;
};

/* Fills in the members' results, and updates `memory`. Returns what is left of the delay. A unit
 * that no member fits goes to a Culvert member, to fail visibly, unless some fit is unknown. */
int32_t assignor_assign(const struct assignor_round *round, struct assignor_memory *memory);
void assignor_forget(struct assignor_memory *memory);

#endif
