/* feed.c - the passes over one table. */
#include "connectors/jdbc/source/feed.h"

#include <stdlib.h>
#include <sys/param.h>

#define SOONEST_LOOK_MS 10
#define LATEST_LOOK_MS 1000
#define WARN_AFTER_MS 60000

static cv_value map_of(cv_arena *arena, size_t count, const char *const *words) {
    cv_value *pairs = cv_values_new(arena, 2 * count);
    for (size_t i = 0; i < 2 * count; i++)
        pairs[i] = cv_string(cv_cstr(words[i]));
    return cv_container(CV_MAP, pairs, count);
}

static cv_status load_position(struct feed *feed, cv_task *task, cv_error *err) {
    const struct options *options = feed->options;
    cv_arena *arena = cv_task_arena(task);
    cv_value offset;
    if (cv_task_load_offset(task, feed->partition, arena, &offset, err) != CV_OK)
        return err->status;
    if (offset.type == CV_NULL &&
        feed->table.count > 0) { /* As older releases of Java stored it. */
        cv_value partition = map_of(arena, 1, CV_CHOICES("table", name_table(&feed->table).data));
        if (cv_task_load_offset(task, partition, arena, &offset, err) != CV_OK)
            return err->status;
    }
    int64_t millis;
    if (offset.type != CV_NULL || !(options->mode & BY_TIME) ||
        !cv_str_to_int64(options->initial_time, &millis))
        return position_from_offset(offset, &feed->position, err);
    feed->position = (struct position){.has_time = true, .time = moment_of(millis, MILLIS)};
    feed->starts_now = millis == -1;
    return CV_OK;
}

cv_status feed_init(struct feed *feed, const struct options *options, const struct name *table,
                    cv_error *err) {
    cv_task *task = options->link.base.task;
    cv_arena *arena = cv_task_arena(task);
    struct order *order = &feed->order;
    cv_str full_name = {0};
    *feed = (struct feed){.options = options, .order = {options, .arena = cv_arena_new()}};
    if (table) {
        full_name = name_join(arena, table, false);
        feed->table = *table;
        feed->label = cv_str_format(arena, "table %s", full_name.data);
        feed->shape.name = name_table(table);
        feed->topic = cv_str_concat(arena, options->prefix, feed->shape.name);
        feed->partition = map_of(arena, 2, CV_CHOICES("protocol", "1", "table", full_name.data));
        order->from = name_join(arena, table, true).data;
    } else {
        feed->label = cv_cstr("the query");
        feed->topic = options->prefix;
        feed->partition = map_of(arena, 1, CV_CHOICES("query", "query"));
        /* The line break ends a comment. In bulk, the suffix belongs to the query itself. */
        order->from = cv_str_format(arena, "(%.*s %s\n) AS q", CV_STR_ARG(options_query(options)),
                                    options->mode == BULK ? options->suffix.data : "")
                          .data;
    }
    if (options->mode != BULK &&
        (options_columns(options, full_name, arena, &order->id_name, &order->time_names, err) ||
         load_position(feed, task, err)))
        return cv_wrap(err, "%s", feed->label.data);
    return CV_OK;
}

void feed_reset(struct feed *feed) {
    free(feed->fence.open);
    feed->fence = (struct fence){0};
    feed->phase = UNINSPECTED;
}

void feed_free(struct feed *feed) {
    free(feed->fence.open);
    cv_arena_free(feed->order.arena);
    cv_arena_free(feed->shape.arena);
}

static void rest(struct feed *feed) {
    feed->phase = RESTING;
    feed->due_at = cv_clock_ms() + feed->options->poll_ms;
    feed->in_run = false;
    feed->trusted = true;
}

static cv_value offset_of(const struct feed *feed, cv_batch *batch) {
    return position_to_offset(&feed->position, feed->options->link.calendar.zone,
                              cv_batch_arena(batch));
}

static cv_status begin_pass(struct feed *feed, cv_batch *batch, cv_error *err) {
    if (feed->options->mode == BULK) {
        feed->phase = CLEARED;
        return CV_OK;
    }
    if (feed->phase == UNINSPECTED && order_inspect(&feed->order, feed->table.count > 0, err))
        return err->status;
    if (feed->starts_now) { /* Stored at once, or each restart would pass over what came since. */
        if (order_now(&feed->options->link, &feed->position.time, err) != CV_OK)
            return err->status;
        feed->position.time.seconds -= feed->order.unit == NANOS; /* This second is to count. */
        cv_batch_set_offset(batch, feed->partition, offset_of(feed, batch));
        cv_task_request_commit(feed->options->link.base.task);
        feed->starts_now = false;
    }
    /* A run is to take the rows that were written just before it, whose time may not be over. */
    int64_t settled_at = feed->run_began_at + (int64_t)2 * feed->order.unit / MICROS;
    if (feed->in_run && cv_clock_ms() < settled_at) {
        feed->phase = RESTING;
        feed->due_at = settled_at;
        return CV_OK;
    }
    if (order_find_last(&feed->order, &feed->position, &feed->last, err) != CV_OK)
        return err->status;
    feed->phase = FENCED;
    feed->fenced_at = cv_clock_ms();
    feed->warned = false;
    if (!feed->last.has_id && !feed->last.has_time)
        rest(feed);
    return CV_OK;
}

