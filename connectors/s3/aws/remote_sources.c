/* remote_sources.c - credentials from STS, a container's agent and EC2's metadata service. */
#include "connectors/s3/aws/sources.h"

#include "connectors/s3/aws/endpoint.h"
#include "connectors/s3/aws/xml.h"
#include <culvert/http.h>
#include <culvert/json.h>
#include <culvert/text.h>

#define CONTAINER_AGENT "http://169.254.170.2"
#define INSTANCE_IPV4 "http://169.254.169.254"
#define INSTANCE_IPV6 "http://[fd00:ec2::254]"
#define ROLES_PATH "/latest/meta-data/iam/security-credentials/"

enum { NEARBY_TIMEOUT_MS = 2000, STS_TIMEOUT_MS = 10000, MAX_TEXT = 1 << 20 };

struct question {
    const char *method, *url;
    cv_str body, headers[2];
    size_t header_count;
    const char *region; /* Of STS. With it, any keys that have been found sign the request. */
};

/* Gives the reply's body in the arena. The status is 0 when none came. */
static cv_status ask(struct search *search, const struct question *question, cv_http_reply *reply,
                     cv_error *err) {
    int32_t timeout = question->region ? STS_TIMEOUT_MS : NEARBY_TIMEOUT_MS;
    cv_http_options options = {
        .connect_timeout_ms = timeout, .read_timeout_ms = timeout, .max_reply = MAX_TEXT};
    cv_http *http = cv_http_new(search->task, &options, err);
    if (question->region && search->keys.id)
        cv_http_sign_aws(http, question->region, "sts", search->keys.id, search->keys.secret);
    cv_http_request request = {question->method,
                               question->url,
                               {question->headers, question->header_count},
                               question->body};
    cv_status status = cv_http_send(http, &request, reply, err);
    reply->body = cv_str_copy(search->arena, reply->body);
    cv_http_free(http);
    if (status != CV_OK || reply->status == 200)
        return status;
    cv_str code = xml_text(search->arena, reply->body, "Code");
    bool passing = cv_http_is_transient(reply->status) || cv_str_is(code, "Throttling") ||
                   cv_str_is(code, "IDPCommunicationError") || strstr(code.data, "ExpiredToken");
    return cv_fail(err, passing ? CV_ERR_RETRY : CV_ERR_CONFIG, "it answered %d %.60s %.300s",
                   reply->status, code.data, xml_text(search->arena, reply->body, "Message").data);
}

static cv_status take_keys(struct search *search, cv_str id, cv_str secret, cv_str token,
                           cv_str expiry, cv_error *err) {
    uint32_t found;
    struct keys keys = {id.data, secret.data, token.size > 0 ? token.data : NULL, 0};
    if (id.size == 0 || secret.size == 0 ||
        (expiry.size > 0 && !cv_read_iso(expiry, CV_TIMESTAMP, &keys.expires, &found)))
        return cv_fail(err, CV_ERR_RETRY, "its reply does not hold credentials");
    search->keys = keys;
    return CV_OK;
}

static cv_str member(cv_arena *arena, cv_value object, const char *name) {
    const cv_value *value = cv_map_get(object, cv_cstr(name));
    return value && value->type == CV_STRING ? cv_str_copy(arena, cv_value_str(*value))
                                             : cv_cstr("");
}

static cv_status ask_for_json(struct search *search, const struct question *question,
                              cv_error *err) {
    cv_arena *arena = search->arena;
    cv_http_reply reply;
    if (ask(search, question, &reply, err) != CV_OK)
        return err->status;
    cv_value keys;
    cv_json *json = cv_json_new(0);
    if (cv_json_read(json, NULL, reply.body, arena, &keys, err) != CV_OK)
        keys = cv_null();
    cv_status status = take_keys(
        search, member(arena, keys, "AccessKeyId"), member(arena, keys, "SecretAccessKey"),
        member(arena, keys, "Token"), member(arena, keys, "Expiration"), err);
    cv_json_free(json);
    return status;
}

static cv_str with_field(cv_arena *arena, cv_str form, const char *name, cv_str value) {
    return value.size == 0 ? form
                           : cv_str_format(arena, "%s&%s=%s", form.data, name,
                                           cv_http_escape(arena, value).data);
}

static cv_status ask_sts(struct search *search, cv_str form, cv_str role, cv_str session,
                         cv_error *err) {
    cv_arena *arena = search->arena;
    const struct options *options = search->options;
    const char *region = options->role_region.size > 0 ? options->role_region.data
                                                       : aws_variable(arena, "AWS_REGION");
    struct question question = {.method = "POST", .region = region ? region : options->region.data};
    cv_str url = aws_sts_url(question.region, arena, err);
    if (!url.data)
        return cv_wrap(err, "the address of STS");
    question.url = cv_str_format(arena, "%s/", url.data).data;
    form = with_field(arena, with_field(arena, form, "RoleArn", role), "RoleSessionName", session);
    question.body = with_field(arena, form, "Version", cv_cstr("2011-06-15"));
    question.headers[question.header_count++] =
        cv_cstr("Content-Type: application/x-www-form-urlencoded");
    if (search->keys.token)
        question.headers[question.header_count++] =
            cv_str_format(arena, TOKEN_HEADER "%s", search->keys.token);

    cv_http_reply reply;
    if (ask(search, &question, &reply, err) != CV_OK ||
        take_keys(search, xml_text(arena, reply.body, "AccessKeyId"),
                  xml_text(arena, reply.body, "SecretAccessKey"),
                  xml_text(arena, reply.body, "SessionToken"),
                  xml_text(arena, reply.body, "Expiration"), err) != CV_OK)
        return cv_wrap(err, "STS at %s did not give the role %s", url.data, role.data);
    return CV_OK;
}

