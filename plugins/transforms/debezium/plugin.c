/* plugin.c - registers Debezium's transforms, and holds their few shared functions. */
#include "debezium.h"

cv_schema widen_schema(cv_arena *arena, const cv_schema *schema, size_t extra) {
    cv_schema draft = *schema;
    cv_field *fields = cv_arena_zero(arena, schema->field_count + extra, sizeof *fields);
    for (size_t i = 0; i < schema->field_count; i++)
        fields[i] = schema->fields[i];
    draft.fields = fields;
    draft.default_value = cv_null();
    return draft;
}

void add_field(cv_schema *draft, cv_str name, const cv_schema *schema) {
    ((cv_field *)draft->fields)[draft->field_count++] = (cv_field){name, schema};
}

cv_value *widen_value(cv_arena *arena, cv_value value, size_t extra) {
    cv_value *fields = cv_values_new(arena, value.size + extra);
    for (size_t i = 0; i < value.size; i++)
        fields[i] = value.as.items[i];
    return fields;
}

const cv_schema *keep_schema(struct step *step, cv_cache *table, cv_str key, const cv_schema *draft,
                             cv_error *err) {
    const cv_schema *schema = step_intern(step, draft, err);
    if (schema)
        cv_cache_put(table, key, (void *)schema);
    step->plan_count++;
    return schema;
}

CV_EXPORT_PLUGINS(&unwrap_transform.plugin, &table_router_transform.plugin,
                  &topic_router_transform.plugin, &outbox_transform.plugin)
