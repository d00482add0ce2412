/* topic_ids.h - tells a source topic from a deleted one of the same name. */
#ifndef CONNECTORS_MIRROR_TOPIC_IDS_H
#define CONNECTORS_MIRROR_TOPIC_IDS_H

#include "connectors/mirror/cluster.h"

/* Start it zeroed. */
struct topic_ids {
    struct cluster source;
    cv_config *known; /* By topic. Empty for one that is missing, and on brokers without ids. */
    cv_arena *scratch;
    struct request *asked;
    int64_t ask_at;
};

/* Sets each feed's `topic_id`, in the task's arena. */
cv_status topic_ids_open(struct topic_ids *self, cv_task *task, const struct settings *settings,
                         cv_feed *feeds, size_t count, cv_error *err);
/* Never waits. When an id has changed, it has the task restart, which judges the stored offsets. */
cv_status topic_ids_tend(struct topic_ids *self, cv_error *err);
void topic_ids_close(struct topic_ids *self);

#endif
