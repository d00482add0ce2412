/* assignor.c - decides where every unit should end up, then takes the step that is safe now:
 * a unit that nobody claims is assigned, and one that must move is revoked. */
#include "worker/cluster/assignor.h"

#include "worker/cluster/quotas.h"
#include <stdlib.h>

enum { NOBODY = -1 };

struct unit {
    struct family *family;
    const char *key;
    int owner;    /* The member that is to have it. */
    int home;     /* The member at the URL that had it last. */
    bool claimed; /* By anyone, so it cannot be assigned in this round. */
    bool pinned;  /* It stays with its owner, whatever the balance. */
    int surplus;  /* The higher, the sooner its owner gives it up. */
};

/* A connector's tasks, or its instance alone. */
struct family {
    const char *connector;
    size_t sort;
    const char *fits; /* An enum fit per member. */
    bool placeable;
    struct unit *units;
    size_t count;
    int released;
};

/* Instances and tasks are balanced separately, with a plan each. */
struct plan {
    const struct assignor_round *round;
    const struct assignor_memory *memory;
    const json_t *wanted; /* What is configured, and does not wait for its member. */
    bool frozen;          /* Nothing moves for the sake of balance. */
    cv_arena *arena;
    struct family *families;
    size_t family_count, unit_count;
    struct quotas quotas;
    int *crowding; /* By member: its units of the family at hand. */
};

/* A connector that nobody can run is taken to fit the Culvert members, which explain the failure.
 */
static void judge_fits(const struct plan *plan, struct family *family) {
    const struct assignor_round *round = plan->round;
    char *fits = cv_arena_alloc(plan->arena, round->member_count);
    for (size_t m = 0; m < round->member_count; m++)
        fits[m] = (char)round->fit(round->context, m, family->connector);
    bool hopeless = !memchr(fits, FIT_YES, round->member_count) &&
                    !memchr(fits, FIT_UNKNOWN, round->member_count);
    for (size_t m = 0; hopeless && m < round->member_count; m++)
        fits[m] = round->members[m].is_culvert ? FIT_YES : FIT_NO;
    family->fits = fits;
    family->placeable = memchr(fits, FIT_YES, round->member_count);
}

static void find_owners(const struct plan *plan, struct family *family) {
    const struct assignor_round *round = plan->round;
    for (size_t m = 0; m < round->member_count; m++) {
        const struct assignee *member = &round->members[m];
        const json_t *before = json_object_get(plan->memory->owners, member->url);
        /* Eager members claim nothing, but there is no reason to shuffle their work. */
        const json_t *claims = round->eager && !member->claims ? before : member->claims;
        const json_t *has = json_object_get(claims, family->connector);
        const json_t *had = json_object_get(before, family->connector);
        for (size_t i = 0; (has || had) && i < family->count; i++) {
            struct unit *unit = &family->units[i];
            if (json_object_get(had, unit->key))
                unit->home = (int)m;
            if (json_object_get(has, unit->key)) {
                unit->owner = unit->claimed ? NOBODY : (int)m; /* Two claims cancel out. */
                unit->claimed = true;
            }
        }
    }
    for (struct unit *unit = family->units; unit < family->units + family->count; unit++) {
        if (unit->owner == NOBODY)
            continue;
        if (family->fits[unit->owner] == FIT_NO && family->placeable)
            unit->owner = NOBODY;
        else
            unit->pinned = plan->frozen || family->fits[unit->owner] != FIT_YES;
    }
}

/* Returns the number of sorts. */
static size_t gather_families(struct plan *plan, bool instances) {
    json_t *sorts = json_object(), *tasks, *unused;
    const char *connector, *key;
    plan->families =
        cv_arena_zero(plan->arena, json_object_size(plan->wanted), sizeof(struct family));
    json_object_foreach((json_t *)plan->wanted, connector, tasks) {
        struct family *family = &plan->families[plan->family_count++];
        family->connector = connector;
        family->units = cv_arena_zero(plan->arena, instances ? 1 : json_object_size(tasks),
                                      sizeof(struct unit));
        json_object_foreach(tasks, key, unused) {
            if ((strcmp(key, "-1") == 0) == instances)
                family->units[family->count++] =
                    (struct unit){.family = family, .key = key, .owner = NOBODY, .home = NOBODY};
        }
        plan->unit_count += family->count;
        judge_fits(plan, family);
        find_owners(plan, family);

        size_t size = plan->round->member_count;
        if (!json_object_getn(sorts, family->fits, size))
            json_object_setn_new_nocheck(sorts, family->fits, size,
                                         json_integer((json_int_t)json_object_size(sorts)));
        family->sort = json_integer_value(json_object_getn(sorts, family->fits, size));
    }
    size_t count = json_object_size(sorts);
    json_decref(sorts);
    return count;
}

