/* peers.h - HTTP requests to the other workers. Any thread may make them. */
#ifndef WORKER_CLUSTER_PEERS_H
#define WORKER_CLUSTER_PEERS_H

#include "worker/config/worker_config.h"

#define SIGNATURE_HEADER "X-Connect-Authorization"
#define ALGORITHM_HEADER "X-Connect-Request-Signature-Algorithm"

struct peers;

struct peer_request {
    const char *method;
    const char *url;           /* A worker's, which ends with a slash. */
    const char *path;          /* With its query, and without its first slash. */
    const char *authorization; /* The header of the request that this one serves, if it had one. */
    const char *signature, *algorithm; /* May be NULL. */
    cv_str body;
    int timeout_ms;
};

struct peer_reply {
    int status;
    json_t *body; /* NULL when it is not JSON. */
    cv_str text;
};

/* `own_url`, the one that this worker advertises, is borrowed. */
struct peers *peers_new(const struct worker_config *worker, const char *own_url);
/* Makes every request, now or later, fail soon. */
void peers_interrupt(struct peers *peers);
void peers_free(struct peers *peers);

/* A worker's id is its advertised listener, which is taken to have the same scheme as ours. */
const char *peers_url_of(const struct peers *peers, const char *worker_id, cv_arena *arena);
/* `arena` holds the reply. RETRY when none came. */
cv_status peers_send(struct peers *peers, const struct peer_request *request, cv_arena *arena,
                     struct peer_reply *reply, cv_error *err);
/* Whether a worker's URL names another machine. */
bool peer_is_remote(const char *url);

#endif
