/* parcel.h - encoded records on their way to Kafka. A parcel owns copies of their bytes. */
#ifndef WORKER_TASK_PARCEL_H
#define WORKER_TASK_PARCEL_H

#include "plugins/sdk/host.h"

struct destination;

struct letter_header {
    cv_str name, value;
};

struct letter {
    /* NULL for a record that is acknowledged but not sent, whose contents are not set. */
    struct destination *destination;
    cv_str key, value;
    const struct letter_header *headers;
    int64_t timestamp;
    uint64_t token;
    int64_t offset;    /* CV_NONE until it is delivered. */
    int32_t partition; /* The one asked for, and then the one that it went to. */
    uint32_t header_count;
    uint32_t size; /* The most that it takes in a request. */
    int16_t error; /* The rd_kafka_resp_err_t of the last try. */
    bool settled;  /* Delivered, or given up on. */
};

struct parcel {
    cv_arena *arena;
    struct letter *letters;
    size_t count, capacity, bytes;
};

/* Start a parcel zeroed. */
void parcel_free(struct parcel *parcel);
void parcel_reset(struct parcel *parcel);
/* The most that an encoded record takes in a request. */
size_t parcel_size_of(const cv_record *record);
/* Adds an encoded record; without a destination, only its token. */
void parcel_add(struct parcel *parcel, struct destination *destination, const cv_record *record);

#endif
