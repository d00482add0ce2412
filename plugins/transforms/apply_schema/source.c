/* source.c - schemas from a setting, a file or a registry subject. */
#include "apply_schema.h"

#include <culvert/avro.h>

enum { MAX_SCHEMA_FILE = 16 << 20 };

static cv_status read_avro(cv_arena *arena, cv_str text, cv_list imports, const cv_schema **schema,
                           cv_error *err) {
    const cv_avro_schema *avro = cv_avro_parse(arena, text, imports, err);
    return avro ? cv_avro_to_connect(arena, avro, 0, CV_AVRO_ALL_DEFAULTS, schema, err)
                : err->status;
}

static bool mentions(cv_str text, const char *word) {
    return memmem(text.data, text.size, word, strlen(word)) != NULL;
}

/* The notations overlap in bare primitives and arrays, where only a logical type tells them apart.
 */
static cv_status read_either(struct apply_schema *self, cv_str text, cv_error *err) {
    cv_arena *arena = self->step.arena;
    if (!mentions(text, "\"logicalType\"")) {
        const cv_schema *schema = NULL;
        cv_status status = cv_json_read_schema(self->json, text, &schema, err);
        self->given = cv_schema_hold(arena, schema);
        cv_schema_release(schema);
        if (status == CV_OK || (mentions(text, "\"struct\"") && !mentions(text, "\"record\"")))
            return status;
    }
    return read_avro(arena, text, (cv_list){0}, &self->given, err);
}

cv_status source_read_given(struct apply_schema *self, cv_error *err) {
    cv_str text = self->content;
    if (self->file.data &&
        cv_read_text_file(self->step.arena, self->file.data, MAX_SCHEMA_FILE, &text, err) != CV_OK)
        return err->status;
    if (read_either(self, text, err) != CV_OK)
        return err->status;
    return self->given ? CV_OK
                       : cv_fail(err, CV_ERR_CONFIG, "the schema stands for schemaless data");
}

static cv_status translate(cv_arena *arena, const cv_sr_schema *found, const cv_schema **schema,
                           cv_error *err) {
    if (!cv_str_is(found->type, "AVRO")) {
        cv_fail(err, CV_ERR_CONFIG, "its schema is of type %.*s, and only AVRO is supported",
                CV_STR_ARG(found->type));
        return cv_hint(err, "Give the schema in schema.content or schema.file instead.");
    }
    cv_str *imports = cv_arena_zero(arena, found->import_count, sizeof *imports);
    for (size_t i = 0; i < found->import_count; i++)
        imports[i] = found->imports[i].schema->text;
    if (read_avro(arena, found->text, (cv_list){imports, found->import_count}, schema, err) !=
        CV_OK)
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
        status = translate(arena, &found, schema, err);
    if (status == CV_OK) {
        stream->version = found.version;
        return CV_OK;
    }
    if (status == CV_ERR_DATA) /* No record of the stream could avoid it. */
        err->status = CV_ERR_CONFIG;
    return cv_wrap(err, "could not use %sschema.subject \"%s\"", self->prefix, stream->subject);
}
