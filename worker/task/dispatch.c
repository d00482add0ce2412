/* dispatch.c - the last steps of a source's batch on the task's thread. */
#include "worker/task/dispatch.h"

#include "worker/task/outage.h"
#include "worker/task/placement.h"
#include "worker/unit/services.h"
#include <inttypes.h>

#define CREATE_TIMEOUT_MS 3000
#define SEEN_SLOTS 64

static const struct stage producing = {.action = ACTION_PRODUCE};

cv_status dispatch_open(struct dispatch *dispatch, struct unit *unit, bool acknowledging,
                        cv_error *err) {
    *dispatch =
        (struct dispatch){.unit = unit, .codec = offset_text_new(), .acknowledging = acknowledging};
    if (unit->worker->topic_creation &&
        topic_rules_new(unit->config->resolved, &dispatch->rules, err) != CV_OK)
        return err->status;
    if (!(dispatch->courier = courier_start(unit, acknowledging, err)))
        return err->status;
    dispatch->producer = courier_producer(dispatch->courier);
    return CV_OK;
}

void dispatch_close(struct dispatch *dispatch) {
    if (dispatch->courier)
        courier_free(dispatch->courier);
    if (dispatch->rules)
        topic_rules_free(dispatch->rules);
    offset_text_free(dispatch->codec);
}

static cv_status create_topic(struct dispatch *dispatch, const char *topic, cv_error *err) {
    const struct new_topic *spec;
    if (topic_rules_match(dispatch->rules, topic, &spec, err) != CV_OK)
        return err->status;
    struct client *admin = unit_admin_open(dispatch->unit, "adminclient", NULL, err);
    if (!admin)
        return err->status;
    struct outage outage = {.unit = dispatch->unit};
    cv_status status;
    do
        status = admin_ensure_topic(admin, topic, spec, CREATE_TIMEOUT_MS, err);
    while (outage_goes_on(&outage, status, err));
    client_close(admin);
    return status;
}

cv_status dispatch_check_topic(cv_str topic, cv_error *err) {
    if (cv_topic_is_valid(topic))
        return CV_OK;
    cv_fail(err, CV_ERR_CONFIG, "\"%.*s\" is not a valid topic name", CV_STR_ARG(topic));
    return cv_hint(err, "A name has 1 to 249 letters, digits, dots, hyphens and underscores. Check "
                        "the connector's topic setting, and any transform that routes records.");
}

static struct destination *open_topic(struct dispatch *dispatch, cv_arena *arena, cv_str topic,
                                      cv_error *err) {
    if (dispatch_check_topic(topic, err) != CV_OK)
        return NULL;
    const char *name = cv_str_copy(arena, topic).data;
    if (dispatch->rules && create_topic(dispatch, name, err) != CV_OK)
        return NULL;
    return producer_add_topic(dispatch->producer, name, TOPIC_OF_RECORDS, err);
}

static void check_record(cv_record *record, size_t most_bytes) {
    size_t size = parcel_size_of(record);
    if (size > most_bytes) {
        cv_record_reject(record, "it takes %zu bytes, and the producer's max.request.size is %zu",
                         size, most_bytes);
        record->remedy =
            "Raise producer.override.max.request.size, and the topic's max.message.bytes.";
    } else if (record->timestamp < CV_NONE) {
        cv_record_reject(record, "its timestamp, %" PRId64 ", is negative", record->timestamp);
    } else if (record->partition < CV_NONE) {
        cv_record_reject(record, "its partition, %d, is negative", record->partition);
    }
}

/* Finds where each live record goes; the others get NULL. */
static cv_status route(struct dispatch *dispatch, const struct chain *chain, cv_batch *batch,
                       struct destination **destinations, cv_error *err) {
    struct destination *destination = NULL;
    cv_str topic = {0};
    for (size_t i = 0; i < chain->end; i++) {
        const cv_record *record = batch->records[i];
        if (record->fate != CVH_LIVE)
            continue;
        if (!destination || record->topic.data != topic.data || record->topic.size != topic.size) {
            topic = record->topic;
            destination = producer_find_topic(dispatch->producer, topic);
            if (!destination && !(destination = open_topic(dispatch, batch->arena, topic, err)))
                return err->status;
        }
        destinations[i] = destination;
    }
    return CV_OK;
}

/* As in Java, a record that was filtered, or skipped before it could be sent, moves no offset. */
static bool moves_offset(const struct chain *chain, const cv_record *record, size_t index) {
    return record->fate == CVH_LIVE || (chain->blame && chain->blame[index] == &producing);
}

