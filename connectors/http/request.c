/* request.c - the source's next request. */
#include "connectors/http/source.h"

#include <strings.h>

static cv_status render(struct source *self, const struct template *template, cv_buffer *out,
                        cv_error *err) {
    return template_render(template, self->cursor.offset, self->arena, out, err);
}

static cv_str text_from(struct source *self, const cv_buffer *text, size_t start) {
    return cv_str_copy(self->arena,
                       cv_str_of(cv_buffer_str(text).data + start, text->size - start));
}

static cv_status make_url(struct source *self, cv_buffer *text, cv_http_request *request,
                          cv_error *err) {
    const struct fields *parameters = &self->plan.parameters;
    if (render(self, &self->plan.url, text, err) != CV_OK)
        return cv_wrap(err, REQUEST_URL);
    for (size_t i = 0; i < parameters->pairs.count; i++) {
        cv_buffer_add_byte(text, memchr(text->data, '?', text->size) ? '&' : '?');
        cv_buffer_add(text,
                      url_literal(self->arena, parameters->pairs.items[i].name, IN_PARAMETER));
        cv_buffer_add_byte(text, '=');
        if (render(self, &parameters->values[i], text, err) != CV_OK)
            return cv_wrap(err, REQUEST_PARAMETERS);
    }
    request->url = text_from(self, text, 0).data;
    return CV_OK;
}

static cv_status make_headers(struct source *self, cv_buffer *text, cv_http_request *request,
                              cv_error *err) {
    const struct fields *headers = &self->plan.headers;
    bool logs_in = self->set.auth == AUTH_BASIC;
    cv_str *lines = cv_arena_zero(self->arena, headers->pairs.count + 2, sizeof *lines);
    size_t count = 0;
    for (size_t i = 0; i < headers->pairs.count; i++) {
        cv_str name = headers->pairs.items[i].name;
        cv_buffer_add_byte(text, '\n');
        size_t start = text->size;
        if (render(self, &headers->values[i], text, err) != CV_OK)
            return cv_wrap(err, REQUEST_HEADERS);
        if (!logs_in || strcasecmp(name.data, "Authorization") != 0)
            lines[count++] = header_line(self->arena, name, text_from(self, text, start));
    }
    if (logs_in)
        lines[count++] = cv_http_basic_auth(
            self->arena, cv_str_format(self->arena, "%s:%.*s", self->set.user.data,
                                       CV_STR_ARG(self->set.password)));
    if (!pairs_find(headers->pairs, "Content-Type"))
        lines[count++] = cv_cstr(NO_CONTENT_TYPE);
    request->headers = (cv_list){lines, count};
    return CV_OK;
}

static cv_status make_body(struct source *self, cv_buffer *text, cv_http_request *request,
                           cv_error *err) {
    cv_buffer_add_byte(text, '\n');
    size_t start = text->size;
    if (render(self, &self->plan.body, text, err) != CV_OK)
        return cv_wrap(err, REQUEST_BODY);
    if (self->set.method >= METHOD_POST)
        request->body = text_from(self, text, start);
    return CV_OK;
}

cv_status request_make(struct source *self, cv_http_request *request, cv_str *whole,
                       cv_error *err) {
    static const char *const methods[] = {"GET", "HEAD", "POST", "PUT", "PATCH"};
    *request = (cv_http_request){.method = methods[self->set.method]};
    cv_buffer text = {0};
    cv_status status = make_url(self, &text, request, err);
    if (status == CV_OK)
        status = make_headers(self, &text, request, err);
    if (status == CV_OK)
        status = make_body(self, &text, request, err);
    *whole = text_from(self, &text, 0);
    cv_buffer_free(&text);
    return status;
}
