/* target.h - how the records of one topic and one pair of schemas become rows of a table. */
#ifndef CONNECTORS_JDBC_SINK_TARGET_H
#define CONNECTORS_JDBC_SINK_TARGET_H

#include "connectors/jdbc/link.h"

enum { INSERT, UPSERT, UPDATE };
enum { PK_NONE, PK_KAFKA, PK_RECORD_KEY, PK_RECORD_VALUE };

/* The sink's settings that shape its tables. */
struct mapping {
    int32_t insert_mode, pk_mode, precision_mode;
    cv_list pk_fields, whitelist, timestamp_fields;
    cv_str table_format, string_column;
    bool deletes, creates, evolves, replaces_nulls;
};

enum origin {
    FROM_VALUE_FIELD,
    FROM_KEY_FIELD,
    FROM_VALUE,
    FROM_KEY,
    FROM_TOPIC,
    FROM_PARTITION,
    FROM_OFFSET,
};

struct column {
    cv_str name; /* The field's at first, and the table's once that has been seen. */
    const cv_schema *schema;
    enum origin origin;
    size_t index;   /* Of the field. */
    ptrdiff_t rank; /* Where a new table has it. */
    bool is_key;
    cv_value if_null;
    int32_t ticks; /* Per second, if timestamp.fields.list makes it a timestamp. */

    uint32_t sent_as; /* The writer's own. */
};

struct target {
    cv_arena *arena; /* Holds it all. */
    cv_str topic;
    struct name table;
    cv_str quoted;
    bool deletes;
    struct column *columns;
    size_t count;

    /* Set by target_prepare. */
    const char *sql;  /* With a parameter for each column, in order. NULL until it is ready. */
    const char *copy; /* NULL unless COPY would do the same. */
    void *statement;  /* The writer's own, which it has `arena` release. */

    uint64_t refused_in; /* The number of the batch in which `refusal` was found; 0 for none. */
    cv_error *refusal;
};

struct row {
    struct target *target;
    const cv_record *record;
};

/* What the sink asks of a database. */
struct writer {
    char marker; /* Stands before a parameter's number. */
    bool has_arrays;
    const char *upsert; /* The words for it, unless it is INSERT with ON CONFLICT. */
    const char *(*type_name)(cv_type, cv_logical);
    /* Notes how to send values to a column of that type. False if COPY cannot take them. */
    bool (*fit)(struct column *, cv_str type);
    cv_status (*write_literal)(struct database *, const struct column *, cv_value, cv_buffer *,
                               cv_error *);
    /* Writes all of the rows in order and commits, or writes none. */
    cv_status (*write)(struct database *, const struct row *rows, size_t count, cv_error *);
};

/* For a record whose key and value have the schemas that the mapping needs. NULL with a DATA error
 * if they cannot make a row, or with CONFIG if the table's name is malformed. */
struct target *target_new(const struct mapping *mapping, const struct link *link,
                          const cv_record *record, cv_error *err);
void target_free(void *target);
/* Creates or evolves the table as far as the mapping allows, and writes the SQL. That stays NULL
 * for deletes from a table which is still to be created. Columns that are missing are DATA. */
cv_status target_prepare(struct target *target, const struct mapping *mapping, struct database *db,
                         cv_error *err);
void target_write_sql(struct target *target, const struct mapping *mapping,
                      const struct writer *writer, bool copies);
/* Adds the cure for a topic whose dots were taken for separators, if it has any. */
cv_status target_hint_at_dots(const struct target *target, const struct mapping *mapping,
                              cv_error *err);

/* The schema inside any arrays, with the types that the database is to see. */
struct leaf {
    cv_type type;
    cv_logical logical;
    int depth;
};
struct leaf column_leaf(const struct column *column);
/* The instant in a column that has `ticks`. The error is DATA. */
cv_status column_moment(const struct column *column, cv_value value, struct moment *at,
                        cv_error *err);

static inline cv_value column_value(const struct column *column, const cv_record *record) {
    cv_value value;
    switch (column->origin) {
    case FROM_VALUE_FIELD:
        value = cv_record_value(record)->value.as.items[column->index];
        break;
    case FROM_KEY_FIELD:
        value = cv_record_key(record)->value.as.items[column->index];
        break;
    case FROM_VALUE:
        return cv_record_value(record)->value;
    case FROM_KEY:
        return cv_record_key(record)->value;
    case FROM_TOPIC:
        return cv_string(cv_record_topic(record));
    case FROM_PARTITION:
        return cv_int32(cv_record_origin(record).partition);
    default:
        return cv_int64(cv_record_origin(record).offset);
    }
    return value.type == CV_NULL ? column->if_null : value;
}

#endif