cv_status assume_role(struct search *search, cv_error *err) {
    const struct options *options = search->options;
    cv_str form = with_field(search->arena, cv_cstr("Action=AssumeRole"), "ExternalId",
                             options->role_external_id);
    return ask_sts(search, form, options->role, options->role_session, err);
}

/* Token files are replaced now and then, so each is read afresh. */
static cv_status read_token(cv_arena *arena, const char *path, cv_str *token, cv_error *err) {
    if (cv_read_text_file(arena, path, MAX_TEXT, token, err) != CV_OK)
        return cv_wrap(err, "the token for AWS credentials");
    *token = cv_str_trim(*token);
    return CV_OK;
}

cv_status from_web_identity(struct search *search, cv_error *err) {
    cv_arena *arena = search->arena;
    const char *path = aws_variable(arena, "AWS_WEB_IDENTITY_TOKEN_FILE");
    const char *role = aws_variable(arena, "AWS_ROLE_ARN");
    const char *session = aws_variable(arena, "AWS_ROLE_SESSION_NAME");
    cv_str token;
    if (!path || !role)
        return CV_OK;
    if (read_token(arena, path, &token, err) != CV_OK)
        return err->status;
    cv_str form =
        with_field(arena, cv_cstr("Action=AssumeRoleWithWebIdentity"), "WebIdentityToken", token);
    return ask_sts(search, form, cv_cstr(role), cv_cstr(session ? session : "culvert"), err);
}

cv_status from_container(struct search *search, cv_error *err) {
    cv_arena *arena = search->arena;
    const char *relative = aws_variable(arena, "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    const char *path = aws_variable(arena, "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    cv_str token = cv_cstr(aws_variable(arena, "AWS_CONTAINER_AUTHORIZATION_TOKEN"));
    struct question question = {
        .method = "GET",
        .url = relative ? cv_str_format(arena, CONTAINER_AGENT "%s", relative).data
                        : aws_variable(arena, "AWS_CONTAINER_CREDENTIALS_FULL_URI")};
    if (!question.url)
        return CV_OK;
    if (path && read_token(arena, path, &token, err) != CV_OK)
        return err->status;
    if (token.size > 0)
        question.headers[question.header_count++] =
            cv_str_concat(arena, cv_cstr("Authorization: "), token);
    if (ask_for_json(search, &question, err) != CV_OK)
        return cv_wrap(err, "the container's agent gave no AWS credentials");
    return CV_OK;
}

/* Version 2 of the service wants a session's token. A container that is one hop too far away never
 * gets it, and tries version 1, as AWS's SDKs do. */
static cv_status ask_instance(struct search *search, cv_str base, cv_error *err) {
    cv_arena *arena = search->arena;
    struct question question = {.method = "PUT",
                                .url =
                                    cv_str_concat(arena, base, cv_cstr("/latest/api/token")).data,
                                .body = cv_cstr(""),
                                .headers = {cv_cstr("X-aws-ec2-metadata-token-ttl-seconds: 60")},
                                .header_count = 1};
    cv_http_reply reply;
    cv_status session = ask(search, &question, &reply, err);
    if (session != CV_OK && (cv_http_is_transient(reply.status) ||
                             aws_variable_is(arena, "AWS_EC2_METADATA_V1_DISABLED", "true")))
        return session;
    question =
        (struct question){.method = "GET",
                          .url = cv_str_concat(arena, base, cv_cstr(ROLES_PATH)).data,
                          .headers = {cv_str_concat(arena, cv_cstr("X-aws-ec2-metadata-token: "),
                                                    cv_str_trim(reply.body))},
                          .header_count = session == CV_OK};
    if (ask(search, &question, &reply, err) != CV_OK)
        return err->status;
    cv_str role;
    cv_str_split(&reply.body, '\n', &role);
    question.url = cv_str_concat(arena, cv_cstr(question.url), cv_str_trim(role)).data;
    return ask_for_json(search, &question, err);
}

cv_status from_instance(struct search *search, cv_error *err) {
    cv_arena *arena = search->arena;
    if (aws_variable_is(arena, "AWS_EC2_METADATA_DISABLED", "true"))
        return CV_OK;
    cv_str base = cv_cstr(aws_variable(arena, "AWS_EC2_METADATA_SERVICE_ENDPOINT"));
    bool ipv6 = aws_variable_is(arena, "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE", "IPv6");
    if (!base.data)
        base = cv_cstr(ipv6 ? INSTANCE_IPV6 : INSTANCE_IPV4);
    base.size -= cv_str_ends_with(base, "/");
    if (ask_instance(search, base, err) == CV_OK)
        return CV_OK;
    cv_wrap(err, "no AWS credentials were found, and EC2's metadata service gave none");
    return cv_hint(err, "Give the instance a role, or set aws.access.key.id and "
                        "aws.secret.access.key.");
}
