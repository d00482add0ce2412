/* support.c - client requests from text. */
#include "tests/unit/kafka/support.h"

static void release_config(void *config) { cv_config_free(config); }

cv_config *config_of(cv_test *t, const char *text) {
    cv_config *config = cv_config_new();
    cv_arena_defer(t->arena, release_config, config);
    cv_error err;
    CV_EXPECT_OK(t, cv_properties_parse(cv_cstr(text), config, NULL, &err), &err);
    return config;
}

static cv_status check_path(const void *context, const char *path, cv_error *err) {
    if (cv_str_starts_with(cv_cstr(path), "tests/"))
        return CV_OK;
    return cv_fail(err, CV_ERR_CONFIG, "\"%s\" is off limits", path);
}

struct client_request request_of(cv_test *t, int role, const char *worker, const char *overrides) {
    cv_str all = cv_str_format(t->arena, "bootstrap.servers=home:9092,second:9092\n%s", worker);
    return (struct client_request){.role = role,
                                   .worker = config_of(t, all.data),
                                   .overrides = overrides ? config_of(t, overrides) : NULL,
                                   .prefix = client_override_prefix(role),
                                   .check_path = check_path};
}

static void check_properties(cv_test *t, const cv_config *got, const cv_config *want) {
    for (size_t i = 0; i < cv_config_count(want); i++) {
        const char *value = cv_config_value_at(want, i);
        t->row = cv_str_format(t->arena, "%s, %s", t->row, cv_config_key_at(want, i)).data;
        CV_EXPECT_STR(t, cv_cstr(cv_config_get(got, cv_config_key_at(want, i))),
                      *value ? value : NULL);
    }
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    for (size_t i = 0; i < cv_config_count(got); i++) {
        char reason[256];
        if (rd_kafka_conf_set(conf, cv_config_key_at(got, i), cv_config_value_at(got, i), reason,
                              sizeof reason) != RD_KAFKA_CONF_OK)
            CV_EXPECT_STR(t, cv_cstr(reason), NULL);
    }
    rd_kafka_conf_destroy(conf);
}

void check_translations(cv_test *t, const struct translation *cases, size_t count, bool trusted) {
    for (const struct translation *row = cases; row < cases + count; row++) {
        t->row = cv_str_format(t->arena, "case %td", row - cases + 1).data;
        struct client_request request = request_of(t, row->role, row->worker, row->overrides);
        request.trusted = trusted;
        cv_config *properties;
        cv_error err = {0};
        cv_status status = client_translate(&request, &properties, &err);
        if (row->want[0] == '!') {
            CV_EXPECT_INT(t, status, CV_ERR_CONFIG);
            CV_EXPECT_HAS(t, cv_str_format(t->arena, "%s | %s", err.message, err.hint).data,
                          row->want + 1);
        } else if (CV_EXPECT_OK(t, status, &err)) {
            check_properties(t, properties, config_of(t, row->want));
        }
        cv_config_free(properties);
    }
}
