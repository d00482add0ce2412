/* table.c - compiles a table's plan, and reads rows by it. */
#include "connectors/postgres-cdc/table.h"

#include "connectors/postgres-cdc/schemas.h"

#include <ctype.h>

#define LONGEST_TOPIC 249

cv_str topic_name(cv_arena *arena, cv_str name) {
    char *out = cv_arena_zero(arena, name.size + 1, 1);
    size_t size = 0;
    for (size_t i = 0; i < name.size; i++) {
        unsigned char c = name.data[i];
        if (c < 0x80 || c >= 0xC0)
            out[size++] = (char)(c < 0x80 && (isalnum(c) || c == '.' || c == '-') ? c : '_');
        if (c >= 0xF0) /* Two characters to Java. */
            out[size++] = '_';
    }
    return cv_str_of(out, size < LONGEST_TOPIC ? size : LONGEST_TOPIC);
}

static cv_str schema_name(const struct table *table, const char *suffix) {
    return cv_adjust_name(table->arena, cv_str_concat(table->arena, table->topic, cv_cstr(suffix)),
                          table->capture->settings->schema_names, true);
}

/* Makes the interned schemas from the columns' drafts. Earlier ones stay alive, for the batch. */
static cv_status seal(struct table *table, cv_error *err) {
    cv_arena *arena = table->arena;
    cv_field *fields = cv_arena_zero(arena, table->field_count, sizeof *fields);
    cv_field *keys = cv_arena_zero(arena, 2 * table->key_count, sizeof *keys);
    cv_schema *loose = cv_arena_zero(arena, table->key_count, sizeof *loose);
    for (struct column *each = table->columns; each < table->columns + table->count; each++) {
        cv_str name = cv_adjust_name(arena, each->shape->attribute.name,
                                     table->capture->settings->field_names, false);
        if (each->field >= 0)
            fields[each->field] = (cv_field){name, &each->value_schema};
        if (each->key_field < 0)
            continue;
        loose[each->key_field] = each->codec.schema;
        loose[each->key_field].optional = true;
        keys[each->key_field] = (cv_field){name, &each->key_schema};
        keys[table->key_count + each->key_field] = (cv_field){name, &loose[each->key_field]};
    }
    cv_schema key = {.type = CV_STRUCT,
                     .name = schema_name(table, ".Key"),
                     .fields = keys,
                     .field_count = table->key_count};
    cv_schema partial_key = key;
    partial_key.fields = keys + table->key_count;
    cv_schema value = {.type = CV_STRUCT,
                       .optional = true,
                       .name = schema_name(table, ".Value"),
                       .fields = fields,
                       .field_count = table->field_count};
    if (!(table->envelope = envelope_schema(arena, schema_name(table, ".Envelope"), &value, err)) ||
        (table->key_count > 0 && (!(table->key = schema_keep(arena, &key, err)) ||
                                  !(table->partial_key = schema_keep(arena, &partial_key, err)))))
        return cv_wrap(err, "could not make the schema of table %s", table->title.data);
    return CV_OK;
}

/* Gives each column of the key its rank, by message.key.columns or else by the catalog. */
static void rank_key(struct table *table, const cv_str *titles, int *ranks) {
    struct selection *selection = &table->capture->selection;
    bool is_custom = false;
    for (size_t i = 0; i < table->count; i++) {
        ranks[i] = (int)selection_find(selection, &selection->keys, titles[i]) + 1;
        is_custom |= ranks[i] > 0;
    }
    for (size_t i = 0; i < table->count && !is_custom; i++)
        ranks[i] = table->columns[i].shape->key_rank;
}

static void place_key(struct table *table, const int *ranks) {
    for (size_t i = 0; i < table->count; i++) {
        table->columns[i].key_field = ranks[i] ? 0 : -1;
        for (size_t other = 0; ranks[i] && other < table->count; other++)
            table->columns[i].key_field +=
                ranks[other] &&
                (ranks[other] < ranks[i] || (ranks[other] == ranks[i] && other < i));
        table->key_count += ranks[i] > 0;
    }
}

