/* reader.c - turns the messages of some partitions into a source's records. */
#include "plugins/sdk/kafka/survey.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_MESSAGES = 2000, IDLE_WAIT_MS = 500, CHECK_INTERVAL_MS = 1000, ENDS_TIMEOUT_MS = 3000 };
/* A token is an offset's low bits and then a feed's number. */
enum { FEED_BITS = 20, MAX_FEEDS = 1 << FEED_BITS };

#define TOPIC_ID_KEY CV_PRIVATE_MEMBER "topic.id"
#define RESET_HINT                                                                                 \
    "To go on with what is there, stop the connector and alter or reset its offsets, or set source.consumer.auto.offset.reset=earliest."

struct stream {
    cv_feed feed;
    size_t number;
    const struct topic *topic;
    bool started; /* Once its partition is known to exist. */
    int64_t next; /* Negative while unknown. */
    int64_t goal; /* Where this run ends; INT64_MAX once that is reached, and outside a run. */
    bool moved;   /* In this poll. */
    struct stream *next_moved;
};

struct topic {
    struct topic_facts facts; /* First, since the survey lists these. */
    rd_kafka_topic_t *handle; /* NULL until a stream has started. */
    struct stream **streams;  /* By partition; NULL for those that are not read. */
    int32_t count;
    cv_found_fn *found; /* May be NULL. */
    void *context;
    int32_t found_count;
};

struct cv_reader {
    cv_task *task;
    uint32_t flags;
    int64_t first_offset; /* Where a partition without a stored offset starts. */
    bool may_reset;       /* Whether one with an offset out of range starts there too. */
    cv_client *client;
    rd_kafka_t *kafka;
    rd_kafka_queue_t *fetched;
    struct survey survey;
    bool has_news;       /* From the survey, and not yet acted on. */
    cv_cache *topics;    /* By name. */
    cv_cache *by_handle; /* The same, by the address of their handle. */
    struct stream **streams;
    size_t stream_count;
    struct stream *moved;
    int64_t check_at;

    enum { NO_RUN, RUN_WANTED, RUNNING } run;
    size_t behind; /* Streams that have a goal. */

    /* Those before `lent` belong to the batch that the worker has. */
    rd_kafka_message_t *messages[MAX_MESSAGES];
    size_t message_count, lent, released;
};

static bool stores_last(const cv_reader *self) { return self->flags & CV_READ_STORES_LAST; }

static cv_value offset_of(const cv_reader *self, const struct stream *stream, cv_batch *batch) {
    cv_value *pairs = cv_values_new(cv_batch_arena(batch), 4);
    pairs[0] = cv_string(cv_cstr("offset"));
    pairs[1] = cv_int64(stream->next - stores_last(self));
    pairs[2] = cv_string(cv_cstr(TOPIC_ID_KEY));
    pairs[3] = cv_string(stream->topic->facts.id);
    return cv_container(CV_MAP, pairs, stream->topic->facts.id.size > 0 ? 2 : 1);
}

/* Adding feeds. */

static bool is_of_earlier_topic(const struct stream *stream, cv_value stored) {
    const cv_value *id = cv_map_get(stored, cv_cstr(TOPIC_ID_KEY));
    return stream->topic->facts.id.size > 0 && id && id->type == CV_STRING &&
           !cv_str_equal(cv_value_str(*id), stream->topic->facts.id);
}

static cv_status start_afresh(const cv_reader *self, const cv_feed *feed, cv_error *err) {
    cv_fail(err, CV_ERR_DATA,
            "the stored offset belongs to an earlier topic of that name, which was deleted");
    if (!self->may_reset)
        return cv_hint(err, RESET_HINT);
    cv_log(self->task, CV_LOG_WARN,
           "partition %" PRId32 " of topic \"%s\" follows auto.offset.reset: %s.", feed->partition,
           feed->topic.data, err->message);
    return CV_OK;
}

static cv_status load_offset(cv_reader *self, struct stream *stream, cv_error *err) {
    cv_value stored;
    if (cv_task_load_offset(self->task, stream->feed.name, cv_task_arena(self->task), &stored,
                            err) != CV_OK)
        return err->status;
    if (stored.type == CV_NULL)
        return CV_OK;
    if (is_of_earlier_topic(stream, stored))
        return start_afresh(self, &stream->feed, err);
    const cv_value *found = cv_map_get(stored, cv_cstr("offset"));
    if (!found || found->type != CV_INT64 || found->as.integer == INT64_MAX ||
        found->as.integer + stores_last(self) < 0) {
        cv_fail(err, CV_ERR_CONFIG, "the stored offset has no \"offset\" that is a valid integer");
        return cv_hint(err, "Stop the connector, then set or reset its offsets.");
    }
    stream->next = found->as.integer + stores_last(self);
    return CV_OK;
}

