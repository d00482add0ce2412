/* signing.h - the session key, and the signatures of requests to the leader. */
#ifndef WORKER_CLUSTER_SIGNING_H
#define WORKER_CLUSTER_SIGNING_H

#include "worker/config/cluster_config.h"
#include <jansson.h>

/* As the config topic stores it. */
json_t *session_key_new(const struct cluster_config *config);
/* Whether it is missing, has expired, or is of another kind than the settings ask for. */
bool session_key_is_due(const struct cluster_config *config, const json_t *key);

/* In base64, in `arena`. NULL without a usable key, or for an unknown algorithm. */
const char *signature_of(const json_t *key, const char *algorithm, cv_str body, cv_arena *arena);
bool signature_is_allowed(const struct cluster_config *config, const char *algorithm);
bool signatures_equal(const char *a, const char *b);

#endif
