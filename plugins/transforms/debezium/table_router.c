/* table_router.c - ByLogicalTableRouter, and ToLogicalTopicRouter as it is now called: sends the
 * changes of several tables to one topic, under that topic's schema names. */
#include "debezium.h"

struct table_router {
    struct step step;
    struct renamer topic, source;
    bool marks_keys;
    cv_str key_field;
    int32_t schema_names;
};

/* clang-format off */
#define ROUTER_SETTINGS(key_field_name) {                                                          \
    {CV_BIND("topic.regex", struct table_router, topic.pattern), .required = true,                 \
     .importance = CV_HIGH, .doc = "What a whole topic name must match to be changed."},           \
    {CV_BIND("topic.replacement", struct table_router, topic.replacement), .required = true,       \
     .importance = CV_HIGH, .doc = "The new name, in which $1 stands for a group."},               \
    {CV_BIND("key.enforce.uniqueness", struct table_router, marks_keys), .fallback = "true",       \
     .doc = "Adds the old topic to each key, so that rows of different tables stay apart."},       \
    {CV_BIND("key.field.name", struct table_router, key_field), .fallback = (key_field_name),      \
     .doc = "The name of that field."},                                                            \
    {CV_BIND("key.field.regex", struct table_router, source.pattern),                              \
     .doc = "If the old topic matches this, the field holds key.field.replacement instead."},      \
    {CV_BIND("key.field.replacement", struct table_router, source.replacement),                    \
     .doc = "In it $1 stands for a group of key.field.regex."},                                    \
    {CV_BIND("schema.name.adjustment.mode", struct table_router, schema_names),                    \
     .fallback = "none", .choices = CV_ADJUST_CHOICES,                                             \
     .doc = "Makes the new names of schemas fit for Avro."},                                       \
}
/* clang-format on */
static const cv_setting table_settings[] = ROUTER_SETTINGS("__dbz__physicalTableIdentifier");
static const cv_setting topic_settings[] = ROUTER_SETTINGS("__dbz__sourceIdentifier");

static cv_status prepare(void *state, cv_error *err) {
    struct table_router *self = state;
    if (renamer_prepare(&self->step, &self->topic, "topic.regex", "topic.replacement", err) !=
        CV_OK)
        return err->status;
    if (self->source.pattern.size == 0)
        return CV_OK;
    if (self->source.replacement.size == 0)
        return step_refuse(&self->step, "key.field.replacement", err,
                           "it is needed with key.field.regex");
    return renamer_prepare(&self->step, &self->source, "key.field.regex", "key.field.replacement",
                           err);
}

/* For one topic that records come from. */
struct route {
    cv_str topic; /* Empty when they stay. */
    cv_str source;
    cv_cache *keys, *values; /* New schemas by the ids of the old. */
};

static const struct route *find_route(struct table_router *self, cv_str topic, cv_error *err) {
    struct step *step = &self->step;
    struct route *route = cv_cache_get(step->text_plans, topic);
    if (route)
        return route;
    route = cv_arena_zero(step->plan_arena, 1, sizeof *route);
    if (renamer_apply(step, &self->topic, topic, &route->topic, err) != CV_OK ||
        (self->source.regex && renamer_apply(step, &self->source, topic, &route->source, err)))
        return NULL;
    if (!route->source.data)
        route->source = cv_str_copy(step->plan_arena, topic);
    route->keys = step_table_new(step->plan_arena);
    route->values = step_table_new(step->plan_arena);
    step_keep_plan(step, topic, route);
    return route;
}

static cv_schema renamed(struct table_router *self, const struct route *route,
                         const cv_schema *schema, const char *suffix) {
    cv_arena *arena = self->step.plan_arena;
    cv_schema draft = widen_schema(arena, schema, 1);
    draft.name = cv_adjust_name(arena, cv_str_concat(arena, route->topic, cv_cstr(suffix)),
                                self->schema_names, true);
    return draft;
}

static cv_str id_of(const cv_schema *schema) { return cv_str_of(&schema->id, sizeof schema->id); }

static cv_status change_key(struct table_router *self, const struct route *route, cv_record *record,
                            cv_error *err) {
    const cv_datum *key = cv_record_key(record);
    if (key->value.type == CV_NULL) {
        cv_record_set_key(record, NULL, cv_null());
        return CV_OK;
    }
    if (key->value.type != CV_STRUCT)
        return cv_fail(
            err, CV_ERR_DATA, "could not apply %stopic.regex: the key is %s, not a struct",
            cv_task_prefix(self->step.task), cv_describe_type(key->value.type, key->value.logical));
    const cv_schema *schema = cv_cache_get(route->keys, id_of(key->schema));
    if (!schema) {
        cv_schema draft = renamed(self, route, key->schema, ".Key");
        if (self->marks_keys)
            add_field(&draft, self->key_field, cv_schema_of(CV_STRING));
        if (!(schema = keep_schema(&self->step, route->keys, id_of(key->schema), &draft, err)))
            return cv_wrap(err, "could not apply %skey.field.name",
                           cv_task_prefix(self->step.task));
    }
    cv_value *fields = widen_value(self->step.batch_arena, key->value, 1);
    fields[key->value.size] = cv_string(route->source);
    cv_record_set_key(record, schema, cv_container(CV_STRUCT, fields, schema->field_count));
    return CV_OK;
}

static const cv_schema *rename_envelope(struct table_router *self, const struct route *route,
                                        const cv_schema *old, cv_error *err) {
    cv_schema draft = renamed(self, route, old, ".Envelope");
    for (cv_field *field = (cv_field *)draft.fields; field < draft.fields + draft.field_count;
         field++) {
        if (!cv_str_is(field->name, "before") && !cv_str_is(field->name, "after"))
            continue;
        cv_schema row = renamed(self, route, field->schema, ".Value");
        if (!(field->schema = step_intern(&self->step, &row, err)))
            return NULL;
    }
    return keep_schema(&self->step, route->values, id_of(old), &draft, err);
}

static cv_status change(void *state, cv_record *record, const cv_datum *datum, cv_error *err) {
    struct table_router *self = state;
    const struct route *route = find_route(self, cv_record_topic(record), err);
    if (!route || route->topic.size == 0)
        return route ? CV_OK : err->status;
    if (change_key(self, route, record, err) != CV_OK)
        return err->status;
    cv_record_set_topic(record, route->topic);
    if (datum->value.type == CV_NULL || !is_envelope(datum->schema))
        return CV_OK;
    const cv_schema *schema = cv_cache_get(route->values, id_of(datum->schema));
    if (!schema && !(schema = rename_envelope(self, route, datum->schema, err)))
        return err->status;
    cv_record_set_value(record, schema, datum->value);
    return CV_OK;
}

DEBEZIUM_TRANSFORM(table_router_transform, table_router, "", "ByLogicalTableRouter", table_settings,
                   prepare, change);
DEBEZIUM_TRANSFORM(topic_router_transform, table_router, "", "ToLogicalTopicRouter", topic_settings,
                   prepare, change);
