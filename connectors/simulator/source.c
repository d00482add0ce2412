/* source.c - SimulatorSourceConnector: made-up people at a set rate. */
#include "connectors/simulator/person.h"

#include <culvert/date_format.h>
#include <culvert/plugin.h>
#include <math.h>
#include <strings.h>
#include <sys/random.h>

#define PACKAGE "com.github.jcustenborder.kafka.connect.simulator."

enum { LONGEST_WAIT_MS = 60000 };

/* The key or the value. */
struct part {
    cv_str name;
    cv_list names;
    const cv_schema *schema;
    size_t *fields;
};

struct simulator {
    cv_str topic;
    double rate;
    int32_t batch_size;
    struct part key, value;

    uint64_t seed;
    double allowance; /* How many records may be sent now. */
    int64_t allowed_at;
    int64_t left_in_run; /* Negative outside one. */
};

#define BIND(key, field) CV_BIND(key, struct simulator, field)

static const cv_setting settings[] = {
    {BIND("topic", topic), .required = true, .non_empty = true, .importance = CV_HIGH,
     .doc = "The topic to write to."},
    {BIND("key.schema.fields", key.names), .required = true, .choices = person_fields,
     .importance = CV_HIGH, .doc = "The fields of the key, in order."},
    {BIND("value.schema.fields", value.names), .required = true, .choices = person_fields,
     .importance = CV_HIGH, .doc = "The fields of the value, which is about the same person."},
    {BIND("key.schema.name", key.name), .fallback = PACKAGE "PersonKey",
     .doc = "The name of the key's schema."},
    {BIND("value.schema.name", value.name), .fallback = PACKAGE "Person",
     .doc = "The name of the value's schema."},
    {BIND("rate.limit", rate), .fallback = "100", .importance = CV_MEDIUM,
     .doc = "Records a second, for each task."},
    {BIND("batch.size", batch_size), .fallback = "100", .min = "1",
     .doc = "The most records that one poll gives, and how many a run of --once sends."},
};

static cv_status simulator_validate(const void *state, cv_task *task, cv_error *err) {
    if (!(((const struct simulator *)state)->rate > 0))
        cv_task_refuse(task, "rate.limit", "It must be above 0");
    return CV_OK;
}

static cv_status plan_part(struct part *part, cv_arena *arena, cv_error *err) {
    size_t count = part->names.count;
    cv_field *fields = cv_arena_zero(arena, count, sizeof *fields);
    part->fields = cv_arena_zero(arena, count, sizeof *part->fields);
    for (size_t i = 0; i < count; i++) {
        size_t field = 0; /* The table has checked that it is one. */
        while (strcasecmp(person_fields[field], part->names.items[i].data) != 0)
            field++;
        part->fields[i] = field;
        fields[i] = (cv_field){cv_cstr(person_fields[field]), person_field_schema(field)};
    }
    cv_schema draft = {
        .type = CV_STRUCT, .name = part->name, .fields = fields, .field_count = count};
    part->schema = cv_schema_intern(&draft, err);
    return part->schema ? CV_OK : err->status;
}

static cv_status simulator_start(void *state, cv_task *task, cv_error *err) {
    struct simulator *self = state;
    if (getrandom(&self->seed, sizeof self->seed, 0) != sizeof self->seed)
        return cv_fail(err, CV_ERR_RETRY, "could not get a random seed");
    self->allowance = 1;
    self->allowed_at = cv_clock_ms();
    self->left_in_run = -1;
    if (plan_part(&self->key, cv_task_arena(task), err) != CV_OK)
        return cv_wrap(err, "key.schema.fields");
    if (plan_part(&self->value, cv_task_arena(task), err) != CV_OK)
        return cv_wrap(err, "value.schema.fields");
    return CV_OK;
}

static cv_status simulator_begin_run(void *state, cv_task *task, bool once, cv_error *err) {
    struct simulator *self = state;
    self->left_in_run = self->batch_size;
    return CV_OK;
}

static cv_value make_part(const struct part *part, struct person person, cv_arena *arena) {
    cv_value *items = cv_values_new(arena, part->names.count);
    for (size_t i = 0; i < part->names.count; i++)
        items[i] = person_field(person, part->fields[i], arena);
    return cv_container(CV_STRUCT, items, part->names.count);
}

static cv_status simulator_poll(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    struct simulator *self = state;
    int64_t now = cv_clock_ms(), today = cv_instant_day(cv_now_ms());
    /* After a pause, no more than a second's worth is made up for. */
    double earned =
        now > self->allowed_at ? (double)(now - self->allowed_at) * self->rate / 1000 : 0;
    self->allowance = fmin(self->allowance + earned, fmax(self->rate, 1));
    self->allowed_at = now;
    cv_arena *arena = cv_batch_arena(batch);
    cv_value none = cv_container(CV_MAP, cv_values_new(arena, 0), 0);
    while (self->allowance >= 1 && self->left_in_run != 0 && !cv_batch_is_full(batch) &&
           cv_batch_count(batch) < (size_t)self->batch_size) {
        struct person person = {self->seed++, today};
        cv_record *record = cv_batch_add(batch, self->topic);
        cv_record_set_key(record, self->key.schema, make_part(&self->key, person, arena));
        cv_record_set_value(record, self->value.schema, make_part(&self->value, person, arena));
        cv_record_set_offset(record, none, none);
        self->allowance--;
        self->left_in_run -= self->left_in_run > 0;
    }
    if (self->left_in_run == 0)
        cv_task_set_caught_up(task);
    else if (cv_batch_count(batch) == 0)
        cv_task_wait(task, -1,
                     (int)fmin(ceil((1 - self->allowance) * 1000 / self->rate), LONGEST_WAIT_MS));
    return CV_OK;
}

static void simulator_stop(void *state, cv_task *task) {
    struct simulator *self = state;
    cv_schema_release(self->key.schema);
    cv_schema_release(self->value.schema);
}

static cv_status simulator_plan(void *state, cv_task *task, int max_tasks, cv_plan *plan,
                                cv_error *err) {
    for (int i = 0; i < max_tasks; i++)
        cv_plan_add(plan);
    return CV_OK;
}

static const cv_connector connector = {
    .abi = CV_ABI(connector),
    .task_class = PACKAGE "SimulatorSourceTask",
    .plan = simulator_plan,
};

static const cv_source simulator = {
    .plugin = {.abi = CV_ABI(source),
               .name = "SimulatorSourceConnector",
               .version = CV_VERSION,
               .aliases = CV_ALIASES(PACKAGE "SimulatorSourceConnector"),
               .settings = CV_SETTINGS(settings),
               .state_size = sizeof(struct simulator),
               .validate = simulator_validate},
    .connector = &connector,
    .start = simulator_start,
    .poll = simulator_poll,
    .stop = simulator_stop,
    .begin_run = simulator_begin_run,
};
CV_EXPORT_PLUGINS(&simulator.plugin)
