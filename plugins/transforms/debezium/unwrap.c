/* unwrap.c - ExtractNewRecordState: replaces a change event with the row that it holds. */
#include "debezium.h"

enum { TOMBSTONE, DROP, REWRITE, REWRITE_WITH_TOMBSTONE, DELETE_TO_TOMBSTONE };
enum { OLD_NONE, OLD_DROP, OLD_REWRITE }; /* As the first three above. */

/* An item of add.fields or add.headers. */
struct addition {
    cv_str block, field; /* No block means the envelope itself. */
    cv_str name;
};

struct additions {
    cv_list given;
    cv_str prefix;
    struct addition *items;
};

struct unwrap {
    struct step step;
    int32_t mode, old_mode;
    bool drops_tombstones;
    cv_str route_field;
    struct additions fields, headers;
    bool rewrites;
};

static const cv_setting settings[] = {
    {CV_BIND("delete.tombstone.handling.mode", struct unwrap, mode), .fallback = "tombstone",
     .choices = CV_CHOICES("tombstone", "drop", "rewrite", "rewrite-with-tombstone",
                           "delete-to-tombstone"),
     .importance = CV_HIGH,
     .doc =
         "A delete becomes a null value; is dropped; becomes the old row, with __deleted on every row; the same, and its tombstone stays; or becomes a null with no schema."},
    {CV_BIND("add.fields", struct unwrap, fields.given), .importance = CV_MEDIUM,
     .doc =
         "Parts of the event to add to the row, such as op, table, source.ts_ms or lsn:position."},
    {CV_BIND("add.fields.prefix", struct unwrap, fields.prefix), .fallback = "__",
     .doc = "Starts the names of those fields."},
    {CV_BIND("add.headers", struct unwrap, headers.given), .importance = CV_MEDIUM,
     .doc = "Parts of the event to add as headers."},
    {CV_BIND("add.headers.prefix", struct unwrap, headers.prefix), .fallback = "__",
     .doc = "Starts the names of those headers."},
    {CV_BIND("route.by.field", struct unwrap, route_field),
     .doc = "A string column whose value, unless blank, becomes the topic."},
    {CV_BIND("delete.handling.mode", struct unwrap, old_mode),
     .choices = CV_CHOICES("none", "drop", "rewrite"),
     .doc = "Of Debezium 2. It and the next count only without delete.tombstone.handling.mode."},
    {CV_BIND("drop.tombstones", struct unwrap, drops_tombstones), .fallback = "true",
     .doc = "Of Debezium 2."},
    {.name = "drop.fields.header.name",
     .refused = "Remove fields with ReplaceField.",
     .doc = "Not implemented."},
    STEP_NULL_SETTING,
};

static cv_str usual_block(cv_str field) {
    if (cv_str_is(field, "id") || cv_str_is(field, "total_order") ||
        cv_str_is(field, "data_collection_order"))
        return cv_cstr("transaction");
    bool is_own = cv_str_is(field, "op") || cv_str_is(field, "ts_ms") ||
                  cv_str_is(field, "ts_us") || cv_str_is(field, "ts_ns");
    return cv_cstr(is_own ? NULL : "source");
}

static void parse_additions(cv_arena *arena, struct additions *all) {
    all->items = cv_arena_zero(arena, all->given.count, sizeof *all->items);
    for (size_t i = 0; i < all->given.count; i++) {
        cv_str name = all->given.items[i], field, block;
        cv_str_split(&name, ':', &field);
        cv_str_split(&field, '.', &block);
        if (!name.data)
            name = field.data
                       ? cv_str_format(arena, "%.*s_%.*s", CV_STR_ARG(block), CV_STR_ARG(field))
                       : block;
        all->items[i] =
            (struct addition){field.data ? block : usual_block(block), field.data ? field : block,
                              cv_str_concat(arena, all->prefix, name)};
    }
}

static cv_status prepare(void *state, cv_error *err) {
    struct unwrap *self = state;
    const cv_config *config = cv_task_config(self->step.task);
    if (!cv_config_get(config, "delete.tombstone.handling.mode") &&
        (self->old_mode >= 0 || cv_config_get(config, "drop.tombstones")))
        self->mode = self->old_mode >= 0 ? self->old_mode : OLD_DROP;
    else
        self->drops_tombstones = self->mode != REWRITE_WITH_TOMBSTONE;
    self->rewrites = self->mode == REWRITE || self->mode == REWRITE_WITH_TOMBSTONE;
    parse_additions(self->step.arena, &self->fields);
    parse_additions(self->step.arena, &self->headers);
    return CV_OK;
}

/* Where an addition is in an envelope. */
struct place {
    ptrdiff_t block, field;
    cv_str name;
    const cv_schema *schema;
};

struct places {
    struct place *items;
    size_t count;
};

struct side {
    ptrdiff_t index, route;
    const cv_schema *row, *widened;
};

struct plan {
    bool is_envelope;
    struct side before, after;
    struct places fields, headers;
};

/* What the envelope lacks is left out, as Debezium leaves it. */
static cv_status locate(struct step *step, const struct additions *all, const cv_schema *envelope,
                        struct places *places, cv_error *err) {
    places->items = cv_arena_zero(step->plan_arena, all->given.count, sizeof *places->items);
    for (const struct addition *each = all->items; each < all->items + all->given.count; each++) {
        struct place place = {each->block.data ? cv_schema_find_field(envelope, each->block) : -1,
                              -1, each->name, NULL};
        if (place.block >= 0)
            place.field = cv_schema_find_field(envelope->fields[place.block].schema, each->field);
        if (place.field < 0)
            place =
                (struct place){-1, cv_schema_find_field(envelope, each->field), each->name, NULL};
        if (place.field < 0)
            continue;
        const cv_schema *parent = place.block < 0 ? envelope : envelope->fields[place.block].schema;
        cv_schema draft = *parent->fields[place.field].schema;
        draft.optional = true;
        draft.default_value = cv_null();
        if (!(place.schema = step_intern(step, &draft, err)))
            return err->status;
        places->items[places->count++] = place;
    }
    return CV_OK;
}

