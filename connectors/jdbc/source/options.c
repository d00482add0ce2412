/* options.c - the source's settings, and the checks between them. */
#include "connectors/jdbc/source/options.h"

#include <culvert/regex.h>

#define ID_MAPPING "incrementing.column.mapping"
#define TIME_MAPPING "timestamp.columns.mapping"
#define BIND(key, field) CV_BIND(key, struct options, field)
#define UNUSED(key, kind) {.name = (key), .type = CV_SETTING_##kind, .doc = "Has no effect."}

const cv_setting option_rows[] = {
    LINK_SETTINGS(struct options),
    {BIND("mode", mode), .required = true, .importance = CV_HIGH,
     .choices = CV_CHOICES("bulk", "incrementing", "timestamp", "timestamp+incrementing"),
     .doc = "Send every row at each poll, or only those with a greater number or time."},
    {BIND("incrementing.column.name", id_column), .fallback = "", .importance = CV_MEDIUM,
     .doc = "An integer column that grows with each new row. By default, the first that the "
            "database numbers by itself."},
    {BIND("timestamp.column.name", time_columns), .fallback = "", .importance = CV_MEDIUM,
     .doc = "The columns that say when a row was last written. The first that is not null counts."},
    {BIND(ID_MAPPING, id_mapping), .fallback = "", .importance = CV_MEDIUM,
     .doc = "The incrementing column for each table, as REGEX:COLUMN."},
    {BIND(TIME_MAPPING, time_mapping), .fallback = "", .importance = CV_MEDIUM,
     .doc = "The timestamp columns for each table, as REGEX:[COLUMN|COLUMN]."},
    {BIND("validate.non.null", checks_nulls), .fallback = "true",
     .doc = "Refuse a table in which those columns may be null, since such rows are never sent."},
    {BIND("topic.prefix", prefix), .fallback = "", .importance = CV_HIGH,
     .doc = "Goes before a table's name to give its topic. For a query, the whole topic."},
    {BIND("table.whitelist", whitelist), .fallback = "", .repeats = true, .importance = CV_MEDIUM,
     .doc = "The tables to read, as NAME or SCHEMA.NAME. By default, all."},
    {BIND("table.blacklist", blacklist), .fallback = "", .repeats = true, .importance = CV_MEDIUM,
     .doc = "The tables not to read."},
    {BIND("table.include.list", includes), .fallback = "", .repeats = true, .importance = CV_MEDIUM,
     .doc = "Regular expressions for the tables to read, which match all of SCHEMA.NAME."},
    {BIND("table.exclude.list", excludes), .fallback = "", .repeats = true, .importance = CV_MEDIUM,
     .doc = "Regular expressions for the tables not to read."},
    {BIND("schema.pattern", schema_pattern), .fallback = "%", .importance = CV_HIGH,
     .doc = "The PostgreSQL schemas to look in, as a pattern for LIKE."},
    {BIND("table.types", table_types), .fallback = "TABLE", .repeats = true,
     .doc = "Any of TABLE, VIEW, PARTITIONED TABLE, MATERIALIZED VIEW and FOREIGN TABLE."},
    {BIND("query", query), .fallback = "", .importance = CV_MEDIUM,
     .doc = "A SELECT to read in place of tables. It may have a WHERE of its own."},
    {BIND("query.masked", masked_query), .secret = true, .importance = CV_MEDIUM,
     .doc = "The same, for a query that no error may quote."},
    {BIND("query.suffix", suffix), .fallback = "", .doc = "Goes at the end of each SELECT."},
    {BIND("query.retry.attempts", retries), .fallback = "-1",
     .doc = "How often to read again in an outage before the task restarts; -1 for no limit."},
    {BIND("poll.interval.ms", poll_ms), .fallback = "5000", .min = "0", .importance = CV_HIGH,
     .doc = "The pause after a table has been read."},
    {BIND("batch.max.rows", most_rows), .fallback = "1000", .min = "1",
     .doc = "The most rows to fetch at a time. Large rows are fetched in smaller numbers."},
    {BIND("table.poll.interval.ms", table_poll_ms), .fallback = "60000", .min = "0",
     .doc = "How often to look for new and dropped tables."},
    {BIND("timestamp.delay.interval.ms", delay_ms), .fallback = "0", .importance = CV_HIGH,
     .doc = "How old a row's timestamp must be before the row is sent."},
    {BIND("timestamp.initial", initial_time),
     .doc = "Where to start without an offset, in milliseconds since 1970; -1 for now. By default, "
            "at the oldest row."},
    {BIND("open.transactions.wait.ms", fence_ms), .fallback = "-1", .min = "-1",
     .doc = "How long new rows wait for open PostgreSQL transactions, which may commit earlier "
            "ones; -1 for no limit. With a limit, such rows can be missed. Not in Java, which "
            "never waits."},
    {BIND("timestamp.granularity", granularity), .fallback = "connect_logical",
     .choices =
         CV_CHOICES("connect_logical", "micros_long", "micros_string", "micros_iso_datetime_string",
                    "nanos_long", "nanos_string", "nanos_iso_datetime_string"),
     .doc = "The type of timestamps. The first is Connect's, in milliseconds."},
    {BIND("numeric.mapping", numeric_mapping),
     .choices = CV_CHOICES("none", "precision_only", "best_fit", "best_fit_eager_double"),
     .doc = "Which NUMERIC columns become integers or doubles, not decimals. By default, none."},
    {BIND("numeric.precision.mapping", maps_precision), .fallback = "false",
     .doc = "An old way to set numeric.mapping=precision_only."},
    UNUSED("catalog.pattern", STRING),
    UNUSED("transaction.isolation.mode", STRING),
    UNUSED("max.buffer.size", INT),
    UNUSED("poll.linger.ms", LONG),
};

