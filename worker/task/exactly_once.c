/* exactly_once.c - fencing at a task's start, and the end of each transaction. */
#include "worker/task/exactly_once.h"

#include "worker/base/clock.h"
#include "worker/kafka/transactions.h"
#include "worker/storage/offset_texts.h"
#include "worker/unit/services.h"
#include "worker/unit/task_offsets.h"
#include <stdlib.h>

#define CLEARANCE_TIMEOUT_MS 300000
#define STEP_TIMEOUT_MS 60000
#define ABANDON_TIMEOUT_MS 1000

static cv_status ask_supervisor(struct unit *unit, const char *type, cv_error *err) {
    return link_ask(unit->link, unit_message(unit, type, json_object()), CLEARANCE_TIMEOUT_MS,
                    &unit->interrupted, err)
               ? CV_OK
               : err->status;
}

cv_status exactly_once_open(struct exactly_once *self, struct unit *unit, cv_error *err) {
    *self = (struct exactly_once){.unit = unit};
    if (ask_supervisor(unit, "fence", err) != CV_OK)
        return err->status;
    char *id = transactional_id_of(unit, unit->number);
    self->producer = producer_open(unit, "producer", id, err);
    free(id);
    if (!self->producer ||
        transaction_init(producer_client(self->producer), clock_after(STEP_TIMEOUT_MS),
                         &unit->interrupted, err) != CV_OK ||
        ask_supervisor(unit, "confirm", err) != CV_OK || !task_offsets_of(unit, err))
        return err->status;
    self->offsets_topic = producer_add_topic(self->producer, task_offsets_topic(unit->offsets),
                                             TOPIC_OF_OFFSETS, err);
    return self->offsets_topic ? CV_OK : err->status;
}

cv_status exactly_once_begin(struct exactly_once *self, cv_error *err) {
    if (!self->open && transaction_begin(producer_client(self->producer), err) != CV_OK)
        return err->status;
    self->open = true;
    return CV_OK;
}

static cv_status end(struct exactly_once *self, bool commit, int64_t timeout_ms, cv_error *err) {
    if (self->open && transaction_end(producer_client(self->producer), commit,
                                      clock_after(timeout_ms), NULL, err) != CV_OK)
        return err->status;
    self->open = false;
    return CV_OK;
}

static void pack_offsets(struct exactly_once *self, json_t *offsets) {
    parcel_reset(&self->parcel);
    const char *partition;
    json_t *offset;
    json_object_foreach(offsets, partition, offset) {
        const char *whole = json_string_value(offset);
        char *key = task_offsets_key(self->unit->offsets, partition),
             *public = offset_public_part(whole);
        cv_header note = {cv_cstr(NOTE_HEADER), {.bytes = cv_cstr(whole)}};
        cv_record record = {
            .key.bytes = cv_cstr(key),
            .value.bytes = cv_cstr(public),
            .headers = &note,
            .header_count = !cv_str_is(cv_cstr(public), whole),
            .partition = CV_NONE,
            .timestamp = CV_NONE,
        };
        parcel_add(&self->parcel, self->offsets_topic, &record);
        free(public);
        free(key);
    }
}

cv_status exactly_once_commit(struct exactly_once *self, bool keep, json_t *offsets,
                              const struct delivery_hooks *hooks, cv_error *err) {
    struct task_offsets *store = self->unit->offsets;
    if (!keep && end(self, false, STEP_TIMEOUT_MS, err) != CV_OK)
        return err->status;
    pack_offsets(self, offsets);
    if (self->parcel.count > 0 &&
        (task_offsets_before_write(store, offsets, err) != CV_OK ||
         exactly_once_begin(self, err) != CV_OK ||
         producer_deliver(self->producer, &self->parcel, hooks, err) != CV_OK))
        return err->status;
    if (end(self, true, STEP_TIMEOUT_MS, err) != CV_OK)
        return err->status;
    task_offsets_after_write(store, offsets);
    return CV_OK;
}

void exactly_once_abandon(struct exactly_once *self) {
    cv_error ignored; /* The task's successor aborts it, if this cannot. */
    if (self->open)
        rd_kafka_purge(producer_client(self->producer)->kafka, RD_KAFKA_PURGE_F_QUEUE);
    end(self, false, ABANDON_TIMEOUT_MS, &ignored);
}
