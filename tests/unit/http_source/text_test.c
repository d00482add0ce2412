/* text_test.c - the small languages of the HTTP source: templates, lists, pointers and times. */
#include "connectors/http/page.h"
#include "connectors/http/pairs.h"
#include "connectors/http/template.h"
#include "tests/unit/support/test.h"

/* The result for an offset with the one member "a", or else the error's message. */
static cv_str render(cv_test *t, const char *text, enum place place, cv_str member) {
    cv_value pair[] = {cv_string(cv_cstr("a")), cv_string(member)};
    struct template template;
    cv_buffer out = {0};
    cv_error err;
    bool good =
        template_parse(t->arena, cv_cstr(text), place, &template, &err) == CV_OK &&
        template_render(&template, cv_container(CV_MAP, pair, 1), t->arena, &out, &err) == CV_OK;
    cv_str result = cv_str_copy(t->arena, good ? cv_buffer_str(&out) : cv_cstr(err.message));
    cv_buffer_free(&out);
    return result;
}

CV_TEST(templates_escape_for_their_place, t) {
    static const struct {
        const char *text, *member, *want;
        enum place place;
    } cases[] = {
        {"/é x%20/${offset.a}?q=${ a }", "b/+", "/%C3%A9%20x%20/b%2F%2B?q=b%2F%2B", IN_URL},
        {"k>='${a}'", "&", "k%3E%3D%27%26%27", IN_PARAMETER},
        {"k=${a}&$x", "a b", "k=a%20b&$x", IN_FORM},
        {"<k>${a}</k>", "<&", "<k>&#60;&#38;</k>", IN_XML},
        {"[\"\\\"${a}\",${a}]", "1,2", "[\"\\\"1,2\",\"1,2\"]", IN_JSON},
        {"[${a}]", "-1.5E3", "[-1.5E3]", IN_JSON},
        {"[${a}]", "2024-01-31", "[\"2024-01-31\"]", IN_JSON},
        {"[${a}]", "007", "[\"007\"]", IN_JSON},
        {"${a?datetime.iso?long}", "1970-01-01T01:00:01+01:00", "1000", IN_TEXT},
        {"${offset.a?datetime.iso?string['yyyy/MM/dd HH:mm']}", "2024-01-31T23:59:58Z",
         "2024/01/31 23:59", IN_TEXT},
        {"/${a}/", "..", "the offset's \"a\" would lead to another path", IN_URL},
        {"${b}", "", "the offset has no \"b\"", IN_TEXT},
        {"${a?datetime.iso?long}", "5", "the offset's \"a\" is not a time in ISO 8601", IN_TEXT},
        {"${a", "", "a ${ has no }", IN_TEXT},
        {"<#if a>x</#if>", "", "FreeMarker's directives are not supported", IN_TEXT},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].text;
        CV_EXPECT_STR(t, render(t, t->row, cases[i].place, cv_cstr(cases[i].member)),
                      cases[i].want);
    }
}

CV_TEST(no_member_changes_the_shape_of_a_json_body, t) {
    static const char alphabet[] = "\"\\,[]{}:\n -+.e0019atrue";
    cv_json *json = cv_json_new(CV_JSON_NUMBER_TEXT);
    for (int round = 0; round < 3000; round++) {
        char member[5];
        size_t size = cv_test_random(t, sizeof member + 1);
        for (size_t i = 0; i < size; i++)
            member[i] = alphabet[cv_test_random(t, sizeof alphabet)];
        cv_str want = cv_str_of(member, size), body = render(t, "[\"${a}\",${a}]", IN_JSON, want);
        cv_value read;
        cv_error err;
        t->row = body.data;
        if (!CV_EXPECT_OK(t, cv_json_read(json, NULL, body, t->arena, &read, &err), &err) ||
            !CV_EXPECT_INT(t, read.size, 2))
            break;
        CV_EXPECT_BYTES(t, cv_value_str(read.as.items[0]), want);
        if (read.as.items[1].type != CV_BOOLEAN)
            CV_EXPECT_BYTES(t, cv_value_str(read.as.items[1]), want);
    }
    cv_json_free(json);
}

