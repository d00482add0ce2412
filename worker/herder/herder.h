/* herder.h - the control plane, as REST and the command line see it.
 *
 * One thread, the herder's, brings what runs into line with what is wanted. Any other thread may
 * call these functions. Reads answer at once, from a copy of the state. The others block their
 * caller, and never the herder, while a plugin works.
 *
 * A `reply` is filled with the body that Connect's REST API gives, or with a message. */
#ifndef WORKER_HERDER_HERDER_H
#define WORKER_HERDER_HERDER_H

#include "worker/base/sample.h"
#include "worker/config/files.h"
#include "worker/config/worker_config.h"

struct herder;

enum outcome {
    OUTCOME_DONE,
    OUTCOME_CREATED,
    OUTCOME_INVALID,
    OUTCOME_FORBIDDEN,
    OUTCOME_NOT_FOUND,
    OUTCOME_CONFLICT,
    OUTCOME_TOO_MANY, /* A stated limit was reached. */
    OUTCOME_FAILED,   /* Not the caller's fault: a time-out, an outage, a crash. */
    OUTCOME_UNAVAILABLE,
    OUTCOME_ELSEWHERE, /* Another worker must be asked. The body is its URL. */
};

struct reply {
    enum outcome outcome;
    json_t *body; /* Yours to release. A JSON string with the message after a failure. */
};

enum health { HEALTH_STARTING, HEALTH_GOOD, HEALTH_STUCK };

/* Reads. */

enum health herder_health(struct herder *herder);
const struct site *herder_site(const struct herder *herder);
const char *herder_cluster_id(const struct herder *herder);
struct reply herder_connectors(struct herder *herder); /* The names. */
struct reply herder_info(struct herder *herder, const char *name);
struct reply herder_status(struct herder *herder, const char *name);
struct reply herder_tasks(struct herder *herder, const char *name);
struct reply herder_topics(struct herder *herder, const char *name);
/* Culvert's own, as far as this worker knows: openapi.json's Progress and Overview, but for the
 * totals of CPU and memory. */
struct reply herder_progress(struct herder *herder, const char *name);
json_t *herder_overview(struct herder *herder);
/* For metrics: as the overview, with "starts" and "cluster". Only the connectors that have a unit
 * on this worker are there, each as {"type", "class", "runners", "units"}. A unit that is elsewhere
 * is null, and the others have their "state", "version", every counter and two rates. */
json_t *herder_measurements(struct herder *herder);

/* Calls that run plugin code in a short-lived runner. A `config` is an object of strings and nulls.
 */

/* The catalog, brought up to date. It stays valid. */
const json_t *herder_catalog(struct herder *herder);
struct reply herder_definitions(struct herder *herder, const char *plugin, const char *version);
struct reply herder_validate(struct herder *herder, const json_t *config);

struct put_options {
    bool replace; /* An existing connector is no conflict. */
    enum target_state initial;
    const char *authorization; /* The request's header, for asking another worker to validate. */
};
/* Validates `config`, whose "name" must be `name`, and answers once the tasks are planned, or after
 * a short wait for that. */
struct reply herder_put(struct herder *herder, const char *name, const json_t *config,
                        struct put_options options);
struct reply herder_patch(struct herder *herder, const char *name, const json_t *patch,
                          const char *authorization);

struct reply herder_offsets(struct herder *herder, const char *name);
/* `offsets` is the request's array of {"partition", "offset"}; NULL resets them all. */
struct reply herder_alter_offsets(struct herder *herder, const char *name, const json_t *offsets);

/* `options` is the checked body of the request. */
struct reply herder_count_letters(struct herder *herder, const char *name);
struct reply herder_read_letters(struct herder *herder, const char *name, const json_t *options);
struct reply herder_replay_letters(struct herder *herder, const char *name, const json_t *options);

/* Fills `sample` from this worker's tasks of a connector, those that start meanwhile included,
 * until it is full or the time is up. `request` is a checked TapRequest, and must not change any
 * more. */
struct reply herder_tap(struct herder *herder, const char *name, json_t *request,
                        struct sample *sample);

/* Changes. */

struct reply herder_delete(struct herder *herder, const char *name);
struct reply herder_set_target(struct herder *herder, const char *name, enum target_state target);
/* The body is the status, with RESTARTING for what restarts. */
struct reply herder_restart(struct herder *herder, const char *name, bool include_tasks,
                            bool only_failed);
struct reply herder_restart_task(struct herder *herder, const char *name, int task);
struct reply herder_reset_topics(struct herder *herder, const char *name);
/* Hands the levels of log.h to every runner. */
void herder_share_log_levels(struct herder *herder);
struct reply herder_set_cluster_level(struct herder *herder, const char *logger, const char *level);

/* Between the workers of a cluster. */

struct peers *herder_peers(const struct herder *herder); /* NULL in standalone mode. */
const char *herder_worker_id(const struct herder *herder);
/* Waits a little for what another worker has just written to the config topic. */
void herder_catch_up(struct herder *herder);
struct reply herder_check_signature(struct herder *herder, cv_str body, const char *signature,
                                    const char *algorithm);
struct reply herder_put_tasks(struct herder *herder, const char *name, const json_t *tasks);
/* Makes sure that no producer of the connector's earlier tasks can write. */
struct reply herder_fence(struct herder *herder, const char *name);

#endif
