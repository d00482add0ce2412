/* converter.c - Confluent's ProtobufConverter: its settings, and its part in a registry converter.
 */
#include <culvert/protobuf.h>
#include <culvert/serde.h>

#define REFERENCES "io.confluent.kafka.serializers.subject."
#define QUALIFIED REFERENCES "QualifiedReferenceSubjectNameStrategy"

struct protobuf {
    bool enhanced, scrub, optional_for_nullables, wrapper_for_nullables, unwrap;
    bool optional_for_proto2, struct_for_nulls, int_for_enums, flatten_unions, index_unions;
    uint32_t flags;
    bool skip_known, look_up_references;
    cv_str reference_strategy;
    cv_task *task;
    const cv_serde_options *common;
};

struct parsed {
    const cv_pb_message *message;
    const cv_schema *origin; /* What it was generated from, if it was. */
};

struct reading {
    const cv_pb_decoder *decoder;
    const cv_schema *schema;
};

#define OPTION(key, field) CV_BIND(key, struct protobuf, field)

static const cv_setting settings[] = {
    {.name = "schema.message",
     .importance = CV_MEDIUM,
     .doc = "With schema.content or schema.file, the records' message. By default it is the one "
            "that no other uses."},
    {OPTION("enhanced.protobuf.schema.support", enhanced), .fallback = "false",
     .importance = CV_MEDIUM, .doc = "Read structs, enums, maps and unions with their full names."},
    {OPTION("scrub.invalid.names", scrub), .fallback = "false", .importance = CV_MEDIUM,
     .doc = "Replace the characters that a Protobuf name may not have."},
    {OPTION("optional.for.nullables", optional_for_nullables), .fallback = "false",
     .importance = CV_MEDIUM,
     .doc = "Write optional fields as proto3 optional, so that null differs from zero."},
    {OPTION("wrapper.for.nullables", wrapper_for_nullables), .fallback = "false",
     .importance = CV_MEDIUM,
     .doc = "Write optional scalars as wrapper messages, so that null differs from zero."},
    {OPTION("wrapper.for.raw.primitives", unwrap), .fallback = "true",
     .doc = "Read a wrapper message as the value in it."},
    {OPTION("optional.for.proto2", optional_for_proto2), .fallback = "true",
     .doc = "Read an absent proto2 optional field as null, not as its default."},
    {OPTION("generate.struct.for.nulls", struct_for_nulls), .fallback = "false",
     .doc = "Read absent messages and optional fields as their zero values."},
    {OPTION("int.for.enums", int_for_enums), .fallback = "false",
     .doc = "Read enums as numbers, not as names."},
    {OPTION("flatten.unions", flatten_unions), .fallback = "false",
     .doc = "Read the members of a oneof as ordinary fields."},
    {OPTION("generate.index.for.unions", index_unions), .fallback = "true",
     .doc = "End the name of a oneof's field with its position, as in pick_0."},
    {CV_BIND("skip.known.types", struct protobuf, skip_known), .fallback = "true",
     .doc = "Do not register the well-known files that a schema imports as its references."},
    {CV_BIND("reference.subject.name.strategy", struct protobuf, reference_strategy),
     .fallback = REFERENCES "DefaultReferenceSubjectNameStrategy",
     .choices = CV_CHOICES(REFERENCES "DefaultReferenceSubjectNameStrategy", QUALIFIED),
     .doc = "Whether such a reference's subject is its path, or that as a dotted name."},
    {CV_BIND("reference.lookup.only", struct protobuf, look_up_references), .fallback = "false",
     .doc = "Refused together with skip.known.types=false, and otherwise of no effect."},
    {.name = "schema.format", .doc = "Accepted, and not needed: schemas are registered as text."},
};

static cv_status protobuf_validate(const void *state, cv_task *task, cv_error *err) {
    const struct protobuf *self = state;
    if (self->look_up_references && !self->skip_known)
        cv_task_refuse(task, "reference.lookup.only",
                       "%sreference.lookup.only is not supported with skip.known.types=false: "
                       "set auto.register.schemas=false to register nothing.",
                       cv_task_prefix(task));
    return CV_OK;
}

