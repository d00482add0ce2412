/* tap.c - the endpoint that samples a connector's records, on every worker that has its tasks. */
#include "worker/base/config_json.h"
#include "worker/config/lists.h"
#include "worker/rest/gather.h"
#include "worker/rest/options.h"

/* For another worker's reply, beyond the time that its tap may take. */
#define GRACE_MS 5000

static const struct option options[] = {
    {"stages", .type = JSON_ARRAY},
    {"task", JSON_INTEGER, 0, INT32_MAX, 0},
    COUNT_OPTION(10),
    {"timeout_ms", JSON_INTEGER, 1, 60000, 5000},
    VALUE_BYTES_OPTION,
    {"schemas", .type = JSON_TRUE},
};

struct own_tap {
    const struct call *call;
    json_t *request;
    struct sample sample;
    struct reply reply;
};

static cv_list stages_of(cv_arena *arena, const json_t *info) {
    cv_list aliases = list_parse(member_text(json_object_get(info, "config"), "transforms"), arena);
    cv_str *stages = cv_arena_zero(arena, aliases.count + 3, sizeof *stages);
    size_t count = 0;
    stages[count++] = cv_cstr("read");
    stages[count++] = cv_cstr("decoded");
    for (size_t i = 0; i < aliases.count; i++)
        stages[count++] = cv_str_concat(arena, cv_cstr("transforms."), aliases.items[i]);
    if (!member_is(info, "type", "sink"))
        stages[count++] = cv_cstr("encoded");
    return (cv_list){stages, count};
}

static bool check_request(const struct call *call, const json_t *request, const json_t *info) {
    struct exchange *exchange = call->exchange;
    size_t tasks = json_array_size(json_object_get(info, "tasks"));
    cv_list known = stages_of(exchange->arena, info);
    const json_t *stages = json_object_get(request, "stages");
    bool fits = !stages || json_array_size(stages) > 0;
    for (size_t i = 0; i < json_array_size(stages); i++)
        fits &= list_has(known, cv_cstr(json_string_value(json_array_get(stages, i))));
    if (!fits)
        reply_error(exchange, 400, "\"stages\" must name some of those of connector %s: %s.",
                    call->name, list_join(known, ", ", exchange->arena));
    else if (tasks == 0)
        reply_error(exchange, 409, "Connector %s has no tasks to tap. See its status.", call->name);
    else if ((size_t)member_integer(request, "task") >= tasks)
        reply_error(exchange, 404, "Task %s-%d not found", call->name,
                    (int)member_integer(request, "task"));
    return !exchange->status;
}

static json_t *workers_to_tap(const struct call *call, const json_t *request) {
    json_t *status = exchange_keep(call->exchange, herder_status(call->herder, call->name).body);
    json_t *workers = exchange_keep(call->exchange, json_object()), *task;
    const json_t *only = json_object_get(request, "task");
    size_t i;
    json_array_foreach(json_object_get(status, "tasks"), i, task) {
        if (!only || json_equal(only, json_object_get(task, "id")))
            gather_add_workers(workers, task);
    }
    return workers;
}

static void tap_here(void *argument) {
    struct own_tap *own = argument;
    own->reply = herder_tap(own->call->herder, own->call->name, own->request, &own->sample);
}

/* Takes from each worker in turn, so that a busy one does not crowd out the others. */
static json_t *merge(const json_t *replies, size_t most) {
    struct sample all = {json_array(), .most = most};
    json_t *unanswered = json_array(), *reply;
    const char *id;
    for (size_t i = 0; i < most; i++) {
        json_object_foreach((json_t *)replies, id, reply) {
            json_t *record = json_array_get(json_object_get(reply, "records"), i);
            if (record)
                sample_add(&all, record);
        }
    }
    json_object_foreach((json_t *)replies, id, reply) {
        if (json_is_null(reply))
            json_array_append_new(unanswered, json_string(id));
        else if (!all.limit && member_is(reply, "limit", "bytes"))
            all.limit = "bytes";
    }
    return json_pack("{sossso}", "records", all.records, "limit", all.limit ? all.limit : "time",
                     "unanswered", unanswered);
}

void tap_connector(const struct call *call) {
    json_t *request = options_read(call->exchange, options, CV_COUNT(options));
    if (!request)
        return;
    struct reply info = herder_info(call->herder, call->name);
    if (info.outcome != OUTCOME_DONE) {
        relay(call, info, 0);
        return;
    }
    if (!check_request(call, request, exchange_keep(call->exchange, info.body)))
        return;
    const char *own_id = herder_worker_id(call->herder);
    size_t most = (size_t)member_integer(request, "count");
    json_t *workers = workers_to_tap(call, request);
    bool is_here = json_object_get(workers, own_id) || json_object_size(workers) == 0 ||
                   !url_flag(&call->url, "forward", true);
    struct own_tap own = {call, request,
                          .sample = {exchange_keep(call->exchange, json_array()), .most = most}};
    gather(call, workers, (int)member_integer(request, "timeout_ms") + GRACE_MS,
           is_here ? tap_here : NULL, &own);
    json_object_set_new(
        workers, own_id,
        json_pack("{sOss?}", "records", own.sample.records, "limit", own.sample.limit));
    if (own.reply.outcome == OUTCOME_DONE)
        own.reply.body = merge(workers, most);
    relay(call, own.reply, 200);
}
