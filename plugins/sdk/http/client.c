/* client.c - HTTP requests on libcurl that a stopping task can leave. */
#include <culvert/http.h>
#include <culvert/keystore.h>
#include <curl/curl.h>
#include <stdlib.h>
#include <sys/param.h>

/* The path built into a packaged libcurl does not exist on other machines. */
#define SYSTEM_ROOTS "/etc/ssl/certs/ca-certificates.crt"
#define HOST_CHECK "ssl.endpoint.identification.algorithm"
#define STOP_CHECK_MS 100
#define LONGEST_RETRY_AFTER_S 3600

struct cv_http {
    cv_task *task;
    cv_arena *arena;
    CURLM *multi;
    CURL *easy;
    int32_t read_timeout_ms;
    size_t max_reply;
    int64_t linger_until;
    cv_buffer body;
    char reason[CURL_ERROR_SIZE];
    /* Of the request in progress. */
    bool connected;
    curl_off_t moved;
    int64_t active_at;
};

static size_t on_body(char *data, size_t one, size_t size, void *context) {
    cv_http *http = context;
    if (size > http->max_reply - http->body.size)
        return CURL_WRITEFUNC_ERROR;
    cv_buffer_add(&http->body, cv_str_of(data, size));
    return size;
}

static int on_connected(void *context, char *peer, char *local, int peer_port, int local_port) {
    cv_http *http = context;
    http->connected = true;
    http->active_at = cv_clock_ms();
    return CURL_PREREQFUNC_OK;
}

static void set_pem(cv_http *http, CURLoption option, const char *pem) {
    if (!pem)
        return;
    struct curl_blob blob = {(void *)pem, strlen(pem), CURL_BLOB_NOCOPY};
    curl_easy_setopt(http->easy, option, &blob);
}

static cv_status set_tls(cv_http *http, const cv_http_options *options, cv_error *err) {
    const char *prefix = options->tls_prefix;
    static const char *const stores[] = {"ssl.truststore.location", "ssl.keystore.location"};
    cv_config *settings = cv_config_subset(cv_task_config(http->task), prefix);
    if (options->tls_overrides)
        cv_config_merge(settings, options->tls_overrides);
    cv_status status = CV_OK;
    for (size_t i = 0; i < CV_COUNT(stores) && status == CV_OK; i++) {
        const char *path = cv_config_get(settings, stores[i]);
        if (path && *path)
            status = cv_task_check_path(http->task, path, err);
    }
    const char *algorithm = cv_config_get(settings, HOST_CHECK);
    if (algorithm && strcasecmp(algorithm, "none") == 0)
        cv_config_set(settings, HOST_CHECK, "");
    cv_tls tls = {0};
    if (status == CV_OK) {
        cv_str full = cv_str_format(http->arena, "%s%s", cv_task_prefix(http->task), prefix);
        status = cv_tls_load(settings, full.data, http->arena, &tls, err);
    }
    cv_config_free(settings);
    if (status != CV_OK)
        return status;
    if (tls.ca)
        curl_easy_setopt(http->easy, CURLOPT_CAINFO, NULL);
    set_pem(http, CURLOPT_CAINFO_BLOB, tls.ca);
    set_pem(http, CURLOPT_SSLCERT_BLOB, tls.certificate);
    set_pem(http, CURLOPT_SSLKEY_BLOB, tls.key);
    curl_easy_setopt(http->easy, CURLOPT_SSL_VERIFYHOST, tls.verify_host ? 2L : 0L);
    return CV_OK;
}

cv_http *cv_http_new(cv_task *task, const cv_http_options *options, cv_error *err) {
    cv_http *http = cv_alloc(1, sizeof *http);
    *http = (cv_http){.task = task,
                      .arena = cv_arena_new(),
                      .easy = curl_easy_init(),
                      .read_timeout_ms = options->read_timeout_ms,
                      .max_reply = options->max_reply};
    http->multi = curl_multi_init(); /* After curl_easy_init, which sets the library up. */
    CURL *easy = http->easy;
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_PROXY, options->proxy ? options->proxy : "");
    curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS,
                     (long)(options->connect_timeout_ms ? options->connect_timeout_ms : INT32_MAX));
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "culvert/" CV_VERSION);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, http->reason);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, http);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_connected);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, http);
    curl_easy_setopt(easy, CURLOPT_CAINFO, SYSTEM_ROOTS);
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    if (options->tls_prefix && set_tls(http, options, err) != CV_OK) {
        cv_http_free(http);
        return NULL;
    }
    return http;
}

void cv_http_free(cv_http *http) {
    if (!http)
        return;
    curl_easy_cleanup(http->easy);
    curl_multi_cleanup(http->multi);
    cv_buffer_free(&http->body);
    cv_arena_free(http->arena);
    free(http);
}

static bool has_fallen_silent(cv_http *http) {
    curl_off_t sent = 0, received = 0;
    curl_easy_getinfo(http->easy, CURLINFO_SIZE_UPLOAD_T, &sent);
    curl_easy_getinfo(http->easy, CURLINFO_SIZE_DOWNLOAD_T, &received);
    if (sent + received != http->moved) {
        http->moved = sent + received;
        http->active_at = cv_clock_ms();
    }
    return http->connected && http->read_timeout_ms > 0 &&
           cv_clock_ms() - http->active_at >= http->read_timeout_ms;
}

