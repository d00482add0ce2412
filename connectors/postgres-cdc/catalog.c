/* catalog.c - queries of the system catalogs. */
#include "connectors/postgres-cdc/catalog.h"

#include <stdlib.h>

static const char list_sql[] =
    "SELECT c.oid, n.nspname, c.relname, c.relkind = 'p', c.relpersistence = 'p',"
    "  (n.nspname, c.relname) IN (SELECT schemaname, tablename FROM pg_publication_tables"
    "    WHERE pubname = $1),"
    "  (SELECT min(inhparent) FROM pg_inherits WHERE inhrelid = c.oid AND c.relispartition),"
    "  coalesce((SELECT pubviaroot FROM pg_publication WHERE pubname = $1), $2),"
    "  c.oid IN (SELECT prrelid FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid"
    "    WHERE pubname = $1)"
    " FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace"
    " WHERE c.relkind IN ('r', 'p') AND c.relpersistence <> 't'"
    "  AND n.nspname NOT IN ('pg_catalog', 'information_schema')";

struct candidate {
    struct listing listing;
    uint32_t parent;
    bool is_captured;
    ptrdiff_t rank;
};

static int by_rank(const void *first, const void *second) {
    const struct candidate *a = first, *b = second;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    int order = strcmp(a->listing.schema.data, b->listing.schema.data);
    return order ? order : strcmp(a->listing.name.data, b->listing.name.data);
}

static struct candidate read_candidate(struct selection *selection, cv_arena *arena,
                                       const PGresult *rows, int row) {
    struct listing table = {.oid = sql_number(rows, row, 0),
                            .schema = sql_text(rows, row, 1),
                            .name = sql_text(rows, row, 2),
                            .is_logged = sql_flag(rows, row, 4),
                            .is_published = sql_flag(rows, row, 5),
                            .is_member = sql_flag(rows, row, 8),
                            .has_topic = true};
    table.title = cv_str_format(arena, "%s.%s", table.schema.data, table.name.data);
    cv_buffer reference = {0};
    cv_buffer_add_cstr(&reference, sql_flag(rows, row, 3) ? "" : "ONLY ");
    cv_pg_quote_name(&reference, table.schema);
    cv_buffer_add_byte(&reference, '.');
    cv_pg_quote_name(&reference, table.name);
    table.reference = cv_str_copy(arena, cv_buffer_str(&reference));
    cv_buffer_free(&reference);
    return (struct candidate){
        .listing = table,
        .parent = sql_number(rows, row, 6),
        .is_captured = selection_captures(selection, table.schema, table.title),
        .rank = selection_find(selection, &selection->tables.include, table.title)};
}

/* Where a partition and a table above it are both captured, the stream names only one. */
static void settle_partitions(struct candidate *all, size_t count, bool via_root) {
    cv_cache *by_oid = cv_cache_new(1, NULL);
    for (size_t i = 0; i < count; i++)
        cv_cache_put_id(by_oid, all[i].listing.oid, &all[i]);
    for (struct candidate *part = all; part < all + count; part++)
        for (struct candidate *above = part;
             part->is_captured && (above = cv_cache_get_id(by_oid, above->parent));)
            if (above->is_captured)
                (via_root ? part : above)->listing.has_topic = false;
    cv_cache_free(by_oid);
}

cv_status catalog_list(struct capture *capture, cv_arena *arena, struct listings *tables,
                       cv_error *err) {
    const char *parameters[] = {capture->settings->publication.data,
                                capture->settings->via_root ? "t" : "f"};
    PGresult *rows = sql_rows(capture->db, arena, list_sql, parameters, 2, err);
    if (!rows)
        return cv_wrap(err, "could not list the tables");
    size_t count = (size_t)PQntuples(rows);
    struct candidate *all = cv_arena_zero(arena, count, sizeof *all);
    for (size_t i = 0; i < count; i++)
        all[i] = read_candidate(&capture->selection, arena, rows, (int)i);
    settle_partitions(all, count, count > 0 && sql_flag(rows, 0, 7));
    qsort(all, count, sizeof *all, by_rank);
    *tables = (struct listings){cv_arena_zero(arena, count, sizeof *tables->items), 0};
    for (size_t i = 0; i < count; i++)
        if (all[i].is_captured)
            tables->items[tables->count++] = all[i].listing;
    return capture->selection.fault.status == CV_OK ? CV_OK
                                                    : (*err = capture->selection.fault).status;
}

/* Of the unique indexes, Debezium takes the first that its JDBC driver lists. */
static const char columns_sql[] =
    "SELECT a.attname, a.atttypid, a.atttypmod, NOT a.attnotnull, a.attgenerated <> '',"
    "  pg_get_expr(d.adbin, d.adrelid),"
    "  (SELECT array_position((i.indkey::int2[])[0:i.indnkeyatts - 1], a.attnum)"
    "   FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid"
    "   WHERE i.indrelid = a.attrelid AND i.indisunique AND i.indexprs IS NULL"
    "   ORDER BY NOT i.indisprimary, NOT i.indisclustered, c.relname LIMIT 1)"
    " FROM pg_attribute a LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)"
    " WHERE a.attrelid = $1 AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum";

