/* oauth.c - the sink's login with a client's id and secret. */
#include "connectors/http/sink.h"

#include <strings.h>

static cv_str add_field(cv_arena *arena, cv_str form, cv_str name, cv_str value) {
    return cv_str_format(arena, "%s%s%s=%s", form.data, form.size > 0 ? "&" : "",
                         cv_http_escape(arena, name).data, cv_http_escape(arena, value).data);
}

cv_status oauth_log_in(const struct oauth_settings *set, cv_http *http, cv_arena *arena,
                       cv_str *header, cv_error *err) {
    cv_str origin, form = add_field(arena, cv_cstr(""), set->grant_name, set->grant);
    if (set->scope.size > 0)
        form = add_field(arena, form, cv_cstr("scope"), set->scope);
    if (set->mode == CLIENT_IN_FORM) {
        form = add_field(arena, form, set->id_name, set->id);
        form = add_field(arena, form, set->secret_name, set->secret);
    }
    cv_str headers[] = {
        cv_cstr("Accept: application/json"),
        cv_http_basic_auth(arena, cv_str_format(arena, "%s:%s", set->id.data, set->secret.data)),
    };
    cv_http_request request = {
        "POST", set->url.data, {headers, set->mode == CLIENT_IN_HEADER ? 2 : 1}, form};
    cv_http_token token;
    if (origin_of(arena, set->url, &origin, err) != CV_OK)
        return err->status;
    if (cv_http_fetch_token(http, &request, set->token_name.data, arena, &token, err) != CV_OK)
        return cv_wrap(err, "the token issuer at %s", origin.data);
    /* Some issuers say "bearer" and then accept only "Bearer". */
    cv_str type = cv_str_copy(arena, token.type);
    bool is_bearer = type.size == 0 || strcasecmp(type.data, "Bearer") == 0;
    *header = cv_str_format(arena, "Authorization: %s %.*s", is_bearer ? "Bearer" : type.data,
                            CV_STR_ARG(token.value));
    return CV_OK;
}

bool oauth_renews_on(const struct oauth_settings *set, int32_t status) {
    for (size_t i = 0; i < set->renew_codes.count; i++) {
        int64_t code;
        if (cv_str_to_int64(set->renew_codes.items[i], &code) && code == status)
            return true;
    }
    return false;
}
