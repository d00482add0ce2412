/* history_test.c - the assignor over random histories, and against trying every placement. */
#include "tests/unit/group/cluster.h"

#include <limits.h>

static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g", "h"};
static const char *const lackings[] = {"", "", "a", "ab", "bc", "cde", "aefgh", "abcdefgh"};

static const char *pick(cv_test *t, const char *const *choices) {
    return choices[cv_test_random(t, 8)];
}

static bool can_run(struct cluster *cluster, size_t index, const char *connector) {
    for (size_t m = 0; m < cluster->count; m++)
        if (cluster_fit(cluster, m, connector) != FIT_NO)
            return cluster_fit(cluster, index, connector) == FIT_YES;
    return !cluster->workers[index].is_java;
}

/* The first member, which leads, is always Culvert. */
static struct worker *join_at_random(struct cluster *cluster, const char *url, bool uneven) {
    struct worker *worker = cluster_join(cluster, url, "");
    worker->is_java = cluster->count > 1 && cv_test_random(cluster->t, 2);
    worker->lacks = uneven ? pick(cluster->t, lackings) : "";
    return worker;
}

static void change_at_random(struct cluster *cluster, bool uneven) {
    cv_test *t = cluster->t;
    const char *name = pick(t, names);
    size_t index = cv_test_random(t, cluster->count);
    switch (cv_test_random(t, 9)) {
    case 0:
    case 1:
        if (cluster->count < 6)
            join_at_random(cluster, name, uneven)->is_unknown = uneven && !cv_test_random(t, 4);
        break;
    case 2:
        if (index > 0)
            cluster_leave(cluster, index);
        break;
    case 3:
    case 4:
        json_object_del(cluster->configured, name);
        for (int task = (int)cv_test_random(t, 7) - 1; task >= -1; task--)
            units_add(cluster->configured, name, task);
        break;
    case 5:
        json_object_del(cluster->configured, name);
        break;
    case 6:
        units_add(cluster->workers[index].owns, name, (int)cv_test_random(t, 3) - 1);
        break;
    case 7:
        assignor_forget(&cluster->memory);
        break;
    default:
        cluster->now += (int64_t)cv_test_random(t, 400);
    }
}

static size_t load(const struct worker *worker, bool instances) {
    size_t count = 0;
    for (size_t i = 0; i < CV_COUNT(names); i++)
        count += units_have(worker->owns, names[i], -1);
    return instances ? count : units_count(worker->owns) - count;
}

/* No unit is misplaced, or could move to a member that has two fewer. */
static void expect_balance(struct cluster *cluster, const struct worker *worker, const char *name) {
    cv_test *t = cluster->t;
    bool instance = units_have(worker->owns, name, -1);
    bool tasks = json_object_size(json_object_get(worker->owns, name)) > instance;
    if (instance || tasks)
        CV_EXPECT(t, can_run(cluster, worker - cluster->workers, name));
    for (size_t m = 0; m < cluster->count; m++) {
        if (!can_run(cluster, m, name))
            continue;
        CV_EXPECT(t, !instance || load(worker, true) <= load(&cluster->workers[m], true) + 1);
        CV_EXPECT(t, !tasks || load(worker, false) <= load(&cluster->workers[m], false) + 1);
    }
}

static void expect_settled(struct cluster *cluster) {
    size_t running = 0;
    for (size_t m = 0; m < cluster->count; m++) {
        running += units_count(cluster->workers[m].owns);
        for (size_t i = 0; i < CV_COUNT(names); i++)
            expect_balance(cluster, &cluster->workers[m], names[i]);
    }
    CV_EXPECT_INT(cluster->t, running, units_count(cluster->configured));
}

static void expect_stillness(struct cluster *cluster) {
    json_t *before[MAX_WORKERS] = {0};
    for (size_t m = 0; m < cluster->count; m++)
        before[m] = kept(cluster->t, json_deep_copy(cluster->workers[m].owns));
    cluster_round(cluster);
    for (size_t m = 0; m < cluster->count; m++)
        CV_EXPECT(cluster->t, json_equal(before[m], cluster->workers[m].owns));
}

