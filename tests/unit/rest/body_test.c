/* body_test.c - request bodies. */
#include "tests/unit/support/test.h"
#include "worker/base/config_json.h"
#include "worker/rest/body.h"

static void release_exchange(void *exchange) { exchange_free(exchange); }

static struct exchange *with_body(cv_test *t, cv_str body) {
    struct exchange *exchange = exchange_new("/");
    cv_arena_defer(t->arena, release_exchange, exchange);
    cv_buffer_add(&exchange->body, body);
    return exchange;
}

CV_TEST(config_values_become_text, t) {
    static const struct {
        const char *body, *want;
    } cases[] = {
        {"{\"k\":1.50}", "1.50"},
        {"{\"k\" :\r\n\t-1E+3 }", "-1E+3"},
        {"{\"k\":123456789012345678901234567890}", "123456789012345678901234567890"},
        {"{\"k\":1e999}", "1e999"},
        {"{\"k\":-0}", "-0"},
        {"{\"k\":false}", "false"},
        {"{\"k\":null}", NULL},
        {"{\"k\":1,\"k\":2}", "2"},
        {"{\"k\":\"a\\\":1 [[{{\\\\\",\"n\":1}", "a\":1 [[{{\\"},
        {"\xEF\xBB\xBF{\"k\":\" \\u00e9 \"}", " \xC3\xA9 "},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].body;
        json_t *config = body_config(with_body(t, cv_cstr(cases[i].body)), "SHAPE");
        if (CV_EXPECT(t, config))
            CV_EXPECT_STR(t, cv_cstr(member_text(config, "k")), cases[i].want);
    }
}

CV_TEST(mistakes_say_what_to_change, t) {
    static const struct {
        const char *body, *want;
    } cases[] = {
        {" \r\n", "no body. Send SHAPE"},
        {"[]", "not a JSON object"},
        {"null", "not a JSON object"},
        {"{\"a\":1,\n\"b\":hunter}", "on line 2"},
        {"{\"a\":\"hunter", "not valid JSON"},
        {"{\"a\":01}", "not valid JSON"},
        {"{\"a\":1.}", "not valid JSON"},
        {"{\"a\":1e}", "not valid JSON"},
        {"{\"a\":-}", "not valid JSON"},
        {"{1:2}", "not valid JSON"},
        {"{} {}", "not valid JSON"},
        {"{\"a\":\"\\u0000\"}", "holds \\\\u0000"},
        {"{\"a\":\"caf\xE9\"}", "UTF-8"},
        {"{\"topics\":[\"a\"]}", "commas"},
        {"{\"a\":{}}", "flat"},
        {"{\"config\":{}}", "settings alone"},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].body;
        struct exchange *exchange = with_body(t, cv_cstr(cases[i].body));
        CV_EXPECT(t, !body_config(exchange, "SHAPE"));
        if (CV_EXPECT_INT(t, exchange->status, 400)) {
            CV_EXPECT_HAS(t, exchange->reply.data, cases[i].want);
            CV_EXPECT(t, !strstr(exchange->reply.data, "hunter"));
        }
    }
}

CV_TEST(depth_is_limited, t) {
    cv_str text = cv_cstr("1");
    for (int depth = 1; depth <= USER_JSON_MAX_DEPTH + 1; depth++) {
        text = cv_str_format(t->arena, "{\"a\":%s}", text.data);
        bool accepted = body_object(with_body(t, text), NUMBERS_AS_NUMBERS, "") != NULL;
        CV_EXPECT_INT(t, accepted, depth <= USER_JSON_MAX_DEPTH);
    }
}

CV_TEST(any_number_keeps_its_spelling_and_nothing_else_is_one, t) {
    static const char alphabet[] = "0011223-+.eE";
    int numbers = 0;
    for (int round = 0; round < 5000; round++) {
        char word[6] = {0};
        for (uint64_t i = 0, size = 1 + cv_test_random(t, sizeof word - 1); i < size; i++)
            word[i] = alphabet[cv_test_random(t, sizeof alphabet - 1)];
        t->row = word;
        cv_str body = cv_str_format(t->arena, "{\"k\":%s}", word);
        json_error_t error;
        json_t *plain = json_loads(body.data, 0, &error);
        bool is_number = plain || json_error_code(&error) == json_error_numeric_overflow;
        json_t *config = body_config(with_body(t, body), "");
        CV_EXPECT_STR(t, cv_cstr(member_text(config, "k")), is_number ? word : NULL);
        numbers += is_number;
        json_decref(plain);
    }
    t->row = NULL;
    CV_EXPECT(t, numbers > 500);
}
