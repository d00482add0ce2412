/* reader.h - what the source asks of a database. */
#ifndef CONNECTORS_JDBC_SOURCE_READER_H
#define CONNECTORS_JDBC_SOURCE_READER_H

#include "connectors/jdbc/database.h"

/* Starts a source's application name, by which other sources know that it writes nothing. */
#define READER_APPLICATION "culvert-source "

struct result_column {
    cv_str name;
    cv_type type; /* With `logical`: of the value, or of an array's elements. */
    cv_logical logical;
    int32_t precision; /* Of a decimal; 0 when it has no limit. */
    int32_t scale;     /* Of a decimal, or the digits of a timestamp's fraction. */
    char delimiter;    /* Between an array's elements; NUL for any other type. */
    bool zoned;        /* A timestamp with a zone. */
    bool escaped;      /* Bytes come in hexadecimal, and a float as an amount of money. */
    bool untyped;      /* Only its values tell its type, which is CV_NULL until one has. */
    bool nullable;
    bool in_key; /* Of the table, if that rules nulls out where `nullable` does not. */
    bool counts; /* The database numbers new rows in it. */
};

struct result {
    size_t count;
    struct result_column *columns;
};

/* The transactions that were open at some time, and still are. Start it zeroed. */
struct fence {
    bool stands;
    char *open; /* On the heap. */
    int64_t horizon;
    char what[200];
};

/* One scan is open at a time. After an error, close the connection. */
struct reader {
    cv_status (*open)(struct database *, const char *sql, int32_t most_rows, cv_arena *,
                      struct result *, cv_error *);
    /* Fills a cell for each column, valid until the next call: null, CV_INT64, CV_FLOAT64, CV_BYTES
     * or CV_STRING. */
    cv_status (*next)(struct database *, cv_value *cells, bool *found, cv_error *);
    /* Before the first row, or after the last. */
    cv_status (*close)(struct database *, cv_error *);

    const char *now; /* Selects the database's time. */
    /* Where times have no type of their own: the SQL function that gives their milliseconds. */
    const char *time_function;
    /* Where transactions overlap: sets a fence up, or looks at one that stands. It counts those
     * that have written, and with `all` also those that still may. */
    cv_status (*check_fence)(struct database *, bool all, struct fence *, cv_error *);
};

#endif
