/* outbox.c - EventRouter: turns each insert into an outbox table into the message that it holds. */
#include "expand.h"

#include <strings.h>

enum { ON_UPDATE_WARN, ON_UPDATE_ERROR, ON_UPDATE_FATAL };
enum { IN_HEADER, IN_ENVELOPE, IN_PARTITION };
/* The columns that settings name. Those from TIME on need not be named. */
enum { ID, KEY, PAYLOAD, ROUTE, TIME, VERSION, ROLES };

#define PLACEMENTS "table.fields.additional.placement"

struct extra {
    cv_str column, name;
    int place;
};

struct outbox {
    struct step step;
    cv_str columns[ROLES];
    cv_list placements;
    int32_t ignores_missing, on_update;
    bool expands, sends_tombstones;
    struct renamer renamer;
    struct expander expander;
    struct extra *extras;
    size_t envelope_count; /* Of the extras. */
    uint64_t warned_batch;
};

#define BIND(key, field) CV_BIND(key, struct outbox, field)

static const cv_setting settings[] = {
    [ID] = {BIND("table.field.event.id", columns[ID]), .fallback = "id",
            .doc = "The column that becomes the header id."},
    [KEY] = {BIND("table.field.event.key", columns[KEY]), .fallback = "aggregateid",
             .doc = "The column that becomes the key."},
    [PAYLOAD] = {BIND("table.field.event.payload", columns[PAYLOAD]), .fallback = "payload",
                 .doc = "The column that becomes the value."},
    [ROUTE] = {BIND("route.by.field", columns[ROUTE]), .fallback = "aggregatetype",
               .doc = "The string column that chooses the topic."},
    [TIME] = {BIND("table.field.event.timestamp", columns[TIME]),
              .doc = "A timestamp column for the record's time. By default, the event's ts_ms."},
    [VERSION] = {BIND("table.field.event.schema.version", columns[VERSION]),
                 .doc = "An int32 column for the version of the envelope's schema."},
    {BIND("route.topic.regex", renamer.pattern), .fallback = "(?<routedByValue>.*)",
     .doc = "What the value of route.by.field must match to be changed."},
    {BIND("route.topic.replacement", renamer.replacement),
     .fallback = "outbox.event.${routedByValue}", .importance = CV_HIGH, .doc = "The topic."},
    {BIND("route.tombstone.on.empty.payload", sends_tombstones), .fallback = "false",
     .doc = "Sends a null or blank payload as a tombstone."},
    {BIND(PLACEMENTS, placements),
     .doc =
         "More columns, each as column:place or column:place:name. A place is header, partition, or envelope, which makes the value a struct with the payload in it."},
    {BIND("table.field.additional.missing", ignores_missing), .fallback = "error",
     .choices = CV_CHOICES("error", "ignore"), .doc = "What to do when the table lacks one."},
    {BIND("table.op.invalid.behavior", on_update), .fallback = "warn",
     .choices = CV_CHOICES("warn", "error", "fatal"),
     .doc = "An update is dropped with a warning, or with a logged error, or is an error."},
    {BIND("table.expand.json.payload", expands), .fallback = "false", .importance = CV_MEDIUM,
     .doc = "Turns a payload of JSON text into a struct."},
    {BIND("table.json.payload.null.behavior", expander.keeps_nulls), .fallback = "ignore",
     .choices = CV_CHOICES("ignore", "optional_bytes"), .doc = "What a null in it becomes."},
    {BIND("table.json.payload.empty.array.behavior", expander.keeps_empty_arrays),
     .fallback = "ignore", .choices = CV_CHOICES("ignore", "optional_string"),
     .doc = "What an empty array in it becomes."},
    {BIND("field.name.adjustment.mode", expander.field_names), .fallback = "none",
     .choices = CV_ADJUST_CHOICES, .doc = "Makes the names in it fit for Avro."},
    {.name = "table.field.event.type", .fallback = "type", .doc = "Has no effect, as in Debezium."},
};

