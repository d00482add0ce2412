/* membership.h - a member of a classic Kafka group whose protocol type is "connect".
 *
 * librdkafka cannot join such a group, so this speaks the few requests itself. A thread of its own
 * sends heartbeats, on a connection of its own, so they go on during a join and whatever the caller
 * is doing. One thread makes the calls, but for the two that say otherwise. */
#ifndef WORKER_GROUP_MEMBERSHIP_H
#define WORKER_GROUP_MEMBERSHIP_H

#include <culvert/config.h>

struct membership;

struct membership_settings {
    const cv_config *worker; /* bootstrap.servers, TLS and SASL are its unprefixed keys. */
    const char *group, *client_id;
    int session_ms, heartbeat_ms, rebalance_ms;

    /* Both are called on the heartbeat thread, or inside a join, and must not block. */
    /* The coordinator counts us as a member until this clock_ms() at least; 0 once evicted. */
    void (*lease)(void *context, int64_t until);
    /* The group is rebalancing, or has evicted us. Not called about a join that is under way. */
    void (*must_join)(void *context);
    void *context;
};

/* Copies the settings, and connects to nothing yet. */
struct membership *membership_open(const struct membership_settings *settings, cv_error *err);
void membership_close(struct membership *membership);

struct group_offer {
    const char *protocol;
    cv_str metadata;
};

struct group_member {
    const char *id;
    cv_str metadata;
    cv_str assignment; /* For the leader to set. */
};

struct group_round {
    int32_t generation;
    const char *protocol, *member_id, *leader_id;
    struct group_member *members; /* Only the leader has them. */
    size_t member_count;
    cv_str assignment;   /* Ours, after the sync. */
    int64_t lease_until; /* After the sync. */
};

/* JoinGroup, and then SyncGroup; `arena` holds the round. Both block. RETRY means: join again, with
 * fresh metadata; any back-off has been waited already, and an outage logged. Other errors are
 * final, and give the cure. */
cv_status membership_join(struct membership *membership, const struct group_offer *offers,
                          size_t count, cv_arena *arena, struct group_round *round, cv_error *err);
cv_status membership_sync(struct membership *membership, cv_arena *arena, struct group_round *round,
                          cv_error *err);
/* The present members with their metadata, without joining. There are none in a group that does not
 * exist. While it rebalances, their metadata may be empty. */
cv_status membership_describe(struct membership *membership, cv_arena *arena,
                              struct group_member **members, size_t *count, cv_error *err);

/* Any thread: has the call that blocks, and every later one, return RETRY at once. Heartbeats go
 * on. */
void membership_interrupt(struct membership *membership);
/* Any thread, also after an interrupt: LeaveGroup, within a second or two. A later join starts
 * afresh. */
void membership_leave(struct membership *membership);

#endif
