/* topic_rules.h - a source connector's topic.creation.* groups. */
#ifndef WORKER_KAFKA_TOPIC_RULES_H
#define WORKER_KAFKA_TOPIC_RULES_H

#include "worker/kafka/admin.h"

struct topic_rules;

/* Leaves `rules` NULL when the connector has no such key. The CONFIG error names the setting. */
cv_status topic_rules_new(const cv_config *connector, struct topic_rules **rules, cv_error *err);
void topic_rules_free(struct topic_rules *rules);
/* How to create a topic; borrowed from `rules`. */
cv_status topic_rules_match(struct topic_rules *rules, const char *topic,
                            const struct new_topic **spec, cv_error *err);

#endif
