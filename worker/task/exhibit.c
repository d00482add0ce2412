/* exhibit.c - shows keys, values and headers as text, JSON or base64. */
#include "worker/task/exhibit.h"

#include "worker/base/config_json.h"
#include "worker/base/secrets.h"
#include <culvert/json.h>
#include <culvert/text.h>
#include <stdlib.h>
#include <sys/param.h>

struct exhibitor {
    size_t most_bytes;
    bool with_schemas;
    cv_json *json;
    cv_arena *arena; /* For one datum. */
    cv_buffer text, base64;
    bool hid_secret; /* In this datum. */
};

struct exhibitor *exhibitor_new(size_t most_bytes, bool with_schemas) {
    struct exhibitor *self = cv_alloc(1, sizeof *self);
    *self = (struct exhibitor){.most_bytes = most_bytes,
                               .with_schemas = with_schemas,
                               .json = cv_json_new(CV_JSON_NUMERIC_DECIMALS),
                               .arena = cv_arena_new()};
    return self;
}

void exhibitor_free(struct exhibitor *self) {
    cv_json_free(self->json);
    cv_arena_free(self->arena);
    cv_buffer_free(&self->text);
    cv_buffer_free(&self->base64);
    free(self);
}

json_t *exhibit_name(cv_str name) {
    char *text = cv_strdup(name);
    json_t *string = text ? text_to_json(text) : json_null();
    free(text);
    return string;
}

json_t *exhibit_number(int64_t number) {
    return number == CV_NONE ? json_null() : json_integer(number);
}

json_t *exhibit_position(cv_position position) {
    if (!position.topic.data)
        return json_null();
    return json_pack("{sososo}", "topic", exhibit_name(position.topic), "partition",
                     exhibit_number(position.partition), "offset", exhibit_number(position.offset));
}

static cv_str hide(struct exhibitor *self, cv_str bytes) {
    cv_str shown = secrets_hide(self->arena, bytes);
    self->hid_secret |= !cv_str_equal(shown, bytes);
    return shown;
}

/* Done before the value is written, since escapes and base64 would disguise a secret. */
static cv_value hide_within(struct exhibitor *self, cv_value value) {
    if (value.type == CV_STRING || (value.type == CV_BYTES && value.logical == CV_PLAIN)) {
        cv_str shown = hide(self, cv_value_str(value));
        value.as.data = shown.data;
        value.size = (uint32_t)shown.size;
    } else if (value.type >= CV_ARRAY) {
        size_t count = (size_t)value.size * (value.type == CV_MAP ? 2 : 1);
        cv_value *items = cv_values_new(self->arena, count);
        for (size_t i = 0; i < count; i++)
            items[i] = hide_within(self, value.as.items[i]);
        value.as.items = items;
    }
    return value;
}

static bool is_text(cv_str bytes) {
    for (size_t i = 0; i < bytes.size; i++) {
        unsigned char byte = (unsigned char)bytes.data[i];
        if (byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r')
            return false;
    }
    return cv_str_is_utf8(bytes);
}

/* Secrets are hidden before the cut, which could otherwise leave the start of one. */
static json_t *show_bytes(struct exhibitor *self, cv_str bytes, const char *format) {
    cv_str whole = hide(self, bytes),
           part = cv_str_of(whole.data, MIN(whole.size, self->most_bytes));
    if (is_text(whole)) {
        while (part.size < whole.size && (whole.data[part.size] & 0xC0) == 0x80)
            part.size--;
    } else {
        self->base64.size = 0;
        cv_write_base64(&self->base64, part);
        format = "base64";
    }
    cv_str data = strcmp(format, "base64") == 0 ? cv_buffer_str(&self->base64) : part;
    return json_pack("{ssss%sIsb}", "format", format, "data", data.data, data.size, "size",
                     (json_int_t)bytes.size, "truncated", part.size < whole.size);
}

static json_t *show_value(struct exhibitor *self, const cv_datum *datum) {
    cv_value value = hide_within(self, datum->value);
    if (value.type == CV_BYTES && value.logical == CV_PLAIN)
        return show_bytes(self, value.size > 0 ? cv_value_str(value) : cv_cstr(""), "text");
    cv_error unfit;
    self->text.size = 0;
    if (cv_json_write(self->json, datum->schema, value, &self->text, &unfit) == CV_OK)
        return show_bytes(self, cv_buffer_str(&self->text), "json");
    self->text.size = 0;
    cv_write_text(&self->text, datum->schema, value);
    return show_bytes(self, cv_buffer_str(&self->text), "text");
}

/* A converter can spell a secret in any way, so nothing is shown of data that held one. */
static json_t *show_encoded(struct exhibitor *self, const cv_datum *datum) {
    self->hid_secret = false;
    json_decref(datum->value.type == CV_NULL ? NULL : show_value(self, datum));
    if (!self->hid_secret)
        return show_bytes(self, datum->bytes, "text");
    return json_pack("{sssssIsb}", "format", "hidden", "data", "", "size",
                     (json_int_t)datum->bytes.size, "truncated", false);
}

static json_t *show(struct exhibitor *self, const cv_datum *datum, enum form form) {
    cv_arena_reset(self->arena);
    if (form != FORM_VALUES)
        return !datum->bytes.data ? json_null()
               : form == FORM_RAW ? show_bytes(self, datum->bytes, "text")
                                  : show_encoded(self, datum);
    if (datum->value.type == CV_NULL)
        return json_null();
    json_t *shown = show_value(self, datum);
    cv_error recursive;
    self->text.size = 0;
    if (self->with_schemas && datum->schema &&
        cv_json_write_schema(self->json, datum->schema, &self->text, &recursive) == CV_OK)
        json_object_set_new(shown, "schema", exhibit_name(cv_buffer_str(&self->text)));
    return shown;
}

json_t *exhibit_contents(struct exhibitor *self, const cv_record *record, enum form form) {
    json_t *headers = json_array();
    for (size_t i = 0; i < record->header_count; i++)
        json_array_append_new(headers,
                              json_pack("{soso}", "name", exhibit_name(record->headers[i].name),
                                        "value", show(self, &record->headers[i].datum, form)));
    json_t *key = show(self, &record->key, form), *value = show(self, &record->value, form);
    return json_pack("{sososo}", "key", key, "value", value, "headers", headers);
}