static cv_status protobuf_start(void *state, cv_task *task, const cv_serde_options *common,
                                cv_error *err) {
    struct protobuf *self = state;
    self->task = task;
    self->common = common;
    self->flags = (self->enhanced ? CV_PB_ENHANCED : 0) | (self->scrub ? CV_PB_SCRUB : 0) |
                  (common->generalized_sum_types ? CV_PB_GENERALIZED : 0) |
                  (common->keep_nulls ? CV_PB_KEEP_NULLS : 0) |
                  (self->optional_for_nullables ? CV_PB_OPTIONAL_FOR_NULLABLES : 0) |
                  (self->wrapper_for_nullables ? CV_PB_WRAPPER_FOR_NULLABLES : 0) |
                  (self->unwrap ? CV_PB_UNWRAP : 0) |
                  (self->optional_for_proto2 ? CV_PB_OPTIONAL_FOR_PROTO2 : 0) |
                  (self->struct_for_nulls ? CV_PB_STRUCT_FOR_NULLS : 0) |
                  (self->int_for_enums ? CV_PB_INT_FOR_ENUMS : 0) |
                  (self->flatten_unions ? CV_PB_FLATTEN_UNIONS : 0) |
                  (self->index_unions ? CV_PB_INDEX_UNIONS : 0);
    return CV_OK;
}

/* Schemas. */

static cv_status set_parsed(cv_arena *arena, struct parsed parsed, cv_serde_schema *schema) {
    schema->parsed = memcpy(cv_arena_alloc(arena, sizeof parsed), &parsed, sizeof parsed);
    schema->name = cv_pb_full_name(parsed.message);
    return CV_OK;
}

static const cv_pb_message *message_of(const cv_serde_schema *schema) {
    return ((const struct parsed *)schema->parsed)->message;
}

static const cv_pb_message *load_given(const struct protobuf *self, cv_str text, cv_error *err) {
    const cv_pb_message *first = cv_pb_load(self->task, text, self->common->file, err);
    return first ? cv_pb_choose(self->task, first, err) : NULL;
}

static cv_status protobuf_parse(void *state, cv_arena *arena, cv_serde_schema *schema,
                                cv_error *err) {
    const struct protobuf *self = state;
    const cv_pb_message *message =
        self->common->framed
            ? cv_pb_parse(arena, &schema->source, schema->indexes, schema->index_count, err)
            : load_given(self, schema->source.text, err);
    return message ? set_parsed(arena, (struct parsed){.message = message}, schema) : err->status;
}

static cv_str reference_subject(const struct protobuf *self, cv_arena *arena, cv_str path) {
    if (strcasecmp(self->reference_strategy.data, QUALIFIED) != 0)
        return path;
    cv_str name = cv_str_copy(arena, cv_str_of(path.data, path.size - strlen(".proto")));
    for (char *slash; (slash = strchr(name.data, '/'));)
        *slash = '.';
    return name;
}

static void refer_to_imports(const struct protobuf *self, cv_list imports, cv_arena *arena,
                             cv_sr_schema *source) {
    size_t count = imports.count;
    cv_sr_reference *references = cv_arena_zero(arena, count, sizeof *references);
    cv_sr_schema *schemas = cv_arena_zero(arena, count, sizeof *schemas);
    for (size_t i = 0; i < count; i++) {
        cv_str path = imports.items[i];
        schemas[i].text = cv_pb_known_file(path);
        references[i] =
            (cv_sr_reference){path, reference_subject(self, arena, path), .schema = &schemas[i]};
    }
    source->references = references;
    source->reference_count = count;
}

/* Writing. */

static cv_status refuse_schemaless(cv_error *err) {
    cv_fail(err, CV_ERR_DATA, "Protobuf needs a record with a schema, and this one has none");
    return cv_hint(err, "Give it one with the culvert.transforms.ApplySchema transform.");
}