static void topic_free(void *entry) {
    struct topic *topic = entry;
    if (topic->handle)
        rd_kafka_topic_destroy(topic->handle);
    free((void *)topic->streams);
    free(topic);
}

static struct topic *topic_named(cv_reader *self, cv_str name) {
    struct topic *topic = cv_cache_get(self->topics, name);
    if (topic)
        return topic;
    topic = cv_alloc(1, sizeof *topic);
    topic->facts.name = name;
    cv_cache_put(self->topics, name, topic);
    survey_add(&self->survey, &topic->facts);
    return topic;
}

void cv_reader_follow(cv_reader *self, cv_str name, cv_found_fn *found, void *context) {
    struct topic *topic = topic_named(self, name);
    topic->found = found;
    topic->context = context;
}

cv_status cv_reader_add(cv_reader *self, const cv_feed *feed, cv_error *err) {
    int32_t partition = feed->partition;
    if (self->stream_count == MAX_FEEDS || partition < 0 || partition >= MAX_FEEDS)
        return cv_fail(err, CV_ERR_CONFIG, "a task reads at most %d partitions", MAX_FEEDS);
    struct topic *topic = topic_named(self, feed->topic);
    if (partition < topic->count && topic->streams[partition])
        return cv_fail(err, CV_ERR_CONFIG, "partition %" PRId32 " of topic \"%s\" is named twice",
                       partition, feed->topic.data);
    struct stream *stream = cv_arena_alloc(cv_task_arena(self->task), sizeof *stream);
    *stream = (struct stream){.feed = *feed,
                              .number = self->stream_count,
                              .topic = topic,
                              .next = self->first_offset,
                              .goal = INT64_MAX};
    if (partition >= topic->count)
        topic->streams = cv_realloc(topic->streams, (size_t)partition + 1, sizeof(struct stream *));
    while (topic->count <= partition)
        topic->streams[topic->count++] = NULL;
    topic->streams[partition] = stream;
    self->streams = cv_realloc(self->streams, self->stream_count + 1, sizeof(struct stream *));
    self->streams[self->stream_count++] = stream;
    return CV_OK;
}

static cv_status start_stream(cv_reader *self, struct topic *topic, struct stream *stream,
                              cv_error *err) {
    if (load_offset(self, stream, err) != CV_OK)
        return err->status;
    if (!topic->handle &&
        (topic->handle = rd_kafka_topic_new(self->kafka, topic->facts.name.data, NULL)))
        cv_cache_put_id(self->by_handle, (uintptr_t)topic->handle, topic);
    if (!topic->handle || rd_kafka_consume_start_queue(topic->handle, stream->feed.partition,
                                                       stream->next, self->fetched) != 0)
        return cv_fail(err, CV_ERR_FATAL, "%s", rd_kafka_err2str(rd_kafka_last_error()));
    stream->started = true;
    return CV_OK;
}

/* A stored offset can be judged only once the topic's id is known, so no stream starts before. */
static cv_status start_streams(cv_reader *self, struct topic *topic, cv_error *err) {
    for (; topic->found && topic->found_count < topic->facts.partition_count; topic->found_count++)
        if (topic->found(topic->context, topic->found_count, err) != CV_OK)
            return err->status;
    for (int32_t i = 0; i < topic->count && i < topic->facts.partition_count; i++)
        if (topic->streams[i] && !topic->streams[i]->started &&
            start_stream(self, topic, topic->streams[i], err) != CV_OK)
            return cv_wrap(err, "could not start on partition %" PRId32 " of topic \"%s\"", i,
                           topic->facts.name.data);
    return CV_OK;
}

static cv_status follow_topics(cv_reader *self, cv_error *err) {
    if (survey_tend(&self->survey, &self->has_news, err) != CV_OK)
        return err->status;
    for (size_t i = 0; self->has_news && i < self->survey.topic_count; i++)
        if (start_streams(self, (struct topic *)self->survey.topics[i], err) != CV_OK)
            return err->status;
    self->has_news = false;
    return CV_OK;
}

