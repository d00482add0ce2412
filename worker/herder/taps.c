/* taps.c - the taps that are open on this worker, and the records that tasks send for them. */
#include "worker/herder/local.h"

#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include <inttypes.h>
#include <stdio.h>

#define MOST_TAPS 16

struct tap {
    LIST_ENTRY(tap) link;
    char id[24];
    const char *connector;
    json_t *request;
    struct sample *sample;
};

json_t *taps_for(struct herder *herder, const struct local *local, const struct slot *slot) {
    json_t *taps = json_object();
    struct tap *tap;
    pthread_mutex_lock(&herder->lock);
    LIST_FOREACH(tap, &herder->taps, link) {
        const json_t *task = json_object_get(tap->request, "task");
        if (strcmp(tap->connector, local->name) == 0 &&
            (task ? json_integer_value(task) == slot->number : slot->number != CV_NONE))
            json_object_set(taps, tap->id, tap->request);
    }
    pthread_mutex_unlock(&herder->lock);
    return taps;
}

void taps_share(struct herder *herder, struct local *local) {
    for (struct slot *slot = local->slots; slot < local->slots + local->slot_count; slot++)
        if (slot->number != CV_NONE && slot_is_live(slot))
            slot_order(herder, local, slot, "taps",
                       json_pack("{so}", "taps", taps_for(herder, local, slot)));
}

void taps_take(struct herder *herder, struct local *local, struct slot *slot, json_t *report) {
    const json_t *records = json_object_get(report, "records");
    struct tap *tap;
    pthread_mutex_lock(&herder->lock);
    LIST_FOREACH(tap, &herder->taps, link) {
        if (!member_is(report, "tap", tap->id))
            continue;
        for (size_t i = 0; i < json_array_size(records); i++)
            sample_add(tap->sample, json_array_get(records, i));
        if (member_flag(report, "full") && !tap->sample->limit)
            tap->sample->limit = "bytes";
    }
    pthread_cond_broadcast(&herder->changed);
    pthread_mutex_unlock(&herder->lock);
}

static bool open_tap(struct herder *herder, struct tap *tap) {
    size_t count = 0;
    struct tap *other;
    pthread_mutex_lock(&herder->lock);
    LIST_FOREACH(other, &herder->taps, link) { count++; }
    if (count < MOST_TAPS) {
        snprintf(tap->id, sizeof tap->id, "%" PRId64, ++herder->last_tap);
        LIST_INSERT_HEAD(&herder->taps, tap, link);
    }
    pthread_mutex_unlock(&herder->lock);
    return count < MOST_TAPS;
}

struct reply herder_tap(struct herder *herder, const char *name, json_t *request,
                        struct sample *sample) {
    struct tap tap = {.connector = name, .request = request, .sample = sample};
    if (!open_tap(herder, &tap))
        return reply_failure(OUTCOME_TOO_MANY,
                             "This worker has %d taps open, which is the limit. Try again shortly.",
                             MOST_TAPS);
    json_t *event = json_pack("{ssss}", "type", "taps", "connector", name);
    herder_post(herder, json_incref(event));
    int64_t deadline = clock_after(member_integer(request, "timeout_ms"));
    pthread_mutex_lock(&herder->lock);
    while (!sample->limit && !herder->stopped &&
           clock_await(&herder->changed, &herder->lock, deadline))
        ;
    LIST_REMOVE(&tap, link);
    pthread_mutex_unlock(&herder->lock);
    herder_post(herder, event);
    return reply_done(NULL);
}
