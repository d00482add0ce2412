/* converter.c - Confluent's ProtobufConverter: its settings, and its part in a registry converter.
 */
#include "given.h"
#include "mapping.h"
#include <culvert/serde.h>

#define REFERENCES "io.confluent.kafka.serializers.subject."
#define QUALIFIED REFERENCES "QualifiedReferenceSubjectNameStrategy"

struct protobuf {
    struct pb_options options;
    bool skip_known, look_up_references;
    cv_str reference_strategy, message;
    cv_task *task;
    const cv_serde_options *common;
};

struct parsed {
    const struct pb_message *message;
    const cv_schema *origin; /* What it was generated from, if it was. */
};

struct reading {
    const struct pb_decoder *decoder;
    const cv_schema *schema;
};

#define OPTION(key, field) CV_BIND(key, struct protobuf, options.field)

static const cv_setting settings[] = {
    {CV_BIND("schema.message", struct protobuf, message), .importance = CV_MEDIUM,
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
    self->options.generalized = common->generalized_sum_types;
    self->options.keep_nulls = common->keep_nulls;
    return CV_OK;
}

/* Schemas. */

static cv_status set_parsed(cv_arena *arena, struct parsed parsed, cv_serde_schema *schema) {
    schema->parsed = memcpy(cv_arena_alloc(arena, sizeof parsed), &parsed, sizeof parsed);
    schema->name = parsed.message->full_name;
    return CV_OK;
}

static const struct pb_message *message_of(const cv_serde_schema *schema) {
    return ((const struct parsed *)schema->parsed)->message;
}

static cv_status find_reference(void *context, cv_str name, cv_arena *arena, cv_str *text,
                                cv_error *err) {
    const cv_sr_schema *found = cv_cache_get(context, name);
    if (found)
        *text = found->text;
    return CV_OK;
}

static const struct pb_message *load_fetched(cv_arena *arena, const cv_serde_schema *schema,
                                             cv_error *err) {
    const cv_sr_schema *source = &schema->source;
    struct pb_importer importer = {find_reference, cv_cache_new(0, NULL)};
    for (size_t i = 0; i < source->import_count; i++)
        cv_cache_put(importer.context, source->imports[i].name, (void *)source->imports[i].schema);
    const struct pb_file *file = pb_load(arena, source->text, &importer, err);
    cv_cache_free(importer.context);
    if (!file)
        return NULL;
    const struct pb_message *message =
        schema->index_count ? pb_message_at(file, schema->indexes, schema->index_count)
                            : pb_message_at(file, (const int32_t[]){0}, 1);
    if (!message)
        cv_fail(err, CV_ERR_DATA, "it has no message%s",
                schema->index_count ? " at the record's message indexes" : "");
    return message;
}

static cv_status protobuf_parse(void *state, cv_arena *arena, cv_serde_schema *schema,
                                cv_error *err) {
    const struct protobuf *self = state;
    const struct pb_message *message = self->common->framed
                                           ? load_fetched(arena, schema, err)
                                           : pb_load_given(self->task, schema->source.text,
                                                           self->common->file, self->message, err);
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

static void refer_to_imports(const struct protobuf *self, const struct pb_file *file,
                             cv_arena *arena, cv_sr_schema *source) {
    size_t count = file->imports.count;
    cv_sr_reference *references = cv_arena_zero(arena, count, sizeof *references);
    cv_sr_schema *schemas = cv_arena_zero(arena, count, sizeof *schemas);
    for (size_t i = 0; i < count; i++) {
        cv_str path = file->imports.items[i];
        schemas[i].text = pb_known_file(path);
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
    const struct pb_message *message = pb_from_connect(arena, connect, &self->options, err);
    if (!message)
        return err->status;
    if (connect->type == CV_STRUCT) {
        cv_buffer text = {0};
        pb_print(message->file, &text);
        schema->source.text = cv_str_copy(arena, cv_buffer_str(&text));
        cv_buffer_free(&text);
    } else {
        const char *path = pb_known_type(message->full_name)->file;
        schema->source.text = pb_known_file(cv_cstr(path));
    }
    if (!self->skip_known)
        refer_to_imports(self, message->file, arena, &schema->source);
    return set_parsed(arena, (struct parsed){message, connect}, schema);
}

/* Finds the generated message's place in a registry's schema. */
static cv_status find_target(const cv_serde_schema *generated, const cv_serde_schema *target,
                             struct pb_match *match, cv_error *err) {
    const struct parsed *own = generated->parsed;
    const struct pb_file *file = message_of(target)->file;
    *match = (struct pb_match){own->origin, own->message,
                               .event = pb_event_field(file, own->message->full_name)};
    /* A union of references has its members in other files. */
    if (match->event && match->event->message->file != file) {
        match->target = message_of(target);
        return CV_OK;
    }
    match->event = NULL;
    match->target = pb_message_named(file, own->message->full_name);
    if (match->target)
        return CV_OK;
    cv_fail(err, CV_ERR_DATA, "the registry's schema has no message \"%s\"",
            own->message->full_name.data);
    return cv_hint(err, "Name the record after its message with the SetSchemaMetadata transform.");
}

static cv_status protobuf_check(void *state, const cv_serde_schema *reader,
                                const cv_serde_schema *writer, cv_arena *arena, cv_error *err) {
    const struct protobuf *self = state;
    struct pb_match match;
    if (find_target(writer, reader, &match, err) != CV_OK)
        return err->status;
    match.strict = true;
    return pb_encoder_new(arena, &match, &self->options, err) ? CV_OK : err->status;
}

static void set_indexes(cv_arena *arena, const struct pb_message *message,
                        cv_serde_schema *target) {
    size_t count = 0;
    for (const struct pb_message *each = message; each->parent; each = each->parent)
        count++;
    int32_t *indexes = cv_arena_zero(arena, count, sizeof *indexes);
    target->indexes = indexes;
    target->index_count = count;
    for (; count > 0; message = message->parent)
        indexes[--count] = message->index;
}

static cv_status protobuf_plan_write(void *state, const cv_schema *schema,
                                     const cv_serde_schema *generated, cv_serde_schema *target,
                                     cv_arena *arena, void **plan, cv_error *err) {
    const struct protobuf *self = state;
    if (!schema)
        return refuse_schemaless(err);
    struct pb_match match = {schema, generated ? message_of(generated) : NULL,
                             .target = message_of(target)};
    if (generated && generated != target && find_target(generated, target, &match, err) != CV_OK)
        return err->status;
    set_indexes(arena, match.target, target);
    *plan = (void *)pb_encoder_new(arena, &match, &self->options, err);
    return *plan ? CV_OK : err->status;
}

static cv_status protobuf_encode(void *state, void *plan, cv_value value, cv_buffer *out,
                                 cv_error *err) {
    return pb_encode(plan, value, out, err);
}

/* Reading. */

static cv_status protobuf_plan_read(void *state, const cv_serde_schema *writer,
                                    const cv_serde_schema *reader, cv_arena *arena, void **plan,
                                    cv_error *err) {
    const struct protobuf *self = state;
    const struct pb_message *message = message_of(writer);
    if (reader != writer)
        message = pb_message_named(message_of(reader)->file, writer->name);
    if (!message || !cv_str_equal(message->full_name, writer->name))
        return cv_fail(err, CV_ERR_DATA, "the subject's latest schema has no message \"%s\"",
                       writer->name.data);
    struct reading *reading = cv_arena_alloc(arena, sizeof *reading);
    *plan = reading;
    reading->decoder = pb_decoder_new(arena, message, reader->source.version, &self->options,
                                      &reading->schema, err);
    return reading->decoder ? CV_OK : cv_wrap(err, "message \"%s\"", message->full_name.data);
}

static cv_status protobuf_decode(void *state, void *plan, cv_str body, cv_arena *arena,
                                 cv_datum *datum, cv_error *err) {
    const struct reading *reading = plan;
    if (pb_decode(reading->decoder, body, arena, &datum->value, err) != CV_OK)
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
