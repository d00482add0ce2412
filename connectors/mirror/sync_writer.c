/* sync_writer.c - decides which records get an offset sync, and produces them. */
#include "connectors/mirror/sync_writer.h"

#include "connectors/mirror/cluster.h"
#include "connectors/mirror/names.h"
#include <stdlib.h>

/* Beyond MOST_UNDER_WAY, each partition keeps only its latest sync. */
enum { MOST_UNDER_WAY = 2000, CLOSE_TIMEOUT_MS = 1500 };

struct partition {
    cv_str key;
    struct offsets latest;
    int64_t synced; /* The downstream offset of the last sync that was due; -1 before the first. */
    enum { SENT, UNSENT, OWED } state; /* Of `latest`. */
};

struct sync_writer {
    cv_task *task;
    cv_client *client;
    rd_kafka_t *kafka;
    rd_kafka_topic_t *topic;
    rd_kafka_queue_t *failures;
    rd_kafka_resp_err_t reported;
    int64_t lag_max;
    struct partition *partitions;
    size_t count;
    bool owes;
};

struct sync_writer *sync_writer_open(cv_task *task, const struct settings *settings,
                                     cv_error *err) {
    cv_client_options options =
        client_options(task, settings->syncs_cluster, CV_PRODUCER, "offset-syncs");
    cv_config *properties = cv_config_new();
    cv_config_set(properties, "linger.ms", "100");
    cv_config_set(properties, "enabled_events", "1"); /* RD_KAFKA_EVENT_DR */
    cv_config_set(properties, "delivery.report.only.error", "true");
    options.properties = properties;
    cv_client *client = cv_client_open(task, &options, err);
    cv_config_free(properties);
    if (!client)
        return NULL;
    rd_kafka_t *kafka = cv_client_handle(client);
    rd_kafka_topic_t *topic =
        rd_kafka_topic_new(kafka, name_of_syncs(settings, cv_task_arena(task)).data, NULL);
    if (!topic) {
        cv_fail(err, CV_ERR_CONFIG, "could not open the offset sync topic: %s",
                rd_kafka_err2str(rd_kafka_last_error()));
        cv_client_close(client);
        return NULL;
    }
    struct sync_writer *self = cv_alloc(1, sizeof *self);
    *self = (struct sync_writer){.task = task,
                                 .client = client,
                                 .kafka = kafka,
                                 .topic = topic,
                                 .failures = rd_kafka_queue_get_main(kafka),
                                 .lag_max = settings->offset_lag_max};
    return self;
}

void sync_writer_add(struct sync_writer *self, cv_str topic, int32_t partition) {
    self->partitions = cv_realloc(self->partitions, self->count + 1, sizeof *self->partitions);
    self->partitions[self->count++] = (struct partition){
        .key = wire_sync_key(topic, partition, cv_task_arena(self->task)), .synced = -1};
}

static void report(struct sync_writer *self, rd_kafka_resp_err_t code) {
    if (code != self->reported)
        cv_log(
            self->task, CV_LOG_WARN,
            "could not write offset syncs to topic \"%s\", so checkpoints will lag: %s. Let the connector's user create and write it, or change offset-syncs.topic.location.",
            rd_kafka_topic_name(self->topic), rd_kafka_err2str(code));
    self->reported = code;
}

static void send_latest(struct sync_writer *self, struct partition *partition) {
    if (rd_kafka_outq_len(self->kafka) >= MOST_UNDER_WAY) {
        partition->state = OWED;
        self->owes = true;
        return;
    }
    char value[SYNC_VALUE_SIZE];
    wire_sync_value(partition->latest, value);
    if (rd_kafka_produce(self->topic, 0, RD_KAFKA_MSG_F_COPY, value, sizeof value,
                         partition->key.data, partition->key.size, NULL) != 0)
        report(self, rd_kafka_last_error());
    partition->state = SENT;
}

void sync_writer_note(struct sync_writer *self, size_t number, struct offsets offsets) {
    struct partition *partition = &self->partitions[number];
    bool due = partition->synced < 0 || offsets.downstream - partition->synced > self->lag_max ||
               offsets.upstream != partition->latest.upstream + 1 ||
               offsets.downstream < partition->latest.downstream;
    partition->latest = offsets;
    if (due)
        partition->synced = offsets.downstream;
    if (partition->state == OWED)
        return;
    partition->state = UNSENT;
    if (due)
        send_latest(self, partition);
}

void sync_writer_tend(struct sync_writer *self, bool all) {
    for (rd_kafka_event_t *event; (event = rd_kafka_queue_poll(self->failures, 0));) {
        const rd_kafka_message_t *failed = rd_kafka_event_message_next(event);
        if (failed)
            report(self, failed->err);
        rd_kafka_event_destroy(event);
    }
    if (!all && (!self->owes || rd_kafka_outq_len(self->kafka) >= MOST_UNDER_WAY))
        return;
    self->owes = false;
    for (struct partition *each = self->partitions; each < self->partitions + self->count; each++)
        if (each->state == OWED || (all && each->state == UNSENT))
            send_latest(self, each);
}

void sync_writer_close(struct sync_writer *self) {
    if (!self)
        return;
    enum { SLICE_MS = 100 };
    int64_t deadline = cv_clock_ms() + CLOSE_TIMEOUT_MS;
    do
        sync_writer_tend(self, true);
    while ((rd_kafka_flush(self->kafka, SLICE_MS) || self->owes) && cv_clock_ms() < deadline);
    rd_kafka_queue_destroy(self->failures);
    rd_kafka_topic_destroy(self->topic);
    cv_client_close(self->client);
    free(self->partitions);
    free(self);
}
