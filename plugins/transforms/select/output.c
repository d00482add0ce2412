/* output.c - lays out the result's fields, and fills them. */
#include "output.h"

struct slot {
    const struct item *item; /* NULL for a field that * copies. */
    size_t from;
    bool varies; /* No schema fixes its type. */
};

struct output {
    cv_schema draft;
    const cv_schema *schema; /* NULL when a type has changed. */
    cv_field *fields;
    struct slot *slots;
};

static cv_status need_fields(const cv_datum *datum, cv_error *err) {
    if (step_need_fields(datum->schema, datum->value, err) == CV_OK)
        return CV_OK;
    cv_hint(err, "Write value for the whole of it.");
    return cv_wrap(err, "* finds no fields");
}

static cv_datum datum_of(const struct engine *engine, const struct item *item) {
    if (item->kind == ITEM_COLUMN)
        return engine->row[item->index].datum;
    return (cv_datum){.value =
                          (item->kind == ITEM_CAST ? engine->casts : engine->results)[item->index]};
}

static cv_value sample_of(const cv_schema *schema) {
    if (!schema || schema->type >= CV_ARRAY)
        return cv_null();
    if (schema->logical != CV_PLAIN)
        return schema->logical == CV_DECIMAL ? cv_decimal(cv_cstr("\1"), schema->scale)
                                             : cv_temporal(schema->logical, 1);
    if (schema->type >= CV_STRING)
        return schema->type == CV_STRING ? cv_string(cv_cstr("1")) : cv_bytes(cv_cstr("1"));
    return schema->type >= CV_FLOAT32 ? cv_float64(1) : cv_integer(schema->type, 1);
}

/* So that a null in the first record has the type that later ones will. */
static bool run_trial(struct engine *engine, const struct place *places) {
    for (size_t i = 0; i < QUERY_COUNT(engine->query, columns, struct column); i++)
        engine->row[i] = (struct cell){{.value = sample_of(places[i].schema)}, true};
    return engine_project(engine, &(cv_error){0}) == CV_OK;
}

static const cv_schema *schema_of_cast(struct step *step, struct cast cast,
                                       const struct place *places, cv_error *err) {
    const cv_schema *from = cast.column == NO_COLUMN ? NULL : places[cast.column].schema;
    bool keeps_blanks = cast.type >= CV_STRING && cast.logical == CV_PLAIN;
    cv_schema draft = cast.logical == CV_DECIMAL ? cv_schema_decimal(step->batch_arena, cast.scale)
                      : cast.logical == CV_PLAIN ? *cv_schema_of(cast.type)
                                                 : *cv_schema_temporal(cast.logical, false);
    draft.optional = !from || from->optional ||
                     (from->type >= CV_STRING && from->logical == CV_PLAIN && !keeps_blanks);
    return step_intern(step, &draft, err);
}

static cv_status add_item(struct engine *engine, struct output *output, const struct place *places,
                          const struct item *item, bool tried, cv_error *err) {
    const cv_schema *schema = item->kind == ITEM_COLUMN ? places[item->index].schema : NULL;
    if (item->kind == ITEM_CAST)
        schema = schema_of_cast(engine->metadata->step,
                                QUERY_ARRAY(engine->query, casts, struct cast)[item->index], places,
                                err);
    if (item->kind == ITEM_CAST && !schema)
        return err->status;
    cv_type type = tried ? datum_of(engine, item).value.type : CV_NULL;
    size_t at = output->draft.field_count++;
    output->slots[at] = (struct slot){.item = item, .varies = !schema};
    output->fields[at] =
        (cv_field){item->name, schema ? schema : cv_schema_optional(type ? type : CV_STRING)};
    if (item->kind == ITEM_COLUMN && places[item->index].part == PART_VALUE)
        output->draft.name = cv_cstr(NULL); /* In Avro, a record cannot hold its own namesake. */
    return CV_OK;
}

/* An item that has the name of a field takes that field's place. */
static cv_status add_all(struct engine *engine, struct output *output, const struct place *places,
                         const cv_schema *schema, bool tried, cv_error *err) {
    if (need_fields(&(cv_datum){.schema = schema}, err) != CV_OK)
        return err->status;
    for (size_t i = 0; i < schema->field_count; i++) {
        const struct item *item = query_find_item(engine->query, schema->fields[i].name);
        if (item && add_item(engine, output, places, item, tried, err) != CV_OK)
            return err->status;
        if (!item) {
            output->slots[output->draft.field_count] = (struct slot){.from = i};
            output->fields[output->draft.field_count++] = schema->fields[i];
        }
    }
    return CV_OK;
}

