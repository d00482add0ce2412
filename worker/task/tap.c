/* tap.c - notes how the first records of a batch look after each stage. */
#include "worker/task/tap.h"

#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include "worker/base/log.h"
#include "worker/base/sample.h"
#include "worker/task/diagnosis.h"
#include "worker/task/exhibit.h"
#include <stdlib.h>
#include <sys/param.h>

/* What a record takes apart from its views, at the most. */
#define RECORD_BYTES 2048

/* One tap's work on one batch. Record i of the batch is member i of `records`. */
struct tapping {
    struct tapping *next;
    const struct chain *chain;
    const cv_batch *batch;
    json_t *tap; /* Its "count" goes down, and its "bytes" up, on the task's thread alone. */
    char *id;
    struct exhibitor *exhibitor;
    json_t *records;
    size_t *bytes; /* Of each. */
    bool full;
};

void tap_update(struct unit *unit, const json_t *order) {
    json_t *taps = json_copy(json_object_get(order, "taps"));
    pthread_mutex_lock(&unit->lock);
    bool is_news = json_object_size(taps) > json_object_size(unit->taps);
    json_object_update_existing(taps, unit->taps);
    json_decref(unit->taps);
    unit->taps = taps;
    unit->tapped = json_object_size(taps) > 0;
    pthread_mutex_unlock(&unit->lock);
    if (is_news) {
        log_set_context(unit->connector, unit->number);
        log_at(UNIT_LOGGER, CV_LOG_DEBUG, "A tap is open");
        log_set_context(NULL, CV_NONE);
    }
}

static bool is_named(const json_t *tap, const char *stage) {
    const json_t *stages = json_object_get(tap, "stages");
    for (size_t i = 0; i < json_array_size(stages); i++)
        if (strcmp(json_string_value(json_array_get(stages, i)), stage) == 0)
            return true;
    return false;
}

static json_t *view_of(struct tapping *self, const cv_record *record, const char *stage,
                       enum form form) {
    json_t *view =
        json_pack("{sosososo}", "stage", text_to_json(stage), "topic", exhibit_name(record->topic),
                  "partition", exhibit_number(record->partition), "timestamp",
                  exhibit_number(record->timestamp));
    json_object_update_new(view,
                           exhibit_contents(self->exhibitor, record,
                                            form == FORM_RAW && !record->raw ? FORM_VALUES : form));
    return view;
}

static void note_departure(struct tapping *self, size_t index, const char *stage) {
    const struct chain *chain = self->chain;
    const struct stage *blamed = chain->blame ? chain->blame[index] : NULL;
    cv_error err;
    if (blamed)
        diagnose(chain->unit, blamed, self->batch->records[index], &err);
    json_object_update_new(json_array_get(self->records, index),
                           json_pack("{sssoso?}", "fate", blamed ? "rejected" : "dropped", "at",
                                     text_to_json(stage), "error",
                                     blamed ? error_text_to_json(&err, " ") : NULL));
}

static void keep_first(struct tapping *self, size_t count) {
    while (json_array_size(self->records) > count)
        json_array_remove(self->records, json_array_size(self->records) - 1);
}

static void look(struct tapping *self, const char *stage, enum form form, bool by_default) {
    bool wanted = json_object_get(self->tap, "stages") ? is_named(self->tap, stage) : by_default;
    size_t total = (size_t)member_integer(self->tap, "bytes");
    keep_first(self, self->chain->end + 1); /* The task fails there, and never sees the rest. */
    for (size_t i = 0; i < json_array_size(self->records); i++) {
        json_t *shown = json_array_get(self->records, i);
        const cv_record *record = self->batch->records[i];
        if (record->fate == CVH_LIVE && wanted) {
            json_t *view = view_of(self, record, stage, form);
            self->bytes[i] += sample_size_of(view);
            json_array_append_new(json_object_get(shown, "stages"), view);
        } else if (record->fate != CVH_LIVE && member_is(shown, "fate", "passed")) {
            note_departure(self, i, stage);
        }
        total += RECORD_BYTES + self->bytes[i];
        if (total > SAMPLE_MAX_BYTES) {
            keep_first(self, i);
            self->full = true;
        }
    }
}

static struct tapping *begin_one(const struct chain *chain, const cv_batch *batch, const char *id,
                                 json_t *tap) {
    size_t count = MIN(batch->record_count, (size_t)member_integer(tap, "count"));
    struct tapping *self = cv_alloc(1, sizeof *self);
    *self = (struct tapping){.chain = chain,
                             .batch = batch,
                             .tap = json_incref(tap),
                             .id = cv_strdup(cv_cstr(id)),
                             .exhibitor = exhibitor_new((size_t)member_integer(tap, "value_bytes"),
                                                        member_flag(tap, "schemas")),
                             .records = json_array(),
                             .bytes = cv_alloc(count, sizeof *self->bytes)};
    int64_t now = clock_wall_ms();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(self->records,
                              json_pack("{sisIsosssnsns[]}", "task", chain->unit->number, "time",
                                        now, "origin", exhibit_position(batch->records[i]->origin),
                                        "fate", "passed", "at", "error", "stages"));
    look(self, "read", FORM_RAW, true);
    if (!chain->decoders[0].instance)
        look(self, "decoded", FORM_VALUES, false);
    return self;
}

struct tapping *tap_begin(const struct chain *chain, const cv_batch *batch) {
    pthread_mutex_lock(&chain->unit->lock);
    json_t *taps = json_copy(chain->unit->taps), *tap;
    pthread_mutex_unlock(&chain->unit->lock);
    struct tapping *first = NULL;
    const char *id;
    json_object_foreach(taps, id, tap) {
        if (member_integer(tap, "count") > 0) {
            struct tapping *tapping = begin_one(chain, batch, id, tap);
            tapping->next = first;
            first = tapping;
        }
    }
    json_decref(taps);
    return first;
}

void tap_note(struct tapping *tapping, const struct stage *stage) {
    const struct chain *chain = tapping->chain;
    cv_str name = cv_cstr(stage->choice.prefix); /* Of a transform: "transforms.ALIAS." */
    for (struct tapping *each = tapping; each; each = each->next) {
        if (stage->action == ACTION_TRANSFORM)
            look(each, cv_str_copy(each->batch->arena, cv_str_of(name.data, name.size - 1)).data,
                 FORM_VALUES, true);
        else if (stage == &chain->decoders[CV_COUNT(chain->decoders) - 1])
            look(each, "decoded", FORM_VALUES, true);
        else if (stage == &chain->encoders[CV_COUNT(chain->encoders) - 1])
            look(each, "encoded", FORM_ENCODED, true);
    }
}

static void send_records(struct tapping *self) {
    int64_t count = (int64_t)json_array_size(self->records);
    json_object_update_new(
        self->tap,
        json_pack("{sIsI}", "count", self->full ? 0 : member_integer(self->tap, "count") - count,
                  "bytes",
                  member_integer(self->tap, "bytes") + (int64_t)sample_size_of(self->records)));
    struct unit *unit = self->chain->unit;
    link_send(unit->link, unit_message(unit, "sample",
                                       json_pack("{sssOsb}", "tap", self->id, "records",
                                                 self->records, "full", self->full)));
}

void tap_end(struct tapping *tapping, bool passed) {
    for (struct tapping *next; tapping; tapping = next) {
        next = tapping->next;
        if (passed)
            send_records(tapping);
        exhibitor_free(tapping->exhibitor);
        json_decref(tapping->records);
        json_decref(tapping->tap);
        free(tapping->bytes);
        free(tapping->id);
        free(tapping);
    }
}
