/* forward.c - Connect's two hops: from a follower to the leader, and from there to an owner. */
#include "worker/rest/forward.h"

#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include "worker/cluster/peers.h"
#include <poll.h>

#define PEER_TIMEOUT_MS 90000
/* Long enough for a killed leader's session to end, and a new one to take over. */
#define GRACE_MS 5000
#define PAUSE_MS 200

/* The same path and query, with "forward" saying whether there may be a further hop. */
static const char *next_path(const struct call *call, bool first_hop) {
    cv_arena *arena = call->exchange->arena;
    cv_str path =
        cv_str_format(arena, "%s?forward=%s", call->url.path + 1, first_hop ? "true" : "false");
    for (const struct parameter *each = call->url.parameters;
         each < call->url.parameters + call->url.parameter_count; each++)
        if (strcmp(each->name, "forward") != 0)
            path =
                cv_str_format(arena, "%s&%s=%s", path.data, url_escape(arena, cv_cstr(each->name)),
                              url_escape(arena, cv_cstr(each->value)));
    return path.data;
}

static bool is_passing(const struct peer_reply *reply) {
    const char *message = member_text(reply->body, "message");
    return reply->status >= 409 && message &&
           (strstr(message, "worker rebalance)") || strstr(message, "rebalance is expected") ||
            strstr(message, "stale configuration") || strstr(message, "no known leader URL"));
}

/* False when it is worth trying again, and `final` is not set. */
static bool forward(const struct call *call, const char *url, bool first_hop, bool final) {
    struct exchange *exchange = call->exchange;
    bool is_read = strcmp(exchange->method, "GET") == 0 || strcmp(exchange->method, "HEAD") == 0;
    struct peer_request request = {
        .method = is_read ? "GET" : exchange->method,
        .url = url,
        .path = next_path(call, first_hop),
        .authorization = request_header(exchange, "Authorization"),
        .signature = request_header(exchange, SIGNATURE_HEADER),
        .algorithm = request_header(exchange, ALGORITHM_HEADER),
        .body = is_read ? cv_cstr(NULL) : cv_buffer_str(&exchange->body),
        .timeout_ms = PEER_TIMEOUT_MS,
    };
    struct peer_reply reply;
    cv_error err;
    cv_status status =
        peers_send(herder_peers(call->herder), &request, exchange->arena, &reply, &err);
    if (!final && (status == CV_OK ? is_passing(&reply) : status == CV_ERR_RETRY))
        return false;
    if (status != CV_OK) {
        reply_error(exchange, 500, "%s. %s", err.message, err.hint);
        return true;
    }
    if (!is_read && reply.status / 100 == 2) /* So that the sender reads its own write here. */
        herder_catch_up(call->herder);
    if (reply.status == 201 && member_text(reply.body, "name"))
        locate_connector(exchange, member_text(reply.body, "name"));
    if (reply.text.size > 0)
        reply_text(exchange, reply.status, "application/json", reply.text);
    else
        reply_json(exchange, reply.status, NULL);
    return true;
}

void answer_or_forward(endpoint *answer, const struct call *call) {
    const struct cluster_config *cluster = herder_site(call->herder)->worker->cluster;
    bool first_hop = !url_parameter(&call->url, "forward");
    int64_t deadline = clock_after(
        cluster && first_hop ? (int64_t)cluster->session_ms + cluster->heartbeat_ms + GRACE_MS : 0);
    for (;; poll(NULL, 0, PAUSE_MS)) {
        const char *url = NULL;
        struct call attempt = *call;
        attempt.elsewhere = &url;
        answer(&attempt);
        if (!url)
            return;
        if (!url_flag(&call->url, "forward", true)) {
            reply_error(
                call->exchange, 409,
                "Cannot complete request because of a conflicting operation (e.g. worker rebalance)");
            return;
        }
        if (forward(call, url, first_hop, clock_ms() >= deadline))
            return;
    }
}