/* Runs. */

void cv_reader_begin_run(cv_reader *self, bool once) {
    self->run = RUN_WANTED;
    survey_renew(&self->survey, once);
}

static bool is_there(const struct stream *stream) {
    return stream->feed.partition < stream->topic->facts.partition_count;
}

static cv_status set_goals(cv_reader *self, cv_error *err) {
    rd_kafka_topic_partition_list_t *ends = rd_kafka_topic_partition_list_new(0);
    for (size_t i = 0; i < self->stream_count; i++) {
        const cv_feed *feed = &self->streams[i]->feed;
        if (is_there(self->streams[i]))
            rd_kafka_topic_partition_list_add(ends, feed->topic.data, feed->partition)->offset =
                RD_KAFKA_OFFSET_END;
    }
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    if (ends->cnt > 0)
        code = rd_kafka_offsets_for_times(self->kafka, ends, ENDS_TIMEOUT_MS);
    self->behind = 0;
    for (size_t i = 0; i < self->stream_count && !code; i++) {
        struct stream *stream = self->streams[i];
        stream->goal = INT64_MAX;
        if (!is_there(stream))
            continue;
        const rd_kafka_topic_partition_t *end = rd_kafka_topic_partition_list_find(
            ends, stream->feed.topic.data, stream->feed.partition);
        code = end->err || end->offset >= 0 ? end->err : RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
        stream->goal = stream->next == end->offset ? INT64_MAX : end->offset;
        self->behind += stream->goal != INT64_MAX;
    }
    rd_kafka_topic_partition_list_destroy(ends);
    if (!code) {
        self->run = RUNNING;
        return CV_OK;
    }
    if (cv_client_trouble(self->client, err) != CV_OK)
        return err->status;
    return cv_fail(err, CV_ERR_RETRY, "could not find where the partitions end: %s",
                   rd_kafka_err2str(code));
}

static void pass(cv_reader *self, struct stream *stream, int64_t offset) {
    if (offset < stream->goal)
        return;
    stream->goal = INT64_MAX;
    self->behind--;
}

/* Reading. */

static void move(cv_reader *self, struct stream *stream, int64_t next) {
    stream->next = next;
    if (stream->moved)
        return;
    stream->moved = true;
    stream->next_moved = self->moved;
    self->moved = stream;
}

/* Offsets pass transaction markers and filtered records, so that their expiry does not look like
 * lost records. */
static void end_batch(cv_reader *self, cv_batch *batch) {
    if (self->moved)
        cv_batch_end_transaction(batch, true);
    for (; self->moved; self->moved = self->moved->next_moved) {
        self->moved->moved = false;
        cv_batch_set_offset(batch, self->moved->feed.name, offset_of(self, self->moved, batch));
    }
}

static void add_headers(const cv_reader *self, const rd_kafka_message_t *message,
                        cv_record *record) {
    rd_kafka_headers_t *headers;
    rd_kafka_resp_err_t code = rd_kafka_message_headers(message, &headers);
    if (code && code != RD_KAFKA_RESP_ERR__NOENT)
        cv_record_reject(record, "its headers are damaged: %s", rd_kafka_err2str(code));
    const char *name;
    const void *value;
    size_t size;
    for (size_t i = 0; !code && !rd_kafka_header_get_all(headers, i, &name, &value, &size); i++) {
        cv_str bytes = cv_str_of(value, size);
        if (self->flags & CV_READ_BYTES)
            cv_record_add_header(record, cv_cstr(name), cv_schema_optional(CV_BYTES),
                                 cv_bytes(bytes));
        else
            cv_record_add_header(record, cv_cstr(name), NULL, cv_null())->datum.bytes = bytes;
    }
}

