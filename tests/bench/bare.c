/* bare.c - a pipeline's reads and writes through librdkafka, with no framework and no
 * conversion. The benchmark also loads and reads its topics with it.
 *
 *   bare SERVERS FROM TO COUNT [SKIP]
 *
 * FROM and TO are file:PATH or topic:NAME. SKIP bytes are left off the start of each value, where
 * the pipeline writes less than it reads.
 *
 * When done it waits for its standard input to end, so that its CPU time can still be read. */
#include <librdkafka/rdkafka.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH = 2000, FILE_BUFFER = 1 << 20, PATIENCE_MS = 60000 };

/* A file, or else partition 0 of a topic. */
struct end {
    FILE *file;
    rd_kafka_t *kafka;
    rd_kafka_topic_t *topic;
    size_t skip;
};

static const char *const producer_settings[][2] = {
    {"enable.idempotence", "true"},
    {"linger.ms", "100"},
    {"queue.buffering.max.kbytes", "32768"},
    {"delivery.report.only.error", "true"},
    {NULL, NULL},
};
static const char *const consumer_settings[][2] = {
    {"check.crcs", "true"},
    {"queued.max.messages.kbytes", "4096"},
    {"fetch.queue.backoff.ms", "5"},
    {NULL, NULL},
};

static void require(int holds, const char *otherwise) {
    if (!holds) {
        fprintf(stderr, "bare: %s\n", otherwise);
        exit(1);
    }
}

static void on_failed_delivery(rd_kafka_t *kafka, const rd_kafka_message_t *message, void *opaque) {
    require(!message->err, rd_kafka_err2str(message->err));
}

static void end_open(struct end *end, const char *servers, const char *name, int writing) {
    if (strncmp(name, "file:", 5) == 0) {
        end->file = fopen(name + 5, writing ? "w" : "r");
        require(end->file != NULL, "could not open the file");
        static char buffers[2][FILE_BUFFER];
        setvbuf(end->file, buffers[writing], _IOFBF, FILE_BUFFER);
        return;
    }
    require(strncmp(name, "topic:", 6) == 0, "expected file:PATH or topic:NAME");
    char reason[512] = "";
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set(conf, "bootstrap.servers", servers, NULL, 0);
    for (const char *const(*s)[2] = writing ? producer_settings : consumer_settings; **s; s++)
        require(!rd_kafka_conf_set(conf, (*s)[0], (*s)[1], reason, sizeof reason), reason);
    if (writing)
        rd_kafka_conf_set_dr_msg_cb(conf, on_failed_delivery);
    end->kafka =
        rd_kafka_new(writing ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER, conf, reason, sizeof reason);
    require(end->kafka != NULL, reason);
    end->topic = rd_kafka_topic_new(end->kafka, name + 6, NULL);
}

static void put(struct end *to, char *value, size_t size) {
    value += to->skip;
    size -= to->skip;
    if (to->file) {
        fwrite_unlocked(value, 1, size, to->file);
        putc_unlocked('\n', to->file);
        return;
    }
    while (rd_kafka_produce(to->topic, 0, RD_KAFKA_MSG_F_COPY, value, size, NULL, 0, NULL) != 0) {
        require(rd_kafka_last_error() == RD_KAFKA_RESP_ERR__QUEUE_FULL, "could not produce");
        rd_kafka_poll(to->kafka, 10);
    }
}

static void copy_file(struct end *from, struct end *to, long count) {
    char *line = NULL;
    size_t capacity = 0;
    for (; count > 0; count--) {
        ssize_t size = getline(&line, &capacity, from->file);
        require(size > 0, "the file has too few lines");
        put(to, line, (size_t)size - 1);
    }
    free(line);
}

static void copy_topic(struct end *from, struct end *to, long count) {
    rd_kafka_message_t *messages[BATCH];
    rd_kafka_consume_start(from->topic, 0, RD_KAFKA_OFFSET_BEGINNING);
    while (count > 0) {
        size_t wanted = count < BATCH ? (size_t)count : BATCH;
        ssize_t got = rd_kafka_consume_batch(from->topic, 0, PATIENCE_MS, messages, wanted);
        require(got > 0, "the topic has too few records");
        for (ssize_t i = 0; i < got; i++) {
            require(!messages[i]->err, rd_kafka_err2str(messages[i]->err));
            put(to, messages[i]->payload, messages[i]->len);
            rd_kafka_message_destroy(messages[i]);
        }
        count -= got;
    }
}

int main(int argc, char **argv) {
    require(argc == 5 || argc == 6, "usage: bare SERVERS FROM TO COUNT [SKIP]");
    /* Otherwise malloc maps and unmaps every fetch buffer. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 128 << 20);
    static struct end from, to;
    end_open(&from, argv[1], argv[2], 0);
    end_open(&to, argv[1], argv[3], 1);
    to.skip = argc == 6 ? strtoul(argv[5], NULL, 10) : 0;
    (from.file ? copy_file : copy_topic)(&from, &to, strtol(argv[4], NULL, 10));
    require(to.file ? !ferror(to.file) && !fclose(to.file) : !rd_kafka_flush(to.kafka, PATIENCE_MS),
            "could not finish writing");
    while (getchar() != EOF)
        continue;
    return 0;
}