static cv_status plan_column(struct table *table, struct column *column, cv_str title,
                             bool is_in_key, struct scratch *scratch, cv_error *err) {
    struct capture *capture = table->capture;
    const struct column_shape *shape = column->shape;
    bool is_sent = selection_admits(&capture->selection, &capture->selection.columns, title);
    column->field = -1;
    if (!is_sent && !is_in_key)
        return CV_OK;
    if (!codec_init(&column->codec, &shape->type, &capture->settings->modes, scratch)) {
        cv_fail(err, CV_ERR_CONFIG, "column %s has a type that events cannot hold", title.data);
        cv_hint(err, "Try include.unknown.datatypes=true, which sends the bytes of its text.");
        if (is_in_key)
            return cv_wrap(err, "table %s would lose part of its key", table->title.data);
        capture_warn(capture, "Left out: %s. %s", err->message, err->hint);
        return CV_OK;
    }
    column->key_schema = column->codec.schema;
    column->key_schema.optional = shape->nullable;
    column->key_schema.default_value =
        codec_default(&column->codec, &shape->type, shape->fallback, scratch);
    column->value_schema = column->key_schema;
    if (!is_sent)
        return CV_OK;
    column->field = (int)table->field_count++;
    table->has_enums |= shape->type.is_enum;
    const struct disguise *rule = selection_disguise(&capture->selection, title);
    if (rule && disguise_fit(rule, &shape->type, table->arena, &column->value_schema,
                             &column->disguise, err) != CV_OK)
        return cv_wrap(err, "could not mask column %s", title.data);
    return CV_OK;
}

struct table *table_new(struct capture *capture, cv_arena *arena, const struct shape *shape,
                        cv_error *err) {
    const struct settings *settings = capture->settings;
    struct table *table = cv_arena_alloc(arena, sizeof *table);
    *table = (struct table){
        .capture = capture,
        .arena = arena,
        .schema = cv_str_copy(arena, shape->schema),
        .name = cv_str_copy(arena, shape->name),
        .columns = cv_arena_zero(arena, shape->count, sizeof *table->columns),
        .count = shape->count,
    };
    table->title = cv_str_format(arena, "%s.%s", table->schema.data, table->name.data);
    table->topic = topic_name(arena, cv_str_format(arena, "%s%s%s%s%s", settings->prefix.data,
                                                   settings->delimiter.data, table->schema.data,
                                                   settings->delimiter.data, table->name.data));
    table->is_signal = selection_is_signal(&capture->selection, table->title);
    cv_str *titles = cv_arena_zero(arena, shape->count, sizeof *titles);
    int *ranks = cv_arena_zero(arena, shape->count, sizeof *ranks);
    for (size_t i = 0; i < shape->count; i++) {
        table->columns[i].shape = &shape->columns[i];
        titles[i] = cv_str_format(arena, "%s.%.*s", table->title.data,
                                  CV_STR_ARG(shape->columns[i].attribute.name));
    }
    rank_key(table, titles, ranks);
    place_key(table, ranks);
    struct scratch scratch = {.arena = arena};
    cv_status status = CV_OK;
    for (size_t i = 0; i < shape->count && status == CV_OK; i++)
        status = plan_column(table, &table->columns[i], titles[i], ranks[i] > 0, &scratch, err);
    cv_buffer_free(&scratch.text);
    return status == CV_OK && seal(table, err) == CV_OK ? table : NULL;
}

