/* example.c - a source connector and a transform, to copy from. A connector that uses both:
 *
 *     name=numbers
 *     connector.class=CounterSource
 *     topic=numbers
 *     limit=10
 *     transforms=region
 *     transforms.region.type=TopicPrefix
 *     transforms.region.prefix=eu.
 */
#include <culvert/plugin.h>

/* CounterSource writes 0, 1, 2 and so on, and after a restart goes on where it stopped. */

/* The worker zeroes this state, and fills in the settings that are bound to it. */
struct counter {
    cv_str topic;
    int64_t limit, next;
};

static const cv_setting counter_settings[] = {
    {CV_BIND("topic", struct counter, topic), .required = true, .doc = "Topic to write to."},
    {CV_BIND("limit", struct counter, limit), .fallback = "100", .min = "1",
     .doc = "How many numbers to write in all."},
};

static cv_status counter_start(void *state, cv_task *task, cv_error *err) {
    struct counter *self = state;
    return cv_task_load_position(task, &self->next, err); /* Stays 0 on a first run. */
}

static cv_status counter_poll(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    struct counter *self = state;
    while (self->next < self->limit && !cv_batch_is_full(batch)) {
        cv_record *record = cv_batch_add(batch, self->topic);
        cv_record_set_value(record, cv_schema_of(CV_INT64), cv_int64(self->next++));
        cv_record_set_position(record, self->next); /* Stored only once Kafka has the record. */
    }
    return CV_OK; /* After an empty batch, the worker waits a little before it polls again. */
}

static const cv_source counter = {
    .plugin = {.abi = CV_ABI(source),
               .name = "CounterSource",
               .version = "1.0.0",
               .settings = CV_SETTINGS(counter_settings),
               .state_size = sizeof(struct counter)},
    .start = counter_start,
    .poll = counter_poll,
};

/* TopicPrefix puts a text before each record's topic. */

struct prefixer {
    cv_str prefix;
};

static const cv_setting prefixer_settings[] = {
    {CV_BIND("prefix", struct prefixer, prefix), .required = true, .doc = "Put before the topic."},
};

static cv_status prefixer_apply(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    const struct prefixer *self = state;
    for (size_t i = 0; i < cv_batch_count(batch); i++) {
        cv_record *record = cv_batch_at(batch, i);
        /* What is made in the batch's arena lasts as long as the record, and needs no free. */
        cv_str topic = cv_str_concat(cv_batch_arena(batch), self->prefix, cv_record_topic(record));
        if (cv_topic_is_valid(topic))
            cv_record_set_topic(record, topic);
        else /* This fails one record, under errors.tolerance. A returned error fails them all. */
            cv_record_reject(record, "prefix makes topic \"%.*s\" invalid", CV_STR_ARG(topic));
    }
    return CV_OK;
}

static const cv_transform prefixer = {
    .plugin = {.abi = CV_ABI(transform),
               .name = "TopicPrefix",
               .version = "1.0.0",
               .settings = CV_SETTINGS(prefixer_settings),
               .state_size = sizeof(struct prefixer)},
    .apply = prefixer_apply,
};

CV_EXPORT_PLUGINS(&counter.plugin, &prefixer.plugin)
