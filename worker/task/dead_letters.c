/* dead_letters.c - rejected records, with Java's context headers. */
#include "worker/task/dead_letters.h"

#include "worker/base/config_json.h"
#include "worker/base/secrets.h"
#include "worker/kafka/admin.h"
#include "worker/task/consumer.h"
#include "worker/task/diagnosis.h"
#include "worker/unit/services.h"
#include <inttypes.h>
#include <stdlib.h>

#define CREATE_TIMEOUT_MS 30000

static cv_status create_topic(struct unit *unit, cv_error *err) {
    struct client *admin = unit_admin_open(unit, "dlq-adminclient", NULL, err);
    if (!admin)
        return err->status;
    struct new_topic spec = {.partitions = 1,
                             .replication_factor = unit->config->dead_letter_replication};
    cv_status status = admin_ensure_topic(admin, unit->config->dead_letter_topic.data, &spec,
                                          CREATE_TIMEOUT_MS, err);
    client_close(admin);
    if (status != CV_OK && status != CV_ERR_RETRY)
        cv_hint(err,
                "Create the topic, or set errors.deadletterqueue.topic.replication.factor, now "
                "%d, to no more than the number of brokers.",
                spec.replication_factor);
    return status == CV_OK ? CV_OK : cv_wrap(err, "Could not set up the dead letter queue");
}

cv_status dead_letters_open(struct dead_letters *queue, struct unit *unit, cv_error *err) {
    *queue = (struct dead_letters){.unit = unit};
    if (unit->config->dead_letter_topic.size == 0)
        return CV_OK;
    if (create_topic(unit, err) != CV_OK)
        return err->status;
    queue->producer = producer_open(unit, "dlq-producer", NULL, err);
    if (queue->producer)
        queue->destination = producer_add_topic(
            queue->producer, unit->config->dead_letter_topic.data, TOPIC_OF_DEAD_LETTERS, err);
    return queue->destination ? CV_OK : err->status;
}

void dead_letters_close(struct dead_letters *queue) {
    producer_close(queue->producer);
    parcel_free(&queue->parcel);
}

static void add_context(cv_record *letter, const char *name, cv_str value) {
    cv_str full = cv_str_concat(letter->batch->arena, cv_cstr(CONTEXT_PREFIX), cv_cstr(name));
    cv_record_add_header(letter, full, NULL, cv_null())->datum.bytes = value;
}

static cv_str without_secrets(cv_arena *arena, const char *text) {
    char *shown = secrets_redact(text);
    cv_arena_defer(arena, free, shown);
    return cv_cstr(shown);
}

static void describe_failure(const struct unit *unit, const struct stage *stage,
                             const cv_record *record, cv_record *letter) {
    cv_arena *arena = letter->batch->arena;
    const char *place = stage->action == ACTION_TRANSFORM ? "TRANSFORMATION"
                        : stage->part == CV_KEY           ? "KEY_CONVERTER"
                        : stage->part == CV_VALUE         ? "VALUE_CONVERTER"
                        : stage->part == CV_HEADER        ? "HEADER_CONVERTER"
                                                          : "TASK_PUT";
    const cv_plugin *plugin = stage->choice.plugin ? stage->choice.plugin : unit->config->plugin;
    cv_error err;
    diagnose(unit, stage, record, &err);
    char *trace = error_text(&err, "\n");
    add_context(letter, "topic", record->origin.topic);
    add_context(letter, "partition", cv_str_format(arena, "%d", record->origin.partition));
    add_context(letter, "offset", cv_str_format(arena, "%" PRId64, record->origin.offset));
    add_context(letter, "connector.name", cv_cstr(unit->connector));
    add_context(letter, "task.id", cv_str_format(arena, "%d", unit->number));
    add_context(letter, "stage", cv_cstr(place));
    add_context(letter, "class.name", cv_cstr(cvh_plugin_class(plugin)));
    add_context(letter, "exception.class.name",
                cv_cstr("org.apache.kafka.connect.errors.DataException"));
    add_context(letter, "exception.message", without_secrets(arena, record->reason));
    add_context(letter, "exception.stacktrace", without_secrets(arena, trace));
    free(trace);
}

static bool keep_waiting(void *unit) { return !((struct unit *)unit)->interrupted; }

/* Skipping it would leave the record nowhere. */
static cv_status refused(void *unit, cv_error *err) {
    return cv_hint(err, "The record is not committed. Raise that topic's max.message.bytes, and "
                        "producer.override.max.request.size.");
}

cv_status dead_letters_send(struct dead_letters *queue, const struct chain *chain, cv_batch *batch,
                            rd_kafka_message_t *const *messages, cv_error *err) {
    if (!queue->producer || !chain->blame)
        return CV_OK;
    parcel_reset(&queue->parcel);
    for (size_t i = 0; i < batch->record_count && i <= chain->end; i++) {
        if (!chain->blame[i])
            continue;
        cv_record letter = {.batch = batch};
        consumer_read_message(messages[i], &letter);
        letter.partition = CV_NONE;
        if (queue->unit->config->dead_letter_headers)
            describe_failure(queue->unit, chain->blame[i], batch->records[i], &letter);
        parcel_add(&queue->parcel, queue->destination, &letter);
    }
    struct delivery_hooks hooks = {keep_waiting, refused, queue->unit};
    unit_tally(queue->unit, TALLY_DEAD_LETTERS, queue->parcel.count);
    if (producer_deliver(queue->producer, &queue->parcel, &hooks, err) == CV_OK)
        return CV_OK;
    for (size_t i = 0; i < queue->parcel.count; i++)
        unit_tally(queue->unit, TALLY_REFUSED_LETTERS, !queue->parcel.letters[i].settled);
    return cv_wrap(err, "Could not write to the dead letter queue");
}
