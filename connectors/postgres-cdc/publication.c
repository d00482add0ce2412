/* publication.c - creates the publication, and says which captured tables it leaves out. */
#include "connectors/postgres-cdc/catalog.h"
#include "connectors/postgres-cdc/slot.h"

struct job {
    struct capture *capture;
    const struct settings *settings;
    cv_arena *arena;
    struct listings tables;
    bool exists;
    cv_buffer sql;
};

static const char *const operations[] = {"insert", "update", "delete", "truncate"};
#define LETTERS "cudt" /* The same, in skipped.operations. */

/* Once such a table is published, the application's own UPDATE and DELETE on it fail. */
static const char without_identity_sql[] =
    "SELECT string_agg(oid::regclass::text, ', ' ORDER BY relname) FROM pg_class c"
    " WHERE relkind = 'r' AND relpersistence = 'p' AND oid >= 16384 AND relreplident <> 'f'"
    "  AND ($1::oid[] IS NULL OR oid = ANY ($1))"
    "  AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indimmediate AND"
    "   CASE relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END)";

static const char *oids_of(struct job *job) {
    cv_buffer list = {0};
    for (size_t i = 0; i < job->tables.count; i++)
        cv_buffer_printf(&list, "%s%u", i ? "," : "", job->tables.items[i].oid);
    const char *oids = cv_str_format(job->arena, "{%s}", cv_buffer_cstr(&list)).data;
    cv_buffer_free(&list);
    return oids;
}

static cv_status check_identities(struct job *job, cv_error *err) {
    if (settings_skip(job->settings, 'u') && settings_skip(job->settings, 'd'))
        return CV_OK;
    const char *oids = job->settings->publish == PUBLISH_FILTERED ? oids_of(job) : NULL;
    PGresult *rows = sql_rows(job->capture->db, job->arena, without_identity_sql, &oids, 1, err);
    if (!rows || PQgetisnull(rows, 0, 0))
        return rows ? CV_OK : err->status;
    cv_fail(err, CV_ERR_CONFIG,
            "PostgreSQL refuses UPDATE and DELETE on a published table with no replica identity, "
            "and these have none: %.700s",
            PQgetvalue(rows, 0, 0));
    if (job->settings->publish == PUBLISH_UNSET)
        return cv_hint(err, "Set publication.autocreate.mode=filtered to publish only the captured "
                            "tables, or all_tables to go ahead. Or give each table a primary key "
                            "or REPLICA IDENTITY FULL.");
    capture_warn(job->capture, "%s.", err->message);
    return CV_OK;
}

static bool is_left_out(const struct listing *table) {
    return table->has_topic && !table->is_published;
}

static bool is_to_be_added(const struct job *job, const struct listing *table) {
    return table->is_logged && (!job->exists || (is_left_out(table) && !table->is_member));
}

static cv_status add_tables(struct job *job, cv_error *err) {
    size_t count = 0;
    for (size_t i = 0; i < job->tables.count; i++)
        if (is_to_be_added(job, &job->tables.items[i]))
            cv_buffer_printf(&job->sql, "%s%s", count++ ? ", " : " TABLE ",
                             job->tables.items[i].reference.data);
    if (count > 0)
        return CV_OK;
    cv_fail(err, CV_ERR_CONFIG, "the settings capture no table that can be published");
    return cv_hint(err, "Each pattern in table.include.list must match all of schema.table.");
}

static void add_options(struct job *job) {
    bool is_given = cv_config_get(cv_task_config(job->capture->task), "skipped.operations") != NULL;
    cv_buffer_printf(&job->sql, " WITH (publish_via_partition_root = %s, publish = '",
                     job->settings->via_root ? "true" : "false");
    for (size_t i = 0, count = 0; i < CV_COUNT(operations); i++)
        if (!is_given || !settings_skip(job->settings, LETTERS[i]))
            cv_buffer_printf(&job->sql, "%s%s", count++ ? "," : "", operations[i]);
    cv_buffer_add_cstr(&job->sql, "')");
}

