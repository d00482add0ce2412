/* tables.c - lists and filters tables, plans tasks, and watches for tables to come and go. */
#include "connectors/jdbc/source/tables.h"
#include "connectors/jdbc/source/options.h"
#include "connectors/jdbc/source/position.h"

#include <sys/param.h>

struct listing {
    cv_arena *arena;
    struct name *tables;
    size_t count;
};

struct watcher {
    struct options options;
    struct listing listing;
    int64_t looked_at;
};

static bool is_listed(cv_list list, const struct name *table, cv_arena *arena) {
    return name_is_listed(list, name_table(table)) ||
           name_is_listed(list, name_join(arena, table, false)) ||
           name_is_listed(list, name_join(arena, table, true));
}

static cv_status is_wanted(const struct options *options, const struct name *table, cv_str type,
                           cv_arena *arena, bool *wanted, cv_error *err) {
    cv_str full_name = name_join(arena, table, false);
    bool has_type = false, included, excluded;
    for (size_t i = 0; i < options->table_types.count; i++)
        has_type |= name_equal_in_any_case(options->table_types.items[i], type);
    if (match_any(options->includes, full_name, &included, err) != CV_OK ||
        match_any(options->excludes, full_name, &excluded, err) != CV_OK)
        return err->status;
    *wanted = has_type && (included || options->includes.count == 0) && !excluded &&
              (options->whitelist.count == 0 || is_listed(options->whitelist, table, arena)) &&
              !is_listed(options->blacklist, table, arena);
    return CV_OK;
}

static cv_status check_topics(const struct listing *listing, cv_error *err) {
    cv_cache *seen = cv_cache_new(0, NULL);
    const struct name *twin = NULL, *table = NULL;
    for (size_t i = 0; i < listing->count && !twin; i++) {
        table = &listing->tables[i];
        twin = cv_cache_get(seen, name_table(table));
        cv_cache_put(seen, name_table(table), &listing->tables[i]);
    }
    cv_cache_free(seen);
    if (!twin)
        return CV_OK;
    cv_fail(err, CV_ERR_CONFIG, "the tables %s and %s would go to the same topic",
            name_join(listing->arena, twin, false).data,
            name_join(listing->arena, table, false).data);
    return cv_hint(err, "Choose one with schema.pattern or table.whitelist.");
}

static cv_status list_tables(struct options *options, struct listing *listing, cv_error *err) {
    struct link *link = &options->link;
    struct grid all;
    if (link_open(link, err) != CV_OK)
        return err->status;
    cv_status status =
        link->db->driver->list(link->db, options->schema_pattern.data, listing->arena, &all, err);
    link_close(link);
    if (status != CV_OK)
        return cv_wrap(err, "could not list the tables");
    listing->tables = cv_arena_zero(listing->arena, all.rows, sizeof *listing->tables);
    for (size_t row = 0; row < all.rows; row++) {
        cv_str schema = grid_at(&all, row, TABLE_SCHEMA), name = grid_at(&all, row, TABLE_NAME);
        struct name table =
            schema.data ? (struct name){{schema, name}, 2} : (struct name){{name}, 1};
        bool wanted = false;
        if (is_wanted(options, &table, grid_at(&all, row, TABLE_TYPE), listing->arena, &wanted,
                      err))
            return err->status;
        if (wanted)
            listing->tables[listing->count++] = table;
    }
    return check_topics(listing, err);
}

/* Some of the tables, as the value of TABLES_KEY. */
static cv_str join_tables(const struct listing *listing, size_t start, size_t end) {
    cv_buffer text = {0};
    for (size_t i = start; i < end; i++)
        cv_buffer_printf(&text, "%s%s", i > start ? "," : "",
                         name_join(listing->arena, &listing->tables[i], true).data);
    cv_str joined = cv_str_copy(listing->arena, cv_buffer_str(&text));
    cv_buffer_free(&text);
    return joined;
}

