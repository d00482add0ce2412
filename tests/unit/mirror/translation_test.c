/* translation_test.c - translated offsets never skip a record, and stay close. */
#include "connectors/mirror/history.h"
#include "connectors/mirror/ledger.h"
#include "tests/unit/support/test.h"

enum { COPIED = 4000 };

/* A mirror that meets gaps, loses syncs and replays after crashes. A consumer must find every
 * record from its own offset on, wherever it is sent. */
CV_TEST(no_translation_skips_a_record, t) {
    for (int round = 0; round < 20; round++) {
        int64_t last_copy[COPIED], upstream = 0, highest = 0;
        memset(last_copy, -1, sizeof last_copy);
        struct history history = {0};
        for (int64_t downstream = 0; upstream < COPIED; upstream++) {
            if (upstream % 7 == 3)
                continue;
            if (cv_test_random(t, 3) == 0)
                history_add(&history, (struct offsets){upstream, downstream});
            last_copy[highest = upstream] = downstream++;
            if (cv_test_random(t, 500) == 0)
                upstream -= (int64_t)cv_test_random(t, upstream < 200 ? upstream + 1 : 200);
        }
        int64_t first_needed = INT64_MAX;
        for (int64_t commit = highest; commit >= 0; commit--) {
            if (last_copy[commit] >= 0 && last_copy[commit] < first_needed)
                first_needed = last_copy[commit];
            if (!CV_EXPECT(t, history_translate(&history, commit) <= first_needed))
                break;
        }
        history_free(&history);
    }
}

CV_TEST(thinning_costs_at_most_half_the_lag, t) {
    enum { STEP = 100, END = 200000 * STEP };
    struct history history = {0};
    for (int64_t offset = 0; offset <= END; offset += STEP)
        history_add(&history, (struct offsets){offset, offset});
    CV_EXPECT(t, history.capacity <= 128);
    for (int i = 0; i < 10000; i++) {
        int64_t lag = (int64_t)cv_test_random(t, END >> (i % 20));
        int64_t again = END - lag - history_translate(&history, END - lag);
        if (!CV_EXPECT(t, again >= 0 && again <= lag / 2 + STEP))
            break;
    }
    history_free(&history);
}

static void add_sync(cv_test *t, struct ledger *ledger, int64_t upstream, int64_t downstream) {
    char value[SYNC_VALUE_SIZE];
    wire_sync_value((struct offsets){upstream, downstream}, value);
    CV_EXPECT(t, ledger_take_sync(ledger, wire_sync_key(cv_cstr("orders"), 1, t->arena),
                                  cv_str_of(value, sizeof value)));
}

static struct checkpoint commit_at(int64_t upstream) {
    return (struct checkpoint){
        cv_cstr("shop"), cv_cstr("east.orders"), 1, {upstream, -1}, cv_cstr("m")};
}

/* -1 when no checkpoint is due. */
static int64_t translate(struct ledger *ledger, int64_t upstream) {
    struct checkpoint checkpoint = commit_at(upstream);
    return ledger_translate(ledger, cv_cstr("orders"), &checkpoint) ? checkpoint.offsets.downstream
                                                                    : -1;
}

CV_TEST(checkpoints_move_back_only_with_their_group_or_copy, t) {
    cv_str group = cv_cstr("shop");
    struct ledger *ledger = ledger_new((cv_list){&group, 1});
    CV_EXPECT_INT(t, translate(ledger, 150), -1);
    add_sync(t, ledger, 100, 10);
    add_sync(t, ledger, 200, 110);
    CV_EXPECT_INT(t, translate(ledger, 99), -1);
    CV_EXPECT_INT(t, translate(ledger, 100), 10);
    CV_EXPECT_INT(t, translate(ledger, 150), 11);
    CV_EXPECT_INT(t, translate(ledger, 160), -1);
    CV_EXPECT_INT(t, translate(ledger, 201), 111);
    CV_EXPECT_INT(t, translate(ledger, 120), 11);

    t->row = "an earlier task had a closer sync";
    struct checkpoint earlier = commit_at(160);
    earlier.offsets.downstream = 70;
    CV_EXPECT(t, ledger_take_checkpoint(ledger, wire_checkpoint_key(&earlier, t->arena),
                                        wire_checkpoint_value(&earlier, t->arena)));
    CV_EXPECT_INT(t, translate(ledger, 170), -1);

    t->row = "the copy is replaced";
    add_sync(t, ledger, 300, 0);
    CV_EXPECT_INT(t, translate(ledger, 250), 0);
    CV_EXPECT_INT(t, translate(ledger, 301), 1);
    const struct entry *entry = ledger_entries(ledger, group);
    CV_EXPECT(t, entry && !entry->next && entry->checkpoint.offsets.downstream == 1);
    ledger_free(ledger);
}
