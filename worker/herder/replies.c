/* replies.c - builds replies. */
#include "worker/herder/internal.h"

#include "worker/base/config_json.h"
#include "worker/base/format.h"
#include <stdio.h>
#include <stdlib.h>

struct reply reply_done(json_t *body) { return (struct reply){OUTCOME_DONE, body}; }

struct reply reply_failure(enum outcome outcome, const char *format, ...) {
    char *text = FORMATTED(format);
    struct reply reply = {outcome, text_to_json(text)};
    free(text);
    return reply;
}

struct reply reply_of_error(const cv_error *err) {
    bool callers = err->status == CV_ERR_CONFIG || err->status == CV_ERR_DATA;
    return (struct reply){callers ? OUTCOME_INVALID : OUTCOME_FAILED, error_text_to_json(err, " ")};
}

struct reply reply_of_outage(const cv_error *err) {
    return (struct reply){OUTCOME_FAILED, error_text_to_json(err, " ")};
}

struct reply reply_unknown_connector(const char *name) {
    return reply_failure(OUTCOME_NOT_FOUND, "Connector %s not found", name);
}
