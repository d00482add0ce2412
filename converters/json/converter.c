/* converter.c - JsonConverter: its settings, and which form of JSON they ask for. */
#include "envelope.h"

#include <culvert/plugin.h>

enum { FORMAT_BASE64, FORMAT_NUMERIC };

struct converter {
    bool schemas_enable, replace_null;
    int32_t cache_size, decimal_format;
    cv_str content;

    cv_json *json;
    struct envelopes envelopes;
    const cv_schema *schema; /* From schema.content. */
    bool refuses_envelopes;
    cv_buffer out;
};

#define BIND(key, field) CV_BIND(key, struct converter, field)

static const cv_setting settings[] = {
    {.name = "converter.type",
     .choices = CV_CHOICES("key", "value", "header"),
     .doc = "What this instance converts. The worker sets it."},
    {BIND("schemas.enable", schemas_enable), .fallback = "true", .importance = CV_HIGH,
     .group = "Schemas", .display_name = "Enable Schemas",
     .doc =
         "Whether each message is an envelope with its schema and its payload. Set it to false for plain JSON."},
    {BIND("schemas.cache.size", cache_size), .fallback = "1000", .min = "0", .importance = CV_HIGH,
     .group = "Schemas", .display_name = "Schema Cache Size",
     .doc = "How many schemas of envelopes are kept ready, in each direction."},
    {BIND("schema.content", content), .importance = CV_HIGH, .group = "Schemas",
     .display_name = "Schema Content",
     .doc =
         "A schema in the envelope's notation. With schemas.enable=true, messages are read as plain JSON that fits it. Writing ignores it."},
    {BIND("decimal.format", decimal_format), .fallback = "BASE64",
     .choices = CV_CHOICES("BASE64", "NUMERIC"), .group = "Serialization",
     .display_name = "Decimal Format",
     .doc =
         "Whether a decimal is written as its unscaled bytes in base64, or as a number. Both forms are read."},
    {BIND("replace.null.with.default", replace_null), .group = "Serialization",
     .display_name = "Replace null with default",
     .doc =
         "With true, every null takes its schema's default; with false, none does. When unset, an explicit null in an optional field stays null, and an absent or required field takes the default."},
};

static uint32_t json_flags(const struct converter *self, const cv_task *task) {
    uint32_t flags = self->decimal_format == FORMAT_NUMERIC ? CV_JSON_NUMERIC_DECIMALS : 0;
    if (cv_config_get(cv_task_config(task), "replace.null.with.default"))
        flags |= self->replace_null ? CV_JSON_NULL_TO_DEFAULT : CV_JSON_NO_DEFAULTS;
    return flags;
}

static cv_status converter_validate(const void *state, cv_task *task, cv_error *err) {
    const struct converter *self = state;
    if (self->content.size == 0)
        return CV_OK;
    cv_json *json = cv_json_new(json_flags(self, task));
    const cv_schema *schema;
    cv_error fault;
    if (cv_json_read_schema(json, self->content, &schema, &fault) != CV_OK)
        cv_task_refuse(task, "schema.content", "%sschema.content is not a schema: %s. %s",
                       cv_task_prefix(task), fault.message,
                       fault.hint[0] ? fault.hint : "Write it as the \"schema\" of an envelope.");
    cv_schema_release(schema);
    cv_json_free(json);
    return CV_OK;
}

/* A struct drops the members that it lacks, so it would read an envelope as a row of nulls. */
static bool would_misread_envelope(const cv_schema *schema) {
    return schema && schema->type == CV_STRUCT &&
           cv_schema_find_field(schema, cv_cstr("payload")) < 0;
}

