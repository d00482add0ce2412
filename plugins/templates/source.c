/* A source connector. It writes numbered greetings, and after a restart goes on where it was. */
#include <culvert/plugin.h>

/* The worker zeroes this state, and fills in the settings that are bound to it. */
struct greeter {
    cv_str topic;
    int64_t count, sent;
};

static const cv_setting settings[] = {
    {CV_BIND("topic", struct greeter, topic), .required = true, .doc = "Topic to write to."},
    {CV_BIND("count", struct greeter, count), .fallback = "100", .min = "1",
     .doc = "How many greetings to write in all."},
};

/* Connect to your system here. If it is down: return cv_fail(err, CV_ERR_RETRY, "why"). */
static cv_status greeter_start(void *state, cv_task *task, cv_error *err) {
    struct greeter *self = state;
    return cv_task_load_position(task, &self->sent, err); /* Stays 0 on a first run. */
}

/* Add what there is, and return. With nothing to add, return all the same: you are polled again. */
static cv_status greeter_poll(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    struct greeter *self = state;
    while (self->sent < self->count && !cv_batch_is_full(batch)) {
        /* What is made in the batch's arena lasts as long as the record, and needs no free. */
        cv_str text = cv_str_format(cv_batch_arena(batch), "hello %lld", (long long)++self->sent);
        cv_record *record = cv_batch_add(batch, self->topic);
        cv_record_set_value(record, cv_schema_of(CV_STRING), cv_string(text));
        cv_record_set_position(record, self->sent); /* Stored only once Kafka has the record. */
    }
    if (self->sent >= self->count)
        cv_task_set_caught_up(task);
    return CV_OK;
}

static const cv_source greeter = {
    .plugin = {.abi = CV_ABI(source),
               .name = "PluginName",
               .version = "0.1.0",
               .settings = CV_SETTINGS(settings),
               .state_size = sizeof(struct greeter)},
    .start = greeter_start,
    .poll = greeter_poll,
};

CV_EXPORT_PLUGINS(&greeter.plugin)
