/* converter.c - culvert.DelimitedConverter: its settings and its life. */
#include "delimited.h"

#include <stdlib.h>

#define CACHED_SCHEMAS 1000
#define BIND(key, field) CV_BIND(key, struct delimited, field)

static const cv_setting settings[] = {
    {BIND("columns", columns), .importance = CV_HIGH,
     .doc =
         "The names of the columns, in order. With them a row is read as a struct of optional strings, and without them as an array. Structs and maps are written in this order."},
    {BIND("delimiter", delimiter), .fallback = ",", .untrimmed = true, .importance = CV_HIGH,
     .doc = "The text between fields: any characters, or the word tab or space."},
    {BIND("header", header), .fallback = "none", .choices = CV_CHOICES("none", "skip", "each"),
     .importance = CV_MEDIUM,
     .doc =
         "With skip, a message that spells the names in columns is dropped. With each, every message is a line of names and then a row."},
    {BIND("quote", quote), .fallback = "\"",
     .doc = "The character around a field that holds a delimiter or a line break. Empty for none."},
    {BIND("null.text", null_text), .fallback = "",
     .doc = "The unquoted text that stands for null. In quotes, it is an ordinary string."},
    {BIND("trim", trim), .fallback = "false",
     .doc = "Whether spaces around an unquoted field are dropped when reading."},
};

static cv_status converter_validate(const void *state, cv_task *task, cv_error *err) {
    const struct delimited *self = state;
    const char *prefix = cv_task_prefix(task);
    cv_dialect dialect = {.null_text = self->null_text};
    const char *wrong = cv_dialect_complete(&dialect, self->delimiter, self->quote, err);
    if (wrong)
        cv_task_refuse(task, wrong, "%s%s", prefix, err->message);
    if (self->header == HEADER_SKIP && self->columns.count == 0)
        cv_task_refuse(task, "columns",
                       "%sheader=skip knows a header row by its names. List them in %scolumns.",
                       prefix, prefix);
    return CV_OK;
}

static void release_schema(void *schema) { cv_schema_release(schema); }

static cv_status converter_start(void *state, cv_task *task, cv_error *err) {
    struct delimited *self = state;
    self->trim_chosen = cv_config_get(cv_task_config(task), "trim") != NULL;
    self->dialect = (cv_dialect){.null_text = self->null_text, .trim = self->trim};
    if (cv_dialect_complete(&self->dialect, self->delimiter, self->quote, err))
        return err->status;
    self->prefix = cv_task_prefix(task);
    self->schemas = cv_cache_new(CACHED_SCHEMAS, release_schema);
    self->orders = cv_cache_new(CACHED_SCHEMAS, free);
    self->json = cv_json_new(CV_JSON_NUMERIC_DECIMALS);
    if (self->columns.count == 0)
        return CV_OK;
    self->schema = delimited_schema(self->columns.items, self->columns.count, err);
    return self->schema ? CV_OK
                        : cv_fail(err, CV_ERR_CONFIG, "%scolumns: %s", self->prefix, err->message);
}

static void converter_stop(void *state, cv_task *task) {
    struct delimited *self = state;
    cv_schema_release(self->schema);
    cv_cache_free(self->schemas);
    cv_cache_free(self->orders);
    cv_json_free(self->json);
    cv_buffer_free(&self->cells);
    cv_buffer_free(&self->text);
    cv_buffer_free(&self->out);
}

static cv_status converter_decode(void *state, cv_task *task, cv_arena *arena, const cv_slot *slots,
                                  size_t count, cv_error *err) {
    struct delimited *self = state;
    cv_cache_trim(self->schemas);
    for (size_t i = 0; i < count; i++) {
        enum line line = LINE_DATA;
        cv_status status = delimited_decode(self, slots[i].datum, arena, &line, err);
        if (line == LINE_OTHER_ORDER)
            cv_record_refuse(slots[i].record, err, false);
        else if (status != CV_OK)
            cv_record_fail(slots[i].record, err);
        else if (line == LINE_NO_DATA &&
                 cv_task_part(task) == CV_VALUE) /* As a null, it would delete a key. */
            cv_record_drop(slots[i].record);
    }
    return CV_OK;
}

static cv_status converter_encode(void *state, cv_task *task, cv_arena *arena, const cv_slot *slots,
                                  size_t count, cv_error *err) {
    struct delimited *self = state;
    cv_cache_trim(self->orders);
    for (size_t i = 0; i < count; i++)
        if (delimited_encode(self, slots[i].datum, arena, err) != CV_OK)
            cv_record_fail(slots[i].record, err);
    return CV_OK;
}

static const cv_converter converter = {
    .plugin = {.abi = CV_ABI(converter),
               .name = "DelimitedConverter",
               .version = CV_VERSION,
               .aliases = CV_ALIASES("culvert.DelimitedConverter"),
               .settings = CV_SETTINGS(settings),
               .state_size = sizeof(struct delimited),
               .validate = converter_validate},
    .parts = CV_KEY | CV_VALUE,
    .start = converter_start,
    .encode = converter_encode,
    .decode = converter_decode,
    .stop = converter_stop,
};
CV_EXPORT_PLUGINS(&converter.plugin)