CV_TEST(lists_keep_separators_that_are_escaped_or_in_a_template, t) {
    struct pairs pairs;
    cv_error err;
    cv_str text = cv_cstr(" A : b\\, c:d ,, B:${t?string['d, M']},C:,");
    if (CV_EXPECT_OK(t, pairs_parse_headers(t->arena, text, &pairs, &err), &err) &&
        CV_EXPECT_INT(t, pairs.count, 3)) {
        CV_EXPECT_STR(t, pairs_find(pairs, "a")->value, "b, c:d");
        CV_EXPECT_STR(t, pairs.items[1].value, "${t?string['d, M']}");
        CV_EXPECT_STR(t, pairs.items[2].value, "");
    }
    CV_EXPECT_INT(t, pairs_parse_headers(t->arena, cv_cstr("A: b, c"), &pairs, &err),
                  CV_ERR_CONFIG);
    CV_EXPECT_HAS(t, err.message, "entry 2");
}

CV_TEST(pointers_follow_rfc_6901, t) {
    static const struct {
        const char *text;
        int64_t want; /* 0 for nothing. */
    } cases[] = {{"/a~1b/1", 2}, {"/~01", 3},     {"/7/", 4},   {"/a~1b/2", 0},
                 {"/a/b", 0},    {"/a~1b/-1", 0}, {"/~01/0", 0}};
    cv_json *json = page_parser_new();
    cv_value document;
    cv_error err;
    cv_json_read(json, NULL, cv_cstr("{\"a/b\":[1,2],\"~1\":3,\"7\":{\"\":4}}"), t->arena,
                 &document, &err);
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        struct pointer pointer;
        t->row = cases[i].text;
        CV_EXPECT_OK(t, pointer_parse(t->arena, cv_cstr(t->row), &pointer, &err), &err);
        const cv_value *found = pointer_find(&pointer, &document);
        CV_EXPECT_INT(t, found ? found->as.integer : 0, cases[i].want);
    }
    cv_json_free(json);
}

CV_TEST(times_are_read_as_servers_spell_them, t) {
    static const struct {
        const char *text, *pattern, *want;
    } cases[] = {
        {"1700000000000", NULL, "2023-11-14T22:13:20Z"},
        {"-1", NULL, "1969-12-31T23:59:59.999Z"},
        {"2024-01-31T12:00:00.5+0100", NULL, "2024-01-31T11:00:00.500Z"},
        {"2024-01-31T12:00:00.000123Z", NULL, "2024-01-31T12:00:00.000123Z"},
        {"2024-07-31 12:00:00.123456789", NULL, "2024-07-31T10:00:00.123456789Z"},
        {"2024-01-31T12:00:00.123456Z", "uuuu-MM-dd'T'HH:mm:ss.SSSSSSX",
         "2024-01-31T12:00:00.123456Z"},
        {"31/01/2024 12:00", "dd/MM/uuuu HH:mm[ X]", "2024-01-31T11:00:00Z"},
        {"31/01/2024 12:00 Z", "dd/MM/uuuu HH:mm[ X]", "2024-01-31T12:00:00Z"},
        {"2024-03-01", "yyyy-dd-MM", "2024-01-02T23:00:00Z"},
        {"31/01/2024", NULL, NULL},
        {"1700000000000000", NULL, NULL},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        cv_error err;
        struct spelling spelling = {.zone = cv_zone_load(t->arena, cv_cstr("Europe/Paris"), &err)};
        struct instant instant;
        t->row = cases[i].text;
        if (cases[i].pattern)
            CV_EXPECT_OK(t,
                         spelling_set_pattern(&spelling, t->arena, cv_cstr(cases[i].pattern), &err),
                         &err);
        bool read = instant_read(&spelling, cv_cstr(t->row), &instant);
        CV_EXPECT_STR(t, read ? instant_text(t->arena, instant) : cv_cstr(NULL), cases[i].want);
    }
}

CV_TEST(written_times_read_back, t) {
    for (int round = 0; round < 2000; round++) {
        struct instant read,
            instant = {(int64_t)cv_test_random(t, INT64_C(8000000000000)) - INT64_C(2000000000000),
                       round % 2 ? (int32_t)cv_test_random(t, 1000000) : 0};
        t->row = instant_text(t->arena, instant).data;
        CV_EXPECT(t, instant_read(&(struct spelling){0}, cv_cstr(t->row), &read) &&
                         instant_compare(read, instant) == 0);
    }
}
