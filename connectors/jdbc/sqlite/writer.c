/* writer.c - binds rows to SQLite's statements. Dates and times are stored as milliseconds. */
#include "connectors/jdbc/sink/target.h"
#include "connectors/jdbc/sqlite/sqlite.h"

#include <culvert/date_format.h>
#include <math.h>
#include <stdlib.h>

/* One parameter of a statement. */
struct slot {
    struct sqlite *self;
    sqlite3_stmt *statement;
    int number;
    const struct column *column;
};

static const char *type_name(cv_type type, cv_logical logical) {
    if (logical != CV_PLAIN)
        return "NUMERIC";
    if (type <= CV_INT64)
        return "INTEGER";
    return type <= CV_FLOAT64 ? "REAL" : type == CV_STRING ? "TEXT" : "BLOB";
}

static bool fit(struct column *column, cv_str declared) {
    column->sent_as = sqlite_affinity(declared.data);
    return false;
}

static cv_status refuse(const struct slot *slot, const char *why, cv_error *err) {
    return cv_fail(err, CV_ERR_DATA, "field \"%s\" %s", slot->column->name.data, why);
}

static bool reads_back(struct sqlite *self, double real, cv_value decimal) {
    cv_value read;
    self->text.size = 0;
    cv_write_float64(&self->text, real);
    return cv_read_decimal(self->scratch, cv_buffer_str(&self->text), &read) &&
           cv_decimal_rescale(self->scratch, read, decimal.scale, &read) &&
           cv_decimal_rescale(self->scratch, decimal, decimal.scale, &decimal) &&
           cv_value_equal(read, decimal);
}

/* A numeric column keeps an integer or a double, and would silently round anything else. */
static cv_status bind_decimal(const struct slot *slot, cv_value decimal, cv_error *err) {
    struct sqlite *self = slot->self;
    cv_buffer *text = &self->text;
    int affinity = (int)slot->column->sent_as;
    bool as_text = affinity == SQLITE_TEXT || affinity == SQLITE_BLOB;
    cv_arena_reset(self->scratch);
    cv_value shown = decimal;
    bool whole = !as_text && affinity != SQLITE_FLOAT &&
                 cv_decimal_rescale(self->scratch, decimal, 0, &shown);
    text->size = 0;
    cv_write_decimal(text, whole ? shown : decimal);
    int64_t integer;
    int code;
    if (as_text) {
        code = sqlite3_bind_text64(slot->statement, slot->number, text->data, text->size,
                                   SQLITE_TRANSIENT, SQLITE_UTF8);
    } else if (whole && cv_str_to_int64(cv_buffer_str(text), &integer)) {
        code = sqlite3_bind_int64(slot->statement, slot->number, integer);
    } else {
        double real = strtod(cv_buffer_cstr(text), NULL);
        if (!reads_back(self, real, decimal)) {
            refuse(slot, "has more digits than SQLite keeps in a numeric column", err);
            return cv_hint(err, "Declare the column as TEXT.");
        }
        code = sqlite3_bind_double(slot->statement, slot->number, real);
    }
    return sqlite_check(self, code, err);
}

static cv_status bind_ticks(const struct slot *slot, cv_value value, cv_error *err) {
    struct moment at;
    int64_t millis;
    if (column_moment(slot->column, value, &at, err) != CV_OK)
        return err->status;
    if (!moment_ticks(at, MILLIS, &millis))
        return refuse(slot, "is out of range for a timestamp", err);
    return sqlite_check(slot->self, sqlite3_bind_int64(slot->statement, slot->number, millis), err);
}

static cv_status bind(const struct slot *slot, cv_value value, cv_error *err) {
    sqlite3_stmt *statement = slot->statement;
    int number = slot->number, code;
    if (value.type == CV_NULL) {
        if (slot->column->is_key) /* SQLite would make a key up, or store the row once more. */
            return refuse(slot, "is null, but is in the primary key", err);
        code = sqlite3_bind_null(statement, number);
    } else if (slot->column->ticks) {
        return bind_ticks(slot, value, err);
    } else if (value.logical == CV_DECIMAL) {
        return bind_decimal(slot, value, err);
    } else if (value.type <= CV_INT64) {
        int64_t unit = value.logical == CV_DATE ? CV_DAY_MS : 1;
        code = sqlite3_bind_int64(statement, number, value.as.integer * unit);
    } else if (value.type <= CV_FLOAT64) {
        if (isnan(value.as.real))
            return refuse(slot, "is NaN, which SQLite would store as NULL", err);
        code = sqlite3_bind_double(statement, number, value.as.real);
    } else if (value.type == CV_STRING) {
        code = sqlite3_bind_text64(statement, number, value.as.data, value.size, SQLITE_STATIC,
                                   SQLITE_UTF8);
    } else {
        code = sqlite3_bind_blob64(statement, number, value.as.data, value.size, SQLITE_STATIC);
    }
    return sqlite_check(slot->self, code, err);
}

static cv_status write_literal(struct database *db, const struct column *column, cv_value value,
                               cv_buffer *out, cv_error *err) {
    struct slot slot = {sqlite_of(db), .number = 1, .column = column};
    cv_status status = sqlite_prepare(slot.self, "SELECT quote(?1)", &slot.statement, err);
    if (status == CV_OK)
        status = bind(&slot, value, err);
    if (status == CV_OK)
        status = sqlite_check(slot.self, sqlite3_step(slot.statement), err);
    if (status == CV_OK)
        cv_buffer_add_cstr(out, (const char *)sqlite3_column_text(slot.statement, 0));
    sqlite3_finalize(slot.statement);
    return status;
}

static void finalize(void *statement) { sqlite3_finalize(statement); }

static cv_status write_row(struct sqlite *self, struct row row, cv_error *err) {
    struct target *target = row.target;
    struct slot slot = {self, .statement = target->statement};
    if (!slot.statement) {
        if (sqlite_prepare(self, target->sql, &slot.statement, err) != CV_OK)
            return err->status;
        target->statement = slot.statement;
        cv_arena_defer(target->arena, finalize, slot.statement);
    }
    for (size_t i = 0; i < target->count; i++) {
        slot.number = (int)i + 1;
        slot.column = &target->columns[i];
        if (bind(&slot, column_value(slot.column, row.record), err) != CV_OK)
            return err->status;
    }
    cv_status status = sqlite_check(self, sqlite3_step(slot.statement), err);
    sqlite3_reset(slot.statement);
    return status;
}

static cv_status write_rows(struct database *db, const struct row *rows, size_t count,
                            cv_error *err) {
    struct sqlite *self = sqlite_of(db);
    if (sqlite_check_file(self, err) != CV_OK)
        return err->status;
    cv_status status = db->driver->run(db, "BEGIN IMMEDIATE", err);
    for (size_t i = 0; i < count && status == CV_OK; i++)
        status = write_row(self, rows[i], err);
    if (status == CV_OK)
        status = db->driver->run(db, "COMMIT", err);
    cv_error later;
    if (!sqlite3_get_autocommit(self->handle) && db->driver->run(db, "ROLLBACK", &later) != CV_OK)
        status = (*err = later).status;
    return status;
}

const struct writer sqlite_writer = {
    .marker = '?',
    .upsert = "INSERT OR REPLACE",
    .type_name = type_name,
    .fit = fit,
    .write_literal = write_literal,
    .write = write_rows,
};