static void json_free(void *json) { cv_json_free(json); }

static cv_status prepare(void *state, cv_error *err) {
    static const char *const places[] = {"header", "envelope", "partition"};
    struct outbox *self = state;
    cv_arena *arena = self->step.arena;
    self->extras = cv_arena_zero(arena, self->placements.count, sizeof *self->extras);
    for (size_t i = 0; i < self->placements.count; i++) {
        struct extra *extra = &self->extras[i];
        cv_str rest = self->placements.items[i], place = cv_cstr("");
        cv_str_split(&rest, ':', &extra->column);
        cv_str_split(&rest, ':', &place);
        extra->name = rest.size ? rest : extra->column;
        const char *word = cv_str_copy(arena, cv_str_trim(place)).data;
        while (extra->place <= IN_PARTITION && strcasecmp(word, places[extra->place]) != 0)
            extra->place++;
        if (extra->place > IN_PARTITION)
            return step_refuse(&self->step, PLACEMENTS, err,
                               "\"%s\" is not column:header, column:envelope or column:partition",
                               self->placements.items[i].data);
        self->envelope_count += extra->place == IN_ENVELOPE;
    }
    self->expander.json = cv_json_new(CV_JSON_INPUT_ORDER);
    cv_arena_defer(arena, json_free, self->expander.json);
    return renamer_prepare(&self->step, &self->renamer, "route.topic.regex",
                           "route.topic.replacement", err);
}

struct plan {
    const cv_schema *row; /* NULL for what is not a change event. */
    ptrdiff_t after, operation, time;
    ptrdiff_t columns[ROLES], *extras; /* -1 for none. */
    int64_t per_millisecond;
    cv_cache *envelopes; /* Their schemas, by payload, version and route. */
};

static int64_t units_per_millisecond(cv_str name) {
    return cv_str_is(name, "io.debezium.time.Timestamp") || cv_str_is(name, CV_TIMESTAMP_NAME) ? 1
           : cv_str_is(name, "io.debezium.time.MicroTimestamp") ? 1000
           : cv_str_is(name, "io.debezium.time.NanoTimestamp")  ? 1000000
                                                                : 0;
}

/* With CV_NULL it may have any type. */
static cv_status find_column(struct outbox *self, const cv_schema *row, cv_str name, cv_type type,
                             const char *setting, ptrdiff_t *index, cv_error *err) {
    if ((*index = cv_schema_find_field(row, name)) < 0)
        cv_fail(err, CV_ERR_DATA, "%.*s has no such column", CV_STR_ARG(row->name));
    else if (type != CV_NULL && row->fields[*index].schema->type != type)
        cv_fail(err, CV_ERR_DATA, "it is not %s", cv_describe_type(type, CV_PLAIN));
    else
        return CV_OK;
    return step_explain(&self->step, name, setting, err);
}

static cv_status find_columns(struct outbox *self, struct plan *plan, cv_error *err) {
    static const cv_type types[ROLES] = {
        [ROUTE] = CV_STRING, [TIME] = CV_INT64, [VERSION] = CV_INT32};
    for (int role = 0; role < ROLES; role++) {
        plan->columns[role] = -1;
        if ((role < TIME || self->columns[role].size > 0) &&
            find_column(self, plan->row, self->columns[role], types[role], settings[role].name,
                        &plan->columns[role], err) != CV_OK)
            return err->status;
    }
    plan->extras = cv_arena_zero(self->step.plan_arena, self->placements.count, sizeof(ptrdiff_t));
    for (size_t i = 0; i < self->placements.count; i++)
        if (find_column(self, plan->row, self->extras[i].column,
                        self->extras[i].place == IN_PARTITION ? CV_INT32 : CV_NULL, PLACEMENTS,
                        &plan->extras[i], err) != CV_OK &&
            !(self->ignores_missing && plan->extras[i] < 0))
            return err->status;
    if (plan->columns[TIME] < 0 || (plan->per_millisecond = units_per_millisecond(
                                        plan->row->fields[plan->columns[TIME]].schema->name)))
        return CV_OK;
    cv_fail(err, CV_ERR_DATA, "it is not a timestamp");
    return step_explain(&self->step, self->columns[TIME], settings[TIME].name, err);
}