static cv_status read_columns(struct capture *capture, cv_arena *arena, uint32_t oid,
                              struct shape *shape, cv_error *err) {
    const char *parameter = cv_str_format(arena, "%u", oid).data;
    PGresult *rows = sql_rows(capture->db, arena, columns_sql, &parameter, 1, err);
    if (!rows)
        return err->status;
    shape->count = (size_t)PQntuples(rows);
    shape->columns = cv_arena_zero(arena, shape->count, sizeof *shape->columns);
    for (int i = 0; i < PQntuples(rows); i++)
        shape->columns[i] = (struct column_shape){
            .attribute = {sql_text(rows, i, 0), sql_number(rows, i, 1), sql_number(rows, i, 2)},
            .nullable = sql_flag(rows, i, 3),
            .generated = sql_flag(rows, i, 4),
            .fallback = sql_flag(rows, i, 4) ? (cv_str){0} : sql_text(rows, i, 5),
            .key_rank = (int)sql_number(rows, i, 6),
        };
    return CV_OK;
}

/* Follows each type through domains (d) and one array (a), and gives the path that it took. */
static const char types_sql[] =
    "WITH RECURSIVE walk(place, type, modifier, path) AS ("
    "  SELECT place, type, modifier, ''::text"
    "  FROM unnest($1::oid[], $2::int[]) WITH ORDINALITY given(type, modifier, place)"
    " UNION ALL"
    "  SELECT place, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END,"
    "   CASE WHEN modifier < 0 THEN typtypmod ELSE modifier END,"
    "   path || CASE typtype WHEN 'd' THEN 'd' ELSE 'a' END"
    "  FROM walk JOIN pg_type t ON t.oid = type"
    "  WHERE typtype = 'd' OR (typinput = 'array_in'::regproc AND path NOT LIKE '%a%'))"
    " SELECT DISTINCT ON (place) path,"
    "  CASE WHEN t.oid IS NULL THEN 'text' WHEN typtype IN ('b', 'r') THEN typname ELSE '' END,"
    "  CASE typname WHEN 'money' THEN scale(0::money::numeric) ELSE modifier END, typdelim,"
    "  CASE typtype WHEN 'e' THEN"
    "   ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder) END"
    " FROM walk LEFT JOIN pg_type t ON t.oid = type ORDER BY place, length(path) DESC";

static struct sql_type read_type(cv_arena *arena, const PGresult *rows, int row) {
    const char *path = PQgetvalue(rows, row, 0);
    struct sql_type type = {.name = sql_text(rows, row, 1),
                            .modifier = (int32_t)sql_number(rows, row, 2),
                            .is_array = strchr(path, 'a') != NULL,
                            .is_domain = strchr(path, 'd') != NULL,
                            .delimiter = PQgetvalue(rows, row, 3)[0]};
    int dimensions;
    if (strstr(path, "ad")) /* Debezium does not look into the domain of an array's elements. */
        type.name = cv_cstr("");
    else
        type.is_enum =
            !PQgetisnull(rows, row, 4) &&
            cv_pg_read_array(arena, sql_text(rows, row, 4), ',', &type.labels, &dimensions);
    return type;
}

/* A type that has been dropped since is taken for text, so that its values still arrive. */
static cv_status read_types(struct capture *capture, cv_arena *arena, struct shape *shape,
                            cv_error *err) {
    cv_buffer lists[2] = {0};
    for (size_t i = 0; i < shape->count; i++) {
        cv_buffer_printf(&lists[0], "%s%u", i ? "," : "", shape->columns[i].attribute.type);
        cv_buffer_printf(&lists[1], "%s%d", i ? "," : "", shape->columns[i].attribute.modifier);
    }
    const char *parameters[CV_COUNT(lists)];
    for (size_t i = 0; i < CV_COUNT(lists); i++) {
        parameters[i] = cv_str_format(arena, "{%s}", cv_buffer_cstr(&lists[i])).data;
        cv_buffer_free(&lists[i]);
    }
    PGresult *rows = sql_rows(capture->db, arena, types_sql, parameters, 2, err);
    if (!rows)
        return err->status;
    for (size_t i = 0; i < shape->count; i++)
        shape->columns[i].type = read_type(arena, rows, (int)i);
    return CV_OK;
}

cv_status catalog_describe(struct capture *capture, cv_arena *arena, const struct listing *table,
                           struct shape *shape, cv_error *err) {
    *shape = (struct shape){.schema = table->schema, .name = table->name};
    if (read_columns(capture, arena, table->oid, shape, err) != CV_OK)
        return err->status;
    return read_types(capture, arena, shape, err);
}

static bool has_attribute(const struct message *relation, cv_str name) {
    for (size_t i = 0; i < relation->count; i++)
        if (cv_str_equal(relation->attributes[i].name, name))
            return true;
    return false;
}

