/* target.c - picks a table's name and its columns, from a record's topic and schemas. */
#include "connectors/jdbc/sink/target.h"

#include <assert.h>
#include <stdlib.h>

#define TOPIC_MARK "${topic}"

struct draft {
    struct target *target;
    const struct mapping *mapping;
    const cv_schema *key, *value; /* The value's is NULL for a delete. */
};

struct leaf column_leaf(const struct column *column) {
    if (column->ticks)
        return (struct leaf){CV_INT64, CV_TIMESTAMP, 0};
    const cv_schema *schema = column->schema;
    int depth = 0;
    for (; schema->type == CV_ARRAY && !schema->recursive; depth++)
        schema = schema->values;
    return (struct leaf){schema->type, schema->logical, depth};
}

cv_status column_moment(const struct column *column, cv_value value, struct moment *at,
                        cv_error *err) {
    if (value.type != CV_STRING)
        *at = moment_of(value.as.integer, column->ticks);
    else if (!moment_read_ticks(cv_value_str(value), column->ticks, at))
        return cv_fail(err, CV_ERR_DATA,
                       "field \"%s\" is in timestamp.fields.list, but is not a whole number",
                       column->name.data);
    return CV_OK;
}

static void add_column(const struct draft *draft, struct column column) {
    const struct mapping *mapping = draft->mapping;
    const cv_schema *schema = column.schema;
    ptrdiff_t place = draft->value && draft->value->type == CV_STRUCT
                          ? cv_schema_find_field(draft->value, column.name)
                          : -1;
    if (column.rank == 0 && column.origin != FROM_VALUE)
        column.rank = place >= 0 ? place : PTRDIFF_MAX;
    if (!schema->optional || mapping->replaces_nulls)
        column.if_null = schema->default_value;
    if ((schema->type == CV_INT64 || schema->type == CV_STRING) && schema->logical == CV_PLAIN &&
        name_is_listed(mapping->timestamp_fields, column.name))
        column.ticks = mapping->precision_mode == 0 ? MICROS : NANOS;
    draft->target->columns[draft->target->count++] = column;
}

static void add_field(const struct draft *draft, enum origin origin, size_t index, bool is_key) {
    cv_field field = (origin == FROM_KEY_FIELD ? draft->key : draft->value)->fields[index];
    add_column(draft, (struct column){field.name, field.schema, origin, index, .is_key = is_key});
}

static void add_coordinates(const struct draft *draft) {
    static const struct {
        const char *name;
        cv_type type;
        enum origin origin;
    } parts[] = {
        {"__connect_topic", CV_STRING, FROM_TOPIC},
        {"__connect_partition", CV_INT32, FROM_PARTITION},
        {"__connect_offset", CV_INT64, FROM_OFFSET},
    };
    cv_list names = draft->mapping->pk_fields;
    for (size_t i = 0; i < CV_COUNT(parts); i++) {
        cv_str name = names.count > 0 ? names.items[i] : cv_cstr(parts[i].name);
        ptrdiff_t rank = cv_str_is(name, parts[i].name) ? (ptrdiff_t)(i - CV_COUNT(parts)) : 0;
        add_column(draft, (struct column){name, cv_schema_of(parts[i].type), parts[i].origin,
                                          .rank = rank, .is_key = true});
    }
}

static cv_status add_key_fields(const struct draft *draft, enum origin origin, cv_error *err) {
    const cv_schema *schema = origin == FROM_KEY_FIELD ? draft->key : draft->value;
    const char *part = origin == FROM_KEY_FIELD ? "key" : "value";
    cv_list names = draft->mapping->pk_fields;
    assert(schema);
    if (schema->type != CV_STRUCT)
        return cv_fail(err, CV_ERR_DATA, "pk.mode=record_%s cannot use a %s of type %s", part, part,
                       cv_type_name(schema->type));
    for (size_t i = 0; i < (names.count > 0 ? names.count : schema->field_count); i++) {
        ptrdiff_t at =
            names.count > 0 ? cv_schema_find_field(schema, names.items[i]) : (ptrdiff_t)i;
        if (at < 0)
            return cv_fail(err, CV_ERR_DATA, "the %s has no field \"%s\", which pk.fields names",
                           part, names.items[i].data);
        add_field(draft, origin, (size_t)at, true);
    }
    if (draft->target->count == 0)
        return cv_fail(err, CV_ERR_DATA, "the %s has no fields to make a primary key of", part);
    return CV_OK;
}

