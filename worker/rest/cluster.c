/* cluster.c - the endpoints that involve the other workers. */
#include "worker/base/config_json.h"
#include "worker/cluster/peers.h"
#include "worker/rest/endpoints.h"

#define PROGRESS_TIMEOUT_MS 2000

static bool is_signed(const struct call *call) {
    struct exchange *exchange = call->exchange;
    struct reply reply = herder_check_signature(call->herder, cv_buffer_str(&exchange->body),
                                                request_header(exchange, SIGNATURE_HEADER),
                                                request_header(exchange, ALGORITHM_HEADER));
    if (reply.outcome != OUTCOME_DONE)
        relay(call, reply, 0);
    return reply.outcome == OUTCOME_DONE;
}

void put_task_configs(const struct call *call) {
    struct exchange *exchange = call->exchange;
    if (!is_signed(call))
        return;
    json_t *tasks =
        exchange_keep(exchange, json_loadb(exchange->body.data, exchange->body.size, 0, NULL));
    bool sound = json_is_array(tasks);
    for (size_t i = 0; i < json_array_size(tasks); i++)
        sound &= json_is_object(json_array_get(tasks, i));
    if (sound)
        relay(call, herder_put_tasks(call->herder, call->name, tasks), 204);
    else
        reply_error(exchange, 400, "The body must be an array of task configurations.");
}

void fence_zombies(const struct call *call) {
    if (is_signed(call))
        relay(call, herder_fence(call->herder, call->name), 204);
}

/* NULL when that worker does not answer, as a Java worker will not. */
static json_t *progress_at(const struct call *call, const char *worker_id) {
    struct exchange *exchange = call->exchange;
    struct peer_request request = {
        .method = "GET",
        .url = cv_str_format(exchange->arena, "%s://%s/", exchange->secure ? "https" : "http",
                             worker_id)
                   .data,
        .path = cv_str_format(exchange->arena, "connectors/%s/progress?forward=false",
                              url_escape(exchange->arena, cv_cstr(call->name)))
                    .data,
        .authorization = request_header(exchange, "Authorization"),
        .timeout_ms = PROGRESS_TIMEOUT_MS,
    };
    struct peer_reply reply;
    cv_error err;
    return peers_send(herder_peers(call->herder), &request, exchange->arena, &reply, &err) ==
                       CV_OK &&
                   reply.status == 200
               ? reply.body
               : NULL;
}

/* The progress according to the worker that has a unit, when that is another. */
static json_t *owners_progress(const struct call *call, const json_t *unit, json_t *asked) {
    const char *worker_id = member_text(unit, "worker_id");
    if (!worker_id || strcmp(worker_id, herder_worker_id(call->herder)) == 0)
        return NULL;
    if (!json_object_get(asked, worker_id)) {
        json_t *progress = progress_at(call, worker_id);
        json_object_set(asked, worker_id, progress ? progress : json_null());
    }
    return json_object_get(asked, worker_id);
}

void get_progress(const struct call *call) {
    struct reply reply = herder_progress(call->herder, call->name);
    if (reply.outcome == OUTCOME_DONE && herder_peers(call->herder) &&
        url_flag(&call->url, "forward", true)) {
        json_t *status =
            exchange_keep(call->exchange, herder_status(call->herder, call->name).body);
        json_t *asked = exchange_keep(call->exchange, json_object()), *task;
        json_t *own = owners_progress(call, json_object_get(status, "connector"), asked);
        json_object_set(reply.body, "restarts", json_object_get(own, "restarts"));
        json_object_set(reply.body, "last_error", json_object_get(own, "last_error"));
        size_t i;
        json_array_foreach(json_object_get(status, "tasks"), i, task) {
            size_t id = (size_t)member_integer(task, "id");
            json_array_set(
                json_object_get(reply.body, "tasks"), id,
                json_array_get(json_object_get(owners_progress(call, task, asked), "tasks"), id));
        }
    }
    relay(call, reply, 200);
}
