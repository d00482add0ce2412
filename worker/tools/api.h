/* api.h - calls a worker's REST API, Culvert's or Java's. Any member of a reply may be missing, or
 * of another type. */
#ifndef WORKER_TOOLS_API_H
#define WORKER_TOOLS_API_H

#include "worker/base/config_json.h"
#include "worker/terminal/command.h"

struct api {
    struct run *run;
    const char *url; /* Without a password, or a final slash. */
    struct cv_http *http;
    cv_str authorization;
    /* Of the last call that failed. */
    int code; /* HTTP's; 0 when no reply came. */
    cv_buffer message;
};

struct api_request {
    const char *method;    /* NULL is GET. */
    const char *connector; /* If set, `path` follows /connectors/NAME. */
    const char *path;
    const json_t *body;
    bool is_ours; /* Java has no such endpoint. */
};

/* Reaches nothing yet, and lasts as long as the run. `url` is NULL for that of the options. NULL
 * after failing the run. */
struct api *api_open(struct run *run, const char *url);
/* The reply's body, which you own, and which is JSON's null when empty. A rebalance is waited out.
 * NULL after a failure. */
json_t *api_try(struct api *api, const struct api_request *request);
/* Fails the run with that failure. */
void api_report(struct api *api, const struct api_request *request);
/* api_try, and api_report if need be. The run keeps the body. */
json_t *api_call(struct api *api, const struct api_request *request);
/* Whether the last failure would meet any other request too. */
bool api_is_closed(const struct api *api);

/* The "info" or the "status" of every connector, by sorted name. The run keeps it. */
json_t *api_expand(struct api *api, const char *part);

/* A member's text, or `otherwise`. */
static inline const char *member_or(const json_t *object, const char *name, const char *otherwise) {
    return member_text(object, name) ? member_text(object, name) : otherwise;
}

#endif
