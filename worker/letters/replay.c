/* replay.c - sends dead letters back to their topics, as they were.
 *
 * The queue keeps them. A letter counts as done only once Kafka has acknowledged its copy. */
#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include "worker/config/lists.h"
#include "worker/letters/jobs.h"
#include "worker/letters/queue.h"
#include "worker/task/producer.h"
#include <culvert/regex.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#define PARCEL_LETTERS 2000
#define PARCEL_BYTES (1 << 20)
/* Keeps a partition's mark small enough to store. */
#define MOST_SPANS 1000

struct target {
    const char *topic;
    size_t partitions;
    struct destination *destination;
};

struct stub {
    int32_t partition;
    int64_t offset;
    const struct target *target;
};

struct replay {
    struct letter_queue queue;
    const json_t *options;
    struct producer *producer;
    cv_cache *targets;
    struct parcel parcel;
    struct stub stubs[PARCEL_LETTERS]; /* In step with the parcel. */
    json_t *counts;                    /* By topic. */
    int64_t total;
};

/* So a letter cannot be marked as replayed without reaching the sink, and a forged header cannot
 * steer a record to any topic at all. */
static cv_status check_is_read(const struct unit *unit, cv_str topic, cv_error *err) {
    const struct connector_config *config = unit->config;
    bool is_read = list_has(config->topics, topic);
    if (config->topics_regex.size > 0 && cv_topic_is_valid(topic)) {
        cv_regex *pattern = cv_regex_new(config->topics_regex, err);
        cv_status status = pattern ? cv_regex_matches(pattern, topic, &is_read, err) : err->status;
        cv_regex_free(pattern);
        if (status != CV_OK)
            return status;
    }
    if (is_read)
        return CV_OK;
    cv_fail(err, CV_ERR_CONFIG, "connector %s does not read topic %.*s", unit->connector,
            CV_STR_ARG(topic));
    return cv_hint(err, "Give one that it reads as \"topic\".");
}

static cv_status examine(struct replay *self, struct target *target, cv_error *err) {
    struct client *client = producer_client(self->producer);
    int64_t deadline = self->queue.deadline;
    struct topic_identity identity;
    struct topic_facts facts;
    if (admin_topic_identity(client, target->topic, clock_left(deadline, INT_MAX), &identity,
                             err) != CV_OK)
        return err->status;
    if (identity.partitions == 0) {
        cv_fail(err, CV_ERR_CONFIG, "topic %s does not exist", target->topic);
        return cv_hint(err, "Create it, or give another as \"topic\".");
    }
    target->partitions = identity.partitions;
    if (member_flag(self->options, "allow_compacted"))
        return CV_OK;
    if (admin_topic_facts(client, target->topic, clock_left(deadline, INT_MAX), &facts, err) !=
        CV_OK)
        return err->status;
    if (!strstr(facts.cleanup_policy, "compact"))
        return CV_OK;
    cv_fail(err, CV_ERR_CONFIG,
            "topic %s is compacted, so an old record would replace newer ones with its key",
            target->topic);
    return cv_hint(err,
                   "Give another as \"topic\", or accept that with \"allow_compacted\": true.");
}

static const struct target *target_of(struct replay *self, const struct dead_letter *letter,
                                      cv_error *err) {
    const char *chosen = member_text(self->options, "topic");
    cv_str topic = chosen ? cv_cstr(chosen) : letter->origin.topic;
    if (!topic.data) {
        cv_fail(err, CV_ERR_CONFIG, "it does not say which topic it came from");
        cv_hint(err, "Give one as \"topic\". Later letters will say, with "
                     "errors.deadletterqueue.context.headers.enable=true.");
        return NULL;
    }
    struct target *target = cv_cache_get(self->targets, topic);
    if (target)
        return target;
    target = cv_arena_zero(self->queue.arena, 1, sizeof *target);
    target->topic = cv_str_copy(self->queue.arena, topic).data;
    if (check_is_read(self->queue.unit, topic, err) != CV_OK || examine(self, target, err) != CV_OK)
        return NULL;
    target->destination =
        producer_add_topic(self->producer, target->topic, TOPIC_OF_DEAD_LETTERS, err);
    if (!target->destination)
        return NULL;
    cv_cache_put(self->targets, topic, target);
    return target;
}

static cv_status blame(struct stub stub, cv_error *err) {
    return cv_wrap(err, "Could not replay the letter at partition %d, offset %" PRId64,
                   stub.partition, stub.offset);
}