/* A table that is named and absent is waited for, except in a single run. */
static cv_status check_whitelist(const struct watcher *self, cv_task *task, cv_error *err) {
    const struct listing *listing = &self->listing;
    cv_list whitelist = self->options.whitelist;
    cv_arena *arena = cv_arena_new();
    cv_status status = CV_OK;
    for (size_t i = 0; i < whitelist.count && status == CV_OK; i++) {
        size_t at = 0;
        for (; at < listing->count; at++, cv_arena_reset(arena))
            if (is_listed((cv_list){&whitelist.items[i], 1}, &listing->tables[at], arena))
                break;
        if (at < listing->count)
            continue;
        cv_fail(err, CV_ERR_CONFIG,
                "table.whitelist names \"%s\", but there is no such table among table.types",
                whitelist.items[i].data);
        if (cv_task_runs_once(task))
            status =
                cv_hint(err, "Correct it; letter case counts. A single run does not wait for it.");
        else
            cv_log(task, CV_LOG_WARN, "%s", err->message);
    }
    cv_arena_free(arena);
    return status;
}

static cv_status watcher_start(void *state, cv_task *task, cv_error *err) {
    struct watcher *self = state;
    struct options *options = &self->options;
    self->listing.arena = cv_arena_new();
    self->looked_at = cv_clock_ms();
    if (cv_settings_bind((cv_settings)CV_SETTINGS(option_rows), cv_task_config(task),
                         cv_task_arena(task), options, err) != CV_OK ||
        link_start(&options->link, task, err) != CV_OK)
        return err->status;
    if (options_query(options).size > 0)
        return CV_OK;
    if (list_tables(options, &self->listing, err) != CV_OK)
        return err->status;
    return check_whitelist(self, task, err);
}

/* With no tables there is still one task, to say so. */
static cv_status watcher_plan(void *state, cv_task *task, int max_tasks, cv_plan *plan,
                              cv_error *err) {
    const struct watcher *self = state;
    size_t count = self->listing.count, tasks = MAX(MIN(count, (size_t)max_tasks), 1);
    for (size_t i = 0, start = 0; i < tasks; i++) {
        size_t end = start + count / tasks + (i < count % tasks);
        cv_config *config = cv_plan_add(plan);
        cv_config_set(config, TABLES_KEY, join_tables(&self->listing, start, end).data);
        cv_config_set(config, "tables.fetched", "true");
        start = end;
    }
    return CV_OK;
}

static cv_status watcher_watch(void *state, cv_task *task, cv_error *err) {
    struct watcher *self = state;
    if (options_query(&self->options).size > 0 ||
        cv_clock_ms() - self->looked_at < self->options.table_poll_ms)
        return CV_OK;
    struct listing *known = &self->listing, found = {.arena = cv_arena_new()};
    cv_status status = list_tables(&self->options, &found, err);
    self->looked_at = cv_clock_ms();
    if (status != CV_OK) {
        cv_arena_free(found.arena);
        if (status == CV_ERR_RETRY) /* The tasks go on with the tables that they have. */
            cv_log(task, CV_LOG_WARN, "Could not look for new tables: %s", err->message);
        return status == CV_ERR_RETRY ? CV_OK : status;
    }
    bool same =
        cv_str_equal(join_tables(known, 0, known->count), join_tables(&found, 0, found.count));
    cv_arena_free(known->arena);
    *known = found;
    if (same)
        return CV_OK;
    cv_task_replan(task);
    return check_whitelist(self, task, err);
}

static void watcher_stop(void *state, cv_task *task) {
    struct watcher *self = state;
    cv_arena_free(self->listing.arena);
}

static cv_status alter_offsets(cv_task *task, const cv_offset *offsets, size_t count, bool *managed,
                               cv_error *err) {
    for (size_t i = 0; i < count; i++) {
        cv_value partition = offsets[i].partition;
        struct position position;
        if (position_from_offset(offsets[i].offset, &position, err) != CV_OK)
            return err->status;
        if (offsets[i].offset.type != CV_NULL && !cv_map_get(partition, cv_cstr("table")) &&
            !cv_map_get(partition, cv_cstr("query"))) {
            cv_fail(err, CV_ERR_CONFIG, "the partition names neither a table nor the query");
            return cv_hint(err,
                           "Give it as {\"protocol\": \"1\", \"table\": \"SCHEMA.NAME\"} or as "
                           "{\"query\": \"query\"}.");
        }
    }
    *managed = true;
    return CV_OK;
}

const cv_connector tables_connector = {
    .abi = CV_ABI(connector),
    .state_size = sizeof(struct watcher),
    .task_class = "io.confluent.connect.jdbc.source.JdbcSourceTask",
    .start = watcher_start,
    .plan = watcher_plan,
    .watch = watcher_watch,
    .alter_offsets = alter_offsets,
    .stop = watcher_stop,
};
