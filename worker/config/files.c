/* files.c - the worker and connector files named on the command line. */
#include "worker/config/files.h"
#include "worker/base/config_json.h"
#include "worker/base/user_json.h"
#include "worker/config/environment.h"
#include "worker/config/logging.h"

#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

enum { MAX_FILE_BYTES = 4 << 20 };

static bool looks_like_json(const char *path, cv_str text) {
    if (cv_str_starts_with(text, "\xEF\xBB\xBF"))
        text = cv_str_of(text.data + 3, text.size - 3);
    text = cv_str_trim(text);
    /* An array, a comment or a Markdown fence is best explained by the JSON reader. */
    const char *starts = cv_str_ends_with(cv_cstr(path), ".json") ? "{[/`" : "{";
    return text.size > 0 && strchr(starts, text.data[0]);
}

/* Habits from other formats, which here become part of the value. NULL when there is none. */
static const char *foreign_habit(const char *key, cv_str value) {
    const char *end = value.data + value.size;
    if (value.size > 2 && strchr("\"'", value.data[0]) &&
        memchr(value.data + 1, value.data[0], value.size - 1) == end - 1 &&
        strcmp(key, "response.http.headers.config") != 0)
        return "the quotes around it";
    return memmem(value.data, value.size, " # ", 3) ? "the # and what follows it" : NULL;
}

static cv_status read_properties(const char *path, cv_str text, cv_config *config, cv_error *err) {
    cv_config *lines = cv_config_new();
    cv_status status = cv_properties_parse(text, config, lines, err);
    for (size_t i = 0; i < cv_config_count(config) && status == CV_OK; i++) {
        const char *key = cv_config_key_at(config, i);
        const char *habit = foreign_habit(key, cv_str_trim(cv_cstr(cv_config_value_at(config, i))));
        if (habit)
            log_at(CONFIG_LOGGER, CV_LOG_WARN, "%s: line %s: the value of %s includes %s.", path,
                   cv_config_get(lines, key), key, habit);
    }
    cv_config_free(lines);
    return status;
}

static cv_status read_members(json_t *object, cv_config *config, cv_error *err) {
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        if (json_is_string(value) || json_is_boolean(value)) {
            cv_config_set(config, key,
                          json_is_string(value) ? json_string_value(value)
                          : json_is_true(value) ? "true"
                                                : "false");
            continue;
        }
        cv_fail(err, CV_ERR_CONFIG, "the value of \"%s\" is %s", key,
                json_is_null(value)    ? "null"
                : json_is_array(value) ? "an array"
                                       : "an object");
        return cv_hint(err, "Give each setting as one string, with commas between a list's items.");
    }
    return CV_OK;
}

static cv_status read_initial_state(const json_t *value, enum target_state *initial,
                                    cv_error *err) {
    static const char *const names[] = {
        [TARGET_RUNNING] = "RUNNING", [TARGET_PAUSED] = "PAUSED", [TARGET_STOPPED] = "STOPPED"};
    if (!value || json_is_null(value))
        return CV_OK;
    for (size_t i = 0; i < CV_COUNT(names) && json_is_string(value); i++) {
        if (strcasecmp(json_string_value(value), names[i]) == 0) {
            *initial = (enum target_state)i;
            return CV_OK;
        }
    }
    return cv_fail(err, CV_ERR_CONFIG, "initial_state must be RUNNING, PAUSED or STOPPED");
}

static cv_status read_create_body(const char *path, json_t *body, cv_config *config,
                                  enum target_state *initial, cv_error *err) {
    if (read_members(json_object_get(body, "config"), config, err) != CV_OK ||
        read_initial_state(json_object_get(body, "initial_state"), initial, err) != CV_OK)
        return err->status;
    const char *outer = member_text(body, "name"), *inner = cv_config_get(config, "name");
    if (outer && inner && !cv_str_equal(cv_str_trim(cv_cstr(outer)), cv_str_trim(cv_cstr(inner))))
        return cv_fail(err, CV_ERR_CONFIG, "the name \"%s\" differs from \"%s\" inside \"config\"",
                       outer, inner);
    if (outer)
        cv_config_set(config, "name", outer);

    /* "tasks" and "type" are in a saved answer of GET /connectors/NAME. */
    static const char *const expected[] = {"name", "config", "initial_state", "tasks", "type"};
    for (size_t i = 0; i < CV_COUNT(expected); i++)
        json_object_del(body, expected[i]);
    const char *key;
    json_t *value;
    json_object_foreach(body, key, value) {
        log_at(
            CONFIG_LOGGER, CV_LOG_WARN,
            "%s: \"%s\" is not used. Only \"name\" and \"initial_state\" stand beside \"config\".",
            path, key);
    }
    return CV_OK;
}

