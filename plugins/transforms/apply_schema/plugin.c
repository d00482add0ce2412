/* plugin.c - culvert.transforms.ApplySchema: its settings and its life. */
#include "apply_schema.h"

#define BIND(key, field) CV_BIND(key, struct apply_schema, field)
#define LINES .group = "Delimited text"
#define CLASS "culvert.transforms.ApplySchema"

enum { MAX_STREAMS = 10000 };

static const cv_setting settings[] = {
    {BIND("schema.content", content), .non_empty = true, .importance = CV_HIGH,
     .doc = "The schema: Avro, Protobuf, JSON Schema, or in JsonConverter's notation."},
    {BIND("schema.file", file), .non_empty = true, .path = true, .importance = CV_HIGH,
     .doc = "As schema.content, from a file."},
    {BIND("schema.subject", subject), .non_empty = true, .importance = CV_HIGH,
     .doc = "The registry subject that has the schema. ${topic} stands for the record's topic."},
    {BIND("schema.subject.version", version), .min = "1",
     .doc =
         "The subject's version. When unset it is the latest, which is fetched again when a record does not fit."},
    {.name = "schema.message",
     .doc =
         "In a Protobuf schema, the records' message. By default it is the one that no other uses."},
    {BIND("schema.infer", infer), .fallback = "false", .importance = CV_HIGH,
     .doc = "Whether the schema grows to fit the records. It starts from the one given, if any."},
    {BIND("schema.name", name), .non_empty = true,
     .doc = "The name of an inferred struct. When unset it is Key or Value."},
    {BIND("unknown.fields", unknown_fields), .fallback = "fail",
     .choices = CV_CHOICES("fail", "drop"), .importance = CV_MEDIUM,
     .doc = "What becomes of a field that the schema lacks."},
    {BIND("text.format", text_format), .fallback = "json",
     .choices = CV_CHOICES("json", "delimited"), .importance = CV_MEDIUM,
     .doc = "What a key or a value holds when it is a string or bytes."},
    {BIND("columns", columns), LINES, .importance = CV_MEDIUM,
     .doc = "The field for each cell of a row. When unset, they are the schema's fields in order."},
    {BIND("delimiter", delimiter), LINES, .fallback = ",", .untrimmed = true,
     .doc = "The text between cells: any characters, or the word tab or space."},
    {BIND("header", header), LINES, .fallback = "none", .choices = CV_CHOICES("none", "skip"),
     .doc = "With skip, a row that spells the names of the columns is dropped."},
    {BIND("quote", quote), LINES, .fallback = "\"",
     .doc = "The character around a cell that holds a delimiter. Empty for none."},
    {BIND("null.text", dialect.null_text), LINES, .fallback = "",
     .doc = "The unquoted text that stands for null."},
    {BIND("trim", dialect.trim), LINES, .fallback = "false",
     .doc = "Whether spaces around an unquoted cell are dropped."},
    STEP_NULL_SETTING,
};

static cv_status choose_source(struct apply_schema *self, cv_error *err) {
    struct step *step = &self->step;
    self->source = self->content.data   ? "schema.content"
                   : self->file.data    ? "schema.file"
                   : self->subject.data ? "schema.subject"
                                        : "schema.infer";
    int sources = !!self->content.data + !!self->file.data + !!self->subject.data;
    if (sources > 1)
        return step_refuse(step, self->source, err,
                           "only one of schema.content, schema.file and schema.subject may be set");
    if (sources == 0 && !self->infer) {
        step_refuse(step, "schema.content", err, "there is no schema to apply");
        return cv_hint(err,
                       "Set schema.content, schema.file or schema.subject, or schema.infer=true.");
    }
    if (self->version && !self->subject.data)
        return step_refuse(step, "schema.subject.version", err, "it needs schema.subject");
    if (self->infer && self->unknown_fields == UNKNOWN_DROP)
        return step_refuse(step, "unknown.fields", err,
                           "schema.infer adds the fields that this would drop");
    if (self->infer && self->text_format == TEXT_DELIMITED && self->columns.count == 0)
        return step_refuse(step, "columns", err,
                           "it must be set to infer a schema for delimited text");
    return CV_OK;
}

static void release(void *state) {
    struct apply_schema *self = state;
    cv_cache_free(self->streams);
    cv_sr_free(self->registry);
    cv_json_free(self->json);
    cv_buffer_free(&self->cells);
    cv_arena_free(self->scratch);
}

static cv_status prepare(void *state, cv_error *err) {
    struct apply_schema *self = state;
    struct step *step = &self->step;
    cv_arena_defer(step->arena, release, self);
    self->prefix = cv_task_prefix(step->task);
    self->json =
        cv_json_new(CV_JSON_INPUT_ORDER | CV_JSON_EXACT_NUMBERS | CV_JSON_NUMERIC_DECIMALS);
    source_open(self);
    self->scratch = cv_arena_new();
    self->streams = cv_cache_new(MAX_STREAMS, stream_free);
    if (!self->name.data)
        self->name = cv_cstr(step->key ? "Key" : "Value");
    if (choose_source(self, err) != CV_OK)
        return err->status;
    const char *wrong = cv_dialect_complete(&self->dialect, self->delimiter, self->quote, err);
    if (wrong)
        return step_blame(step, wrong, err);
    if (self->subject.data) {
        self->registry = cv_sr_new(step->task, err);
        if (!self->registry)
            return step_blame(step, "schema.registry.url", err);
    }
    if ((self->content.data || self->file.data) && source_read_given(self, err) != CV_OK)
        return step_blame(step, self->source, err);
    return CV_OK;
}

cv_status cv_plugin_entry(cv_registry *registry, cv_error *err) {
    static const struct step_form key = {true, sizeof(struct apply_schema), prepare, NULL};
    static const struct step_form value = {false, sizeof(struct apply_schema), prepare, NULL};
    static const char *const key_classes[] = {CLASS "$Key", NULL};
    static const char *const value_classes[] = {CLASS "$Value", CLASS, NULL};
    cv_transform transform = {
        .plugin = {.abi = CV_ABI(transform),
                   .name = "ApplySchema$Key",
                   .version = CV_VERSION,
                   .aliases = key_classes,
                   .settings = cv_sr_settings((cv_settings)CV_SETTINGS(settings)),
                   .state_size = sizeof(struct apply_schema),
                   .data = (void *)&key,
                   .validate = step_validate},
        .start = step_start,
        .apply = apply_schema_batch,
        .stop = step_stop,
    };
    if (cv_register(registry, &transform.plugin, err) != CV_OK)
        return err->status;
    transform.plugin.name = "ApplySchema$Value";
    transform.plugin.aliases = value_classes;
    transform.plugin.data = (void *)&value;
    return cv_register(registry, &transform.plugin, err);
}
