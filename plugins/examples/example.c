/* example.c - a source connector, a transform and a partitioner, to copy from. To use them all:
 *
 *     name=numbers
 *     connector.class=CounterSource
 *     topic=numbers
 *     limit=10
 *     transforms=region
 *     transforms.region.type=TopicPrefix
 *     transforms.region.prefix=eu.
 *     producer.override.partitioner.class=RangePartitioner
 *     partitioner.width=5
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
        cv_record_set_key(record, cv_schema_of(CV_INT64), cv_int64(self->next));
        cv_record_set_value(record, cv_schema_of(CV_INT64), cv_int64(self->next++));
        cv_record_set_position(record, self->next); /* Stored only once Kafka has the record. */
    }
    if (self->next >= self->limit)
        cv_task_set_caught_up(task); /* So that --once need not wait for more. */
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

/* RangePartitioner keeps neighbouring keys together: with a width of 100, the keys 0 to 99 go to
 * the first partition, 100 to 199 to the second, and so on round the topic. */

struct ranges {
    int64_t width;
};

static const cv_setting ranges_settings[] = {
    {CV_BIND("width", struct ranges, width), .fallback = "100", .min = "1",
     .doc = "How many keys in a row share a partition."},
};

static cv_status ranges_place(void *state, cv_task *task, const cv_placement *placements,
                              size_t count, cv_error *err) {
    const struct ranges *self = state;
    for (size_t i = 0; i < count; i++) {
        cv_record *record = placements[i].record;
        cv_str key = cv_record_key(record)->bytes; /* As the converter wrote it. */
        int64_t number;
        if (cv_str_to_int64(key, &number) && number >= 0)
            cv_record_set_partition(
                record, (int32_t)(number / self->width % placements[i].partition_count));
        else if (key.data) /* A record without a key is left to the producer. */
            cv_record_reject(record, "its key is not a number from 0 up");
    }
    return CV_OK;
}

static const cv_partitioner ranges = {
    .plugin = {.abi = CV_ABI(partitioner),
               .name = "RangePartitioner",
               .version = "1.0.0",
               .settings = CV_SETTINGS(ranges_settings),
               .state_size = sizeof(struct ranges)},
    .place = ranges_place,
};

CV_EXPORT_PLUGINS(&counter.plugin, &prefixer.plugin, &ranges.plugin)
