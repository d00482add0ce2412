/* config_records.c - what the config topic's records add up to, also after compaction. */
#include "worker/storage/config_records.h"
#include "tests/unit/support/test.h"
#include <stdlib.h>

#define CONNECTOR "connector-a-1={\"properties\":{\"n\":\"1\"}}"
#define TASK(number, n) "task-a-1-" #number "={\"properties\":{\"t\":\"" #n "\"}}"
#define COMMIT(count) "commit-a-1={\"tasks\":" #count "}"

/* Each record is "key=value", where a tombstone has no value. */
static void apply_all(struct config_state *state, const char *const *records, cv_arena *arena) {
    for (int64_t i = 0; records[i]; i++) {
        size_t size = strcspn(records[i], "=");
        json_t *value = json_loads(records[i] + size + 1, JSON_DECODE_ANY, NULL);
        json_decref(config_state_apply(
            state, cv_str_format(arena, "%.*s", (int)size, records[i]).data, value, i + 1, false));
        json_decref(value);
    }
}

CV_TEST(config_records_add_up, t) {
    static const struct {
        const char *name, *records[8], *tasks;
        enum target_state target;
        bool gone, needs_fencing;
    } cases[] = {
        {"tasks count from their commit", .records = {CONNECTOR, TASK(0, x)}},
        {"a whole set", .records = {CONNECTOR, TASK(0, x), TASK(1, y), COMMIT(2)},
         .tasks = "[{\"t\":\"x\"},{\"t\":\"y\"}]", .needs_fencing = true},
        {"a set that was never committed",
         .records = {CONNECTOR, TASK(0, x), COMMIT(1), TASK(0, y)}, .tasks = "[{\"t\":\"x\"}]",
         .needs_fencing = true},
        {"the same, compacted", .records = {CONNECTOR, COMMIT(1), TASK(0, y)},
         .needs_fencing = true},
        {"fenced", .records = {CONNECTOR, COMMIT(0), "tasks-fencing-a-1={\"task-count\":0}"},
         .tasks = "[]"},
        {"a state before its connector",
         .records = {"target-state-a-1={\"state\":\"PAUSED\"}", CONNECTOR},
         .target = TARGET_PAUSED},
        {"the newer state",
         .records = {CONNECTOR, "target-state-a-1={\"state\":\"PAUSED\",\"state.v2\":\"STOPPED\"}"},
         .target = TARGET_STOPPED},
        {"deleted", .records = {CONNECTOR, TASK(0, x), COMMIT(1), "connector-a-1="}, .gone = true},
        {"made again", .records = {CONNECTOR, TASK(0, x), COMMIT(1), "connector-a-1=", CONNECTOR}},
        {"stored again, compacted", .records = {TASK(0, x), COMMIT(1), CONNECTOR},
         .tasks = "[{\"t\":\"x\"}]", .needs_fencing = true},
        {"a deleted namesake's tasks, compacted",
         .records = {"task-a-1-0={\"properties\":{\"n\":\"0\"}}", COMMIT(1), CONNECTOR}},
        {"the same, before its tombstone goes",
         .records = {TASK(0, x), COMMIT(1), "connector-a-1=", CONNECTOR}},
        {"the same, for one made in the stopped state",
         .records = {TASK(0, x), COMMIT(1), "target-state-a-1={\"state.v2\":\"STOPPED\"}",
                     CONNECTOR},
         .target = TARGET_STOPPED},
        {"nonsense", .records = {CONNECTOR, "connector-a-1=7", "commit-a-1={}", "task-={}",
                                 "other={}", "target-state-a-1={\"state\":1}"}},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].name;
        struct config_state state;
        config_state_init(&state);
        apply_all(&state, cases[i].records, t->arena);
        struct wanted wanted = config_state_get(&state, "a-1");
        char *tasks = json_dumps(wanted.tasks, JSON_COMPACT);
        CV_EXPECT_INT(t, wanted.config == NULL, cases[i].gone);
        CV_EXPECT_STR(t, cv_cstr(tasks), cases[i].tasks);
        CV_EXPECT_INT(t, wanted.target, cases[i].target);
        CV_EXPECT_INT(t, wanted.needs_fencing, cases[i].needs_fencing);
        free(tasks);
        json_decref(wanted.entry);
        config_state_free(&state);
    }
}
