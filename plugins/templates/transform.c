/* A transform. It appends a text to each value that is a string. */
#include <culvert/plugin.h>

/* The worker zeroes this state, and fills in the settings that are bound to it. */
struct appender {
    cv_str suffix;
};

static const cv_setting settings[] = {
    {CV_BIND("suffix", struct appender, suffix), .fallback = "!", .doc = "The text to append."},
};

static cv_status appender_apply(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    const struct appender *self = state;
    for (size_t i = 0; i < cv_batch_count(batch); i++) {
        cv_record *record = cv_batch_at(batch, i);
        const cv_datum *old = cv_record_value(record);
        if (old->value.type == CV_STRING) {
            /* A value is never changed in place: make a new one in the batch's arena. */
            cv_arena *arena = cv_batch_arena(batch);
            cv_str text = cv_str_concat(arena, cv_value_str(old->value), self->suffix);
            cv_record_set_value(record, old->schema, cv_string(text));
        } else if (old->value.type != CV_NULL) { /* A tombstone passes as it is. */
            /* This fails one record, under errors.tolerance. A returned error fails them all. */
            cv_record_reject(record, "its value has the type %s, and not string",
                             cv_type_name(old->value.type));
        }
    }
    return CV_OK;
}

static const cv_transform appender = {
    .plugin = {.abi = CV_ABI(transform),
               .name = "PluginName",
               .version = "0.1.0",
               .settings = CV_SETTINGS(settings),
               .state_size = sizeof(struct appender)},
    .apply = appender_apply,
};

CV_EXPORT_PLUGINS(&appender.plugin)
