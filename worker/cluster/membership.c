/* membership.c - a member's id, generation and lease, as joins and heartbeats change them. */
#include "worker/group/membership.h"

#include "worker/base/clock.h"
#include "worker/base/log.h"
#include "worker/base/waker.h"
#include "worker/group/coordinator.h"
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#define PROTOCOL_TYPE "connect"

enum { NO_GENERATION = -1 };
enum { FIRST_PAUSE_MS = 50, MAX_BACKOFF_MS = 1000 };
enum { CONNECT_MS = 10000, REQUEST_MS = 30000, JOIN_GRACE_MS = 5000, LEAVE_MS = 1000 };

struct membership {
    struct membership_settings settings;
    cv_arena *arena;
    struct coordinator *coordinator;
    pthread_t heart;
    int closing; /* A waker that cancels the heartbeat. */
    int abandon; /* A waker that cancels the caller's request. */
    atomic_bool interrupted;

    struct connection connection; /* These two are the caller's. */
    int failures;

    pthread_mutex_t lock; /* For all below. The callbacks run under it, so that they keep order. */
    pthread_cond_t changed;
    bool closed;
    char *id; /* Empty before the coordinator has given one. */
    int32_t generation;
    bool joining; /* From a join until a sync succeeds. */
    /* This id has had an assignment. Until then there is no lease: after an eviction, what the
     * worker still claims may be running elsewhere. */
    bool assigned;
    uint64_t syncs;
    int64_t confirmed_at; /* When the last request that renewed the session was sent. */
    int64_t beat_at;
    int beats; /* Since the last sync or failure. */
};

static void set_id(struct membership *self, const char *id) {
    free(self->id);
    self->id = cv_strdup(cv_cstr(id));
    self->generation = NO_GENERATION;
    self->assigned = false;
}

static void note_eviction(struct membership *self) {
    if (self->assigned) {
        log_at(
            GROUP_LOGGER, CV_LOG_WARN,
            "Group \"%s\" has dropped this worker, which will join again. If it was neither paused nor cut off from Kafka, raise session.timeout.ms and rebalance.timeout.ms.",
            self->settings.group);
        self->settings.lease(self->settings.context, 0);
    }
    set_id(self, "");
}

static void confirm(struct membership *self, int64_t sent_at) {
    if (sent_at > self->confirmed_at)
        self->confirmed_at = sent_at;
}

/* How Heartbeat and SyncGroup start. */
static void put_identity(cv_buffer *body, const char *group, int32_t generation, const char *id) {
    wire_put_text(body, group);
    wire_put_i32(body, generation);
    wire_put_text(body, id);
    wire_put_text(body, NULL); /* No instance id: Connect's members are not static. */
}

/* `current` says that no sync has ended since the heartbeat was sent. */
static void hear_beat(struct membership *self, const struct group_call *call, bool current) {
    const struct membership_settings *settings = &self->settings;
    int16_t error = call->reply.error;
    bool evicted = error == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID;
    if (evicted) {
        note_eviction(self);
        waker_signal(self->abandon);
    } else if (error != RD_KAFKA_RESP_ERR_ILLEGAL_GENERATION) {
        confirm(self, call->sent_at);
        if (self->assigned)
            settings->lease(settings->context, self->confirmed_at + settings->session_ms);
    }
    if (error && !self->joining && (current || evicted))
        settings->must_join(settings->context);
}

/* Called with the lock, which it gives up while it waits for the reply. */
static void beat(struct membership *self, struct connection *connection, cv_arena *arena) {
    const struct membership_settings *settings = &self->settings;
    const char *id = cv_str_copy(arena, cv_cstr(self->id)).data;
    uint64_t syncs = self->syncs;
    cv_buffer body = {0};
    put_identity(&body, settings->group, self->generation, id);
    pthread_mutex_unlock(&self->lock);

    /* A silent connection must leave time to try another within the session. */
    struct group_call call = {.api = API_HEARTBEAT,
                              .body = cv_buffer_str(&body),
                              .connect_ms = settings->session_ms / 2,
                              .wait_ms = settings->session_ms / 2};
    cv_str was = cv_str_copy(arena, cv_cstr(connection->is_open ? connection->address : NULL));
    cv_error err;
    int64_t started_at = clock_ms();
    cv_status status = coordinator_call(self->coordinator, connection, &call, arena, &err);
    cv_buffer_free(&body);

    pthread_mutex_lock(&self->lock);
    if (status == CV_OK && strcmp(id, self->id) == 0)
        hear_beat(self, &call, syncs == self->syncs);
    if (status != CV_OK && was.data) {
        self->beats = 0;
        waker_signal(self->abandon); /* A join would wait in vain on the same broker. */
    }
    int longest = status != CV_OK && MAX_BACKOFF_MS < settings->heartbeat_ms
                      ? MAX_BACKOFF_MS
                      : settings->heartbeat_ms;
    self->beats += self->beats < 32;
    if (syncs == self->syncs)
        self->beat_at = started_at + clock_backoff(self->beats + 1, FIRST_PAUSE_MS, longest);
}

