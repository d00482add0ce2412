/* protocol.h - the metadata and the assignments that Connect's workers exchange.
 *
 * A unit is a connector's instance or one of its tasks. A set of units is a JSON object,
 * {connector: {"-1": null, "0": null, ...}}, where -1 is the instance. No connector's is empty. */
#ifndef WORKER_CLUSTER_PROTOCOL_H
#define WORKER_CLUSTER_PROTOCOL_H

#include <culvert/memory.h>
#include <jansson.h>

/* Each is its version number. */
enum protocol { PROTOCOL_EAGER, PROTOCOL_COMPATIBLE, PROTOCOL_SESSIONED };
/* As offered to the coordinator: "default", "compatible" or "sessioned". */
const char *protocol_name(enum protocol protocol);

/* Wherever a set is only read, NULL is the empty one. */
bool units_have(const json_t *units, const char *connector, int task);
void units_add(json_t *units, const char *connector, int task);
void units_add_all(json_t *units, const json_t *more);
void units_remove_all(json_t *units, const json_t *less);
size_t units_count(const json_t *units);

/* Decoders put everything in `arena`, the sets too, and their errors are DATA. */

struct assignment {
    enum protocol version;
    bool config_mismatch; /* The leader lags behind a member's config offset. */
    const char *leader_id, *leader_url;
    int64_t config_offset;
    json_t *assigned, *revoked;
    int32_t delay_ms;
};

cv_str assignment_encode(const struct assignment *assignment, cv_arena *arena);
cv_status assignment_decode(cv_str bytes, cv_arena *arena, struct assignment *assignment,
                            cv_error *err);

struct metadata {
    enum protocol version;
    const char *url;
    int64_t config_offset;
    /* The last assignment, whose `assigned` is all that the member owns. NULL at first. */
    const struct assignment *owned;
    /* What a Culvert worker appends, and Java ignores: its plugins' names, a line each. Null for a
     * Java worker. */
    cv_str classes;
};

cv_str metadata_encode(const struct metadata *metadata, cv_arena *arena);
cv_status metadata_decode(cv_str bytes, cv_arena *arena, struct metadata *metadata, cv_error *err);

#endif
