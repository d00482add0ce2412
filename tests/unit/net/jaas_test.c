/* jaas_test.c - login configurations as people write them. */
#include "tests/unit/support/test.h"
#include <culvert/jaas.h>
#include <stdlib.h>

CV_TEST(jaas_reads_values, t) {
    static const struct {
        const char *name, *text, *password;
    } cases[] = {
        {"double quotes", "a.b.M required password=\"x\";", "x"},
        {"single quotes", "a.b.M required password='say \"x\"';", "say \"x\""},
        {"no quotes", "a.b.M Required password=x-1_$.y;", "x-1_$.y"},
        {"separators inside", "a.b.M required password=\"Endpoint=sb://h/;Key=a/*b=\";",
         "Endpoint=sb://h/;Key=a/*b="},
        {"escapes", "a.b.M required password=\"\\\"\\\\\\t\\101\\351\\q\";", "\"\\\tAéq"},
        {"spacing", " a.b.M\r\n\trequired  password = \"x\"user='y' ; ", "x"},
        {"comments", "a.b.M /* password=\"no\" */ required // no\n password=x/**/;", "x"},
        {"empty", "a.b.M required password=\"\";", ""},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].name;
        const cv_login *login;
        cv_error err;
        if (!CV_EXPECT_OK(t, cv_jaas_parse(cv_cstr(cases[i].text), t->arena, &login, &err), &err))
            continue;
        CV_EXPECT_STR(t, cv_cstr(login->name), "M");
        CV_EXPECT_STR(t, cv_cstr(login->flag), "required");
        CV_EXPECT_STR(t, cv_cstr(cv_config_get(login->options, "password")), cases[i].password);
    }
}

CV_TEST(jaas_explains_mistakes_without_quoting, t) {
    static const struct {
        const char *text, *message;
    } cases[] = {
        {"", "expected a login module's class at the end"},
        {"M password=\"hunter2\";", "sufficient or optional at character 3"},
        {"M required password=\"hunter2\"", "expected an option or \";\" at the end"},
        {"M required password=\"hunter2;", "expected a closing quote"},
        {"M required password=hunter2 hunter2;", "expected \"=\" at character 36"},
        {"M required password=;", "expected a value"},
        {"M required password=\"hunter2\\0\";", "without a NUL"},
        {"M required; N required password=hunter2;", "nothing after the one login module"},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].text;
        const cv_login *login;
        cv_error err = {0};
        CV_EXPECT_INT(t, cv_jaas_parse(cv_cstr(t->row), t->arena, &login, &err), CV_ERR_CONFIG);
        CV_EXPECT_HAS(t, err.message, cases[i].message);
        CV_EXPECT(t, !strstr(err.message, "hunter2"));
    }
}

CV_TEST(jaas_finds_an_entry, t) {
    cv_str text = cv_cstr(
        "\xEF\xBB\xBFOther { X optional; };\r\nMine {\r\n A required a=1;\r\n B sufficient;\r\n};");
    const cv_login *login;
    cv_error err;
    if (CV_EXPECT_OK(t, cv_jaas_parse_entry(text, "Mine", t->arena, &login, &err), &err)) {
        CV_EXPECT_STR(t, cv_cstr(cv_config_get(login->options, "a")), "1");
        CV_EXPECT_STR(t, cv_cstr(login->next->module), "B");
        CV_EXPECT(t, !login->next->next);
    }
    CV_EXPECT_OK(t, cv_jaas_parse_entry(text, "Absent", t->arena, &login, &err), &err);
    CV_EXPECT(t, !login);
}

CV_TEST(jaas_file_comes_from_kafka_opts, t) {
    setenv("KAFKA_OPTS",
           "-Djava.security.auth.login.config=/a -Djava.security.auth.login.config==file:/b -Xmx1g",
           1);
    CV_EXPECT_STR(t, cv_cstr(cv_jaas_default_file(t->arena)), "/b");
    unsetenv("KAFKA_OPTS");
    CV_EXPECT(t, !cv_jaas_default_file(t->arena));
}

CV_TEST(jaas_keeps_any_password, t) {
    for (int round = 0; round < 2000; round++) {
        char password[24] = {0};
        cv_buffer text = {0};
        cv_buffer_add_cstr(&text, "M required password=\"");
        for (size_t i = 0, size = cv_test_random(t, sizeof password); i < size; i++) {
            password[i] = (char)(1 + cv_test_random(t, 127));
            if (strchr("\"\\\n", password[i]) || cv_test_random(t, 8) == 0)
                cv_buffer_printf(&text, "\\%03o", password[i]);
            else
                cv_buffer_add_byte(&text, password[i]);
        }
        cv_buffer_add_cstr(&text, "\";");
        const cv_login *login;
        cv_error err;
        if (CV_EXPECT_OK(t, cv_jaas_parse(cv_buffer_str(&text), t->arena, &login, &err), &err))
            CV_EXPECT_STR(t, cv_cstr(cv_config_get(login->options, "password")), password);
        text.size = cv_test_random(t, text.size);
        CV_EXPECT(t, cv_jaas_parse(cv_buffer_str(&text), t->arena, &login, &err) != CV_OK);
        cv_buffer_free(&text);
    }
}
