/* step.c - the life cycle, the plan store and the messages that all transforms share. */
#include "step.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_PLANS = 1024, MAX_PLAN_BYTES = 4 << 20 };

static void table_free(void *table) { cv_cache_free(table); }

cv_cache *step_table_new(cv_arena *arena) {
    cv_cache *table = cv_cache_new(1, NULL);
    cv_arena_defer(arena, table_free, table);
    return table;
}

static void forget_plans(struct step *step) {
    cv_arena_reset(step->plan_arena);
    step->schema_plans = step_table_new(step->plan_arena);
    step->text_plans = step_table_new(step->plan_arena);
    step->plan_count = 0;
}

const void *step_plan(struct step *step, const cv_schema *schema, step_compile_fn *compile,
                      cv_error *err) {
    const void *plan = cv_cache_get_id(step->schema_plans, schema->id);
    if (plan)
        return plan;
    plan = compile(step, schema, err);
    if (plan) {
        cv_schema_hold(step->plan_arena, schema);
        cv_cache_put_id(step->schema_plans, schema->id, (void *)plan);
        step->plan_count++;
    }
    return plan;
}

void step_keep_plan(struct step *step, cv_str text, const void *plan) {
    cv_cache_put(step->text_plans, text, (void *)plan);
    step->plan_count++;
}

const cv_schema *step_intern(struct step *step, const cv_schema *draft, cv_error *err) {
    const cv_schema *schema = cv_schema_intern(draft, err);
    cv_schema_hold(step->plan_arena, schema);
    cv_schema_release(schema);
    return schema;
}

cv_status step_start(void *state, cv_task *task, cv_error *err) {
    struct step *step = state;
    const struct step_form *form = cv_task_data(task);
    step->task = task;
    step->key = form->key;
    step->arena = cv_arena_new();
    step->plan_arena = cv_arena_new();
    forget_plans(step);
    return form->prepare ? form->prepare(state, err) : CV_OK;
}

void step_stop(void *state, cv_task *task) {
    struct step *step = state;
    cv_buffer_free(&step->text);
    cv_arena_free(step->plan_arena);
    cv_arena_free(step->arena);
}

/* Validation is a start on a copy of the state, so that the two cannot disagree. */
cv_status step_validate(const void *state, cv_task *task, cv_error *err) {
    const struct step_form *form = cv_task_data(task);
    struct step *trial = memcpy(cv_alloc(1, form->state_size), state, form->state_size);
    cv_status status = step_start(trial, task, err);
    if (status != CV_OK && trial->refused) {
        cv_task_refuse(task, trial->refused, "%s%s%s", err->message, err->hint[0] ? ". " : "",
                       err->hint);
        status = CV_OK;
    }
    step_stop(trial, task);
    free(trial);
    return status;
}

void step_begin(struct step *step, cv_batch *batch) {
    if (step->plan_count > MAX_PLANS || cv_arena_used(step->plan_arena) > MAX_PLAN_BYTES)
        forget_plans(step);
    step->batch_arena = cv_batch_arena(batch);
    step->batch_number++;
}

cv_status step_apply(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    const struct step_form *form = cv_task_data(task);
    step_begin(state, batch);
    for (size_t i = 0, count = cv_batch_count(batch); i < count; i++) {
        cv_record *record = cv_batch_at(batch, i);
        cv_status status = form->change(state, record, step_datum(state, record), err);
        if (status == CV_ERR_DATA)
            cv_record_fail(record, err);
        else if (status != CV_OK)
            return status;
    }
    return CV_OK;
}

void step_set(const struct step *step, cv_record *record, const cv_schema *schema, cv_value value) {
    if (step->key)
        cv_record_set_key(record, schema, value);
    else
        cv_record_set_value(record, schema, value);
}

cv_value step_take_text(struct step *step) {
    return cv_string(cv_str_copy(step->batch_arena, cv_buffer_str(&step->text)));
}

cv_status step_blame(struct step *step, const char *setting, cv_error *err) {
    step->refused = setting;
    return err->status = CV_ERR_CONFIG;
}

cv_status step_refuse(struct step *step, const char *setting, cv_error *err, const char *format,
                      ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    err->hint[0] = '\0';
    return step_blame(step, setting, err);
}

cv_status step_explain(const struct step *step, cv_str field, const char *setting, cv_error *err) {
    const char *prefix = cv_task_prefix(step->task);
    const char *part = step->key ? "key" : "value";
    if (!field.data)
        return cv_wrap(err, "could not apply %s%s to the %s", prefix, setting, part);
    return cv_wrap(err, "could not apply %s%s to field \"%.*s\" of the %s", prefix, setting,
                   CV_STR_ARG(field), part);
}

cv_status step_need_fields(const cv_schema *schema, cv_value value, cv_error *err) {
    if (schema ? schema->type == CV_STRUCT : value.type == CV_MAP)
        return CV_OK;
    cv_type type = schema ? schema->type : value.type;
    cv_fail(err, CV_ERR_DATA, "it is %s, not %s",
            cv_describe_type(type, schema ? schema->logical : value.logical),
            schema ? "a struct" : "a map");
    if (type == CV_STRING || type == CV_BYTES)
        cv_hint(
            err,
            "If it holds JSON or delimited text, read it with a converter for that format, or with culvert.transforms.ApplySchema.");
    return CV_ERR_DATA;
}
