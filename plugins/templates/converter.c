/* A converter. In Kafka, a string has a marker before it. */
#include <culvert/plugin.h>

/* The worker zeroes this state, and fills in the settings that are bound to it. */
struct format {
    cv_str marker;
};

static const cv_setting settings[] = {
    {CV_BIND("marker", struct format, marker), .fallback = "v1:", .doc = "What comes first."},
};

/* From values to bytes. A null stays null, since that is how Kafka marks a deletion. */
static cv_status encode(void *state, cv_task *task, cv_arena *arena, const cv_slot *slots,
                        size_t count, cv_error *err) {
    const struct format *self = state;
    for (size_t i = 0; i < count; i++) {
        cv_datum *datum = slots[i].datum;
        if (datum->value.type == CV_NULL)
            datum->bytes = cv_cstr(NULL);
        else if (datum->value.type == CV_STRING)
            datum->bytes = cv_str_concat(arena, self->marker, cv_value_str(datum->value));
        else /* This fails one record, under errors.tolerance. */
            cv_record_reject(slots[i].record, "it has the type %s, and not string",
                             cv_type_name(datum->value.type));
    }
    return CV_OK;
}

/* From bytes to values. The bytes may be anything, and have no NUL after them. */
static cv_status decode(void *state, cv_task *task, cv_arena *arena, const cv_slot *slots,
                        size_t count, cv_error *err) {
    const struct format *self = state;
    size_t skip = self->marker.size;
    for (size_t i = 0; i < count; i++) {
        cv_datum *datum = slots[i].datum;
        cv_str bytes = datum->bytes;
        datum->schema = cv_schema_optional(CV_STRING);
        if (!bytes.data)
            datum->value = cv_null();
        else if (cv_str_starts_with(bytes, self->marker.data) && cv_str_is_utf8(bytes))
            datum->value = cv_string(cv_str_of(bytes.data + skip, bytes.size - skip));
        else
            cv_record_reject(slots[i].record, "it is not UTF-8 that starts with the marker");
    }
    return CV_OK;
}

static const cv_converter format = {
    .plugin = {.abi = CV_ABI(converter),
               .name = "PluginName",
               .version = "0.1.0",
               .settings = CV_SETTINGS(settings),
               .state_size = sizeof(struct format)},
    .parts = CV_KEY | CV_VALUE,
    .encode = encode,
    .decode = decode,
};

CV_EXPORT_PLUGINS(&format.plugin)