/* A run of a batch's records that go in one piece. */
struct slice {
    size_t start, end;
    bool is_last;
    enum cvh_ending ending;
};

/* Only each partition's last offset matters, so this goes backwards, and passes over the partition
 * values that it has met. */
static cv_status gather_offsets(struct dispatch *dispatch, const struct chain *chain,
                                const cv_batch *batch, struct slice slice, json_t *offsets,
                                cv_error *err) {
    const cv_value *seen[SEEN_SLOTS] = {NULL}, *last = NULL;
    json_t *one = json_object();
    cv_value room[4];
    cv_status status = CV_OK;
    for (size_t i = slice.end; i-- > slice.start && status == CV_OK;) {
        cv_offset offset;
        if (!moves_offset(chain, batch->records[i], i) ||
            !offset_of_record(batch->records[i], dispatch->unit->number, room, &offset))
            continue;
        const cv_value *identity = offset.partition.size ? offset.partition.as.items : NULL;
        if (identity && identity == last)
            continue;
        const cv_value **slot =
            &seen[cv_str_hash(cv_str_of(&identity, sizeof(void *))) % SEEN_SLOTS];
        last = identity;
        if (identity && *slot == identity)
            continue;
        *slot = identity;
        status = offset_text_put(dispatch->codec, offset, one, err);
        json_object_update_missing(offsets, one);
        json_object_clear(one);
    }
    json_decref(one);
    for (size_t i = 0; slice.is_last && chain->end == batch->record_count &&
                       i < batch->advance_count && status == CV_OK;
         i++)
        status = offset_text_put(dispatch->codec, batch->advances[i], offsets, err);
    return status;
}

/* All that is left, or as far as the plugin's next transaction boundary. */
static struct slice next_slice(const struct dispatch *dispatch, const struct chain *chain,
                               const cv_batch *batch, size_t start) {
    const struct unit *unit = dispatch->unit;
    if (!worker_is_exactly_once(unit->worker) || unit->config->boundary != BOUNDARY_CONNECTOR)
        return (struct slice){start, chain->end, true, CVH_GO_ON};
    for (size_t i = start; i < chain->end; i++)
        if (batch->records[i]->ending != CVH_GO_ON)
            return (struct slice){start, i + 1, i + 1 == chain->end, batch->records[i]->ending};
    return (struct slice){start, chain->end, true,
                          chain->end == batch->record_count ? batch->ending : CVH_GO_ON};
}

static cv_status send_slice(struct dispatch *dispatch, const struct chain *chain,
                            const cv_batch *batch, struct slice slice,
                            struct destination *const *destinations, cv_error *err) {
    json_t *offsets = json_object();
    if (gather_offsets(dispatch, chain, batch, slice, offsets, err) != CV_OK) {
        json_decref(offsets);
        return err->status;
    }
    struct parcel *parcel = courier_begin_adding(dispatch->courier);
    for (size_t i = slice.start; i < slice.end; i++)
        if (destinations[i] || dispatch->acknowledging)
            parcel_add(parcel, destinations[i], batch->records[i]);
    courier_end_adding(dispatch->courier, offsets, slice.ending);
    return CV_OK;
}

/* False when the task is ending, so that the rest of the batch is left for the next one to poll. */
static bool await_room(struct dispatch *dispatch) {
    while (!dispatch->unit->interrupted && !courier_has_room(dispatch->courier))
        unit_wait(dispatch->unit, -1, -1);
    return !dispatch->unit->interrupted;
}

cv_status dispatch_batch(struct dispatch *dispatch, struct chain *chain, cv_batch *batch,
                         cv_error *err) {
    size_t most_bytes = producer_limits(dispatch->producer)->record_bytes;
    for (size_t i = 0; i < chain->end; i++)
        if (batch->records[i]->fate == CVH_LIVE)
            check_record(batch->records[i], most_bytes);
    chain_blame(chain, batch, &producing);

    struct destination **destinations =
        cv_arena_zero(batch->arena, chain->end, sizeof(struct destination *));
    cv_status status = route(dispatch, chain, batch, destinations, err);
    if (status == CV_OK && chain->partitioner.instance)
        status = place_batch(chain, dispatch->producer, batch, destinations, err);
    /* A plugin may count on a poll's records being committed together. */
    if (chain->end < batch->record_count && worker_is_exactly_once(dispatch->unit->worker))
        return status;
    for (struct slice slice = {0};
         status == CV_OK && !slice.is_last && (slice.end == 0 || await_room(dispatch));) {
        slice = next_slice(dispatch, chain, batch, slice.end);
        status = send_slice(dispatch, chain, batch, slice, destinations, err);
    }
    return status;
}
