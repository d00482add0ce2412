/* diagnosis.c - the messages for rejected records. */
#include "worker/task/diagnosis.h"

#include "worker/unit/offset_text.h"
#include <inttypes.h>
#include <sys/param.h>

#define JSON_CONVERTER "org.apache.kafka.connect.json.JsonConverter"
#define REGISTRY_HEADER_SIZE 5

enum look {
    LOOK_NULL,
    LOOK_EMPTY,
    LOOK_REGISTRY,
    LOOK_ENVELOPE,
    LOOK_JSON,
    LOOK_TEXT,
    LOOK_BINARY
};

static const struct {
    const char *name;
    const char *converter; /* Reads such bytes. */
    const char *option;    /* And needs this, after its prefix. */
} looks[] = {
    [LOOK_NULL] = {"a null"},
    [LOOK_EMPTY] = {"an empty string"},
    [LOOK_REGISTRY] = {"schema registry framing", "io.confluent.connect.avro.AvroConverter",
                       "schema.registry.url (or the Protobuf or JSON Schema converter)"},
    [LOOK_ENVELOPE] = {"a JSON envelope with a schema", JSON_CONVERTER, "schemas.enable=true"},
    [LOOK_JSON] = {"plain JSON", JSON_CONVERTER, "schemas.enable=false"},
    [LOOK_TEXT] = {"text", "org.apache.kafka.connect.storage.StringConverter"},
    [LOOK_BINARY] = {"binary data", "org.apache.kafka.connect.converters.ByteArrayConverter"},
};

static bool holds(cv_str bytes, const char *text) {
    return memmem(bytes.data, bytes.size, text, strlen(text)) != NULL;
}

static enum look look_of(cv_str bytes) {
    if (bytes.size == 0)
        return bytes.data ? LOOK_EMPTY : LOOK_NULL;
    if (bytes.data[0] == 0 && bytes.size >= REGISTRY_HEADER_SIZE)
        return LOOK_REGISTRY;
    for (size_t i = 0; i < bytes.size; i++)
        if ((unsigned char)bytes.data[i] < '\t')
            return LOOK_BINARY;
    if (!cv_str_is_utf8(bytes))
        return LOOK_BINARY;
    cv_str text = cv_str_trim(bytes);
    if (cv_str_starts_with(text, "{") && holds(text, "\"schema\"") && holds(text, "\"payload\""))
        return LOOK_ENVELOPE;
    return cv_str_starts_with(text, "{") || cv_str_starts_with(text, "[") ? LOOK_JSON : LOOK_TEXT;
}

/* Suggests the converter that fits the bytes, unless that is the one which refused them. */
static void advise_converter(const struct stage *stage, enum look look, cv_buffer *hint) {
    const struct choice *choice = &stage->choice;
    const char *current = cvh_plugin_class(choice->plugin);
    bool is_fitting =
        !looks[look].converter || strcmp(current, looks[look].converter) == 0 ||
        (look == LOOK_REGISTRY && cv_config_get(choice->config, "schema.registry.url"));
    if (!is_fitting) {
        cv_buffer_printf(hint, "If the topic holds %s, set %s=%s", looks[look].name,
                         choice->setting, looks[look].converter);
        if (looks[look].option)
            cv_buffer_printf(hint, " with %s%s", choice->prefix, looks[look].option);
        cv_buffer_add_cstr(hint, " on the connector. ");
    } else if (choice->from_worker) {
        cv_buffer_printf(hint, "A connector's %s* options count only if it also sets %s. ",
                         choice->prefix, choice->setting);
    }
}

static void describe_bytes(const struct stage *stage, const cv_record *record, cv_buffer *message,
                           cv_buffer *hint) {
    cv_str bytes = stage->part == CV_KEY ? record->key.bytes : record->value.bytes;
    enum look look = look_of(bytes);
    cv_buffer_printf(message, "; the %zu bytes look like %s", bytes.size, looks[look].name);
    if (look == LOOK_REGISTRY) {
        uint32_t id;
        memcpy(&id, bytes.data + 1, sizeof id);
        cv_buffer_printf(message, " (schema id %" PRIu32 ")", be32toh(id));
    }
    advise_converter(stage, look, hint);
}

static void describe_record(const struct unit *unit, const cv_record *record, cv_buffer *message) {
    if (record->origin.topic.data) {
        cv_buffer_printf(message, "the record at topic %.*s, partition %d, offset %" PRId64,
                         CV_STR_ARG(record->origin.topic), record->origin.partition,
                         record->origin.offset);
        if (unit->config->log_messages && record->timestamp != CV_NONE)
            cv_buffer_printf(message, ", timestamp %" PRId64, record->timestamp);
        return;
    }
    cv_buffer_printf(message, "a record for topic %.*s", CV_STR_ARG(record->topic));
    cv_value room[4];
    cv_offset offset;
    if (!offset_of_record(record, unit->number, room, &offset))
        return;
    struct offset_text *codec = offset_text_new();
    cv_error ignored;
    json_t *partition = offset_text_write(codec, offset.partition, &ignored);
    json_t *position = offset_text_write(codec, offset.offset, &ignored);
    if (partition && position)
        cv_buffer_printf(message, " (source partition %.200s, offset %.100s)",
                         json_string_value(partition), json_string_value(position));
    json_decref(partition);
    json_decref(position);
    offset_text_free(codec);
}

void diagnose(const struct unit *unit, const struct stage *stage, const cv_record *record,
              cv_error *err) {
    static const char *const verbs[] = {
        [ACTION_POLL] = "read",     [ACTION_DECODE] = "decode", [ACTION_TRANSFORM] = "transform",
        [ACTION_ENCODE] = "encode", [ACTION_PUT] = "write",     [ACTION_PRODUCE] = "send",
    };
    cv_buffer message = {0}, hint = {0};
    cv_buffer_printf(&message, "Could not %s %s", verbs[stage->action],
                     stage->part == CV_KEY      ? "the key of "
                     : stage->part == CV_VALUE  ? "the value of "
                     : stage->part == CV_HEADER ? "a header of "
                                                : "");
    describe_record(unit, record, &message);
    if (stage->choice.setting)
        cv_buffer_printf(&message, " with %s (%s, set in the %s's configuration)",
                         stage->choice.plugin->name, stage->choice.setting,
                         stage->choice.from_worker ? "worker" : "connector");
    cv_buffer_printf(&message, ": %.500s", record->reason);
    if (record->remedy)
        cv_buffer_printf(&hint, "%s ", record->remedy);
    if (stage->action == ACTION_DECODE && stage->part != CV_HEADER)
        describe_bytes(stage, record, &message, &hint);
    cv_fail(err, CV_ERR_DATA, "%s", cv_buffer_cstr(&message));
    cv_hint(err, "%.*s", CV_STR_ARG(cv_str_trim(cv_buffer_str(&hint))));
    cv_buffer_free(&message);
    cv_buffer_free(&hint);
}
