/* trial.h - has a plugin judge its settings, without starting it. */
#ifndef WORKER_CONFIG_TRIAL_H
#define WORKER_CONFIG_TRIAL_H

#include "worker/config/connector_config.h"
#include "worker/config/report.h"
#include "worker/kafka/client.h"

struct trial {
    const struct site *site;
    const char *connector; /* Its name. May be NULL. */
    bool sink, trusted;
    struct faults *faults;
    struct report *report; /* Gets the values that the plugin recommends. May be NULL. */
};

/* `part` is 0 unless the plugin is a converter. Does nothing for a choice without a plugin. */
void trial_run(const struct trial *trial, const struct choice *choice, uint32_t part);
/* A request for a client in `role`, with these overrides of the connector's. */
struct client_request trial_client(const struct trial *trial, int role, const cv_config *overrides);

#endif
