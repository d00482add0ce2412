/* source.c - culvert.TopicSource, which reads topics so that they can be re-encoded or reshaped. */
#include <culvert/kafka.h>
#include <culvert/plugin.h>
#include <stdio.h>

#define CONSUMER_PREFIX "source.consumer."

struct source {
    cv_list topics;
    cv_str topic, servers;
    cv_reader *reader;
    cv_task *task;
    int64_t task_count;
};

/* One of source.topics. */
struct input {
    const struct source *source;
    size_t index;
};

static const cv_setting settings[] = {
    {CV_BIND("source.topics", struct source, topics), .required = true, .non_empty = true,
     .importance = CV_HIGH, .doc = "The topics to read, from their earliest offsets."},
    {CV_BIND("topic", struct source, topic), .required = true, .non_empty = true,
     .importance = CV_HIGH, .doc = "The topic to write to."},
    {CV_BIND("source.bootstrap.servers", struct source, servers), .importance = CV_MEDIUM,
     .doc = "The cluster to read from. By default, the worker's."},
    {.name = "source.key.converter",
     .names_plugin = true,
     .importance = CV_HIGH,
     .doc = "Decodes the keys that are read. By default, the worker's key.converter."},
    {.name = "source.value.converter",
     .names_plugin = true,
     .importance = CV_HIGH,
     .doc = "Decodes the values that are read. By default, the worker's value.converter."},
    {.name = "source.header.converter",
     .names_plugin = true,
     .fallback = "org.apache.kafka.connect.storage.SimpleHeaderConverter",
     .doc = "Decodes the headers that are read."},
    {.name = "source.key.converter.", .doc = "Options of source.key.converter."},
    {.name = "source.value.converter.", .doc = "Options of source.value.converter."},
    {.name = "source.header.converter.", .doc = "Options of source.header.converter."},
    {.name = CONSUMER_PREFIX,
     .doc =
         "Java consumer settings, over the worker's. Here isolation.level defaults to read_committed, and auto.offset.reset to none, so that a stored offset that is out of range, or from a deleted topic of the same name, fails the task."},
};

static cv_reader *open_reader(const struct source *self, cv_task *task, cv_error *err) {
    cv_config *consumer = cv_config_subset(cv_task_config(task), CONSUMER_PREFIX);
    if (self->servers.size > 0)
        cv_config_set(consumer, "bootstrap.servers", self->servers.data);
    if (!cv_config_get(consumer, "auto.offset.reset"))
        cv_config_set(consumer, "auto.offset.reset", "none");
    cv_client_options options = {
        .purpose = "reader", .settings = consumer, .prefix = CONSUMER_PREFIX};
    cv_reader *reader = cv_reader_open(task, &options, 0, err);
    cv_config_free(consumer);
    return reader;
}

static cv_status source_validate(const void *state, cv_task *task, cv_error *err) {
    const struct source *self = state;
    const cv_config *config = cv_task_config(task);
    cv_config *consumer = cv_config_subset(config, CONSUMER_PREFIX);
    cv_client_check(
        task,
        &(cv_client_options){.role = CV_CONSUMER, .settings = consumer, .prefix = CONSUMER_PREFIX});
    cv_config_free(consumer);
    /* A transform may send the records elsewhere, and other servers may be another cluster. */
    bool may_leave = self->servers.size > 0 ||
                     cv_config_get(config, CONSUMER_PREFIX "bootstrap.servers") ||
                     cv_config_get(config, "producer.override.bootstrap.servers") ||
                     cv_cstr(cv_config_get(config, "transforms")).size > 0;
    for (size_t i = 0; i < self->topics.count; i++) {
        cv_str name = self->topics.items[i];
        if (!cv_topic_is_valid(name))
            cv_task_refuse(task, "source.topics", "\"%s\" is not a valid topic name", name.data);
        else if (cv_str_equal(name, self->topic) && !may_leave)
            cv_task_refuse(
                task, "topic",
                "\"%s\" is also in source.topics, so its records would be copied for ever",
                name.data);
    }
    return CV_OK;
}