static bool has_twins(const struct cluster *cluster) {
    for (size_t m = 0; m < cluster->count; m++)
        for (size_t other = 0; other < m; other++)
            if (cluster->workers[m].url == cluster->workers[other].url)
                return true;
    return false;
}

static void live_a_history(cv_test *t, int number) {
    struct cluster *cluster = cluster_new(t, "a a0 a1 b b0");
    bool uneven = number % 2;
    cluster->max_delay_ms = number % 3 ? 0 : 500;
    join_at_random(cluster, "leader", uneven);
    for (int step = 0; step < 25 && t->failures == 0; step++) {
        for (uint64_t changes = 1 + cv_test_random(t, 3); changes > 0; changes--)
            change_at_random(cluster, uneven);
        cluster->eager = cv_test_random(t, 10) == 0;
        if (cluster_round(cluster) > 0)
            CV_EXPECT_INT(t, cluster_round(cluster), 0);
        CV_EXPECT(t, cluster->delay_ms >= 0 && cluster->delay_ms <= cluster->max_delay_ms);
        /* Eager members are told apart only by their URLs. */
        if (!cluster->eager || !has_twins(cluster))
            expect_stillness(cluster);
        bool known = true;
        for (size_t m = 0; m < cluster->count; m++) {
            known &= !cluster->workers[m].is_unknown;
            cluster->workers[m].is_unknown = false;
        }
        if (known && cluster->delay_ms == 0)
            expect_settled(cluster);
    }
}

CV_TEST(every_change_settles_in_two_rounds, t) {
    for (int number = 0; number < 90 && t->failures == 0; number++) {
        live_a_history(t, number);
        cv_arena_reset(t->arena);
    }
}

enum { TASKS = 6, NO_OWNER = -1, UNEVENNESS = 100 };

struct puzzle {
    struct cluster *cluster;
    const char *connectors[TASKS];
    int owners[TASKS], loads[MAX_WORKERS];
};

/* The sum of the loads' squares comes first, and then the number of moves. */
static int least_cost(struct puzzle *puzzle, int task) {
    if (task == TASKS)
        return 0;
    int least = INT_MAX;
    for (int m = 0; m < (int)puzzle->cluster->count; m++) {
        if (!can_run(puzzle->cluster, m, puzzle->connectors[task]))
            continue;
        int cost = UNEVENNESS * (2 * puzzle->loads[m]++ + 1);
        cost += puzzle->owners[task] != NO_OWNER && puzzle->owners[task] != m;
        cost += least_cost(puzzle, task + 1);
        puzzle->loads[m]--;
        least = cost < least ? cost : least;
    }
    return least;
}

CV_TEST(no_placement_is_more_even_or_as_even_with_fewer_moves, t) {
    for (int number = 0; number < 1000 && t->failures == 0; number++) {
        struct cluster *cluster = cluster_new(t, "");
        struct puzzle puzzle = {.cluster = cluster};
        for (uint64_t count = 2 + cv_test_random(t, 3); count > 0; count--)
            join_at_random(cluster, names[count], true);
        for (int task = 0; task < TASKS; task++) {
            const char *name = puzzle.connectors[task] = names[cv_test_random(t, 5)];
            int owner = puzzle.owners[task] = (int)cv_test_random(t, cluster->count + 1) - 1;
            units_add(cluster->configured, name, task);
            if (owner != NO_OWNER)
                units_add(cluster->workers[owner].owns, name, task);
        }
        size_t moves = cluster_round(cluster), cost = moves, running = 0;
        for (size_t m = 0; m < cluster->count; m++)
            running += units_count(cluster->workers[m].owns);
        CV_EXPECT_INT(t, running, TASKS - moves); /* What nobody claimed has started already. */
        CV_EXPECT_INT(t, cluster_round(cluster), 0);
        for (size_t m = 0; m < cluster->count; m++)
            cost +=
                UNEVENNESS * load(&cluster->workers[m], false) * load(&cluster->workers[m], false);
        CV_EXPECT_INT(t, cost, least_cost(&puzzle, 0));
        cv_arena_reset(t->arena);
    }
}