cv_str options_query(const struct options *options) {
    cv_str query = options->masked_query.size > 0 ? options->masked_query : options->query;
    while (cv_str_ends_with(query, ";"))
        query = cv_str_trim(cv_str_of(query.data, query.size - 1));
    return query;
}

static cv_status match(cv_str pattern, cv_str text, bool *matches, cv_error *err) {
    cv_regex *regex = cv_regex_new(pattern, err);
    cv_status status = regex ? cv_regex_matches(regex, text, matches, err) : err->status;
    cv_regex_free(regex);
    return status;
}

cv_status match_any(cv_list patterns, cv_str text, bool *matches, cv_error *err) {
    *matches = false;
    for (size_t i = 0; i < patterns.count; i++) {
        bool found = false;
        if (match(patterns.items[i], text, &found, err) != CV_OK)
            return err->status;
        *matches |= found;
    }
    return CV_OK;
}

static cv_status read_entry(cv_str entry, bool several, cv_arena *arena, cv_str *pattern,
                            cv_list *columns, cv_error *err) {
    const char *colon = strrchr(entry.data, ':');
    cv_str rest = cv_str_trim(cv_cstr(colon ? colon + 1 : ""));
    bool is_sound = !several || (cv_str_starts_with(rest, "[") && cv_str_ends_with(rest, "]"));
    if (several && is_sound)
        rest = cv_str_of(rest.data + 1, rest.size - 2);
    cv_str *names = cv_arena_alloc(arena, (rest.size + 1) * sizeof *names), name;
    *columns = (cv_list){names, 0};
    while (cv_str_split(&rest, several ? '|' : '\0', &name)) {
        names[columns->count] = cv_str_copy(arena, cv_str_trim(name));
        is_sound &= names[columns->count++].size > 0;
    }
    if (!colon || !is_sound)
        return cv_fail(err, CV_ERR_CONFIG, "\"%s\" is not of the form %s", entry.data,
                       several ? "REGEX:[COLUMN|COLUMN]" : "REGEX:COLUMN");
    *pattern = cv_str_trim(cv_str_of(entry.data, (size_t)(colon - entry.data)));
    return CV_OK;
}

static cv_status look_up(cv_list mapping, bool several, cv_str table, cv_arena *arena,
                         cv_list *columns, size_t *found, cv_error *err) {
    *found = 0;
    for (size_t i = 0; i < mapping.count; i++) {
        cv_str pattern = {0};
        cv_list names;
        bool matches = false;
        if (read_entry(mapping.items[i], several, arena, &pattern, &names, err) != CV_OK ||
            match(pattern, table, &matches, err) != CV_OK)
            return err->status;
        *columns = matches ? names : *columns;
        *found += matches;
    }
    return CV_OK;
}

