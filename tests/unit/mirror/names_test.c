/* names_test.c - which topics are mirrored, and under what names. */
#include "connectors/mirror/names.h"
#include "tests/unit/support/test.h"

static struct settings east_to_west(int32_t policy, const char *separator) {
    return (struct settings){.source_alias = cv_cstr("east"),
                             .target_alias = cv_cstr("west"),
                             .policy = policy,
                             .separator = cv_cstr(separator),
                             .separator_in_internal_topics = true,
                             .copy_heartbeats = true};
}

CV_TEST(topics_are_chosen_and_named_as_in_java, t) {
    static const struct {
        int32_t policy;
        const char *separator, *topic, *copy; /* NULL when it is not mirrored. */
    } cases[] = {
        {DEFAULT_POLICY, ".", "orders", "east.orders"},
        {DEFAULT_POLICY, ".", "north.orders", "east.north.orders"},
        {DEFAULT_POLICY, ".", "west.orders", NULL},
        {DEFAULT_POLICY, ".", "north.west.orders", NULL},
        {DEFAULT_POLICY, ".", "orders.west", "east.orders.west"},
        {DEFAULT_POLICY, ".", "western.orders", "east.western.orders"},
        {DEFAULT_POLICY, ".", "orders.internal", "east.orders.internal"},
        {DEFAULT_POLICY, ".", "orders.secret", NULL},
        {DEFAULT_POLICY, ".", "other", NULL},
        {DEFAULT_POLICY, ".", "heartbeats", "east.heartbeats"},
        {DEFAULT_POLICY, ".", "north.heartbeats", "east.north.heartbeats"},
        {DEFAULT_POLICY, ".", "west.heartbeats", NULL},
        {DEFAULT_POLICY, ".", "__orders", NULL},
        {DEFAULT_POLICY, ".", "orders.checkpoints.internal", NULL},
        {DEFAULT_POLICY, ".", "mm2-offset-syncs.orders.internal", NULL},
        {DEFAULT_POLICY, "__", "west.orders", "east__west.orders"},
        {DEFAULT_POLICY, "__", "west__orders", NULL},
        {DEFAULT_POLICY, "__", "orders__checkpoints__internal", NULL},
        {DEFAULT_POLICY, "", "orders", "eastorders"},
        {IDENTITY_POLICY, ".", "orders", "orders"},
        {IDENTITY_POLICY, ".", "west.orders", "west.orders"},
        {IDENTITY_POLICY, ".", "heartbeats", "east.heartbeats"},
        {IDENTITY_POLICY, ".", "west.heartbeats", NULL},
    };
    cv_str included[] = {cv_cstr("none"), cv_cstr(".*orders.*")}, excluded = cv_cstr(".*\\.secret");
    struct filter filter;
    cv_error err;
    CV_EXPECT_OK(
        t, filter_init(&filter, (cv_list){included, 2}, (cv_list){&excluded, 1}, t->arena, &err),
        &err);
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        struct settings settings = east_to_west(cases[i].policy, cases[i].separator);
        cv_str topic = cv_cstr(t->row = cases[i].topic);
        if (CV_EXPECT_INT(t, name_is_mirrored(&settings, &filter, topic), cases[i].copy != NULL) &&
            cases[i].copy)
            CV_EXPECT_STR(t, name_of_copy(&settings, topic, t->arena), cases[i].copy);
    }
}

CV_TEST(internal_topics_follow_the_separator_and_the_location, t) {
    struct settings settings = east_to_west(DEFAULT_POLICY, "_");
    CV_EXPECT_STR(t, name_of_syncs(&settings, t->arena), "mm2-offset-syncs_west_internal");
    CV_EXPECT_STR(t, name_of_checkpoints(&settings, t->arena), "east_checkpoints_internal");
    settings.separator_in_internal_topics = false;
    settings.syncs_cluster = TARGET;
    CV_EXPECT_STR(t, name_of_syncs(&settings, t->arena), "mm2-offset-syncs.east.internal");
}
