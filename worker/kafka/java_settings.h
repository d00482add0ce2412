/* java_settings.h - every setting of Java's clients, and what becomes of it. */
#ifndef WORKER_KAFKA_JAVA_SETTINGS_H
#define WORKER_KAFKA_JAVA_SETTINGS_H

#include <culvert/task.h>

#define PRODUCER_PACKAGE "org.apache.kafka.clients.producer."
#define ROUND_ROBIN_PARTITIONER PRODUCER_PACKAGE "RoundRobinPartitioner"
#define STICKY_PARTITIONER PRODUCER_PACKAGE "UniformStickyPartitioner"

enum {
    FOR_PRODUCER = 1 << CV_PRODUCER,
    FOR_CONSUMER = 1 << CV_CONSUMER,
    FOR_ADMIN = 1 << CV_ADMIN,
    FOR_ALL = FOR_PRODUCER | FOR_CONSUMER | FOR_ADMIN,
};

enum java_kind {
    JAVA_TEXT,
    JAVA_NUMBER,
    JAVA_BOOLEAN,
    JAVA_UNUSED,  /* Tunes machinery that librdkafka lacks; nobody would notice. */
    JAVA_IGNORED, /* Gets a warning, with `note` as the reason. */
    JAVA_REFUSED, /* With `note` as the hint. */
};

enum {
    JAVA_SECRET = 1 << 0,
    JAVA_CREDENTIAL = 1 << 1, /* Says or proves who the client is. */
    JAVA_STEERS = 1 << 2, /* Decides who gets to see credentials, or how well they are hidden. */
    JAVA_PATH = 1 << 3,
    JAVA_COMMAND = 1 << 4,
    JAVA_PLUGIN = 1 << 5, /* A connector's override may name a plugin: see config/routing.c. */
};

struct java_setting {
    const char *name;
    unsigned roles;
    enum java_kind kind;
    const char *property; /* librdkafka's name, when the value carries over by itself. */
    int64_t min, max;     /* A number is clamped to librdkafka's range. */
    const char *least;    /* The lowest number that Java accepts, if it is not 0. */
    const char *const *choices;
    unsigned flags;
    const char *note;
    /* Of an ignored or refused setting: the values, or classes without their package, that are
     * accepted all the same. */
    const char *const *harmless;
};

/* Ends with a row that has no name. */
extern const struct java_setting java_settings[];

/* NULL when the role has no such setting. */
const struct java_setting *java_setting_find(int role, const char *name);
/* Whether every item of a comma list is among `harmless`. */
bool java_setting_is_harmless(const struct java_setting *setting, const char *value);
/* A class name without its package. */
cv_str java_simple_name(cv_str name);

#endif
