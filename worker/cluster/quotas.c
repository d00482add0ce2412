/* quotas.c - a minimum-cost flow from sorts to members, grown by shortest paths.
 *
 * A new unit can go to a member that is allowed its sort, or push a unit of another sort on from
 * there, and so on. Of the members that such a chain can end at, the least loaded takes the load,
 * by the chain that revokes least. */
#include "worker/cluster/quotas.h"

#include <limits.h>

enum { UNREACHED = INT_MAX };

struct quota_path {
    int revocations; /* Negative where it undoes earlier ones. */
    size_t from;
};

struct quotas quotas_new(size_t sort_count, size_t member_count, cv_arena *arena) {
    return (struct quotas){
        .sort_count = sort_count,
        .member_count = member_count,
        .cells = cv_arena_zero(arena, sort_count * member_count, sizeof(struct quota)),
        .loads = cv_arena_zero(arena, member_count, sizeof(int)),
        .to_sort = cv_arena_zero(arena, sort_count, sizeof(struct quota_path)),
        .to_member = cv_arena_zero(arena, member_count, sizeof(struct quota_path)),
    };
}

static bool shorten(struct quota_path *path, const struct quota_path *before, int cost,
                    size_t from) {
    if (before->revocations == UNREACHED || before->revocations + cost >= path->revocations)
        return false;
    *path = (struct quota_path){before->revocations + cost, from};
    return true;
}

/* Bellman-Ford. The targets so far are optimal, so no cycle has a negative cost. */
static void find_paths(struct quotas *quotas, size_t start) {
    for (size_t sort = 0; sort < quotas->sort_count; sort++)
        quotas->to_sort[sort].revocations = sort == start ? 0 : UNREACHED;
    for (size_t member = 0; member < quotas->member_count; member++)
        quotas->to_member[member].revocations = UNREACHED;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t sort = 0; sort < quotas->sort_count; sort++) {
            for (size_t member = 0; member < quotas->member_count; member++) {
                const struct quota *cell = quota_at(quotas, sort, member);
                struct quota_path *left = &quotas->to_sort[sort];
                struct quota_path *right = &quotas->to_member[member];
                if (cell->allowed)
                    changed |= shorten(right, left, -(cell->target < cell->owned), sort);
                if (cell->target > 0)
                    changed |= shorten(left, right, cell->target <= cell->owned, member);
            }
        }
    }
}

static bool is_better(const struct quotas *quotas, const int *crowding, size_t a, size_t b) {
    int cost_a = quotas->to_member[a].revocations, cost_b = quotas->to_member[b].revocations;
    if (cost_a == UNREACHED || cost_b == UNREACHED)
        return cost_a != UNREACHED;
    if (quotas->loads[a] != quotas->loads[b])
        return quotas->loads[a] < quotas->loads[b];
    return cost_a != cost_b ? cost_a < cost_b : crowding[a] < crowding[b];
}

size_t quotas_add(struct quotas *quotas, size_t sort, const int *crowding) {
    find_paths(quotas, sort);
    size_t best = 0;
    for (size_t member = 1; member < quotas->member_count; member++)
        if (is_better(quotas, crowding, member, best))
            best = member;
    quotas->loads[best]++;
    for (size_t member = best;;) {
        size_t moved = quotas->to_member[member].from;
        quota_at(quotas, moved, member)->target++;
        if (moved == sort)
            return best;
        member = quotas->to_sort[moved].from;
        quota_at(quotas, moved, member)->target--;
    }
}
