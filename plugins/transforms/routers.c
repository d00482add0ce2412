/* routers.c - RegexRouter and TimestampRouter: change a record's topic. */
#include "step.h"

#include <culvert/date_format.h>
#include <culvert/regex.h>

struct regex_router {
    struct step step;
    cv_str pattern, replacement;
    cv_regex *regex;
};

static const cv_setting regex_settings[] = {
    {CV_BIND("regex", struct regex_router, pattern), .required = true, .importance = CV_HIGH,
     .doc = "The regular expression that a whole topic name must match to be changed."},
    {CV_BIND("replacement", struct regex_router, replacement), .required = true,
     .importance = CV_HIGH, .doc = "The new name, in which $1 or ${name} stands for a group."},
};

static void regex_free(void *regex) { cv_regex_free(regex); }

/* A replacement is only read after a match, so try it with an alternative that always matches. */
static cv_status check_replacement(struct regex_router *self, cv_error *err) {
    struct step *step = &self->step;
    cv_regex *always = cv_regex_new(cv_str_concat(step->arena, cv_cstr("|"), self->pattern), err);
    if (!always)
        return err->status;
    cv_status status =
        cv_regex_replace_first(always, cv_cstr(""), self->replacement, step_text(step), err);
    cv_regex_free(always);
    return status;
}

static cv_status regex_prepare(void *state, cv_error *err) {
    struct regex_router *self = state;
    self->regex = cv_regex_new(self->pattern, err);
    if (!self->regex)
        return step_blame(&self->step, "regex", err);
    cv_arena_defer(self->step.arena, regex_free, self->regex);
    return check_replacement(self, err) == CV_OK ? CV_OK
                                                 : step_blame(&self->step, "replacement", err);
}

static const cv_str *route(struct regex_router *self, cv_str topic, cv_error *err) {
    struct step *step = &self->step;
    bool matches;
    if (cv_regex_matches(self->regex, topic, &matches, err) != CV_OK ||
        (matches && cv_regex_replace_first(self->regex, topic, self->replacement, step_text(step),
                                           err) != CV_OK))
        return NULL;
    cv_str *routed = cv_arena_alloc(step->plan_arena, sizeof *routed);
    *routed = cv_str_copy(step->plan_arena, matches ? cv_buffer_str(&step->text) : topic);
    step_keep_plan(step, topic, routed);
    return routed;
}

static cv_status regex_change(void *state, cv_record *record, const cv_datum *datum,
                              cv_error *err) {
    struct regex_router *self = state;
    cv_str topic = cv_record_topic(record);
    const cv_str *routed = cv_cache_get(self->step.text_plans, topic);
    if (!routed)
        routed = route(self, topic, err);
    if (!routed)
        return cv_wrap(err, "could not apply %sregex to topic \"%.*s\"",
                       cv_task_prefix(self->step.task), CV_STR_ARG(topic));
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
