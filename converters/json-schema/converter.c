/* converter.c - Confluent's JsonSchemaConverter: the SDK's codec, as a registry converter. */
#include <culvert/json_schema.h>
#include <culvert/serde.h>

enum { FORMAT_BASE64, FORMAT_NUMERIC };

struct converter {
    bool validate, optional, open_objects, flatten_unions, no_modern_drafts, indent;
    int32_t decimal_format;
    const char *prefix;
    cv_js_codec *codec;
};

struct reading {
    cv_js_plan *plan;
    const cv_schema *schema;
};

#define BIND(key, field) CV_BIND(key, struct converter, field)
#define FOR_JAVA(key) .name = (key), .doc = "Accepted, and not needed: it concerns Java objects."

static const cv_setting settings[] = {
    {BIND("json.fail.invalid.schema", validate), .fallback = "false", .importance = CV_MEDIUM,
     .doc = "Check each record against its JSON Schema, when writing and when reading."},
    {BIND("use.optional.for.nonrequired", optional), .fallback = "false", .importance = CV_MEDIUM,
     .doc = "Read a property that the schema does not list as required as an optional field."},
    {BIND("object.additional.properties", open_objects), .fallback = "true",
     .importance = CV_MEDIUM, .doc = "If false, the schemas of structs allow no other properties."},
    {BIND("decimal.format", decimal_format), .fallback = "BASE64",
     .choices = CV_CHOICES("BASE64", "NUMERIC"),
     .doc = "Write a decimal as its unscaled bytes in base64, or as a number. Both are read."},
    {BIND("flatten.singleton.unions", flatten_unions), .fallback = "true",
     .doc = "Read a union of one type as that type."},
    {BIND("ignore.modern.dialects", no_modern_drafts), .fallback = "false",
     .doc = "Read schemas of drafts 2019-09 and 2020-12 as draft 7."},
    {BIND("json.indent.output", indent), .fallback = "false",
     .doc = "Write each member of an object on a line of its own."},
    {.name = "preserve.additional.properties",
     .type = CV_SETTING_BOOLEAN,
     .fallback = "false",
     .refused = "Declare the properties in the schema; one declared as {} may hold any JSON.",
     .doc = "Not supported: properties that the schema does not declare are dropped."},
    {FOR_JAVA("json.default.property.inclusion")},
    {FOR_JAVA("json.fail.unknown.properties")},
    {FOR_JAVA("json.key.type")},
    {FOR_JAVA("json.oneof.for.nullables")},
    {FOR_JAVA("json.schema.scan.packages")},
    {FOR_JAVA("json.schema.spec.version")},
    {FOR_JAVA("json.value.type")},
    {FOR_JAVA("json.write.dates.iso8601")},
};

static cv_status converter_start(void *state, cv_task *task, const cv_serde_options *common,
                                 cv_error *err) {
    struct converter *self = state;
    /* Java reads a null as its default whatever this says, so only leaving it unset differs. */
    bool read_defaults = cv_config_get(cv_task_config(task), "ignore.default.for.nullables");
    uint32_t flags =
        (self->validate ? CV_JS_VALIDATE : 0) | (self->optional ? CV_JS_OPTIONAL : 0) |
        (self->open_objects ? 0 : CV_JS_CLOSED_OBJECTS) |
        (self->decimal_format == FORMAT_NUMERIC ? CV_JS_NUMERIC_DECIMALS : 0) |
        (self->flatten_unions ? 0 : CV_JS_SINGLETON_UNIONS) |
        (common->generalized_sum_types ? CV_JS_GENERALIZED : 0) |
        (self->no_modern_drafts ? CV_JS_NO_MODERN_DRAFTS : 0) | (self->indent ? CV_JS_INDENT : 0) |
        (common->keep_nulls ? 0 : CV_JS_WRITE_DEFAULTS) | (read_defaults ? CV_JS_READ_DEFAULTS : 0);
    self->prefix = cv_task_prefix(task);
    self->codec = cv_js_codec_new(cv_task_arena(task), flags);
    return CV_OK;
}