static cv_status protobuf_generate(void *state, const cv_schema *connect, cv_arena *arena,
                                   cv_serde_schema *schema, cv_error *err) {
    const struct protobuf *self = state;
    if (!connect)
        return refuse_schemaless(err);
    const cv_pb_message *message =
        cv_pb_from_connect(arena, connect, self->flags, &schema->source.text, err);
    if (!message)
        return err->status;
    if (!self->skip_known)
        refer_to_imports(self, cv_pb_imports(message), arena, &schema->source);
    return set_parsed(arena, (struct parsed){message, connect}, schema);
}

static cv_status protobuf_check(void *state, const cv_serde_schema *reader,
                                const cv_serde_schema *writer, cv_arena *arena, cv_error *err) {
    const struct protobuf *self = state;
    const struct parsed *own = writer->parsed;
    const cv_pb_message *target = message_of(reader);
    if (!cv_pb_encoder_new(arena, own->origin, own->message, &target, self->flags | CV_PB_STRICT,
                           err))
        return err->status;
    return CV_OK;
}

static cv_status protobuf_plan_write(void *state, const cv_schema *schema,
                                     const cv_serde_schema *generated, cv_serde_schema *target,
                                     cv_arena *arena, void **plan, cv_error *err) {
    const struct protobuf *self = state;
    if (!schema)
        return refuse_schemaless(err);
    const cv_pb_message *message = message_of(target);
    *plan = (void *)cv_pb_encoder_new(arena, schema, generated ? message_of(generated) : NULL,
                                      &message, self->flags, err);
    if (!*plan)
        return err->status;
    target->index_count = cv_pb_indexes(arena, message, &target->indexes);
    return CV_OK;
}

static cv_status protobuf_encode(void *state, void *plan, cv_value value, cv_buffer *out,
                                 cv_error *err) {
    return cv_pb_encode(plan, value, out, err);
}

/* Reading. */

static cv_status protobuf_plan_read(void *state, const cv_serde_schema *writer,
                                    const cv_serde_schema *reader, cv_arena *arena, void **plan,
                                    cv_error *err) {
    const struct protobuf *self = state;
    const cv_pb_message *message =
        reader == writer ? message_of(writer) : cv_pb_find(message_of(reader), writer->name);
    if (!message)
        return cv_fail(err, CV_ERR_DATA, "the subject's latest schema has no message \"%s\"",
                       writer->name.data);
    struct reading *reading = cv_arena_alloc(arena, sizeof *reading);
    *plan = reading;
    reading->decoder = cv_pb_decoder_new(arena, message, reader->source.version, self->flags,
                                         &reading->schema, err);
    return reading->decoder ? CV_OK : cv_wrap(err, "message \"%s\"", writer->name.data);
}

static cv_status protobuf_decode(void *state, void *plan, cv_str body, cv_arena *arena,
                                 cv_datum *datum, cv_error *err) {
    const struct reading *reading = plan;
    if (cv_pb_decode(reading->decoder, body, arena, &datum->value, err) != CV_OK)
        return err->status;
    datum->schema = reading->schema;
    return CV_OK;
}

static const cv_serde_format format = {
    .plugin = {.name = "ProtobufConverter",
               .version = CV_VERSION,
               .aliases = CV_ALIASES("io.confluent.connect.protobuf.ProtobufConverter"),
               .settings = CV_SETTINGS(settings),
               .state_size = sizeof(struct protobuf),
               .validate = protobuf_validate},
    .type = "PROTOBUF",
    .indexed = true,
    .unframed = true,
    .start = protobuf_start,
    .parse = protobuf_parse,
    .generate = protobuf_generate,
    .check = protobuf_check,
    .plan_write = protobuf_plan_write,
    .encode = protobuf_encode,
    .plan_read = protobuf_plan_read,
    .decode = protobuf_decode,
};

cv_status cv_plugin_entry(cv_registry *registry, cv_error *err) {
    return cv_serde_register(registry, &format, err);
}
