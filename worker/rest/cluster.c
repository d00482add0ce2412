/* cluster.c - the endpoints that only other workers call. */
#include "worker/cluster/peers.h"
#include "worker/rest/endpoints.h"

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
