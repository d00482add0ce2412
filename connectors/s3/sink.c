/* sink.c - S3SinkConnector: what the worker calls.
 *
 * A batch is taken whole or not at all. What could refuse it, an outage or a full disk, is tried
 * before its first record. Failures after that are met again at the next call, and reported then.
 */
#include "connectors/s3/calendar.h"
#include "connectors/s3/courier.h"
#include "connectors/s3/writer.h"

#include <culvert/plugin.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define PACKAGE "io.confluent.connect.s3."

enum { LONGEST_SLICE_MS = 30000, LONGEST_TIMER_MS = 60000, MAX_REFUSALS = 12 };

struct sink {
    struct options options; /* First, for the settings table. */

    bool started;
    bool queues_nulls;
    int refusals; /* In a row. */
    bool paused;  /* Until the courier has caught up. */
    const cv_zone *zone;
    int64_t rotate_at;
    LIST_HEAD(, partition) partitions;
    struct partition *recent;

    struct spill spill;
    struct bucket bucket;
    struct courier courier;
    struct writer *writer;
};

static const char *buffer_folder(const struct options *options) {
    const char *temporary = getenv("TMPDIR");
    if (options->buffer_dir.size > 0)
        return options->buffer_dir.data;
    if (temporary && *temporary)
        return temporary;
    return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp"; /* The latter is often in memory. */
}

static void warn(const struct options *options, cv_task *task) {
    if (options->rotate_ms > 0 && !options_by_time(options))
        cv_log(task, CV_LOG_WARN,
               "rotate.interval.ms has no effect without a time partitioner. To close objects by "
               "the clock, set rotate.schedule.interval.ms.");
    else if (options->schedule_ms <= 0)
        cv_log(task, CV_LOG_WARN,
               "When a topic falls quiet, its last records wait for more before they are uploaded. "
               "To close objects by the clock too, set rotate.schedule.interval.ms and timezone.");
}

static cv_status sink_start(void *state, cv_task *task, cv_error *err) {
    struct sink *self = state;
    const struct options *options = &self->options;
    cv_arena *arena = cv_task_arena(task);
    if (options_by_time(options) || options->schedule_ms > 0) {
        self->zone = cv_zone_load(arena, options->timezone, err);
        if (!self->zone)
            return err->status;
    }
    if (options->buffer_dir.size > 0 && access(options->buffer_dir.data, W_OK) != 0)
        return cv_fail(err, CV_ERR_CONFIG, "s3.buffer.dir: could not write to \"%s\": %s",
                       options->buffer_dir.data, strerror(errno));
    const char *queue = cv_config_get(cv_task_config(task), "errors.deadletterqueue.topic.name");
    self->queues_nulls = options->report_nulls && cv_str_trim(cv_cstr(queue)).size > 0;

    spill_init(&self->spill, buffer_folder(options), (size_t)options->buffer_bytes);
    courier_init(&self->courier, &self->bucket, &self->spill);
    self->writer = writer_new(task, options, self->zone, &self->spill, &self->courier.closed);
    self->started = true;
    if (bucket_open(&self->bucket, task, options, err) != CV_OK)
        return err->status;
    if (cv_task_number(task) == 0)
        warn(options, task);
    return CV_OK;
}

static bool is_at(const struct partition *partition, const cv_position *position) {
    return partition->number == position->partition &&
           cv_str_equal(partition->topic, position->topic);
}

/* Records come in runs from one partition. */
static struct partition *find(struct sink *self, const cv_position *position) {
    if (!self->recent || !is_at(self->recent, position))
        LIST_FOREACH(self->recent, &self->partitions, link)
    if (is_at(self->recent, position))
        break;
    return self->recent;
}

static cv_status sink_open(void *state, cv_task *task, cv_position *positions, size_t count,
                           cv_error *err) {
    struct sink *self = state;
    for (size_t i = 0; i < count; i++) {
        struct partition *partition = cv_alloc(1, sizeof *partition);
        *partition = (struct partition){.topic = cv_cstr(cv_strdup(positions[i].topic)),
                                        .number = positions[i].partition,
                                        .delivered = CV_NONE,
                                        .claimed_end = CV_NONE};
        LIST_INSERT_HEAD(&self->partitions, partition, link);
        cv_task_pause(task, partition->topic, partition->number, self->paused);
    }
    return CV_OK;
}

static void drop_partition(struct sink *self, struct partition *partition) {
    courier_discard(&self->courier, partition);
    LIST_REMOVE(partition, link);
    free((void *)partition->topic.data);
    free(partition);
    self->recent = NULL;
}

static cv_status sink_close(void *state, cv_task *task, const cv_position *positions, size_t count,
                            bool lost, cv_error *err) {
    for (size_t i = 0; i < count; i++) {
        struct partition *partition = find(state, &positions[i]);
        if (partition) /* A task that fails as it is given partitions has not opened them. */
            drop_partition(state, partition);
    }
    return CV_OK;
}

static void keep_schedule(struct sink *self, int64_t now) {
    if (self->options.schedule_ms <= 0 || now < self->rotate_at)
        return;
    struct partition *partition;
    LIST_FOREACH(partition, &self->partitions, link)
    writer_time_is_up(self->writer, partition);
    self->rotate_at = calendar_next(self->zone, now, self->options.schedule_ms);
}

