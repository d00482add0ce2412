/* order.h - the columns that order a table or a query, and the SELECTs that follow them. */
#ifndef CONNECTORS_JDBC_SOURCE_ORDER_H
#define CONNECTORS_JDBC_SOURCE_ORDER_H

#include "connectors/jdbc/source/options.h"
#include "connectors/jdbc/source/position.h"
#include "connectors/jdbc/source/reader.h"

/* A scan has the row's time and number after the columns that it sends. */
#define POSITION_CELLS 2

struct order {
    const struct options *options;
    const char *from; /* A table's name in quotes, or a subquery. */
    cv_str id_name;   /* Empty to take the one that counts. */
    cv_list time_names;

    /* Set by order_inspect. */
    cv_arena *arena;
    const char *id, *time; /* SQL expressions; NULL for one that the mode does not use. */
    bool local;            /* The time has no zone. */
    int32_t unit;          /* The nanoseconds that the time is rounded to; 0 without one. */
};

/* Finds the columns and checks them. Only a table's say whether they may be null. */
cv_status order_inspect(struct order *order, bool is_table, cv_error *err);
/* The database's time. */
cv_status order_now(const struct link *link, struct moment *now, cv_error *err);
/* The last time, or else number, among the rows after `position` that are old enough to be sent. It
 * has neither when there are none. */
cv_status order_find_last(const struct order *order, const struct position *position,
                          struct position *last, cv_error *err);
/* Selects the rows after `position`, up to `last`. */
void order_write_scan(const struct order *order, const struct position *position,
                      const struct position *last, cv_buffer *sql);

#endif
