/* order.c - finds the ordering columns, and writes the conditions on them. */
#include "connectors/jdbc/source/order.h"

#include <sys/param.h>

#define HOUR_SECONDS 3600

static const struct result_column *find_column(const struct result *result, cv_str name) {
    const struct result_column *similar = NULL;
    size_t similars = 0;
    for (size_t i = 0; i < result->count; i++) {
        const struct result_column *column = &result->columns[i];
        if (name.size > 0 ? cv_str_equal(column->name, name) : column->counts)
            return column;
        if (name_equal_in_any_case(column->name, name)) {
            similar = column;
            similars++;
        }
    }
    return similars == 1 ? similar : NULL;
}

static bool may_be_null(const struct result_column *column) {
    return column->nullable && !column->in_key;
}

static cv_status refuse_nulls(const char *which, cv_error *err) {
    cv_fail(err, CV_ERR_CONFIG, "%s may be null, and such a row would never be sent", which);
    return cv_hint(err, "Declare it NOT NULL, or set validate.non.null=false.");
}

static cv_status inspect_id(struct order *order, const struct result *result, bool checks_nulls,
                            cv_error *err) {
    const struct result_column *column = find_column(result, order->id_name);
    if (!column) {
        cv_fail(err, CV_ERR_CONFIG, "it has no incrementing column \"%s\"", order->id_name.data);
        return cv_hint(err, "Set incrementing.column.name to one of its columns.");
    }
    bool is_integer =
        column->logical == CV_PLAIN && column->type >= CV_INT8 && column->type <= CV_INT64;
    if (column->delimiter ||
        !(is_integer || column->untyped || (column->logical == CV_DECIMAL && column->scale <= 0)))
        return cv_fail(err, CV_ERR_CONFIG, "the incrementing column \"%s\" is not an integer",
                       column->name.data);
    if (checks_nulls && may_be_null(column))
        return refuse_nulls("the incrementing column", err);
    order->id = name_join(order->arena, &(struct name){{column->name}, 1}, true).data;
    return CV_OK;
}

static cv_status inspect_time(struct order *order, const struct result *result, bool checks_nulls,
                              cv_error *err) {
    const char *function = order->options->link.db->driver->reader->time_function, *list = NULL;
    bool has_nulls = true;
    order->local = !function;
    int32_t digits = function ? 0 : 6;
    for (size_t i = 0; i < order->time_names.count; i++) {
        cv_str name = order->time_names.items[i];
        const struct result_column *column = find_column(result, name);
        if (!column)
            return cv_fail(err, CV_ERR_CONFIG, "it has no timestamp column \"%s\"", name.data);
        if (column->logical == CV_DATE ||
            (!function && (column->logical != CV_TIMESTAMP || column->delimiter)))
            return cv_fail(err, CV_ERR_CONFIG, "the column \"%s\" is not a timestamp", name.data);
        has_nulls &= may_be_null(column);
        order->local &= !column->zoned;
        digits = MIN(digits, MAX(column->scale, 0));
        name = name_join(order->arena, &(struct name){{column->name}, 1}, true);
        list = list ? cv_str_format(order->arena, "%s, %s", list, name.data).data : name.data;
    }
    if (checks_nulls && has_nulls)
        return refuse_nulls("the timestamp", err);
    for (order->unit = NANOS; digits > 0; digits--)
        order->unit /= 10;
    order->time = cv_str_format(order->arena, "%s(%s(%s))", function ? function : "",
                                order->time_names.count > 1 ? "coalesce" : "", list)
                      .data;
    return CV_OK;
}

cv_status order_inspect(struct order *order, bool is_table, cv_error *err) {
    const struct options *options = order->options;
    struct database *db = options->link.db;
    const struct reader *reader = db->driver->reader;
    bool checks_nulls = is_table && options->checks_nulls;
    struct result result;
    cv_arena_reset(order->arena);
    const char *sql = cv_str_format(order->arena, "SELECT * FROM %s", order->from).data;
    if (reader->open(db, sql, 1, order->arena, &result, err) != CV_OK ||
        reader->close(db, err) != CV_OK ||
        (options->mode & BY_ID && inspect_id(order, &result, checks_nulls, err) != CV_OK) ||
        (options->mode & BY_TIME && inspect_time(order, &result, checks_nulls, err) != CV_OK))
        return err->status;
    return CV_OK;
}

/* The one cell of a result, in `arena`. */
static cv_status select_cell(struct database *db, const char *sql, cv_arena *arena, cv_value *cell,
                             cv_error *err) {
    struct grid grid;
    if (db->driver->select(db, sql, NULL, 0, arena, &grid, err) != CV_OK)
        return err->status;
    *cell = grid.rows > 0 ? cv_string(grid_at(&grid, 0, 0)) : cv_null();
    return CV_OK;
}

