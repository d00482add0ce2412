/* batch.c - fits a batch to its schemas. No record changes until the registry has answered, so that
 * the batch can be offered again after an outage. */
#include "apply_schema.h"

#include <stdlib.h>

struct item {
    struct stream *stream; /* NULL for a record that needs no fitting. */
    struct input input;
    cv_datum result;
    cv_error *fault; /* Why it is to be rejected. */
    bool misfit;     /* It was read, but did not fit the schema that its stream had then. */
    bool hopeless;   /* No wider schema helps, so it has no say in one. */
    bool reviewed;
};

struct work {
    struct apply_schema *self;
    cv_batch *batch;
    struct item *items;
    size_t count;
};

void stream_free(void *entry) {
    struct stream *stream = entry;
    cv_schema_release(stream->schema);
    free(stream->subject);
    free(stream);
}

/* Takes over the reference. */
static void stream_set(struct apply_schema *self, struct stream *stream, const cv_schema *schema) {
    cv_schema_hold(self->step.batch_arena, stream->schema); /* Records may still point to it. */
    cv_schema_release(stream->schema);
    stream->schema = schema;
}

/* Takes up the subject's newest version. An inferred schema keeps what it has learnt besides. */
static cv_status stream_refresh(struct apply_schema *self, struct stream *stream, cv_error *err) {
    const cv_schema *fetched;
    cv_status status = source_fetch(self, stream, &fetched, err);
    if (status != CV_OK || !fetched)
        return status;
    cv_schema_retain(fetched);
    if (self->infer)
        infer_absorb(&fetched, cv_schema_retain(stream->schema), false);
    stream_set(self, stream, fetched);
    return CV_OK;
}

static cv_str stream_name(struct apply_schema *self, cv_str topic) {
    static const char mark[] = "${topic}";
    if (!self->subject.data)
        return self->infer ? topic : cv_cstr("");
    cv_buffer *name = step_text(&self->step);
    const char *rest = self->subject.data;
    for (const char *found; (found = strstr(rest, mark)); rest = found + strlen(mark)) {
        cv_buffer_add(name, cv_str_of(rest, found - rest));
        cv_buffer_add(name, topic);
    }
    cv_buffer_add_cstr(name, rest);
    return cv_buffer_str(name);
}

static struct stream *stream_find(struct apply_schema *self, cv_str topic, cv_error *err) {
    cv_str name = stream_name(self, topic);
    struct stream *stream = cv_cache_get(self->streams, name);
    if (stream)
        return stream;
    name = cv_str_copy(self->step.batch_arena, name);
    stream = cv_alloc(1, sizeof *stream);
    stream->schema = cv_schema_retain(self->given);
    stream->subject = self->subject.data ? cv_strdup(name) : NULL;
    if (stream_refresh(self, stream, err) != CV_OK) {
        stream_free(stream);
        return NULL;
    }
    cv_cache_put(self->streams, name, stream);
    return stream;
}

static void keep_fault(struct apply_schema *self, struct item *item, const cv_error *err) {
    if (!item->fault)
        item->fault = cv_arena_alloc(self->step.batch_arena, sizeof *err);
    *item->fault = *err;
}

/* A record that has fitted an earlier schema keeps that result if it does not fit this one. */
static bool try_fit(struct apply_schema *self, struct item *item, const cv_schema *schema) {
    cv_value value;
    cv_error err;
    if (fit_input(self, schema, &item->input, &value, &err) != CV_OK) {
        if (!item->result.schema)
            keep_fault(self, item, &err);
        return false;
    }
    item->result = (cv_datum){.schema = schema, .value = value};
    item->fault = NULL;
    return true;
}

static bool has_own_types(const cv_datum *datum) {
    return datum->schema && datum->schema->type >= CV_ARRAY && !input_is_row(datum->schema);
}

static cv_status read_items(struct work *work, cv_error *err) {
    struct apply_schema *self = work->self;
    struct stream *stream = NULL;
    cv_str stream_topic = {0};
    for (size_t i = 0; i < work->count; i++) {
        struct item *item = &work->items[i];
        const cv_record *record = cv_batch_at(work->batch, i);
        const cv_datum *datum = step_datum(&self->step, record);
        if (datum->value.type == CV_NULL)
            continue;
        if (self->infer && has_own_types(datum)) {
            item->result = *datum;
            continue;
        }
        if (!stream || !cv_str_equal(cv_record_topic(record), stream_topic)) {
            stream_topic = cv_record_topic(record);
            stream = stream_find(self, stream_topic, err);
            if (!stream)
                return err->status;
        }
        if (input_read(self, datum, self->infer ? self->given : stream->schema, &item->input,
                       err) != CV_OK) {
            keep_fault(self, item, err);
            item->misfit = item->input.unnamed && !self->infer;
            item->stream = item->misfit ? stream : NULL;
        } else if (!item->input.no_data && item->input.value.type != CV_NULL) {
            item->stream = stream;
            item->misfit = !try_fit(self, item, stream->schema);
        }
    }
    return CV_OK;
}

