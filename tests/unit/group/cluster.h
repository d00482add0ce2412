/* cluster.h - a simulated cluster, whose members do as the assignor says. */
#ifndef TESTS_UNIT_GROUP_CLUSTER_H
#define TESTS_UNIT_GROUP_CLUSTER_H

#include "tests/unit/group/support.h"
#include "worker/cluster/assignor.h"

enum { MAX_WORKERS = 32 };

struct worker {
    const char *url;
    bool is_java, is_unknown;
    const char *lacks; /* The first letters of the connectors that it cannot run. */
    json_t *owns;
    json_t *assigned, *revoked; /* In the last round. */
};

struct cluster {
    cv_test *t;
    struct worker workers[MAX_WORKERS];
    size_t count;
    json_t *configured;
    bool eager;
    int64_t now, max_delay_ms;
    struct assignor_memory memory;
    int32_t delay_ms; /* Of the last round. */
};

struct cluster *cluster_new(cv_test *t, const char *configured);
struct worker *cluster_join(struct cluster *cluster, const char *url, const char *owns);
void cluster_leave(struct cluster *cluster, size_t index);
enum fit cluster_fit(void *cluster, size_t index, const char *connector);
/* One round, checked for what must hold in every round. Returns the number of revocations. */
size_t cluster_round(struct cluster *cluster);

#endif