static void add_record(cv_reader *self, struct stream *stream, const rd_kafka_message_t *message,
                       cv_batch *batch) {
    move(self, stream, message->offset + 1);
    pass(self, stream, stream->next);
    cv_record *record = cv_batch_add(batch, stream->feed.to_topic);
    cv_position origin = {stream->feed.topic, message->partition, message->offset};
    cv_str key = cv_str_of(message->key, message->key_len);
    cv_str value = cv_str_of(message->payload, message->len);
    if (self->flags & CV_READ_BYTES) {
        cv_record_set_raw(record, origin, cv_cstr(NULL), cv_cstr(NULL));
        cv_record_set_key(record, cv_schema_optional(CV_BYTES), cv_bytes(key));
        cv_record_set_value(record, value.data ? cv_schema_of(CV_BYTES) : NULL, cv_bytes(value));
    } else {
        cv_record_set_raw(record, origin, key, value);
    }
    cv_record_set_partition(record, stream->feed.to_partition);
    rd_kafka_timestamp_type_t type;
    cv_record_set_timestamp(record, rd_kafka_message_timestamp(message, &type));
    if (type != RD_KAFKA_TIMESTAMP_NOT_AVAILABLE)
        cv_record_set_timestamp_type(
            record, type == RD_KAFKA_TIMESTAMP_CREATE_TIME ? CV_CREATE_TIME : CV_LOG_APPEND_TIME);
    cv_record_set_offset(record, stream->feed.name, offset_of(self, stream, batch));
    cv_record_set_token(record, (uint64_t)message->offset << FEED_BITS | stream->number);
    add_headers(self, message, record);
}

int64_t cv_reader_trace(const cv_reader *self, uint64_t token, size_t *feed) {
    *feed = token % MAX_FEEDS;
    /* The offset's high bits are those that put it nearest to where the feed is now. */
    int64_t next = self->streams[*feed]->next;
    return next + (int64_t)(token - *feed - ((uint64_t)next << FEED_BITS)) / MAX_FEEDS;
}

static void take_end(cv_reader *self, struct stream *stream, int64_t end) {
    pass(self, stream, end);
    if (end <= stream->next)
        return;
    if (end > 0 || stream->next == RD_KAFKA_OFFSET_END)
        move(self, stream, end);
    else /* An empty partition needs no stored offset. */
        stream->next = end;
}

static cv_status take_error(const cv_reader *self, const struct stream *stream,
                            const rd_kafka_message_t *message, cv_error *err) {
    const char *text = rd_kafka_message_errstr(message), *topic = stream->feed.topic.data;
    switch (message->err) {
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
    case RD_KAFKA_RESP_ERR__LOG_TRUNCATION:
        cv_fail(
            err, CV_ERR_DATA,
            "offset %" PRId64 " is out of range in partition %" PRId32
            " of topic \"%s\": records expired before they were read, or the topic was replaced",
            stream->next, message->partition, topic);
        return cv_hint(err, RESET_HINT);
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
        cv_fail(err, CV_ERR_CONFIG, "the brokers do not allow reading topic \"%s\"", topic);
        return cv_hint(err,
                       "Grant Read on it to the consumer's principal, or leave the topic out.");
    case RD_KAFKA_RESP_ERR__BAD_MSG:
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED: /* The client would skip these batches. */
        return cv_fail(err, CV_ERR_DATA, "could not read partition %" PRId32 " of topic \"%s\": %s",
                       message->partition, topic, text);
    default: /* The client tries again. */
        cv_log(self->task, CV_LOG_WARN, "partition %" PRId32 " of topic \"%s\": %s",
               message->partition, topic, text);
        return CV_OK;
    }
}

static cv_status take_messages(cv_reader *self, cv_batch *batch, cv_error *err) {
    const struct topic *topic = NULL;
    while (self->lent < self->message_count && !cv_batch_is_full(batch)) {
        const rd_kafka_message_t *message = self->messages[self->lent++];
        if (!topic || topic->handle != message->rkt)
            topic = cv_cache_get_id(self->by_handle, (uintptr_t)message->rkt);
        if (!topic || message->partition < 0 || message->partition >= topic->count ||
            !topic->streams[message->partition])
            continue;
        struct stream *stream = topic->streams[message->partition];
        if (!message->err)
            add_record(self, stream, message, batch);
        else if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF)
            take_end(self, stream, message->offset);
        else if (take_error(self, stream, message, err) != CV_OK)
            return err->status;
    }
    end_batch(self, batch);
    return CV_OK;
}

static void release_messages(cv_reader *self, size_t end) {
    for (; self->released < end; self->released++)
        rd_kafka_message_destroy(self->messages[self->released]);
}

