/* server.c - requests to the cluster, and the errors in its replies.
 *
 * No request asks for the product or its version, and media types are the plain ones, so that
 * Elasticsearch and OpenSearch are served alike. */
#include "connectors/elasticsearch/sink.h"

#include <sys/param.h>

#define MAX_REPLY (256 << 20)
#define LONGEST_REASON 400

cv_status node_parse(cv_arena *arena, cv_str url, struct node *node, cv_error *err) {
    while (cv_str_ends_with(url, "/"))
        url.size--;
    bool has_scheme = memmem(url.data, url.size, "://", 3);
    node->url = cv_str_concat(arena, cv_cstr(has_scheme ? "" : "http://"), url);
    cv_str user_info;
    if (cv_http_split_url(arena, node->url, &node->address, &user_info, err) != CV_OK)
        return err->status;
    if (strpbrk(node->url.data, "?#"))
        return cv_fail(err, CV_ERR_CONFIG, "the URL must have no query");
    return CV_OK;
}

cv_status server_open(struct sink *self, cv_error *err) {
    const struct settings *set = &self->set;
    cv_arena *arena = cv_task_arena(self->task);
    self->nodes = cv_arena_zero(arena, set->urls.count, sizeof *self->nodes);
    for (size_t i = 0; i < set->urls.count; i++)
        if (node_parse(arena, set->urls.items[i], &self->nodes[i], err) != CV_OK)
            return err->status;
    self->current_node = (size_t)cv_task_number(self->task) % MAX(set->urls.count, 1);
    if (set->user.size > 0)
        self->authorization = cv_http_basic_auth(
            arena, cv_str_format(arena, "%s:%s", set->user.data, set->password.data));
    cv_http_options options = {
        .connect_timeout_ms = set->connect_timeout_ms,
        .read_timeout_ms = set->read_timeout_ms,
        .max_reply = MAX_REPLY,
        .proxy = cv_http_proxy(arena, set->proxy_host, set->proxy_port, set->proxy_user,
                               set->proxy_password),
        .tls_prefix = TLS_PREFIX,
    };
    self->http = cv_http_new(self->task, &options, err);
    return self->http ? CV_OK : err->status;
}

cv_value member_of(cv_value object, const char *name) {
    const cv_value *member = cv_map_get(object, cv_cstr(name));
    return member ? *member : cv_null();
}

cv_str error_part(cv_value reply, const char *name) {
    cv_value part = member_of(member_of(reply, "error"), name);
    return part.type == CV_STRING ? cv_value_str(part) : cv_cstr("");
}

/* The server goes on to quote the key and the value, which no message may hold. */
static cv_str without_contents(cv_str reason) {
    static const char *const marks[] = {" in document with id", ". Preview of"};
    for (size_t i = 0; i < CV_COUNT(marks); i++) {
        const char *found = memmem(reason.data, reason.size, marks[i], strlen(marks[i]));
        if (found)
            reason.size = (size_t)(found - reason.data);
    }
    reason.size = MIN(reason.size, LONGEST_REASON);
    return reason;
}

cv_status server_fault(int32_t status, cv_value reply, cv_error *err) {
    cv_str type = error_part(reply, "type"), reason = without_contents(error_part(reply, "reason"));
    bool passes = cv_http_is_transient(status) || cv_str_is(type, "cluster_block_exception") ||
                  cv_str_is(type, "index_closed_exception");
    cv_fail(err, passes ? CV_ERR_RETRY : CV_ERR_CONFIG, "the server answered %d%s%.*s%s%.*s",
            status, type.size ? " " : "", CV_STR_ARG(type), reason.size ? ": " : "",
            CV_STR_ARG(reason));
    if (!passes && (status == 401 || status == 403))
        cv_hint(err, "Check connection.username and connection.password. The user needs the "
                     "privileges create_index, view_index_metadata and write.");
    else if (status / 100 == 3)
        cv_hint(err, "Redirects are not followed: set connection.url to the final address.");
    return err->status;
}

static cv_status call_node(struct sink *self, const char *method, const char *path, cv_str body,
                           struct answer *answer, cv_error *err) {
    cv_arena_reset(self->scratch);
    bool is_bulk = strcmp(method, "POST") == 0;
    cv_str headers[] = {
        cv_cstr(is_bulk ? "Content-Type: application/x-ndjson" : "Content-Type: application/json"),
        self->authorization,
    };
    cv_http_request request = {
        method,
        cv_str_concat(self->scratch, self->nodes[self->current_node].url, cv_cstr(path)).data,
        {headers, self->authorization.data ? 2 : 1},
        body,
    };
    cv_http_reply reply;
    if (cv_http_send(self->http, &request, &reply, err) != CV_OK) {
        if (strstr(err->message, "no answer for"))
            cv_hint(err, "If the server is merely busy, raise read.timeout.ms.");
        return err->status;
    }
    answer->status = reply.status;
    self->pushed_back |= reply.status == 429;
    if (cv_json_read(self->plain, NULL, reply.body, self->scratch, &answer->body, err) != CV_OK)
        answer->body = cv_null();
    if (reply.status < 300)
        return CV_OK;
    bool turned_away = reply.status < 400 || reply.status == 401 || reply.status == 403;
    cv_status fault = server_fault(reply.status, answer->body, err);
    return fault == CV_ERR_RETRY || turned_away ? fault : CV_OK;
}

cv_status server_call(struct sink *self, const char *method, const char *path, cv_str body,
                      struct answer *answer, cv_error *err) {
    for (size_t tried = 1;; tried++) {
        answer->status = 0;
        if (call_node(self, method, path, body, answer, err) == CV_OK)
            return CV_OK;
        cv_wrap(err, "%s", self->nodes[self->current_node].address.data);
        /* A busy cluster is as busy behind the next node. */
        if (err->status != CV_ERR_RETRY || answer->status / 100 == 4)
            return err->status;
        self->current_node = (self->current_node + 1) % self->set.urls.count;
        if (tried == self->set.urls.count || cv_task_is_stopping(self->task))
            return err->status;
    }
}
