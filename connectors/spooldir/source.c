/* source.c - the spool directory sources. A task takes one file at a time, and moves it away only
 * when Kafka has acknowledged every row that was sent. */
#include "connectors/spooldir/reading.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#define PACKAGE "com.github.jcustenborder.kafka.connect.spooldir."

struct spool {
    struct settings settings;
    int64_t started;
    struct folder folder;
    int64_t scan_at;
    int scans_left; /* In this run; -1 outside one. */

    struct reading reading; /* Its file is NULL between files. */
    cv_error fault;         /* That ended it; CV_OK for none. */
    int64_t acknowledged;
};

static cv_status spool_validate(const void *state, cv_task *task, cv_error *err) {
    const struct format *format = cv_task_data(task);
    struct settings settings = *(const struct settings *)state;
    cv_error fault;
    const char *key = settings_digest(&settings, task, format->has_schemas, &fault);
    if (key)
        cv_task_refuse(task, key, "%s%s%s", fault.message, fault.hint[0] ? ". " : "", fault.hint);
    return CV_OK;
}

static cv_status spool_start(void *state, cv_task *task, cv_error *err) {
    struct spool *self = state;
    const struct format *format = cv_task_data(task);
    const char *key = settings_digest(&self->settings, task, format->has_schemas, err);
    if (key)
        return cv_wrap(err, "%s", key);
    folder_open(&self->folder, &self->settings, task);
    self->started = cv_now_ms();
    self->scans_left = -1;
    return CV_OK;
}

static cv_status spool_begin_run(void *state, cv_task *task, bool once, cv_error *err) {
    struct spool *self = state;
    self->scan_at = 0;
    self->scans_left = 2; /* The second is for files that were still settling. */
    return CV_OK;
}

static void tell_of_writer(const struct spool *self, cv_task *task) {
    const char *path = self->folder.being_written;
    char *what = path ? cv_format("the program that is writing \"%s\" to close it", path) : NULL;
    cv_task_set_waiting(task, what);
    if (what && self->scans_left == 0)
        cv_log(task, CV_LOG_WARN, "This run does not wait for %s", what);
    free(what);
}

/* Begins the next file, or waits for one. */
static cv_status find_file(struct spool *self, cv_task *task, cv_error *err) {
    struct folder *folder = &self->folder;
    const struct file *file = folder_next(folder);
    if (file) {
        self->acknowledged = 0;
        self->fault.status = CV_OK;
        if (file_is_unchanged(file))
            self->fault.status = reading_open(&self->reading, &self->settings, task, file,
                                              self->started, &self->fault);
        return CV_OK;
    }
    int64_t now = cv_clock_ms();
    if (self->scans_left == 0) {
        self->scans_left = -1;
        cv_task_set_caught_up(task);
    } else if (now < self->scan_at) {
        cv_task_wait(task, -1, (int)MIN(self->scan_at - now, INT32_MAX));
    } else if (folder_scan(folder, err) != CV_OK) {
        return err->status;
    } else {
        int64_t pause =
            folder->unsettled ? SETTLE_MS : MIN(self->settings.empty_wait_ms, INT32_MAX);
        self->scan_at = cv_clock_ms() + pause;
        if (self->scans_left > 0)
            self->scans_left = folder->unsettled ? self->scans_left - 1 : 0;
        tell_of_writer(self, task);
    }
    return CV_OK;
}

/* What halt.on.error makes of the fault. */
static cv_status judge(const struct spool *self, cv_task *task, cv_error *err) {
    *err = self->fault;
    if (self->settings.halts)
        return err->status;
    cv_log(task, CV_LOG_ERROR, "%s%s%s", err->message, err->hint[0] ? ". " : "", err->hint);
    return CV_OK;
}

