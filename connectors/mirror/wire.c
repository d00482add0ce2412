/* wire.c - writes and reads the records of the mirror's own topics. */
#include "connectors/mirror/wire.h"

#include <sys/param.h>

enum { VERSION = 0, NUMBERS_ROOM = 24 /* More than any record's numbers and lengths take. */ };

static char *put_number(char *at, int64_t number, int size) {
    while (size-- > 0)
        *at++ = (char)((uint64_t)number >> (8 * size));
    return at;
}

static char *put_string(char *at, cv_str text) {
    size_t size = MIN(text.size, INT16_MAX);
    at = put_number(at, (int64_t)size, 2);
    return size ? mempcpy(at, text.data, size) : at;
}

cv_str wire_sync_key(cv_str topic, int32_t partition, cv_arena *arena) {
    char *start = cv_arena_alloc(arena, NUMBERS_ROOM + topic.size);
    return cv_str_of(start, put_number(put_string(start, topic), partition, 4) - start);
}

void wire_sync_value(struct offsets sync, char value[SYNC_VALUE_SIZE]) {
    put_number(put_number(value, sync.upstream, 8), sync.downstream, 8);
}

cv_str wire_checkpoint_key(const struct checkpoint *checkpoint, cv_arena *arena) {
    char *start =
        cv_arena_alloc(arena, NUMBERS_ROOM + checkpoint->group.size + checkpoint->topic.size);
    char *at = put_string(put_string(start, checkpoint->group), checkpoint->topic);
    return cv_str_of(start, put_number(at, checkpoint->partition, 4) - start);
}

cv_str wire_checkpoint_value(const struct checkpoint *checkpoint, cv_arena *arena) {
    char *start = cv_arena_alloc(arena, NUMBERS_ROOM + checkpoint->metadata.size);
    char *at = put_number(start, VERSION, 2);
    wire_sync_value(checkpoint->offsets, at);
    return cv_str_of(start, put_string(at + SYNC_VALUE_SIZE, checkpoint->metadata) - start);
}

cv_str wire_heartbeat_key(cv_str source_alias, cv_str target_alias, cv_arena *arena) {
    char *start = cv_arena_alloc(arena, NUMBERS_ROOM + source_alias.size + target_alias.size);
    return cv_str_of(start, put_string(put_string(start, source_alias), target_alias) - start);
}

cv_str wire_heartbeat_value(int64_t time, cv_arena *arena) {
    char *start = cv_arena_alloc(arena, NUMBERS_ROOM);
    return cv_str_of(start, put_number(put_number(start, VERSION, 2), time, 8) - start);
}

/* Fails on a negative number too. */
static bool take_number(cv_str *rest, size_t size, int64_t *number) {
    if (rest->size < size || (uint8_t)rest->data[0] > INT8_MAX)
        return false;
    *number = 0;
    for (size_t i = 0; i < size; i++)
        *number = *number << 8 | (uint8_t)rest->data[i];
    *rest = cv_str_of(rest->data + size, rest->size - size);
    return true;
}

static bool take_string(cv_str *rest, cv_str *text) {
    int64_t size;
    if (!take_number(rest, 2, &size) || rest->size < (size_t)size)
        return false;
    *text = cv_str_of(rest->data, size);
    *rest = cv_str_of(rest->data + size, rest->size - size);
    return true;
}

/* No log reaches the highest offset, and a translation adds 1. */
static bool take_offsets(cv_str *rest, struct offsets *offsets) {
    return take_number(rest, 8, &offsets->upstream) && take_number(rest, 8, &offsets->downstream) &&
           offsets->downstream < INT64_MAX;
}

bool wire_read_sync(cv_str value, struct offsets *sync) {
    return take_offsets(&value, sync) && value.size == 0;
}

bool wire_read_checkpoint(cv_str key, cv_str value, struct checkpoint *checkpoint) {
    int64_t partition, version;
    if (!take_string(&key, &checkpoint->group) || !take_string(&key, &checkpoint->topic) ||
        !take_number(&key, 4, &partition) || !take_number(&value, 2, &version))
        return false;
    checkpoint->partition = (int32_t)partition;
    return version == VERSION && take_offsets(&value, &checkpoint->offsets) &&
           take_string(&value, &checkpoint->metadata) && key.size + value.size == 0;
}