static void *keep_beating(void *context) {
    struct membership *self = context;
    struct connection connection = coordinator_connection(self->coordinator, self->closing);
    cv_arena *arena = cv_arena_new();
    pthread_mutex_lock(&self->lock);
    while (!self->closed) {
        if (self->generation == NO_GENERATION)
            pthread_cond_wait(&self->changed, &self->lock);
        else if (clock_ms() < self->beat_at)
            clock_await(&self->changed, &self->lock, self->beat_at);
        else
            beat(self, &connection, arena);
        cv_arena_reset(arena);
    }
    pthread_mutex_unlock(&self->lock);
    connection_close(&connection);
    cv_arena_free(arena);
    return NULL;
}

static void release(struct membership *self) {
    connection_close(&self->connection);
    coordinator_close(self->coordinator);
    close(self->closing);
    close(self->abandon);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    cv_arena_free(self->arena);
    free(self->id);
    free(self);
}

struct membership *membership_open(const struct membership_settings *settings, cv_error *err) {
    struct coordinator *coordinator = coordinator_open(settings, err);
    if (!coordinator)
        return NULL;
    log_declare(GROUP_LOGGER);
    struct membership *self = cv_alloc(1, sizeof *self);
    self->settings = *settings;
    self->arena = cv_arena_new();
    self->settings.group = cv_str_copy(self->arena, cv_cstr(settings->group)).data;
    self->coordinator = coordinator;
    self->closing = waker_new();
    self->abandon = waker_new();
    self->connection = coordinator_connection(coordinator, self->abandon);
    set_id(self, "");
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    int failure = pthread_create(&self->heart, NULL, keep_beating, self);
    if (!failure)
        return self;
    cv_fail(err, CV_ERR_FATAL, "cannot start the heartbeat thread: %s", strerror(failure));
    release(self);
    return NULL;
}

void membership_close(struct membership *self) {
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    self->closed = true;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
    waker_signal(self->closing);
    pthread_join(self->heart, NULL);
    release(self);
}

/* Sends the caller's request, frees its body, and backs off after an outage. */
static cv_status ask(struct membership *self, struct group_call *call, cv_buffer *body,
                     cv_arena *arena, cv_error *err) {
    call->body = cv_buffer_str(body);
    call->connect_ms = CONNECT_MS;
    waker_clear(self->abandon);
    cv_status status = self->interrupted ? cv_fail(err, CV_ERR_RETRY, "the worker is stopping")
                                         : coordinator_call(self->coordinator, &self->connection,
                                                            call, arena, err);
    cv_buffer_free(body);
    self->failures = status == CV_OK ? 0 : self->failures + 1;
    if (status == CV_ERR_RETRY && !self->interrupted)
        poll(&(struct pollfd){.fd = self->abandon, .events = POLLIN}, 1,
             (int)clock_backoff(self->failures, FIRST_PAUSE_MS, MAX_BACKOFF_MS));
    return status;
}

/* Under the lock: whether a reply to the member `id` lets the round go on. */
static cv_status check_standing(struct membership *self, const char *id, int16_t error,
                                cv_error *err) {
    if (strcmp(id, self->id) != 0)
        return cv_fail(err, CV_ERR_RETRY, "the worker is no longer in the group");
    if (error == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID)
        note_eviction(self);
    if (error)
        return cv_fail(err, CV_ERR_RETRY, "%s", rd_kafka_err2str((rd_kafka_resp_err_t)error));
    return CV_OK;
}

static cv_status join_once(struct membership *self, const struct group_offer *offers, size_t count,
                           cv_arena *arena, struct group_call *call, cv_error *err) {
    const struct membership_settings *settings = &self->settings;
    pthread_mutex_lock(&self->lock);
    self->joining = true;
    const char *id = cv_str_copy(arena, cv_cstr(self->id)).data;
    pthread_mutex_unlock(&self->lock);

    cv_buffer body = {0};
    wire_put_text(&body, settings->group);
    wire_put_i32(&body, settings->session_ms);
    wire_put_i32(&body, settings->rebalance_ms);
    wire_put_text(&body, id);
    wire_put_text(&body, NULL);
    wire_put_text(&body, PROTOCOL_TYPE);
    wire_put_i32(&body, (int32_t)count);
    for (size_t i = 0; i < count; i++) {
        wire_put_text(&body, offers[i].protocol);
        wire_put_bytes(&body, offers[i].metadata);
    }
    *call = (struct group_call){.api = API_JOIN_GROUP,
                                .wait_ms = (int64_t)settings->rebalance_ms + JOIN_GRACE_MS};
    if (ask(self, call, &body, arena, err) != CV_OK)
        return err->status;

    const struct reply *reply = &call->reply;
    pthread_mutex_lock(&self->lock);
    cv_status status = check_standing(self, id, reply->error, err);
    if (!*id && (status == CV_OK || reply->error == RD_KAFKA_RESP_ERR_MEMBER_ID_REQUIRED))
        set_id(self, reply->round.member_id);
    if (status == CV_OK) {
        self->generation = reply->round.generation;
        pthread_cond_signal(&self->changed);
    }
    pthread_mutex_unlock(&self->lock);
    return status;
}

