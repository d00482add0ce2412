/* topics.h - lists topics, and creates and configures their copies.
 *
 * As in Java, what the brokers refuse for one topic is a warning and does not hold up the others,
 * since the topic may exist anyway or be created by its first record. An outage is an error. */
#ifndef CONNECTORS_MIRROR_TOPICS_H
#define CONNECTORS_MIRROR_TOPICS_H

#include "connectors/mirror/cluster.h"
#include "connectors/mirror/names.h"

struct topic {
    cv_str name, copy; /* With a NUL after them. */
    int32_t partitions;
    int32_t copy_partitions; /* 0 while the copy does not exist. */
};

struct topics {
    struct topic *items; /* By name. */
    size_t count;
};

/* What the source connector works with. */
struct mirror {
    struct settings settings;
    struct cluster source, target;
    struct filter topics, properties;
};

/* The topics that are to be mirrored, and how far their copies exist. */
cv_status topics_survey(const struct mirror *mirror, cv_arena *arena, struct topics *topics,
                        cv_error *err);
/* Creates the copies and the partitions that are missing. */
cv_status topics_create(const struct mirror *mirror, struct topics topics, cv_error *err);
/* Gives the copies that exist the settings of their originals. */
cv_status topics_sync_settings(const struct mirror *mirror, struct topics topics, cv_error *err);
/* Gives copies the ACLs of their originals, except for the right to write. */
cv_status topics_sync_acls(const struct mirror *mirror, cv_arena *arena, cv_error *err);

/* Creates one of the mirror's own topics on SOURCE or TARGET, compacted and with one partition,
 * unless it exists. `setting` is the one for its replication factor. */
cv_status topics_create_own(cv_task *task, const struct settings *settings, int side, cv_str name,
                            const char *setting, cv_error *err);

#endif
