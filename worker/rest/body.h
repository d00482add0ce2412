/* body.h - request bodies. Each function returns NULL after it has replied with a 400. What it
 * returns lives as long as the exchange. */
#ifndef WORKER_REST_BODY_H
#define WORKER_REST_BODY_H

#include "worker/base/user_json.h"
#include "worker/rest/exchange.h"

enum { BODY_MAX_BYTES = 4 << 20 };

enum body_numbers {
    NUMBERS_AS_NUMBERS,
    NUMBERS_AS_TEXT, /* A member that is a number becomes a string with the same spelling. */
};

/* The body, which must be an object. `shape` shows the sender what is expected. */
json_t *body_object(struct exchange *exchange, enum body_numbers numbers, const char *shape);
/* `object`, if it has no member outside `known`, which ends with NULL. */
json_t *body_check_members(struct exchange *exchange, json_t *object, const char *const *known,
                           const char *shape);
/* `object`, read with NUMBERS_AS_TEXT, as a configuration: its members are strings and nulls. */
json_t *body_as_config(struct exchange *exchange, json_t *object);
/* A body that is a configuration. */
json_t *body_config(struct exchange *exchange, const char *shape);

#endif
