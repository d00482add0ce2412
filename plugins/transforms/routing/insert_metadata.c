/* insert_metadata.c - InsertMetadata: puts the parts of a record in fields of its value. */
#include "plugins/transforms/metadata/metadata.h"

struct insert_metadata {
    struct step step;
    cv_str fields[PART_COUNT];
    struct metadata *metadata;
    enum part parts[PART_COUNT]; /* Those that have a field. */
    size_t count;
    bool wraps;
};

#define FIELD(name, part) CV_BIND(name, struct insert_metadata, fields[part]), .non_empty = true

/* In the order of `enum part`. */
static const cv_setting settings[] = {
    {FIELD("key.field", PART_KEY), .doc = "The field for the key."},
    {FIELD("value.field", PART_VALUE),
     .doc = "The field for the whole value. Without it, the other fields join the value's own."},
    {FIELD("topic.field", PART_TOPIC), .doc = "The field for the topic."},
    {FIELD("partition.field", PART_PARTITION), .doc = "The field for the partition."},
    {FIELD("offset.field", PART_OFFSET), .doc = "The field for the offset."},
    {FIELD("timestamp.field", PART_TIMESTAMP), .doc = "The field for the timestamp."},
    {FIELD("timestamp.type.field", PART_TIMESTAMP_TYPE),
     .doc = "The field for CreateTime, LogAppendTime or NoTimestampType."},
    {FIELD("headers.field", PART_HEADERS),
     .doc = "The field for a map from each header's name to its last value, as text."},
};

static cv_status prepare(void *state, cv_error *err) {
    struct insert_metadata *self = state;
    self->metadata = metadata_new(&self->step);
    self->wraps = self->fields[PART_VALUE].data != NULL;
    for (enum part part = 0; part < PART_COUNT; part++) {
        if (!self->fields[part].data)
            continue;
        for (size_t i = 0; i < self->count; i++)
            if (cv_str_equal(self->fields[self->parts[i]], self->fields[part]))
                return step_refuse(&self->step, settings[part].name, err, "%s has the same name",
                                   settings[self->parts[i]].name);
        self->parts[self->count++] = part;
    }
    if (self->count > 0)
        return CV_OK;
    step_refuse(&self->step, "key.field", err, "there is no field to insert");
    return cv_hint(err, "Set key.field, topic.field, offset.field or another such setting.");
}

static cv_status name_is_taken(const struct insert_metadata *self, enum part part, cv_error *err) {
    cv_fail(err, CV_ERR_DATA, "there is a field of that name already");
    cv_hint(err, "Choose another name, or set %svalue.field.", cv_task_prefix(self->step.task));
    return step_explain(&self->step, self->fields[part], settings[part].name, err);
}

static const cv_schema *compile(struct insert_metadata *self, const cv_schema *value,
                                const cv_datum *parts, cv_error *err) {
    struct step *step = &self->step;
    cv_schema draft = self->wraps ? (cv_schema){.type = CV_STRUCT} : *value;
    cv_field *fields =
        cv_arena_zero(step->batch_arena, draft.field_count + self->count, sizeof *fields);
    for (size_t i = 0; i < draft.field_count; i++)
        fields[i] = draft.fields[i];
    for (size_t i = 0; i < self->count; i++) {
        enum part part = self->parts[i];
        const cv_schema *schema = parts[i].schema ? parts[i].schema : cv_schema_of(CV_STRING);
        if (!self->wraps && cv_schema_find_field(value, self->fields[part]) >= 0) {
            name_is_taken(self, part, err);
            return NULL;
        }
        if (part <= PART_VALUE)
            schema = nullable_schema(step, schema, err);
        if (!schema)
            return NULL;
        fields[draft.field_count++] = (cv_field){self->fields[part], schema};
    }
    draft.fields = fields;
    draft.default_value = cv_null();
    return step_intern(step, &draft, err);
}

static cv_status make_struct(struct insert_metadata *self, cv_record *record, cv_datum value,
                             const cv_datum *parts, cv_error *err) {
    struct step *step = &self->step;
    /* Only the first part can be the key, and the schemas of the rest are fixed. */
    const uint64_t ids[] = {value.schema->id, parts[0].schema ? parts[0].schema->id : UINT64_MAX};
    const cv_schema *schema = cv_cache_get(step->text_plans, cv_str_of(ids, sizeof ids));
    if (!schema) {
        schema = compile(self, value.schema, parts, err);
        if (!schema)
            return err->status;
        step_keep_plan(step, cv_str_of(ids, sizeof ids), schema);
    }
    size_t own = schema->field_count - self->count;
    cv_value *items = cv_values_new(step->batch_arena, schema->field_count);
    for (size_t i = 0; i < own; i++)
        items[i] = value.value.as.items[i];
    for (size_t i = 0; i < self->count; i++)
        items[own + i] = parts[i].value;
    if (!parts[0].schema && metadata_text(self->metadata, parts[0], &items[own], err) != CV_OK)
        return step_explain(step, self->fields[PART_KEY], "key.field", err);
    cv_record_set_value(record, schema, cv_container(CV_STRUCT, items, schema->field_count));
    return CV_OK;
}

static cv_status make_map(struct insert_metadata *self, cv_record *record, cv_value value,
                          const cv_datum *parts, cv_error *err) {
    cv_arena *arena = self->step.batch_arena;
    size_t count = self->wraps ? 0 : value.size;
    cv_value *pairs = cv_values_new(arena, 2 * (count + self->count));
    for (size_t i = 0; i < 2 * count; i++)
        pairs[i] = value.as.items[i];
    for (size_t i = 0; i < self->count; i++, count++) {
        cv_str name = self->fields[self->parts[i]];
        if (!self->wraps && cv_map_get(value, name))
            return name_is_taken(self, self->parts[i], err);
        pairs[2 * count] = cv_string(name);
        pairs[2 * count + 1] = without_schema(arena, parts[i]);
    }
    cv_record_set_value(record, NULL, cv_container(CV_MAP, pairs, count));
    return CV_OK;
}

static cv_status change(void *state, cv_record *record, const cv_datum *datum, cv_error *err) {
    struct insert_metadata *self = state;
    if (!self->wraps && datum->value.type == CV_NULL)
        return CV_OK;
    if (!self->wraps && step_need_fields(datum->schema, datum->value, err) != CV_OK) {
        cv_hint(err, "Set %svalue.field to keep it whole, beside the metadata.",
                cv_task_prefix(self->step.task));
        return step_explain(&self->step, cv_cstr(NULL), settings[self->parts[0]].name, err);
    }
    cv_datum value = metadata_read(self->metadata, record, PART_VALUE), parts[PART_COUNT] = {0};
    for (size_t i = 0; i < self->count; i++)
        parts[i] = metadata_read(self->metadata, record, self->parts[i]);
    return value.schema ? make_struct(self, record, value, parts, err)
                        : make_map(self, record, value.value, parts, err);
}

STEP_PLUGIN(insert_metadata_transform, insert_metadata, false, settings, prepare, change,
            .name = "culvert.transforms.InsertMetadata", .version = CV_VERSION);
