/* services.h - what every plugin of a unit can ask of the worker, and the unit's Kafka clients. */
#ifndef WORKER_UNIT_SERVICES_H
#define WORKER_UNIT_SERVICES_H

#include "worker/kafka/client.h"
#include "worker/unit/unit.h"

/* The context of an instance that uses these is its unit. */
extern const struct cvh_services common_services;

/* The settings of one of a unit's clients. Add to `defaults` before opening it. */
struct unit_client {
    struct client_request request;
    cv_config *defaults, *overrides;
};

/* `purpose` goes into the client.id, as in connector-<purpose>-<connector>-<task>. */
struct unit_client unit_client_settings(const struct unit *unit, int role, const char *purpose);
/* The same for a unit that is not configured, since we may lack its classes. */
struct unit_client unit_client_from(const struct unit *unit, const cv_config *resolved, int role,
                                    const char *purpose);
void unit_client_free(struct unit_client *settings);
/* A client that needs nothing more than those settings. `group` is one whose offsets it will list,
 * or NULL. */
struct client *unit_admin_open(const struct unit *unit, const char *purpose, const char *group,
                               cv_error *err);
/* A whole-number Java setting that the worker applies itself. */
int64_t unit_client_number(const struct unit_client *settings, const char *key, int64_t fallback);

/* Java's name for the producer of one of the connector's tasks. Free it. */
char *transactional_id_of(const struct unit *unit, int task);

#endif
