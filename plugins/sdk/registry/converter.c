/* converter.c - a registry converter's pass over a batch, and its caches of plans. */
#include "converter.h"
#include <stdlib.h>

#define KEPT_OUTPUT (1 << 20) /* A larger buffer is given back after its batch. */

/* Why a plan could not be made. It is remembered for one batch only: every record in that batch was
 * written before the registry was asked, but a later one may have a schema that is new since. */
struct failure {
    cv_str message, hint;
};

static void plan_free(void *plan) { cv_arena_free(((struct plan *)plan)->arena); }

static void drop_caches(struct serde *self) {
    cv_cache_free(self->writing.cache);
    cv_cache_free(self->reading.cache);
    cv_cache_free(self->associations);
}

static void new_caches(struct serde *self) {
    size_t size = self->settings.cache_size;
    self->writing = (struct plans){.cache = cv_cache_new(size, plan_free)};
    self->reading = (struct plans){.cache = cv_cache_new(size, plan_free)};
    self->associations = cv_cache_new(size, free);
    self->planned_at = time(NULL);
}

static void begin_batch(struct serde *self, struct plans *plans) {
    const struct serde_settings *set = &self->settings;
    if (set->latest_ttl_s >= 0 && (set->use_latest || set->use_metadata.count > 0) &&
        time(NULL) - self->planned_at >= set->latest_ttl_s) {
        drop_caches(self);
        new_caches(self);
    }
    cv_cache_trim(plans->cache);
    cv_cache_trim(self->associations);
    plans->last = NULL;
}

static cv_status end_batch(struct serde *self, cv_status status) {
    cv_cache_free(self->failures);
    self->failures = NULL;
    if (status != CV_OK) { /* During an outage, "no association" may have been a proxy's 404. */
        cv_cache_free(self->associations);
        self->associations = cv_cache_new(self->settings.cache_size, free);
    }
    if (self->out.capacity > KEPT_OUTPUT) {
        cv_buffer_free(&self->out);
        self->out = (cv_buffer){0};
    }
    return status;
}

/* What a plan is found and made by. */
struct request {
    struct plans *plans;
    cv_arena *batch_arena;
    cv_str topic, key;
    const cv_schema *schema; /* For writing. */
};

static struct plan *make_plan(struct serde *self, const struct request *request, cv_str lookup,
                              cv_error *err) {
    struct failure *failure = self->failures ? cv_cache_get(self->failures, lookup) : NULL;
    if (failure) {
        cv_fail(err, CV_ERR_DATA, "%s", failure->message.data);
        cv_hint(err, "%s", failure->hint.data);
        return NULL;
    }
    cv_arena *arena = cv_arena_new();
    struct plan *plan = cv_arena_alloc(arena, sizeof *plan);
    *plan = (struct plan){arena, cv_str_format(arena, "%.*s", CV_STR_ARG(request->topic)),
                          .key = cv_str_copy(arena, request->key)};
    cv_status status = request->plans == &self->writing
                           ? plan_writing(self, request->schema, plan, err)
                           : plan_reading(self, plan, err);
    if (status == CV_OK) {
        cv_cache_put(request->plans->cache, lookup, plan);
        return plan;
    }
    cv_arena_free(arena);
    failure = cv_arena_alloc(request->batch_arena, sizeof *failure);
    failure->message = cv_str_copy(request->batch_arena, cv_cstr(err->message));
    failure->hint = cv_str_copy(request->batch_arena, cv_cstr(err->hint));
    if (!self->failures)
        self->failures = cv_cache_new(self->settings.cache_size, NULL);
    cv_cache_put(self->failures, lookup, failure);
    return NULL;
}

static struct plan *find_plan(struct serde *self, const struct request *request, cv_error *err) {
    struct plan *plan = request->plans->last;
    if (plan && cv_name_equal(plan->key, request->key) &&
        cv_name_equal(plan->topic, request->topic))
        return plan;
    self->lookup.size = 0;
    cv_buffer_add(&self->lookup, request->key); /* It tells its own length. */
    cv_buffer_add(&self->lookup, request->topic);
    cv_str lookup = cv_buffer_str(&self->lookup);
    plan = cv_cache_get(request->plans->cache, lookup);
    if (!plan)
        plan = make_plan(self, request, lookup, err);
    request->plans->last = plan;
    return plan;
}

/* Readers prefer an id header to the prefix, so one left from the record's source must go. */
static void set_id_header(const struct serde *self, cv_record *record, cv_str frame) {
    size_t count;
    cv_record_headers(record, &count);
    for (size_t i = count; i-- > 0;)
        if (cv_str_equal(cv_record_headers(record, &count)[i].name, self->id_header))
            cv_record_remove_header(record, i);
    if (self->id_to_header)
        cv_record_add_header(record, self->id_header, cv_schema_of(CV_BYTES), cv_bytes(frame))
            ->datum.bytes = frame;
}

