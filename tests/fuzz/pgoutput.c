/* pgoutput.c - reads the input as a message of the replication stream, and as a line of COPY. */
#include "connectors/postgres-cdc/pgoutput.h"
#include "tests/fuzz/support/fuzz.h"

#include <stdlib.h>

static void check_within(cv_str part, cv_str whole) {
    if (part.data && (part.data < whole.data || part.data + part.size > whole.data + whole.size))
        abort();
}

static void check_message(const struct message *message, cv_str bytes) {
    for (size_t i = 0; i < message->old.count; i++)
        check_within(message->old.cells[i].text, bytes);
    for (size_t i = 0; i < message->new.count; i++)
        check_within(message->new.cells[i].text, bytes);
    for (size_t i = 0; message->attributes && i < message->count; i++)
        check_within(message->attributes[i].name, bytes);
    check_within(message->schema, bytes);
    check_within(message->name, bytes);
    check_within(message->content, bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cv_str bytes = cv_str_of(data, size);
    cv_arena *arena = cv_arena_new();
    struct message message;
    if (pgoutput_read(arena, bytes, &message))
        check_message(&message, bytes);
    size_t count = 1;
    for (size_t i = 0; i < size; i++)
        count += data[i] == '\t';
    struct tuple row;
    if (copy_read(arena, bytes, count, &row) != cv_str_ends_with(bytes, "\n") ||
        copy_read(arena, bytes, count + 1, &row))
        abort();
    cv_arena_free(arena);
    return 0;
}