static cv_status add_keys(const struct draft *draft, cv_error *err) {
    const struct mapping *mapping = draft->mapping;
    if (mapping->pk_mode == PK_KAFKA)
        add_coordinates(draft);
    if (mapping->pk_mode == PK_RECORD_VALUE)
        return add_key_fields(draft, FROM_VALUE_FIELD, err);
    if (mapping->pk_mode != PK_RECORD_KEY)
        return CV_OK;
    assert(draft->key);
    if (draft->key->type > CV_BYTES)
        return add_key_fields(draft, FROM_KEY_FIELD, err);
    if (mapping->pk_fields.count != 1) {
        cv_fail(err, CV_ERR_DATA, "the key is a single %s, so it has no names for its columns",
                cv_type_name(draft->key->type));
        return cv_hint(err, "Set pk.fields to the name of one column.");
    }
    add_column(draft,
               (struct column){mapping->pk_fields.items[0], draft->key, FROM_KEY, .is_key = true});
    return CV_OK;
}

static bool has_key(const struct target *target, cv_str name) {
    for (size_t i = 0; i < target->count && target->columns[i].is_key; i++)
        if (cv_str_equal(target->columns[i].name, name))
            return true;
    return false;
}

static cv_status add_string(const struct draft *draft, cv_error *err) {
    const struct mapping *mapping = draft->mapping;
    if (mapping->whitelist.count + mapping->timestamp_fields.count > 0)
        return cv_fail(err, CV_ERR_DATA,
                       "the value is a string, but fields.whitelist or timestamp.fields.list names "
                       "fields");
    if (has_key(draft->target, mapping->string_column))
        return cv_fail(err, CV_ERR_DATA, "string.output.value.column.name is also in the key");
    add_column(draft, (struct column){mapping->string_column, cv_schema_optional(CV_STRING),
                                      .origin = FROM_VALUE});
    return CV_OK;
}

static cv_status add_values(const struct draft *draft, cv_error *err) {
    const cv_schema *schema = draft->value;
    cv_list whitelist = draft->mapping->whitelist;
    size_t keys = draft->target->count;
    if (schema->type == CV_STRING)
        return add_string(draft, err);
    if (schema->type != CV_STRUCT) {
        cv_fail(err, CV_ERR_DATA, "the value is of type %s, not a struct or a string",
                cv_type_name(schema->type));
        return cv_hint(err, "Wrap it with the transform HoistField, or check value.converter.");
    }
    for (size_t i = 0; i < schema->field_count; i++) {
        cv_str name = schema->fields[i].name;
        if (!has_key(draft->target, name) &&
            (whitelist.count == 0 || name_is_listed(whitelist, name)))
            add_field(draft, FROM_VALUE_FIELD, i, false);
    }
    if (draft->target->count == (draft->mapping->insert_mode == UPDATE ? keys : 0)) {
        cv_fail(err, CV_ERR_DATA, "the value has no fields to write");
        return cv_hint(err, "Check fields.whitelist and pk.fields.");
    }
    return CV_OK;
}

static cv_status check_column(const struct column *column, const struct writer *writer,
                              cv_error *err) {
    struct leaf leaf = column_leaf(column);
    if (strlen(column->name.data) < column->name.size)
        return cv_fail(err, CV_ERR_DATA, "a field's name has a NUL in it");
    if (leaf.type <= CV_BYTES && (leaf.depth == 0 || writer->has_arrays))
        return CV_OK;
    cv_fail(err, CV_ERR_DATA, "field \"%s\" is of type %s%s, which no column can hold",
            column->name.data, leaf.depth > 0 ? "array of " : "", cv_type_name(leaf.type));
    return cv_hint(err, "Leave it out with fields.whitelist. Spread a struct with the transform "
                        "Flatten, or a change event with ExtractNewRecordState.");
}

static int by_rank(const void *first, const void *second) {
    const struct column *a = first, *b = second;
    return a->rank == b->rank ? strcmp(a->name.data, b->name.data) : a->rank < b->rank ? -1 : 1;
}

/* The name as the database would store it. */
static cv_str stored_name(cv_arena *arena, const struct link *link, cv_str name) {
    if (name.size > link->base.driver->longest_name) {
        name.size = link->base.driver->longest_name;
        while (name.size > 0 && (name.data[name.size] & 0xC0) == 0x80)
            name.size--;
    }
    return link->folds ? name_fold(arena, name) : cv_str_copy(arena, name);
}

