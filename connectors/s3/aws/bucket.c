/* bucket.c - libcurl signs each request, given the body's digest and a path that is escaped. */
#include "connectors/s3/aws/bucket.h"

#include "connectors/s3/aws/endpoint.h"
#include "connectors/s3/aws/xml.h"
#include <openssl/evp.h>

enum {
    CONNECT_TIMEOUT_MS = 10000,
    READ_TIMEOUT_MS = 30000,
    LONGEST_PAUSE_MS = 10000,
    MAX_REPLY = 4 << 20,
    OWN_HEADERS = 4,
};

static const struct meaning {
    const char *code;
    cv_status status;
    const char *hint;
} meanings[] = {
    {"NoSuchBucket", CV_ERR_CONFIG, "Create the bucket, or correct s3.bucket.name."},
    {"InvalidAccessKeyId", CV_ERR_CONFIG, "Check aws.access.key.id, and store.url."},
    {"SignatureDoesNotMatch", CV_ERR_CONFIG, "Check aws.secret.access.key."},
    {"AccessDenied", CV_ERR_CONFIG,
     "Allow s3:PutObject, s3:GetObject and s3:AbortMultipartUpload on the bucket's objects."},
    {"PermanentRedirect", CV_ERR_CONFIG, "Set s3.region to the bucket's region."},
    {"AuthorizationHeaderMalformed", CV_ERR_CONFIG, "Set s3.region to the bucket's region."},
    {"NotImplemented", CV_ERR_CONFIG, ""},
    {"RequestTimeTooSkewed", CV_ERR_RETRY, "Correct this machine's clock."},
    {"ExpiredToken", CV_ERR_RETRY, "Renew the credentials."},
    {"TokenRefreshRequired", CV_ERR_RETRY, "Renew the credentials."},
    {"RequestTimeout", CV_ERR_RETRY, ""},
    {"IncompleteBody", CV_ERR_RETRY, ""},
    {"BadDigest", CV_ERR_RETRY, ""},
    {"XAmzContentSHA256Mismatch", CV_ERR_RETRY, ""},
    {"KMS.ThrottlingException", CV_ERR_RETRY, ""},
    {"XMinioAdminBucketQuotaExceeded", CV_ERR_RETRY, "Make room in the bucket."},
    {"QuotaExceeded", CV_ERR_RETRY, "Make room in the bucket."},
    {"InternalError", CV_ERR_RETRY, ""},
    {"SlowDown", CV_ERR_RETRY, ""},
    {"ServiceUnavailable", CV_ERR_RETRY, ""},
};

cv_str bucket_md5(cv_arena *arena, cv_str bytes) {
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    EVP_Digest(bytes.data, bytes.size, digest, &size, EVP_md5(), NULL);
    unsigned char *text = cv_arena_alloc(arena, 2 * sizeof digest);
    return cv_str_of(text, (size_t)EVP_EncodeBlock(text, digest, (int)size));
}

static cv_str payload_header(cv_arena *arena, cv_str body) {
    unsigned char digest[EVP_MAX_MD_SIZE];
    char text[2 * EVP_MAX_MD_SIZE + 1] = "";
    unsigned size = 0;
    EVP_Digest(body.data, body.size, digest, &size, EVP_sha256(), NULL);
    for (size_t i = 0; i < size; i++)
        snprintf(text + 2 * i, 3, "%02x", digest[i]);
    return cv_str_format(arena, "x-amz-content-sha256: %s", text);
}

static bool has_dot_folder(cv_str key) {
    for (cv_str part; cv_str_split(&key, '/', &part);)
        if (cv_str_is(part, ".") || cv_str_is(part, ".."))
            return true;
    return false;
}

static const char *url_for(struct bucket *self, const struct call *call) {
    cv_buffer url = {0};
    cv_buffer_add(&url, self->url);
    cv_str rest = call->key.data ? call->key : cv_cstr(""), part;
    while (cv_str_split(&rest, '/', &part))
        cv_buffer_printf(&url, "/%s", cv_http_escape(self->scratch, part).data);
    if (call->query)
        cv_buffer_printf(&url, "?%s", call->query);
    cv_str copy = cv_str_copy(self->scratch, cv_buffer_str(&url));
    cv_buffer_free(&url);
    return copy.data;
}

