/* paper.c - reads a file once, since it may be a pipe, and finds the lines of its findings. */
#include "worker/tools/paper.h"

#include "worker/base/config_json.h"
#include "worker/base/secrecy.h"
#include "worker/base/warnings.h"
#include "worker/config/environment.h"
#include "worker/config/files.h"
#include <ctype.h>
#include <stdlib.h>

enum { MOST_SYNTAX_WARNINGS = 100 };

static size_t backslashes_at_end(cv_str text) {
    size_t count = 0;
    while (count < text.size && text.data[text.size - 1 - count] == '\\')
        count++;
    return count;
}

/* As in a regular expression, where one backslash would have been meant to stay. */
static bool loses_backslash(cv_str line) {
    for (size_t i = 0; i + 1 < line.size; i += line.data[i] == '\\' ? 2 : 1)
        if (line.data[i] == '\\' && strchr("dswbDSW.()[]{}|+*?^$", line.data[i + 1]))
            return true;
    return false;
}

static void warn_of_line(struct paper *paper, size_t number, const char *key, char *message) {
    json_array_append_new(paper->findings,
                          json_pack("{sssssosI}", "level", "warning", "key", key, "message",
                                    text_to_json(message), "line", (json_int_t)number));
    free(message);
}

static void examine_entry(struct paper *paper, cv_str entry, size_t number, json_t *seen) {
    cv_config *one = cv_config_new();
    if (cv_properties_parse(entry, one, NULL, &(cv_error){0}) == CV_OK &&
        cv_config_count(one) == 1) {
        const char *key = cv_config_key_at(one, 0);
        const json_t *earlier = json_object_get(seen, key);
        if (earlier && !member_is(earlier, "value", cv_config_value_at(one, 0)))
            warn_of_line(paper, number, key,
                         cv_format("%.300s is set on line %d too. The last one counts.", key,
                                   (int)member_integer(earlier, "line")));
        if (loses_backslash(entry))
            warn_of_line(
                paper, number, key,
                cv_format("a backslash in %.300s is dropped. Write two to keep one.", key));
        json_object_set_new(
            seen, key,
            json_pack("{sIss}", "line", (json_int_t)number, "value", cv_config_value_at(one, 0)));
    }
    cv_config_free(one);
}

/* What the syntax of properties hides from every later check. */
static void examine_entries(struct run *run, struct paper *paper) {
    json_t *seen = run_keep(run, json_object());
    const char *start = paper->text.data;
    size_t number = 0, first = 1;
    for (cv_str rest = paper->text, line;
         cv_str_split(&rest, '\n', &line) &&
         json_array_size(paper->findings) < MOST_SYNTAX_WARNINGS;) {
        number++;
        line.size -= cv_str_ends_with(line, "\r");
        cv_str bare = cv_str_trim(line);
        bool is_comment = number == first && bare.size > 0 && strchr("#!", bare.data[0]);
        if (!is_comment && backslashes_at_end(line) % 2 == 1 && rest.data)
            continue;
        examine_entry(paper, cv_str_of(start, (size_t)(line.data + line.size - start)), first,
                      seen);
        start = rest.data;
        first = number + 1;
    }
}

bool paper_read(struct run *run, const char *path, struct paper *paper) {
    *paper = (struct paper){.path = path, .findings = run_keep(run, json_array())};
    cv_buffer text = {0};
    cv_error err;
    cv_status status = cv_buffer_read_file(&text, path, CONFIG_FILE_MAX_BYTES, &err);
    paper->text = cv_str_copy(run->arena, cv_buffer_str(&text));
    cv_buffer_free(&text);
    if (status != CV_OK) {
        run_fail_with(run, status_of_bad_file(path), &err);
        return false;
    }
    cv_config *config = cv_config_new();
    warnings_collect(paper->findings);
    status = config_text_parse(path, paper->text, config, &paper->is_connector, &err);
    warnings_collect(NULL);
    if (status == CV_OK) {
        paper->config = run_keep(run, config_to_json(config));
        if (!config_text_is_json(path, paper->text))
            examine_entries(run, paper);
    } else {
        findings_add(paper->findings, "error", "",
                     json_string_value(run_keep(run, error_text_to_json(&err, " "))));
    }
    cv_config_free(config);
    return true;
}

static bool is_in_name(char character) {
    return isalnum((unsigned char)character) || character == '_' || character == '-';
}

/* The longest of the file's keys that the message names. Some checks can tell no more than that. */
static const char *key_named_in(const json_t *config, const char *message) {
    const char *key, *named = "";
    json_t *unused;
    json_object_foreach((json_t *)config, key, unused) {
        const char *at = strstr(message, key);
        if (at && strlen(key) > strlen(named) && !is_in_name(at[strlen(key)]) &&
            (at == message || (!is_in_name(at[-1]) && at[-1] != '.')))
            named = key;
    }
    return named;
}

static void locate(const struct paper *paper, json_t *finding) {
    const char *key = member_text(finding, "key");
    if (!*key || cv_str_ends_with(cv_cstr(key), "."))
        key = key_named_in(paper->config, member_text(finding, "message"));
    cv_str variable = paper->is_connector ? cv_cstr(NULL) : environment_variable_of(key);
    size_t line =
        paper->path && *key && !variable.data ? config_text_line(paper->path, paper->text, key) : 0;
    json_object_set_new(finding, "line", line ? json_integer((json_int_t)line) : json_null());
    if (variable.data)
        json_object_set_new(finding, "variable", json_stringn(variable.data, variable.size));
}

static void insert_by_line(json_t *sorted, json_t *finding) {
    size_t at = json_array_size(sorted);
    while (at > 0 &&
           member_integer(json_array_get(sorted, at - 1), "line") > member_integer(finding, "line"))
        at--;
    json_array_insert(sorted, at, finding);
}

void paper_settle(struct run *run, struct paper *paper) {
    secrecy_learn(paper->config, NULL);
    json_t *sorted = run_keep(run, json_array()), *finding;
    size_t i;
    json_array_foreach(paper->findings, i, finding) {
        if (!json_object_get(finding, "line"))
            locate(paper, finding);
        json_object_set_new(finding, "message", text_to_json(member_text(finding, "message")));
        insert_by_line(sorted, finding);
    }
    paper->findings = sorted;
}

const char *paper_place(struct run *run, const struct paper *paper, const json_t *finding) {
    if (member_text(finding, "variable"))
        return cv_str_format(run->arena, "variable %s", member_text(finding, "variable")).data;
    int line = (int)member_integer(finding, "line");
    return line ? cv_str_format(run->arena, "%s: line %d", paper->path, line).data : paper->path;
}
