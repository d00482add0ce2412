/* writer.c - sends rows to PostgreSQL: a run of inserts by COPY, and all else in a pipeline.
 *
 * A pipeline has a statement for each row, so a key may come twice, the order holds, and the limit
 * on parameters is far off. Statements are unnamed, so they work behind a connection pooler. */
#include "connectors/jdbc/postgres/postgres.h"
#include "connectors/jdbc/postgres/text.h"

#include <stdlib.h>

/* A shorter run is not worth COPY's round trips. */
#define SHORTEST_COPY 16
/* The server parses one piece while the next is being written. */
#define COPY_PIECE (32 << 10)
#define MOST_COLUMNS 1600

#define TEXTS " text varchar bpchar "
#define FRACTIONS " numeric float4 float8 "

struct type {
    const char *name;
    Oid oid, array_oid;
    /* The types of column that read its text as a cast would. NULL means all but bytea. Any other
     * column gets a parameter of this type, for the server to cast or to refuse. */
    const char *fits;
};

static const struct type *type_of(cv_type type, cv_logical logical) {
    static const char integers[] = " int2 int4 int8" FRACTIONS TEXTS;
    static const struct type plain[] = {
        [CV_BOOLEAN] = {"BOOLEAN", 16, 1000, " bool" TEXTS},
        [CV_INT8] = {"SMALLINT", 21, 1005, integers},
        [CV_INT16] = {"SMALLINT", 21, 1005, integers},
        [CV_INT32] = {"INT", 23, 1007, integers},
        [CV_INT64] = {"BIGINT", 20, 1016, integers},
        [CV_FLOAT32] = {"REAL", 700, 1021, FRACTIONS},
        [CV_FLOAT64] = {"DOUBLE PRECISION", 701, 1022, FRACTIONS},
        [CV_STRING] = {"TEXT", 25, 1009, NULL},
        [CV_BYTES] = {"BYTEA", 17, 1001, " bytea "},
    };
    static const struct type logicals[] = {
        [CV_DECIMAL] = {"DECIMAL", 1700, 1231, FRACTIONS},
        [CV_DATE] = {"DATE", 1082, 1182, NULL},
        [CV_TIME] = {"TIME", 1083, 1183, NULL},
        [CV_TIMESTAMP] = {"TIMESTAMP", 1114, 1115, NULL},
    };
    return logical == CV_PLAIN ? &plain[type] : &logicals[logical];
}

static const char *type_name(cv_type type, cv_logical logical) {
    return type_of(type, logical)->name;
}

static bool fit(struct column *column, cv_str declared) {
    struct leaf leaf = column_leaf(column);
    const struct type *type = type_of(leaf.type, leaf.logical);
    bool is_array = declared.data[0] == '_';
    char *word = cv_format(" %s ", declared.data + (is_array && leaf.depth > 0));
    bool fits = (is_array || leaf.depth == 0) &&
                (type->fits ? strstr(type->fits, word) != NULL : strcmp(word, " bytea ") != 0);
    free(word);
    column->sent_as = fits ? InvalidOid : leaf.depth > 0 ? type->array_oid : type->oid;
    return fits;
}

static cv_status write_literal(struct database *db, const struct column *column, cv_value value,
                               cv_buffer *out, cv_error *err) {
    cv_buffer *text = &postgres_of(db)->text;
    text->size = 0;
    if (text_write_value(text, db->calendar, column, value, err) != CV_OK)
        return err->status;
    cv_pg_quote_text(out, cv_buffer_str(text));
    return CV_OK;
}

static cv_status check_sent(struct postgres *self, int sent, cv_error *err) {
    return sent == 1 ? CV_OK : cv_pg_explain(self->pg, NULL, err);
}

static cv_status send_lines(struct postgres *self, const struct row *rows, size_t count,
                            cv_error *err) {
    cv_buffer *text = &self->text;
    text->size = 0;
    for (size_t i = 0; i < count; i++) {
        if (text_write_line(text, self->base.calendar, rows[i], err) != CV_OK)
            return err->status;
        if (text->size < COPY_PIECE && i + 1 < count)
            continue;
        int sent = PQputCopyData(cv_pg_conn(self->pg), text->data, (int)text->size);
        if (check_sent(self, sent, err) != CV_OK || cv_pg_flush(self->pg, err) != CV_OK)
            return err->status;
        text->size = 0;
    }
    return CV_OK;
}

static cv_status copy(struct postgres *self, const struct row *rows, size_t count, cv_error *err) {
    if (cv_pg_run(self->pg, rows->target->copy, NULL, 0, NULL, err) != CV_OK)
        return err->status;
    cv_status status = send_lines(self, rows, count, err);
    if (status == CV_ERR_RETRY)
        return status;
    cv_error later;
    int sent = PQputCopyEnd(cv_pg_conn(self->pg), status == CV_OK ? NULL : "a row is bad");
    if (check_sent(self, sent, &later) == CV_OK && cv_pg_finish(self->pg, NULL, &later) == CV_OK)
        return status;
    /* 57014 only confirms that the COPY was called off. */
    bool called_off = status != CV_OK && strcmp(cv_pg_sqlstate(self->pg), "57014") == 0;
    return called_off ? status : (*err = later).status;
}

