/* warnings.c - sends warnings to the log, or to a list of findings. */
#include "worker/base/warnings.h"

#include "worker/base/config_json.h"
#include "worker/base/format.h"
#include "worker/base/log.h"
#include <stdio.h>
#include <stdlib.h>

static _Thread_local json_t *collected;

void warnings_collect(json_t *findings) { collected = findings; }

void warn_about(const char *logger, const char *place, const char *key, const char *format, ...) {
    char *text = FORMATTED(format);
    if (collected)
        findings_add(collected, "warning", key, text);
    else
        log_at(logger, CV_LOG_WARN, "%s%s%s", place ? place : "", place ? ": " : "", text);
    free(text);
}

void findings_add(json_t *findings, const char *level, const char *key, const char *message) {
    json_t *text = text_to_json(message);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        if (json_equal(json_object_get(json_array_get(findings, i), "message"), text)) {
            json_decref(text);
            return;
        }
    }
    json_array_append_new(findings,
                          json_pack("{ssssso}", "level", level, "key", key, "message", text));
}

size_t findings_count(const json_t *findings, const char *level) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(findings); i++)
        count += member_is(json_array_get(findings, i), "level", level);
    return count;
}
