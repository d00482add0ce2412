/* table.h - a table's topic and schemas, and the plan that turns its rows into keys and values. */
#ifndef CDC_TABLE_H
#define CDC_TABLE_H

#include "connectors/postgres-cdc/catalog.h"

struct column {
    const struct column_shape *shape;
    struct codec codec;
    const struct disguise *disguise;
    cv_schema key_schema, value_schema; /* Drafts. */
    int field, key_field;               /* Its places in the value and the key, or -1. */
    bool has_warned;
};

/* Lives in an arena, with its shape. The schemas may change as a row is read. */
struct table {
    struct capture *capture;
    cv_arena *arena;
    cv_str schema, name, title, topic;
    struct column *columns;
    size_t count, field_count, key_count;
    bool is_signal, has_enums;
    const cv_schema *key, *partial_key; /* NULL without a key. In the second, all is optional. */
    const cv_schema *envelope;
};

struct row {
    cv_value key, value;
    bool lacks_key; /* The replica identity does not cover the key, whose other fields are null. */
};

/* NULL on failure. */
struct table *table_new(struct capture *capture, cv_arena *arena, const struct shape *shape,
                        cv_error *err);
/* `old`, unless NULL, supplies the unchanged values that it has. */
cv_status table_read(struct table *table, struct scratch *scratch, const struct tuple *tuple,
                     const struct tuple *old, struct row *row, cv_error *err);
/* False when a value of an enum is newer than the table's schema. */
bool table_knows_labels(const struct table *table, const struct tuple *tuple);
static inline bool column_is_used(const struct column *column) {
    return column->field >= 0 || column->key_field >= 0;
}

/* What Kafka would refuse in a name becomes _. */
cv_str topic_name(cv_arena *arena, cv_str name);

#endif