static cv_status queue_statement(struct postgres *self, const struct target *target,
                                 cv_error *err) {
    Oid types[MOST_COLUMNS];
    for (size_t i = 0; i < target->count; i++)
        types[i] = target->columns[i].sent_as;
    return check_sent(
        self, PQsendPrepare(cv_pg_conn(self->pg), "", target->sql, (int)target->count, types), err);
}

static cv_status queue_row(struct postgres *self, struct row row, cv_error *err) {
    const char *values[MOST_COLUMNS];
    size_t starts[MOST_COLUMNS], count = row.target->count;
    cv_buffer *text = &self->text;
    text->size = 0;
    for (size_t i = 0; i < count; i++) {
        const struct column *column = &row.target->columns[i];
        cv_value value = column_value(column, row.record);
        starts[i] = value.type == CV_NULL ? SIZE_MAX : text->size;
        if (value.type != CV_NULL &&
            text_write_value(text, self->base.calendar, column, value, err) != CV_OK)
            return err->status;
        cv_buffer_add_byte(text, '\0');
    }
    for (size_t i = 0; i < count; i++)
        values[i] = starts[i] == SIZE_MAX ? NULL : text->data + starts[i];
    return check_sent(
        self, PQsendQueryPrepared(cv_pg_conn(self->pg), "", (int)count, values, NULL, NULL, 0),
        err);
}

/* The error's context quotes the value too, so only the parameter's number is taken from it. */
static void name_column(const PGresult *result, const struct target *target, cv_error *err) {
    static const char lead[] = "unnamed portal parameter $";
    cv_str context = cv_cstr(PQresultErrorField(result, PG_DIAG_CONTEXT));
    const char *found = context.data ? strstr(context.data, lead) : NULL;
    size_t number = found ? strtoul(found + strlen(lead), NULL, 10) : 0;
    if (number > 0 && number <= target->count)
        cv_wrap(err, "column \"%s\"", target->columns[number - 1].name.data);
}

/* Takes the pipeline's results, and gives its first error. `only` is the target of all its rows. */
static cv_status drain(struct postgres *self, const struct target *only, cv_error *err) {
    PGconn *conn = cv_pg_conn(self->pg);
    cv_status status = check_sent(self, PQpipelineSync(conn), err);
    for (bool synced = false; !synced && status != CV_ERR_RETRY;) {
        PGresult *result;
        if (cv_pg_next(self->pg, &result, err) != CV_OK)
            return err->status;
        if (!result && PQstatus(conn) == CONNECTION_BAD)
            return cv_pg_explain(self->pg, NULL, err);
        if (result && status == CV_OK) {
            status = cv_pg_explain(self->pg, result, err);
            if (status != CV_OK && only)
                name_column(result, only, err);
        }
        synced = result && PQresultStatus(result) == PGRES_PIPELINE_SYNC;
        PQclear(result);
    }
    if (status != CV_ERR_RETRY && !PQexitPipelineMode(conn))
        return cv_pg_explain(self->pg, NULL, err);
    return status;
}

static cv_status pipeline(struct postgres *self, const struct row *rows, size_t count,
                          cv_error *err) {
    cv_status status = check_sent(self, PQenterPipelineMode(cv_pg_conn(self->pg)), err);
    size_t statements = 0;
    for (size_t i = 0; i < count && status == CV_OK; i++) {
        if (i == 0 || rows[i].target != rows[i - 1].target) {
            status = queue_statement(self, rows[i].target, err);
            statements++;
        }
        if (status == CV_OK)
            status = queue_row(self, rows[i], err);
    }
    cv_error later;
    if (status != CV_ERR_RETRY && drain(self, statements == 1 ? rows->target : NULL, &later))
        status = (*err = later).status;
    return status;
}

/* How many of the first rows should go in one COPY, which may be none. */
static size_t copy_run(const struct row *rows, size_t count) {
    size_t run = 0;
    while (rows->target->copy && run < count && rows[run].target == rows->target)
        run++;
    return run >= SHORTEST_COPY ? run : 0;
}

static cv_status send_rows(struct postgres *self, const struct row *rows, size_t count,
                           cv_error *err) {
    cv_status status = CV_OK;
    for (size_t at = 0, run; at < count && status == CV_OK; at += run) {
        run = copy_run(rows + at, count - at);
        if (run > 0) {
            status = copy(self, rows + at, run, err);
            continue;
        }
        while (at + run < count && copy_run(rows + at + run, count - at - run) == 0)
            run++;
        status = pipeline(self, rows + at, run, err);
    }
    return status;
}

static cv_status write_rows(struct database *db, const struct row *rows, size_t count,
                            cv_error *err) {
    struct postgres *self = postgres_of(db);
    if (copy_run(rows, count) == count) /* One statement is a transaction by itself. */
        return copy(self, rows, count, err);
    cv_status status = cv_pg_run(self->pg, "BEGIN", NULL, 0, NULL, err);
    if (status == CV_OK)
        status = send_rows(self, rows, count, err);
    if (status == CV_OK)
        return cv_pg_run(self->pg, "COMMIT", NULL, 0, NULL, err);
    cv_error later;
    if (status == CV_ERR_DATA && cv_pg_run(self->pg, "ROLLBACK", NULL, 0, NULL, &later) != CV_OK)
        status = (*err = later).status;
    return status;
}

const struct writer postgres_writer = {
    .marker = '$',
    .has_arrays = true,
    .type_name = type_name,
    .fit = fit,
    .write_literal = write_literal,
    .write = write_rows,
};