/* No table is ever taken out: another connector may be reading the same publication. */
static cv_status publish(struct job *job, cv_error *err) {
    bool exists = job->exists;
    int32_t mode = job->settings->publish;
    cv_buffer_add_cstr(&job->sql, exists ? "ALTER PUBLICATION " : "CREATE PUBLICATION ");
    cv_pg_quote_name(&job->sql, job->settings->publication);
    if (mode != PUBLISH_NO_TABLES)
        cv_buffer_add_cstr(&job->sql, exists                     ? " ADD"
                                      : mode == PUBLISH_FILTERED ? " FOR"
                                                                 : " FOR ALL TABLES");
    if ((mode == PUBLISH_FILTERED && add_tables(job, err) != CV_OK) ||
        (mode != PUBLISH_NO_TABLES && check_identities(job, err) != CV_OK))
        return err->status;
    if (!exists)
        add_options(job);
    if (cv_pg_run(job->capture->db, cv_buffer_cstr(&job->sql), NULL, 0, NULL, err) == CV_OK)
        return catalog_list(job->capture, job->arena, &job->tables, err);
    cv_str state = cv_cstr(cv_pg_sqlstate(job->capture->db));
    if (cv_str_is(state, "23505") || cv_str_is(state, "42710")) /* Another one just did. */
        err->status = CV_ERR_RETRY;
    if (err->status == CV_ERR_CONFIG)
        cv_hint(err, "Have a superuser, or the tables' owner, run: %s", cv_buffer_cstr(&job->sql));
    return err->status;
}

static cv_status review(struct job *job, const PGresult *rows, cv_error *err) {
    for (int i = 0; i < (int)CV_COUNT(operations); i++)
        if (!sql_flag(rows, 0, 1 + i) && !settings_skip(job->settings, LETTERS[i]))
            capture_warn(job->capture,
                         "No %s will arrive, as publication %s does not publish that operation. "
                         "Alter it, or add %c to skipped.operations.",
                         operations[i], job->settings->publication.data, LETTERS[i]);
    bool lacks_one = false;
    for (size_t i = 0; i < job->tables.count; i++)
        lacks_one |= is_to_be_added(job, &job->tables.items[i]);
    return job->settings->publish == PUBLISH_FILTERED && lacks_one && !sql_flag(rows, 0, 0)
               ? publish(job, err)
               : CV_OK;
}

static cv_status settle(struct job *job, bool resuming, cv_error *err) {
    static const char sql[] = "SELECT puballtables, pubinsert, pubupdate, pubdelete, pubtruncate"
                              " FROM pg_publication WHERE pubname = $1";
    PGresult *rows =
        sql_rows(job->capture->db, job->arena, sql, &job->settings->publication.data, 1, err);
    if (!rows)
        return err->status;
    if ((job->exists = PQntuples(rows) > 0))
        return review(job, rows, err);
    if (!resuming && job->settings->publish != PUBLISH_DISABLED)
        return publish(job, err);
    cv_fail(err, CV_ERR_CONFIG, "it does not exist");
    return cv_hint(err, resuming ? "A new one would miss the changes since the offset. Correct "
                                   "publication.name, or drop the slot and reset the offsets."
                                 : "Create it, or change publication.autocreate.mode.");
}

static void warn_of_gaps(struct job *job) {
    if (job->tables.count == 0)
        capture_warn(job->capture, "The settings capture no table yet. Each pattern in "
                                   "table.include.list must match all of schema.table.");
    for (size_t i = 0; i < job->tables.count; i++)
        if (is_left_out(&job->tables.items[i]))
            capture_warn(job->capture,
                         "No changes to table %s will arrive, as publication %s does not have it "
                         "under that name. For a partitioned table, capture its partitions or "
                         "publish via its root.",
                         job->tables.items[i].title.data, job->settings->publication.data);
}

cv_status publication_prepare(struct capture *capture, bool resuming, cv_error *err) {
    struct job job = {.capture = capture, .settings = capture->settings, .arena = cv_arena_new()};
    cv_status status = catalog_list(capture, job.arena, &job.tables, err);
    if (status == CV_OK && (status = settle(&job, resuming, err)) != CV_OK)
        cv_wrap(err, "could not set up publication %s", job.settings->publication.data);
    if (status == CV_OK)
        warn_of_gaps(&job);
    cv_buffer_free(&job.sql);
    cv_arena_free(job.arena);
    return status;
}
