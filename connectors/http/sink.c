/* sink.c - the sink's task: posts records in order, one request at a time. */
#include "connectors/http/sink.h"

#include <sys/param.h>

#define MAX_REPLY (64 << 20)
#define FULL_BODY (8 << 20)
#define LONGEST_PAUSE_MS 60000
/* After this long the worker gets its turn, to commit and to stay in its group. */
#define TURN_MS 5000
/* A stop waits this long for the reply, which spares the server a second delivery. */
#define LINGER_MS 2000

static cv_status make_headers(struct sink *self, cv_arena *arena, cv_error *err) {
    const struct sink_settings *set = &self->set;
    struct pairs pairs;
    if (pairs_parse_headers(arena, set->headers, &pairs, err) != CV_OK)
        return err->status;
    cv_str *next = self->headers = cv_arena_zero(arena, pairs.count + 2, sizeof(cv_str));
    for (size_t i = 0; i < pairs.count; i++)
        *next++ = header_line(arena, pairs.items[i].name, pairs.items[i].value);
    if (set->content_type.size > 0)
        *next++ = header_line(arena, cv_cstr("Content-Type"), set->content_type);
    else if (!pairs_find(pairs, "Content-Type"))
        *next++ = cv_cstr(NO_CONTENT_TYPE);
    if (set->login == LOGIN_STATIC)
        *next = header_line(arena, cv_cstr("Authorization"), set->authorization);
    self->header_count = (size_t)(next - self->headers) + (set->login != LOGIN_NONE);
    return CV_OK;
}

cv_status sink_start(void *state, cv_task *task, cv_error *err) {
    struct sink *self = state;
    struct sink_settings *set = &self->set;
    cv_arena *arena = cv_task_arena(task);
    set->separator = set->separator.data ? set->separator : cv_cstr("\n");
    set->suffix = set->suffix.data ? set->suffix : cv_cstr("\n");
    if (!set->batching) {
        set->batch_size = 1;
        set->prefix = set->suffix = cv_cstr("");
    }
    self->limit = (size_t)set->batch_size;
    self->token = cv_arena_new();
    self->json = cv_json_new(set->decimals == DECIMALS_NUMERIC ? CV_JSON_NUMERIC_DECIMALS : 0);
    if (origin_of(arena, set->url, &self->origin, err) != CV_OK ||
        make_headers(self, arena, err) != CV_OK)
        return err->status;
    cv_http_options options = {
        .connect_timeout_ms = set->timeout_s * 1000,
        .read_timeout_ms = set->timeout_s * 1000,
        .max_reply = MAX_REPLY,
        .proxy = cv_http_proxy(arena, set->proxy_host, set->proxy_port, cv_cstr(""), cv_cstr("")),
        .tls_prefix = SINK_TLS_PREFIX,
    };
    self->http = cv_http_new(task, &options, err);
    return self->http ? CV_OK : err->status;
}

static cv_status write_value(struct sink *self, const cv_datum *datum, cv_error *err) {
    cv_value value = datum->value;
    if (value.type == CV_NULL) {
        cv_fail(err, CV_ERR_DATA, "its value is null");
        return cv_hint(err, "Drop tombstones with the Filter transform and RecordIsTombstone.");
    }
    if (value.type != CV_STRING && (value.type != CV_BYTES || value.logical != CV_PLAIN))
        return cv_json_write(self->json, datum->schema, value, &self->body, err);
    cv_buffer_add(&self->body, cv_value_str(value));
    return CV_OK;
}

/* Makes a body of the records from `first` on, and counts them. It stops before a record that
 * cannot be written, and fails only if that is the first. */
static cv_status fill(struct sink *self, cv_batch *batch, size_t first, size_t *count,
                      cv_error *err) {
    size_t most = MIN(self->limit, cv_batch_count(batch) - first);
    self->body.size = 0;
    for (*count = 0; *count < most && (*count == 0 || self->body.size < FULL_BODY); ++*count) {
        size_t end = self->body.size;
        cv_buffer_add(&self->body, *count == 0 ? self->set.prefix : self->set.separator);
        if (write_value(self, cv_record_value(cv_batch_at(batch, first + *count)), err) != CV_OK) {
            self->body.size = end;
            break;
        }
    }
    cv_buffer_add(&self->body, self->set.suffix);
    return *count > 0 ? CV_OK : CV_ERR_DATA;
}

