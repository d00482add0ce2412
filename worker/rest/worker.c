/* worker.c - the endpoints that concern the worker as a whole: identity, health and loggers. */
#include "worker/base/config_json.h"
#include "worker/base/log.h"
#include "worker/rest/body.h"
#include "worker/rest/endpoints.h"
#include <strings.h>

/* Tools choose features by "version", so it is Kafka's. Culvert's own is in "commit". */
void get_root(const struct call *call) {
    reply_json(call->exchange, 200,
               json_pack("{ss ss ss?}", "version", CV_KAFKA_VERSION, "commit",
                         "culvert-" CV_VERSION, "kafka_cluster_id",
                         herder_cluster_id(call->herder)));
}

void get_health(const struct call *call) {
    static const struct answer {
        int code;
        const char *status, *message;
    } answers[] = {
        [HEALTH_STARTING] = {503, "starting", "Worker is still starting up."},
        [HEALTH_GOOD] = {200, "healthy",
                         "Worker has completed startup and is ready to handle requests."},
        [HEALTH_STUCK] =
            {500, "unhealthy",
             "Worker was unable to handle this request and may be unable to handle other requests."},
    };
    const struct answer *answer = &answers[herder_health(call->herder)];
    reply_json(call->exchange, answer->code,
               json_pack("{ss ss}", "status", answer->status, "message", answer->message));
}

__asm__(".pushsection .rodata\n"
        "openapi_document:\n"
        ".incbin \"worker/rest/openapi.json\"\n"
        ".byte 0\n"
        ".popsection");
extern const char openapi_document[] __attribute__((visibility("hidden")));

void get_openapi(const struct call *call) {
    reply_text(call->exchange, 200, "application/json", cv_cstr(openapi_document));
}

void list_loggers(const struct call *call) { reply_json(call->exchange, 200, log_levels()); }

void get_logger(const struct call *call) {
    json_t *level = json_object_get(exchange_keep(call->exchange, log_levels()), call->name);
    if (level)
        reply_json(call->exchange, 200, json_incref(level));
    else
        reply_error(call->exchange, 404, "Logger %s not found.", call->name);
}

void put_logger(const struct call *call) {
    json_t *body = body_config(call->exchange, "{\"level\": \"DEBUG\"}");
    if (!body)
        return;
    const char *name = member_text(body, "level");
    if (!name) {
        reply_error(call->exchange, 400, "Desired 'level' parameter was not specified in request.");
        return;
    }
    int level = log_level_parse(name);
    if (level < 0) {
        reply_error(call->exchange, 404,
                    "invalid log level '%s'. Use OFF, FATAL, ERROR, WARN, INFO, DEBUG or TRACE.",
                    name);
        return;
    }
    struct reply changed = {OUTCOME_DONE, log_set_level(call->name, level)};
    herder_share_log_levels(call->herder);
    const char *scope = url_parameter(&call->url, "scope");
    if (!scope || strcasecmp(scope, "cluster") != 0) {
        relay(call, changed, 200);
        return;
    }
    json_decref(changed.body);
    relay(call, herder_set_cluster_level(call->herder, call->name, log_level_name(level)), 204);
}
