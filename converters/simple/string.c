/* string.c - StringConverter: any value as its text. UTF-8 passes through without a copy. */
#include "converters/simple/simple.h"

#include <culvert/charset.h>
#include <culvert/text.h>

/* The character set for one direction. */
struct encoding {
    const char *setting;
    cv_str name;
    cv_charset *charset; /* NULL for UTF-8. */
};

struct state {
    cv_str both, key_out, key_in, value_out, value_in;
    struct encoding out, in;
    cv_buffer text, converted;
};

static const cv_setting settings[] = {
    {CV_BIND("converter.encoding", struct state, both), .fallback = "UTF-8", .importance = CV_HIGH,
     .display_name = "Encoding", .doc = "The character set of the bytes in Kafka."},
    {CV_BIND("key.serializer.encoding", struct state, key_out),
     .doc = "Replaces converter.encoding for writing keys."},
    {CV_BIND("key.deserializer.encoding", struct state, key_in),
     .doc = "Replaces converter.encoding for reading keys."},
    {CV_BIND("value.serializer.encoding", struct state, value_out),
     .doc = "Replaces converter.encoding for writing values and headers."},
    {CV_BIND("value.deserializer.encoding", struct state, value_in),
     .doc = "Replaces converter.encoding for reading values and headers."},
};

static struct encoding choose(const struct state *self, const cv_task *task, bool writing) {
    bool key = cv_task_part(task) == CV_KEY;
    struct encoding out = {.setting = key ? "key.serializer.encoding" : "value.serializer.encoding",
                           .name = key ? self->key_out : self->value_out};
    struct encoding in = {.setting =
                              key ? "key.deserializer.encoding" : "value.deserializer.encoding",
                          .name = key ? self->key_in : self->value_in};
    struct encoding own = writing ? out : in;
    return own.name.data ? own
                         : (struct encoding){.setting = "converter.encoding", .name = self->both};
}

static bool check_encoding(cv_task *task, struct encoding encoding) {
    bool known = cv_charset_open(encoding.name, &encoding.charset);
    cv_charset_close(encoding.charset);
    if (!known)
        cv_task_refuse(task, encoding.setting,
                       "Unsupported encoding %s. Use a name such as UTF-8, ISO-8859-1 or UTF-16.",
                       encoding.name.data);
    return known;
}

static cv_status validate(const void *state, cv_task *task, cv_error *err) {
    if (check_encoding(task, choose(state, task, true)))
        check_encoding(task, choose(state, task, false));
    return CV_OK;
}

static cv_status start(void *state, cv_task *task, cv_error *err) {
    struct state *self = state;
    self->out = choose(self, task, true);
    self->in = choose(self, task, false);
    if (!cv_charset_open(self->out.name, &self->out.charset) ||
        !cv_charset_open(self->in.name, &self->in.charset))
        return cv_fail(err, CV_ERR_FATAL, "could not open the character set of StringConverter");
    return CV_OK;
}

static void stop(void *state, cv_task *task) {
    struct state *self = state;
    cv_charset_close(self->out.charset);
    cv_charset_close(self->in.charset);
    cv_buffer_free(&self->text);
    cv_buffer_free(&self->converted);
}

static void reject_text(const struct state *self, cv_task *task, cv_record *record) {
    cv_error err;
    cv_fail(&err, CV_ERR_DATA, "the %s has a character that %s cannot represent", part_name(task),
            self->out.name.data);
    cv_hint(&err, "Set %s%s to UTF-8, or to another character set that has it.",
            cv_task_prefix(task), self->out.setting);
    cv_record_fail(record, &err);
}

static void encode_slowly(struct state *self, cv_task *task, cv_arena *arena, const cv_slot *slot) {
    cv_datum *datum = slot->datum;
    self->text.size = self->converted.size = 0;
    cv_write_text(&self->text, datum->schema, datum->value);
    cv_str text = cv_buffer_str(&self->text);
    if (!self->out.charset)
        datum->bytes = cv_str_copy(arena, text);
    else if (cv_charset_encode(self->out.charset, text, &self->converted))
        datum->bytes = cv_str_copy(arena, cv_buffer_str(&self->converted));
    else
        reject_text(self, task, slot->record);
}

static cv_status encode(void *state, cv_task *task, cv_arena *arena, const cv_slot *slots,
                        size_t count, cv_error *err) {
    struct state *self = state;
    for (size_t i = 0; i < count; i++) {
        cv_datum *datum = slots[i].datum;
        if (datum->value.type == CV_STRING && !self->out.charset)
            datum->bytes = cv_value_str(datum->value);
        else if (datum->value.type == CV_NULL)
            datum->bytes = cv_cstr(NULL);
        else
            encode_slowly(self, task, arena, &slots[i]);
    }
    return CV_OK;
}

/* A zero, then a schema id that is not huge. */
static bool looks_registry_framed(cv_str bytes) {
    return bytes.size > 5 && bytes.data[0] == 0 && bytes.data[1] == 0;
}

static void reject_bytes(const struct state *self, cv_task *task, const cv_slot *slot) {
    cv_str bytes = slot->datum->bytes, setting = converter_setting(task);
    cv_error err;
    cv_fail(&err, CV_ERR_DATA, "the %s (%zu bytes) is not valid %s text", part_name(task),
            bytes.size, self->in.name.data);
    if (looks_registry_framed(bytes))
        cv_hint(
            &err,
            "It starts like Schema Registry data: set %.*s to AvroConverter, ProtobufConverter or JsonSchemaConverter.",
            CV_STR_ARG(setting));
    else
        cv_hint(
            &err,
            "Set %s%s to the producer's character set, or %.*s to ByteArrayConverter for binary data.",
            cv_task_prefix(task), self->in.setting, CV_STR_ARG(setting));
    cv_record_fail(slot->record, &err);
}

static bool transcode(struct state *self, cv_arena *arena, cv_str *text) {
    self->converted.size = 0;
    if (!cv_charset_decode(self->in.charset, *text, &self->converted))
        return false;
    *text = cv_str_copy(arena, cv_buffer_str(&self->converted));
    return true;
}

static cv_status decode(void *state, cv_task *task, cv_arena *arena, const cv_slot *slots,
                        size_t count, cv_error *err) {
    struct state *self = state;
    const cv_schema *schema = cv_schema_optional(CV_STRING);
    for (size_t i = 0; i < count; i++) {
        cv_datum *datum = slots[i].datum;
        cv_str text = datum->bytes;
        datum->schema = schema;
        if (!text.data || (self->in.charset ? transcode(self, arena, &text) : cv_str_is_utf8(text)))
            datum->value = cv_string(text);
        else
            reject_bytes(self, task, &slots[i]);
    }
    return CV_OK;
}

const cv_converter string_converter = {
    .plugin = {.abi = CV_ABI(converter),
               .name = "StringConverter",
               .version = CV_KAFKA_VERSION,
               .aliases = CV_ALIASES("org.apache.kafka.connect.storage.StringConverter"),
               .settings = CV_SETTINGS(settings),
               .state_size = sizeof(struct state),
               .validate = validate},
    .parts = ALL_PARTS,
    .start = start,
    .encode = encode,
    .decode = decode,
    .stop = stop,
};
