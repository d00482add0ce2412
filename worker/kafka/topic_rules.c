/* topic_rules.c - reads topic.creation.*, and finds the group that a new topic belongs to. */
#include "worker/kafka/topic_rules.h"

#include "worker/base/keep.h"
#include <culvert/regex.h>

#define PREFIX "topic.creation."

struct patterns {
    cv_regex **items;
    size_t count;
};

struct group {
    struct patterns include, exclude;
    struct new_topic spec;
};

struct topic_rules {
    cv_arena *arena;
    struct group fallback, *groups;
    size_t count;
};

struct reader {
    const cv_config *connector;
    cv_arena *arena;
    cv_error *err;
};

static void release_regex(void *regex) { cv_regex_free(regex); }

static const char *key_of(const struct reader *in, const char *group, const char *name) {
    return cv_str_format(in->arena, PREFIX "%s.%s", group, name).data;
}

static cv_status read_list(const struct reader *in, const char *key, cv_list *list) {
    cv_setting row = {.name = key, .type = CV_SETTING_LIST, .bound_at = 1, .repeats = true};
    *list = (cv_list){0};
    return cv_setting_bind(&row, cv_config_get(in->connector, key), in->arena, list, in->err);
}

static cv_status read_patterns(const struct reader *in, const char *key, struct patterns *out) {
    cv_list list;
    if (read_list(in, key, &list) != CV_OK)
        return in->err->status;
    out->items = cv_arena_zero(in->arena, list.count, sizeof(cv_regex *));
    for (; out->count < list.count; out->count++) {
        cv_regex *regex = cv_regex_new(list.items[out->count], in->err);
        if (!regex)
            return cv_wrap(in->err, "%s", key);
        cv_arena_defer(in->arena, release_regex, regex);
        out->items[out->count] = regex;
    }
    return CV_OK;
}

/* Leaves `count` alone when the key is unset. 0 means that there is nothing to inherit. */
static cv_status read_count(const struct reader *in, const char *key, const char *max,
                            int32_t *count) {
    const char *value = cv_config_get(in->connector, key);
    if (!value && *count != 0)
        return CV_OK;
    cv_setting row = {
        .name = key, .type = CV_SETTING_INT, .bound_at = 1, .max = max, .required = true};
    if (cv_setting_bind(&row, value, in->arena, count, in->err) == CV_OK) {
        if (*count > 0 || *count == -1)
            return CV_OK;
        cv_fail(in->err, CV_ERR_CONFIG,
                "Invalid value %d for configuration %s: Value must be positive or -1", *count, key);
    }
    return cv_hint(in->err, "Set it to a number, or to -1 for the broker's default.");
}

static cv_status read_group(const struct reader *in, const char *name, struct group *group) {
    static const char *const own_keys[] = {"include", "exclude", "partitions",
                                           "replication.factor"};
    cv_config *settings =
        keep_config(in->arena, cv_config_subset(in->connector, key_of(in, name, "")));
    for (size_t i = 0; i < CV_COUNT(own_keys); i++)
        cv_config_set(settings, own_keys[i], NULL);
    group->spec.settings = settings;
    if (read_count(in, key_of(in, name, "replication.factor"), "32767",
                   &group->spec.replication_factor) != CV_OK ||
        read_count(in, key_of(in, name, "partitions"), NULL, &group->spec.partitions) != CV_OK ||
        read_patterns(in, key_of(in, name, "include"), &group->include) != CV_OK)
        return in->err->status;
    return read_patterns(in, key_of(in, name, "exclude"), &group->exclude);
}

static cv_status read_rules(const struct reader *in, struct topic_rules *rules) {
    cv_list names;
    if (read_group(in, "default", &rules->fallback) != CV_OK ||
        read_list(in, PREFIX "groups", &names) != CV_OK)
        return in->err->status;
    rules->groups = cv_arena_zero(in->arena, names.count, sizeof *rules->groups);
    for (size_t i = 0; i < names.count; i++) {
        if (names.items[i].size == 0 || cv_str_is(names.items[i], "default"))
            continue; /* The default group comes last, wherever it is listed. */
        struct group *group = &rules->groups[rules->count++];
        group->spec = rules->fallback.spec;
        if (read_group(in, names.items[i].data, group) != CV_OK)
            return in->err->status;
    }
    return CV_OK;
}

cv_status topic_rules_new(const cv_config *connector, struct topic_rules **rules, cv_error *err) {
    cv_config *own = cv_config_subset(connector, PREFIX);
    bool wanted = cv_config_count(own) > 0;
    cv_config_free(own);
    *rules = NULL;
    if (!wanted)
        return CV_OK;
    struct reader in = {connector, cv_arena_new(), err};
    struct topic_rules *made = cv_arena_zero(in.arena, 1, sizeof *made);
    made->arena = in.arena;
    if (read_rules(&in, made) != CV_OK) {
        topic_rules_free(made);
        return err->status;
    }
    *rules = made;
    return CV_OK;
}

void topic_rules_free(struct topic_rules *rules) {
    if (rules)
        cv_arena_free(rules->arena);
}

static cv_status any_matches(const struct patterns *patterns, const char *topic, bool *matches,
                             cv_error *err) {
    *matches = false;
    for (size_t i = 0; i < patterns->count && !*matches; i++)
        if (cv_regex_matches(patterns->items[i], cv_cstr(topic), matches, err) != CV_OK)
            return cv_fail(err, CV_ERR_CONFIG, "a pattern under " PREFIX "*: %s", err->message);
    return CV_OK;
}

cv_status topic_rules_match(struct topic_rules *rules, const char *topic,
                            const struct new_topic **spec, cv_error *err) {
    *spec = &rules->fallback.spec;
    for (size_t i = 0; i < rules->count; i++) {
        bool included, excluded;
        if (any_matches(&rules->groups[i].include, topic, &included, err) != CV_OK ||
            any_matches(&rules->groups[i].exclude, topic, &excluded, err) != CV_OK)
            return err->status;
        if (included && !excluded) {
            *spec = &rules->groups[i].spec;
            break;
        }
    }
    return CV_OK;
}
