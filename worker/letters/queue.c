/* queue.c - finds a dead letter queue's partitions and marks, and walks through ranges of them. */
#include "worker/letters/queue.h"

#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include "worker/letters/clusters.h"
#include "worker/letters/jobs.h"
#include "worker/task/consumer.h"
#include "worker/task/dead_letters.h"
#include "worker/unit/services.h"
#include <stdlib.h>
#include <sys/param.h>

#define READ_MS (LETTERS_TIMEOUT_MS / 3)
#define POLL_MS 200

cv_str letter_context(const struct dead_letter *letter, const char *name) {
    size_t skip = strlen(CONTEXT_PREFIX);
    for (size_t i = 0; i < letter->context_count; i++) {
        cv_str full = letter->context[i].name;
        if (cv_str_is(cv_str_of(full.data + skip, full.size - skip), name))
            return letter->context[i].datum.bytes;
    }
    return cv_cstr(NULL);
}

int64_t letter_context_number(const struct dead_letter *letter, const char *name) {
    int64_t number;
    return cv_str_to_int64(letter_context(letter, name), &number) && number >= 0 ? number : CV_NONE;
}

/* The context comes last, and starts with the topic. Any earlier one is the record's own: it has
 * been through another connector's queue. */
static void take_context(struct dead_letter *letter) {
    cv_record *record = letter->record;
    for (uint32_t i = record->header_count; i-- > 0;) {
        if (!cv_str_starts_with(record->headers[i].name, CONTEXT_PREFIX))
            break;
        if (cv_str_is(record->headers[i].name, CONTEXT_PREFIX "topic")) {
            letter->context = &record->headers[i];
            letter->context_count = record->header_count - i;
            record->header_count = i;
            break;
        }
    }
    int64_t partition = letter_context_number(letter, "partition");
    letter->origin = (cv_position){letter_context(letter, "topic"),
                                   partition > INT32_MAX ? CV_NONE : (int32_t)partition,
                                   letter_context_number(letter, "offset")};
}

static cv_status open_client(struct letter_queue *queue, cv_error *err) {
    struct unit_client settings = unit_client_settings(queue->unit, CV_CONSUMER, "dlq-consumer");
    cv_config *properties = cv_config_new();
    cv_config_set(settings.defaults, "group.id", "");
    cv_config_set(properties, "group.id", "");
    cv_config_set(properties, "allow.auto.create.topics", "false");
    cv_config_set(properties, "auto.offset.reset", "earliest");
    cv_config_set(properties, "enable.partition.eof", "true");
    cv_config_set(properties, "fetch.wait.max.ms", "10");
    settings.request.properties = properties;
    queue->client = client_open(&settings.request, NULL, NULL, err);
    cv_config_free(properties);
    unit_client_free(&settings);
    return queue->client ? CV_OK : err->status;
}

/* By the topic's id, so that a queue that is deleted and made again starts afresh. */
static char *mark_key(const struct letter_queue *queue, size_t partition) {
    return cv_format("{\"queue\":\"%s\",\"partition\":%zu}",
                     queue->identity.id[0] ? queue->identity.id : queue->topic, partition);
}

static void take_marks(struct letter_queue *queue, size_t partition, const json_t *marks) {
    struct lane *lane = &queue->lanes[partition];
    char *key = mark_key(queue, partition);
    json_t *mark = json_loads(member_text(marks, key), 0, NULL);
    spans_read(&lane->done, cv_cstr(member_text(mark, "done")));
    if (lane->done.count > 0 && lane->done.items[lane->done.count - 1].to > lane->held.to)
        lane->done.count = 0; /* These are not the same letters. */
    spans_add(&lane->done, 0, lane->held.from);
    json_decref(mark);
    free(key);
}

static cv_status survey(struct letter_queue *queue, const json_t *marks, cv_error *err) {
    size_t count = queue->identity.partitions;
    int64_t *starts = cv_arena_zero(queue->arena, 2 * count, sizeof *starts),
            *ends = starts + count;
    queue->lanes = cv_arena_zero(queue->arena, count, sizeof *queue->lanes);
    if (admin_held_offsets(queue->client, queue->topic, count,
                           clock_left(queue->read_until, READ_MS), starts, ends, err) != CV_OK)
        return err->status;
    for (size_t i = 0; i < count; i++) {
        queue->lanes[i].held = (struct span){starts[i], ends[i]};
        take_marks(queue, i, marks);
    }
    return CV_OK;
}

