/* groups.h - consumer groups and their offsets. What is given lasts as long as its arena. */
#ifndef CONNECTORS_MIRROR_GROUPS_H
#define CONNECTORS_MIRROR_GROUPS_H

#include "connectors/mirror/cluster.h"
#include "connectors/mirror/names.h"

/* How many groups to ask about before waiting, so that a distant cluster's delay is not summed. */
enum { GROUPS_AT_ONCE = 32 };

/* The names that pass `filter`, sorted, each with a NUL after it. */
cv_status groups_list(const struct cluster *cluster, const struct filter *filter, cv_arena *arena,
                      cv_list *groups, cv_error *err);

struct request *group_ask_offsets(const struct cluster *cluster, const char *group,
                                  cv_arena *arena);
/* An entry that has an error or a negative offset holds no commit. */
cv_status group_await_offsets(struct request *request, const char *group,
                              const rd_kafka_topic_partition_list_t **offsets, cv_error *err);
/* Does nothing to a group that has members: its brokers refuse that. */
cv_status group_set_offsets(const struct cluster *cluster, const char *group,
                            const rd_kafka_topic_partition_list_t *offsets, cv_arena *arena,
                            cv_error *err);

/* A group may have any name. In a task's configuration, what would split the list, be trimmed or
 * begin a placeholder is written as the character DEL and two hex digits. */
void group_escape(cv_str group, cv_buffer *out);
cv_str group_unescape(cv_str escaped, cv_arena *arena);

#endif
