/* token.c - what an OAuth 2 issuer answers. */
#include <culvert/http.h>
#include <culvert/json.h>

static cv_str text_at(cv_value answer, cv_str name) {
    const cv_value *member = cv_map_get(answer, name);
    return member && member->type == CV_STRING ? cv_value_str(*member) : cv_cstr(NULL);
}

cv_status cv_http_fetch_token(cv_http *http, const cv_http_request *request, const char *member,
                              cv_arena *arena, cv_http_token *token, cv_error *err) {
    cv_http_reply reply;
    if (cv_http_send(http, request, &reply, err) != CV_OK)
        return err->status;
    if (cv_http_is_transient(reply.status))
        return cv_fail(err, CV_ERR_RETRY, "it answered HTTP %d", reply.status);
    cv_json *json = cv_json_new(0);
    cv_value answer;
    if (cv_json_read(json, NULL, cv_str_copy(arena, reply.body), arena, &answer, err) != CV_OK)
        answer = cv_null();
    answer = cv_value_copy(arena, answer);
    cv_json_free(json);

    const cv_value *lifetime = cv_map_get(answer, cv_cstr("expires_in"));
    *token =
        (cv_http_token){text_at(answer, cv_cstr(member)), text_at(answer, cv_cstr("token_type")),
                        lifetime && lifetime->type == CV_INT64 ? lifetime->as.integer : 0};
    if (reply.status / 100 == 2 && token->value.size > 0)
        return CV_OK;
    cv_fail(err, CV_ERR_CONFIG, "it gave no token (HTTP %d) %.*s", reply.status,
            CV_STR_ARG(text_at(answer, cv_cstr("error"))));
    return cv_hint(err, "Check the client's id, secret and scope.");
}
