/* local_sources.c - credentials in the environment and in profile files. */
#include "connectors/s3/aws/sources.h"

#include "connectors/s3/aws/endpoint.h"
#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_PROFILE_FILE = 4 << 20 };

cv_status from_environment(struct search *search, cv_error *err) {
    struct keys keys = {.id = aws_variable(search->arena, "AWS_ACCESS_KEY_ID"),
                        .secret = aws_variable(search->arena, "AWS_SECRET_ACCESS_KEY"),
                        .token = aws_variable(search->arena, "AWS_SESSION_TOKEN")};
    if (keys.id && keys.secret)
        search->keys = keys;
    return CV_OK;
}

/* A comment starts a line, or follows a space. */
static cv_str without_comment(cv_str line) {
    for (size_t i = 0; i < line.size; i++)
        if ((line.data[i] == '#' || line.data[i] == ';') &&
            (i == 0 || (uint8_t)line.data[i - 1] <= ' '))
            line.size = i;
    return cv_str_trim(line);
}

void profile_read(cv_str text, const char *section, cv_config *settings) {
    bool inside = false;
    for (cv_str line, name; cv_str_split(&text, '\n', &line);) {
        line = without_comment(line);
        if (cv_str_starts_with(line, "[")) {
            line = cv_str_of(line.data + 1, line.size - 1);
            cv_str_split(&line, ']', &name);
            inside = cv_str_is(cv_str_trim(name), section);
        } else if (inside && cv_str_split(&line, '=', &name) && line.data) {
            char *key = cv_strdup(cv_str_trim(name)), *value = cv_strdup(cv_str_trim(line));
            for (char *at = key; *at; at++)
                *at = (char)tolower((uint8_t)*at);
            cv_config_set(settings, key, *value ? value : NULL);
            free(key);
            free(value);
        }
    }
}

static cv_status read_file(cv_arena *arena, const char *variable, const char *file,
                           const char *section, cv_config *settings, cv_error *err) {
    const char *path = aws_variable(arena, variable), *home = aws_variable(arena, "HOME");
    if (!path && home)
        path = cv_str_format(arena, "%s/.aws/%s", home, file).data;
    cv_str text;
    if (!path || access(path, F_OK) != 0)
        return CV_OK;
    if (cv_read_text_file(arena, path, MAX_PROFILE_FILE, &text, err) != CV_OK)
        return err->status;
    profile_read(text, section, settings);
    return CV_OK;
}

/* To pass over a profile of another kind would mean writing as somebody else. */
static cv_status take_keys(struct search *search, const char *profile, const cv_config *settings,
                           cv_error *err) {
    static const char *const others[] = {"role_arn", "credential_process", "sso_account_id"};
    for (size_t i = 0; i < CV_COUNT(others); i++) {
        if (cv_config_get(settings, others[i])) {
            cv_fail(err, CV_ERR_CONFIG,
                    "the AWS profile \"%s\" has %s, which Culvert does not support", profile,
                    others[i]);
            return cv_hint(err,
                           "Use a profile with keys. To assume a role, see " PROVIDER "class.");
        }
    }
    cv_arena *arena = search->arena;
    struct keys keys = {
        .id = cv_str_copy(arena, cv_cstr(cv_config_get(settings, "aws_access_key_id"))).data,
        .secret =
            cv_str_copy(arena, cv_cstr(cv_config_get(settings, "aws_secret_access_key"))).data,
        .token = cv_str_copy(arena, cv_cstr(cv_config_get(settings, "aws_session_token"))).data};
    if (keys.id && keys.secret)
        search->keys = keys;
    return CV_OK;
}

cv_status from_profile(struct search *search, cv_error *err) {
    cv_arena *arena = search->arena;
    const char *profile = aws_variable(arena, "AWS_PROFILE");
    profile = profile ? profile : "default";
    const char *section = strcmp(profile, "default") == 0
                              ? profile
                              : cv_str_format(arena, "profile %s", profile).data;
    cv_config *settings = cv_config_new();
    cv_status status = read_file(arena, "AWS_CONFIG_FILE", "config", section, settings, err);
    if (status == CV_OK)
        status =
            read_file(arena, "AWS_SHARED_CREDENTIALS_FILE", "credentials", profile, settings, err);
    if (status == CV_OK)
        status = take_keys(search, profile, settings, err);
    cv_config_free(settings);
    return status;
}
