/* group.c - fuzzes all that a member reads from brokers and from other members. The first byte
 * picks the kind of reply; what the reply carries is then read as its receiver would. */
#include "tests/fuzz/support/fuzz.h"
#include "worker/cluster/protocol.h"
#include "worker/group/replies.h"
#include "worker/group/scram.h"
#include <stdlib.h>

static void read_metadata(cv_str bytes, cv_arena *arena) {
    struct metadata metadata;
    cv_error err;
    if (metadata_decode(bytes, arena, &metadata, &err) != CV_OK)
        return;
    bytes = metadata_encode(&metadata, arena);
    if (metadata_decode(bytes, arena, &metadata, &err) != CV_OK ||
        !cv_str_equal(bytes, metadata_encode(&metadata, arena)))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    cv_arena *arena = cv_arena_new();
    struct reply reply;
    if (reply_read(data[0] % API_COUNT, cv_str_of(data + 1, size - 1), arena, &reply)) {
        for (size_t i = 0; i < reply.round.member_count; i++)
            read_metadata(reply.round.members[i].metadata, arena);
        struct assignment assignment;
        cv_error err;
        assignment_decode(reply.round.assignment, arena, &assignment, &err);
        struct scram scram = {.mechanism = "SCRAM-SHA-256",
                              .username = "user",
                              .password = "pencil",
                              .nonce = "n",
                              .arena = arena};
        scram_final(&scram, reply.challenge);
        if (scram_is_verified(&scram, reply.challenge))
            abort();
    }
    cv_arena_free(arena);
    return 0;
}
