/* overrides.h - which client settings a connector may override. */
#ifndef WORKER_KAFKA_OVERRIDES_H
#define WORKER_KAFKA_OVERRIDES_H

#include "worker/kafka/client.h"

/* The request's prefix, or else the usual one for its role. */
const char *override_prefix(const struct client_request *request);
/* Applies connector.client.config.override.policy to one key. */
cv_status override_check_policy(const struct client_request *request, const char *key,
                                cv_error *err);
/* Refuses what nobody may ask for over REST: commands, other people's files, unlisted URLs. */
cv_status override_check_reach(const struct client_request *request, const char *key,
                               cv_error *err);
/* Whether `list`, with commas, has this item. */
bool comma_list_has(const char *list, cv_str item);

#endif
