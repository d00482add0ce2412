/* columns.c - resolves names against schemas once, and against maps as they come. */
#include "columns.h"

enum { ABSENT = -1 };

/* With __ before it, a name means the part even if there is such a field; in quotes, never. */
static enum part part_named(const struct token *token, bool *forced) {
    static const char *const names[] = {"key",    "value",     "topic",          "partition",
                                        "offset", "timestamp", "timestamp_type", "headers"};
    cv_str name = token->names.items[0];
    *forced = cv_str_starts_with(name, "__");
    if (*forced)
        name = cv_str_of(name.data + 2, name.size - 2);
    enum part part = same_name(name, cv_cstr("timestampType")) ? PART_TIMESTAMP_TYPE : 0;
    if (part == 0)
        while (part < PART_COUNT && !same_name(name, cv_cstr(names[part])))
            part++;
    if (token->quoted)
        part = PART_COUNT;
    *forced &= part != PART_COUNT;
    return part;
}

bool columns_may_read(const struct query *query, enum part part) {
    bool forced;
    for (size_t i = 0; i < QUERY_COUNT(query, columns, struct column); i++)
        if (part_named(QUERY_ARRAY(query, columns, struct column)[i].token, &forced) == part)
            return true;
    return false;
}

/* A name in another letter case will do, if there is no exact match. */
static ptrdiff_t find_field(const cv_schema *schema, cv_str name) {
    ptrdiff_t index = cv_schema_find_field(schema, name);
    for (size_t i = 0; i < schema->field_count && index < 0; i++)
        if (same_name(schema->fields[i].name, name))
            index = (ptrdiff_t)i;
    return index;
}

static const cv_value *find_entry(cv_value map, cv_str name) {
    const cv_value *found = cv_map_get(map, name);
    for (size_t i = 0; map.type == CV_MAP && i < map.size && !found; i++)
        if (map.as.items[2 * i].type == CV_STRING &&
            same_name(cv_value_str(map.as.items[2 * i]), name))
            found = &map.as.items[2 * i + 1];
    return found;
}

static cv_status no_such_column(const struct token *token, const cv_schema *holder, cv_error *err) {
    cv_fail(err, CV_ERR_DATA, "there is no field %.*s", CV_STR_ARG(token->source));
    if (step_need_fields(holder, cv_null(), &(cv_error){0}) != CV_OK)
        return cv_hint(err, "It would have to be in %s. For JSON text, write value ->> 'name'.",
                       cv_describe_type(holder->type, holder->logical));
    return cv_hint(err, "Check its spelling. Text goes in 'single quotes'.");
}

/* Follows the names from `first` on through `schema`. */
static cv_status follow(struct step *step, const struct token *token, size_t first,
                        const cv_schema *schema, struct place *place, cv_error *err) {
    bool nullable = first > 0 && place->part == PART_KEY;
    for (size_t i = first; i < token->names.count && schema; i++) {
        nullable |= schema->type == CV_MAP || (i > 0 && schema->optional);
        place->turns[i] = find_field(schema, token->names.items[i]);
        if (schema->type != CV_MAP && place->turns[i] == ABSENT)
            return no_such_column(token, schema, err);
        schema = schema->type == CV_MAP ? schema->values : schema->fields[place->turns[i]].schema;
    }
    if (schema)
        place->schema =
            nullable ? nullable_schema(step, schema, err) : step_intern(step, schema, err);
    return schema && !place->schema ? err->status : CV_OK;
}

static cv_status locate(struct engine *engine, const struct column *column, const cv_record *record,
                        struct place *place, cv_error *err) {
    struct step *step = engine->metadata->step;
    const struct token *token = column->token;
    const cv_schema *value = cv_record_value(record)->schema;
    bool forced;
    place->part = part_named(token, &forced);
    place->turns = cv_arena_zero(step->plan_arena, token->names.count, sizeof *place->turns);
    if (!value) {
        place->in_value = !forced;
    } else if (!forced) {
        place->in_value = value->type == CV_MAP
                              ? place->part == PART_COUNT
                              : find_field(value, token->names.items[0]) != ABSENT;
    }
    if (value && place->in_value) {
        place->part = PART_COUNT;
        return follow(step, token, 0, value, place, err);
    }
    if (place->part == PART_COUNT)
        return !value || column->is_alias ? CV_OK : no_such_column(token, value, err);
    const cv_schema *part = metadata_read(engine->metadata, record, place->part).schema;
    cv_status status = follow(step, token, 1, part, place, err);
    /* Without a schema, the next value may have the very field that this part lacks. */
    if (status != CV_OK && place->in_value)
        place->part = PART_COUNT;
    return place->in_value ? CV_OK : status;
}

const struct place *columns_locate(struct engine *engine, const cv_record *record, cv_error *err) {
    const struct column *columns = QUERY_ARRAY(engine->query, columns, struct column);
    size_t count = QUERY_COUNT(engine->query, columns, struct column);
    struct place *places = cv_arena_zero(engine->metadata->step->plan_arena, count, sizeof *places);
    for (size_t i = 0; i < count; i++)
        if (locate(engine, &columns[i], record, &places[i], err) != CV_OK)
            return NULL;
    return places;
}

static struct cell descend(const struct place *place, cv_list names, size_t first, cv_datum datum) {
    for (size_t i = first; i < names.count && datum.value.type != CV_NULL; i++) {
        if (datum.schema && datum.value.type == CV_STRUCT) {
            datum.value = datum.value.as.items[place->turns[i]];
            datum.schema = datum.schema->fields[place->turns[i]].schema;
            continue;
        }
        const cv_value *found = find_entry(datum.value, names.items[i]);
        if (!found)
            return (struct cell){0};
        datum.value = *found;
        datum.schema = datum.schema ? datum.schema->values : NULL;
    }
    return (struct cell){datum, true};
}

void columns_read(struct engine *engine, const struct place *places, const cv_record *record) {
    const struct column *columns = QUERY_ARRAY(engine->query, columns, struct column);
    const cv_datum *value = cv_record_value(record);
    for (size_t i = 0; i < QUERY_COUNT(engine->query, columns, struct column); i++) {
        const struct place *place = &places[i];
        cv_list names = columns[i].token->names;
        bool is_part = place->part != PART_COUNT &&
                       !(place->in_value && find_entry(value->value, names.items[0]));
        if (is_part)
            engine->row[i] =
                descend(place, names, 1, metadata_read(engine->metadata, record, place->part));
        else
            engine->row[i] = place->in_value ? descend(place, names, 0, *value) : (struct cell){0};
    }
}
