/* position.c - reads the offsets of Debezium 2 and 3, and writes those of 3. */
#include "connectors/postgres-cdc/position.h"

static const struct {
    enum message_kind kind;
    const char *name;
} kinds[] = {
    {MESSAGE_BEGIN, "BEGIN"},       {MESSAGE_INSERT, "INSERT"}, {MESSAGE_UPDATE, "UPDATE"},
    {MESSAGE_DELETE, "DELETE"},     {MESSAGE_COMMIT, "COMMIT"}, {MESSAGE_LOGICAL, "MESSAGE"},
    {MESSAGE_TRUNCATE, "TRUNCATE"},
};

static cv_value member(cv_value offset, const char *name) {
    const cv_value *found = cv_map_get(offset, cv_cstr(name));
    return found ? *found : cv_null();
}

static bool says(cv_value offset, const char *name, const char *word) {
    cv_value value = member(offset, name);
    return value.type == CV_STRING && cv_str_is(cv_value_str(value), word);
}

static bool is_true(cv_value offset, const char *name) {
    cv_value value = member(offset, name);
    return value.type == CV_BOOLEAN ? value.as.integer : says(offset, name, "true");
}

/* 0 when it is absent. */
static int64_t number(cv_value offset, const char *name, const char **wrong) {
    cv_value value = member(offset, name);
    if (value.type >= CV_INT8 && value.type <= CV_INT64 && value.as.integer >= 0)
        return value.as.integer;
    if (value.type != CV_NULL)
        *wrong = name;
    return 0;
}

cv_status position_read(cv_value offset, struct position *position, cv_error *err) {
    *position = (struct position){0};
    if (offset.type == CV_NULL)
        return CV_OK;
    const char *wrong = NULL;
    struct mark *sent = &position->sent;
    uint64_t lsn = number(offset, "lsn", &wrong);
    position->last_commit = number(offset, "lsn_commit", &wrong);
    position->time_us = number(offset, "ts_usec", &wrong);
    sent->xid = number(offset, "txId", &wrong);
    sent->lsn = number(offset, "lsn_proc", &wrong);
    sent->count = number(offset, "lsn_events_processed", &wrong);
    position->resume = position->last_commit ? position->last_commit : sent->lsn ? sent->lsn : lsn;
    if (wrong || position->resume == 0) {
        cv_fail(err, CV_ERR_CONFIG, "the offset has no whole number named \"%s\"",
                wrong ? wrong : "lsn");
        return cv_hint(err, "Stop the connector, then set or reset its offsets.");
    }
    position->phase = PHASE_STREAMING;
    if (is_true(offset, "snapshot") || says(offset, "snapshot", "INITIAL")) {
        bool is_new = member(offset, "snapshot_completed").type != CV_NULL;
        bool is_done = is_true(offset, is_new ? "snapshot_completed" : "last_snapshot_record");
        position->phase = is_done ? PHASE_AFTER_SNAPSHOT : PHASE_IN_SNAPSHOT;
    } else if (sent->lsn && member(offset, "snapshot").type == CV_NULL) {
        for (size_t i = 0; i < CV_COUNT(kinds); i++)
            if (kinds[i].kind != MESSAGE_COMMIT && says(offset, "messageType", kinds[i].name))
                sent->kind = kinds[i].kind;
    }
    /* For these two Debezium leaves the count of an earlier position. */
    if (sent->kind == MESSAGE_BEGIN || sent->kind == MESSAGE_LOGICAL)
        sent->count = sent->kind == MESSAGE_LOGICAL;
    return CV_OK;
}

void offset_add(cv_buffer *members, cv_str name, cv_value value) {
    cv_value pair[] = {cv_string(name), value};
    cv_buffer_add(members, cv_str_of(pair, sizeof pair));
}

static void add_number(cv_buffer *members, const char *name, uint64_t value) {
    offset_add(members, cv_cstr(name), cv_int64((int64_t)value));
}

void position_write(const struct position *position, cv_buffer *members) {
    const struct mark *sent = &position->sent;
    /* A BEGIN that an origin follows has no position. */
    bool is_within = sent->kind && sent->lsn;
    uint64_t lsn = is_within ? sent->lsn : position->resume;
    if (position->phase == PHASE_STREAMING) {
        add_number(members, "lsn_proc", lsn);
        if (is_within && sent->count > 0)
            add_number(members, "lsn_events_processed", (uint64_t)sent->count);
        for (size_t i = 0; i < CV_COUNT(kinds); i++)
            if (kinds[i].kind == (is_within ? sent->kind : MESSAGE_COMMIT))
                offset_add(members, cv_cstr("messageType"), cv_string(cv_cstr(kinds[i].name)));
        add_number(members, "lsn_commit", position->resume);
    } else {
        cv_value is_done = cv_boolean(position->phase == PHASE_AFTER_SNAPSHOT);
        offset_add(members, cv_cstr("last_snapshot_record"), is_done);
        offset_add(members, cv_cstr("snapshot"), cv_string(cv_cstr("INITIAL")));
        offset_add(members, cv_cstr("snapshot_completed"), is_done);
    }
    add_number(members, "lsn", lsn);
    if (sent->xid)
        add_number(members, "txId", sent->xid);
    if (position->time_us > 0)
        add_number(members, "ts_usec", (uint64_t)position->time_us);
}

void mark_advance(struct mark *mark, const struct message *message) {
    mark->count = (mark->lsn == message->lsn ? mark->count : 0) +
                  (message->kind == MESSAGE_TRUNCATE ? (int64_t)message->count : 1);
    mark->kind = message->kind;
    mark->lsn = message->lsn;
}

bool position_covers(const struct position *position, const struct mark *mark) {
    const struct mark *sent = &position->sent;
    return sent->kind && sent->xid == mark->xid &&
           (mark->kind == MESSAGE_BEGIN || mark->lsn < sent->lsn ||
            (mark->lsn == sent->lsn && mark->count <= sent->count));
}
