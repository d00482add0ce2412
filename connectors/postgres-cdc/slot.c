/* slot.c - creates and drops the slot, and checks that it has lost nothing. */
#include "connectors/postgres-cdc/slot.h"

#include "connectors/postgres-cdc/catalog.h"

#define FIRST_WITH_FAILOVER 170000
#define START_AFRESH                                                                               \
    "To read the tables again, reset the connector's offsets or set snapshot.mode=when_needed."

static const char inspect_sql[] =
    "SELECT current_setting('wal_level'), pg_is_in_recovery(), " SQL_LOG_END ","
    "  slot_name IS NOT NULL, database = current_database(), plugin,"
    "  confirmed_flush_lsn - '0/0', wal_status = 'lost',"
    "  EXISTS (SELECT FROM pg_publication WHERE pubname = $2)"
    " FROM (SELECT) one LEFT JOIN pg_replication_slots ON slot_name = $1";

static cv_status judge(const struct settings *settings, const PGresult *rows, struct slot *slot,
                       cv_error *err) {
    *slot = (struct slot){.exists = sql_flag(rows, 0, 3),
                          .is_lost = sql_flag(rows, 0, 7),
                          .on_standby = sql_flag(rows, 0, 1),
                          .has_publication = sql_flag(rows, 0, 8),
                          .confirmed = (uint64_t)sql_number(rows, 0, 6),
                          .log_end = (uint64_t)sql_number(rows, 0, 2)};
    if (!cv_str_is(sql_text(rows, 0, 0), "logical") && !slot->on_standby) {
        cv_fail(err, CV_ERR_CONFIG, "the server has wal_level=%s", PQgetvalue(rows, 0, 0));
        return cv_hint(err, "Set wal_level=logical in postgresql.conf, and restart PostgreSQL.");
    }
    if (slot->exists && (!sql_flag(rows, 0, 4) || !cv_str_is(sql_text(rows, 0, 5), "pgoutput"))) {
        cv_fail(err, CV_ERR_CONFIG, "replication slot %s %s%s", settings->slot.data,
                sql_flag(rows, 0, 4) ? "is not for pgoutput but for " : "is for another database",
                sql_flag(rows, 0, 4) ? PQgetvalue(rows, 0, 5) : "");
        return cv_hint(err, "Give this connector a slot.name of its own.");
    }
    if (slot->exists && !slot->is_lost && !slot->confirmed)
        return cv_fail(err, CV_ERR_RETRY, "replication slot %s is still being created",
                       settings->slot.data);
    return CV_OK;
}

cv_status slot_inspect(struct capture *capture, struct slot *slot, cv_error *err) {
    const char *names[] = {capture->settings->slot.data, capture->settings->publication.data};
    PGresult *rows;
    if (cv_pg_run(capture->db, inspect_sql, names, 2, &rows, err) != CV_OK)
        return err->status;
    cv_status status = judge(capture->settings, rows, slot, err);
    PQclear(rows);
    return status;
}

cv_status slot_check(struct capture *capture, const struct slot *slot, cv_error *err) {
    struct position *position = &capture->position;
    const char *name = capture->settings->slot.data;
    if (!slot->exists || slot->is_lost) {
        cv_fail(err, CV_ERR_FATAL, "replication slot %s %s, and with it the changes since %X/%X",
                name, slot->exists ? "was invalidated by the server" : "is gone",
                LSN_ARG(position->resume));
        return cv_hint(err, START_AFRESH);
    }
    if (position->resume > slot->log_end) { /* A standby may yet catch up. */
        cv_fail(err, slot->on_standby ? CV_ERR_RETRY : CV_ERR_FATAL,
                "the offset, %X/%X, lies beyond the end of the server's log, %X/%X",
                LSN_ARG(position->resume), LSN_ARG(slot->log_end));
        return cv_hint(err, "The database was restored, or is another one. " START_AFRESH);
    }
    if (slot->confirmed <= position->resume)
        return CV_OK;
    cv_fail(err, CV_ERR_FATAL,
            "replication slot %s is at %X/%X, ahead of the offset, %X/%X, and any changes between "
            "the two are gone",
            name, LSN_ARG(slot->confirmed), LSN_ARG(position->resume));
    if (capture->settings->mismatch < TRUST_SLOT)
        return cv_hint(err, "If there were none, as when an older Debezium moved an idle slot, set "
                            "offset.mismatch.strategy=trust_slot. " START_AFRESH);
    capture_warn(capture, "Carrying on, as offset.mismatch.strategy says: %s.", err->message);
    position->resume = slot->confirmed;
    position->sent.kind = MESSAGE_NONE;
    return CV_OK;
}

/* The name needs no escaping: validation allows only what PostgreSQL does. */
cv_status slot_create(struct capture *capture, struct slot *slot, cv_pg **holder,
                      cv_buffer *exported, cv_error *err) {
    const struct settings *settings = capture->settings;
    if (!(*holder = capture_connect_replication(capture, err)))
        return err->status;
    bool fails_over = settings->failover && !slot->on_standby &&
                      PQserverVersion(cv_pg_conn(*holder)) >= FIRST_WITH_FAILOVER;
    if (settings->failover && !fails_over)
        capture_warn(capture, "slot.failover needs a primary server of PostgreSQL 17 or later.");
    cv_arena *arena = cv_arena_new();
    cv_str sql = cv_str_format(arena, "CREATE_REPLICATION_SLOT \"%s\" LOGICAL pgoutput %s",
                               settings->slot.data,
                               fails_over ? "(SNAPSHOT 'export', FAILOVER)" : "EXPORT_SNAPSHOT");
    cv_task_set_waiting(capture->task, "open transactions to end, so that the slot can be created");
    PGresult *rows = sql_rows(*holder, arena, sql.data, NULL, 0, err);
    cv_task_set_waiting(capture->task, NULL);
    if (rows)
        cv_buffer_add(exported, sql_text(rows, 0, 2));
    cv_arena_free(arena);
    if (!rows)
        return cv_wrap(err, "could not create replication slot %s", settings->slot.data);
    cv_log(capture->task, CV_LOG_INFO, "Created replication slot %s", settings->slot.data);
    return slot_inspect(capture, slot, err);
}

cv_status slot_drop(struct capture *capture, cv_error *err) {
    const char *name = capture->settings->slot.data;
    cv_pg *pg = capture_connect_replication(capture, err);
    cv_buffer sql = {0};
    cv_buffer_printf(&sql, "DROP_REPLICATION_SLOT \"%s\" WAIT", name);
    cv_status status = pg ? cv_pg_run(pg, cv_buffer_cstr(&sql), NULL, 0, NULL, err) : err->status;
    cv_buffer_free(&sql);
    cv_pg_close(pg);
    return status == CV_OK ? CV_OK : cv_wrap(err, "could not drop replication slot %s", name);
}
