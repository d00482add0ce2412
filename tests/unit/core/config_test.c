/* config_test.c - configurations, and binding settings. */
#include "tests/unit/support/test.h"

#include <culvert/config.h>

CV_TEST(a_config_keeps_the_order_of_first_setting, t) {
    int order[40], count = 0;
    const char *values[CV_COUNT(order)] = {0};
    cv_config *config = cv_config_new();
    for (int step = 0; step < 1000; step++) {
        int key = (int)cv_test_random(t, CV_COUNT(order)), kept = 0;
        const char *value = step % 3 ? cv_str_format(t->arena, "%d", step).data : NULL;
        cv_config_set(config, cv_str_format(t->arena, "%d", key).data, value);
        if (value && !values[key])
            order[count++] = key;
        values[key] = value;
        for (int i = 0; i < count; i++) {
            if (values[order[i]])
                order[kept++] = order[i];
        }
        count = kept;
        CV_EXPECT_INT(t, cv_config_count(config), count);
        for (int i = 0; i < count; i++) {
            const char *name = cv_config_key_at(config, i);
            CV_EXPECT_STR(t, cv_str_format(t->arena, "%d", order[i]), name);
            CV_EXPECT_STR(t, cv_cstr(cv_config_get(config, name)), values[order[i]]);
        }
    }
    cv_config_free(config);
}

CV_TEST(subsets_and_merges_copy, t) {
    cv_config *config = cv_config_new();
    cv_config_set(config, "x", "outer");
    cv_config_set(config, "a.x", "inner");
    cv_config_set(config, "a.x", cv_config_get(config, "a.x") + 2);
    cv_config *subset = cv_config_subset(config, "a.");
    CV_EXPECT_INT(t, cv_config_count(subset), 1);
    cv_config_merge(config, subset);
    cv_config_free(subset);
    CV_EXPECT_STR(t, cv_cstr(cv_config_value_at(config, 0)), "ner");
    cv_config_free(config);
}

struct state {
    cv_str name, separator, mode, password;
    bool flag;
    int16_t small;
    int32_t count, colour;
    int64_t big;
    double ratio;
    cv_list items, repeated;
};

static const cv_setting table[] = {
    {CV_BIND("name", struct state, name), .required = true, .non_empty = true},
    {CV_BIND("separator", struct state, separator), .untrimmed = true},
    {CV_BIND("mode", struct state, mode), .choices = CV_CHOICES("fast", "safe")},
    {CV_BIND("password", struct state, password), .secret = true, .choices = CV_CHOICES("a")},
    {CV_BIND("flag", struct state, flag), .fallback = "true"},
    {CV_BIND("small", struct state, small)},
    {CV_BIND("count", struct state, count), .fallback = "5", .min = "1", .max = "9"},
    {CV_BIND("colour", struct state, colour), .choices = CV_CHOICES("red", "green")},
    {CV_BIND("big", struct state, big)},
    {CV_BIND("ratio", struct state, ratio), .max = "1.0"},
    {CV_BIND("items", struct state, items), .non_empty = true},
    {CV_BIND("repeated", struct state, repeated), .repeats = true},
    {.name = "old", .type = CV_SETTING_BOOLEAN, .fallback = "false", .refused = "Use new."},
    {.name = "legacy.", .refused = "Remove these."},
};

static cv_status bind(cv_test *t, const char *properties, struct state *state, cv_error *err) {
    cv_config *config = cv_config_new();
    CV_EXPECT_OK(t, cv_properties_parse(cv_cstr(properties), config, NULL, err), err);
    cv_status status =
        cv_settings_bind((cv_settings)CV_SETTINGS(table), config, t->arena, state, err);
    cv_config_free(config);
    return status;
}

CV_TEST(unset_settings_take_their_defaults, t) {
    struct state state = {0};
    cv_error err;
    CV_EXPECT_OK(t, bind(t, "name=n", &state, &err), &err);
    CV_EXPECT(t, state.flag && state.count == 5 && state.colour == -1);
    CV_EXPECT(t, !state.mode.data && state.items.count == 0);
}

CV_TEST(every_type_is_bound, t) {
    struct state state = {0};
    cv_error err;
    cv_status status =
        bind(t,
             "name=n \nseparator=\\t\nmode=SAFE\nflag=False \nsmall=-32768\ncount=9\n"
             "colour=Green\nbig=9000000000\nratio=0.5\nitems=a , b\nrepeated=a,,a\n"
             "old=FALSE",
             &state, &err);
    if (!CV_EXPECT_OK(t, status, &err))
        return;
    CV_EXPECT_STR(t, cv_cstr(state.name.data), "n");
    CV_EXPECT_STR(t, state.separator, "\t");
    CV_EXPECT_STR(t, state.mode, "safe");
    CV_EXPECT(t, !state.flag && state.small == INT16_MIN && state.count == 9 && state.colour == 1);
    CV_EXPECT(t, state.big == 9000000000 && state.ratio == 0.5 && state.repeated.count == 3);
    CV_EXPECT(t, state.items.count == 2 && strcmp(state.items.items[0].data, "a") == 0);
}

CV_TEST(faults_are_named_in_javas_words, t) {
    static const char *const cases[][2] = {
        {"", "Missing required configuration \"name\" which has no default value."},
        {"name=", "Invalid value  for configuration name: String must be non-empty"},
        {"mode=x", "Invalid value x for configuration mode: String must be one of: fast, safe"},
        {"password=hunter2", "Invalid value [hidden] for configuration password"},
        {"flag=yes", "for configuration flag: Expected value to be either true or false"},
        {"small=32768", "Invalid value 32768 for configuration small: Not a number of type SHORT"},
        {"count=", "Not a number of type INT"},
        {"count=0", "Invalid value 0 for configuration count: Value must be at least 1"},
        {"count=10", "Value must be no more than 9"},
        {"colour=0", "String must be one of: red, green"},
        {"big=1.5", "Not a number of type LONG"},
        {"ratio=0,5", "Not a number of type DOUBLE"},
        {"ratio=nan", "Value must be no more than 1.0"},
        {"items=", "Configuration 'items' must not be empty."},
        {"items=a,", "Configuration 'items' values must not be empty."},
        {"items=a, a", "Configuration 'items' values must not be duplicated."},
        {"old=true", "for configuration old: Culvert does not support this"},
        {"legacy.key=1", "for configuration legacy.: Culvert does not support this"},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i][0];
        cv_error err;
        cv_str properties = cv_str_format(t->arena, "%s\n%s", i > 0 ? "name=n" : "", t->row);
        if (CV_EXPECT_INT(t, bind(t, properties.data, NULL, &err), CV_ERR_CONFIG))
            CV_EXPECT_HAS(t, err.message, cases[i][1]);
    }
}

CV_TEST(rows_of_an_older_minor_version_are_padded, t) {
    static const struct {
        const char *name;
        uint32_t type;
    } rows[] = {{"first", CV_SETTING_INT}, {"second", CV_SETTING_LIST}};
    cv_setting row = cv_settings_at((cv_settings){(const cv_setting *)rows, 2, sizeof *rows}, 1);
    CV_EXPECT_STR(t, cv_cstr(row.name), "second");
    CV_EXPECT(t, row.type == CV_SETTING_LIST && !row.bound_at && !row.path);
}