static cv_status converter_start(void *state, cv_task *task, cv_error *err) {
    struct converter *self = state;
    const char *prefix = cv_task_prefix(task);
    self->json = cv_json_new(json_flags(self, task));
    envelopes_open(&self->envelopes, self->json, prefix, (size_t)self->cache_size);
    if (self->content.size == 0)
        return CV_OK;
    if (!self->schemas_enable) {
        cv_log(task, CV_LOG_WARN, "%sschema.content has no effect, since %sschemas.enable is false",
               prefix, prefix);
        return CV_OK;
    }
    cv_status status = cv_json_read_schema(self->json, self->content, &self->schema, err);
    self->refuses_envelopes = would_misread_envelope(self->schema);
    return status;
}

static void converter_stop(void *state, cv_task *task) {
    struct converter *self = state;
    envelopes_close(&self->envelopes);
    cv_schema_release(self->schema);
    cv_json_free(self->json);
    cv_buffer_free(&self->out);
}

/* Java reads a message of white space alone as null. */
static bool is_blank(cv_str text) {
    for (const char *at = text.data; at < text.data + text.size; at++)
        if (*at != ' ' && *at != '\t' && *at != '\n' && *at != '\r')
            return false;
    return true;
}

static cv_status decode_one(struct converter *self, cv_task *task, cv_datum *datum, cv_arena *arena,
                            cv_error *err) {
    cv_str text = datum->bytes;
    datum->schema = NULL;
    datum->value = cv_null();
    if (!text.data)
        return CV_OK;
    if (!self->schemas_enable) {
        if (is_blank(text))
            return CV_OK;
    } else if (!self->schema) {
        return envelope_read(&self->envelopes, datum, arena, err);
    } else if (self->refuses_envelopes && envelope_is(self->json, text, arena)) {
        cv_fail(err, CV_ERR_DATA, "the JSON is an envelope, but schema.content expects plain JSON");
        return cv_hint(err, "Remove %sschema.content, so that the envelope's own schema is used.",
                       cv_task_prefix(task));
    }
    datum->schema = self->schema;
    return cv_json_read(self->json, self->schema, text, arena, &datum->value, err);
}

static cv_status converter_decode(void *state, cv_task *task, cv_arena *arena, const cv_slot *slots,
                                  size_t count, cv_error *err) {
    struct converter *self = state;
    envelopes_trim(&self->envelopes);
    for (size_t i = 0; i < count; i++)
        if (decode_one(self, task, slots[i].datum, arena, err) != CV_OK)
            cv_record_fail(slots[i].record, err);
    return CV_OK;
}

static cv_status encode_one(struct converter *self, cv_datum *datum, cv_arena *arena,
                            cv_error *err) {
    if (!datum->schema && datum->value.type == CV_NULL) {
        datum->bytes = cv_cstr(NULL);
        return CV_OK;
    }
    self->out.size = 0;
    cv_status status =
        self->schemas_enable
            ? envelope_write(&self->envelopes, datum, &self->out, err)
            : cv_json_write(self->json, datum->schema, datum->value, &self->out, err);
    if (status == CV_OK)
        datum->bytes = cv_str_copy(arena, cv_buffer_str(&self->out));
    return status;
}

static cv_status converter_encode(void *state, cv_task *task, cv_arena *arena, const cv_slot *slots,
                                  size_t count, cv_error *err) {
    struct converter *self = state;
    envelopes_trim(&self->envelopes);
    for (size_t i = 0; i < count; i++)
        if (encode_one(self, slots[i].datum, arena, err) != CV_OK)
            cv_record_fail(slots[i].record, err);
    return CV_OK;
}

static const cv_converter converter = {
    .plugin = {.abi = CV_ABI(converter),
               .name = "JsonConverter",
               .version = CV_KAFKA_VERSION,
               .aliases = CV_ALIASES("org.apache.kafka.connect.json.JsonConverter"),
               .settings = CV_SETTINGS(settings),
               .state_size = sizeof(struct converter),
               .validate = converter_validate},
    .parts = CV_KEY | CV_VALUE | CV_HEADER,
    .start = converter_start,
    .encode = converter_encode,
    .decode = converter_decode,
    .stop = converter_stop,
};
CV_EXPORT_PLUGINS(&converter.plugin)
