/* writer.h - puts records into groups, and decides when a group closes. */
#ifndef CONNECTORS_S3_WRITER_H
#define CONNECTORS_S3_WRITER_H

#include "connectors/s3/group.h"
#include <culvert/zone.h>

struct writer;

/* Lives as long as the task. Groups that close go to the end of `closed`. */
struct writer *writer_new(cv_task *task, const struct options *options, const cv_zone *zone,
                          struct spill *spill, struct groups *closed);
/* Call it before each batch, with the time of day. */
void writer_begin_batch(struct writer *writer, int64_t now);
/* An error is DATA, and nothing of the record has been kept. */
cv_status writer_add(struct writer *writer, struct partition *partition, const cv_record *record,
                     cv_error *err);
/* All of the partition's records before `offset` have been added, or never will be. */
void writer_reach(struct writer *writer, struct partition *partition, int64_t offset);
/* Closes the open group because its time has come, unless a claim says where it ends. */
void writer_time_is_up(struct writer *writer, struct partition *partition);

#endif