static cv_status pick_columns(const struct draft *draft, const struct link *link, cv_error *err) {
    struct target *target = draft->target;
    size_t most = 4 + draft->mapping->pk_fields.count + (draft->key ? draft->key->field_count : 0) +
                  (draft->value ? draft->value->field_count : 0);
    target->columns = cv_arena_zero(target->arena, most, sizeof *target->columns);
    if (add_keys(draft, err) != CV_OK || (draft->value && add_values(draft, err) != CV_OK))
        return err->status;
    qsort(target->columns, target->count, sizeof *target->columns, by_rank);
    for (size_t i = 0; i < target->count; i++) {
        struct column *column = &target->columns[i];
        if (check_column(column, link->base.driver->writer, err) != CV_OK)
            return err->status;
        column->name = stored_name(target->arena, link, column->name);
    }
    return CV_OK;
}

cv_status target_hint_at_dots(const struct target *target, const struct mapping *mapping,
                              cv_error *err) {
    const char *format = mapping->table_format.data;
    if (!strchr(target->topic.data, '.') || !strstr(format, TOPIC_MARK) || strchr(format, '"'))
        return err->status;
    return cv_hint(err,
                   "The dots in topic %s are read as in SCHEMA.TABLE. Name the table in "
                   "table.name.format, keep the dots with table.name.format=\"" TOPIC_MARK "\", or "
                   "shorten the topic with the transform RegexRouter.",
                   target->topic.data);
}

/* A transform may have made the topic from a record's text, which is not to end a quoted part. */
static cv_str fill_format(const char *format, cv_str topic, cv_arena *arena) {
    cv_buffer text = {0};
    for (bool quoted = false; *format;) {
        if (strncmp(format, TOPIC_MARK, strlen(TOPIC_MARK)) != 0) {
            quoted ^= *format == '"';
            cv_buffer_add_byte(&text, *format++);
            continue;
        }
        for (size_t i = 0; i < topic.size; i++) {
            if (quoted && topic.data[i] == '"')
                cv_buffer_add_byte(&text, '"');
            cv_buffer_add_byte(&text, topic.data[i]);
        }
        format += strlen(TOPIC_MARK);
    }
    cv_str name = cv_str_copy(arena, cv_buffer_str(&text));
    cv_buffer_free(&text);
    return name;
}

static cv_status pick_table(const struct draft *draft, const struct link *link, cv_error *err) {
    struct target *target = draft->target;
    const char *format = draft->mapping->table_format.data;
    cv_str name = fill_format(format, target->topic, target->arena), rest = name;
    struct name *table = &target->table;
    if (!name_take(target->arena, &rest, link->folds, table) || rest.size > 0) {
        if (strstr(format, TOPIC_MARK) && !cv_topic_is_valid(target->topic))
            return cv_fail(err, CV_ERR_DATA,
                           "the topic that transforms gave the record makes no table's name");
        cv_fail(err, CV_ERR_CONFIG, "table.name.format gives %s, which is not a table's name",
                name.data);
        return target_hint_at_dots(target, draft->mapping, err);
    }
    if (table->count > 1 && name_equal_in_any_case(table->parts[table->count - 2],
                                                   cv_cstr(link->base.driver->temporary_schema))) {
        cv_fail(err, CV_ERR_CONFIG,
                "table.name.format gives %s, which is a temporary table, so its rows would be lost",
                name.data);
        return target_hint_at_dots(target, draft->mapping, err);
    }
    target->quoted = name_join(target->arena, table, true);
    return CV_OK;
}

struct target *target_new(const struct mapping *mapping, const struct link *link,
                          const cv_record *record, cv_error *err) {
    cv_arena *arena = cv_arena_new();
    struct target *target = cv_arena_zero(arena, 1, sizeof *target);
    target->arena = arena;
    target->topic = cv_str_copy(arena, cv_record_topic(record));
    target->deletes = cv_record_value(record)->value.type == CV_NULL;
    struct draft draft = {
        .target = target,
        .mapping = mapping,
        .key = cv_schema_hold(arena, cv_record_key(record)->schema),
        .value = target->deletes ? NULL : cv_schema_hold(arena, cv_record_value(record)->schema),
    };
    if (pick_columns(&draft, link, err) == CV_OK && pick_table(&draft, link, err) == CV_OK)
        return target;
    cv_arena_free(arena);
    return NULL;
}

void target_free(void *target) { cv_arena_free(((struct target *)target)->arena); }
