/* unused.c - finds the keys of a configuration that nothing reads, and warns about them. */
#include "worker/config/unused.h"
#include "worker/base/spelling.h"
#include "worker/base/warnings.h"
#include "worker/config/files.h"
#include "worker/config/logging.h"

#include <stdlib.h>

enum { MAX_WARNINGS = 100 };

struct known {
    cv_config *names;   /* The values mean nothing. */
    cv_config *reasons; /* By prefix. */
};

struct known *known_new(void) {
    struct known *known = cv_alloc(1, sizeof *known);
    *known = (struct known){cv_config_new(), cv_config_new()};
    return known;
}

void known_free(struct known *known) {
    cv_config_free(known->names);
    cv_config_free(known->reasons);
    free(known);
}

void known_add(struct known *known, const char *prefix, const char *name) {
    char *key = cv_format("%s%s", prefix, name);
    cv_config_set(known->names, key, "");
    free(key);
}

void known_add_names(struct known *known, const char *prefix, const char *const *names) {
    for (; *names; names++)
        known_add(known, prefix, *names);
}

void known_add_table(struct known *known, const char *prefix, cv_settings settings) {
    for (size_t i = 0; i < settings.count; i++)
        known_add(known, prefix, cv_settings_at(settings, i).name);
}

void known_add_choice(struct known *known, const struct choice *choice) {
    known_add(known, "", choice->setting);
    known_add(known, choice->prefix, "plugin.version");
    if (choice->plugin)
        known_add_table(known, choice->prefix, choice->plugin->settings);
    else
        known_add(known, choice->prefix, ""); /* There is an error about its class instead. */
}

void known_explain(struct known *known, const char *prefix, const char *reason) {
    cv_config_set(known->reasons, prefix, reason);
}

/* What `table` has for `key`, or else for the longest of its prefixes that end with a dot. */
static const char *look_up(const cv_config *table, const char *key) {
    enum { LONGEST_PREFIX = 1000 };
    const char *found = cv_config_get(table, key);
    char *prefix = cv_strdup(cv_str_of(key, strnlen(key, LONGEST_PREFIX)));
    for (size_t size = strlen(prefix); size > 0 && !found; prefix[--size] = '\0')
        if (prefix[size - 1] == '.')
            found = cv_config_get(table, prefix);
    free(prefix);
    return found;
}

static char *advise(const struct known *known, const char *key) {
    const char *reason = look_up(known->reasons, key);
    if (reason && *reason)
        return cv_format(": %s", reason);
    const char **names = cv_alloc(cv_config_count(known->names) + 1, sizeof *names);
    size_t count = 0;
    for (size_t i = 0; i < cv_config_count(known->names); i++) {
        names[count] = cv_config_key_at(known->names, i);
        count += !cv_str_ends_with(cv_cstr(names[count]), ".");
    }
    const char *nearest = nearest_name(key, names, count);
    free((void *)names);
    return nearest ? cv_format(". Did you mean %s?", nearest) : cv_format(".");
}

void known_warn(const struct known *known, const cv_config *config, const char *owner,
                bool is_file) {
    size_t unused = 0;
    for (size_t i = 0; i < cv_config_count(config); i++) {
        const char *key = cv_config_key_at(config, i);
        if (look_up(known->names, key) || ++unused > MAX_WARNINGS)
            continue;
        char *place = is_file ? worker_file_locate(owner, key) : cv_format("%s", owner);
        char *advice = advise(known, key);
        warn_about(CONFIG_LOGGER, place, key, "the setting %.300s is not used%s", key, advice);
        free(advice);
        free(place);
    }
    if (unused > MAX_WARNINGS)
        warn_about(CONFIG_LOGGER, owner, "", "%zu more settings are not used.",
                   unused - MAX_WARNINGS);
}
