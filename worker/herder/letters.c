/* letters.c - has runners read and replay dead letters, and keeps the marks of what was replayed.
 */
#include "worker/herder/internal.h"

#include "worker/base/config_json.h"
#include "worker/base/log.h"
#include "worker/launcher/job.h"
#include "worker/launcher/job_names.h"
#include <inttypes.h>
#include <stdlib.h>

/* Marks are stored under a name of their own, where no connector's offsets API finds them. A
 * consumer group would need an ACL, and forgets after a week. */
static json_t *ask_desk(struct herder *herder, const char *name, const char *type, json_t *marks,
                        cv_error *err) {
    return offset_desk_ask(herder->parts.offsets,
                           json_pack("{ssss+sO*}", "type", type, "connector",
                                     "culvert.dead-letters:", name, "offsets", marks),
                           err);
}

static struct reply work_on_queue(struct herder *herder, const char *name, const char *job,
                                  const json_t *options) {
    struct wanted wanted = find_connector(herder, name);
    if (!wanted.entry)
        return reply_unknown_connector(name);
    cv_error err;
    json_t *marks = ask_desk(herder, name, "list_offsets", NULL, &err);
    json_t *result =
        marks ? job_run(herder->parts.launcher, herder->parts.site, job,
                        job_request(name, &wanted,
                                    json_pack("{sosO*}", "marks", marks, "options", options)),
                        LETTERS_TIMEOUT_MS, &err)
              : NULL;
    wanted_release(&wanted);
    return result ? reply_done(result) : reply_of_error(&err);
}

struct reply herder_count_letters(struct herder *herder, const char *name) {
    return work_on_queue(herder, name, JOB_COUNT_LETTERS, NULL);
}

struct reply herder_read_letters(struct herder *herder, const char *name, const json_t *options) {
    return work_on_queue(herder, name, JOB_READ_LETTERS, options);
}

static struct reply conclude(struct herder *herder, const char *name, const json_t *result) {
    json_t *marks = json_object_get(result, "marks"), *reply = json_object_get(result, "reply");
    int64_t count = json_object_size(marks) > 0 ? member_integer(reply, "replayed") : 0;
    cv_error err;
    if (count > 0) {
        log_set_context(name, CV_NONE);
        log_at(HERDER_LOGGER, CV_LOG_INFO, "Replayed %" PRId64 " dead letter(s)", count);
        log_set_context(NULL, CV_NONE);
    }
    if (json_object_size(marks) > 0 && !ask_desk(herder, name, "store_offsets", marks, &err)) {
        cv_wrap(&err,
                "Replayed %" PRId64 " letter(s), which another replay will send again, since that "
                "could not be recorded",
                count);
        return reply_of_outage(&err);
    }
    if (!json_object_get(result, "error"))
        return reply_done(json_incref(reply));
    error_from_json(json_object_get(result, "error"), &err);
    if (count > 0)
        cv_wrap(&err, "Stopped after replaying %" PRId64 " letter(s)", count);
    return reply_of_error(&err);
}

/* The leader does it, so that two replays of one queue never overlap. */
struct reply herder_replay_letters(struct herder *herder, const char *name, const json_t *options) {
    struct reply reply = require_leader(herder);
    if (reply.outcome != OUTCOME_DONE)
        return reply;
    if (!herder_claim(herder, herder->replaying, name))
        return reply_failure(OUTCOME_CONFLICT,
                             "The dead letters of connector %s are being replayed already", name);
    reply = work_on_queue(herder, name, JOB_REPLAY_LETTERS, options);
    if (reply.outcome == OUTCOME_DONE) {
        json_t *result = reply.body;
        reply = conclude(herder, name, result);
        json_decref(result);
    }
    herder_unclaim(herder, herder->replaying, name);
    return reply;
}
