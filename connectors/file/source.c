/* source.c - FileStreamSourceConnector: a record for each line of a file or of standard input. */
#include "connectors/file/file.h"
#include "connectors/file/input.h"

#include <inttypes.h>

/* An idle file is looked at less and less often. Unlike inotify, of which a user has only 128
 * instances, that serves any number of connectors, and network file systems too. */
enum { FIRST_PAUSE_MS = 4, LAST_PAUSE_MS = 250 };

/* The offset's second member. Java reads only "position". */
#define IDENTITY_KEY CV_PRIVATE_MEMBER "file"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

struct source {
    cv_str file, topic;
    int32_t batch_size;

    cv_value partition;
    struct input input;
    int pause_ms;
    bool warned_unfinished;

    bool in_run, once;
    int64_t run_end; /* The size that the file had when the run came to it, or -1. */
};

static const cv_setting settings[] = {
    {CV_BIND("file", struct source, file), .path = true, .importance = CV_HIGH,
     .doc = "The file to read and follow. Without it, standard input is read."},
    {CV_BIND("topic", struct source, topic), .required = true, .non_empty = true,
     .importance = CV_HIGH, .doc = "The topic that gets a record for each line."},
    {CV_BIND("batch.size", struct source, batch_size), .fallback = "2000",
     .doc = "The most lines that are handed to the worker at a time."},
};

static cv_status check_offset(cv_value offset, int64_t *position, cv_error *err) {
    const cv_value *found = cv_map_get(offset, cv_cstr("position"));
    if (!found || found->type != CV_INT64 || found->as.integer < 0) {
        cv_fail(err, CV_ERR_CONFIG, "the offset has no \"position\" that is an integer from 0 up");
        return cv_hint(err, "Give the offset as {\"position\": BYTES}, or as null to start again.");
    }
    *position = found->as.integer;
    return CV_OK;
}

static cv_status source_start(void *state, cv_task *task, cv_error *err) {
    struct source *self = state;
    cv_arena *arena = cv_task_arena(task);
    cv_value *pair = cv_values_new(arena, 2), offset = cv_null();
    pair[0] = cv_string(cv_cstr("filename"));
    pair[1] = cv_string(self->file);
    self->partition = cv_container(CV_MAP, pair, 1);

    const char *path = self->file.size > 0 ? self->file.data : NULL;
    int64_t position = 0;
    if (path && cv_task_load_offset(task, self->partition, arena, &offset, err) != CV_OK)
        return err->status;
    if (offset.type != CV_NULL && check_offset(offset, &position, err) != CV_OK)
        return cv_wrap(err, "could not resume \"%s\"", path);
    const cv_value *identity = cv_map_get(offset, cv_cstr(IDENTITY_KEY));
    bool identified = identity && identity->type == CV_STRING;
    input_start(&self->input, path, position, identified ? cv_value_str(*identity) : cv_cstr(NULL));
    return CV_OK;
}

static cv_value offset_at(struct input *input, int64_t position, cv_arena *arena) {
    cv_value *pairs = cv_values_new(arena, 4);
    pairs[0] = cv_string(cv_cstr("position"));
    pairs[1] = input->path ? cv_int64(position) : cv_null();
    if (!input->regular)
        return cv_container(CV_MAP, pairs, 1);
    pairs[2] = cv_string(cv_cstr(IDENTITY_KEY));
    pairs[3] = cv_string(identity_at(&input->identity, position, arena));
    return cv_container(CV_MAP, pairs, 2);
}

static void reject_line(const struct input *input, const struct line *line, cv_record *record) {
    cv_error err;
    if (line->text.data) {
        cv_fail(&err, CV_ERR_DATA, "it is not UTF-8");
        cv_hint(&err, "Save the file as UTF-8, or set errors.tolerance=all to skip such lines.");
    } else {
        cv_fail(&err, CV_ERR_DATA, "it is longer than the limit of %zu MiB",
                input->lines.limit >> 20);
        cv_hint(&err,
                "Check that the file is text, or set errors.tolerance=all to skip such lines.");
    }
    cv_wrap(&err, "could not read the line at byte %" PRId64 " of \"%s\"", line->start,
            input->path ? input->path : "standard input");
    cv_record_fail(record, &err);
}

/* A last line may have been sent before it had its ending. */
static bool was_delivered(const struct input *input, const struct line *line) {
    return line->end <= input->delivered ||
           (line->text.size > 0 && line->start + (int64_t)line->text.size == input->delivered);
}

static void add_lines(struct source *self, cv_batch *batch, int64_t now) {
    struct input *input = &self->input;
    const cv_schema *schema = cv_schema_of(CV_STRING);
    cv_arena *arena = cv_batch_arena(batch);
    struct line line;
    while (lines_next(&input->lines, input->state == INPUT_ENDED, &line)) {
        if (was_delivered(input, &line))
            continue;
        if (line.start == 0 && line.text.data && cv_str_starts_with(line.text, BYTE_ORDER_MARK))
            line.text = cv_str_of(line.text.data + 3, line.text.size - 3);
        cv_record *record = cv_batch_add(batch, self->topic);
        cv_record_set_timestamp(record, now);
        if (line.text.data)
            cv_record_set_offset(record, self->partition, offset_at(input, line.end, arena));
        if (line.text.data && cv_str_is_utf8(line.text))
            cv_record_set_value(record, schema, cv_string(line.text));
        else
            reject_line(input, &line, record);
        if (cv_batch_is_full(batch) || (int64_t)cv_batch_count(batch) >= self->batch_size)
            break;
    }
}

