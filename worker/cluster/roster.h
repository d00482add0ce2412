/* roster.h - what a leader knows of the members' plugins.
 *
 * A Culvert member lists its own when it joins. A Java member is asked over REST, in the
 * background. If it refuses, the leader learns from the units that fail on it. Any thread may call
 * these. */
#ifndef WORKER_CLUSTER_ROSTER_H
#define WORKER_CLUSTER_ROSTER_H

#include "worker/cluster/assignor.h"
#include "worker/cluster/peers.h"
#include "worker/storage/status_store.h"

struct roster;

/* `learnt` is called, and must not block, when a rebalance could now do better. */
struct roster *roster_new(const json_t *catalog, struct peers *peers, void (*learnt)(void *),
                          void *context);
/* Interrupt the peers first. */
void roster_free(struct roster *roster);
/* Our own list, for our metadata. */
cv_str roster_own_classes(const struct roster *roster);

/* Makes these the members: {id: {"url", "classes"}}, where a Java member has no "classes". */
void roster_set_members(struct roster *roster, const json_t *members);
enum fit roster_fit(struct roster *roster, const char *id, const char *connector,
                    const json_t *config);
/* See cluster_find_able. */
char *roster_find_able(struct roster *roster, const json_t *config);
/* Looks for missing classes in the statuses of `owners`, {url: units}, on members that refused. */
void roster_watch_failures(struct roster *roster, struct status_store *statuses,
                           const json_t *owners);

#endif