static cv_status read_json(const char *path, cv_str text, cv_config *config,
                           enum target_state *initial, cv_error *err) {
    json_t *json = user_json_read(text, true, "the file", err);
    if (!json)
        return err->status;
    cv_status status;
    if (!json_is_object(json))
        status = cv_fail(err, CV_ERR_CONFIG, "the JSON is not an object: a file has one connector");
    else if (json_is_object(json_object_get(json, "config")))
        status = read_create_body(path, json, config, initial, err);
    else
        status = read_members(json, config, err);
    json_decref(json);
    return status;
}

/* These two are used as they stand, and nobody sees a space at the end of a line. */
static cv_status settle_identity(cv_config *config, cv_error *err) {
    static const char *const keys[] = {"connector.class", "name"};
    for (size_t i = 0; i < CV_COUNT(keys); i++) {
        cv_str value = cv_str_trim(cv_cstr(cv_config_get(config, keys[i])));
        if (value.size == 0) {
            cv_fail(err, CV_ERR_CONFIG,
                    "Missing required configuration \"%s\" which has no default value.", keys[i]);
            return cv_hint(err, "A connector's file needs a name and a connector.class.");
        }
        char *trimmed = cv_strdup(value);
        cv_config_set(config, keys[i], trimmed);
        free(trimmed);
    }
    return CV_OK;
}

static cv_status parse_connector(const char *path, cv_str text, cv_config *config,
                                 enum target_state *initial, cv_error *err) {
    cv_status status = looks_like_json(path, text) ? read_json(path, text, config, initial, err)
                                                   : read_properties(path, text, config, err);
    return status == CV_OK ? settle_identity(config, err) : status;
}

static cv_status parse_worker(const char *path, cv_str text, cv_config *config, cv_error *err) {
    if (!looks_like_json(path, text))
        return read_properties(path, text, config, err);
    cv_fail(err, CV_ERR_CONFIG, "this is JSON, but the worker's file is a properties file");
    return cv_hint(err, "Name the worker's file first, and connector files after it.");
}

/* A connector's file has an `initial` state, and the worker's has none. */
static cv_status read_file(const char *path, cv_config **config, enum target_state *initial,
                           cv_error *err) {
    cv_buffer buffer = {0};
    *config = cv_config_new();
    cv_status status = cv_buffer_read_file(&buffer, path, MAX_FILE_BYTES, err);
    if (status == CV_OK) {
        cv_str text = cv_str_of(cv_buffer_cstr(&buffer), buffer.size);
        status = initial ? parse_connector(path, text, *config, initial, err)
                         : parse_worker(path, text, *config, err);
        if (status != CV_OK)
            cv_wrap(err, "%s", path);
        else if (!initial)
            status = environment_apply(*config, err);
    }
    cv_buffer_free(&buffer);
    if (status != CV_OK) {
        cv_config_free(*config);
        *config = NULL;
    }
    return status;
}

cv_status worker_file_read(const char *path, cv_config **config, cv_error *err) {
    return read_file(path, config, NULL, err);
}

cv_status connector_file_read(const char *path, cv_config **config, enum target_state *initial,
                              cv_error *err) {
    *initial = TARGET_RUNNING;
    return read_file(path, config, initial, err);
}

char *worker_file_locate(const char *path, const char *key) {
    cv_str variable = environment_variable_of(key);
    if (variable.data)
        return cv_format("variable %.*s", CV_STR_ARG(variable));
    cv_buffer text = {0};
    cv_config *values = cv_config_new(), *lines = cv_config_new();
    struct stat info; /* A pipe cannot be read a second time. */
    cv_error ignored;
    if (stat(path, &info) == 0 && S_ISREG(info.st_mode) &&
        cv_buffer_read_file(&text, path, MAX_FILE_BYTES, &ignored) == CV_OK)
        cv_properties_parse(cv_buffer_str(&text), values, lines, &ignored);
    const char *line = cv_config_get(lines, key);
    char *place = line ? cv_format("%s: line %s", path, line) : cv_format("%s", path);
    cv_config_free(lines);
    cv_config_free(values);
    cv_buffer_free(&text);
    return place;
}
