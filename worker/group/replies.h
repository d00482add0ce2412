/* replies.h - the requests that a group member sends, and the reading of their replies.
 *
 * Each request has one version, which needs no tagged fields, and which brokers from 2.3 on take.
 * A reader's results are in the wire's arena, or point into its input. */
#ifndef WORKER_GROUP_REPLIES_H
#define WORKER_GROUP_REPLIES_H

#include "worker/group/membership.h"
#include "worker/group/wire.h"

enum api {
    API_VERSIONS,
    API_SASL_HANDSHAKE,
    API_SASL_AUTHENTICATE,
    API_METADATA,
    API_FIND_COORDINATOR,
    API_JOIN_GROUP,
    API_SYNC_GROUP,
    API_HEARTBEAT,
    API_LEAVE_GROUP,
    API_DESCRIBE_GROUPS,
    API_COUNT
};

/* A reply of any kind. What a kind lacks is zero. */
struct reply {
    int16_t error;
    const char *message; /* Of a handshake, the broker's mechanisms. */

    bool supported[API_COUNT];
    cv_str challenge;
    int64_t lifetime_ms;
    const char **addresses; /* Each "host:port": the brokers, or the coordinator alone. */
    size_t address_count;
    const char *protocol_type;
    struct group_round round;
};

extern const struct api_kind {
    const char *name;
    int16_t key, version;
    void (*read)(struct wire *in, struct reply *reply);
} api_kinds[API_COUNT];

/* Reads what follows the correlation id. False when it is malformed. */
bool reply_read(enum api api, cv_str body, cv_arena *arena, struct reply *reply);

#endif