/* A completion can fail after its status has been sent, so 200 is not enough. */
static cv_status judge(struct bucket *self, const struct call *call, struct answer *answer,
                       cv_error *err) {
    cv_str rest = answer->body, error = cv_cstr(""), result;
    bool success = answer->status / 100 == 2, has_error = xml_next(&rest, "Error", &error);
    rest = answer->body;
    if (success && !has_error && (!call->result || xml_next(&rest, call->result, &result)))
        return CV_OK;
    answer->code = xml_text(self->scratch, error, "Code");
    cv_str message = xml_text(self->scratch, error, "Message");
    bool passing = (success && !has_error) || answer->status == 409 ||
                   (cv_http_is_transient(answer->status) && answer->status != 501);
    cv_fail(err, passing ? CV_ERR_RETRY : CV_ERR_CONFIG, "the store answered %d%s%.60s%s%.300s",
            answer->status, answer->code.size ? " " : "", answer->code.data,
            message.size ? ": " : "", message.data);
    for (size_t i = 0; i < CV_COUNT(meanings); i++) {
        if (cv_str_is(answer->code, meanings[i].code)) {
            err->status = meanings[i].status;
            cv_hint(err, "%s", meanings[i].hint);
        }
    }
    const char *region = cv_http_header(self->http, "x-amz-bucket-region");
    if (region && answer->status < 403 && !cv_str_is(self->options->region, region))
        cv_hint(err, "Set s3.region=%.40s.", region);
    if (strstr(answer->code.data, "Token"))
        credentials_expire(self->credentials);
    return err->status;
}

static cv_status attempt(struct bucket *self, const struct call *call, cv_http_request request,
                         cv_str *token_header, struct answer *answer, cv_error *err) {
    *answer = (struct answer){0};
    const struct keys *keys = credentials_get(self->credentials, err);
    if (!keys)
        return err->status;
    cv_http_sign_aws(self->http, self->options->region.data, "s3", keys->id, keys->secret);
    if (keys->token) {
        *token_header = cv_str_format(self->scratch, TOKEN_HEADER "%s", keys->token);
        request.headers.count++;
    }
    cv_http_reply reply;
    if (cv_http_send(self->http, &request, &reply, err) != CV_OK)
        return cv_wrap(err, "%s", self->url.data);
    *answer = (struct answer){.status = reply.status, .body = reply.body};
    return judge(self, call, answer, err);
}

cv_status bucket_call(struct bucket *self, const struct call *call, struct answer *answer,
                      cv_error *err) {
    const struct options *options = self->options;
    *answer = (struct answer){0};
    if (has_dot_folder(call->key)) {
        cv_fail(err, CV_ERR_CONFIG, "the name \"%s\" has a folder \".\" or \"..\"", call->key.data);
        return cv_hint(err, "Take it out of topics.dir or path.format.");
    }
    cv_arena_reset(self->scratch);
    cv_str headers[MAX_CALL_HEADERS + OWN_HEADERS];
    size_t count = call->header_count;
    memcpy(headers, call->headers, count * sizeof(cv_str));
    headers[count++] = payload_header(self->scratch, call->body);
    if (call->body.data)
        headers[count++] = cv_cstr(call->xml ? "Content-Type: application/xml"
                                             : "Content-Type: application/octet-stream");
    if (call->digest)
        headers[count++] = cv_str_concat(self->scratch, cv_cstr("Content-MD5: "),
                                         bucket_md5(self->scratch, call->body));
    cv_http_request request = {call->method, url_for(self, call), {headers, count}, call->body};

    cv_status status;
    for (int32_t retries = 0;; retries++) {
        status = attempt(self, call, request, &headers[count], answer, err);
        if (status != CV_ERR_RETRY || call->once || retries >= options->retries ||
            !cv_http_back_off(self->http, retries, options->retry_ms, LONGEST_PAUSE_MS))
            break;
    }
    if (status != CV_OK)
        cv_wrap(err, "could not %s s3://%s/%.*s", call->action, options->bucket.data,
                CV_STR_ARG(call->key));
    return status;
}

cv_status bucket_open(struct bucket *self, cv_task *task, const struct options *options,
                      cv_error *err) {
    cv_arena *arena = cv_task_arena(task);
    *self = (struct bucket){.task = task,
                            .options = options,
                            .url = aws_bucket_url(options, arena, err),
                            .credentials = credentials_new(task, options),
                            .scratch = cv_arena_new()};
    if (!self->url.data)
        return err->status;
    cv_http_options settings = {
        .connect_timeout_ms = CONNECT_TIMEOUT_MS,
        .read_timeout_ms = READ_TIMEOUT_MS,
        .max_reply = MAX_REPLY,
        .proxy = options->proxy_url.size > 0 ? aws_proxy(options, arena, err).data : NULL,
        .tls_prefix = "s3."};
    self->http = cv_http_new(task, &settings, err);
    if (!self->http)
        return err->status;

    /* Unlike HEAD, this tells wrong keys from keys that may only write. */
    struct call call = {.method = "GET", .action = "open", .query = "list-type=2&max-keys=1"};
    struct answer answer;
    cv_status status = bucket_call(self, &call, &answer, err);
    return cv_str_is(answer.code, "AccessDenied") ? CV_OK : status;
}

void bucket_close(struct bucket *self) {
    cv_http_free(self->http);
    credentials_free(self->credentials);
    cv_arena_free(self->scratch);
}
