/* folders.h - the partitioners: which folder a record goes to, and what its objects are called. */
#ifndef CONNECTORS_S3_FOLDERS_H
#define CONNECTORS_S3_FOLDERS_H

#include "connectors/s3/options.h"
#include <culvert/zone.h>

struct folders;

/* Valid until the next record is placed. */
struct place {
    cv_str folder;     /* The topic's, and below it the partitioner's. */
    size_t topic_size; /* Of the former. */
    int64_t time;      /* With a time partitioner, the record's. */
};

/* Lives in `arena`. The options have been validated. `zone` is for the time partitioners. */
struct folders *folders_new(cv_arena *arena, const struct options *options, const cv_zone *zone);
/* Errors are DATA. */
cv_status folders_place(struct folders *folders, const cv_record *record, int64_t now,
                        struct place *place, cv_error *err);
/* The name, less its extension, of the objects that start with this record. Free it. NULL with a
 * DATA error when stores would refuse it. */
char *folders_name(const struct folders *folders, const cv_record *record, cv_str folder,
                   cv_error *err);

#endif