cv_status membership_join(struct membership *self, const struct group_offer *offers, size_t count,
                          cv_arena *arena, struct group_round *round, cv_error *err) {
    struct group_call call;
    cv_status status = join_once(self, offers, count, arena, &call, err);
    if (call.reply.error == RD_KAFKA_RESP_ERR_MEMBER_ID_REQUIRED)
        status = join_once(self, offers, count, arena, &call, err);
    *round = call.reply.round;
    return status;
}

cv_status membership_sync(struct membership *self, cv_arena *arena, struct group_round *round,
                          cv_error *err) {
    const struct membership_settings *settings = &self->settings;
    cv_buffer body = {0};
    put_identity(&body, settings->group, round->generation, round->member_id);
    wire_put_i32(&body, (int32_t)round->member_count);
    for (size_t i = 0; i < round->member_count; i++) {
        cv_str assignment = round->members[i].assignment;
        wire_put_text(&body, round->members[i].id);
        wire_put_bytes(&body, assignment.data ? assignment : cv_cstr(""));
    }
    struct group_call call = {.api = API_SYNC_GROUP,
                              .wait_ms = (int64_t)settings->rebalance_ms + JOIN_GRACE_MS};
    if (ask(self, &call, &body, arena, err) != CV_OK)
        return err->status;

    pthread_mutex_lock(&self->lock);
    cv_status status = check_standing(self, round->member_id, call.reply.error, err);
    if (status == CV_OK) {
        confirm(self, call.sent_at);
        round->assignment = call.reply.round.assignment;
        round->lease_until = self->confirmed_at + settings->session_ms;
        self->joining = false;
        self->assigned = true;
        self->syncs++;
        /* One rebalance often follows another, and only a heartbeat tells of it. */
        self->beats = 0;
        self->beat_at = clock_after(FIRST_PAUSE_MS);
        pthread_cond_signal(&self->changed);
    }
    pthread_mutex_unlock(&self->lock);
    return status;
}

cv_status membership_describe(struct membership *self, cv_arena *arena,
                              struct group_member **members, size_t *count, cv_error *err) {
    cv_buffer body = {0};
    wire_put_i32(&body, 1);
    wire_put_text(&body, self->settings.group);
    struct group_call call = {.api = API_DESCRIBE_GROUPS, .wait_ms = REQUEST_MS};
    if (ask(self, &call, &body, arena, err) != CV_OK)
        return err->status;
    *members = call.reply.round.members;
    *count = call.reply.round.member_count;
    if (*count > 0 && !cv_str_is(cv_cstr(call.reply.protocol_type), PROTOCOL_TYPE))
        return coordinator_refuse_group(self->coordinator, err);
    return CV_OK;
}

void membership_interrupt(struct membership *self) {
    self->interrupted = true;
    waker_signal(self->abandon);
}

void membership_leave(struct membership *self) {
    cv_buffer body = {0};
    pthread_mutex_lock(&self->lock);
    bool is_member = *self->id;
    wire_put_text(&body, self->settings.group);
    wire_put_text(&body, self->id);
    set_id(self, "");
    pthread_mutex_unlock(&self->lock);

    /* On the caller's connection it would wait behind a join. */
    struct connection connection = coordinator_connection(self->coordinator, -1);
    struct group_call call = {.api = API_LEAVE_GROUP,
                              .body = cv_buffer_str(&body),
                              .connect_ms = LEAVE_MS,
                              .wait_ms = LEAVE_MS};
    cv_arena *arena = cv_arena_new();
    cv_error err;
    if (is_member && coordinator_call(self->coordinator, &connection, &call, arena, &err) != CV_OK)
        log_at(GROUP_LOGGER, CV_LOG_WARN,
               "Could not leave group \"%s\", so the others will wait for session.timeout.ms: %s",
               self->settings.group, err.message);
    connection_close(&connection);
    cv_arena_free(arena);
    cv_buffer_free(&body);
}
