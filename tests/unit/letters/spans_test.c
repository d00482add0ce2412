/* spans_test.c - a set of offsets must agree with an array of flags. */
#include "tests/unit/support/test.h"
#include "worker/letters/spans.h"
#include <stdlib.h>

enum { LIMIT = 64 };

static void expect_same(cv_test *t, const struct spans *spans, const bool *flags) {
    int64_t missing = 0, next_missing = LIMIT;
    size_t runs = 0;
    for (int64_t offset = LIMIT - 1; offset >= 0; offset--) {
        missing += !flags[offset];
        next_missing = flags[offset] ? next_missing : offset;
        runs += flags[offset] && (offset == 0 || !flags[offset - 1]);
        CV_EXPECT_INT(t, spans_skip(spans, offset), next_missing);
        CV_EXPECT_INT(t, spans_missing(spans, (struct span){offset, LIMIT}), missing);
    }
    CV_EXPECT_INT(t, spans->count, runs);
}

CV_TEST(spans_follow_a_model_and_survive_their_text, t) {
    for (int round = 0; round < 200 && t->failures == 0; round++) {
        struct spans spans = {0}, read = {0};
        bool flags[LIMIT] = {false};
        for (uint64_t left = cv_test_random(t, 30); left > 0; left--) {
            int64_t from = (int64_t)cv_test_random(t, LIMIT - 8);
            int64_t to = from + (int64_t)cv_test_random(t, 9);
            spans_add(&spans, from, to);
            memset(flags + from, true, (size_t)(to - from));
            expect_same(t, &spans, flags);
        }
        cv_buffer text = {0};
        spans_write(&spans, &text);
        spans_read(&read, cv_buffer_str(&text));
        expect_same(t, &read, flags);
        cv_buffer_free(&text);
        free(spans.items);
        free(read.items);
    }
}

CV_TEST(malformed_runs_mark_nothing, t) {
    struct spans spans = {0};
    cv_buffer text = {0};
    spans_read(&spans, cv_cstr(NULL));
    spans_read(&spans, cv_cstr(",7,-3-4,9-2,a-b,5-6,1-99999999999999999999,1-2-3"));
    spans_write(&spans, &text);
    CV_EXPECT_STR(t, cv_buffer_str(&text), "5-6");
    cv_buffer_free(&text);
    free(spans.items);
}