static cv_status encode_one(struct serde *self, cv_arena *arena, const cv_slot *slot,
                            cv_error *err) {
    const cv_serde_format *format = self->format;
    cv_datum *datum = slot->datum;
    if (datum->value.type == CV_NULL &&
        (!format->is_tombstone || format->is_tombstone(self->state, datum->schema))) {
        datum->bytes = cv_cstr(NULL);
        return CV_OK;
    }
    uint64_t id = datum->schema ? datum->schema->id + 1 : 0;
    struct request request = {&self->writing, arena, slot->topic, cv_str_of(&id, sizeof id),
                              datum->schema};
    const struct plan *plan = find_plan(self, &request, err);
    if (!plan)
        return err->status;
    self->out.size = 0;
    if (!self->id_to_header)
        cv_buffer_add(&self->out, plan->frame);
    if (format->encode(self->state, plan->format_plan, datum->value, &self->out, err) != CV_OK)
        return err->status;
    datum->bytes = cv_str_copy(arena, cv_buffer_str(&self->out));
    set_id_header(self, slot->record,
                  self->id_to_header ? cv_str_copy(arena, plan->frame) : plan->frame);
    return CV_OK;
}

/* The value of the record's last id header; null if there is none. */
static cv_str get_id_header(const struct serde *self, const cv_record *record) {
    size_t count;
    const cv_header *headers = cv_record_headers(record, &count);
    while (count-- > 0)
        if (cv_str_equal(headers[count].name, self->id_header))
            return headers[count].datum.bytes;
    return cv_cstr(NULL);
}

/* Parts a record into its frame, wherever that is, and its body. */
static cv_status split_frame(const struct serde *self, const cv_slot *slot, cv_str *frame,
                             cv_str *body, cv_error *err) {
    *body = slot->datum->bytes;
    *frame = cv_cstr(NULL);
    if (self->id_place == ID_IN_SETTINGS)
        return CV_OK;
    if (self->id_place == ID_ANYWHERE)
        *frame = get_id_header(self, slot->record);
    bool in_header = frame->data != NULL;
    if (!in_header)
        *frame = *body;
    struct frame unused;
    if (frame_read(*frame, self->format->indexed, NULL, &unused, &frame->size, err) != CV_OK) {
        if (in_header)
            return cv_wrap(err, "header %s", self->id_header.data);
        return cv_hint(err, "Use the converter that matches the producer%s.",
                       self->format->unframed
                           ? "; for data without framing, give schema.file in place of a registry"
                           : "");
    }
    if (!in_header)
        *body = cv_str_of(body->data + frame->size, body->size - frame->size);
    return CV_OK;
}

static cv_status decode_one(struct serde *self, cv_arena *arena, const cv_slot *slot,
                            cv_error *err) {
    cv_datum *datum = slot->datum;
    if (!datum->bytes.data) {
        *datum = (cv_datum){0};
        return CV_OK;
    }
    struct request request = {&self->reading, arena, .topic = slot->topic};
    cv_str body;
    if (split_frame(self, slot, &request.key, &body, err) != CV_OK)
        return err->status;
    const struct plan *plan = find_plan(self, &request, err);
    if (!plan)
        return err->status;
    return self->format->decode(self->state, plan->format_plan, body, arena, datum, err);
}

typedef cv_status convert_fn(struct serde *, cv_arena *, const cv_slot *, cv_error *);

static inline cv_status convert_all(struct serde *self, convert_fn *convert, cv_arena *arena,
                                    const cv_slot *slots, size_t count, cv_error *err) {
    for (size_t i = 0; i < count; i++) {
        cv_status status = convert(self, arena, &slots[i], err);
        if (status == CV_ERR_DATA)
            cv_record_fail(slots[i].record, err);
        else if (status != CV_OK)
            return status;
    }
    return CV_OK;
}

static cv_status serde_encode(void *state, cv_task *task, cv_arena *arena, const cv_slot *slots,
                              size_t count, cv_error *err) {
    struct serde *self = state;
    begin_batch(self, &self->writing);
    return end_batch(self, convert_all(self, encode_one, arena, slots, count, err));
}

static cv_status serde_decode(void *state, cv_task *task, cv_arena *arena, const cv_slot *slots,
                              size_t count, cv_error *err) {
    struct serde *self = state;
    begin_batch(self, &self->reading);
    return end_batch(self, convert_all(self, decode_one, arena, slots, count, err));
}

static cv_status serde_start(void *state, cv_task *task, cv_error *err) {
    struct serde *self = state;
    self->format = cv_task_data(task);
    self->task = task;
    new_caches(self);
    return serde_configure(self, err);
}

static void serde_stop(void *state, cv_task *task) {
    struct serde *self = state;
    drop_caches(self);
    cv_sr_free(self->client);
    cv_buffer_free(&self->lookup);
    cv_buffer_free(&self->out);
    if (self->format->stop)
        self->format->stop(self->state);
}

cv_status cv_serde_register(cv_registry *registry, const cv_serde_format *format, cv_error *err) {
    cv_converter converter = {format->plugin, CV_KEY | CV_VALUE, serde_start,
                              serde_encode,   serde_decode,      serde_stop};
    converter.plugin.abi = (cv_abi)CV_ABI(converter);
    converter.plugin.settings = serde_settings(format);
    converter.plugin.state_size += sizeof(struct serde);
    converter.plugin.data = (void *)format;
    converter.plugin.validate = serde_validate;
    return cv_register(registry, &converter.plugin, err);
}
