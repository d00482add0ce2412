/* log.c - log lines, and the levels of the loggers. */
#include "worker/base/log.h"

#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include "worker/base/format.h"
#include "worker/base/secrets.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define ROOT "root"

static const char *const level_names[] = {"OFF",  "FATAL", "ERROR", "WARN",
                                          "INFO", "DEBUG", "TRACE"};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static json_t *loggers; /* As log_levels gives them. An entry is replaced, never changed. */
static bool as_json;
static void (*diversion)(int level, const char *text);
static _Thread_local struct {
    char connector[2049]; /* The longest name fits. Empty for none. */
    int task;
} context;

int log_level_parse(const char *name) {
    for (size_t i = 0; i < CV_COUNT(level_names); i++)
        if (strcasecmp(name, level_names[i]) == 0)
            return (int)i;
    return -1;
}

const char *log_level_name(int level) { return level_names[level]; }

static json_t *entry_new(int level, json_t *modified) {
    return json_pack("{ssso}", "level", level_names[level], "last_modified", modified);
}

static void lock_loggers(void) {
    pthread_mutex_lock(&lock);
    if (!loggers)
        loggers = json_pack("{so}", ROOT, entry_new(CV_LOG_INFO, json_null()));
}

static int level_of(const char *logger) {
    const json_t *entry = NULL;
    for (size_t size = strlen(logger); size > 0 && !entry; size--)
        entry = json_object_getn(loggers, logger, size);
    return log_level_parse(member_text(entry ? entry : json_object_get(loggers, ROOT), "level"));
}

static void declare_locked(const char *logger) {
    if (!json_object_get(loggers, logger))
        json_object_set_new(loggers, logger, entry_new(level_of(logger), json_null()));
}

void log_declare(const char *logger) {
    lock_loggers();
    declare_locked(logger);
    pthread_mutex_unlock(&lock);
}

json_t *log_levels(void) {
    lock_loggers();
    json_t *sorted = sorted_by_name(loggers);
    pthread_mutex_unlock(&lock);
    return sorted;
}

json_t *log_set_level(const char *prefix, int level) {
    bool all = strcasecmp(prefix, ROOT) == 0;
    if (!all)
        log_declare(prefix);
    json_t *sorted = log_levels(), *changed = json_array(), *entry;
    const char *name;
    lock_loggers();
    json_object_foreach(sorted, name, entry) {
        if (!all && !cv_str_starts_with(cv_cstr(name), prefix))
            continue;
        if (log_level_parse(member_text(entry, "level")) != level)
            json_object_set_new(loggers, name, entry_new(level, json_integer(clock_wall_ms())));
        json_array_append_new(changed, json_string(name));
    }
    pthread_mutex_unlock(&lock);
    json_decref(sorted);
    return changed;
}

void log_adopt_levels(const json_t *levels) {
    lock_loggers();
    json_object_update(loggers, (json_t *)levels);
    pthread_mutex_unlock(&lock);
}

void log_set_context(const char *connector, int task) {
    snprintf(context.connector, sizeof context.connector, "%s", connector ? connector : "");
    context.task = task;
}

const char *log_context(int *task) {
    *task = context.task;
    return context.connector[0] ? context.connector : NULL;
}

void log_use_json(void) { as_json = true; }

void log_divert(void (*take)(int level, const char *text)) { diversion = take; }

/* Later lines are indented and other controls blanked, so that no text can pose as an event. */
static void add_text(cv_buffer *line, const char *text) {
    for (; *text; text++) {
        if (*text == '\n')
            cv_buffer_add_cstr(line, "\n    ");
        else
            cv_buffer_add_byte(line, (unsigned char)*text < ' ' ? ' ' : *text);
    }
}

static void format_text(cv_buffer *line, const char *logger, int level, const char *text) {
    int64_t now = clock_wall_ms();
    struct tm local;
    char stamp[32], place[160] = "";
    strftime(stamp, sizeof stamp, "%F %T", localtime_r(&(time_t){now / 1000}, &local));
    if (context.connector[0] && context.task == CV_NONE)
        snprintf(place, sizeof place, "[%.128s|worker] ", context.connector);
    else if (context.connector[0])
        snprintf(place, sizeof place, "[%.128s|task-%d] ", context.connector, context.task);

    char *shown = secrets_redact(text);
    cv_buffer_printf(line, "[%s,%03d] %s ", stamp, (int)(now % 1000), level_names[level]);
    add_text(line, place);
    add_text(line, shown);
    cv_buffer_printf(line, " (%s)\n", logger);
    free(shown);
}

static void format_json(cv_buffer *line, const char *logger, int level, const char *text) {
    int64_t now = clock_wall_ms();
    struct tm utc;
    char stamp[32];
    strftime(stamp, sizeof stamp, "%FT%T", gmtime_r(&(time_t){now / 1000}, &utc));
    bool placed = context.connector[0];
    json_t *event =
        json_pack("{sossso?so*so*so}", "time", json_sprintf("%s.%03dZ", stamp, (int)(now % 1000)),
                  "level", level_names[level], "logger", json_string(logger), "connector",
                  placed ? json_string(context.connector) : NULL, "task",
                  placed && context.task != CV_NONE ? json_integer(context.task) : NULL, "message",
                  text_to_json(text));
    char *dumped = json_dumps(event, JSON_COMPACT);
    cv_buffer_printf(line, "%s\n", dumped);
    free(dumped);
    json_decref(event);
}

static void write_line(const char *logger, int level, const char *text) {
    cv_buffer line = {0};
    (as_json ? format_json : format_text)(&line, logger, level, text);
    fwrite(line.data, 1, line.size, stderr); /* One write, so that processes do not interleave. */
    cv_buffer_free(&line);
}

void log_at(const char *logger, int level, const char *format, ...) {
    lock_loggers();
    bool wanted = level > LOG_LEVEL_OFF && level <= level_of(logger);
    pthread_mutex_unlock(&lock);
    if (!wanted)
        return;
    char *text = FORMATTED(format);
    if (diversion)
        diversion(level, text);
    else
        write_line(logger, level, text);
    free(text);
}

void log_failure(const char *logger, int level, const cv_error *err) {
    char *text = error_text(err, " ");
    log_at(logger, level, "%s", text);
    free(text);
}
