/* url_test.c - request URLs and listener URLs. */
#include "tests/unit/support/test.h"
#include "worker/rest/listener.h"
#include "worker/rest/url.h"

CV_TEST(paths_are_split_before_they_are_decoded, t) {
    static const struct {
        const char *target, *want;
    } cases[] = {
        {"/", ""},
        {"/a/b/?c=/d", "<a><b>"},
        {"/a%2Fb/%25%5c/%2E%2E", "<a/b><%\\><..>"},
        {"/a+b%20%C3%A9;x", "<a+b \xC3\xA9;x>"},
        {"/%252F", "<%2F>"},
        {"/a//b", "<a><><b>"},
        {"http://host:1/a?b", "<a>"},
        {"https://host", ""},
        {"", NULL},
        {"*", NULL},
        {"/%", NULL},
        {"/%2", NULL},
        {"/%zz", NULL},
        {"/a%00b", NULL},
        {"/%E9", NULL},
        {"/?a=%", NULL},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].target;
        struct url url;
        cv_str got = cv_cstr(url_parse(t->arena, cv_cstr(cases[i].target), &url) ? "" : NULL);
        for (size_t j = 0; got.data && j < url.segments.count; j++)
            got = cv_str_format(t->arena, "%s<%s>", got.data, url.segments.items[j].data);
        CV_EXPECT_STR(t, got, cases[i].want);
    }
}

CV_TEST(queries_repeat_and_flags_are_lenient, t) {
    struct url url;
    CV_EXPECT(t, url_parse(t->arena, cv_cstr("/?e=a&e=b+%3D=&yes=TRUE&no=1&bare&&"), &url));
    CV_EXPECT_STR(t, cv_cstr(url_parameter(&url, "e")), "a");
    CV_EXPECT(t, url_has(&url, "e", "b ==") && !url_has(&url, "e", "c"));
    CV_EXPECT(t, url_flag(&url, "yes", false) && !url_flag(&url, "no", true));
    CV_EXPECT(t, url_flag(&url, "bare", true) && !url_flag(&url, "absent", false));
}

CV_TEST(any_name_survives_escaping, t) {
    for (int round = 0; round < 2000; round++) {
        cv_str name = cv_cstr("");
        for (uint64_t size = 1 + cv_test_random(t, 8); size > 0; size--)
            name = cv_test_random(t, 8)
                       ? cv_str_format(t->arena, "%s%c", name.data, 1 + (int)cv_test_random(t, 127))
                       : cv_str_concat(t->arena, name, cv_cstr("\xE2\x82\xAC"));
        struct url url;
        cv_str target = cv_str_format(t->arena, "/%s/x", url_escape(t->arena, name));
        if (CV_EXPECT(t, url_parse(t->arena, target, &url) && url.segments.count == 2))
            CV_EXPECT_BYTES(t, url.segments.items[0], name);
    }
}

CV_TEST(listeners_are_read_or_refused, t) {
    static const struct {
        const char *url, *want;
    } cases[] = {
        {"http://:8083", "0  8083"},     {"HTTPS://Example.com:443/", "1 Example.com 443"},
        {"http://[::1]:0", "0 [::1] 0"}, {"http://::1:80", "0 [::1] 80"},
        {"localhost:8083", NULL},        {"PLAINTEXT://:9092", NULL},
        {"http://localhost", NULL},      {"http://[::1]", NULL},
        {"http://a:65536", NULL},        {"http://a:80/api", NULL},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].url;
        struct listener got;
        cv_error err;
        cv_status status = listener_parse(t->arena, "listeners", cv_cstr(cases[i].url), &got, &err);
        if (!CV_EXPECT_INT(t, status, cases[i].want ? CV_OK : CV_ERR_CONFIG))
            continue;
        if (cases[i].want)
            CV_EXPECT_STR(t, cv_str_format(t->arena, "%d %s %d", got.secure, got.host, got.port),
                          cases[i].want);
        else
            CV_EXPECT_HAS(t, err.message, cases[i].url);
    }
}