static const void *compile(void *state, const cv_schema *schema, cv_error *err) {
    struct outbox *self = state;
    struct plan *plan = cv_arena_zero(self->step.plan_arena, 1, sizeof *plan);
    if (!is_envelope(schema))
        return plan;
    plan->after = cv_schema_find_field(schema, cv_cstr("after"));
    plan->operation = cv_schema_find_field(schema, cv_cstr("op"));
    plan->time = cv_schema_find_field(schema, cv_cstr("ts_ms"));
    plan->envelopes = step_table_new(self->step.plan_arena);
    plan->row = plan->after < 0 ? NULL : schema->fields[plan->after].schema;
    return !plan->row || find_columns(self, plan, err) == CV_OK ? plan : NULL;
}

static cv_datum column_at(const struct plan *plan, cv_value row, ptrdiff_t index) {
    return (cv_datum){.schema = plan->row->fields[index].schema, .value = field_at(row, index)};
}

/* It is named after the row's schema, with the route before the last part. */
static const cv_schema *envelope_schema(struct outbox *self, const struct plan *plan, cv_value row,
                                        const cv_schema *payload, cv_error *err) {
    cv_arena *arena = self->step.batch_arena;
    cv_str route = cv_value_str(field_at(row, plan->columns[ROUTE])), name = plan->row->name;
    cv_value version = field_at(row, plan->columns[VERSION]);
    uint64_t numbers[] = {payload->id, version.type, (uint64_t)version.as.integer};
    cv_str key = cv_str_concat(arena, cv_str_of(numbers, sizeof numbers), route);
    const cv_schema *schema = cv_cache_get(plan->envelopes, key);
    if (schema)
        return schema;
    size_t stem = name.size;
    while (stem > 0 && name.data[stem - 1] != '.')
        stem--;
    cv_schema draft = {.type = CV_STRUCT,
                       .name = cv_str_format(arena, "%.*s%.*s.%s", (int)stem, name.data,
                                             CV_STR_ARG(route), name.data ? name.data + stem : ""),
                       .has_version = version.type != CV_NULL,
                       .version = (int32_t)version.as.integer,
                       .fields = cv_arena_zero(arena, 1 + self->envelope_count, sizeof(cv_field))};
    add_field(&draft, cv_cstr("payload"), payload);
    for (size_t i = 0; i < self->placements.count; i++)
        if (self->extras[i].place == IN_ENVELOPE && plan->extras[i] >= 0)
            add_field(&draft, self->extras[i].name, plan->row->fields[plan->extras[i]].schema);
    return keep_schema(&self->step, plan->envelopes, key, &draft, err);
}

/* At most once for a batch. */
static void complain(struct outbox *self, int level, const char *what, const char *why) {
    if (self->warned_batch != self->step.batch_number)
        cv_log(self->step.task, level, "%s: %s", what, why);
    self->warned_batch = self->step.batch_number;
}

static cv_status set_value(struct outbox *self, const struct plan *plan, cv_record *record,
                           cv_value row, cv_error *err) {
    cv_datum payload = column_at(plan, row, plan->columns[PAYLOAD]);
    bool is_text = payload.value.type == CV_STRING;
    if (self->sends_tombstones && (payload.value.type == CV_NULL ||
                                   (is_text && !cv_str_trim(cv_value_str(payload.value)).size))) {
        cv_record_set_value(record, NULL, cv_null());
        return CV_OK;
    }
    if (self->expands && is_text &&
        expand(&self->step, &self->expander, self->columns[PAYLOAD], &payload, err) != CV_OK)
        complain(self, CV_LOG_WARN, "An outbox payload stays a string", err->message);
    if (self->envelope_count > 0) {
        cv_value *fields = cv_values_new(self->step.batch_arena, 1 + self->envelope_count);
        size_t count = 0;
        fields[count++] = payload.value;
        for (size_t i = 0; i < self->placements.count; i++)
            if (self->extras[i].place == IN_ENVELOPE && plan->extras[i] >= 0)
                fields[count++] = field_at(row, plan->extras[i]);
        payload.value = cv_container(CV_STRUCT, fields, count);
        if (!(payload.schema = envelope_schema(self, plan, row, payload.schema, err)))
            return step_explain(&self->step, (cv_str){0}, PLACEMENTS, err);
    }
    cv_record_set_value(record, payload.schema, payload.value);
    return CV_OK;
}

