/* regex_test.c - regular expressions. The integration tests compare the syntax with Java's own. */
#include "tests/unit/support/test.h"

#include <culvert/regex.h>

static void release(void *regex) { cv_regex_free(regex); }

static cv_regex *compile(cv_test *t, const char *pattern, cv_error *err) {
    t->row = pattern;
    cv_regex *regex = cv_regex_new(cv_cstr(pattern), err);
    cv_arena_defer(t->arena, release, regex);
    return regex;
}

CV_TEST(a_whole_match_differs_from_a_find, t) {
    static const struct {
        const char *pattern, *text;
        bool whole, part;
    } cases[] = {
        {"b", "abc", false, true},
        {"a|ab", "ab", true, true},
        {"a", "a\n", false, true},
        {".", "é", true, true},
        {".", "\r", false, false},
        {"\\w", "é", false, false},
        {"\\uD83D\\uDE00", "😀", true, true},
        {"", "", true, true},
        {"", NULL, true, true},
        {"a", "a\xFF", false, true},
        {"a",
         "\xFF"
         "a",
         false, true},
        {"[+--]", ",", true, true},
        {"[--/]", ".", true, true},
        {"[^:]+", "a:", false, true},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        cv_error err;
        bool whole, part;
        cv_regex *regex = compile(t, cases[i].pattern, &err);
        if (!CV_EXPECT(t, regex))
            continue;
        CV_EXPECT_OK(t, cv_regex_matches(regex, cv_cstr(cases[i].text), &whole, &err), &err);
        CV_EXPECT_OK(t, cv_regex_find(regex, cv_cstr(cases[i].text), &part, &err), &err);
        CV_EXPECT(t, whole == cases[i].whole && part == cases[i].part);
    }
}

CV_TEST(a_mistake_is_placed_in_the_users_own_pattern, t) {
    static const char *const cases[][2] = {
        {"*.log", "near index 0"}, {"\\p{Alpha}\\u0041)b", "near index 15"},
        {"(a", "parenthesis"},     {"[a", "invalid"},
        {"a\\", "invalid"},        {"(?U)a+", "invalid"},
        {"\\p{", "invalid"},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        cv_error err;
        if (CV_EXPECT(t, !compile(t, cases[i][0], &err) && err.status == CV_ERR_CONFIG))
            CV_EXPECT_HAS(t, err.message, cases[i][1]);
    }
}

CV_TEST(replacements_use_groups_and_escapes, t) {
    static const char *const cases[][3] = {
        {"-ab-ab", "[$2$1]", "-[ba]-ab"},
        {"ab", "${second}\\$\\\\", "b$\\"},
        {"a", "$2$10", "a0"},
        {"none", "$1", "none"},
        {"none", "$3", NULL},
        {"ab", "${other}", NULL},
        {"ab", "$", NULL},
        {"ab", "${second", NULL},
        {"ab", "x\\", NULL},
    };
    cv_error err;
    cv_regex *regex = compile(t, "(a)(?<second>b)?", &err);
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        cv_buffer out = {0};
        t->row = cases[i][1];
        cv_status status =
            cv_regex_replace_first(regex, cv_cstr(cases[i][0]), cv_cstr(t->row), &out, &err);
        CV_EXPECT_INT(t, status, cases[i][2] ? CV_OK : CV_ERR_CONFIG);
        CV_EXPECT_STR(t, cv_buffer_str(&out), cases[i][2] ? cases[i][2] : "");
        cv_buffer_free(&out);
    }
}

CV_TEST(runaway_backtracking_is_an_error, t) {
    cv_error err;
    bool matches;
    cv_str text = cv_str_format(t->arena, "%060d!", 0);
    CV_EXPECT_INT(t, cv_regex_matches(compile(t, "(0+)+\\d", &err), text, &matches, &err),
                  CV_ERR_DATA);
    CV_EXPECT_HAS(t, err.hint, "Simplify");
}

CV_TEST(random_patterns_compile_or_are_refused, t) {
    static const char *const pieces[] = {"[",   "]",   "^",     "-",  "&&",   ":",     "\\",
                                         "\\Q", "\\E", "\\u00", "41", "\\p{", "Alpha", "}",
                                         "(?",  "u",   ")",     "a",  "*"};
    for (int round = 0; round < 5000; round++) {
        cv_str pattern = cv_cstr("");
        for (uint64_t left = cv_test_random(t, 7); left > 0; left--)
            pattern = cv_str_concat(t->arena, pattern,
                                    cv_cstr(pieces[cv_test_random(t, CV_COUNT(pieces))]));
        cv_error err;
        bool found;
        cv_regex *regex = compile(t, pattern.data, &err);
        cv_status status = regex ? cv_regex_find(regex, pattern, &found, &err) : err.status;
        CV_EXPECT_INT(t, status, regex ? CV_OK : CV_ERR_CONFIG);
    }
}
