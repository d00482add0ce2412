/* options.h - the source's settings. */
#ifndef CONNECTORS_JDBC_SOURCE_OPTIONS_H
#define CONNECTORS_JDBC_SOURCE_OPTIONS_H

#include "connectors/jdbc/link.h"

/* In the order of the setting's choices, so that the last is both of the others. */
enum { BULK, BY_ID = 1 << 0, BY_TIME = 1 << 1 };

struct options {
    struct link link;
    int32_t mode;
    cv_str id_column;
    cv_list time_columns, id_mapping, time_mapping;
    cv_list whitelist, blacklist, includes, excludes, table_types;
    cv_str schema_pattern, query, masked_query, suffix, prefix, initial_time;
    int32_t poll_ms, most_rows, retries, numeric_mapping, granularity;
    int64_t table_poll_ms, delay_ms, fence_ms;
    bool maps_precision, checks_nulls;
};

#define OPTION_COUNT 41
extern const cv_setting option_rows[OPTION_COUNT];

cv_status options_validate(const void *state, cv_task *task, cv_error *err);
/* Without a final semicolon; empty when tables are read. */
cv_str options_query(const struct options *options);
/* Whether any of the regular expressions matches all of `text`. */
cv_status match_any(cv_list patterns, cv_str text, bool *matches, cv_error *err);
/* The columns that order a table, given with its schema, or the query when `table` is null. */
cv_status options_columns(const struct options *options, cv_str table, cv_arena *arena, cv_str *id,
                          cv_list *times, cv_error *err);

#endif
