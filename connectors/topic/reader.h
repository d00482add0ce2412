/* reader.h - reads one task's share of the partitions of some topics, as they come to exist.
 *
 * It joins no group and commits nothing: its positions are source offsets, with the partition
 * {"topic": name, "partition": number} and the offset {"offset": the next one to read}. */
#ifndef CONNECTORS_TOPIC_READER_H
#define CONNECTORS_TOPIC_READER_H

#include <culvert/task.h>

#define CONSUMER_PREFIX "source.consumer."

struct reader;

/* Borrows `topics`. `properties` are librdkafka's. NULL with an error. */
struct reader *reader_open(cv_task *task, cv_list topics, int32_t task_count,
                           const cv_config *properties, cv_error *err);
/* Adds raw records for `topic`, which borrow from the reader until the next call, or waits. */
cv_status reader_poll(struct reader *self, cv_str topic, cv_batch *batch, cv_error *err);
void reader_close(struct reader *self); /* Accepts NULL. */

/* Checks the shape of a source offset, and gives its number. */
cv_status reader_parse_offset(cv_value offset, int64_t *next, cv_error *err);

#endif
