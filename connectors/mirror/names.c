/* names.c - Java's two replication policies, and its filters. */
#include "connectors/mirror/names.h"

static void release_regex(void *regex) { cv_regex_free(regex); }

static cv_status compile(cv_list patterns, cv_arena *arena, cv_regex **regex, cv_error *err) {
    *regex = NULL;
    if (patterns.count == 0)
        return CV_OK;
    cv_buffer any = {0};
    for (size_t i = 0; i < patterns.count; i++)
        cv_buffer_printf(&any, "%s%s", i ? "|" : "", patterns.items[i].data);
    *regex = cv_regex_new(cv_buffer_str(&any), err);
    cv_buffer_free(&any);
    if (!*regex)
        return err->status;
    cv_arena_defer(arena, release_regex, *regex);
    return CV_OK;
}

cv_status filter_init(struct filter *filter, cv_list included, cv_list excluded, cv_arena *arena,
                      cv_error *err) {
    if (compile(included, arena, &filter->included, err) != CV_OK)
        return err->status;
    return compile(excluded, arena, &filter->excluded, err);
}

/* Only a pattern that backtracks without end fails, and that is one which finds no match. */
static bool matches(cv_regex *regex, cv_str name) {
    bool matched = false;
    cv_error err;
    return regex && cv_regex_matches(regex, name, &matched, &err) == CV_OK && matched;
}

bool filter_passes(const struct filter *filter, cv_str name) {
    return matches(filter->included, name) && !matches(filter->excluded, name);
}

/* Heartbeats get an alias under either policy, since their names record the route. */
static bool keeps_name(const struct settings *settings, cv_str topic) {
    return settings->policy == IDENTITY_POLICY && !cv_str_ends_with(topic, HEARTBEATS);
}

cv_str name_of_copy(const struct settings *settings, cv_str topic, cv_arena *arena) {
    if (keeps_name(settings, topic))
        return cv_str_copy(arena, topic);
    return cv_str_format(arena, "%s%s%.*s", settings->source_alias.data, settings->separator.data,
                         CV_STR_ARG(topic));
}

static const char *internal_separator(const struct settings *settings) {
    return settings->separator_in_internal_topics ? settings->separator.data : ".";
}

/* It is named after the cluster that it is not on. */
cv_str name_of_syncs(const struct settings *settings, cv_arena *arena) {
    const char *separator = internal_separator(settings);
    cv_str other =
        settings->syncs_cluster == SOURCE ? settings->target_alias : settings->source_alias;
    return cv_str_format(arena, "mm2-offset-syncs%s%s%sinternal", separator, other.data, separator);
}

cv_str name_of_checkpoints(const struct settings *settings, cv_arena *arena) {
    const char *separator = internal_separator(settings);
    return cv_str_format(arena, "%s%scheckpoints%sinternal", settings->source_alias.data, separator,
                         separator);
}

/* Moves the first alias off the name of a copy. False for a name that has none. */
static bool take_alias(const struct settings *settings, cv_str *topic, cv_str *alias) {
    cv_str separator = settings->separator;
    if (separator.size == 0 || keeps_name(settings, *topic))
        return false;
    const char *found = memmem(topic->data, topic->size, separator.data, separator.size);
    if (!found)
        return false;
    *alias = cv_str_of(topic->data, found - topic->data);
    *topic = cv_str_of(found + separator.size, topic->size - alias->size - separator.size);
    return topic->size > 0;
}

static bool drop_suffix(cv_str *name, const char *suffix) {
    bool has_it = cv_str_ends_with(*name, suffix);
    name->size -= has_it ? strlen(suffix) : 0;
    return has_it;
}

static bool is_internal(const struct settings *settings, cv_str topic) {
    const char *separator = internal_separator(settings);
    if (cv_str_starts_with(topic, "__") || cv_str_starts_with(topic, "."))
        return true;
    return drop_suffix(&topic, "internal") && drop_suffix(&topic, separator) &&
           (cv_str_starts_with(topic, "mm2") ||
            (drop_suffix(&topic, "checkpoints") && drop_suffix(&topic, separator)));
}

bool name_is_mirrored(const struct settings *settings, const struct filter *topics, cv_str topic) {
    cv_str original = topic, alias;
    while (take_alias(settings, &original, &alias))
        if (cv_str_equal(alias, settings->target_alias))
            return false;
    return !is_internal(settings, topic) &&
           ((settings->copy_heartbeats && cv_str_is(original, HEARTBEATS)) ||
            filter_passes(topics, topic));
}