/* A writer may be in the middle of that line, or an editor may have saved it so. */
static void warn_if_unfinished(struct source *self, cv_task *task) {
    const struct lines *lines = &self->input.lines;
    if (self->warned_unfinished || !self->input.regular || lines->start == lines->buffer.size)
        return;
    self->warned_unfinished = true;
    cv_log(task, CV_LOG_WARN,
           "the last line of \"%s\" has no newline yet, and is sent once it has one.",
           self->input.path);
}

static void rest(struct source *self, cv_task *task) {
    int pause = self->pause_ms + self->pause_ms / 4 + FIRST_PAUSE_MS;
    self->pause_ms = pause < LAST_PAUSE_MS ? pause : LAST_PAUSE_MS;
    if (self->pause_ms == LAST_PAUSE_MS)
        warn_if_unfinished(self, task);
    bool signals = !self->input.regular && self->input.state == INPUT_IDLE;
    cv_task_wait(task, signals ? self->input.fd : -1, self->pause_ms);
}

static cv_status source_begin_run(void *state, cv_task *task, bool once, cv_error *err) {
    struct source *self = state;
    self->in_run = true;
    self->once = once;
    self->run_end = -1;
    return CV_OK;
}

/* Call it after a read, with the batch that has come of it. Under --once there is no later poll to
 * find a last line's ending, so that line is taken as it is if its writer has gone. */
static bool ends_run(struct source *self, cv_task *task, cv_batch *batch, int64_t now) {
    struct input *input = &self->input;
    bool empty = cv_batch_count(batch) == 0;
    if (!input->regular || input->fd < 0)
        return empty &&
               (input->state == INPUT_ENDED || (input->state == INPUT_IDLE && !self->once));
    if (self->run_end < 0 || input->state == INPUT_ENDED)
        self->run_end = input->state == INPUT_ENDED ? -1 : input_size(input);
    bool passed =
        self->run_end >= 0 && input->lines.position + (int64_t)input->lines.start > self->run_end;
    if ((!passed && input->state != INPUT_IDLE) || input_has_successor(input))
        return false;
    if (!passed && self->once && input_is_abandoned(input)) {
        input->state = INPUT_ENDED;
        add_lines(self, batch, now);
    } else if (!passed) {
        warn_if_unfinished(self, task);
    }
    return true;
}

static cv_status source_poll(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    struct source *self = state;
    struct input *input = &self->input;
    int64_t now = cv_now_ms();
    bool caught_up = false;

    /* Records borrow from the buffer, so it is filled only while the batch is empty. */
    add_lines(self, batch, now);
    if (cv_batch_count(batch) == 0) {
        if (input_read(input, task, now, err) != CV_OK)
            return err->status;
        if (self->once && input->fd < 0) {
            cv_fail(err, CV_ERR_CONFIG, "\"%s\" does not exist", input->path);
            return cv_hint(err, "Correct \"file\". A single run does not wait for it.");
        }
        add_lines(self, batch, now);
        caught_up = self->in_run && ends_run(self, task, batch, now);
    }
    cv_task_set_byte_lag(task, input_lag(input));
    if (caught_up)
        cv_task_set_caught_up(task);
    if (cv_batch_count(batch) > 0) {
        self->pause_ms = 0;
        cv_batch_end_transaction(batch, true);
    } else if (input->state == INPUT_FLOWING) {
        cv_task_wait(task, -1, 0); /* The rest of the line may be there: no back-off. */
    } else if (!caught_up) {
        rest(self, task);
    }
    return CV_OK;
}

static void source_stop(void *state, cv_task *task) {
    struct source *self = state;
    input_close(&self->input);
}

static bool reads_a_file(const cv_task *task) {
    return cv_str_trim(cv_cstr(cv_config_get(cv_task_config(task), "file"))).size > 0;
}

static cv_status source_alter_offsets(cv_task *task, const cv_offset *offsets, size_t count,
                                      bool *managed, cv_error *err) {
    if (!reads_a_file(task)) {
        cv_fail(err, CV_ERR_CONFIG, "standard input has no offsets to change");
        return cv_hint(err, "Set \"file\" to read a file.");
    }
    for (size_t i = 0; i < count; i++) {
        int64_t position;
        if (offsets[i].offset.type == CV_NULL) /* Anything may be removed. */
            continue;
        if (check_offset(offsets[i].offset, &position, err) != CV_OK)
            return err->status;
        if (!cv_map_get(offsets[i].partition, cv_cstr("filename"))) {
            cv_fail(err, CV_ERR_CONFIG, "the partition has no \"filename\"");
            return cv_hint(err,
                           "Give it as {\"filename\": FILE}, spelt as in the setting \"file\".");
        }
    }
    *managed = true;
    return CV_OK;
}

static cv_status source_capabilities(cv_task *task, uint32_t *flags, cv_error *err) {
    *flags = reads_a_file(task) ? CV_EXACTLY_ONCE | CV_OWN_TRANSACTIONS : 0;
    return CV_OK;
}

static const cv_connector connector = {
    .abi = CV_ABI(connector),
    .task_class = FILE_PACKAGE "FileStreamSourceTask",
    .alter_offsets = source_alter_offsets,
    .capabilities = source_capabilities,
};

const cv_source file_source = {
    .plugin = {.abi = CV_ABI(source),
               .name = "FileStreamSourceConnector",
               .version = CV_KAFKA_VERSION,
               .aliases = CV_ALIASES(FILE_PACKAGE "FileStreamSourceConnector"),
               .settings = CV_SETTINGS(settings),
               .state_size = sizeof(struct source)},
    .connector = &connector,
    .start = source_start,
    .poll = source_poll,
    .stop = source_stop,
    .begin_run = source_begin_run,
};