/* False when the task is going to fail at this record. */
static bool pass_over_null(const struct sink *self, cv_record *record) {
    bool ignore = self->options.nulls == NULLS_IGNORE;
    if (ignore && !self->queues_nulls) {
        cv_record_drop(record);
        return true;
    }
    cv_error err;
    cv_fail(&err, CV_ERR_DATA, "the value is null, and behavior.on.null.values is %s",
            ignore ? "ignore" : "fail");
    if (!ignore)
        cv_hint(&err, "Set behavior.on.null.values=ignore, or write to store the keys.");
    cv_record_refuse(record, &err, ignore);
    return ignore;
}

/* The same. Nothing after such a record may be written: a replay would cut its objects elsewhere.
 */
static bool take_record(struct sink *self, cv_record *record) {
    cv_position origin = cv_record_origin(record);
    struct partition *partition = find(self, &origin);
    if (partition->rewound) {
        cv_record_drop(record);
        return true;
    }
    if (cv_record_value(record)->value.type == CV_NULL && self->options.nulls != NULLS_WRITE)
        return pass_over_null(self, record);
    cv_error err;
    if (writer_add(self->writer, partition, record, &err) == CV_OK)
        return true;
    cv_record_fail(record, &err);
    return cv_task_skips_bad_records(self->bucket.task);
}

static void take_batch(struct sink *self, cv_batch *batch) {
    cv_error later;
    bool disk_works = true;
    size_t count = cv_batch_count(batch);
    for (size_t i = 0; i < count; i++) {
        if (!take_record(self, cv_batch_at(batch, i)))
            return;
        if (disk_works && spill_is_due(&self->spill))
            disk_works = spill_all(&self->spill, &later) == CV_OK;
    }
    const cv_position *ends = cv_batch_ends(batch, &count);
    for (size_t i = 0; i < count; i++) {
        struct partition *partition = find(self, &ends[i]);
        if (!partition->rewound)
            writer_reach(self->writer, partition, ends[i].offset);
    }
}

static void set_paused(struct sink *self, cv_task *task, bool paused) {
    struct partition *partition;
    if (paused != self->paused)
        LIST_FOREACH(partition, &self->partitions, link)
    cv_task_pause(task, partition->topic, partition->number, paused);
    self->paused = paused;
}

static int64_t slice_end(const struct sink *self) {
    return cv_clock_ms() + MIN(self->options.slice_ms, LONGEST_SLICE_MS);
}

static cv_status sink_put(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    struct sink *self = state;
    struct partition *partition;
    LIST_FOREACH(partition, &self->partitions, link)
    partition->rewound = false;
    int64_t deadline = slice_end(self), now = cv_now_ms();
    keep_schedule(self, now);
    cv_status status = courier_run(&self->courier, deadline, err);
    if (status == CV_OK && spill_is_due(&self->spill) && !courier_has_work(&self->courier))
        status = spill_all(&self->spill, err);
    self->refusals = status == CV_OK ? 0 : self->refusals + 1;
    if (self->refusals == MAX_REFUSALS)
        cv_task_give_up(task);
    if (status != CV_OK) {
        cv_task_call_back(task, self->options.outage_ms);
        return status;
    }

    writer_begin_batch(self->writer, now);
    take_batch(self, batch);
    cv_error later;
    if (cv_clock_ms() < deadline)
        courier_run(&self->courier, deadline, &later);
    set_paused(self, task, courier_has_work(&self->courier));
    if (self->paused)
        cv_task_call_back(task, 0);
    else if (self->options.schedule_ms > 0)
        cv_task_call_back(task, (int)MIN(self->rotate_at - cv_now_ms(), LONGEST_TIMER_MS));
    return CV_OK;
}

static cv_status sink_flush(void *state, cv_task *task, cv_position *positions, size_t count,
                            cv_error *err) {
    struct sink *self = state;
    if (cv_task_is_draining(task)) {
        for (size_t i = 0; i < count; i++)
            writer_time_is_up(self->writer, find(self, &positions[i]));
        /* After RETRY the worker would send again what is held here, so put reports that. */
        cv_status status = courier_run(&self->courier, slice_end(self), err);
        if (status != CV_OK && status != CV_ERR_RETRY)
            return status;
        cv_task_call_back(task, 0);
    }
    for (size_t i = 0; i < count; i++) {
        struct partition *partition = find(self, &positions[i]);
        if (!partition->open && partition->closed == 0 && partition->claimed_end == CV_NONE)
            partition->delivered = MAX(partition->delivered, positions[i].offset);
        positions[i].offset = partition->delivered;
    }
    return CV_OK;
}

static void sink_stop(void *state, cv_task *task) {
    struct sink *self = state;
    if (!self->started)
        return;
    for (struct partition *partition = LIST_FIRST(&self->partitions), *next; partition;
         partition = next) {
        next = LIST_NEXT(partition, link);
        drop_partition(self, partition);
    }
    bucket_close(&self->bucket);
    spill_close(&self->spill);
}

static const cv_connector connector = {
    .abi = CV_ABI(connector),
    .task_class = PACKAGE "S3SinkTask",
};

cv_status cv_plugin_entry(cv_registry *registry, cv_error *err) {
    static const char *const aliases[] = {PACKAGE "S3SinkConnector", NULL};
    cv_sink sink = {
        .plugin = {.abi = CV_ABI(sink),
                   .name = "S3SinkConnector",
                   .version = CV_VERSION,
                   .aliases = aliases,
                   .settings = options_table(),
                   .state_size = sizeof(struct sink),
                   .validate = options_validate},
        .connector = &connector,
        .start = sink_start,
        .open = sink_open,
        .put = sink_put,
        .flush = sink_flush,
        .close = sink_close,
        .stop = sink_stop,
    };
    return cv_register(registry, &sink.plugin, err);
}
