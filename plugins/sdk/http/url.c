/* url.c - URLs, and the credentials that go with them. */
#include <culvert/http.h>
#include <culvert/text.h>
#include <curl/curl.h>

/* A part as it was written; null when it is absent. */
static cv_str part_of(cv_arena *arena, CURLU *url, CURLUPart part) {
    char *text = NULL;
    curl_url_get(url, part, &text, 0);
    cv_str copy = cv_str_copy(arena, cv_cstr(text));
    curl_free(text);
    return copy;
}

cv_status cv_http_split_url(cv_arena *arena, cv_str url, cv_str *address, cv_str *user_info,
                            cv_error *err) {
    CURLU *parsed = curl_url();
    CURLUcode code = curl_url_set(parsed, CURLUPART_URL, cv_str_copy(arena, url).data, 0);
    cv_str scheme = part_of(arena, parsed, CURLUPART_SCHEME);
    cv_str user = part_of(arena, parsed, CURLUPART_USER);
    cv_str password = part_of(arena, parsed, CURLUPART_PASSWORD);
    curl_url_set(parsed, CURLUPART_USER, NULL, 0);
    curl_url_set(parsed, CURLUPART_PASSWORD, NULL, 0);
    *address = part_of(arena, parsed, CURLUPART_URL);
    curl_url_cleanup(parsed);

    /* The URL may hold a password, so no message quotes it. */
    if (code != CURLUE_OK && code != CURLUE_BAD_SCHEME && code != CURLUE_UNSUPPORTED_SCHEME)
        return cv_fail(err, CV_ERR_CONFIG, "the URL is malformed: %s", curl_url_strerror(code));
    if (!cv_str_is(scheme, "http") && !cv_str_is(scheme, "https"))
        return cv_fail(err, CV_ERR_CONFIG, "the URL must start with http:// or https://");
    *user_info =
        user.data ? cv_str_format(arena, "%s:%.*s", user.data, CV_STR_ARG(password)) : user;
    return CV_OK;
}

cv_str cv_http_escape(cv_arena *arena, cv_str text) {
    if (text.size == 0) /* curl would measure the string itself. */
        return cv_cstr("");
    char *escaped = curl_easy_escape(NULL, text.data, (int)text.size);
    cv_str copy = cv_str_copy(arena, cv_cstr(escaped));
    curl_free(escaped);
    return copy;
}

cv_str cv_http_basic_auth(cv_arena *arena, cv_str user_info) {
    cv_buffer encoded = {0};
    cv_write_base64(&encoded, user_info);
    cv_str header = cv_str_concat(arena, cv_cstr("Authorization: Basic "), cv_buffer_str(&encoded));
    cv_buffer_free(&encoded);
    return header;
}

const char *cv_http_proxy(cv_arena *arena, cv_str host, int32_t port, cv_str user,
                          cv_str password) {
    if (host.size == 0)
        return NULL;
    cv_str address = cv_str_format(arena, "%.*s:%d", CV_STR_ARG(host), port);
    if (user.size > 0)
        address = cv_str_format(arena, "%s:%s@%s", cv_http_escape(arena, user).data,
                                cv_http_escape(arena, password).data, address.data);
    return address.data;
}
