/* headers_test.c - the rules for browsers, and for the headers of replies. */
#include "tests/unit/support/test.h"
#include "worker/rest/browsers.h"
#include "worker/rest/header_rules.h"

/* `text` is "METHOD|Name=value|...". Returns the status of the reply, or 0 if it may pass. */
static int screen(const struct browser_policy *policy, const char *text) {
    struct exchange *exchange = exchange_new("/");
    cv_arena *arena = exchange->arena;
    cv_str rest = cv_cstr(text), name, value;
    cv_str_split(&rest, '|', &name);
    exchange->method = cv_str_copy(arena, name).data;
    while (cv_str_split(&rest, '|', &value) && cv_str_split(&value, '=', &name))
        header_add(arena, &exchange->request_headers, cv_str_copy(arena, name).data,
                   cv_str_copy(arena, value).data);
    browsers_screen(policy, exchange);
    int status = exchange->status;
    exchange_free(exchange);
    return status;
}

CV_TEST(only_foreign_pages_are_refused, t) {
    static const struct {
        const char *name, *request;
        int want;
    } cases[] = {
        {"a tool, under any name", "POST|Host=connect.example.com", 0},
        {"Node's fetch", "POST|Host=c.example.com|Accept-Language=*|Sec-Fetch-Mode=cors", 0},
        {"a typed address", "GET|Host=10.1.2.3:8083|Accept-Language=en", 0},
        {"a typed IPv6 address", "GET|Host=[::ffff:1.2.3.4]:8083|Accept-Language=en", 0},
        {"a link", "GET|Host=localhost:8083|Sec-Fetch-Site=cross-site", 0},
        {"our own page", "PUT|Host=connect:8083|Origin=http://connect:8083", 0},
        {"a listed name", "PUT|Host=A.corp.test:1|Origin=http://a.corp.test:1", 0},
        {"a cluster's name", "GET|Host=c.ns.svc.cluster.local|Accept-Language=en", 0},
        {"a proxy that rewrites Host",
         "PUT|Host=127.0.0.1:8083|Origin=http://ui.example.com|X-Forwarded-Host=ui.example.com", 0},
        {"a proxy that ends HTTPS",
         "PUT|Host=c.example.com|Origin=https://c.example.com|Sec-Fetch-Site=same-origin|X-Forwarded-For=1.2.3.4",
         0},
        {"a form", "POST|Host=localhost:8083|Origin=http://evil.test", 403},
        {"a sandboxed frame", "POST|Host=localhost:8083|Origin=null", 403},
        {"another port", "POST|Host=localhost:8083|Origin=http://localhost:3000", 403},
        {"a sibling site", "POST|Host=localhost:8083|Sec-Fetch-Site=same-site", 403},
        {"a foreign read", "GET|Host=localhost:8083|Origin=http://evil.test", 403},
        {"a rebound write", "PUT|Host=evil.test:8083|Origin=http://evil.test:8083", 403},
        {"a rebound read", "GET|Host=evil.test:8083|Accept-Language=", 403},
        {"a name that starts like an address", "GET|Host=127.0.0.1.evil.test|Referer=x", 403},
        {"a rebound page that poses as a proxy",
         "GET|Host=evil.test|Accept-Language=*|X-Forwarded-For=1.2.3.4|X-Forwarded-Host=localhost",
         403},
        {"a listed origin", "POST|Host=c.example.com|Origin=https://a.ui.test", 0},
        {"its look-alike", "POST|Host=localhost|Origin=https://a.ui.test.evil.test", 403},
        {"its preflight", "OPTIONS|Origin=https://a.ui.test|Access-Control-Request-Method=POST",
         200},
        {"an unlisted method", "OPTIONS|Origin=https://a.ui.test|Access-Control-Request-Method=PUT",
         403},
    };
    const cv_str origin = cv_cstr("https://*.ui.test"), host = cv_cstr("*.corp.test");
    const struct browser_policy policy = {.origins = {&origin, 1}, .hosts = {&host, 1}};
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].name;
        CV_EXPECT_INT(t, screen(&policy, cases[i].request), cases[i].want);
    }
}

CV_TEST(an_origin_is_a_regular_expression_only_if_it_looks_like_one, t) {
    const cv_str origins[] = {cv_cstr("https://ui.a.test"), cv_cstr("https://.*\\.b\\.test"),
                              cv_cstr("(")};
    const struct browser_policy policy = {.origins = {origins, CV_COUNT(origins)}};
    CV_EXPECT_INT(t, screen(&policy, "POST|Origin=https://ui.a.test"), 0);
    CV_EXPECT_INT(t, screen(&policy, "POST|Origin=https://uixa.test"), 403);
    CV_EXPECT_INT(t, screen(&policy, "POST|Origin=https://ui.b.test"), 0);
    CV_EXPECT_INT(t, screen(&policy, "POST|Origin=https://ui.b.test.evil.test"), 403);
}

CV_TEST(a_password_makes_any_host_name_safe_but_not_any_origin, t) {
    const struct browser_policy policy = {.authenticated = true};
    CV_EXPECT_INT(t, screen(&policy, "PUT|Host=c.test|Origin=http://c.test"), 0);
    CV_EXPECT_INT(t, screen(&policy, "POST|Host=c.test|Origin=http://evil.test"), 403);
}

CV_TEST(header_rules_are_applied_in_order_or_refused, t) {
    static const struct {
        const char *text, *want;
    } cases[] = {
        {NULL, ""},
        {"add A: 1, ADD a:2 ,set B : x: y", "A=1|a=2|B=x: y|"},
        {"add A: 1, set a: 2,", "a=2|"},
        {"\"add A: 1, \\\"2\\\"\" , add B: \"3\"", "A=1, \"2\"|B=\"3\"|"},
        {"setDate E: 86400000", "E=Fri, 02 Jan 1970 00:00:01 GMT|"},
        {"A: 1", NULL},
        {"put A: 1", NULL},
        {"add A", NULL},
        {"add A:", NULL},
        {"add A B: 1", NULL},
        {"add A: 1, 2", NULL},
        {"add A: 1\r\nB: 2", NULL},
        {"addDate A: soon", NULL},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].text;
        struct header_rule *rules;
        struct exchange *exchange = exchange_new("/");
        cv_str got = cv_cstr(NULL);
        if (header_rules_parse(t->arena, cv_cstr(cases[i].text), &rules, &(cv_error){0}) == CV_OK) {
            header_rules_apply(rules, 1000, exchange);
            got = cv_cstr("");
        }
        for (const struct header *header = exchange->reply_headers; header; header = header->next)
            got = cv_str_format(t->arena, "%s%s=%s|", got.data, header->name, header->value);
        CV_EXPECT_STR(t, got, cases[i].want);
        exchange_free(exchange);
    }
}
