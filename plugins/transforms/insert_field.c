/* insert_field.c - InsertField: adds a record's coordinates, or a fixed text, as fields. */
#include "editor.h"

enum source { TOPIC, PARTITION, OFFSET, TIMESTAMP, STATIC, SOURCE_COUNT };

struct insert_field {
    struct editor editor;
    cv_str fields[SOURCE_COUNT], text;
    bool required[SOURCE_COUNT];
    const cv_record *record; /* The one being changed. */
};

#define SUFFIX_DOC " End the name with ! to make the field required."

/* The first rows are in the order of `enum source`. */
static const cv_setting settings[] = {
    {CV_BIND("topic.field", struct insert_field, fields[TOPIC]), .importance = CV_MEDIUM,
     .doc = "The field for the topic's name." SUFFIX_DOC},
    {CV_BIND("partition.field", struct insert_field, fields[PARTITION]), .importance = CV_MEDIUM,
     .doc = "The field for the partition." SUFFIX_DOC},
    {CV_BIND("offset.field", struct insert_field, fields[OFFSET]), .importance = CV_MEDIUM,
     .doc = "The field for the offset, in a sink." SUFFIX_DOC},
    {CV_BIND("timestamp.field", struct insert_field, fields[TIMESTAMP]), .importance = CV_MEDIUM,
     .doc = "The field for the record's timestamp." SUFFIX_DOC},
    {CV_BIND("static.field", struct insert_field, fields[STATIC]), .importance = CV_MEDIUM,
     .doc = "The field for the text of static.value." SUFFIX_DOC},
    {CV_BIND("static.value", struct insert_field, text), .importance = CV_MEDIUM,
     .doc = "The text to put in static.field."},
    STEP_NULL_SETTING,
    STEP_SYNTAX_SETTING,
};

static const cv_schema *retype(void *state, const struct edit *edit, const cv_schema *old,
                               cv_error *err) {
    const struct insert_field *self = state;
    bool required = self->required[edit->tag];
    if (edit->tag == TIMESTAMP)
        return cv_schema_temporal(CV_TIMESTAMP, !required);
    cv_type type = edit->tag == PARTITION ? CV_INT32 : edit->tag == OFFSET ? CV_INT64 : CV_STRING;
    return required ? cv_schema_of(type) : cv_schema_optional(type);
}

static cv_status compute(void *state, const struct edit *edit, const cv_schema *schema,
                         cv_value *value, cv_error *err) {
    const struct insert_field *self = state;
    if (self->editor.withheld & edit->insertions) {
        if (!self->required[edit->tag])
            return CV_OK;
        cv_fail(err, CV_ERR_DATA, "the field is required, but the record has no %s",
                edit->tag == PARTITION ? "partition" : "timestamp");
        return cv_hint(err, "Take the ! off the field's name.");
    }
    switch (edit->tag) {
    case TOPIC:
        *value = cv_string(cv_record_topic(self->record));
        break;
    case PARTITION:
        *value = cv_int32(cv_record_partition(self->record));
        break;
    case OFFSET:
        *value = cv_int64(cv_record_origin(self->record).offset);
        break;
    case TIMESTAMP:
        *value = cv_int64(cv_record_timestamp(self->record));
        value->logical = schema ? CV_TIMESTAMP : CV_PLAIN;
        break;
    default:
        *value = cv_string(self->text);
    }
    return CV_OK;
}

static cv_status add_source(struct insert_field *self, enum source source, cv_error *err) {
    cv_str name = self->fields[source];
    self->required[source] = cv_str_ends_with(name, "!");
    name.size -= self->required[source] || cv_str_ends_with(name, "?");
    struct path path;
    if (path_parse(&self->editor.step, settings[source].name, name, &path, err) != CV_OK)
        return err->status;
    return editor_add(&self->editor, &path, EDIT_INSERT, source, err);
}

static cv_status prepare(void *state, cv_error *err) {
    struct insert_field *self = state;
    struct step *step = state;
    self->editor.retype = retype;
    self->editor.compute = compute;
    if (self->fields[STATIC].data && !self->text.data)
        return step_refuse(step, "static.value", err, "it must be set, because static.field is");
    if (self->fields[OFFSET].data && !cv_task_is_sink(step->task))
        return step_refuse(step, "offset.field", err,
                           "a source connector's records have no offset yet");
    for (enum source source = TOPIC; source < SOURCE_COUNT; source++)
        if (self->fields[source].data && add_source(self, source, err) != CV_OK)
            return err->status;
    if (self->editor.root.insertions)
        return CV_OK;
    step_refuse(step, "static.field", err, "there is no field to insert");
    return cv_hint(
        err, "Set static.field, topic.field, partition.field, offset.field or timestamp.field.");
}

static cv_status change(void *state, cv_record *record, const cv_datum *datum, cv_error *err) {
    struct insert_field *self = state;
    uint32_t lacking = (uint32_t)(cv_record_partition(record) == CV_NONE) << PARTITION |
                       (uint32_t)(cv_record_timestamp(record) == CV_NONE) << TIMESTAMP;
    self->editor.withheld = lacking & self->editor.root.insertions;
    self->record = record;
    return editor_change(state, record, datum, err);
}

STEP_KEY_AND_VALUE(insert_field, "InsertField", settings, prepare, change);
