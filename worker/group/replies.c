/* replies.c - reads the broker's replies. Nothing is allocated beyond a multiple of their size. */
#include "worker/group/replies.h"

static void read_versions(struct wire *in, struct reply *reply) {
    reply->error = wire_i16(in);
    for (size_t count = wire_count(in, 6); count > 0; count--) {
        int16_t key = wire_i16(in), min = wire_i16(in), max = wire_i16(in);
        for (int api = 0; api < API_COUNT; api++)
            if (api_kinds[api].key == key)
                reply->supported[api] =
                    min <= api_kinds[api].version && api_kinds[api].version <= max;
    }
}

static void read_handshake(struct wire *in, struct reply *reply) {
    reply->error = wire_i16(in);
    cv_buffer list = {0};
    for (size_t count = wire_count(in, 2); count > 0; count--)
        cv_buffer_printf(&list, "%s%s", list.size ? ", " : "", wire_text(in));
    reply->message = cv_str_copy(in->arena, cv_buffer_str(&list)).data;
    cv_buffer_free(&list);
}

static void read_authentication(struct wire *in, struct reply *reply) {
    reply->error = wire_i16(in);
    reply->message = wire_text(in);
    reply->challenge = wire_bytes(in);
    reply->lifetime_ms = wire_i64(in);
}

static const char *read_broker(struct wire *in) {
    wire_i32(in); /* Its id. */
    const char *host = wire_text(in);
    int32_t port = wire_i32(in);
    bool ipv6 = strchr(host, ':');
    return cv_str_format(in->arena, "%s%s%s:%d", ipv6 ? "[" : "", host, ipv6 ? "]" : "", port).data;
}

static void skip_throttle(struct wire *in) { wire_i32(in); }

static void read_metadata(struct wire *in, struct reply *reply) {
    skip_throttle(in);
    reply->address_count = wire_count(in, 12);
    reply->addresses = cv_arena_zero(in->arena, reply->address_count, sizeof(char *));
    for (size_t i = 0; i < reply->address_count; i++) {
        reply->addresses[i] = read_broker(in);
        wire_text(in); /* Its rack. */
    }
}

static void read_outcome(struct wire *in, struct reply *reply) {
    skip_throttle(in);
    reply->error = wire_i16(in);
}

static void read_coordinator(struct wire *in, struct reply *reply) {
    read_outcome(in, reply);
    reply->message = wire_text(in);
    reply->address_count = 1;
    reply->addresses = cv_arena_alloc(in->arena, sizeof(char *));
    reply->addresses[0] = read_broker(in);
}

static void make_members(struct wire *in, size_t least_size, struct group_round *round) {
    round->member_count = wire_count(in, least_size);
    round->members = cv_arena_zero(in->arena, round->member_count, sizeof *round->members);
}

static void read_join(struct wire *in, struct reply *reply) {
    struct group_round *round = &reply->round;
    read_outcome(in, reply);
    round->generation = wire_i32(in);
    round->protocol = wire_text(in);
    round->leader_id = wire_text(in);
    round->member_id = wire_text(in);
    make_members(in, 8, round);
    for (size_t i = 0; i < round->member_count; i++) {
        round->members[i].id = wire_text(in);
        wire_text(in); /* Its instance id. */
        round->members[i].metadata = wire_bytes(in);
    }
}

static void read_sync(struct wire *in, struct reply *reply) {
    read_outcome(in, reply);
    reply->round.assignment = wire_bytes(in);
}

static void read_description(struct wire *in, struct reply *reply) {
    struct group_round *round = &reply->round;
    skip_throttle(in);
    size_t groups = wire_count(in, 14);
    in->broken |= groups != 1;
    reply->error = wire_i16(in);
    wire_text(in); /* Its name. */
    wire_text(in); /* Its state. */
    reply->protocol_type = wire_text(in);
    round->protocol = wire_text(in);
    make_members(in, 14, round);
    for (size_t i = 0; i < round->member_count; i++) {
        round->members[i].id = wire_text(in);
        wire_text(in); /* Its client id. */
        wire_text(in); /* Its host. */
        round->members[i].metadata = wire_bytes(in);
        round->members[i].assignment = wire_bytes(in);
    }
}

const struct api_kind api_kinds[API_COUNT] = {
    [API_VERSIONS] = {"ApiVersions", 18, 0, read_versions},
    [API_SASL_HANDSHAKE] = {"SaslHandshake", 17, 1, read_handshake},
    [API_SASL_AUTHENTICATE] = {"SaslAuthenticate", 36, 1, read_authentication},
    [API_METADATA] = {"Metadata", 3, 4, read_metadata},
    [API_FIND_COORDINATOR] = {"FindCoordinator", 10, 2, read_coordinator},
    [API_JOIN_GROUP] = {"JoinGroup", 11, 5, read_join},
    [API_SYNC_GROUP] = {"SyncGroup", 14, 3, read_sync},
    [API_HEARTBEAT] = {"Heartbeat", 12, 3, read_outcome},
    [API_LEAVE_GROUP] = {"LeaveGroup", 13, 1, read_outcome},
    [API_DESCRIBE_GROUPS] = {"DescribeGroups", 15, 2, read_description},
};

bool reply_read(enum api api, cv_str body, cv_arena *arena, struct reply *reply) {
    struct wire in = {.rest = body, .arena = arena};
    *reply = (struct reply){.message = ""};
    api_kinds[api].read(&in, reply);
    return !in.broken;
}
