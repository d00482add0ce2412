/* first.c - plugins as they were written for ABI 1.0. They see only the frozen header. */
#include "plugin-1.0.inc"

#include <fcntl.h>
#include <unistd.h>

struct state {
    cv_str target;
    int64_t count, next;
    int file;
};

static const cv_setting source_settings[] = {
    {CV_BIND("topic", struct state, target), .required = true},
    {CV_BIND("count", struct state, count), .fallback = "3"},
};
static const cv_setting sink_settings[] = {
    {CV_BIND("file", struct state, target), .required = true, .path = true},
};

static cv_status resume(void *state, cv_task *task, cv_error *err) {
    return cv_task_load_position(task, &((struct state *)state)->next, err);
}

static cv_status count_up(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    struct state *self = state;
    if (self->next < self->count) {
        cv_record *record = cv_batch_add(batch, self->target);
        cv_record_set_value(record, cv_schema_of(CV_INT64), cv_int64(++self->next));
        cv_record_set_position(record, self->next);
    }
    return CV_OK;
}

static cv_status square(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    for (size_t i = 0; i < cv_batch_count(batch); i++) {
        cv_datum old = *cv_record_value(cv_batch_at(batch, i));
        old.value.as.integer *= old.value.as.integer;
        cv_record_set_value(cv_batch_at(batch, i), old.schema, old.value);
    }
    return CV_OK;
}

static cv_status to_digits(void *state, cv_task *task, cv_arena *arena, const cv_slot *slots,
                           size_t count, cv_error *err) {
    for (const cv_slot *slot = slots; slot < slots + count; slot++)
        slot->datum->bytes = cv_str_format(arena, "%lld", (long long)slot->datum->value.as.integer);
    return CV_OK;
}

static cv_status to_line(void *state, cv_task *task, cv_arena *arena, const cv_slot *slots,
                         size_t count, cv_error *err) {
    for (const cv_slot *slot = slots; slot < slots + count; slot++)
        slot->datum->value = cv_string(cv_str_concat(arena, slot->datum->bytes, cv_cstr("\n")));
    return CV_OK;
}

static cv_status open_file(void *state, cv_task *task, cv_error *err) {
    struct state *self = state;
    self->file = open(self->target.data, O_WRONLY | O_CREAT | O_APPEND, 0600);
    return self->file >= 0 ? CV_OK : cv_fail(err, CV_ERR_FATAL, "could not open the file");
}

static cv_status append(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    for (size_t i = 0; i < cv_batch_count(batch); i++) {
        cv_str line = cv_value_str(cv_record_value(cv_batch_at(batch, i))->value);
        if (write(((struct state *)state)->file, line.data, line.size) < 0)
            return cv_fail(err, CV_ERR_FATAL, "could not write");
    }
    return CV_OK;
}

static void close_file(void *state, cv_task *task) { close(((struct state *)state)->file); }

#define DESCRIBE(kind, called) .abi = CV_ABI(kind), .name = (called), .version = "1"

static const cv_source source = {
    .plugin = {DESCRIBE(source, "FirstSource"), .settings = CV_SETTINGS(source_settings),
               .state_size = sizeof(struct state)},
    .start = resume,
    .poll = count_up,
};
static const cv_transform transform = {
    .plugin = {DESCRIBE(transform, "FirstSquare")},
    .apply = square,
};
static const cv_converter converter = {
    .plugin = {DESCRIBE(converter, "FirstDigits")},
    .parts = CV_VALUE,
    .encode = to_digits,
    .decode = to_line,
};
static const cv_sink sink = {
    .plugin = {DESCRIBE(sink, "FirstSink"), .settings = CV_SETTINGS(sink_settings),
               .state_size = sizeof(struct state)},
    .start = open_file,
    .put = append,
    .stop = close_file,
};

CV_EXPORT_PLUGINS(&source.plugin, &transform.plugin, &converter.plugin, &sink.plugin)
