/* trouble_sink.c - keeps values in memory, and appends them to a file only when it flushes. */
#include "tests/integration/plugins/trouble.h"

#include <fcntl.h>
#include <unistd.h>

struct sink {
    cv_str file, reject;
    int64_t seek, hold_back;
    cv_buffer lines;
};

static const cv_setting settings[] = {
    {CV_BIND("file", struct sink, file), .required = true, .doc = "Where to write."},
    {CV_BIND("reject", struct sink, reject), .doc = "A value to report as bad."},
    {CV_BIND("seek", struct sink, seek), .fallback = "-1", .doc = "Where partitions start."},
    {CV_BIND("hold.back", struct sink, hold_back), .fallback = "0",
     .doc = "Records not to commit."},
    TROUBLE_SETTINGS,
};

static cv_status open_partitions(void *state, cv_task *task, cv_position *positions, size_t count,
                                 cv_error *err) {
    for (size_t i = 0; i < count; i++)
        positions[i].offset = ((struct sink *)state)->seek;
    trouble_journal(task, "open %zu", count);
    return CV_OK;
}

static cv_status put(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    struct sink *self = state;
    cv_status status = cv_batch_count(batch) > 0 ? trouble_at(task, "put", err) : CV_OK;
    for (size_t i = 0; i < cv_batch_count(batch) && status == CV_OK; i++) {
        cv_record *record = cv_batch_at(batch, i);
        cv_str value = cv_value_str(cv_record_value(record)->value);
        if (self->reject.data && cv_str_equal(value, self->reject))
            cv_record_reject(record, "the sink does not like it");
        else
            cv_buffer_printf(&self->lines, "%.*s\n", CV_STR_ARG(value));
    }
    return status;
}

static cv_status flush(void *state, cv_task *task, cv_position *positions, size_t count,
                       cv_error *err) {
    struct sink *self = state;
    cv_str lines = cv_buffer_str(&self->lines);
    if (trouble_is(task, "early") && self->lines.size > 0) { /* The last line waits for a while. */
        const char *end = memrchr(lines.data, '\n', lines.size - 1);
        lines.size = end ? (size_t)(end + 1 - lines.data) : 0;
    }
    cv_str kept =
        cv_str_of(lines.data ? lines.data + lines.size : NULL, self->lines.size - lines.size);
    self->lines.size = 0; /* A failed flush loses them, as a rolled back transaction would. */
    if (lines.size > 0 && trouble_at(task, "flush", err) != CV_OK)
        return err->status;
    int fd = open(self->file.data, O_WRONLY | O_CREAT | O_APPEND, 0600);
    bool written = write(fd, lines.data, lines.size) == (ssize_t)lines.size;
    close(fd);
    if (kept.size > 0)
        memmove(self->lines.data, kept.data, self->lines.size = kept.size);
    for (size_t i = 0; i < count; i++)
        positions[i].offset -= self->hold_back;
    trouble_journal(task, "flush");
    return written ? CV_OK : cv_fail(err, CV_ERR_RETRY, "could not write");
}

static cv_status close_partitions(void *state, cv_task *task, const cv_position *positions,
                                  size_t count, bool lost, cv_error *err) {
    trouble_journal(task, "close %zu", count);
    return CV_OK;
}

static void stop(void *state, cv_task *task) {
    cv_buffer_free(&((struct sink *)state)->lines);
    trouble_journal(task, "stop");
}

const cv_sink trouble_sink = {
    .plugin = {.abi = CV_ABI(sink),
               .name = "TroubleSink",
               .version = "1.0.0",
               .settings = CV_SETTINGS(settings),
               .state_size = sizeof(struct sink),
               .validate = trouble_validate},
    .connector = &trouble_connector,
    .open = open_partitions,
    .put = put,
    .flush = flush,
    .close = close_partitions,
    .stop = stop,
};