static cv_status pack(struct replay *self, const struct dead_letter *letter, cv_error *err) {
    struct stub stub = {letter->partition, letter->offset, NULL};
    cv_record *record = letter->record;
    if (record->fate == CVH_REJECTED)
        cv_fail(err, CV_ERR_DATA, "%s", record->reason);
    else
        stub.target = target_of(self, letter, err);
    if (!stub.target)
        return blame(stub, err);
    bool goes_home = cv_str_is(letter->origin.topic, stub.target->topic) &&
                     (size_t)letter->origin.partition < stub.target->partitions;
    record->partition = goes_home ? letter->origin.partition : CV_NONE;
    self->stubs[self->parcel.count] = stub;
    parcel_add(&self->parcel, stub.target->destination, record);
    return CV_OK;
}

static bool keep_waiting(void *context) {
    return clock_ms() < ((struct replay *)context)->queue.deadline;
}

static cv_status refused(void *context, cv_error *err) { return err->status; }

static void note_replayed(struct replay *self, struct stub stub) {
    const char *topic = stub.target->topic;
    spans_add(&self->queue.lanes[stub.partition].done, stub.offset, stub.offset + 1);
    json_object_set_new(self->counts, topic, json_integer(member_integer(self->counts, topic) + 1));
    self->total++;
}

static cv_status deliver(struct replay *self, cv_error *err) {
    struct delivery_hooks hooks = {keep_waiting, refused, self};
    bool dry = member_flag(self->options, "dry_run");
    cv_status status = dry ? CV_OK : producer_deliver(self->producer, &self->parcel, &hooks, err);
    if (status == CV_ERR_RETRY && !keep_waiting(self) &&
        client_trouble(producer_client(self->producer), err) == CV_OK)
        cv_fail(err, CV_ERR_RETRY, "Kafka did not acknowledge it in time");
    bool blamed = false;
    for (size_t i = 0; i < self->parcel.count; i++) {
        if (dry || self->parcel.letters[i].settled) {
            note_replayed(self, self->stubs[i]);
        } else if (!blamed) {
            blame(self->stubs[i], err);
            blamed = true;
        }
    }
    if (status == CV_OK)
        parcel_reset(&self->parcel);
    return status;
}

/* The letters before one that cannot go are still sent. */
static cv_status send_all(struct replay *self, cv_error *err) {
    int64_t left = member_integer(self->options, "count");
    struct dead_letter letter;
    cv_status status = CV_OK;
    for (; left > 0; left--) {
        if ((status = queue_peek(&self->queue, &letter, err)) != CV_OK || !letter.record ||
            (status = pack(self, &letter, err)) != CV_OK)
            break;
        queue_pass(&self->queue, &letter);
        if ((self->parcel.count == PARCEL_LETTERS || self->parcel.bytes >= PARCEL_BYTES) &&
            deliver(self, err) != CV_OK)
            return err->status;
    }
    cv_error earlier;
    return deliver(self, &earlier) == CV_OK ? status : (*err = earlier).status;
}

static cv_status check_room(const struct replay *self, cv_error *err) {
    for (size_t i = 0; i < self->queue.identity.partitions; i++) {
        if (json_object_get(self->options, "ranges") &&
            self->queue.lanes[i].done.count >= MOST_SPANS) {
            cv_fail(err, CV_ERR_CONFIG,
                    "The replayed letters of partition %zu lie in %d separate runs, which is the "
                    "limit",
                    i, MOST_SPANS);
            return cv_hint(err, "Replay those between them, by leaving \"ranges\" out.");
        }
    }
    return CV_OK;
}

static json_t *run(struct replay *self, cv_error *err) {
    cv_status status = send_all(self, err);
    json_t *topics = json_array(), *count;
    const char *topic;
    json_object_foreach(self->counts, topic, count) {
        json_array_append_new(topics,
                              json_pack("{sosO}", "topic", text_to_json(topic), "count", count));
    }
    return json_pack("{s{sIsosIso}soso*}", "reply", "replayed", self->total, "topics", topics,
                     "others", self->queue.others, "next", queue_rest(&self->queue), "marks",
                     member_flag(self->options, "dry_run") ? json_object()
                                                           : queue_marks(&self->queue),
                     "error", status == CV_OK ? NULL : error_to_json(err));
}

json_t *letters_replay(struct link *link, json_t *request, cv_error *err) {
    struct replay *self = cv_alloc(1, sizeof *self);
    self->options = json_object_get(request, "options");
    self->targets = cv_cache_new(0, NULL);
    self->counts = json_object();
    if (queue_open(&self->queue, link, request, member_flag(self->options, "again"), err) ==
            CV_OK &&
        check_room(self, err) == CV_OK)
        self->producer = producer_open(self->queue.unit, "replay-producer", NULL, err);
    json_t *result = self->producer ? run(self, err) : NULL;
    producer_close(self->producer);
    parcel_free(&self->parcel);
    queue_close(&self->queue);
    cv_cache_free(self->targets);
    json_decref(self->counts);
    free(self);
    return result;
}