static void report_lag(const cv_reader *self) {
    int64_t lag = 0, low, high;
    for (size_t i = 0; i < self->stream_count; i++) {
        const struct stream *stream = self->streams[i];
        if (stream->next >= 0 &&
            !rd_kafka_get_watermark_offsets(self->kafka, stream->feed.topic.data,
                                            stream->feed.partition, &low, &high))
            lag += high > stream->next ? high - stream->next : 0;
    }
    cv_task_set_lag(self->task, lag);
}

/* One broker's outage does not hold up what the others deliver. */
static cv_status keep_house(cv_reader *self, cv_error *err) {
    if (cv_clock_ms() < self->check_at)
        return CV_OK;
    self->check_at = cv_clock_ms() + CHECK_INTERVAL_MS;
    rd_kafka_poll(self->kafka, 0);
    report_lag(self);
    if (self->message_count > 0 || cv_client_trouble(self->client, err) == CV_OK)
        return CV_OK;
    return cv_wrap(err, "could not read from the source");
}

cv_status cv_reader_poll(cv_reader *self, cv_batch *batch, cv_error *err) {
    release_messages(self, self->lent);
    if (follow_topics(self, err) != CV_OK ||
        (self->run == RUN_WANTED && self->survey.state == FACTS_KNOWN &&
         set_goals(self, err) != CV_OK))
        return err->status;
    if (self->lent == self->message_count) {
        ssize_t got = rd_kafka_consume_batch_queue(self->fetched, 0, self->messages, MAX_MESSAGES);
        self->message_count = got > 0 ? (size_t)got : 0;
        self->lent = self->released = 0;
    }
    if (take_messages(self, batch, err) != CV_OK || keep_house(self, err) != CV_OK)
        return err->status;
    if (self->run == RUNNING && self->behind == 0) {
        self->run = NO_RUN;
        cv_task_set_caught_up(self->task);
    } else if (cv_batch_count(batch) == 0) {
        cv_task_wait(self->task, -1, self->message_count > 0 ? 0 : IDLE_WAIT_MS);
    }
    return CV_OK;
}

/* The client. */

static void wake(rd_kafka_t *kafka, void *task) { cv_task_wake(task); }

static cv_client *open_consumer(cv_task *task, cv_client_options options, cv_error *err) {
    cv_config *settings = cv_config_copy(options.settings), *properties = cv_config_new();
    /* A copy of an aborted record would look committed. */
    if (!cv_config_get(settings, "isolation.level"))
        cv_config_set(settings, "isolation.level", "read_committed");
    cv_config_set(settings, "group.id", "");
    cv_config_set(properties, "allow.auto.create.topics", "false");
    cv_config_set(properties, "enable.partition.eof", "true");
    options.role = CV_CONSUMER;
    options.settings = settings;
    options.properties = properties;
    cv_client *client = cv_client_open(task, &options, err);
    cv_config_free(settings);
    cv_config_free(properties);
    return client;
}

cv_reader *cv_reader_open(cv_task *task, const cv_client_options *options, uint32_t flags,
                          cv_error *err) {
    cv_client *client = open_consumer(task, *options, err);
    if (!client)
        return NULL;
    const char *reset = cv_config_get(options->settings, "auto.offset.reset");
    bool latest = reset && strcasestr(reset, "latest");
    cv_reader *self = cv_alloc(1, sizeof *self);
    self->task = task;
    self->flags = flags;
    self->first_offset = latest ? RD_KAFKA_OFFSET_END : RD_KAFKA_OFFSET_BEGINNING;
    self->may_reset = !reset || !strcasestr(reset, "none");
    self->client = client;
    self->kafka = cv_client_handle(client);
    self->topics = cv_cache_new(0, topic_free);
    self->by_handle = cv_cache_new(0, NULL);
    survey_open(&self->survey, task, client);
    self->fetched = rd_kafka_queue_new(self->kafka);
    rd_kafka_queue_cb_event_enable(self->fetched, wake, task);
    return self;
}

void cv_reader_close(cv_reader *self) {
    if (!self)
        return;
    release_messages(self, self->message_count);
    for (size_t i = 0; i < self->stream_count; i++)
        if (self->streams[i]->started)
            rd_kafka_consume_stop(self->streams[i]->topic->handle,
                                  self->streams[i]->feed.partition);
    survey_close(&self->survey);
    cv_cache_free(self->by_handle);
    cv_cache_free(self->topics);
    rd_kafka_queue_destroy(self->fetched);
    cv_client_close(self->client);
    free((void *)self->streams);
    free(self);
}
