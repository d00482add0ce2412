/* routers.c - RegexRouter and TimestampRouter: change a record's topic. */
#include "renamer.h"

#include <culvert/date_format.h>

struct regex_router {
    struct step step;
    struct renamer renamer;
};

static const cv_setting regex_settings[] = {
    {CV_BIND("regex", struct regex_router, renamer.pattern), .required = true,
     .importance = CV_HIGH,
     .doc = "The regular expression that a whole topic name must match to be changed."},
    {CV_BIND("replacement", struct regex_router, renamer.replacement), .required = true,
     .importance = CV_HIGH, .doc = "The new name, in which $1 or ${name} stands for a group."},
};

static cv_status regex_prepare(void *state, cv_error *err) {
    struct regex_router *self = state;
    return renamer_prepare(&self->step, &self->renamer, "regex", "replacement", err);
}

static cv_status regex_change(void *state, cv_record *record, const cv_datum *datum,
                              cv_error *err) {
    struct regex_router *self = state;
    const cv_str *routed = renamer_route(&self->step, &self->renamer, cv_record_topic(record), err);
    if (!routed)
        return err->status;
    cv_record_set_topic(record, *routed);
    return CV_OK;
}

STEP_TRANSFORM(regex_router, "RegexRouter", regex_settings, regex_prepare, regex_change);

enum piece_kind { PIECE_TEXT, PIECE_TOPIC, PIECE_TIMESTAMP };

struct timestamp_router {
    struct step step;
    cv_str template, pattern;
    const cv_date_format *format;
    struct piece {
        enum piece_kind kind;
        char byte;
    } *pieces;
    size_t piece_count;
};

static const cv_setting timestamp_settings[] = {
    {CV_BIND("topic.format", struct timestamp_router, template),
     .fallback = "${topic}-${timestamp}", .importance = CV_HIGH,
     .doc = "The new name, in which ${topic} is the old one and ${timestamp} the record's time."},
    {CV_BIND("timestamp.format", struct timestamp_router, pattern), .fallback = "yyyyMMdd",
     .importance = CV_HIGH, .doc = "The SimpleDateFormat pattern for the time, in UTC."},
};

static bool take_prefix(cv_str *text, const char *prefix) {
    if (!cv_str_starts_with(*text, prefix))
        return false;
    *text = cv_str_of(text->data + strlen(prefix), text->size - strlen(prefix));
    return true;
}

static cv_status timestamp_prepare(void *state, cv_error *err) {
    struct timestamp_router *self = state;
    self->pieces = cv_arena_zero(self->step.arena, self->template.size, sizeof *self->pieces);
    for (cv_str rest = self->template; rest.size > 0;) {
        struct piece *piece = &self->pieces[self->piece_count++];
        if (take_prefix(&rest, "${topic}")) {
            piece->kind = PIECE_TOPIC;
        } else if (take_prefix(&rest, "${timestamp}")) {
            piece->kind = PIECE_TIMESTAMP;
        } else {
            piece->byte = *rest.data++;
            rest.size--;
        }
    }
    self->format = cv_date_format_new(self->step.arena, self->pattern, err);
    return self->format ? CV_OK : step_blame(&self->step, "timestamp.format", err);
}

static cv_status timestamp_change(void *state, cv_record *record, const cv_datum *datum,
                                  cv_error *err) {
    struct timestamp_router *self = state;
    cv_buffer *name = step_text(&self->step);
    int64_t timestamp = cv_record_timestamp(record);
    if (timestamp == CV_NONE)
        return cv_fail(err, CV_ERR_DATA,
                       "could not apply %stimestamp.format: the record has no timestamp",
                       cv_task_prefix(self->step.task));
    for (size_t i = 0; i < self->piece_count; i++) {
        if (self->pieces[i].kind == PIECE_TOPIC)
            cv_buffer_add(name, cv_record_topic(record));
        else if (self->pieces[i].kind == PIECE_TIMESTAMP)
            cv_date_format_write(self->format, timestamp, name);
        else
            cv_buffer_add_byte(name, self->pieces[i].byte);
    }
    cv_record_set_topic(record, cv_value_str(step_take_text(&self->step)));
    return CV_OK;
}

STEP_TRANSFORM(timestamp_router, "TimestampRouter", timestamp_settings, timestamp_prepare,
               timestamp_change);
