/* source.h - the HTTP source's settings, and the plan that is made from them. */
#ifndef CONNECTORS_HTTP_SOURCE_H
#define CONNECTORS_HTTP_SOURCE_H

#include "connectors/http/cursor.h"
#include "connectors/http/http.h"
#include "connectors/http/pairs.h"
#include "connectors/http/template.h"

#define REQUEST_URL "http.request.url"
#define REQUEST_HEADERS "http.request.headers"
#define REQUEST_PARAMETERS "http.request.params"
#define REQUEST_BODY "http.request.body"
#define INITIAL_OFFSET "http.offset.initial"
#define TIME_ZONE "http.response.record.timestamp.parser.zone"
#define PROCESS_CODES "http.response.policy.codes.process"
#define SKIP_CODES "http.response.policy.codes.skip"
#define INTERVAL "http.timer.interval.millis"
#define CLIENT_PREFIX "http.client."
#define MAX_STATUS 999

enum { METHOD_GET, METHOD_HEAD, METHOD_POST, METHOD_PUT, METHOD_PATCH };
enum { AUTH_NONE, AUTH_BASIC };
enum { PARSE_EITHER, PARSE_MILLIS, PARSE_PATTERN };
enum { MAP_TO_STRUCTS, MAP_TO_STRINGS };
enum { FILTER_BY_OFFSET, FILTER_BY_TIME, FILTER_NOTHING };
enum outcome { OUTCOME_FAIL, OUTCOME_SKIP, OUTCOME_PROCESS };

struct source_settings {
    cv_str topic, url, headers, parameters, body, initial_offset;
    int32_t method;
    int32_t auth;
    cv_str user, password;
    cv_str list_pointer, value_pointer, offset_pointers, time_pointer;
    cv_list key_pointers, process_codes, skip_codes;
    int32_t order, time_parser, mapper, filter;
    cv_str time_pattern, time_zone;
    int64_t interval_ms, catch_up_ms, old_interval_ms, old_catch_up_ms;
    int32_t connect_timeout_ms, read_timeout_ms;
    cv_str proxy_host, proxy_user, proxy_password, key_store, key_store_password;
    int32_t proxy_port;
};

/* Headers, or the parameters of a query. */
struct fields {
    struct pairs pairs;
    struct template *values;
};

struct plan {
    cv_str origin;
    struct template url, body;
    struct fields headers, parameters;
    bool is_paged;  /* The request depends on the offset, */
    bool uses_time; /* and on its timestamp. */
    struct layout layout;
    cv_value initial_offset;
    uint8_t outcomes[MAX_STATUS + 1];
};

struct source {
    struct source_settings set; /* First, since the table binds it. */
    struct plan plan;
    cv_http *http;
    cv_json *parser;
    const cv_schema *key_schema, *value_schema;

    struct cursor cursor;
    cv_arena *arena; /* Of the request and its page. */
    struct page page;
    size_t sent; /* Items of the page. */
    size_t largest_page;

    /* A round is the requests from a tick of the timer to the last page. */
    bool turning;       /* In a round, after its first page. */
    cv_buffer request;  /* The last one that was answered, in one piece. */
    int64_t round_wall; /* When the round began, in epoch milliseconds. */
    int64_t due_at, answered_at;
    int32_t failures; /* In a row. */
};

/* plan.c. The plan borrows the settings. A CONFIG error is about the setting `*key`. */
cv_status plan_make(const struct source_settings *set, cv_arena *arena, struct plan *plan,
                    const char **key, cv_error *err);

/* request.c. Makes the request for the cursor, and in `whole` a text that differs if it does. */
cv_status request_make(struct source *self, cv_http_request *request, cv_str *whole, cv_error *err);

/* source.c */
cv_status source_start(void *state, cv_task *task, cv_error *err);
cv_status source_poll(void *state, cv_task *task, cv_batch *batch, cv_error *err);
cv_status source_begin_run(void *state, cv_task *task, bool once, cv_error *err);
void source_stop(void *state, cv_task *task);

#endif
