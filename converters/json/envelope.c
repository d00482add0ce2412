/* envelope.c - envelopes, with each schema's text parsed or written only once. */
#include "envelope.h"

#include <stdlib.h>

static void release_schema(void *schema) { cv_schema_release(schema); }

static void release_head(void *head) {
    cv_buffer_free(head);
    free(head);
}

void envelopes_open(struct envelopes *self, cv_json *json, const char *prefix, size_t cache_size) {
    *self = (struct envelopes){.json = json,
                               .prefix = prefix,
                               .heads = cv_cache_new(cache_size, release_head),
                               .schemas = cv_cache_new(cache_size, release_schema)};
}

void envelopes_close(struct envelopes *self) {
    cv_cache_free(self->heads);
    cv_cache_free(self->schemas);
    cv_buffer_free(&self->before);
    cv_buffer_free(&self->after);
}

void envelopes_trim(struct envelopes *self) {
    cv_cache_trim(self->heads);
    if (!self->grown)
        return;
    cv_cache_trim(self->schemas);
    self->grown = false;
    self->before.size = 0; /* Its schema may have gone. */
}

static bool take_apart(cv_value members, cv_str *schema, cv_str *payload) {
    const cv_value *first = cv_map_get(members, cv_cstr("schema"));
    const cv_value *second = cv_map_get(members, cv_cstr("payload"));
    if (!first || !second || members.size != 2)
        return false;
    *schema = cv_value_str(*first);
    *payload = cv_value_str(*second);
    return true;
}

bool envelope_is(cv_json *json, cv_str text, cv_arena *arena) {
    const char *quote = memchr(text.data, '"', text.size);
    if (!quote)
        return false;
    cv_str rest = cv_str_of(quote, text.size - (size_t)(quote - text.data)), schema, payload;
    if (!cv_str_starts_with(rest, "\"schema\"") && !cv_str_starts_with(rest, "\"payload\""))
        return false;
    cv_value members;
    cv_error ignored;
    return cv_json_split(json, text, arena, &members, &ignored) == CV_OK &&
           take_apart(members, &schema, &payload);
}

static cv_status find_schema(struct envelopes *self, cv_str text, const cv_schema **schema,
                             cv_error *err) {
    *schema = cv_cache_get(self->schemas, text);
    if (*schema || cv_str_is(text, "null"))
        return CV_OK;
    if (cv_json_read_schema(self->json, text, schema, err) != CV_OK)
        return cv_wrap(err, "in the envelope's schema");
    cv_cache_put(self->schemas, text, (void *)*schema);
    self->grown = true;
    return CV_OK;
}

static void remember(struct envelopes *self, cv_str text, cv_str payload, const cv_schema *schema) {
    size_t start = (size_t)(payload.data - text.data), end = start + payload.size;
    self->before.size = self->after.size = 0;
    cv_buffer_add(&self->before, cv_str_of(text.data, start));
    cv_buffer_add(&self->after, cv_str_of(text.data + end, text.size - end));
    self->schema = schema;
}

/* If what stands between the remembered ends is one JSON value, the whole is that envelope again.
 * If it is not, the whole has to be parsed to tell what is wrong. */
static bool read_repeated(struct envelopes *self, cv_datum *datum, cv_arena *arena, cv_error *err) {
    cv_str text = datum->bytes;
    size_t before = self->before.size, after = self->after.size;
    if (before == 0 || text.size <= before + after ||
        memcmp(text.data, self->before.data, before) != 0 ||
        memcmp(text.data + text.size - after, self->after.data, after) != 0)
        return false;
    cv_str payload = cv_str_of(text.data + before, text.size - before - after);
    datum->schema = self->schema;
    /* A document may start with a byte order mark, but a member may not. */
    return payload.data[0] != '\xEF' &&
           cv_json_read(self->json, self->schema, payload, arena, &datum->value, err) == CV_OK;
}

cv_status envelope_read(struct envelopes *self, cv_datum *datum, cv_arena *arena, cv_error *err) {
    if (read_repeated(self, datum, arena, err))
        return CV_OK;
    cv_value members;
    cv_str schema, payload;
    if (cv_json_split(self->json, datum->bytes, arena, &members, err) != CV_OK)
        return err->status;
    if (!take_apart(members, &schema, &payload)) {
        cv_fail(
            err, CV_ERR_DATA,
            "JsonConverter with schemas.enable requires \"schema\" and \"payload\" fields and may not contain additional fields");
        return cv_hint(
            err,
            "For plain JSON, set %sschemas.enable=false, or give its schema in %sschema.content.",
            self->prefix, self->prefix);
    }
    if (find_schema(self, schema, &datum->schema, err) != CV_OK)
        return err->status;
    remember(self, datum->bytes, payload, datum->schema);
    return cv_json_read(self->json, datum->schema, payload, arena, &datum->value, err);
}

static cv_status write_head(struct envelopes *self, const cv_schema *schema, cv_buffer *out,
                            cv_error *err) {
    cv_buffer *head = schema ? cv_cache_get_id(self->heads, schema->id) : NULL;
    if (head) {
        cv_buffer_add(out, cv_buffer_str(head));
        return CV_OK;
    }
    size_t start = out->size;
    cv_buffer_add_cstr(out, "{\"schema\":");
    if (cv_json_write_schema(self->json, schema, out, err) != CV_OK)
        return cv_hint(err, "Set %sschemas.enable=false to write the data alone.", self->prefix);
    cv_buffer_add_cstr(out, ",\"payload\":");
    if (schema) {
        head = cv_alloc(1, sizeof *head);
        cv_buffer_add(head, cv_str_of(out->data + start, out->size - start));
        cv_cache_put_id(self->heads, schema->id, head);
    }
    return CV_OK;
}

cv_status envelope_write(struct envelopes *self, const cv_datum *datum, cv_buffer *out,
                         cv_error *err) {
    if (write_head(self, datum->schema, out, err) != CV_OK ||
        cv_json_write(self->json, datum->schema, datum->value, out, err) != CV_OK)
        return err->status;
    cv_buffer_add_byte(out, '}');
    return CV_OK;
}
