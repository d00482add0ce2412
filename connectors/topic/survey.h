/* survey.h - finds a task's share of the partitions of some topics, as they come to exist, and adds
 * them to a reader under the source partition {"partition": number, "topic": name}. */
#ifndef CONNECTORS_TOPIC_SURVEY_H
#define CONNECTORS_TOPIC_SURVEY_H

#include <culvert/kafka.h>

struct survey;

/* Borrows all that it is given. Free it before the reader is closed. */
struct survey *survey_new(cv_task *task, cv_reader *reader, cv_list topics, cv_str destination,
                          int32_t task_count);
void survey_free(struct survey *self); /* Accepts NULL. */

/* Asks the brokers from time to time, without waiting. The task is woken when they answer. */
cv_status survey_tend(struct survey *self, cv_error *err);
/* Has the reader begin a run after the next survey. With `strict`, a missing topic is an error. */
void survey_begin_run(struct survey *self, bool strict);

#endif