/* The others say that the address, the login or the headers are wrong, which no record can help. */
static bool blames_body(int32_t status) {
    static const int32_t others[] = {401, 402, 403, 404, 405, 406, 407,
                                     410, 411, 414, 415, 421, 426, 431};
    for (size_t i = 0; i < CV_COUNT(others); i++)
        if (status == others[i])
            return false;
    return status / 100 == 4 && !cv_http_is_transient(status);
}

/* DATA means that the server has refused this body. */
static cv_status post(struct sink *self, cv_error *err) {
    const struct sink_settings *set = &self->set;
    cv_str *login = &self->headers[self->header_count - 1];
    cv_http_request request = {
        "POST", set->url.data, {self->headers, self->header_count}, cv_buffer_str(&self->body)};
    cv_http_reply reply;
    bool is_fresh, is_stale;
    do {
        cv_http_linger(self->http, LINGER_MS);
        is_fresh = !login->data;
        if (is_fresh) {
            cv_arena_reset(self->token);
            if (oauth_log_in(&set->oauth, self->http, self->token, login, err) != CV_OK)
                return err->status;
        }
        if (cv_http_send(self->http, &request, &reply, err) != CV_OK)
            return err->status;
        is_stale = set->login == LOGIN_OAUTH && oauth_renews_on(&set->oauth, reply.status);
        if (is_stale)
            *login = cv_cstr(NULL);
    } while (is_stale && !is_fresh);
    if (reply.status / 100 == 2)
        return CV_OK;
    if (blames_body(reply.status))
        return cv_fail(err, CV_ERR_DATA, "%s answered HTTP %d", self->origin.data, reply.status);
    unwanted_status(reply.status, SINK_URL, err);
    return reply.status / 100 == 4 ? err->status = CV_ERR_RETRY : err->status;
}

/* A server that says when to come back is waited for, however often it does. */
static cv_status try_later(struct sink *self, cv_task *task, cv_error *err) {
    int32_t first_ms = self->set.backoff_ms;
    if (err->status == CV_ERR_RETRY && self->failures >= self->set.max_retries &&
        !cv_http_header(self->http, "Retry-After"))
        cv_task_give_up(task);
    cv_task_call_back(task, cv_http_pause_ms(self->http, self->failures++, first_ms,
                                             MAX(first_ms, LONGEST_PAUSE_MS)));
    return cv_wrap(err, "Could not post to %s", self->origin.data);
}

/* A refused request is halved until the bad record stands alone, and then requests grow again. */
cv_status sink_put(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    struct sink *self = state;
    int64_t turn_ends = cv_clock_ms() + TURN_MS;
    size_t next = 0, count;
    while (next < cv_batch_count(batch) && cv_clock_ms() < turn_ends &&
           !cv_task_is_stopping(task)) {
        cv_status status = fill(self, batch, next, &count, err);
        if (status == CV_OK)
            status = post(self, err);
        if (status != CV_OK && status != CV_ERR_DATA)
            return try_later(self, task, err);
        self->failures = 0;
        if (status == CV_OK) {
            while (count-- > 0)
                cv_record_done(cv_batch_at(batch, next++));
            self->limit = MIN(2 * self->limit, (size_t)self->set.batch_size);
        } else if (count > 1) {
            self->limit = count / 2;
        } else {
            cv_record_fail(cv_batch_at(batch, next++), err);
            if (!cv_task_skips_bad_records(task))
                return CV_OK;
        }
    }
    if (next < cv_batch_count(batch))
        cv_batch_hold(batch);
    return CV_OK;
}

void sink_stop(void *state, cv_task *task) {
    struct sink *self = state;
    cv_http_free(self->http);
    cv_json_free(self->json);
    cv_arena_free(self->token);
    cv_buffer_free(&self->body);
}