/* The column of that name; or else a stranger of its type in its place, which is it renamed. */
static const struct column_shape *counterpart(const struct shape *now,
                                              const struct message *relation, size_t place) {
    const struct attribute *then = &relation->attributes[place];
    const struct column_shape *in_place = NULL;
    for (size_t i = 0, sent = 0; i < now->count; i++) {
        if (cv_str_equal(now->columns[i].attribute.name, then->name))
            return &now->columns[i];
        if (!now->columns[i].generated && sent++ == place)
            in_place = &now->columns[i];
    }
    return in_place && in_place->attribute.type == then->type &&
                   !has_attribute(relation, in_place->attribute.name)
               ? in_place
               : NULL;
}

/* The stream's own marks are the primary key under the default identity, but have no order. */
static void settle_key(struct shape *shape, char identity) {
    bool agrees = true, has_marks = false, has_key = false;
    for (const struct column_shape *each = shape->columns; each < shape->columns + shape->count;
         each++) {
        agrees &= each->attribute.in_identity == (each->key_rank > 0);
        has_marks |= each->attribute.in_identity;
        has_key |= each->key_rank > 0;
    }
    if (has_marks && !agrees && (identity == 'd' || (identity == 'i' && !has_key)))
        for (size_t i = 0; i < shape->count; i++)
            shape->columns[i].key_rank = shape->columns[i].attribute.in_identity ? (int)i + 1 : 0;
}

cv_status catalog_describe_relation(struct capture *capture, cv_arena *arena,
                                    const struct message *relation, struct shape *shape,
                                    cv_error *err) {
    struct shape now = {0};
    if (read_columns(capture, arena, relation->relation, &now, err) != CV_OK)
        return err->status;
    *shape = (struct shape){relation->schema, relation->name,
                            cv_arena_zero(arena, relation->count, sizeof *shape->columns),
                            relation->count};
    for (size_t i = 0; i < shape->count; i++) {
        const struct column_shape *known = counterpart(&now, relation, i);
        shape->columns[i] = known ? *known : (struct column_shape){.nullable = true};
        shape->columns[i].attribute = relation->attributes[i];
    }
    for (size_t i = 0; i < now.count; i++)
        if (now.columns[i].generated && !has_attribute(relation, now.columns[i].attribute.name))
            capture_warn(capture,
                         "Column %s of %.*s.%.*s is generated, and PostgreSQL does not send it "
                         "with changes. Only snapshots have it.",
                         now.columns[i].attribute.name.data, CV_STR_ARG(shape->schema),
                         CV_STR_ARG(shape->name));
    settle_key(shape, relation->identity);
    return read_types(capture, arena, shape, err);
}

static uint32_t take_xid(cv_str *rest, char separator) {
    cv_str digits = {0};
    int64_t xid = 0;
    cv_str_split(rest, separator, &digits);
    cv_str_to_int64(digits, &xid);
    return (uint32_t)xid;
}

cv_status catalog_view(struct capture *capture, cv_arena *arena, struct view *view, cv_error *err) {
    PGresult *rows =
        sql_rows(capture->db, arena, "SELECT pg_current_snapshot(), " SQL_LOG_END, NULL, 0, err);
    if (!rows)
        return err->status;
    cv_str text = sql_text(rows, 0, 0); /* Such as 10:20:10,14,15. */
    *view = (struct view){.running = cv_arena_zero(arena, text.size, sizeof *view->running),
                          .lsn = (uint64_t)sql_number(rows, 0, 1)};
    view->xmin = take_xid(&text, ':');
    view->xmax = take_xid(&text, ':');
    while (text.size > 0)
        view->running[view->running_count++] = take_xid(&text, ',');
    return CV_OK;
}

/* Transaction ids wrap around. */
static bool precedes(uint32_t a, uint32_t b) { return (int32_t)(a - b) < 0; }

bool view_sees(const struct view *view, uint32_t xid) {
    if (precedes(xid, view->xmin))
        return true;
    for (size_t i = 0; i < view->running_count; i++)
        if (view->running[i] == xid)
            return false;
    return precedes(xid, view->xmax);
}

/* Unlike LOCK TABLE, a SELECT needs no right to every column. */
cv_status catalog_hold(struct capture *capture, cv_arena *arena, const struct listing *table,
                       cv_error *err) {
    cv_str sql = cv_str_format(
        arena,
        "SELECT FROM %s LIMIT 0; SELECT FROM pg_class WHERE relfilenode <> pg_relation_filenode(oid)"
        " AND oid IN (SELECT %u UNION SELECT relid::oid FROM pg_partition_tree(%u))",
        table->reference.data, table->oid, table->oid);
    PGresult *rewritten = sql_rows(capture->db, arena, sql.data, NULL, 0, err);
    if (rewritten && PQntuples(rewritten) == 0)
        return CV_OK;
    if (rewritten || cv_str_is(cv_cstr(cv_pg_sqlstate(capture->db)), "42P01"))
        return cv_fail(err, CV_ERR_RETRY, "table %s was rewritten or dropped as a snapshot began",
                       table->title.data);
    return cv_wrap(err, "could not read table %s", table->title.data);
}
