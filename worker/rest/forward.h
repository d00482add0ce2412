/* forward.h - passes a request on to the worker that can serve it. */
#ifndef WORKER_REST_FORWARD_H
#define WORKER_REST_FORWARD_H

#include "worker/rest/endpoints.h"

/* Calls an endpoint. If that points elsewhere, the reply is the other worker's; and while the
 * cluster is finding a new leader, it tries again for a time. */
void answer_or_forward(endpoint *answer, const struct call *call);

#endif
