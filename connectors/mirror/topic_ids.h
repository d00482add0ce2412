/* topic_ids.h - tells a source topic from a deleted one of the same name. */
#ifndef CONNECTORS_MIRROR_TOPIC_IDS_H
#define CONNECTORS_MIRROR_TOPIC_IDS_H

#include "connectors/mirror/cluster.h"

/* Sets each feed's `topic_id`, in the task's arena. It stays empty for a topic that is missing, and
 * on brokers that have no ids. */
cv_status find_topic_ids(cv_task *task, const struct settings *settings, cv_feed *feeds,
                         size_t count, cv_error *err);

#endif
