/* cluster.c - runs rounds of the assignor, and checks that each is safe. */
#include "tests/unit/group/cluster.h"

static void forget(void *memory) { assignor_forget(memory); }

struct cluster *cluster_new(cv_test *t, const char *configured) {
    struct cluster *cluster = cv_arena_alloc(t->arena, sizeof *cluster);
    *cluster = (struct cluster){.t = t, .configured = units(t, configured), .now = 1000};
    cv_arena_defer(t->arena, forget, &cluster->memory);
    return cluster;
}

struct worker *cluster_join(struct cluster *cluster, const char *url, const char *owns) {
    struct worker *worker = &cluster->workers[cluster->count++];
    *worker = (struct worker){.url = url, .lacks = "", .owns = units(cluster->t, owns)};
    return worker;
}

void cluster_leave(struct cluster *cluster, size_t index) {
    cluster->workers[index] = cluster->workers[--cluster->count];
}

enum fit cluster_fit(void *cluster, size_t index, const char *connector) {
    const struct worker *worker = &((struct cluster *)cluster)->workers[index];
    return worker->is_unknown ? FIT_UNKNOWN : strchr(worker->lacks, *connector) ? FIT_NO : FIT_YES;
}

static size_t count_outside(cv_test *t, const json_t *set, const json_t *other) {
    json_t *rest = kept(t, json_deep_copy(set));
    units_remove_all(rest, other);
    return units_count(rest);
}

size_t cluster_round(struct cluster *cluster) {
    cv_test *t = cluster->t;
    struct assignee members[MAX_WORKERS];
    json_t *claimed = units(t, ""), *owned = units(t, "");
    for (size_t m = 0; m < cluster->count; m++) {
        struct worker *worker = &cluster->workers[m];
        if (cluster->eager)
            json_object_clear(worker->owns);
        units_add_all(claimed, worker->owns);
        members[m] = (struct assignee){.id = worker->url,
                                       .url = worker->url,
                                       .is_culvert = !worker->is_java,
                                       .claims = cluster->eager ? NULL : worker->owns};
    }
    struct assignor_round round = {.configured = cluster->configured,
                                   .members = members,
                                   .member_count = cluster->count,
                                   .eager = cluster->eager,
                                   .now = cluster->now,
                                   .max_delay_ms = cluster->max_delay_ms,
                                   .fit = cluster_fit,
                                   .context = cluster};
    cluster->delay_ms = assignor_assign(&round, &cluster->memory);

    size_t revocations = 0, holdings = 0;
    for (size_t m = 0; m < cluster->count; m++) {
        struct worker *worker = &cluster->workers[m];
        worker->assigned = kept(t, members[m].assigned);
        worker->revoked = kept(t, members[m].revoked);
        CV_EXPECT_INT(t, count_outside(t, worker->assigned, claimed),
                      units_count(worker->assigned));
        CV_EXPECT_INT(t, count_outside(t, worker->revoked, worker->owns), 0);
        units_remove_all(worker->owns, worker->revoked);
        units_add_all(worker->owns, worker->assigned);
        units_add_all(owned, worker->owns);
        holdings += units_count(worker->owns);
        revocations += units_count(worker->revoked);
    }
    CV_EXPECT_INT(t, units_count(owned), holdings);
    CV_EXPECT_INT(t, count_outside(t, owned, cluster->configured), 0);
    return revocations;
}