/* A partition's task follows from its number alone, so a new one moves no other. */
static cv_status take_partition(void *context, int32_t number, cv_error *err) {
    const struct input *input = context;
    const struct source *self = input->source;
    if (((int64_t)input->index + number) % self->task_count != cv_task_number(self->task))
        return CV_OK;
    cv_str topic = self->topics.items[input->index];
    cv_value *pairs = cv_values_new(cv_task_arena(self->task), 4);
    pairs[0] = cv_string(cv_cstr("partition"));
    pairs[1] = cv_int64(number);
    pairs[2] = cv_string(cv_cstr("topic"));
    pairs[3] = cv_string(topic);
    cv_feed feed = {.topic = topic,
                    .partition = number,
                    .name = cv_container(CV_MAP, pairs, 2),
                    .to_topic = self->topic,
                    .to_partition = CV_NONE};
    return cv_reader_add(self->reader, &feed, err);
}

static cv_status source_start(void *state, cv_task *task, cv_error *err) {
    struct source *self = state;
    self->task = task;
    self->task_count = 1;
    cv_str_to_int64(cv_cstr(cv_config_get(cv_task_config(task), "tasks.max")), &self->task_count);
    if (cv_task_decode(task, "source.", err) != CV_OK ||
        !(self->reader = open_reader(self, task, err)))
        return err->status;
    struct input *inputs = cv_arena_zero(cv_task_arena(task), self->topics.count, sizeof *inputs);
    for (size_t i = 0; i < self->topics.count; i++) {
        inputs[i] = (struct input){self, i};
        cv_reader_follow(self->reader, self->topics.items[i], take_partition, &inputs[i]);
    }
    return CV_OK;
}

static cv_status source_begin_run(void *state, cv_task *task, bool once, cv_error *err) {
    cv_reader_begin_run(((struct source *)state)->reader, once);
    return CV_OK;
}

static cv_status source_poll(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    return cv_reader_poll(((struct source *)state)->reader, batch, err);
}

static void source_stop(void *state, cv_task *task) {
    cv_reader_close(((struct source *)state)->reader);
}

/* Each task picks its own partitions, and needs only to know how many tasks share them. */
static cv_status source_plan(void *state, cv_task *task, int max_tasks, cv_plan *plan,
                             cv_error *err) {
    char count[16];
    snprintf(count, sizeof count, "%d", max_tasks);
    for (int i = 0; i < max_tasks; i++)
        cv_config_set(cv_plan_add(plan), "tasks.max", count);
    return CV_OK;
}

static cv_status source_alter_offsets(cv_task *task, const cv_offset *offsets, size_t count,
                                      bool *managed, cv_error *err) {
    for (size_t i = 0; i < count; i++) {
        if (offsets[i].offset.type == CV_NULL) /* Anything may be removed. */
            continue;
        const cv_value *next = cv_map_get(offsets[i].offset, cv_cstr("offset"));
        if (!next || next->type != CV_INT64 || next->as.integer < 0) {
            cv_fail(err, CV_ERR_CONFIG,
                    "the offset has no \"offset\" that is an integer from 0 up");
            return cv_hint(err,
                           "Give it as {\"offset\": NEXT_TO_READ}, or as null to start again.");
        }
        const cv_value *topic = cv_map_get(offsets[i].partition, cv_cstr("topic"));
        const cv_value *number = cv_map_get(offsets[i].partition, cv_cstr("partition"));
        if (!topic || topic->type != CV_STRING || !number || number->type != CV_INT64 ||
            number->as.integer < 0 || offsets[i].partition.size != 2) {
            cv_fail(err, CV_ERR_CONFIG, "the partition does not name one partition of a topic");
            return cv_hint(err, "Give it as {\"topic\": NAME, \"partition\": NUMBER}.");
        }
    }
    *managed = true;
    return CV_OK;
}

static cv_status source_capabilities(cv_task *task, uint32_t *flags, cv_error *err) {
    *flags = CV_EXACTLY_ONCE | CV_OWN_TRANSACTIONS;
    return CV_OK;
}

static const cv_connector connector = {
    .abi = CV_ABI(connector),
    .task_class = "culvert.TopicSourceTask",
    .plan = source_plan,
    .alter_offsets = source_alter_offsets,
    .capabilities = source_capabilities,
};

static const cv_source topic_source = {
    .plugin = {.abi = CV_ABI(source),
               .name = "culvert.TopicSource",
               .version = CV_VERSION,
               .settings = CV_SETTINGS(settings),
               .state_size = sizeof(struct source),
               .validate = source_validate},
    .connector = &connector,
    .start = source_start,
    .poll = source_poll,
    .stop = source_stop,
    .begin_run = source_begin_run,
};
CV_EXPORT_PLUGINS(&topic_source.plugin)
