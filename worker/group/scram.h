/* scram.h - the client's messages in SCRAM (RFC 5802), without channel binding. */
#ifndef WORKER_GROUP_SCRAM_H
#define WORKER_GROUP_SCRAM_H

#include <culvert/memory.h>

/* Kafka itself allows 4096 to 16384. Fewer would help an impostor to guess the password. */
enum { SCRAM_MIN_ITERATIONS = 4096, SCRAM_MAX_ITERATIONS = 65536 };

struct scram {
    const char *mechanism, *username, *password, *nonce;
    cv_arena *arena;
    cv_str verifier; /* What a broker that knows the password will answer. */
};

cv_str scram_first(const struct scram *scram);
/* The answer to the broker's challenge; null when that is malformed or unsafe. */
cv_str scram_final(struct scram *scram, cv_str challenge);
bool scram_is_verified(const struct scram *scram, cv_str outcome);

#endif