static struct quota *quota_of(const struct plan *plan, const struct family *family, size_t member) {
    return quota_at(&plan->quotas, family->sort, member);
}

static void count_crowding(struct plan *plan, const struct family *family) {
    memset(plan->crowding, 0, plan->round->member_count * sizeof *plan->crowding);
    for (struct unit *unit = family->units; unit < family->units + family->count; unit++)
        if (unit->owner != NOBODY)
            unit->surplus = plan->crowding[unit->owner]++;
}

static void set_quotas(struct plan *plan) {
    struct family *end = plan->families + plan->family_count;
    for (struct family *family = plan->families; family < end; family++) {
        for (size_t m = 0; m < plan->round->member_count; m++)
            quota_of(plan, family, m)->allowed = family->fits[m] == FIT_YES;
        for (struct unit *unit = family->units; unit < family->units + family->count; unit++) {
            if (unit->pinned)
                plan->quotas.loads[unit->owner]++;
            else if (unit->owner != NOBODY)
                quota_of(plan, family, unit->owner)->owned++;
        }
    }
    for (struct family *family = plan->families; family < end; family++)
        for (size_t i = 0; i < family->count; i++)
            if (family->units[i].owner != NOBODY && !family->units[i].pinned)
                quotas_add(&plan->quotas, family->sort, plan->crowding);
    /* These come last, so that they can break the ties in favour of spreading. */
    for (struct family *family = plan->families; family < end; family++) {
        count_crowding(plan, family);
        for (size_t i = 0; family->placeable && i < family->count; i++)
            if (family->units[i].owner == NOBODY)
                plan->crowding[quotas_add(&plan->quotas, family->sort, plan->crowding)]++;
    }
}

static int by_surplus(const void *first, const void *second) {
    const struct unit *a = *(struct unit *const *)first, *b = *(struct unit *const *)second;
    int difference = (b->surplus - b->family->released) - (a->surplus - a->family->released);
    if (difference != 0)
        return difference;
    return (a->family > b->family) - (a->family < b->family);
}

/* A member gives up the tasks that it has most of, and that others have not given up already. */
static void release_excess(struct plan *plan) {
    struct unit **held = cv_arena_zero(plan->arena, plan->unit_count, sizeof(struct unit *));
    for (size_t m = 0; m < plan->round->member_count; m++) {
        size_t count = 0;
        for (size_t f = 0; f < plan->family_count; f++) {
            struct family *family = &plan->families[f];
            const struct quota *quota = quota_of(plan, family, m);
            for (size_t i = 0; quota->owned > quota->target && i < family->count; i++)
                if (family->units[i].owner == (int)m)
                    held[count++] = &family->units[i];
        }
        qsort(held, count, sizeof(struct unit *), by_surplus);
        for (size_t i = 0; i < count; i++) {
            struct quota *quota = quota_of(plan, held[i]->family, m);
            if (quota->owned > quota->target) {
                quota->owned--;
                held[i]->owner = NOBODY;
                held[i]->family->released++;
            }
        }
    }
}

static int room(const struct plan *plan, const struct family *family, int member) {
    const struct quota *quota = quota_of(plan, family, member);
    return quota->target - quota->owned;
}

static bool is_free(const struct plan *plan, const struct unit *unit) {
    return unit->owner == NOBODY && unit->family->placeable &&
           (!unit->claimed || plan->round->eager);
}

static void give(struct plan *plan, struct unit *unit, int member) {
    unit->owner = member;
    quota_of(plan, unit->family, member)->owned++;
    plan->crowding[member]++;
}

static int least_crowded(const struct plan *plan, const struct family *family) {
    int best = NOBODY;
    for (int m = 0; m < (int)plan->round->member_count; m++) {
        if (room(plan, family, m) <= 0)
            continue;
        if (best == NOBODY || plan->crowding[m] < plan->crowding[best] ||
            (plan->crowding[m] == plan->crowding[best] &&
             room(plan, family, m) > room(plan, family, best)))
            best = m;
    }
    return best;
}

