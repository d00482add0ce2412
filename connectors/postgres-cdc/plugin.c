/* plugin.c - the descriptor of Debezium's PostgresConnector, and the checks of its settings. */
#include "connectors/postgres-cdc/source.h"

#define LONGEST_SLOT_NAME 63
#define TRIAL_TIMEOUT_MS 3000

static void refuse(cv_task *task, const char *key, const cv_error *err) {
    cv_task_refuse(task, key, "%s%s%s", err->message, err->hint[0] ? ". " : "", err->hint);
}

static void check_names(const struct settings *settings, cv_task *task, cv_arena *arena) {
    cv_str slot = settings->slot, placeholder = settings->modes.placeholder;
    if (slot.size == 0 || slot.size > LONGEST_SLOT_NAME ||
        strspn(slot.data, "abcdefghijklmnopqrstuvwxyz0123456789_") != slot.size)
        cv_task_refuse(task, "slot.name", "it takes 1 to %d lower-case letters, digits and _",
                       LONGEST_SLOT_NAME);
    if (!cv_topic_is_valid(settings->prefix))
        cv_task_refuse(task, "topic.prefix", "it takes only letters, digits, dots, hyphens and _");
    if (!placeholder_decode(arena, &placeholder) || !cv_str_is_utf8(placeholder))
        cv_task_refuse(task, "unavailable.value.placeholder",
                       "after hex: come pairs of digits, which must spell UTF-8");
    for (size_t i = 0; i < settings->overridden.count; i++) {
        cv_str key = cv_str_concat(arena, cv_cstr(OVERRIDE_PREFIX), settings->overridden.items[i]);
        if (cv_cstr(cv_config_get(cv_task_config(task), key.data)).size == 0)
            cv_task_refuse(task, "snapshot.select.statement.overrides", "%s is not set", key.data);
    }
}

/* A refused login shows at once. An outage is no fault of the settings, so it does not. */
static void check_login(const struct settings *settings, cv_task *task, cv_arena *arena) {
    cv_pg_options options = capture_options(settings, arena);
    options.connect_timeout_ms = TRIAL_TIMEOUT_MS;
    cv_error err = {0};
    if (cv_task_number(task) == CV_NONE)
        cv_pg_close(cv_pg_open(task, &options, &err));
    if (err.status == CV_ERR_CONFIG)
        refuse(task, "database.hostname", &err);
}

static cv_status validate(const void *state, cv_task *task, cv_error *err) {
    const struct settings *settings = state;
    cv_arena *arena = cv_arena_new();
    struct selection selection;
    check_names(settings, task, arena);
    if (selection_init(&selection, settings, cv_task_config(task), arena, err) != CV_OK)
        refuse(task, selection.blamed, err);
    check_login(settings, task, arena);
    cv_arena_free(arena);
    return CV_OK;
}

static cv_status alter_offsets(cv_task *task, const cv_offset *offsets, size_t count, bool *managed,
                               cv_error *err) {
    cv_str prefix = cv_str_trim(cv_cstr(cv_config_get(cv_task_config(task), "topic.prefix")));
    for (size_t i = 0; i < count; i++) {
        struct position position;
        const cv_value *server = cv_map_get(offsets[i].partition, cv_cstr("server"));
        if (position_read(offsets[i].offset, &position, err) != CV_OK)
            return cv_hint(err, "Give it as {\"lsn\": NUMBER}.");
        if (position.phase != PHASE_NEW && (!server || offsets[i].partition.size != 1 ||
                                            !cv_value_equal(*server, cv_string(prefix))))
            return cv_fail(err, CV_ERR_CONFIG, "the partition must be {\"server\": \"%.*s\"}",
                           CV_STR_ARG(prefix));
    }
    return CV_OK; /* Not `managed`: the slot stays where it is. */
}

static cv_status capabilities(cv_task *task, uint32_t *flags, cv_error *err) {
    *flags = CV_EXACTLY_ONCE | CV_OWN_TRANSACTIONS;
    return CV_OK;
}

static const cv_connector connector = {
    .abi = CV_ABI(connector),
    .task_class = "io.debezium.connector.postgresql.PostgresConnectorTask",
    .alter_offsets = alter_offsets,
    .capabilities = capabilities,
};

cv_status cv_plugin_entry(cv_registry *registry, cv_error *err) {
    static const char *const aliases[] = {"io.debezium.connector.postgresql.PostgresConnector",
                                          NULL};
    cv_source source = {
        .plugin = {.abi = CV_ABI(source),
                   .name = "PostgresConnector",
                   .version = CV_DEBEZIUM_VERSION,
                   .aliases = aliases,
                   .settings = settings_table,
                   .state_size = sizeof(struct source),
                   .validate = validate},
        .connector = &connector,
        .start = source_start,
        .poll = source_poll,
        .committed = source_committed,
        .stop = source_stop,
        .begin_run = source_begin_run,
    };
    return cv_register(registry, &source.plugin, err);
}
