/* source.c - a task of JdbcSourceConnector: its feeds take turns on one connection. */
#include "connectors/jdbc/jdbc.h"
#include "connectors/jdbc/source/feed.h"
#include "connectors/jdbc/source/tables.h"

#include <stdlib.h>
#include <sys/param.h>

struct source {
    struct options options; /* First, since the settings are bound to it. */
    struct reading reading;
    struct feed *feeds, *current; /* The one that is in the middle of a scan, if any is. */
    size_t count;
    int64_t connect_at;
    int32_t retries; /* In a row. */
    bool in_run, once;
};

static cv_status add_tables(struct source *self, cv_task *task, cv_error *err) {
    cv_str rest = cv_cstr(cv_config_get(cv_task_config(task), TABLES_KEY));
    if (rest.size == 0) {
        cv_fail(err, CV_ERR_CONFIG, "there is no table to read");
        return cv_hint(err, "Check table.whitelist or table.include.list, in which letter case "
                            "counts, and also schema.pattern and table.types.");
    }
    size_t most = 1;
    for (size_t i = 0; i < rest.size; i++)
        most += rest.data[i] == ',';
    self->feeds = cv_alloc(most, sizeof *self->feeds);
    while (rest.size > 0) {
        struct name table;
        if (!name_take(cv_task_arena(task), &rest, false, &table))
            return cv_fail(err, CV_ERR_CONFIG, "the task's setting " TABLES_KEY " is malformed");
        if (feed_init(&self->feeds[self->count++], &self->options, &table, err) != CV_OK)
            return err->status;
    }
    return CV_OK;
}

static cv_status source_start(void *state, cv_task *task, cv_error *err) {
    struct source *self = state;
    struct options *options = &self->options;
    if (link_start(&options->link, task, err) != CV_OK)
        return err->status;
    cv_pg_options *postgres = &options->link.address.postgres;
    if (!postgres->application)
        postgres->application =
            cv_str_format(cv_task_arena(task), READER_APPLICATION "%s", cv_task_connector(task))
                .data;
    int32_t unset_mapping = options->maps_precision ? MAP_PRECISION_ONLY : MAP_NONE;
    self->reading = (struct reading){
        .calendar = &options->link.calendar,
        .numeric_mapping = options->numeric_mapping < 0 ? unset_mapping : options->numeric_mapping,
        .granularity = options->granularity,
    };
    if (options_query(options).size == 0)
        return add_tables(self, task, err);
    self->feeds = cv_alloc(++self->count, sizeof *self->feeds);
    return feed_init(self->feeds, options, NULL, err);
}

static cv_status source_begin_run(void *state, cv_task *task, bool once, cv_error *err) {
    struct source *self = state;
    self->in_run = true;
    self->once = once;
    for (size_t i = 0; i < self->count; i++) {
        self->feeds[i].in_run = true;
        self->feeds[i].due_at = self->feeds[i].run_began_at = cv_clock_ms();
    }
    return CV_OK;
}

/* The feed that is due first; NULL when a run has read them all. */
static struct feed *pick_feed(struct source *self, cv_task *task) {
    struct feed *first = NULL;
    const struct feed *fenced = NULL;
    for (struct feed *feed = self->feeds; feed < self->feeds + self->count; feed++) {
        if ((feed->in_run || !self->in_run) && (!first || feed->due_at < first->due_at))
            first = feed;
        if (feed->fence.stands && (!fenced || feed->fenced_at < fenced->fenced_at))
            fenced = feed;
    }
    char *what = fenced ? cv_format("%s, which may still commit rows to %s", fenced->fence.what,
                                    fenced->label.data)
                        : NULL;
    cv_task_set_waiting(task, what);
    free(what);
    return first;
}

static void disconnect(struct source *self) {
    link_close(&self->options.link);
    self->current = NULL;
    for (size_t i = 0; i < self->count; i++)
        feed_reset(&self->feeds[i]);
}

/* A table that was dropped, or swapped for another, holds up nothing but its own feed. */
static cv_status judge_table(struct source *self, struct feed *feed, cv_error *err) {
    struct link *link = &self->options.link;
    cv_arena *arena = cv_arena_new();
    struct grid columns = {0};
    cv_error later;
    cv_status status = link_open(link, &later);
    if (status == CV_OK)
        status = link->db->driver->describe(link->db, &feed->table, arena, &columns, &later);
    cv_arena_free(arena);
    if (status != CV_OK) {
        link_close(link);
        return (*err = later).status;
    }
    bool is_gone = columns.rows == 0;
    if (is_gone || feed->trusted)
        err->status = CV_ERR_RETRY;
    if (is_gone)
        feed->due_at += self->options.poll_ms;
    feed->in_run &= !is_gone;
    feed->trusted = is_gone;
    return err->status;
}

static cv_status recover(struct source *self, struct feed *feed, cv_task *task, cv_error *err) {
    const struct options *options = &self->options;
    disconnect(self);
    feed->due_at = cv_clock_ms();                     /* Behind the others that are due. */
    const char *code = strstr(err->message, " (SQL"); /* Ends the database's own words. */
    if (code && err->status != CV_ERR_RETRY && options->masked_query.size > 0)
        cv_fail(err, err->status, "it failed, and query.masked hides the message%s", code);
    if (err->status == CV_ERR_CONFIG && feed->table.count > 0 && !self->once)
        judge_table(self, feed, err);
    if (err->status == CV_ERR_RETRY && options->retries >= 0 && self->retries++ == options->retries)
        cv_task_give_up(task);
    return cv_wrap(err, "could not read %s", feed->label.data);
}

static cv_status source_poll(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    struct source *self = state;
    struct link *link = &self->options.link;
    struct feed *feed = self->current ? self->current : pick_feed(self, task);
    if (!feed) {
        cv_task_set_caught_up(task);
        return CV_OK;
    }
    int64_t pause = MAX(feed->due_at, self->connect_at) - cv_clock_ms();
    if (pause > 0) {
        cv_task_wait(task, -1, (int)pause);
        return CV_OK;
    }
    if (link_open(link, err) != CV_OK) {
        self->connect_at = cv_clock_ms() + link->backoff_ms;
        if (link->failures >= link->attempts)
            cv_task_give_up(task);
        return err->status;
    }
    if (feed_step(feed, &self->reading, batch, err) != CV_OK)
        return recover(self, feed, task, err);
    self->current = feed->phase == READING ? feed : NULL;
    if (feed->phase == RESTING)
        self->retries = 0;
    if (cv_batch_count(batch) ==
        0) /* The next feed may be due, so the worker is not to back off. */
        cv_task_wait(task, -1, 1);
    return CV_OK;
}

static void source_stop(void *state, cv_task *task) {
    struct source *self = state;
    link_close(&self->options.link);
    for (size_t i = 0; i < self->count; i++)
        feed_free(&self->feeds[i]);
    free(self->feeds);
    cv_buffer_free(&self->reading.text);
}

const cv_source jdbc_source = {
    .plugin = {.abi = CV_ABI(source),
               .name = "JdbcSourceConnector",
               .version = CV_VERSION,
               .aliases = CV_ALIASES("io.confluent.connect.jdbc.JdbcSourceConnector"),
               .settings = CV_SETTINGS(option_rows),
               .state_size = sizeof(struct source),
               .validate = options_validate},
    .connector = &tables_connector,
    .start = source_start,
    .poll = source_poll,
    .stop = source_stop,
    .begin_run = source_begin_run,
};
