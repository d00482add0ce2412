/* files.c - the worker and connector files named on the command line. */
#include "worker/config/files.h"
#include "worker/base/config_json.h"
#include "worker/base/user_json.h"
#include "worker/base/warnings.h"
#include "worker/config/environment.h"
#include "worker/config/logging.h"

#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

bool config_text_is_json(const char *path, cv_str text) {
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
        if (!habit)
            continue;
        char *place = cv_format("%s: line %s", path, cv_config_get(lines, key));
        warn_about(CONFIG_LOGGER, place, key, "the value of %s includes %s.", key, habit);
        free(place);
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

bool initial_state_read(const json_t *member, enum target_state *initial) {
    static const char *const names[] = {
        [TARGET_RUNNING] = "RUNNING", [TARGET_PAUSED] = "PAUSED", [TARGET_STOPPED] = "STOPPED"};
    for (size_t i = 0; i < CV_COUNT(names) && json_is_string(member); i++) {
        if (strcasecmp(json_string_value(member), names[i]) == 0) {
            *initial = (enum target_state)i;
            return true;
        }
    }
    return !member || json_is_null(member);
}

static cv_status read_create_body(const char *path, json_t *body, cv_config *config,
                                  enum target_state *initial, cv_error *err) {
    if (read_members(json_object_get(body, "config"), config, err) != CV_OK)
        return err->status;
    if (!initial_state_read(json_object_get(body, "initial_state"), initial))
        return cv_fail(err, CV_ERR_CONFIG, "initial_state must be RUNNING, PAUSED or STOPPED");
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
        warn_about(
            CONFIG_LOGGER, path, key,
            "\"%s\" is not used. Only \"name\" and \"initial_state\" stand beside \"config\".",
            key);
    }
    return CV_OK;
}

static cv_status read_json(const char *path, cv_str text, cv_config *config,
                           enum target_state *initial, cv_error *err) {
    json_t *json = user_json_read(text, true, "the file", err);
    if (!json && !err->hint[0])
        cv_hint(
            err,
            "The file holds one object and nothing else, with no comments, and no comma before a closing brace.");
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
    cv_status status = config_text_is_json(path, text) ? read_json(path, text, config, initial, err)
                                                       : read_properties(path, text, config, err);
    return status == CV_OK ? settle_identity(config, err) : status;
}

static cv_status parse_worker(const char *path, cv_str text, cv_config *config, cv_error *err) {
    if (!config_text_is_json(path, text))
        return read_properties(path, text, config, err);
    cv_fail(err, CV_ERR_CONFIG, "this is JSON, but the worker's file is a properties file");
    return cv_hint(err, "Name the worker's file first, and connector files after it.");
}

/* A connector's file has an `initial` state, and the worker's has none. */
static cv_status read_file(const char *path, cv_config **config, enum target_state *initial,
                           cv_error *err) {
    cv_buffer buffer = {0};
    *config = cv_config_new();
    cv_status status = cv_buffer_read_file(&buffer, path, CONFIG_FILE_MAX_BYTES, err);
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

static bool describes_connector(const cv_config *config) {
    return cv_config_get(config, "connector.class") ||
           (cv_config_get(config, "name") && !cv_config_get(config, "bootstrap.servers"));
}

cv_status config_text_parse(const char *path, cv_str text, cv_config *config, bool *is_connector,
                            cv_error *err) {
    *is_connector = true;
    if (config_text_is_json(path, text))
        return parse_connector(path, text, config, &(enum target_state){TARGET_RUNNING}, err);
    if (read_properties(path, text, config, err) != CV_OK)
        return err->status;
    if (describes_connector(config))
        return settle_identity(config, err);
    if (environment_apply(config, err) != CV_OK)
        return err->status;
    *is_connector = cv_config_count(config) == 0;
    return *is_connector ? cv_fail(err, CV_ERR_CONFIG, "the file has no settings") : CV_OK;
}

/* As in a properties file, the last of several counts. */
static size_t line_of_member(cv_str text, const char *key) {
    json_t *name = json_string(key);
    char *quoted = json_dumps(name, JSON_ENCODE_ANY);
    const char *found = NULL;
    for (const char *at = text.data; at && quoted && (at = strstr(at, quoted));) {
        at += strlen(quoted);
        found = at[strspn(at, " \t\r\n")] == ':' ? at : found;
    }
    size_t line = found ? 1 : 0;
    for (const char *at = text.data; found && at < found; at++)
        line += *at == '\n';
    free(quoted);
    json_decref(name);
    return line;
}

size_t config_text_line(const char *path, cv_str text, const char *key) {
    if (config_text_is_json(path, text))
        return line_of_member(text, key);
    cv_config *values = cv_config_new(), *lines = cv_config_new();
    cv_properties_parse(text, values, lines, &(cv_error){0});
    int64_t line;
    bool found = cv_str_to_int64(cv_cstr(cv_config_get(lines, key)), &line);
    cv_config_free(lines);
    cv_config_free(values);
    return found ? (size_t)line : 0;
}

char *config_file_locate(const char *path, const char *key) {
    cv_buffer text = {0};
    struct stat info; /* A pipe cannot be read a second time. */
    size_t line = 0;
    if (stat(path, &info) == 0 && S_ISREG(info.st_mode) &&
        cv_buffer_read_file(&text, path, CONFIG_FILE_MAX_BYTES, &(cv_error){0}) == CV_OK)
        line = config_text_line(path, cv_str_of(cv_buffer_cstr(&text), text.size), key);
    cv_buffer_free(&text);
    return line ? cv_format("%s: line %zu", path, line) : cv_format("%s", path);
}

char *worker_file_locate(const char *path, const char *key) {
    cv_str variable = environment_variable_of(key);
    return variable.data ? cv_format("variable %.*s", CV_STR_ARG(variable))
                         : config_file_locate(path, key);
}
