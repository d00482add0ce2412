/* quotas.h - how many units each member should run, when not every member can run every unit.
 *
 * Units that the same members can run are of one sort. The quotas are the most even that the sorts
 * allow and, among those, the ones that take the fewest units from their owners. Both are exact:
 * that is why a round which follows a revocation never revokes again. */
#ifndef WORKER_CLUSTER_QUOTAS_H
#define WORKER_CLUSTER_QUOTAS_H

#include <culvert/memory.h>

/* Of one sort, at one member. */
struct quota {
    bool allowed;
    int owned;  /* What it has now, and may have to give up. */
    int target; /* The result. */
};

struct quotas {
    size_t sort_count, member_count;
    struct quota *cells;
    int *loads; /* By member: its targets, and the units that must stay with it. */
    struct quota_path *to_sort, *to_member;
};

/* All zero, and in `arena`. Set `allowed`, `owned` and the units that must stay before adding. */
struct quotas quotas_new(size_t sort_count, size_t member_count, cv_arena *arena);

static inline struct quota *quota_at(const struct quotas *quotas, size_t sort, size_t member) {
    return &quotas->cells[sort * quotas->member_count + member];
}

/* Makes room for one more unit, owned or not, of a sort that some member is allowed. Returns the
 * member whose load grew: among equals, the one with the least `crowding`. */
size_t quotas_add(struct quotas *quotas, size_t sort, const int *crowding);

#endif