static cv_status map_columns(cv_list mapping, bool several, cv_str table, cv_arena *arena,
                             cv_list *columns, cv_error *err) {
    size_t found;
    if (mapping.count == 0 || !table.data)
        return CV_OK;
    if (look_up(mapping, several, table, arena, columns, &found, err) != CV_OK)
        return err->status;
    if (found != 1)
        return cv_fail(err, CV_ERR_CONFIG, "it matches %zu entries of %s, and must match one",
                       found, several ? TIME_MAPPING : ID_MAPPING);
    return CV_OK;
}

cv_status options_columns(const struct options *options, cv_str table, cv_arena *arena, cv_str *id,
                          cv_list *times, cv_error *err) {
    cv_list ids = {&options->id_column, 1};
    *times = options->mode & BY_TIME ? options->time_columns : (cv_list){0};
    if ((options->mode & BY_ID &&
         map_columns(options->id_mapping, false, table, arena, &ids, err)) ||
        (options->mode & BY_TIME &&
         map_columns(options->time_mapping, true, table, arena, times, err)))
        return err->status;
    *id = ids.items[0];
    return CV_OK;
}

/* Matching any text compiles every expression. */
static void check_patterns(const struct options *options, cv_task *task) {
    cv_arena *arena = cv_task_arena(task);
    cv_str text = cv_cstr("");
    cv_list columns = {0};
    cv_error err;
    size_t found;
    bool matches;
    if (match_any(options->includes, text, &matches, &err) != CV_OK)
        refuse_setting(task, "table.include.list", &err);
    if (match_any(options->excludes, text, &matches, &err) != CV_OK)
        refuse_setting(task, "table.exclude.list", &err);
    if (look_up(options->id_mapping, false, text, arena, &columns, &found, &err) != CV_OK)
        refuse_setting(task, ID_MAPPING, &err);
    if (look_up(options->time_mapping, true, text, arena, &columns, &found, &err) != CV_OK)
        refuse_setting(task, TIME_MAPPING, &err);
}

static void check_tables(const struct options *options, cv_task *task) {
    bool has_query = options_query(options).size > 0;
    int ways = has_query + (options->whitelist.count > 0) + (options->blacklist.count > 0) +
               (options->includes.count + options->excludes.count > 0);
    if (ways > 1)
        cv_task_refuse(task,
                       has_query                      ? "query"
                       : options->whitelist.count > 0 ? "table.whitelist"
                                                      : "table.blacklist",
                       "set only one of query, table.whitelist, table.blacklist, and "
                       "table.include.list with table.exclude.list");
    if (options->query.size > 0 && options->masked_query.size > 0)
        cv_task_refuse(task, "query.masked", "query is set too");
    cv_str topic =
        cv_str_concat(cv_task_arena(task), options->prefix, cv_cstr(has_query ? "" : "t"));
    if (!cv_topic_is_valid(topic))
        cv_task_refuse(task, "topic.prefix", "\"%s\" is not %s", options->prefix.data,
                       has_query ? "a valid topic for the query" : "the start of a valid topic");
}

static void check_mode(const struct options *options, cv_task *task) {
    bool has_query = options_query(options).size > 0, limits = false;
    int64_t millis;
    cv_error err;
    if (options->mode & BY_ID && has_query && options->id_column.size == 0)
        cv_task_refuse(task, "incrementing.column.name", "a query in this mode needs it");
    if (options->mode & BY_TIME && options->time_columns.count == 0 &&
        (has_query || options->time_mapping.count == 0))
        cv_task_refuse(task, "timestamp.column.name", "this mode needs it");
    if (options->initial_time.size > 0 && !cv_str_to_int64(options->initial_time, &millis))
        cv_task_refuse(task, "timestamp.initial", "it is not a number of milliseconds");
    match(cv_cstr("(?is)(?!.*\\bwith\\s+ties\\b).*\\b(limit|fetch)\\b.*"), options->suffix, &limits,
          &err);
    if (options->mode == BY_TIME && limits)
        cv_task_refuse(task, "query.suffix",
                       "a limit would lose rows that share a timestamp with the last one read. Use "
                       "FETCH FIRST n ROWS WITH TIES, or mode=timestamp+incrementing.");
}

cv_status options_validate(const void *state, cv_task *task, cv_error *err) {
    const struct options *options = state;
    link_validate(&options->link, task);
    check_patterns(options, task);
    check_tables(options, task);
    check_mode(options, task);
    return CV_OK;
}