/* A value that the schema cannot hold. Returns CV_OK when null is to stand for it. */
static cv_status misfit(struct table *table, struct column *column, bool is_unchanged,
                        cv_error *err) {
    const char *remedy = is_unchanged ? "It is long, an UPDATE left it alone, and its type has no "
                                        "placeholder. Set REPLICA IDENTITY FULL on the table."
                                      : column->codec.limit;
    int32_t mode = table->capture->settings->misfit;
    bool must_fit = !remedy || column->codec.must_fit;
    if (!must_fit && (column->has_warned || mode == MISFIT_SKIP))
        return CV_OK;
    cv_fail(err, CV_ERR_DATA, "a value of column %s.%.*s does not fit its schema",
            table->title.data, CV_STR_ARG(column->shape->attribute.name));
    cv_hint(err, "%s", remedy ? remedy : "The server's text for it is not in the usual format.");
    if (must_fit)
        return err->status;
    if (mode == MISFIT_FAIL)
        return cv_hint(
            err,
            "%s To send null for it, as Debezium does, set event.converting.failure.handling.mode=warn.",
            remedy);
    column->has_warned = true;
    capture_warn(table->capture, "Sent as null: %s. %s", err->message, err->hint);
    return CV_OK;
}

/* The catalog is read later than the change was made, so NOT NULL may not have held yet. */
static cv_status admit_null(struct table *table, struct column *column, cv_error *err) {
    if (column->value_schema.optional)
        return CV_OK;
    column->key_schema.optional = column->value_schema.optional = true;
    capture_warn(table->capture,
                 "Column %s.%.*s is NOT NULL, but a null is to be sent for it, so its field "
                 "becomes optional.",
                 table->title.data, CV_STR_ARG(column->shape->attribute.name));
    return seal(table, err);
}

static cv_value stand_in(const struct column *column) {
    const cv_schema *schema = &column->value_schema;
    return schema->optional                        ? cv_null()
           : schema->default_value.type != CV_NULL ? schema->default_value
                                                   : column->codec.zero;
}

static cv_status read_cell(struct table *table, struct column *column, struct scratch *scratch,
                           struct cell cell, cv_value *value, cv_error *err) {
    if (cell.text.data && column->codec.read(&column->codec, scratch, cell.text, value))
        return CV_OK;
    *value = cell.unchanged ? column->codec.unavailable : cv_null();
    if (value->type != CV_NULL)
        return CV_OK;
    if ((cell.text.data || cell.unchanged) && misfit(table, column, cell.unchanged, err) != CV_OK)
        return err->status;
    return admit_null(table, column, err);
}

cv_status table_read(struct table *table, struct scratch *scratch, const struct tuple *tuple,
                     const struct tuple *old, struct row *row, cv_error *err) {
    cv_value *fields = cv_values_new(scratch->arena, table->field_count + table->key_count);
    cv_value *keys = fields + table->field_count;
    *row = (struct row){.key = table->key_count ? cv_container(CV_STRUCT, keys, table->key_count)
                                                : cv_null(),
                        .value = cv_container(CV_STRUCT, fields, table->field_count)};
    for (size_t i = 0; i < table->count; i++) {
        struct column *column = &table->columns[i];
        if (!column_is_used(column))
            continue;
        struct cell cell = tuple->cells[i];
        if (cell.unchanged && old && old->cells[i].text.data)
            cell = old->cells[i];
        bool is_absent = tuple->is_partial && !cell.text.data;
        cv_value value = cv_null();
        if (!is_absent && read_cell(table, column, scratch, cell, &value, err) != CV_OK)
            return err->status;
        if (column->key_field >= 0) {
            keys[column->key_field] = value;
            row->lacks_key |= is_absent;
        }
        if (is_absent)
            value = stand_in(column);
        if (column->disguise && (!cell.unchanged || column->disguise->kind == DISGUISE_MASK))
            value = disguise_apply(column->disguise, scratch, value);
        if (column->field >= 0)
            fields[column->field] = value;
    }
    return CV_OK;
}

bool table_knows_labels(const struct table *table, const struct tuple *tuple) {
    for (size_t i = 0; i < tuple->count; i++) {
        const struct sql_type *type = &table->columns[i].shape->type;
        bool is_known = !type->is_enum || type->is_array || !tuple->cells[i].text.data;
        for (size_t label = 0; !is_known && label < type->labels.count; label++)
            is_known = cv_str_equal(type->labels.items[label], tuple->cells[i].text);
        if (!is_known)
            return false;
    }
    return true;
}