static void place_free_units(struct plan *plan) {
    struct family *end = plan->families + plan->family_count;
    for (struct family *family = plan->families; family < end; family++)
        for (struct unit *unit = family->units; unit < family->units + family->count; unit++)
            if (is_free(plan, unit) && unit->home != NOBODY && room(plan, family, unit->home) > 0)
                give(plan, unit, unit->home);
    for (struct family *family = plan->families; family < end; family++) {
        count_crowding(plan, family);
        for (struct unit *unit = family->units; unit < family->units + family->count; unit++)
            if (is_free(plan, unit))
                give(plan, unit, least_crowded(plan, family));
    }
}

/* Adds to each member's `assigned` all that it is to have after this round. */
static void distribute(struct plan plan, bool instances) {
    const struct assignor_round *round = plan.round;
    plan.arena = cv_arena_new();
    plan.crowding = cv_arena_zero(plan.arena, round->member_count, sizeof *plan.crowding);
    plan.quotas = quotas_new(gather_families(&plan, instances), round->member_count, plan.arena);
    set_quotas(&plan);
    release_excess(&plan);
    place_free_units(&plan);
    for (struct family *family = plan.families; family < plan.families + plan.family_count;
         family++)
        for (struct unit *unit = family->units; unit < family->units + family->count; unit++)
            if (unit->owner != NOBODY)
                units_add(round->members[unit->owner].assigned, family->connector,
                          (int)strtol(unit->key, NULL, 10));
    cv_arena_free(plan.arena);
}

static json_t *units_at(json_t *by_url, const char *url) {
    if (!json_object_get(by_url, url))
        json_object_set_new_nocheck(by_url, url, json_object());
    return json_object_get(by_url, url);
}

static bool is_present(const struct assignor_round *round, const char *url) {
    for (size_t m = 0; m < round->member_count; m++)
        if (strcmp(round->members[m].url, url) == 0)
            return true;
    return false;
}

/* Leaves in `lost` the units that still wait for their member, and has `owners` remember them. */
static void track_losses(const struct assignor_round *round, struct assignor_memory *memory) {
    const char *url;
    json_t *units;
    json_object_foreach(memory->lost, url, units) {
        units_add_all(units_at(memory->owners, url), units);
    }
    json_object_clear(memory->lost);
    if (memory->delay_ends_at == 0)
        memory->delay_ends_at = round->now + round->max_delay_ms;
    json_object_foreach(memory->owners, url, units) {
        if (round->eager || round->now >= memory->delay_ends_at || is_present(round, url))
            continue;
        json_t *deleted = json_deep_copy(units);
        units_remove_all(deleted, round->configured);
        units_remove_all(units, deleted);
        json_decref(deleted);
        for (size_t m = 0; m < round->member_count; m++)
            units_remove_all(units, round->members[m].claims);
        if (json_object_size(units) > 0)
            json_object_set_nocheck(memory->lost, url, units);
    }
    if (json_object_size(memory->lost) == 0)
        memory->delay_ends_at = 0;
}

int32_t assignor_assign(const struct assignor_round *round, struct assignor_memory *memory) {
    if (!memory->owners)
        *memory = (struct assignor_memory){.owners = json_object(), .lost = json_object()};
    track_losses(round, memory);
    json_t *wanted = json_object(), *units;
    const char *url;
    units_add_all(wanted, round->configured);
    json_object_foreach(memory->lost, url, units) { units_remove_all(wanted, units); }

    for (size_t m = 0; m < round->member_count; m++)
        round->members[m].assigned = json_object();
    struct plan plan = {
        .round = round, .memory = memory, .wanted = wanted, .frozen = memory->delay_ends_at != 0};
    distribute(plan, true);
    distribute(plan, false);
    json_decref(wanted);

    json_object_clear(memory->owners);
    for (size_t m = 0; m < round->member_count; m++) {
        struct assignee *member = &round->members[m];
        units_add_all(units_at(memory->owners, member->url), member->assigned);
        member->revoked = json_object();
        if (round->eager)
            continue;
        units_add_all(member->revoked, member->claims);
        units_remove_all(member->revoked, member->assigned);
        units_remove_all(member->assigned, member->claims);
    }
    return plan.frozen ? (int32_t)(memory->delay_ends_at - round->now) : 0;
}

void assignor_forget(struct assignor_memory *memory) {
    json_decref(memory->owners);
    json_decref(memory->lost);
    *memory = (struct assignor_memory){0};
}
