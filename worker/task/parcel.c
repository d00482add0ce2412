/* parcel.c - copies records into a parcel. */
#include "worker/task/parcel.h"

#include <stdlib.h>

/* A record's lengths, deltas and attributes, and a header's two lengths, at their longest. */
#define RECORD_OVERHEAD 36
#define HEADER_OVERHEAD 10

void parcel_free(struct parcel *parcel) {
    cv_arena_free(parcel->arena);
    free(parcel->letters);
}

void parcel_reset(struct parcel *parcel) {
    if (parcel->arena)
        cv_arena_reset(parcel->arena);
    parcel->count = parcel->bytes = 0;
}

size_t parcel_size_of(const cv_record *record) {
    size_t size = RECORD_OVERHEAD + record->key.bytes.size + record->value.bytes.size;
    for (size_t i = 0; i < record->header_count; i++)
        size +=
            HEADER_OVERHEAD + record->headers[i].name.size + record->headers[i].datum.bytes.size;
    return size;
}

void parcel_add(struct parcel *parcel, struct destination *destination, const cv_record *record) {
    if (parcel->count == parcel->capacity) {
        parcel->arena = parcel->arena ? parcel->arena : cv_arena_new();
        parcel->capacity = parcel->capacity ? parcel->capacity * 2 : 16;
        parcel->letters = cv_realloc(parcel->letters, parcel->capacity, sizeof *parcel->letters);
    }
    struct letter *letter = &parcel->letters[parcel->count++];
    if (!destination) {
        *letter = (struct letter){
            .token = record->token, .offset = CV_NONE, .partition = CV_NONE, .settled = true};
        return;
    }
    struct letter_header *headers = NULL;
    if (record->header_count > 0)
        headers = cv_arena_alloc(parcel->arena, record->header_count * sizeof *headers);
    for (size_t i = 0; i < record->header_count; i++)
        headers[i] =
            (struct letter_header){cv_str_copy(parcel->arena, record->headers[i].name),
                                   cv_str_copy(parcel->arena, record->headers[i].datum.bytes)};
    *letter = (struct letter){
        .destination = destination,
        .key = cv_str_copy(parcel->arena, record->key.bytes),
        .value = cv_str_copy(parcel->arena, record->value.bytes),
        .headers = headers,
        .timestamp = record->timestamp,
        .token = record->token,
        .offset = CV_NONE,
        .partition = record->partition,
        .header_count = record->header_count,
        .size = (uint32_t)parcel_size_of(record),
    };
    parcel->bytes += letter->size;
}
