/* converter.c - Confluent's AvroConverter: the SDK's Avro codec, as a registry converter. */
#include <culvert/avro.h>
#include <culvert/serde.h>

struct avro {
    bool meta_data, enhanced, scrub, optional_map_keys, flatten_unions, discard_docs;
    bool refuse_trailing;
    uint32_t flags;
};

struct reading {
    const cv_avro_decoder *decoder;
    const cv_schema *schema;
};

#define FOR_JAVA(key) .name = (key), .doc = "Accepted, and not needed: it concerns Java objects."

static const cv_setting settings[] = {
    {CV_BIND("connect.meta.data", struct avro, meta_data), .fallback = "true",
     .doc = "Keep Connect's names, versions, docs, parameters and small integers in the schema."},
    {CV_BIND("enhanced.avro.schema.support", struct avro, enhanced), .fallback = "false",
     .importance = CV_MEDIUM, .doc = "Write enums as enums, and name a union's fields in full."},
    {CV_BIND("scrub.invalid.names", struct avro, scrub), .fallback = "false",
     .importance = CV_MEDIUM, .doc = "Replace the characters that an Avro name may not have."},
    {CV_BIND("allow.optional.map.keys", struct avro, optional_map_keys), .fallback = "false",
     .doc = "Write a map with optional string keys as an Avro map, not as a list of entries."},
    {CV_BIND("flatten.singleton.unions", struct avro, flatten_unions), .fallback = "true",
     .doc = "Read a union of one type as that type."},
    {CV_BIND("discard.type.doc.default", struct avro, discard_docs), .fallback = "false",
     .doc = "Map docs and defaults as older releases of the converter did."},
    {CV_BIND("avro.fail.on.trailing.data", struct avro, refuse_trailing), .fallback = "false",
     .doc = "Refuse a record that has bytes after its datum. Without a registry it always is."},
    {FOR_JAVA("avro.use.logical.type.converters")},
    {FOR_JAVA("avro.reflection.allow.null")},
    {FOR_JAVA("avro.remove.java.properties")},
    {FOR_JAVA("specific.avro.reader")},
    {FOR_JAVA("schema.reflection")},
};

static cv_status avro_start(void *state, cv_task *task, const cv_serde_options *options,
                            cv_error *err) {
    struct avro *self = state;
    self->flags = (self->meta_data ? 0 : CV_AVRO_NO_META_DATA) |
                  (self->enhanced ? CV_AVRO_ENHANCED : 0) |
                  (self->scrub ? CV_AVRO_SCRUB_NAMES : 0) |
                  (self->optional_map_keys ? CV_AVRO_OPTIONAL_MAP_KEYS : 0) |
                  (self->flatten_unions ? 0 : CV_AVRO_SINGLETON_UNIONS) |
                  (self->discard_docs ? CV_AVRO_DISCARD_DOCS : 0) |
                  (options->generalized_sum_types ? CV_AVRO_GENERALIZED : 0) |
                  (options->keep_nulls ? 0 : CV_AVRO_NULL_TO_DEFAULT) |
                  (options->framed ? CV_AVRO_BARE_BYTES : CV_AVRO_STRINGS_AS_ENUMS);
    /* With no id to go by, bytes left over are the only sign of a wrong schema. */
    self->refuse_trailing = self->refuse_trailing || !options->framed;
    return CV_OK;
}

static cv_status avro_parse(void *state, cv_arena *arena, cv_serde_schema *schema, cv_error *err) {
    const cv_sr_schema *source = &schema->source;
    cv_str *imports = cv_arena_zero(arena, source->import_count, sizeof *imports);
    for (size_t i = 0; i < source->import_count; i++)
        imports[i] = source->imports[i].schema->text;
    schema->parsed =
        cv_avro_parse(arena, source->text, (cv_list){imports, source->import_count}, err);
    if (!schema->parsed)
        return err->status;
    schema->name = cv_avro_record_name(schema->parsed);
    return CV_OK;
}

static cv_status avro_generate(void *state, const cv_schema *connect, cv_arena *arena,
                               cv_serde_schema *schema, cv_error *err) {
    const struct avro *self = state;
    schema->parsed = cv_avro_from_connect(arena, connect, self->flags, err);
    if (!schema->parsed)
        return err->status;
    schema->name = cv_avro_record_name(schema->parsed);
    cv_buffer text = {0};
    cv_status status = cv_avro_print(schema->parsed, &text, err);
    schema->source.text = cv_str_copy(arena, cv_buffer_str(&text));
    cv_buffer_free(&text);
    return status;
}

static cv_status avro_check(void *state, const cv_serde_schema *reader,
                            const cv_serde_schema *writer, cv_arena *arena, cv_error *err) {
    return cv_avro_check(reader->parsed, writer->parsed, err);
}

static bool avro_is_tombstone(void *state, const cv_schema *schema) {
    return !schema || schema->optional;
}

static cv_status avro_plan_write(void *state, const cv_schema *schema,
                                 const cv_serde_schema *generated, cv_serde_schema *target,
                                 cv_arena *arena, void **plan, cv_error *err) {
    const struct avro *self = state;
    *plan = cv_avro_encoder_new(arena, schema, target->parsed, self->flags, err);
    return *plan ? CV_OK : err->status;
}

static cv_status avro_encode(void *state, void *plan, cv_value value, cv_buffer *out,
                             cv_error *err) {
    return cv_avro_encode(plan, value, out, err);
}

static cv_status avro_plan_read(void *state, const cv_serde_schema *writer,
                                const cv_serde_schema *reader, cv_arena *arena, void **plan,
                                cv_error *err) {
    const struct avro *self = state;
    struct reading *reading = cv_arena_alloc(arena, sizeof *reading);
    *plan = reading;
    if (cv_avro_to_connect(arena, reader->parsed, writer->source.version, self->flags,
                           &reading->schema, err) != CV_OK)
        return cv_wrap(err, "the Avro schema");
    reading->decoder = cv_avro_decoder_new(arena, writer->parsed, reader->parsed, self->flags, err);
    return reading->decoder ? CV_OK : err->status;
}

static cv_status avro_decode(void *state, void *plan, cv_str body, cv_arena *arena, cv_datum *datum,
                             cv_error *err) {
    const struct avro *self = state;
    const struct reading *reading = plan;
    cv_value value;
    if (cv_avro_decode(reading->decoder, &body, arena, &value, err) != CV_OK)
        return err->status;
    if (body.size > 0 && self->refuse_trailing) {
        cv_fail(err, CV_ERR_DATA, "%zu bytes are left over after the Avro data", body.size);
        return cv_hint(err, "Check that the record was written with this schema and framing.");
    }
    datum->schema = reading->schema;
    datum->value = value;
    return CV_OK;
}

static const cv_serde_format format = {
    .plugin = {.name = "AvroConverter",
               .version = CV_VERSION,
               .aliases = CV_ALIASES("io.confluent.connect.avro.AvroConverter"),
               .settings = CV_SETTINGS(settings),
               .state_size = sizeof(struct avro)},
    .type = "AVRO",
    .unframed = true,
    .start = avro_start,
    .parse = avro_parse,
    .generate = avro_generate,
    .check = avro_check,
    .is_tombstone = avro_is_tombstone,
    .plan_write = avro_plan_write,
    .encode = avro_encode,
    .plan_read = avro_plan_read,
    .decode = avro_decode,
};

cv_status cv_plugin_entry(cv_registry *registry, cv_error *err) {
    return cv_serde_register(registry, &format, err);
}
