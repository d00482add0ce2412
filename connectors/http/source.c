/* source.c - the source's task: asks when it is time, and turns new items into records. */
#include "connectors/http/source.h"

#include <sys/param.h>

#define MAX_REPLY (128 << 20)
#define FIRST_PAUSE_MS 500
#define LONGEST_PAUSE_MS 60000
#define LEAST_FULL_PAGE 10
#define SCHEMA_PREFIX "com.github.castorm.kafka.connect.http."

static cv_value no_members(void) { return cv_container(CV_MAP, NULL, 0); }

static cv_status make_schemas(struct source *self, cv_error *err) {
    cv_schema key = {.type = CV_STRING, .optional = true, .doc = cv_cstr("HTTP Record Key")};
    cv_schema value = {.type = CV_STRING, .doc = cv_cstr("HTTP Record Value")};
    cv_schema time = {.type = CV_INT64, .optional = true, .doc = cv_cstr("HTTP Record Timestamp")};
    cv_field fields[] = {
        {cv_cstr("value"), &value}, {cv_cstr("key"), &key}, {cv_cstr("timestamp"), &time}};
    cv_schema draft = {.type = CV_STRUCT,
                       .name = cv_cstr(SCHEMA_PREFIX "Value"),
                       .doc = cv_cstr("Message Value"),
                       .fields = fields,
                       .field_count = CV_COUNT(fields)};
    self->value_schema = cv_schema_intern(&draft, err);
    draft.name = cv_cstr(SCHEMA_PREFIX "Key");
    draft.doc = cv_cstr("Message Key");
    draft.fields = &fields[1];
    draft.field_count = 1;
    self->key_schema = cv_schema_intern(&draft, err);
    return self->key_schema && self->value_schema ? CV_OK : err->status;
}

static cv_status open_client(struct source *self, cv_task *task, cv_error *err) {
    const struct source_settings *set = &self->set;
    cv_config *key_store = cv_config_new();
    if (set->key_store.size > 0) {
        cv_config_set(key_store, "ssl.keystore.location", set->key_store.data);
        cv_config_set(key_store, "ssl.keystore.password", set->key_store_password.data);
    }
    cv_http_options options = {
        .connect_timeout_ms = set->connect_timeout_ms,
        .read_timeout_ms = set->read_timeout_ms,
        .max_reply = MAX_REPLY,
        .proxy = cv_http_proxy(cv_task_arena(task), set->proxy_host, set->proxy_port,
                               set->proxy_user, set->proxy_password),
        .tls_prefix = CLIENT_PREFIX,
        .tls_overrides = key_store,
    };
    self->http = cv_http_new(task, &options, err);
    cv_config_free(key_store);
    return self->http ? CV_OK : err->status;
}

static cv_status open_cursor(struct source *self, cv_task *task, cv_error *err) {
    const struct plan *plan = &self->plan;
    self->cursor = (struct cursor){
        /* With neither a time nor paging, each reply is a snapshot. */
        .all_new = self->set.filter == FILTER_NOTHING || (!plan->layout.time && !plan->is_paged),
        .by_time = !plan->is_paged || plan->uses_time,
        .ordered = plan->layout.time || plan->layout.order != ORDER_IMPLICIT,
    };
    cv_value stored;
    if (cv_task_load_offset(task, no_members(), self->arena, &stored, err) != CV_OK)
        return err->status;
    if (cursor_set(&self->cursor, stored.size > 0 ? stored : plan->initial_offset, err) != CV_OK)
        return cv_wrap(err, "Could not use the stored offset");
    return CV_OK;
}

cv_status source_start(void *state, cv_task *task, cv_error *err) {
    struct source *self = state;
    const char *key;
    if (self->set.old_interval_ms > 0 && !cv_config_get(cv_task_config(task), INTERVAL))
        self->set.interval_ms = self->set.old_interval_ms;
    if (self->set.catch_up_ms == 0)
        self->set.catch_up_ms = self->set.old_catch_up_ms;
    self->arena = cv_arena_new();
    self->parser = page_parser_new();
    if (plan_make(&self->set, cv_task_arena(task), &self->plan, &key, err) != CV_OK)
        return cv_wrap(err, "%s", key);
    if (make_schemas(self, err) != CV_OK || open_client(self, task, err) != CV_OK)
        return err->status;
    return open_cursor(self, task, err);
}

static cv_status read_reply(struct source *self, cv_task *task, cv_http_reply reply,
                            cv_error *err) {
    enum outcome outcome = self->plan.outcomes[MIN(reply.status, MAX_STATUS)];
    if (outcome == OUTCOME_PROCESS)
        return page_read(&self->plan.layout, self->parser, reply.body, self->arena, &self->page,
                         err);
    /* Skipping a redirect would leave the task running for ever with nothing to show. */
    bool redirects = reply.status / 100 == 3 && cv_http_header(self->http, "Location");
    if (outcome == OUTCOME_FAIL && cv_http_header(self->http, "Retry-After")) /* Even with 403. */
        return cv_fail(err, CV_ERR_RETRY, "it answered HTTP %d, and asks for a pause",
                       reply.status);
    if (outcome == OUTCOME_FAIL || redirects)
        return unwanted_status(reply.status, REQUEST_URL, err);
    cv_log(task, reply.status == 304 ? CV_LOG_DEBUG : CV_LOG_WARN,
           "%s answered HTTP %d, which " SKIP_CODES " takes for no items", self->plan.origin.data,
           reply.status);
    return CV_OK;
}

