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

static const struct letter_header *copy_headers(cv_arena *arena, const cv_record *record) {
    struct letter_header *headers = cv_arena_alloc(arena, record->header_count * sizeof *headers);
    for (size_t i = 0; i < record->header_count; i++)
        headers[i] = (struct letter_header){cv_str_copy(arena, record->headers[i].name),
                                            cv_str_copy(arena, record->headers[i].datum.bytes)};
    return headers;
}

void parcel_add(struct parcel *parcel, struct destination *destination, const cv_record *record) {
    if (parcel->count == parcel->capacity) {
        parcel->arena = parcel->arena ? parcel->arena : cv_arena_new();
        parcel->capacity = parcel->capacity ? parcel->capacity * 2 : 16;
        parcel->letters = cv_realloc(parcel->letters, parcel->capacity, sizeof *parcel->letters);
    }
    /* Field by field, since an initializer compiles to `rep stos`, which is slow to start. */
    struct letter *letter = &parcel->letters[parcel->count++];
    letter->destination = destination;
    letter->token = record->token;
    letter->offset = CV_NONE;
    letter->error = 0;
    letter->settled = !destination;
    if (!destination) {
        letter->partition = CV_NONE;
        letter->size = 0;
        return;
    }
    letter->partition = record->partition;
    letter->timestamp = record->timestamp;
    letter->size = (uint32_t)parcel_size_of(record);
    parcel->bytes += letter->size;
    letter->header_count = record->header_count;
    letter->headers = record->header_count > 0 ? copy_headers(parcel->arena, record) : NULL;
    letter->key = cv_str_copy(parcel->arena, record->key.bytes);
    letter->value = cv_str_copy(parcel->arena, record->value.bytes);
}
