/* plugin.c - Select: filters and reshapes values with SQL expressions. */
#include "output.h"

struct select {
    struct step step;
    cv_str select, where;
    struct query query;
    struct engine *engine;
    bool reshapes, reads_key, has_begun;
};

struct plan {
    const struct place *places;
    struct output *output; /* NULL without a schema, or when the value stays as it is. */
};

static const cv_setting settings[] = {
    {CV_BIND("select", struct select, select), .fallback = "*", .non_empty = true,
     .importance = CV_HIGH,
     .doc = "The fields of the new value, as in SQL: `CAST(id AS TEXT) AS id, total * 100 AS "
            "cents`. `*` stands for all that it has."},
    {CV_BIND("where", struct select, where), .fallback = "", .importance = CV_HIGH,
     .doc = "A condition, as in SQL. Records that do not meet it are dropped."},
};

static void release_query(void *query) { query_free(query); }

static cv_status prepare(void *state, cv_error *err) {
    struct select *self = state;
    struct step *step = state;
    struct query *query = &self->query;
    cv_arena_defer(step->arena, release_query, query);
    if (query_read_select(query, step->arena, self->select, err) != CV_OK)
        return step_blame(step, "select", err);
    if (query_read_where(query, step->arena, self->where, err) != CV_OK)
        return step_blame(step, "where", err);
    self->reshapes = QUERY_COUNT(query, items, struct item) > 1 ||
                     QUERY_ARRAY(query, items, struct item)->kind != ITEM_ALL;
    self->reads_key = columns_may_read(query, PART_KEY);
    self->engine = engine_new(metadata_new(step), query, err);
    return self->engine ? CV_OK : err->status;
}

static const struct plan *find_plan(struct select *self, const cv_record *record, cv_error *err) {
    struct step *step = &self->step;
    const cv_schema *value = cv_record_value(record)->schema;
    const cv_schema *key =
        self->reads_key ? metadata_read(self->engine->metadata, record, PART_KEY).schema : NULL;
    const uint64_t ids[] = {value ? value->id : UINT64_MAX, key ? key->id : UINT64_MAX};
    struct plan *plan = cv_cache_get(step->text_plans, cv_str_of(ids, sizeof ids));
    if (plan)
        return plan;
    plan = cv_arena_zero(step->plan_arena, 1, sizeof *plan);
    plan->places = columns_locate(self->engine, record, err);
    if (!plan->places)
        return NULL;
    if (value && self->reshapes) {
        plan->output = output_plan(self->engine, plan->places, value, err);
        if (!plan->output)
            return NULL;
    }
    step_keep_plan(step, cv_str_of(ids, sizeof ids), plan);
    return plan;
}

/* Without a schema, a misspelt name cannot be told from a field that this record lacks. */
static void note_absences(struct select *self) {
    const struct column *columns = QUERY_ARRAY(&self->query, columns, struct column);
    for (size_t i = 0; i < QUERY_COUNT(&self->query, columns, struct column); i++)
        if (!self->engine->row[i].present && !columns[i].is_alias)
            cv_log(
                self->step.task, CV_LOG_WARN,
                "the first record has no field %.*s, which counts as null wherever it is absent.",
                CV_STR_ARG(columns[i].token->source));
}

static cv_status change(void *state, cv_record *record, const cv_datum *datum, cv_error *err) {
    struct select *self = state;
    if (datum->value.type == CV_NULL) /* Dropping a tombstone would lose a delete. */
        return CV_OK;
    const struct plan *plan = find_plan(self, record, err);
    if (!plan)
        return cv_wrap(err, "could not apply %sselect and where", cv_task_prefix(self->step.task));
    columns_read(self->engine, plan->places, record);
    if (!self->has_begun)
        note_absences(self);
    self->has_begun = true;
    bool passes;
    if (engine_test(self->engine, &passes, err) != CV_OK)
        return step_explain(&self->step, cv_cstr(NULL), "where", err);
    if (!passes)
        cv_record_drop(record);
    if (!passes || !self->reshapes)
        return CV_OK;
    if (engine_project(self->engine, err) != CV_OK ||
        (plan->output ? output_struct(self->engine, plan->output, record, err)
                      : output_map(self->engine, record, err)) != CV_OK)
        return step_explain(&self->step, cv_cstr(NULL), "select", err);
    return CV_OK;
}

static STEP_PLUGIN(select_transform, select, false, settings, prepare, change,
                   .name = "culvert.transforms.Select", .version = CV_VERSION);
CV_EXPORT_PLUGINS(&select_transform.plugin)