static cv_value fetch(cv_value envelope, const struct place *place) {
    return field_at(place->block < 0 ? envelope : field_at(envelope, place->block), place->field);
}

static cv_status plan_side(struct unwrap *self, const struct plan *plan, const cv_schema *envelope,
                           const char *name, struct side *side, cv_error *err) {
    side->index = cv_schema_find_field(envelope, cv_cstr(name));
    side->row = side->index < 0 ? NULL : envelope->fields[side->index].schema;
    if (!side->row || side->row->type != CV_STRUCT)
        return cv_fail(err, CV_ERR_DATA, "the change event has no struct named %s", name);
    side->route = self->route_field.size ? cv_schema_find_field(side->row, self->route_field) : -1;
    if (self->route_field.size &&
        (side->route < 0 || side->row->fields[side->route].schema->type != CV_STRING)) {
        cv_fail(err, CV_ERR_DATA, "the row has no string by that name");
        return step_explain(&self->step, self->route_field, "route.by.field", err);
    }
    cv_schema draft = widen_schema(self->step.plan_arena, side->row, 1 + plan->fields.count);
    draft.optional = false;
    if (self->rewrites)
        add_field(&draft, cv_cstr("__deleted"), cv_schema_optional(CV_STRING));
    for (size_t i = 0; i < plan->fields.count; i++)
        add_field(&draft, plan->fields.items[i].name, plan->fields.items[i].schema);
    side->widened = step_intern(&self->step, &draft, err);
    return side->widened ? CV_OK : step_explain(&self->step, (cv_str){0}, "add.fields", err);
}

static const void *compile(void *state, const cv_schema *schema, cv_error *err) {
    struct unwrap *self = state;
    struct plan *plan = cv_arena_zero(self->step.plan_arena, 1, sizeof *plan);
    plan->is_envelope = is_envelope(schema);
    if (plan->is_envelope &&
        (locate(&self->step, &self->fields, schema, &plan->fields, err) != CV_OK ||
         locate(&self->step, &self->headers, schema, &plan->headers, err) != CV_OK ||
         plan_side(self, plan, schema, "before", &plan->before, err) != CV_OK ||
         plan_side(self, plan, schema, "after", &plan->after, err) != CV_OK))
        return NULL;
    return plan;
}

static void on_tombstone(const struct unwrap *self, cv_record *record) {
    if (self->drops_tombstones)
        cv_record_drop(record);
    for (size_t i = 0; !self->drops_tombstones && i < self->headers.given.count; i++)
        if (cv_str_is(self->headers.items[i].field, "op"))
            cv_record_add_header(record, self->headers.items[i].name, cv_schema_of(CV_STRING),
                                 cv_string(cv_cstr("d")));
}

static void set_row(struct unwrap *self, const struct plan *plan, const struct side *side,
                    cv_record *record, cv_value envelope) {
    cv_value row = field_at(envelope, side->index);
    size_t count = row.size, extra = side->widened->field_count - count;
    if (extra > 0) {
        cv_value *fields = widen_value(self->step.batch_arena, row, extra);
        for (size_t i = 0; self->rewrites && self->step.null_to_default && i < count; i++)
            if (fields[i].type == CV_NULL)
                fields[i] = side->row->fields[i].schema->default_value;
        if (self->rewrites)
            fields[count++] = cv_string(cv_cstr(side == &plan->before ? "true" : "false"));
        for (size_t i = 0; i < plan->fields.count; i++)
            fields[count++] = fetch(envelope, &plan->fields.items[i]);
        row = cv_container(CV_STRUCT, fields, count);
    }
    cv_record_set_value(record, side->widened, row);
}

static cv_status change(void *state, cv_record *record, const cv_datum *datum, cv_error *err) {
    struct unwrap *self = state;
    cv_value envelope = datum->value;
    if (envelope.type == CV_NULL)
        on_tombstone(self, record);
    if (envelope.type == CV_NULL || !datum->schema)
        return CV_OK;
    const struct plan *plan = step_plan(&self->step, datum->schema, compile, err);
    if (!plan || !plan->is_envelope)
        return plan ? CV_OK : err->status;
    bool is_delete = field_at(envelope, plan->after.index).type == CV_NULL;
    const struct side *side = is_delete ? &plan->before : &plan->after;
    cv_value row = field_at(envelope, side->index);
    if (row.type == CV_NULL || (is_delete && self->mode == DROP)) { /* A truncate has no row. */
        cv_record_drop(record);
        return CV_OK;
    }
    for (const struct place *each = plan->headers.items;
         each < plan->headers.items + plan->headers.count; each++)
        cv_record_add_header(record, each->name, each->schema, fetch(envelope, each));
    cv_str topic = cv_value_str(field_at(row, side->route));
    if (cv_str_trim(topic).size > 0)
        cv_record_set_topic(record, topic);
    if (is_delete && !self->rewrites)
        cv_record_set_value(record, self->mode == TOMBSTONE ? plan->after.row : NULL, cv_null());
    else
        set_row(self, plan, side, record, envelope);
    return CV_OK;
}

DEBEZIUM_TRANSFORM(unwrap_transform, unwrap, "", "ExtractNewRecordState", settings, prepare,
                   change);
