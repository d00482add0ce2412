/* layers.h - one client's Java settings: stacked, checked, and each with the place it came from. */
#ifndef WORKER_KAFKA_LAYERS_H
#define WORKER_KAFKA_LAYERS_H

#include "worker/kafka/client.h"

struct layers {
    const struct client_request *request;
    cv_arena *arena;
    cv_config *values;   /* Trimmed, with numbers in range and choices as the table spells them. */
    cv_config *prefixes; /* What stands before each key in the user's file. */
    /* The override, sent over REST, for which the worker's credentials were left out; or NULL. */
    const char *withheld_for;
};

/* Free the layers after a failure, too. */
cv_status layers_stack(const struct client_request *request, struct layers *layers, cv_error *err);
void layers_free(struct layers *layers);

/* NULL when unset or empty. */
const char *layers_get(const struct layers *layers, const char *key);
bool layers_is(const struct layers *layers, const char *key, const char *value);
int64_t layers_number(const struct layers *layers, const char *key, int64_t fallback);

/* The prefix of a key where it is set, or else where it would be; and the key with that prefix. */
const char *layers_prefix(const struct layers *layers, const char *key);
const char *layers_name(const struct layers *layers, const char *key);
/* A hint when the worker's credentials were withheld, or when it has a security setting that this
 * client does not inherit; otherwise NULL. */
const char *layers_inheritance_hint(const struct layers *layers);

/* Appends `bootstrap.servers` as host:port pairs with commas between them. */
cv_status layers_servers(const struct layers *layers, cv_buffer *out, cv_error *err);

#endif