static cv_status choose_ranges(struct letter_queue *queue, const json_t *asked, cv_error *err) {
    size_t count = asked ? json_array_size(asked) : queue->identity.partitions;
    queue->range = queue->ranges = cv_arena_zero(queue->arena, count, sizeof *queue->ranges);
    queue->last_range = queue->ranges + count;
    for (size_t i = 0; i < count; i++) {
        const json_t *one = json_array_get(asked, i);
        size_t partition = asked ? (size_t)member_integer(one, "partition") : i;
        if (partition >= queue->identity.partitions)
            return cv_fail(err, CV_ERR_CONFIG, "it has no partition %zu", partition);
        struct span held = queue->lanes[partition].held;
        int64_t to = json_object_get(one, "to") ? member_integer(one, "to") : held.to;
        queue->ranges[i] = (struct range){
            (int32_t)partition, {MAX(held.from, member_integer(one, "from")), MIN(held.to, to)}};
    }
    return CV_OK;
}

static cv_status find_letters(struct letter_queue *queue, const json_t *request, cv_error *err) {
    if (open_client(queue, err) != CV_OK ||
        admin_topic_identity(queue->client, queue->topic, READ_MS, &queue->identity, err) !=
            CV_OK ||
        survey(queue, json_object_get(request, "marks"), err) != CV_OK)
        return err->status;
    if (!(queue->handle = rd_kafka_topic_new(queue->client->kafka, queue->topic, NULL)))
        return cv_fail(err, CV_ERR_CONFIG, "%s", rd_kafka_err2str(rd_kafka_last_error()));
    return choose_ranges(queue, json_object_get(json_object_get(request, "options"), "ranges"),
                         err);
}

static cv_status fail_to_read(const struct letter_queue *queue, cv_error *err) {
    return cv_wrap(err, "Could not read the dead letter queue %s%s", queue->topic,
                   queue->reversed ? ", with the producer's brokers and login as the consumer's"
                                   : "");
}

cv_status queue_open(struct letter_queue *queue, struct link *link, json_t *request, bool with_done,
                     cv_error *err) {
    *queue = (struct letter_queue){.unit = unit_new(link, request),
                                   .arena = cv_arena_new(),
                                   .batch = cvh_batch_new(SIZE_MAX, SIZE_MAX),
                                   .with_done = with_done,
                                   .read_until = clock_after(READ_MS),
                                   .deadline = clock_after(2 * (int64_t)READ_MS)};
    if (unit_configure(queue->unit, err) != CV_OK)
        return err->status;
    queue->topic = queue->unit->config->dead_letter_topic.data;
    if (queue->unit->config->dead_letter_topic.size == 0) {
        cv_fail(err, CV_ERR_CONFIG, "Connector %s has no dead letter queue",
                queue->unit->connector);
        return cv_hint(err, "A sink gets one with errors.deadletterqueue.topic.name.");
    }
    queue->reversed = clusters_reverse(queue->unit, queue->arena);
    return find_letters(queue, request, err) == CV_OK ? CV_OK : fail_to_read(queue, err);
}

static void drop_message(struct letter_queue *queue) {
    cvh_batch_reset(queue->batch);
    if (queue->message)
        rd_kafka_message_destroy(queue->message);
    queue->message = NULL;
}

static void stop_fetching(struct letter_queue *queue) {
    drop_message(queue);
    if (queue->fetching)
        rd_kafka_consume_stop(queue->handle, queue->range->partition);
    queue->fetching = false;
}

void queue_close(struct letter_queue *queue) {
    stop_fetching(queue);
    if (queue->handle)
        rd_kafka_topic_destroy(queue->handle);
    client_close(queue->client);
    for (size_t i = 0; queue->lanes && i < queue->identity.partitions; i++)
        free(queue->lanes[i].done.items);
    cvh_batch_free(queue->batch);
    unit_free(queue->unit);
    cv_arena_free(queue->arena);
}

static int64_t first_wanted(const struct letter_queue *queue, const struct range *range) {
    return queue->with_done ? range->rest.from
                            : spans_skip(&queue->lanes[range->partition].done, range->rest.from);
}

