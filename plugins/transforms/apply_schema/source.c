/* source.c - schemas from a setting, a file or a registry subject. */
#include "apply_schema.h"

#include <ctype.h>
#include <culvert/avro.h>
#include <culvert/protobuf.h>

enum { MAX_SCHEMA_FILE = 16 << 20 };

void source_open(struct apply_schema *self) {
    cv_arena *arena = self->step.arena;
    cv_js_codec *codec = cv_js_codec_new(arena, CV_JS_OPTIONAL | CV_JS_AS_DECLARED);
    cv_error unused;
    const cv_js_schema *any =
        cv_js_parse(codec, arena, &(cv_sr_schema){.text = cv_cstr("{}")}, &unused);
    self->json_schemas = codec;
    self->variants =
        cv_js_plan_new(codec, arena, cv_js_to_connect(codec, arena, any, 0, &unused), NULL);
}

/* Each of these gives a schema that `arena` holds. */

static cv_status read_avro(cv_arena *arena, const cv_sr_schema *source, const cv_schema **schema,
                           cv_error *err) {
    cv_str *imports = cv_arena_zero(arena, source->import_count, sizeof *imports);
    for (size_t i = 0; i < source->import_count; i++)
        imports[i] = source->imports[i].schema->text;
    const cv_avro_schema *avro =
        cv_avro_parse(arena, source->text, (cv_list){imports, source->import_count}, err);
    return avro ? cv_avro_to_connect(arena, avro, 0, CV_AVRO_ALL_DEFAULTS, schema, err)
                : err->status;
}

/* `first` is NULL after an error. The members of a oneof are plain fields, as in Protobuf's own
 * JSON, and full names let a converter find the message again. */
static cv_status read_protobuf(const struct apply_schema *self, cv_arena *arena,
                               const cv_pb_message *first, const cv_schema **schema,
                               cv_error *err) {
    uint32_t flags = CV_PB_ENHANCED | CV_PB_FLATTEN_UNIONS | CV_PB_UNWRAP;
    const cv_pb_message *message = first ? cv_pb_choose(self->step.task, first, err) : NULL;
    return message && cv_pb_decoder_new(arena, message, 0, flags, schema, err) ? CV_OK
                                                                               : err->status;
}

static cv_status read_json_schema(const struct apply_schema *self, cv_arena *arena,
                                  const cv_sr_schema *source, const cv_schema **schema,
                                  cv_error *err) {
    const cv_js_schema *parsed = cv_js_parse(self->json_schemas, arena, source, err);
    *schema = parsed ? cv_js_to_connect(self->json_schemas, arena, parsed, 0, err) : NULL;
    return *schema ? CV_OK : err->status;
}

static bool mentions(cv_str text, const char *word) {
    return memmem(text.data, text.size, word, strlen(word)) != NULL;
}

/* After any comments, it starts with a word where the others start with a bracket or a quote. */
static bool is_protobuf(cv_str text) {
    for (text = cv_str_trim(text); cv_str_starts_with(text, "/");) {
        const char *close = cv_str_starts_with(text, "/*") ? "*/" : "\n";
        const char *end = memmem(text.data, text.size, close, strlen(close));
        if (!end)
            return false;
        end += strlen(close);
        text = cv_str_trim(cv_str_of(end, text.data + text.size - end));
    }
    return text.size > 0 && isalpha((uint8_t)text.data[0]) && mentions(text, "message");
}

static bool is_json_schema(const struct apply_schema *self, cv_str text) {
    static const char *const keywords[] = {"$schema", "$ref",  "properties", "additionalProperties",
                                           "oneOf",   "anyOf", "allOf"};
    cv_value members;
    cv_error unused;
    if (cv_json_split(self->json, text, self->step.arena, &members, &unused) != CV_OK ||
        cv_map_get(members, cv_cstr("fields")))
        return false;
    for (size_t i = 0; i < CV_COUNT(keywords); i++)
        if (cv_map_get(members, cv_cstr(keywords[i])))
            return true;
    return false;
}

static cv_status read_any(struct apply_schema *self, cv_str text, cv_error *err) {
    cv_arena *arena = self->step.arena;
    cv_sr_schema source = {.text = text};
    if (is_protobuf(text))
        return read_protobuf(self, arena, cv_pb_load(self->step.task, text, self->file, err),
                             &self->given, err);
    if (is_json_schema(self, text))
        return read_json_schema(self, arena, &source, &self->given, err);
    /* The other two overlap in primitives and arrays, where only a logical type parts them. */
    if (!mentions(text, "\"logicalType\"")) {
        const cv_schema *schema = NULL;
        cv_status status = cv_json_read_schema(self->json, text, &schema, err);
        self->given = cv_schema_hold(arena, schema);
        cv_schema_release(schema);
        if (status == CV_OK || (mentions(text, "\"struct\"") && !mentions(text, "\"record\"")))
            return status;
    }
    return read_avro(arena, &source, &self->given, err);
}

cv_status source_read_given(struct apply_schema *self, cv_error *err) {
    cv_str text = self->content;
    if (self->file.data &&
        cv_read_text_file(self->step.arena, self->file.data, MAX_SCHEMA_FILE, &text, err) != CV_OK)
        return err->status;
    if (read_any(self, text, err) != CV_OK)
        return err->status;
    return self->given ? CV_OK
                       : cv_fail(err, CV_ERR_CONFIG, "the schema stands for schemaless data");
}

static cv_status translate(const struct apply_schema *self, cv_arena *arena,
                           const cv_sr_schema *found, const cv_schema **schema, cv_error *err) {
    if (cv_str_is(found->type, "PROTOBUF"))
        return read_protobuf(self, arena, cv_pb_parse(arena, found, NULL, 0, err), schema, err);
    if (cv_str_is(found->type, "JSON"))
        return read_json_schema(self, arena, found, schema, err);
    if (!cv_str_is(found->type, "AVRO"))
        return cv_fail(err, CV_ERR_CONFIG, "its schema is of the unknown type %.*s",
                       CV_STR_ARG(found->type));
    if (read_avro(arena, found, schema, err) != CV_OK)
        return err->status;
    return *schema ? CV_OK : cv_fail(err, CV_ERR_CONFIG, "its schema stands for schemaless data");
}

cv_status source_fetch(struct apply_schema *self, struct stream *stream, const cv_schema **schema,
                       cv_error *err) {
    cv_arena *arena = self->step.batch_arena;
    *schema = NULL;
    if (!stream->subject || (self->version && stream->version))
        return CV_OK;
    cv_sr_schema found = {0};
    cv_status status =
        cv_sr_get_version(self->registry, cv_cstr(stream->subject),
                          self->version ? self->version : CV_SR_LATEST, arena, &found, err);
    if (status == CV_ERR_DATA && self->infer && !self->version)
        return CV_OK;
    if (status == CV_OK && found.version != stream->version)
        status = translate(self, arena, &found, schema, err);
    if (status == CV_OK) {
        stream->version = found.version;
        return CV_OK;
    }
    if (status == CV_ERR_DATA) /* No record of the stream could avoid it. */
        err->status = CV_ERR_CONFIG;
    return cv_wrap(err, "could not use %sschema.subject \"%s\"", self->prefix, stream->subject);
}
