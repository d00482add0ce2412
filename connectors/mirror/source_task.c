/* source_task.c - copies a task's partitions, and notes where their records land. */
#include "connectors/mirror/cluster.h"
#include "connectors/mirror/mirror.h"
#include "connectors/mirror/names.h"
#include "connectors/mirror/sync_writer.h"

struct copier {
    struct settings settings;
    cv_reader *reader;
    struct sync_writer *syncs; /* NULL when they are turned off. */
};

/* `name` is such as "orders-0". */
static cv_status read_feed(const struct settings *settings, cv_str name, cv_arena *arena,
                           cv_feed *feed, cv_error *err) {
    const char *hyphen = memrchr(name.data, '-', name.size);
    size_t size = hyphen ? (size_t)(hyphen - name.data) : 0;
    int64_t number;
    if (size == 0 || !cv_str_to_int64(cv_str_of(hyphen + 1, name.size - size - 1), &number) ||
        number > INT32_MAX)
        return cv_fail(err, CV_ERR_CONFIG, "\"%.*s\" in " ASSIGNED_PARTITIONS " is not a partition",
                       CV_STR_ARG(name));
    cv_str topic = cv_str_copy(arena, cv_str_of(name.data, size));
    cv_str texts[] = {cv_cstr("topic"), topic, cv_cstr("cluster"), settings->source_alias};
    *feed = (cv_feed){.topic = topic,
                      .partition = (int32_t)number,
                      .name = source_partition(texts, (int32_t)number, arena),
                      .to_topic = name_of_copy(settings, topic, arena),
                      .to_partition = (int32_t)number};
    return CV_OK;
}

static cv_status add_feeds(struct copier *self, cv_task *task, cv_error *err) {
    cv_arena *arena = cv_task_arena(task);
    cv_str rest = cv_cstr(cv_config_get(cv_task_config(task), ASSIGNED_PARTITIONS)), name;
    while (cv_str_split(&rest, ',', &name)) {
        cv_feed feed = {0};
        if (read_feed(&self->settings, cv_str_trim(name), arena, &feed, err) != CV_OK ||
            cv_reader_add(self->reader, &feed, err) != CV_OK)
            return err->status;
        if (self->syncs)
            sync_writer_add(self->syncs, feed.topic, feed.partition);
    }
    return CV_OK;
}

static cv_status copier_start(void *state, cv_task *task, cv_error *err) {
    struct copier *self = state;
    cv_client_options options = client_options(task, SOURCE, CV_CONSUMER, "replication");
    if (!(self->reader = cv_reader_open(task, &options, CV_READ_BYTES | CV_READ_STORES_LAST, err)))
        return err->status;
    if (self->settings.emit_syncs && !(self->syncs = sync_writer_open(task, &self->settings, err)))
        return err->status;
    return add_feeds(self, task, err);
}

static cv_status copier_begin_run(void *state, cv_task *task, bool once, cv_error *err) {
    cv_reader_begin_run(((struct copier *)state)->reader, once);
    return CV_OK;
}

static cv_status copier_poll(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    struct copier *self = state;
    if (self->syncs)
        sync_writer_tend(self->syncs, false);
    return cv_reader_poll(self->reader, batch, err);
}

static cv_status copier_acked(void *state, cv_task *task, const cv_ack *acks, size_t count,
                              cv_error *err) {
    struct copier *self = state;
    for (size_t i = 0, feed; self->syncs && i < count; i++) {
        if (acks[i].offset < 0)
            continue;
        int64_t upstream = cv_reader_trace(self->reader, acks[i].token, &feed);
        sync_writer_note(self->syncs, feed, (struct offsets){upstream, acks[i].offset});
    }
    return CV_OK;
}

static cv_status copier_committed(void *state, cv_task *task, const cv_offset *offsets,
                                  size_t count, cv_error *err) {
    struct copier *self = state;
    if (self->syncs)
        sync_writer_tend(self->syncs, true);
    return CV_OK;
}

static void copier_stop(void *state, cv_task *task) {
    struct copier *self = state;
    sync_writer_close(self->syncs);
    cv_reader_close(self->reader);
}

const cv_source mirror_source = {
    .plugin = {.abi = CV_ABI(source),
               .name = "MirrorSourceConnector",
               .aliases = CV_ALIASES(MIRROR_PACKAGE "MirrorSourceConnector"),
               .state_size = sizeof(struct copier),
               .data = (void *)&source_table},
    .connector = &mirror_source_connector,
    .start = copier_start,
    .poll = copier_poll,
    .acked = copier_acked,
    .committed = copier_committed,
    .stop = copier_stop,
    .begin_run = copier_begin_run,
};