static cv_status explain(const cv_http *http, CURLcode code, cv_error *err) {
    const char *reason = *http->reason ? http->reason : curl_easy_strerror(code);
    switch (code) {
    case CURLE_OK:
        return CV_OK;
    case CURLE_WRITE_ERROR:
        return cv_fail(err, CV_ERR_FATAL, "the reply is larger than %zu bytes", http->max_reply);
    case CURLE_PEER_FAILED_VERIFICATION:
        cv_fail(err, CV_ERR_CONFIG, "its certificate is not trusted: %s", reason);
        return cv_hint(err, "Put its issuer in the trust store, and use a host name that the "
                            "certificate lists.");
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_SSL_CACERT_BADFILE:
        return cv_fail(err, CV_ERR_CONFIG, "%s", reason);
    default:
        return cv_fail(err, CV_ERR_RETRY, "%s", reason);
    }
}

static cv_status transfer(cv_http *http, cv_error *err) {
    for (;;) {
        int running, queued;
        CURLMcode code = curl_multi_perform(http->multi, &running);
        if (code != CURLM_OK)
            return cv_fail(err, CV_ERR_RETRY, "%s", curl_multi_strerror(code));
        const CURLMsg *done = curl_multi_info_read(http->multi, &queued);
        if (done)
            return explain(http, done->data.result, err);
        if (cv_task_is_stopping(http->task) && cv_clock_ms() >= http->linger_until)
            return cv_fail(err, CV_ERR_RETRY, "the task is stopping");
        if (has_fallen_silent(http))
            return cv_fail(err, CV_ERR_RETRY, "no answer for %d ms", http->read_timeout_ms);
        curl_multi_poll(http->multi, NULL, 0, STOP_CHECK_MS, NULL);
    }
}

static cv_status list_headers(cv_list headers, struct curl_slist **list, cv_error *err) {
    *list = curl_slist_append(NULL, "Expect:"); /* Saves a round trip before a large body. */
    for (size_t i = 0; i < headers.count; i++) {
        char *line = cv_strdup(headers.items[i]);
        bool broken = strcspn(line, "\r\n") != headers.items[i].size;
        if (broken)
            cv_fail(err, CV_ERR_CONFIG, "the request header \"%.*s\" has a line break in it",
                    (int)strcspn(line, ":\r\n"), line);
        else
            *list = curl_slist_append(*list, line);
        free(line);
        if (broken)
            return CV_ERR_CONFIG;
    }
    return CV_OK;
}

cv_status cv_http_send(cv_http *http, const cv_http_request *request, cv_http_reply *reply,
                       cv_error *err) {
    CURL *easy = http->easy;
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_HTTPGET, 1L); /* Forgets the last request's body. */
    curl_easy_setopt(easy, CURLOPT_NOBODY, (long)(strcmp(request->method, "HEAD") == 0));
    if (request->body.data) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body.data);
    }
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    http->body.size = 0;
    http->connected = false;
    http->moved = 0;

    struct curl_slist *headers;
    cv_status status = list_headers(request->headers, &headers, err);
    if (status == CV_OK) {
        curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
        curl_multi_add_handle(http->multi, easy);
        status = transfer(http, err);
        curl_multi_remove_handle(http->multi, easy);
    }
    curl_slist_free_all(headers);
    long code = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &code);
    *reply = (cv_http_reply){(int32_t)code, cv_buffer_str(&http->body)};
    return status;
}

const char *cv_http_header(cv_http *http, const char *name) {
    struct curl_header *header;
    CURLHcode code = curl_easy_header(http->easy, name, 0, CURLH_HEADER, -1, &header);
    return code == CURLHE_OK ? header->value : NULL;
}

void cv_http_sign_aws(cv_http *http, const char *region, const char *service, const char *key_id,
                      const char *secret) {
    char *scope = cv_format("aws:amz:%s:%s", region, service);
    curl_easy_setopt(http->easy, CURLOPT_AWS_SIGV4, scope);
    curl_easy_setopt(http->easy, CURLOPT_PATH_AS_IS, 0L); /* libcurl refuses the two together. */
    curl_easy_setopt(http->easy, CURLOPT_USERNAME, key_id);
    curl_easy_setopt(http->easy, CURLOPT_PASSWORD, secret);
    free(scope);
}

void cv_http_linger(cv_http *http, int32_t ms) { http->linger_until = cv_clock_ms() + ms; }

bool cv_http_is_transient(int32_t status) {
    return status == 408 || status == 429 || status >= 500;
}

int32_t cv_http_pause_ms(cv_http *http, int32_t attempt, int32_t first_ms, int32_t most_ms) {
    int64_t longest = MIN((int64_t)first_ms << MIN(attempt, 31), most_ms);
    int64_t ms = longest > 0 ? 1 + random() % longest : 0;
    curl_off_t seconds = 0;
    curl_easy_getinfo(http->easy, CURLINFO_RETRY_AFTER, &seconds);
    return (int32_t)MAX(ms, MIN(seconds, LONGEST_RETRY_AFTER_S) * 1000);
}

bool cv_http_back_off(cv_http *http, int32_t attempt, int32_t first_ms, int32_t most_ms) {
    int64_t ms = cv_http_pause_ms(http, attempt, first_ms, most_ms);
    ms = MIN(ms, most_ms);
    int64_t end = cv_clock_ms() + ms;
    cv_task_wait(http->task, -1, (int)ms);
    return cv_clock_ms() + 1 >= end && !cv_task_is_stopping(http->task); /* Both clocks round. */
}
