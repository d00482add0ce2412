/* page.h - the items of one reply. */
#ifndef CONNECTORS_HTTP_PAGE_H
#define CONNECTORS_HTTP_PAGE_H

#include "connectors/http/instant.h"
#include "connectors/http/pointer.h"
#include <culvert/json.h>

#define LIST_POINTER "http.response.list.pointer"
#define VALUE_POINTER "http.response.record.pointer"
#define OFFSET_POINTERS "http.response.record.offset.pointer"
#define KEY_POINTERS "http.response.record.key.pointer"
#define TIME_POINTER "http.response.record.timestamp.pointer"
#define TIME_PATTERN "http.response.record.timestamp.parser.pattern"
/* The two members of an offset that have a meaning. */
#define KEY_MEMBER "key"
#define TIME_MEMBER "timestamp"

enum { ORDER_IMPLICIT, ORDER_ASCENDING, ORDER_DESCENDING };

struct member {
    cv_str name;
    struct pointer pointer;
};

/* Where a reply has what. */
struct layout {
    struct pointer list, value;
    struct member *members; /* Of the offset, less the key and the time. */
    size_t member_count;
    struct pointer *keys; /* Joined with "+". */
    size_t key_count;
    const struct pointer *time; /* May be NULL. */
    struct spelling spelling;
    int32_t order;
};

struct item {
    cv_str key, value;
    cv_value offset;     /* A map of strings; null with a fault. */
    struct instant time; /* If the layout has one. */
    cv_str identity;     /* Equal in two items that count as the same. */
    const char *fault;   /* Why it makes no record; else NULL. */
};

struct page {
    struct item *items; /* Oldest first. */
    size_t count;
};

/* A parser for page_read. */
cv_json *page_parser_new(void);
/* The page is in `arena`, and borrows `body`. The error is DATA. */
cv_status page_read(const struct layout *layout, cv_json *parser, cv_str body, cv_arena *arena,
                    struct page *page, cv_error *err);

#endif