static cv_status look_at_fence(struct feed *feed, cv_error *err) {
    const struct options *options = feed->options;
    struct database *db = options->link.db;
    const struct reader *reader = db->driver->reader;
    int64_t waited = cv_clock_ms() - feed->fenced_at;
    if (!reader->check_fence || (options->fence_ms >= 0 && waited >= options->fence_ms)) {
        if (feed->fence.stands)
            cv_log(db->task, CV_LOG_WARN, "Reading %s without waiting any longer for %s",
                   feed->label.data, feed->fence.what);
        feed->fence.stands = false;
    } else if (reader->check_fence(db, options->mode & BY_TIME, &feed->fence, err) != CV_OK) {
        return err->status;
    }
    if (!feed->fence.stands) {
        feed->phase = CLEARED;
        return CV_OK;
    }
    if (waited >= WARN_AFTER_MS && !feed->warned)
        cv_log(db->task, CV_LOG_WARN, "New rows of %s wait for %s. See open.transactions.wait.ms.",
               feed->label.data, feed->fence.what);
    feed->warned = waited >= WARN_AFTER_MS;
    feed->due_at = cv_clock_ms() + MIN(MAX(waited / 4, SOONEST_LOOK_MS), LATEST_LOOK_MS);
    return CV_OK;
}

static cv_status open_scan(struct feed *feed, cv_error *err) {
    const struct options *options = feed->options;
    struct database *db = options->link.db;
    cv_buffer sql = {0};
    if (options->mode == BULK)
        cv_buffer_printf(&sql, "SELECT * FROM %s %s", feed->order.from,
                         feed->table.count > 0 ? options->suffix.data : "");
    else
        order_write_scan(&feed->order, &feed->position, &feed->last, &sql);
    cv_arena *arena = cv_arena_new();
    struct result result;
    cv_status status =
        db->driver->reader->open(db, cv_buffer_cstr(&sql), options->most_rows, arena, &result, err);
    cv_buffer_free(&sql);
    if (status != CV_OK) {
        cv_arena_free(arena);
        return status;
    }
    feed->cells = cv_values_new(arena, result.count);
    result.count -= options->mode == BULK ? 0 : POSITION_CELLS;
    shape_replace(&feed->shape, arena, result);
    feed->phase = READING;
    feed->has_row = false;
    feed->given = 0;
    return CV_OK;
}

/* Rows may share a position, so only the last of them carries it. That one is always in the current
 * batch, since the row after it is looked at before a batch is let go. */
static void end_group(struct feed *feed, cv_batch *batch) {
    if (feed->given == 0 || feed->options->mode == BULK)
        return;
    feed->position = feed->group;
    cv_record_set_offset(cv_batch_at(batch, cv_batch_count(batch) - 1), feed->partition,
                         offset_of(feed, batch));
    feed->ended = cv_batch_count(batch);
}

/* Any error may end in a retry, which starts from the position and so gives these rows again. */
static cv_status drop_open_group(const struct feed *feed, cv_batch *batch, const cv_error *err) {
    for (size_t i = feed->ended; i < cv_batch_count(batch); i++)
        cv_record_drop(cv_batch_at(batch, i));
    return err->status;
}

static cv_status take_row(struct feed *feed, cv_batch *batch, cv_error *err) {
    struct database *db = feed->options->link.db;
    if (db->driver->reader->next(db, feed->cells, &feed->has_row, err) != CV_OK)
        return err->status;
    if (!feed->has_row)
        end_group(feed, batch);
    if (!feed->has_row || feed->options->mode == BULK)
        return CV_OK;
    const cv_value *cells = feed->cells + feed->shape.result.count;
    struct position position;
    if (position_read(cells[0], cells[1], &position, err) != CV_OK)
        return err->status;
    if (feed->options->mode & BY_ID && !position.has_id)
        return cv_fail(err, CV_ERR_DATA, "the incrementing column of a row is null");
    if (!position_equal(&position, &feed->group))
        end_group(feed, batch);
    feed->group = position;
    return CV_OK;
}

static cv_status read_rows(struct feed *feed, struct reading *reading, cv_batch *batch,
                           cv_error *err) {
    const struct options *options = feed->options;
    for (feed->ended = 0;; feed->given++, feed->has_row = false) {
        if (!feed->has_row && take_row(feed, batch, err) != CV_OK)
            return drop_open_group(feed, batch, err);
        if (!feed->has_row)
            break;
        if (cv_batch_is_full(batch) || cv_batch_count(batch) >= (size_t)options->most_rows)
            return CV_OK;
        if (shape_read(&feed->shape, reading, feed->cells, cv_batch_arena(batch),
                       cv_batch_add(batch, feed->topic), err) != CV_OK)
            return drop_open_group(feed, batch, err);
        if (options->mode == BULK)
            feed->ended = cv_batch_count(batch);
    }
    /* A limit in the suffix paces polls, but must not end a run early. */
    if (feed->in_run && feed->given > 0 && options->mode != BULK && options->suffix.size > 0)
        feed->phase = CLEARED;
    else
        rest(feed);
    return options->link.db->driver->reader->close(options->link.db, err);
}

cv_status feed_step(struct feed *feed, struct reading *reading, cv_batch *batch, cv_error *err) {
    if ((feed->phase <= RESTING && begin_pass(feed, batch, err) != CV_OK) ||
        (feed->phase == FENCED && look_at_fence(feed, err) != CV_OK) ||
        (feed->phase == CLEARED && open_scan(feed, err) != CV_OK))
        return err->status;
    return feed->phase == READING ? read_rows(feed, reading, batch, err) : CV_OK;
}