cv_status order_now(const struct link *link, struct moment *now, cv_error *err) {
    cv_arena *arena = cv_arena_new();
    cv_value cell = cv_null();
    bool local;
    cv_status status = select_cell(link->db, link->db->driver->reader->now, arena, &cell, err);
    if (status == CV_OK && !moment_read(cell, now, &local))
        status = cv_fail(err, CV_ERR_FATAL, "the database's time cannot be read");
    cv_arena_free(arena);
    return status;
}

static void write_time_literal(const struct order *order, struct moment at, bool local,
                               cv_buffer *sql) {
    const struct link *link = &order->options->link;
    if (link->base.driver->reader->time_function) {
        write_ticks(sql, at, MILLIS);
        return;
    }
    if (local && !order->local)
        at = moment_from_local(link->calendar.zone, at);
    else if (!local && order->local)
        at = moment_to_local(link->calendar.zone, at);
    cv_buffer_add_byte(sql, '\'');
    write_timestamp(sql, &(struct calendar){0}, at);
    cv_buffer_add_byte(sql, '\'');
}

/* Starts the WHERE, with "AND" at its end if it has a condition. */
static void write_after(const struct order *order, const struct position *position,
                        cv_buffer *sql) {
    bool by_id = order->id && position->has_id, by_time = order->time && position->has_time;
    cv_buffer_printf(sql, " FROM %s WHERE ", order->from);
    if (by_time && by_id) {
        cv_buffer_printf(sql, "(%s, %s) > (", order->time, order->id);
        write_time_literal(order, position->time, position->local, sql);
        cv_buffer_printf(sql, ", %lld) AND ", (long long)position->id);
    } else if (by_time) {
        cv_buffer_printf(sql, "%s %s ", order->time, order->id ? ">=" : ">");
        write_time_literal(order, position->time, position->local, sql);
        cv_buffer_add_cstr(sql, " AND ");
    } else if (by_id && !order->time) {
        cv_buffer_printf(sql, "%s > %lld AND ", order->id, (long long)position->id);
    }
}

/* No row that is written from now on can have a time below this: not by being rounded to the
 * column's digits, nor by falling in an hour that the local clock is about to repeat. */
static struct moment settled_before(const struct order *order, struct moment now) {
    const struct options *options = order->options;
    struct moment delay = moment_of(options->delay_ms, MILLIS);
    struct moment at = moment_of((int64_t)now.nanos - delay.nanos - order->unit, NANOS);
    at.seconds += now.seconds - delay.seconds;
    const cv_zone *zone = options->link.calendar.zone;
    if (order->local)
        at.seconds +=
            MIN(cv_zone_offset(zone, at.seconds), cv_zone_offset(zone, at.seconds + HOUR_SECONDS));
    return at;
}

cv_status order_find_last(const struct order *order, const struct position *position,
                          struct position *last, cv_error *err) {
    const struct link *link = &order->options->link;
    const char *expression = order->time ? order->time : order->id;
    struct moment now = {0};
    if (order->time && order_now(link, &now, err) != CV_OK)
        return err->status;
    cv_buffer sql = {0};
    cv_buffer_printf(&sql, "SELECT max(%s)", expression);
    write_after(order, position, &sql);
    cv_buffer_printf(&sql, "%s %s ", expression, order->time ? "<=" : "IS NOT NULL");
    if (order->time)
        write_time_literal(order, settled_before(order, now), order->local, &sql);
    cv_arena *arena = cv_arena_new();
    cv_value cell = cv_null();
    cv_status status = select_cell(link->db, cv_buffer_cstr(&sql), arena, &cell, err);
    if (status == CV_OK)
        status = order->time ? position_read(cell, cv_null(), last, err)
                             : position_read(cv_null(), cell, last, err);
    cv_arena_free(arena);
    cv_buffer_free(&sql);
    return status;
}

void order_write_scan(const struct order *order, const struct position *position,
                      const struct position *last, cv_buffer *sql) {
    const char *time = order->time, *id = order->id;
    cv_buffer_printf(sql, "SELECT *, %s AS \"culvert time\", %s AS \"culvert id\"",
                     time ? time : "NULL", id ? id : "NULL");
    write_after(order, position, sql);
    cv_buffer_printf(sql, "%s <= ", time ? time : id);
    if (time)
        write_time_literal(order, last->time, last->local, sql);
    else
        cv_write_int64(sql, last->id);
    cv_buffer_printf(sql, " ORDER BY %s%s%s %s", time ? time : "", time && id ? ", " : "",
                     id ? id : "", order->options->suffix.data);
}
