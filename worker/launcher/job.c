/* job.c - the supervisor's end of a job. */
#include "worker/launcher/job.h"

#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include "worker/base/log.h"
#include "worker/base/secrets.h"
#include <inttypes.h>
#include <stdlib.h>

struct channel *runner_spawn(struct launcher *launcher, const struct site *site, cv_error *err) {
    struct channel *channel = launcher_spawn(launcher, err);
    if (!channel)
        return NULL;
    channel_send(channel, json_pack("{ssso}", "type", "levels", "levels", log_levels()));
    if (site)
        channel_send(channel, json_pack("{sssbsbsososOsOso}", "type", "site", "once", site->once,
                                        "distributed", site->worker->cluster != NULL, "file",
                                        text_to_json(site->worker->file), "worker",
                                        config_to_json(site->worker->all), "catalog", site->catalog,
                                        "connector_files", site->connector_files, "secrets",
                                        secrets_export()));
    return channel;
}

json_t *job_run(struct launcher *launcher, const struct site *site, const char *job,
                json_t *request, int64_t timeout_ms, cv_error *err) {
    return job_follow(launcher, site, job, request, timeout_ms, (struct job_audience){0}, err);
}

static json_t *await_answer(struct channel *channel, int64_t timeout_ms,
                            struct job_audience audience) {
    for (;;) {
        json_t *message = channel_await(channel, clock_after(timeout_ms));
        if (!audience.hear || !member_text(message, "type"))
            return message;
        cv_error err;
        cv_status status = audience.hear(audience.context, message, &err);
        json_decref(message);
        if (status != CV_OK)
            return json_pack("{so}", "error", error_to_json(&err));
    }
}

json_t *job_follow(struct launcher *launcher, const struct site *site, const char *job,
                   json_t *request, int64_t timeout_ms, struct job_audience audience,
                   cv_error *err) {
    json_t *order = json_pack("{ssssso}", "type", "job", "job", job, "request", request);
    struct channel *channel = runner_spawn(launcher, site, err);
    if (!channel) {
        json_decref(order);
        return NULL;
    }
    channel_send(channel, order);
    json_t *answer = await_answer(channel, timeout_ms, audience);
    json_t *result = NULL;
    if (answer) {
        result = answer_result(answer, err);
    } else if (channel_has_ended(channel)) {
        char *end = channel_describe_end(channel);
        cv_fail(err, CV_ERR_RETRY, "the runner that was to %s %s", job, end);
        free(end);
    } else {
        cv_fail(err, CV_ERR_RETRY, "the runner that was to %s did not finish within %" PRId64 " ms",
                job, timeout_ms);
    }
    json_decref(answer);
    channel_free(channel);
    return result;
}
