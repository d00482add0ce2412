/* step.h - what the bundled transforms share: their descriptors, the loop over a batch, and the
 * store of compiled plans. A transform supplies two functions, `prepare` and `change`. */
#ifndef TRANSFORMS_STEP_H
#define TRANSFORMS_STEP_H

#include <culvert/cast.h>
#include <culvert/plugin.h>

enum { SYNTAX_V1, SYNTAX_V2 };

/* The first member of every transform's state. */
struct step {
    bool null_to_default; /* replace.null.with.default */
    int32_t syntax;       /* field.syntax.version */
    cv_task *task;
    bool key;            /* It works on keys, not on values. */
    cv_arena *arena;     /* Lasts as long as the step. */
    const char *refused; /* The setting that `prepare` found wrong. */
    cv_buffer text;      /* Room to put a text together. */

    cv_arena *batch_arena;
    uint64_t batch_number; /* From 1. */

    /* Plans are dropped all at once, between batches, when they grow too many or too large. */
    cv_arena *plan_arena;
    cv_cache *schema_plans, *text_plans;
    size_t plan_count;
};

struct step_form {
    bool key;
    size_t state_size;
    /* Digests the bound settings, for validation as well as for a start. May be NULL. */
    cv_status (*prepare)(void *state, cv_error *err);
    /* Changes one record, of which `datum` is the key or the value. A DATA error rejects it. */
    cv_status (*change)(void *state, cv_record *record, const cv_datum *datum, cv_error *err);
};

cv_status step_validate(const void *state, cv_task *task, cv_error *err);
cv_status step_start(void *state, cv_task *task, cv_error *err);
cv_status step_apply(void *state, cv_task *task, cv_batch *batch, cv_error *err);
void step_stop(void *state, cv_task *task);
/* What step_apply does first, for a transform that has a loop of its own. */
void step_begin(struct step *step, cv_batch *batch);

/* In `prepare`: blames a setting for the error in `err`, or for a new one. */
cv_status step_blame(struct step *step, const char *setting, cv_error *err);
cv_status step_refuse(struct step *step, const char *setting, cv_error *err, const char *format,
                      ...) CV_PRINTF(4, 5);
/* In `change`: puts the field, if it is not null, and the setting before the error in `err`. */
cv_status step_explain(const struct step *step, cv_str field, const char *setting, cv_error *err);
/* Fails unless the datum has fields: it is a struct, or a map without a schema. */
cv_status step_need_fields(const cv_schema *schema, cv_value value, cv_error *err);

/* The key or the value, whichever the step works on. */
static inline const cv_datum *step_datum(const struct step *step, const cv_record *record) {
    return step->key ? cv_record_key(record) : cv_record_value(record);
}
void step_set(const struct step *step, cv_record *record, const cv_schema *schema, cv_value value);
/* Empties the room for a text, and returns it. */
static inline cv_buffer *step_text(struct step *step) {
    step->text.size = 0;
    return &step->text;
}
/* What that room holds, as a string in the batch. */
cv_value step_take_text(struct step *step);
/* cv_cast, with a new string in the batch. */
static inline cv_status convert_value(struct step *step, cv_type type, cv_value *value,
                                      cv_error *err) {
    return cv_cast(step->batch_arena, &step->text, type, value, err);
}

/* Builds a plan in `step->plan_arena`, or returns NULL with an error. */
typedef const void *step_compile_fn(void *state, const cv_schema *schema, cv_error *err);
/* The plan for a schema, which is compiled when it is new, and may borrow from it. */
const void *step_plan(struct step *step, const cv_schema *schema, step_compile_fn *compile,
                      cv_error *err);
/* Keeps a plan under a text, for cv_cache_get(step->text_plans, text) to find. */
void step_keep_plan(struct step *step, cv_str text, const void *plan);
/* Interns a schema for as long as the plans last. */
const cv_schema *step_intern(struct step *step, const cv_schema *draft, cv_error *err);
/* A table that `arena` frees, and that never forgets. */
cv_cache *step_table_new(cv_arena *arena);

/* What a null in a field with this schema is read as. */
static inline cv_value step_null_value(const struct step *step, const cv_schema *schema) {
    return step->null_to_default || !schema->optional ? schema->default_value : cv_null();
}

/* clang-format off */
#define STEP_NULL_SETTING                                                                          \
    {CV_BIND("replace.null.with.default", struct step, null_to_default), .fallback = "false",      \
     .importance = CV_MEDIUM,                                                                      \
     .doc = "Whether a null in an optional field becomes that field's default. Java's default "    \
            "is true, which turns a database NULL into a value."}
#define STEP_SYNTAX_SETTING                                                                        \
    {CV_BIND("field.syntax.version", struct step, syntax), .fallback = "V1",                       \
     .choices = CV_CHOICES("V1", "V2"), .importance = CV_HIGH,                                     \
     .doc = "With V1 a name means a top-level field. With V2 it is a path such as address.city, "  \
            "in which backticks quote a name that has dots."}

#define STEP_PACKAGE "org.apache.kafka.connect.transforms."

/* Defines the descriptor `symbol`, whose state is `struct id`. Its name, version and aliases follow
 * as designated initializers. */
#define STEP_PLUGIN(symbol, id, key, table, prepare, change, ...)                                  \
    const cv_transform symbol = {                                                                  \
        .plugin = {.abi = CV_ABI(transform), __VA_ARGS__, .settings = CV_SETTINGS(table),          \
                   .state_size = sizeof(struct id), .validate = step_validate,                     \
                   .data = &(struct step_form){(key), sizeof(struct id), (prepare), (change)}},    \
        .start = step_start, .apply = step_apply, .stop = step_stop}
#define STEP_DESCRIPTOR(symbol, id, class, key, table, prepare, change)                            \
    STEP_PLUGIN(symbol, id, key, table, prepare, change, .name = (class),                          \
                .version = CV_KAFKA_VERSION, .aliases = CV_ALIASES(STEP_PACKAGE class))

/* One of Kafka's transforms, as id_transform; and one with two forms, as id_key and id_value. */
#define STEP_TRANSFORM(id, class, table, prepare, change)                                          \
    STEP_DESCRIPTOR(id##_transform, id, class, false, table, prepare, change)
#define STEP_KEY_AND_VALUE(id, class, table, prepare, change)                                      \
    STEP_DESCRIPTOR(id##_key, id, class "$Key", true, table, prepare, change);                     \
    STEP_DESCRIPTOR(id##_value, id, class "$Value", false, table, prepare, change)
/* clang-format on */

#endif
