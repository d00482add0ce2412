/* base_test.c - errors and strings. */
#include "tests/unit/support/test.h"

#include <culvert/text.h>

#include <inttypes.h>

CV_TEST(errors_nest_and_may_quote_themselves, t) {
    cv_error err;
    CV_EXPECT_INT(t, cv_fail(&err, CV_ERR_RETRY, "cause %d", 1), CV_ERR_RETRY);
    cv_hint(&err, "Cure.");
    CV_EXPECT_INT(t, cv_wrap(&err, "in %s", "task"), CV_ERR_RETRY);
    CV_EXPECT_STR(t, cv_cstr(err.message), "in task: cause 1");
    CV_EXPECT_STR(t, cv_cstr(err.hint), "Cure.");
    cv_fail(&err, CV_ERR_DATA, "%s (%s)", err.hint, err.message);
    CV_EXPECT_STR(t, cv_cstr(err.message), "Cure. (in task: cause 1)");
    CV_EXPECT_STR(t, cv_cstr(err.hint), "");
}

CV_TEST(long_errors_are_cut_between_characters, t) {
    cv_buffer text = {0};
    for (int i = 0; i < 500; i++)
        cv_buffer_add_cstr(&text, "😀");
    for (int indent = 0; indent < 4; indent++) {
        cv_error err;
        cv_fail(&err, CV_ERR_DATA, "%*s%s", indent, "", cv_buffer_cstr(&text));
        cv_hint(&err, "%s", err.message);
        CV_EXPECT(t, cv_str_is_utf8(cv_cstr(err.message)) && cv_str_is_utf8(cv_cstr(err.hint)));
        cv_wrap(&err, "x");
        CV_EXPECT(t, cv_str_is_utf8(cv_cstr(err.message)) && strlen(err.message) > 1010);
    }
    cv_buffer_free(&text);
}

CV_TEST(split_keeps_empty_parts, t) {
    static const char *const parts[] = {"", "a", "", "b c", ""};
    cv_str rest = cv_cstr(",a,,b c,"), part;
    for (size_t i = 0; i < CV_COUNT(parts); i++) {
        CV_EXPECT(t, cv_str_split(&rest, ',', &part));
        CV_EXPECT_STR(t, part, parts[i]);
    }
    CV_EXPECT(t, !cv_str_split(&rest, ',', &part));
}

CV_TEST(ends_of_strings, t) {
    CV_EXPECT_STR(t, cv_str_trim(cv_cstr("\t é \r\n")), "é");
    CV_EXPECT_STR(t, cv_str_trim(cv_cstr("  ")), "");
    CV_EXPECT_STR(t, cv_str_trim(cv_cstr(NULL)), NULL);
    CV_EXPECT(t,
              cv_str_starts_with(cv_cstr("abc"), "ab") && cv_str_ends_with(cv_cstr("abc"), "bc"));
    CV_EXPECT(t, !cv_str_starts_with(cv_str_of("abc", 1), "ab"));
    CV_EXPECT(t, !cv_str_ends_with(cv_cstr("c"), "bc") && cv_str_ends_with(cv_cstr(NULL), ""));
}

CV_TEST(integers_print_as_printf_does_and_read_back, t) {
    cv_buffer text = {0};
    uint64_t power = 1;
    for (int i = 0; i < 20000; i++) {
        uint64_t bits = cv_test_random(t, 0) >> cv_test_random(t, 64);
        if (i < 4 * 19) { /* Around each change of length. */
            bits = power - (i % 4 < 2);
            power *= i % 4 == 3 ? 10 : 1;
        }
        int64_t number = i == 100 ? INT64_MIN : (int64_t)(i % 2 ? 0 - bits : bits), back = 0;
        text.size = 0;
        cv_write_int64(&text, number);
        CV_EXPECT_BYTES(t, cv_buffer_str(&text), cv_str_format(t->arena, "%" PRId64, number));
        CV_EXPECT(t, cv_str_to_int64(cv_buffer_str(&text), &back) && back == number);
    }
    cv_buffer_free(&text);
}

CV_TEST(only_whole_integers_in_range_are_read, t) {
    static const char *const bad[] = {"",
                                      "-",
                                      "+",
                                      "1 ",
                                      " 1",
                                      "1.0",
                                      "--1",
                                      "9223372036854775808",
                                      "-9223372036854775809",
                                      "18446744073709551617",
                                      NULL};
    int64_t number = 7;
    for (size_t i = 0; i < CV_COUNT(bad); i++) {
        t->row = bad[i];
        CV_EXPECT(t, !cv_str_to_int64(cv_cstr(bad[i]), &number) && number == 7);
    }
    CV_EXPECT(t, cv_str_to_int64(cv_cstr("+009223372036854775807"), &number));
    CV_EXPECT_INT(t, number, INT64_MAX);
}

CV_TEST(every_byte_and_the_size_change_a_hash, t) {
    for (size_t size = 1; size < 40; size++) {
        char *bytes = cv_arena_zero(t->arena, size, 1);
        uint64_t hash = cv_str_hash(cv_str_of(bytes, size));
        CV_EXPECT(t, hash != cv_str_hash(cv_str_of(bytes, size - 1)));
        for (size_t at = 0; at < size; at++) {
            bytes[at] = 1;
            CV_EXPECT(t, hash != cv_str_hash(cv_str_of(bytes, size)));
            bytes[at] = 0;
        }
    }
}

CV_TEST(topic_names_follow_kafkas_rules, t) {
    static const char *const bad[] = {"", ".", "..", "a/b", "a b", "é", NULL};
    for (size_t i = 0; i < CV_COUNT(bad); i++)
        CV_EXPECT(t, !cv_topic_is_valid(cv_cstr(bad[i])));
    CV_EXPECT(t, cv_topic_is_valid(cv_cstr("Az09._-")) && cv_topic_is_valid(cv_cstr("...")));
    CV_EXPECT(t, cv_topic_is_valid(cv_str_format(t->arena, "%0249d", 0)));
    CV_EXPECT(t, !cv_topic_is_valid(cv_str_format(t->arena, "%0250d", 0)));
}

CV_TEST(names_differ_by_any_one_byte, t) {
    for (size_t size = 0; size < 40; size++) {
        char *a = memset(cv_arena_alloc(t->arena, size), 'a', size);
        char *b = memset(cv_arena_alloc(t->arena, size), 'a', size);
        CV_EXPECT(t, cv_name_equal(cv_str_of(a, size), cv_str_of(b, size)));
        for (size_t at = 0; at < size; b[at++] = 'a') {
            CV_EXPECT(t, !cv_name_equal(cv_str_of(a, size), cv_str_of(b, at)));
            b[at] = 'b';
            CV_EXPECT(t, !cv_name_equal(cv_str_of(a, size), cv_str_of(b, size)));
        }
    }
}