/* Finds the next offset to read. False when there is none. */
static bool find_place(struct letter_queue *queue) {
    for (; queue->range < queue->last_range; queue->range++) {
        struct span *rest = &queue->range->rest;
        int64_t wanted = first_wanted(queue, queue->range);
        if (wanted > rest->from || wanted >= rest->to)
            stop_fetching(queue);
        rest->from = wanted;
        if (rest->from < rest->to)
            return true;
    }
    return false;
}

/* There is nothing of this connector's before `offset`. */
static void pass_over(struct letter_queue *queue, int64_t offset) {
    struct range *range = queue->range;
    offset = MIN(offset, range->rest.to);
    spans_add(&queue->lanes[range->partition].done, range->rest.from, offset);
    range->rest.from = MAX(range->rest.from, offset);
}

static cv_status fetch(struct letter_queue *queue, cv_error *err) {
    const struct range *range = queue->range;
    drop_message(queue);
    if (!queue->fetching &&
        rd_kafka_consume_start(queue->handle, range->partition, range->rest.from) != 0)
        return cv_fail(err, CV_ERR_FATAL, "%s", rd_kafka_err2str(rd_kafka_last_error()));
    queue->fetching = true;
    const rd_kafka_message_t *message = queue->message =
        rd_kafka_consume(queue->handle, range->partition, POLL_MS);
    queue->has_answered |= message != NULL;
    if (!message || !message->err || message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF)
        return CV_OK;
    if (message->err != RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
        return cv_fail(err, CV_ERR_RETRY, "%s", rd_kafka_message_errstr(message));
    cv_fail(err, CV_ERR_CONFIG, "%s", rd_kafka_err2str(message->err));
    return cv_hint(err, "Let the user of the connector's consumer read that topic.");
}

/* True when the message is a letter to give. */
static bool take_message(struct letter_queue *queue, struct dead_letter *letter) {
    const rd_kafka_message_t *message = queue->message;
    struct span *rest = &queue->range->rest;
    pass_over(queue, message->offset);
    if (message->err) /* The end. Any open transaction beyond it waits for another request. */
        rest->to = rest->from;
    if (message->offset != first_wanted(queue, queue->range) || message->offset >= rest->to)
        return false;
    *letter = (struct dead_letter){message->partition, message->offset,
                                   .record = cv_batch_add(queue->batch, cv_cstr(queue->topic))};
    consumer_read_message(message, letter->record);
    take_context(letter);
    cv_str owner = letter_context(letter, "connector.name");
    if (!owner.data || cv_str_is(owner, queue->unit->connector))
        return true;
    queue->others++;
    pass_over(queue, message->offset + 1);
    return false;
}

cv_status queue_peek(struct letter_queue *queue, struct dead_letter *letter, cv_error *err) {
    while (find_place(queue)) {
        if (clock_ms() >= queue->read_until) {
            if (queue->has_answered)
                break;
            if (client_trouble(queue->client, err) == CV_OK)
                cv_fail(err, CV_ERR_RETRY, "Kafka did not answer in time");
            return fail_to_read(queue, err);
        }
        if (fetch(queue, err) != CV_OK)
            return fail_to_read(queue, err);
        if (queue->message && take_message(queue, letter))
            return CV_OK;
    }
    *letter = (struct dead_letter){0};
    return CV_OK;
}

void queue_pass(struct letter_queue *queue, const struct dead_letter *letter) {
    queue->range->rest.from = letter->offset + 1;
}

json_t *queue_rest(const struct letter_queue *queue) {
    json_t *ranges = json_array();
    for (const struct range *range = queue->range; range < queue->last_range; range++) {
        int64_t from = first_wanted(queue, range);
        if (from < range->rest.to)
            json_array_append_new(ranges, json_pack("{sisIsI}", "partition", range->partition,
                                                    "from", from, "to", range->rest.to));
    }
    if (json_array_size(ranges) > 0)
        return ranges;
    json_decref(ranges);
    return json_null();
}

json_t *queue_marks(const struct letter_queue *queue) {
    json_t *marks = json_object();
    for (const struct range *range = queue->ranges; range < queue->last_range; range++) {
        cv_buffer done = {0};
        char *key = mark_key(queue, (size_t)range->partition);
        spans_write(&queue->lanes[range->partition].done, &done);
        if (done.size > 0)
            json_object_set_new(marks, key,
                                json_sprintf("{\"done\":\"%s\"}", cv_buffer_cstr(&done)));
        free(key);
        cv_buffer_free(&done);
    }
    return marks;
}
