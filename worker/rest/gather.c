/* gather.c - a thread for each worker that is asked. */
#include "worker/rest/gather.h"

#include "worker/base/config_json.h"
#include "worker/base/crew.h"
#include "worker/cluster/peers.h"
#include <pthread.h>

struct gathering {
    const struct call *call;
    int timeout_ms;
    pthread_mutex_t lock;
    json_t *replies;
};

static void add_worker(json_t *workers, const json_t *unit) {
    if (member_text(unit, "worker_id"))
        json_object_set_new(workers, member_text(unit, "worker_id"), json_null());
}

void gather_add_workers(json_t *workers, const json_t *described) {
    const json_t *tasks = json_object_get(described, "tasks");
    add_worker(workers, described);
    for (size_t i = 0; i < json_array_size(tasks); i++)
        add_worker(workers, json_array_get(tasks, i));
}

static void ask(void *context, json_t *worker_id) {
    struct gathering *gathering = context;
    const struct exchange *exchange = gathering->call->exchange;
    const char *id = json_string_value(worker_id);
    struct peers *peers = herder_peers(gathering->call->herder);
    bool is_post = strcmp(exchange->method, "POST") == 0;
    cv_arena *arena = cv_arena_new();
    struct peer_request request = {
        .method = is_post ? "POST" : "GET",
        .url = peers_url_of(peers, id, arena),
        .path = cv_str_format(arena, "%s?forward=false", gathering->call->url.path + 1).data,
        .authorization = request_header(exchange, "Authorization"),
        .body = is_post ? cv_buffer_str(&exchange->body) : cv_cstr(NULL),
        .timeout_ms = gathering->timeout_ms,
    };
    struct peer_reply reply;
    cv_error err;
    if (peers_send(peers, &request, arena, &reply, &err) == CV_OK && reply.status == 200 &&
        json_is_object(reply.body)) {
        pthread_mutex_lock(&gathering->lock);
        json_object_set(gathering->replies, id, reply.body);
        pthread_mutex_unlock(&gathering->lock);
    }
    cv_arena_free(arena);
}

void gather(const struct call *call, json_t *workers, int timeout_ms, void (*meanwhile)(void *),
            void *argument) {
    json_object_del(workers, herder_worker_id(call->herder));
    if (!herder_peers(call->herder) || !url_flag(&call->url, "forward", true))
        json_object_clear(workers);
    struct gathering gathering = {call, timeout_ms, PTHREAD_MUTEX_INITIALIZER, json_object()};
    struct crew *askers = crew_new();
    const char *id;
    json_t *unused;
    json_object_foreach(workers, id, unused) {
        crew_start(askers, ask, &gathering, json_string(id));
    }
    if (meanwhile)
        meanwhile(argument);
    crew_free(askers);
    json_object_update_new(workers, gathering.replies);
}