/* Sets `done` unless it is to be tried again. */
static cv_status dispose_of_file(struct spool *self, cv_task *task, cv_batch *batch, bool *done,
                                 cv_error *err) {
    const struct reading *reading = &self->reading;
    const struct file *file = reading->file;
    cv_error *fault = &self->fault;
    const char *moved_to = NULL;
    *done = true;
    if (!file_is_unchanged(file)) {
        cv_log(
            task, CV_LOG_WARN,
            "\"%s\" changed while it was read, so rows may be sent twice. Write files under another name and then rename them, or raise file.minimum.age.ms.",
            file->path);
        return CV_OK;
    }
    if (fault->status == CV_ERR_CONFIG) {
        folder_pass_over(&self->folder, file);
        return judge(self, task, err);
    }
    if (fault->status != CV_OK && fault->status != CV_ERR_DATA) {
        self->folder.taken--; /* An outage does not change the order of files. */
        return (*err = *fault).status;
    }
    *done = (fault->status == CV_OK ? folder_finish(&self->folder, file, err)
                                    : folder_reject(&self->folder, file, &moved_to, err)) == CV_OK;
    if (!*done)
        return err->status;
    if (moved_to || self->settings.cleanup != CLEANUP_NONE)
        cv_batch_set_offset(batch, cv_value_copy(cv_batch_arena(batch), reading->partition),
                            cv_null());
    else /* If the file grows, its offset must be there to be found. */
        cv_task_request_commit(task);
    if (!moved_to) {
        cv_log(task, CV_LOG_INFO, "Finished \"%s\": %" PRId64 " rows", file->path, reading->rows);
        return CV_OK;
    }
    cv_error cause = *fault;
    cv_fail(fault, CV_ERR_DATA, "%s. The file is now \"%s\"%s", cause.message, moved_to,
            reading->rows > 0 ? ", and the rows before that line were sent" : "");
    cv_hint(fault, "%s", cause.hint);
    return judge(self, task, err);
}

static cv_status spool_poll(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    struct spool *self = state;
    struct reading *reading = &self->reading;
    cv_status status = CV_OK;
    bool done = false;
    if (!reading->file)
        status = find_file(self, task, err);
    else if (!reading->complete && self->fault.status == CV_OK)
        self->fault.status = reading_advance(reading, batch, &self->fault);
    else if (self->acknowledged < reading->rows)
        cv_task_wait(task, -1, SETTLE_MS);
    else
        status = dispose_of_file(self, task, batch, &done, err);
    if (done)
        reading_close(reading);
    if (cv_batch_count(batch) == 0)
        cv_task_wait(task, -1, 0); /* Each step does its own waiting. */
    return status;
}

static cv_status spool_acked(void *state, cv_task *task, const cv_ack *acks, size_t count,
                             cv_error *err) {
    ((struct spool *)state)->acknowledged += (int64_t)count;
    return CV_OK;
}

static void spool_stop(void *state, cv_task *task) {
    struct spool *self = state;
    reading_close(&self->reading);
    folder_close(&self->folder);
}

/* Each task picks its own files, and needs only to know how many tasks share them. */
static cv_status spool_plan(void *state, cv_task *task, int max_tasks, cv_plan *plan,
                            cv_error *err) {
    for (int i = 0; i < max_tasks; i++) {
        cv_config *config = cv_plan_add(plan);
        cv_config_set(config, "task.count",
                      cv_str_format(cv_task_arena(task), "%d", max_tasks).data);
        cv_config_set(config, "task.index", cv_str_format(cv_task_arena(task), "%d", i).data);
    }
    return CV_OK;
}

cv_status cv_plugin_entry(cv_registry *registry, cv_error *err) {
    static const struct {
        const char *classes[2], *task_class;
        const struct format *format;
    } kinds[] = {
        {{PACKAGE "SpoolDirCsvSourceConnector"}, PACKAGE "SpoolDirCsvSourceTask", &csv_format},
        {{PACKAGE "SpoolDirJsonSourceConnector"}, PACKAGE "SpoolDirJsonSourceTask", &json_format},
        {{PACKAGE "SpoolDirSchemaLessJsonSourceConnector"},
         PACKAGE "SpoolDirSchemaLessJsonSourceTask",
         &schemaless_format},
    };
    cv_status status = CV_OK;
    for (size_t i = 0; i < CV_COUNT(kinds) && status == CV_OK; i++) {
        cv_connector connector = {
            .abi = CV_ABI(connector), .task_class = kinds[i].task_class, .plan = spool_plan};
        cv_source source = {
            .plugin = {.abi = CV_ABI(source),
                       .name = kinds[i].classes[0] + strlen(PACKAGE),
                       .version = CV_VERSION,
                       .aliases = kinds[i].classes,
                       .settings = *kinds[i].format->settings,
                       .state_size = sizeof(struct spool),
                       .data = (void *)kinds[i].format,
                       .validate = spool_validate},
            .connector = &connector,
            .start = spool_start,
            .poll = spool_poll,
            .acked = spool_acked,
            .stop = spool_stop,
            .begin_run = spool_begin_run,
        };
        status = cv_register(registry, &source.plugin, err);
    }
    return status;
}