static cv_status converter_parse(void *state, cv_arena *arena, cv_serde_schema *schema,
                                 cv_error *err) {
    const struct converter *self = state;
    schema->parsed = cv_js_parse(self->codec, arena, &schema->source, err);
    if (!schema->parsed)
        return err->status;
    schema->name = cv_str_copy(arena, cv_js_title(schema->parsed));
    return CV_OK;
}

static cv_status converter_generate(void *state, const cv_schema *connect, cv_arena *arena,
                                    cv_serde_schema *schema, cv_error *err) {
    struct converter *self = state;
    if (!connect) {
        cv_fail(err, CV_ERR_DATA, "a value without a schema cannot be written with JSON Schema");
        return cv_hint(err, "Give it one with the transform culvert.transforms.ApplySchema.");
    }
    cv_buffer text = {0};
    cv_status status = cv_js_from_connect(self->codec, connect, &text, err);
    if (status == CV_OK)
        schema->source.text = cv_str_copy(arena, cv_buffer_str(&text));
    cv_buffer_free(&text);
    if (status == CV_OK && converter_parse(self, arena, schema, err) != CV_OK)
        return cv_wrap(err, "the record's JSON Schema");
    return status;
}

static cv_status converter_check(void *state, const cv_serde_schema *reader,
                                 const cv_serde_schema *writer, cv_arena *arena, cv_error *err) {
    return cv_js_check(reader->parsed, writer->parsed, err);
}

static bool converter_is_tombstone(void *state, const cv_schema *schema) {
    return !schema || (!schema->optional && schema->default_value.type == CV_NULL);
}

static cv_status converter_plan_write(void *state, const cv_schema *schema,
                                      const cv_serde_schema *generated, cv_serde_schema *target,
                                      cv_arena *arena, void **plan, cv_error *err) {
    const struct converter *self = state;
    *plan = cv_js_plan_new(self->codec, arena, schema, target->parsed);
    return CV_OK;
}

static cv_status converter_encode(void *state, void *plan, cv_value value, cv_buffer *out,
                                  cv_error *err) {
    return cv_js_encode(plan, value, out, err);
}

static cv_status converter_plan_read(void *state, const cv_serde_schema *writer,
                                     const cv_serde_schema *reader, cv_arena *arena, void **plan,
                                     cv_error *err) {
    const struct converter *self = state;
    const cv_schema *schema =
        cv_js_to_connect(self->codec, arena, reader->parsed, reader->source.version, err);
    if (!schema)
        return cv_wrap(err, "the JSON Schema with id %d", reader->source.id);
    struct reading *reading = cv_arena_alloc(arena, sizeof *reading);
    *reading = (struct reading){cv_js_plan_new(self->codec, arena, schema, reader->parsed), schema};
    *plan = reading;
    return CV_OK;
}

static cv_status converter_decode(void *state, void *plan, cv_str body, cv_arena *arena,
                                  cv_datum *datum, cv_error *err) {
    const struct converter *self = state;
    const struct reading *reading = plan;
    cv_value value;
    if (cv_js_decode(reading->plan, body, arena, &value, err) == CV_OK) {
        datum->schema = reading->schema;
        datum->value = value;
        return CV_OK;
    }
    if (!self->optional && !*err->hint && strstr(err->message, "the value is missing"))
        cv_hint(err,
                "If the schema does not list it as required, set "
                "%suse.optional.for.nonrequired=true.",
                self->prefix);
    return err->status;
}

static const cv_serde_format format = {
    .plugin = {.name = "JsonSchemaConverter",
               .version = CV_VERSION,
               .aliases = CV_ALIASES("io.confluent.connect.json.JsonSchemaConverter"),
               .settings = CV_SETTINGS(settings),
               .state_size = sizeof(struct converter)},
    .type = "JSON",
    .start = converter_start,
    .parse = converter_parse,
    .generate = converter_generate,
    .check = converter_check,
    .is_tombstone = converter_is_tombstone,
    .plan_write = converter_plan_write,
    .encode = converter_encode,
    .plan_read = converter_plan_read,
    .decode = converter_decode,
};

cv_status cv_plugin_entry(cv_registry *registry, cv_error *err) {
    return cv_serde_register(registry, &format, err);
}
