/* debezium.h - what the transforms for Debezium's change events share. */
#ifndef TRANSFORMS_DEBEZIUM_H
#define TRANSFORMS_DEBEZIUM_H

#include "plugins/transforms/renamer.h"

#include <culvert/text.h>

extern const cv_transform unwrap_transform, table_router_transform, topic_router_transform,
    outbox_transform;

static inline bool is_envelope(const cv_schema *schema) {
    return schema && schema->type == CV_STRUCT && cv_str_ends_with(schema->name, ".Envelope");
}

/* The field at `index` of a struct; null when the struct is, or the index is -1. */
static inline cv_value field_at(cv_value value, ptrdiff_t index) {
    return value.type == CV_STRUCT && index >= 0 ? value.as.items[index] : cv_null();
}

/* A draft of the struct with room for `extra` more fields, which add_field fills. */
cv_schema widen_schema(cv_arena *arena, const cv_schema *schema, size_t extra);
void add_field(cv_schema *draft, cv_str name, const cv_schema *schema);
/* A copy of the struct's fields, with room for `extra` more. */
cv_value *widen_value(cv_arena *arena, cv_value value, size_t extra);

/* Interns a draft, and keeps it in a table that lasts as long as the plans. */
const cv_schema *keep_schema(struct step *step, cv_cache *table, cv_str key, const cv_schema *draft,
                             cv_error *err);

/* clang-format off */
#define DEBEZIUM_TRANSFORM(symbol, id, package, class, table, prepare, change)                     \
    const cv_transform symbol = {                                                                  \
        .plugin = {.abi = CV_ABI(transform), .name = (class), .version = CV_DEBEZIUM_VERSION,      \
                   .aliases = CV_ALIASES("io.debezium.transforms." package class),                 \
                   .settings = CV_SETTINGS(table), .state_size = sizeof(struct id),                \
                   .validate = step_validate,                                                      \
                   .data = &(struct step_form){false, sizeof(struct id), (prepare), (change)}},    \
        .start = step_start, .apply = step_apply, .stop = step_stop}
/* clang-format on */

#endif