static bool has_a_say(const struct item *item, const struct stream *stream) {
    return item->stream == stream && item->misfit && !item->hopeless;
}

/* The stream's schema, widened for these items: a reference that you own. */
static const cv_schema *widen(struct apply_schema *self, const struct stream *stream,
                              const struct item *items, size_t count) {
    const cv_schema *learnt = NULL, *schema = cv_schema_retain(stream->schema);
    for (const struct item *item = items; item < items + count; item++)
        if (has_a_say(item, stream))
            infer_absorb(&learnt, infer_describe(self, &item->input), item->input.cells);
    infer_absorb(&schema, infer_settle(learnt), false);
    cv_schema_release(learnt);
    return schema;
}

static void give_up_unless_fit(struct apply_schema *self, struct item *item,
                               const cv_schema *schema) {
    cv_error err;
    item->hopeless = fit_input(self, schema, &item->input, NULL, &err) != CV_OK;
    if (item->hopeless)
        keep_fault(self, item, &err);
}

/* A record that is rejected must leave no trace in the schema. So those go first that no widening
 * helps, and then those that disagree with earlier records of the batch. */
static const cv_schema *infer(struct work *work, const struct stream *stream) {
    struct apply_schema *self = work->self;
    struct item *end = work->items + work->count;
    for (struct item *item = work->items; item < end; item++) {
        if (!has_a_say(item, stream))
            continue;
        const cv_schema *alone = widen(self, stream, item, 1);
        give_up_unless_fit(self, item, alone);
        cv_schema_release(alone);
    }
    const cv_schema *schema = widen(self, stream, work->items, work->count);
    for (struct item *item = work->items; item < end; item++)
        if (has_a_say(item, stream))
            give_up_unless_fit(self, item, schema);
    cv_schema_release(schema);
    return widen(self, stream, work->items, work->count);
}

/* A row takes its columns' names from the schema, so a new version may make sense of it. */
static bool read_again(struct work *work, struct item *item) {
    struct apply_schema *self = work->self;
    const cv_record *record = cv_batch_at(work->batch, (size_t)(item - work->items));
    cv_error err;
    item->fault = NULL;
    if (input_read(self, step_datum(&self->step, record), item->stream->schema, &item->input,
                   &err) != CV_OK)
        keep_fault(self, item, &err);
    return !item->fault && !item->input.no_data;
}

/* Gives a stream's misfits a second chance. The whole batch then moves to the new schema. */
static cv_status review(struct work *work, struct stream *stream, cv_error *err) {
    struct apply_schema *self = work->self;
    if (stream_refresh(self, stream, err) != CV_OK)
        return err->status;
    if (self->infer)
        stream_set(self, stream, infer(work, stream));
    for (struct item *item = work->items; item < work->items + work->count; item++) {
        if (item->stream != stream)
            continue;
        item->reviewed = true;
        if (item->input.unnamed && !read_again(work, item))
            continue;
        if (!item->hopeless && item->result.schema != stream->schema)
            try_fit(self, item, stream->schema);
    }
    return CV_OK;
}

static void commit(struct apply_schema *self, cv_record *record, struct item *item) {
    if (item->fault) {
        step_explain(&self->step, cv_cstr(NULL), self->source, item->fault);
        if (item->input.other_order)
            cv_record_refuse(record, item->fault, false);
        else
            cv_record_fail(record, item->fault);
    } else if (item->input.no_data && !self->step.key) { /* As a null, it would delete a key. */
        cv_record_drop(record);
    } else {
        step_set(&self->step, record, item->result.schema, item->result.value);
    }
}

cv_status apply_schema_batch(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    struct apply_schema *self = state;
    step_begin(&self->step, batch);
    cv_cache_trim(self->streams);
    struct work work = {self, batch, NULL, cv_batch_count(batch)};
    work.items = cv_arena_zero(self->step.batch_arena, work.count, sizeof *work.items);
    cv_status status = read_items(&work, err);
    for (size_t i = 0; i < work.count && status == CV_OK; i++)
        if (work.items[i].misfit && !work.items[i].reviewed)
            status = review(&work, work.items[i].stream, err);
    for (size_t i = 0; i < work.count && status == CV_OK; i++)
        commit(self, cv_batch_at(batch, i), &work.items[i]);
    return status;
}
