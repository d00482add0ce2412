/* pgoutput.h - reads what the server sends: the replication stream with version 1 of pgoutput in
 * it, and the rows of COPY. */
#ifndef CDC_PGOUTPUT_H
#define CDC_PGOUTPUT_H

#include <culvert/memory.h>

/* From PostgreSQL's epoch, the year 2000, to Unix's. */
#define EPOCH_SHIFT_US INT64_C(946684800000000)

enum message_kind {
    MESSAGE_NONE = 0,
    MESSAGE_KEEPALIVE = 'k',
    MESSAGE_BEGIN = 'B',
    MESSAGE_COMMIT = 'C',
    MESSAGE_ORIGIN = 'O',
    MESSAGE_RELATION = 'R',
    MESSAGE_TYPE = 'Y',
    MESSAGE_INSERT = 'I',
    MESSAGE_UPDATE = 'U',
    MESSAGE_DELETE = 'D',
    MESSAGE_TRUNCATE = 'T',
    MESSAGE_LOGICAL = 'M', /* From pg_logical_emit_message. */
};

struct cell {
    cv_str text;    /* Null for NULL. */
    bool unchanged; /* Stored out of line, not touched by this UPDATE, and so not sent. */
};

struct tuple {
    struct cell *cells; /* NULL when the message has no such tuple. */
    size_t count;
    bool is_partial; /* Only the columns of the replica identity have values. */
};

struct attribute {
    cv_str name;
    uint32_t type;
    int32_t modifier;
    bool in_identity;
};

/* Each kind sets its own members; the rest are zero. */
struct message {
    enum message_kind kind;
    uint64_t lsn;     /* Of a commit, its end. Of a keepalive, how far the server has read. */
    bool wants_reply; /* A keepalive. */
    uint32_t xid;     /* BEGIN. */
    int64_t time_us;  /* BEGIN: when it committed. */
    uint32_t relation;
    struct tuple old, new;
    cv_str schema, name; /* `name` is a relation's, an origin's, or a logical message's prefix. */
    char identity;       /* A relation's: d, n, f or i, as in pg_class.relreplident. */
    struct attribute *attributes;
    uint32_t *truncated;
    size_t count; /* Of those two. */
    uint64_t origin_lsn;
    cv_str content;
    bool transactional;
};

/* Reads one CopyData message, and borrows from it. False when it is malformed. */
bool pgoutput_read(cv_arena *arena, cv_str bytes, struct message *message);
/* Reads a line of COPY's text format, and borrows from it. False unless it has `count` cells. */
bool copy_read(cv_arena *arena, cv_str line, size_t count, struct tuple *row);

#endif
