/* rest.c - fuzzes everything that the REST server parses by itself. */
#include "tests/fuzz/support/fuzz.h"
#include "worker/rest/body.h"
#include "worker/rest/browsers.h"
#include "worker/rest/header_rules.h"
#include "worker/rest/listener.h"
#include "worker/rest/url.h"
#include <stdlib.h>

/* Returns whether the body was accepted. A refusal must come with a reply. */
static bool read_body(cv_str input, enum body_numbers numbers) {
    struct exchange *exchange = exchange_new("/");
    cv_buffer_add(&exchange->body, input);
    json_t *object = body_object(exchange, numbers, "");
    if (object ? exchange->status != 0 : exchange->reply.size == 0)
        abort();
    if (object)
        body_as_config(exchange, object);
    exchange_free(exchange);
    return object != NULL;
}

static void read_url(cv_arena *arena, cv_str input) {
    struct url url, again;
    if (!url_parse(arena, input, &url) || url.segments.count == 0)
        return;
    cv_str name = url.segments.items[0];
    if (!url_parse(arena, cv_str_format(arena, "/%s/", url_escape(arena, name)), &again) ||
        !cv_str_equal(again.segments.items[0], name))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cv_str input = cv_str_of(data, size);
    /* Keeping the spelling of numbers must not spoil a good document. */
    if (!read_body(input, NUMBERS_AS_TEXT) && read_body(input, NUMBERS_AS_NUMBERS))
        abort();

    struct exchange *exchange = exchange_new("/");
    cv_arena *arena = exchange->arena;
    cv_error err;
    read_url(arena, input);
    listener_parse(arena, "listeners", input, &(struct listener){0}, &err);
    struct header_rule *rules;
    if (header_rules_parse(arena, input, &rules, &err) == CV_OK)
        header_rules_apply(rules, 0, exchange);

    cv_str host;
    if (cv_str_split(&input, '\n', &host)) {
        exchange->method = "POST";
        header_add(arena, &exchange->request_headers, "Host", cv_str_copy(arena, host).data);
        header_add(arena, &exchange->request_headers, "Origin", cv_str_copy(arena, input).data);
        browsers_screen(&(struct browser_policy){0}, exchange);
    }
    exchange_free(exchange);
    return 0;
}
