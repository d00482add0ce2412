/* A sink connector. It appends each record's value to a file, as a line of text. */
#include <culvert/plugin.h>
#include <culvert/text.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* The worker zeroes this state, and fills in the settings that are bound to it. */
struct writer {
    cv_str path;
    FILE *file;
    cv_buffer lines;
};

static const cv_setting settings[] = {
    {CV_BIND("file", struct writer, path), .required = true, .path = true,
     .doc = "The file to append to."},
};

/* For an outage that will pass, give CV_ERR_RETRY instead: the records then come again. */
static cv_status fail(const struct writer *self, cv_error *err) {
    return cv_fail(err, CV_ERR_FATAL, "could not write %s: %s", self->path.data, strerror(errno));
}

static cv_status writer_start(void *state, cv_task *task, cv_error *err) {
    struct writer *self = state;
    self->file = fopen(self->path.data, "ae");
    return self->file ? CV_OK : fail(self, err);
}

/* The records are gone when this returns, so copy whatever you keep. */
static cv_status writer_put(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    struct writer *self = state;
    self->lines.size = 0;
    for (size_t i = 0; i < cv_batch_count(batch); i++) {
        const cv_datum *value = cv_record_value(cv_batch_at(batch, i));
        cv_write_text(&self->lines, value->schema, value->value);
        cv_buffer_add_byte(&self->lines, '\n');
    }
    cv_str text = cv_buffer_str(&self->lines);
    bool written = fwrite(text.data, 1, text.size, self->file) == text.size;
    return written && fflush(self->file) == 0 ? CV_OK : fail(self, err);
}

/* Once this succeeds the offsets are committed, and the records never come again. */
static cv_status writer_flush(void *state, cv_task *task, cv_position *positions, size_t count,
                              cv_error *err) {
    struct writer *self = state;
    return fsync(fileno(self->file)) == 0 ? CV_OK : fail(self, err);
}

/* This also follows a start that failed. */
static void writer_stop(void *state, cv_task *task) {
    struct writer *self = state;
    if (self->file)
        fclose(self->file);
    cv_buffer_free(&self->lines);
}

static const cv_sink writer = {
    .plugin = {.abi = CV_ABI(sink),
               .name = "PluginName",
               .version = "0.1.0",
               .settings = CV_SETTINGS(settings),
               .state_size = sizeof(struct writer)},
    .start = writer_start,
    .put = writer_put,
    .flush = writer_flush,
    .stop = writer_stop,
};

CV_EXPORT_PLUGINS(&writer.plugin)
