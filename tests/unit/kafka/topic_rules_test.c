/* topic_rules_test.c - topic.creation groups. */
#include "tests/unit/kafka/support.h"
#include "worker/kafka/topic_rules.h"

#define KEY "\ntopic.creation."
#define COUNTS KEY "default.partitions=3" KEY "default.replication.factor=-1"

CV_TEST(the_first_matching_group_wins, t) {
    const cv_config *config = config_of(
        t, COUNTS KEY "default.retention.ms=5" KEY "groups=default, small, wide" KEY
                      "small.include=s.*, tiny" KEY "small.exclude=.*-big" KEY
                      "small.partitions=1" KEY "wide.include=.*-.*" KEY "wide.retention.ms=7");
    static const struct {
        const char *topic, *retention;
        int partitions;
    } cases[] = {{"s-1", NULL, 1}, {"tiny", NULL, 1}, {"s-big", "7", 3}, {"tinyish", "5", 3}};
    struct topic_rules *rules;
    cv_error err;
    if (!CV_EXPECT_OK(t, topic_rules_new(config, &rules, &err), &err))
        return;
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].topic;
        const struct new_topic *spec;
        CV_EXPECT_OK(t, topic_rules_match(rules, cases[i].topic, &spec, &err), &err);
        CV_EXPECT_INT(t, spec->partitions, cases[i].partitions);
        CV_EXPECT_INT(t, spec->replication_factor, -1);
        CV_EXPECT_INT(t, cv_config_count(spec->settings), cases[i].retention != NULL);
        CV_EXPECT_STR(t, cv_cstr(cv_config_get(spec->settings, "retention.ms")),
                      cases[i].retention);
    }
    topic_rules_free(rules);
}

CV_TEST(bad_rules_name_their_setting, t) {
    static const struct {
        const char *config, *key;
    } cases[] = {
        {KEY "default.partitions=1", "topic.creation.default.replication.factor"},
        {COUNTS KEY "default.partitions=0", "topic.creation.default.partitions"},
        {COUNTS KEY "groups=a" KEY "a.replication.factor=x", "topic.creation.a.replication.factor"},
        {COUNTS KEY "groups=a" KEY "a.include=(", "topic.creation.a.include"},
    };
    struct topic_rules *rules;
    cv_error err = {0};
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].key;
        CV_EXPECT_INT(t, topic_rules_new(config_of(t, cases[i].config), &rules, &err),
                      CV_ERR_CONFIG);
        CV_EXPECT_HAS(t, err.message, cases[i].key);
    }
    CV_EXPECT_OK(t, topic_rules_new(config_of(t, "topic=a"), &rules, &err), &err);
    CV_EXPECT(t, !rules);
}