static void end_round(struct source *self, cv_task *task) {
    self->turning = false;
    self->due_at = self->answered_at + self->set.interval_ms;
    cv_task_set_caught_up(task);
}

/* An item made during the round ends it, or a busy feed would be asked without a pause. */
static bool has_reached_now(const struct source *self) {
    const struct cursor *cursor = &self->cursor;
    return cursor->timed && cursor->time.ms > self->round_wall && cursor->time.ms <= cv_now_ms();
}

/* Asking again from the same time gives the same page, so nothing after it would ever come. */
static void watch_for_stall(struct source *self, cv_task *task) {
    const struct page *page = &self->page;
    bool stalled = self->plan.uses_time && page->count >= MAX(self->largest_page, LEAST_FULL_PAGE);
    for (size_t i = 0; stalled && i < page->count; i++)
        stalled = instant_compare(page->items[i].time, self->cursor.time) == 0;
    self->largest_page = MAX(self->largest_page, page->count);
    cv_task_set_waiting(task, stalled ? "an item with a later time: a whole page has the same one. "
                                        "If there are more, ask for larger pages, or page by key"
                                      : NULL);
}

static cv_status fetch(struct source *self, cv_task *task, cv_error *err) {
    cv_arena_reset(self->arena);
    self->page = (struct page){0};
    self->sent = 0;
    cv_http_request request;
    cv_http_reply reply;
    cv_str whole;
    if (request_make(self, &request, &whole, err) != CV_OK)
        return err->status;
    if (self->turning && cv_str_equal(whole, cv_buffer_str(&self->request))) {
        self->turning = false;
        return CV_OK;
    }
    if (!self->turning)
        self->round_wall = cv_now_ms();
    if (cv_http_send(self->http, &request, &reply, err) != CV_OK ||
        read_reply(self, task, reply, err) != CV_OK)
        return err->status;
    self->answered_at = cv_clock_ms();
    self->request.size = 0;
    cv_buffer_add(&self->request, whole);
    watch_for_stall(self, task);
    bool moved = cursor_advance(&self->cursor, &self->page);
    self->turning = moved && self->plan.is_paged && !has_reached_now(self);
    return CV_OK;
}

static void add_record(const struct source *self, const struct item *item, int64_t now,
                       cv_batch *batch) {
    cv_record *record = cv_batch_add(batch, self->set.topic);
    if (item->fault) {
        cv_record_reject(record, "%s", item->fault);
        return;
    }
    int64_t time = self->plan.layout.time ? item->time.ms : now;
    if (self->set.mapper == MAP_TO_STRINGS) {
        cv_record_set_key(record, cv_schema_of(CV_STRING), cv_string(item->key));
        cv_record_set_value(record, cv_schema_of(CV_STRING), cv_string(item->value));
    } else {
        cv_value *fields = cv_values_new(cv_batch_arena(batch), 3);
        fields[0] = cv_string(item->value);
        fields[1] = cv_string(item->key);
        fields[2] = cv_int64(time);
        cv_record_set_key(record, self->key_schema, cv_container(CV_STRUCT, &fields[1], 1));
        cv_record_set_value(record, self->value_schema, cv_container(CV_STRUCT, fields, 3));
    }
    if (time >= 0) /* Kafka has no earlier timestamps. */
        cv_record_set_timestamp(record, time);
    cv_record_set_offset(record, no_members(), item->offset);
}

cv_status source_poll(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    struct source *self = state;
    if (self->sent == self->page.count) {
        int64_t left = self->due_at - cv_clock_ms();
        cv_task_wait(task, -1, (int)MAX(0, MIN(left, INT32_MAX)));
        if (left > 0)
            return CV_OK;
        if (fetch(self, task, err) != CV_OK) {
            self->due_at = cv_clock_ms() + cv_http_pause_ms(self->http, self->failures++,
                                                            FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
            return cv_wrap(err, "Could not poll %s", self->plan.origin.data);
        }
        self->failures = 0;
        self->due_at = self->answered_at + self->set.catch_up_ms;
    }
    int64_t now = cv_now_ms();
    while (self->sent < self->page.count && !cv_batch_is_full(batch))
        add_record(self, &self->page.items[self->sent++], now, batch);
    if (self->sent == self->page.count && !self->turning)
        end_round(self, task);
    return CV_OK;
}

cv_status source_begin_run(void *state, cv_task *task, bool once, cv_error *err) {
    struct source *self = state;
    if (self->failures == 0) /* Otherwise the server has asked for a pause. */
        self->due_at = 0;
    return CV_OK;
}

void source_stop(void *state, cv_task *task) {
    struct source *self = state;
    cv_http_free(self->http);
    cv_json_free(self->parser);
    cv_schema_release(self->key_schema);
    cv_schema_release(self->value_schema);
    cursor_free(&self->cursor);
    cv_arena_free(self->arena);
    cv_buffer_free(&self->request);
}
