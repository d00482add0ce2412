/* settings.h - the connector's settings, under Debezium's names. */
#ifndef CDC_SETTINGS_H
#define CDC_SETTINGS_H

#include "connectors/postgres-cdc/values/codec.h"

#include <culvert/config.h>

/* Each in the order of its setting's choices. */
enum {
    SNAPSHOT_INITIAL,
    SNAPSHOT_INITIAL_ONLY,
    SNAPSHOT_ALWAYS,
    SNAPSHOT_WHEN_NEEDED,
    SNAPSHOT_NO_DATA,
    SNAPSHOT_NEVER,
};
enum { PUBLISH_UNSET = -1, PUBLISH_ALL, PUBLISH_FILTERED, PUBLISH_NO_TABLES, PUBLISH_DISABLED };
enum { NO_VALIDATION, TRUST_OFFSET, TRUST_SLOT, TRUST_GREATER };
enum { FLUSH_CONNECTOR, FLUSH_CONNECTOR_AND_DRIVER, FLUSH_MANUAL };
enum { MISFIT_WARN, MISFIT_SKIP, MISFIT_FAIL };

struct settings {
    cv_str host, port, user, password, database, initial_statements;
    cv_str ssl_mode, ssl_root_cert, ssl_cert, ssl_key, ssl_password;
    int32_t max_retries, retry_wait_ms;

    cv_str slot, stream_options, publication;
    int32_t publish, mismatch, flush, status_interval_ms;
    bool via_root, drop_slot, failover, flushes;

    int32_t snapshot, chunk_rows;
    cv_list overridden, signal_tables;

    cv_str prefix, delimiter, transaction_topic, heartbeat_prefix, heartbeat_topic;
    cv_str heartbeat_query, key_columns;
    cv_list skipped;
    int32_t heartbeat_ms, schema_names, field_names, misfit;
    bool tombstones, headers, transactions, skip_unchanged;
    struct modes modes;
};

#define OVERRIDE_PREFIX "snapshot.select.statement.overrides."

extern const cv_settings settings_table;

/* Whether skipped.operations has this one: c, u, d or t. */
bool settings_skip(const struct settings *settings, char operation);

#endif
