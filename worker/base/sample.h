/* sample.h - records for a person to look at, bounded in count and in bytes. */
#ifndef WORKER_BASE_SAMPLE_H
#define WORKER_BASE_SAMPLE_H

#include <jansson.h>
#include <stdbool.h>

enum { SAMPLE_MAX_BYTES = 4 << 20 };

struct sample { /* Start it with an empty array and `most`. */
    json_t *records;
    size_t most, bytes;
    const char *limit; /* "count" or "bytes", once it takes no more. */
};

static inline size_t sample_size_of(const json_t *json) {
    return json_dumpb(json, NULL, 0, JSON_COMPACT);
}

/* False when there was no room. There is always room for the first. */
static inline bool sample_add(struct sample *sample, json_t *record) {
    if (sample->limit)
        return false;
    sample->bytes += sample_size_of(record);
    if (sample->bytes > SAMPLE_MAX_BYTES && json_array_size(sample->records) > 0) {
        sample->limit = "bytes";
        return false;
    }
    json_array_append(sample->records, record);
    if (json_array_size(sample->records) >= sample->most)
        sample->limit = "count";
    return true;
}

#endif
