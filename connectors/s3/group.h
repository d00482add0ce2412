/* group.h - what a task holds until it is uploaded.
 *
 * A Kafka partition's objects close together, as a group, and its offset moves only from the end of
 * one group to the end of the next. A replay thus starts where a group did, and if it also ends its
 * groups at the same records, it writes the same objects again and no others.
 *
 * That follows by itself when the records decide where a group ends. When a clock does, a group's
 * first object is its claim: it says where the group ends, and is written only if its name is free.
 * Whoever finds an earlier claim reads the records again, and ends the group there too. So it does
 * not matter which of a crashed task, its successor and a stale one writes last. */
#ifndef CONNECTORS_S3_GROUP_H
#define CONNECTORS_S3_GROUP_H

#include "connectors/s3/format/format.h"
#include "connectors/s3/spool.h"

/* The records of one group in one folder, which become an object for each side. */
struct sheaf {
    char *name; /* Without its extension. */
    int64_t first, last, count;
    struct layout *layouts[SIDE_COUNT]; /* NULL for a side that is not stored. */
    struct spool spools[SIDE_COUNT];
    STAILQ_ENTRY(sheaf) link;
};

struct group {
    struct partition *partition;
    STAILQ_HEAD(, sheaf) sheaves;
    int64_t first, end; /* Offsets; `end` is one after the last. */
    int64_t stamp;      /* The first record's timestamp, which tells a topic from its namesake. */
    bool must_claim, begun;
    STAILQ_ENTRY(group) link;

    /* While it is open. */
    cv_cache *by_folder;
    int32_t sheaf_count, record_count;
    int64_t first_time;
    cv_buffer last_folder; /* Without the topic; empty after a tombstone. */
};

STAILQ_HEAD(groups, group);

struct partition {
    cv_str topic;
    int32_t number;
    struct group *open;  /* May be NULL. */
    size_t closed;       /* How many of its groups wait for upload. */
    int64_t delivered;   /* The offset that may be committed; CV_NONE before the first record. */
    int64_t claimed_end; /* Where the next group must end; CV_NONE when it is free to. */
    bool rewound;        /* The records of the current batch will come again. */
    LIST_ENTRY(partition) link;
};

void sheaf_free(struct sheaf *sheaf, struct spill *spill);
/* Both accept a group that is open. */
void group_forget_folders(struct group *group);
void group_free(struct group *group, struct spill *spill); /* Accepts NULL. */

#endif