struct output *output_plan(struct engine *engine, const struct place *places,
                           const cv_schema *schema, cv_error *err) {
    cv_arena *arena = engine->metadata->step->plan_arena;
    const struct item *items = QUERY_ARRAY(engine->query, items, struct item);
    size_t count = QUERY_COUNT(engine->query, items, struct item);
    struct output *output = cv_arena_zero(arena, 1, sizeof *output);
    output->fields = cv_arena_zero(arena, count + schema->field_count, sizeof *output->fields);
    output->slots = cv_arena_zero(arena, count + schema->field_count, sizeof *output->slots);
    output->draft =
        schema->type == CV_STRUCT ? *cv_schema_hold(arena, schema) : (cv_schema){.type = CV_STRUCT};
    output->draft.default_value = cv_null();
    output->draft.fields = output->fields;
    output->draft.field_count = 0;

    bool tried = run_trial(engine, places), has_all = false;
    for (size_t i = 0; i < count; i++)
        has_all |= items[i].kind == ITEM_ALL;
    cv_status status = CV_OK;
    for (const struct item *item = items; item < items + count && status == CV_OK; item++) {
        if (item->kind == ITEM_ALL)
            status = add_all(engine, output, places, schema, tried, err);
        else if (!has_all || cv_schema_find_field(schema, item->name) < 0)
            status = add_item(engine, output, places, item, tried, err);
    }
    return status == CV_OK ? output : NULL;
}

/* Makes a value fit its field, or else the field fit the value. */
static cv_status reconcile(struct engine *engine, struct output *output, cv_field *field,
                           cv_value *value, cv_error *err) {
    if ((value->type >= CV_ARRAY || value->logical != CV_PLAIN) &&
        metadata_text(engine->metadata, (cv_datum){.value = *value}, value, err) != CV_OK)
        return err->status;
    if (value->type == CV_NULL || value->type == field->schema->type)
        return CV_OK;
    const int64_t exact = INT64_C(1) << 53;
    if (field->schema->type == CV_FLOAT64 && value->type == CV_INT64 &&
        value->as.integer >= -exact && value->as.integer <= exact) {
        *value = cv_float64((double)value->as.integer);
    } else {
        field->schema = cv_schema_optional(value->type);
        output->schema = NULL;
    }
    return CV_OK;
}

cv_status output_struct(struct engine *engine, struct output *output, cv_record *record,
                        cv_error *err) {
    struct step *step = engine->metadata->step;
    const cv_value *old = &cv_record_value(record)->value;
    size_t count = output->draft.field_count;
    cv_value *items = cv_values_new(step->batch_arena, count);
    for (size_t i = 0; i < count; i++) {
        const struct slot *slot = &output->slots[i];
        items[i] = slot->item ? datum_of(engine, slot->item).value : old->as.items[slot->from];
        if (slot->varies && reconcile(engine, output, &output->fields[i], &items[i], err) != CV_OK)
            return err->status;
    }
    if (!output->schema)
        output->schema = step_intern(step, &output->draft, err);
    if (!output->schema)
        return err->status;
    cv_record_set_value(record, output->schema, cv_container(CV_STRUCT, items, count));
    return CV_OK;
}

cv_status output_map(struct engine *engine, cv_record *record, cv_error *err) {
    cv_arena *arena = engine->metadata->step->batch_arena;
    const cv_datum *old = cv_record_value(record);
    const struct item *items = QUERY_ARRAY(engine->query, items, struct item);
    size_t count = QUERY_COUNT(engine->query, items, struct item), size = 0;
    cv_value *pairs =
        cv_values_new(arena, 2 * (count + (old->value.type == CV_MAP ? old->value.size : 0)));
    for (const struct item *item = items; item < items + count; item++) {
        if (item->kind != ITEM_ALL) {
            pairs[size++] = cv_string(item->name);
            pairs[size++] = without_schema(arena, datum_of(engine, item));
            continue;
        }
        if (need_fields(old, err) != CV_OK)
            return err->status;
        for (size_t i = 0; i < old->value.size; i++) {
            const cv_value *pair = &old->value.as.items[2 * i];
            if (pair->type == CV_STRING && query_find_item(engine->query, cv_value_str(*pair)))
                continue;
            pairs[size++] = pair[0];
            pairs[size++] = pair[1];
        }
    }
    cv_record_set_value(record, NULL, cv_container(CV_MAP, pairs, size / 2));
    return CV_OK;
}