static cv_status on_insert(struct outbox *self, const struct plan *plan, cv_record *record,
                           cv_value envelope, cv_error *err) {
    cv_value row = field_at(envelope, plan->after), route = field_at(row, plan->columns[ROUTE]);
    if (route.type == CV_NULL || (route.size > 0 && route.as.data[0] == '\0')) {
        cv_fail(err, CV_ERR_DATA, "it is null, or starts with a NUL");
        return step_explain(&self->step, self->columns[ROUTE], settings[ROUTE].name, err);
    }
    const cv_str *topic = renamer_route(&self->step, &self->renamer, cv_value_str(route), err);
    if (!topic || set_value(self, plan, record, row, err) != CV_OK)
        return err->status;
    cv_datum key = column_at(plan, row, plan->columns[KEY]);
    cv_datum id = column_at(plan, row, plan->columns[ID]);
    cv_value own_time = field_at(row, plan->columns[TIME]), time = field_at(envelope, plan->time);
    cv_record_set_topic(record, *topic);
    cv_record_set_key(record, key.schema, key.value);
    cv_record_add_header(record, cv_cstr("id"), id.schema, id.value);
    cv_record_set_partition(record, CV_NONE);
    cv_record_set_timestamp(record, own_time.type != CV_NULL
                                        ? own_time.as.integer / plan->per_millisecond
                                    : time.type == CV_INT64 ? time.as.integer
                                                            : CV_NONE);
    for (size_t i = 0; i < self->placements.count; i++) {
        if (plan->extras[i] < 0)
            continue;
        cv_datum extra = column_at(plan, row, plan->extras[i]);
        if (self->extras[i].place == IN_HEADER)
            cv_record_add_header(record, self->extras[i].name, extra.schema, extra.value);
        else if (self->extras[i].place == IN_PARTITION && extra.value.type != CV_NULL)
            cv_record_set_partition(record, (int32_t)extra.value.as.integer);
    }
    return CV_OK;
}

static cv_status change(void *state, cv_record *record, const cv_datum *datum, cv_error *err) {
    struct outbox *self = state;
    cv_value envelope = datum->value;
    if (envelope.type == CV_NULL)
        cv_record_drop(record);
    if (envelope.type == CV_NULL || !datum->schema)
        return CV_OK;
    const struct plan *plan = step_plan(&self->step, datum->schema, compile, err);
    if (!plan || !plan->row)
        return plan ? CV_OK : err->status;
    bool is_update = cv_value_equal(field_at(envelope, plan->operation), cv_string(cv_cstr("u")));
    if (!is_update && field_at(envelope, plan->after).type != CV_NULL)
        return on_insert(self, plan, record, envelope, err);
    if (is_update && self->on_update == ON_UPDATE_FATAL)
        return cv_fail(err, CV_ERR_DATA,
                       "an outbox row was updated, and %stable.op.invalid.behavior is fatal",
                       cv_task_prefix(self->step.task));
    if (is_update)
        complain(self, self->on_update == ON_UPDATE_WARN ? CV_LOG_WARN : CV_LOG_ERROR,
                 "An update is dropped", "an outbox takes only inserts and deletes");
    cv_record_drop(record);
    return CV_OK;
}

DEBEZIUM_TRANSFORM(outbox_transform, outbox, "outbox.", "EventRouter", settings, prepare, change);
