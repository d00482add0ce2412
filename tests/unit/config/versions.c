/* versions.c - plugin versions against Maven's ranges. */
#include "worker/catalog/versions.h"
#include "tests/unit/support/test.h"

CV_TEST(versions_match_ranges, t) {
    static const struct {
        const char *wanted, *version;
        bool matches;
    } cases[] = {
        {"4.3", "4.3.0", true},
        {"4.3.1", "4.3.10", false},
        {"[4.3.1]", "4.3.1", true},
        {"[4.0,5.0)", "4.10.0", true},
        {"[4.0,5.0)", "5.0.0", false},
        {"(4.0,5.0]", "4.0", false},
        {"(,1.0],[2,)", "2.1", true},
        {"(,1.0],[2,)", "1.5", false},
        {"[1.0,)", "1.0-SNAPSHOT", false},
    };
    cv_error err;
    bool matches;
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].wanted;
        CV_EXPECT_OK(t, version_matches(cases[i].wanted, cases[i].version, &matches, &err), &err);
        CV_EXPECT_INT(t, matches, cases[i].matches);
    }
    CV_EXPECT_INT(t, version_matches("[1,2", "1", &matches, &err), CV_ERR_CONFIG);
}
