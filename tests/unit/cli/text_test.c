/* text_test.c - any bytes survive as a sample, and none reaches a terminal as a control. */
#include "tests/unit/support/test.h"
#include "worker/base/config_json.h"
#include "worker/terminal/terminal.h"
#include "worker/tools/samples.h"
#include <culvert/json.h>

static cv_str random_text(cv_test *t, size_t kinds) {
    /* The last three are not UTF-8. */
    static const char *const pieces[] = {"a",
                                         " ",
                                         "\"",
                                         "\\",
                                         "{",
                                         "\n",
                                         "\r",
                                         "\033",
                                         "\x7f",
                                         "\xc2\x9b",
                                         "é",
                                         "日",
                                         "\342\200\256\342\200\254",
                                         "\x9b",
                                         "\xe2\x80",
                                         "\xff"};
    cv_str text = cv_cstr("");
    for (uint64_t left = cv_test_random(t, 12); left > 0; left--)
        text = cv_str_concat(t->arena, text, cv_cstr(pieces[cv_test_random(t, kinds)]));
    return text;
}

enum { UTF8_PIECES = 13, ALL_PIECES = 16 };

CV_TEST(escaped_text_has_no_control_and_fits, t) {
    for (int round = 0; round < 2000; round++) {
        cv_buffer out = {0};
        size_t most = cv_test_random(t, 60);
        CV_EXPECT(t, escape_text(&out, random_text(t, ALL_PIECES), most) <= most);
        const char *shown = cv_buffer_cstr(&out);
        CV_EXPECT(t, cv_str_is_utf8(cv_cstr(shown)) && !strpbrk(shown, "\n\r\033\x7f"));
        CV_EXPECT(t, !strstr(shown, "\xc2\x9b") && !strchr(shown, 0xAE)); /* Ends U+202E. */
        cv_buffer_free(&out);
    }
}

CV_TEST(a_record_keeps_its_text_and_its_line, t) {
    for (int round = 0; round < 2000 && t->failures == 0; round++) {
        cv_str key = random_text(t, UTF8_PIECES);
        int blanks = (int)cv_test_random(t, 4);
        cv_buffer text = {0};
        cv_buffer_printf(&text, "%.*s{\"key\": ", 2 * blanks, "\r\n\r\n\r\n");
        cv_json_write_string(&text, key);
        cv_buffer_printf(&text, ", \"value\": [%d.10] }", round);
        cv_error err;
        json_t *records = samples_parse(cv_buffer_str(&text), "records", &err);
        const json_t *record = json_array_get(records, 0);
        CV_EXPECT_INT(t, member_integer(record, "line"), blanks + 1);
        CV_EXPECT_STR(t, key, member_text(json_object_get(record, "key"), "data"));
        CV_EXPECT_STR(t, cv_str_format(t->arena, "[%d.10]", round),
                      member_text(json_object_get(record, "value"), "data"));
        json_decref(records);
        text.size -= 1 + cv_test_random(t, 20);
        CV_EXPECT(t, !samples_parse(cv_buffer_str(&text), "records", &err));
        cv_buffer_free(&text);
    }
}
