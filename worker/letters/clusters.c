/* clusters.c - swaps the settings in both layers, so that the rules on credentials still hold. */
#include "worker/letters/clusters.h"

#include "worker/base/keep.h"
#include "worker/unit/services.h"

static cv_str servers_of(const struct unit *unit, int role, cv_arena *arena) {
    struct unit_client settings = unit_client_settings(unit, role, "");
    cv_str servers = cv_cstr(client_setting(&settings.request, "bootstrap.servers"));
    servers = cv_str_copy(arena, cv_str_trim(servers));
    unit_client_free(&settings);
    return servers;
}

static bool is_about_connection(cv_str key) {
    return cv_str_is(key, "bootstrap.servers") || cv_str_is(key, "security.protocol") ||
           cv_str_starts_with(key, "sasl.") || cv_str_starts_with(key, "ssl.");
}

static void swap(cv_config *config, const char *first, const char *second, cv_arena *arena) {
    const char *prefixes[] = {first, second};
    cv_config *before[] = {cv_config_subset(config, first), cv_config_subset(config, second)};
    for (size_t side = 0; side < CV_COUNT(before); side++) {
        for (size_t i = 0; i < cv_config_count(before[side]); i++) {
            const char *key = cv_config_key_at(before[side], i);
            for (size_t k = 0; k < CV_COUNT(prefixes) && is_about_connection(cv_cstr(key)); k++)
                cv_config_set(config, cv_str_format(arena, "%s%s", prefixes[k], key).data,
                              cv_config_get(before[1 - k], key));
        }
    }
    cv_config_free(before[0]);
    cv_config_free(before[1]);
}

bool clusters_reverse(struct unit *unit, cv_arena *arena) {
    if (cv_str_equal(servers_of(unit, CV_CONSUMER, arena), servers_of(unit, CV_PRODUCER, arena)))
        return false;
    struct worker_config *worker = cv_arena_alloc(arena, sizeof *worker);
    *worker = *unit->worker;
    worker->all = keep_config(arena, cv_config_copy(worker->all));
    unit->worker = worker;
    swap(worker->all, "consumer.", "producer.", arena);
    swap(unit->config->resolved, client_override_prefix(CV_CONSUMER),
         client_override_prefix(CV_PRODUCER), arena);
    return true;
}
