/* http.c - addresses, headers and statuses, as both connectors treat them. */
#include "connectors/http/http.h"

cv_status origin_of(cv_arena *arena, cv_str url, cv_str *origin, cv_error *err) {
    cv_str address, user_info;
    if (cv_http_split_url(arena, url, &address, &user_info, err) != CV_OK)
        return err->status;
    const char *host = strstr(address.data, "://") + 3;
    address.size = (size_t)(host - address.data) + strcspn(host, "/?#");
    *origin = cv_str_copy(arena, address);
    return CV_OK;
}

cv_str header_line(cv_arena *arena, cv_str name, cv_str value) {
    /* The client leaves out a header with nothing after its colon. */
    cv_str start = cv_str_concat(arena, name, cv_cstr(value.size > 0 ? ": " : ";"));
    return cv_str_concat(arena, start, value);
}

cv_status unwanted_status(int32_t status, const char *url_setting, cv_error *err) {
    cv_fail(err, cv_http_is_transient(status) ? CV_ERR_RETRY : CV_ERR_CONFIG, "it answered HTTP %d",
            status);
    if (status / 100 == 3)
        cv_hint(err, "Redirects are not followed: set %s to the final address.", url_setting);
    else if (status == 401 || status == 403 || status == 407)
        cv_hint(err, "Check the credentials%s.", status == 407 ? " for the proxy" : "");
    else if (err->status == CV_ERR_CONFIG)
        cv_hint(err, "Check %s, and the headers that the server expects.", url_setting);
    return err->status;
}
