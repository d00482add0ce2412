/* properties_test.c - Java's properties syntax. tests/integration/config compares it with Java. */
#include "tests/unit/support/test.h"

#include <culvert/config.h>

/* "key=value|key=value|", or the error's message. */
static const char *parse(cv_test *t, cv_str text) {
    cv_config *config = cv_config_new();
    cv_error err;
    cv_str shown = cv_cstr("");
    if (cv_properties_parse(text, config, NULL, &err) != CV_OK)
        shown = cv_str_copy(t->arena, cv_cstr(err.message));
    else
        for (size_t i = 0; i < cv_config_count(config); i++)
            shown = cv_str_format(t->arena, "%s%s=%s|", shown.data, cv_config_key_at(config, i),
                                  cv_config_value_at(config, i));
    cv_config_free(config);
    return shown.data;
}

CV_TEST(properties_follow_javas_syntax, t) {
    static const struct {
        const char *name, *text, *want;
    } cases[] = {
        {"separators", "a=1\nb:2\nc 3\nd \t= 4\ne", "a=1|b=2|c=3|d=4|e=|"},
        {"only the first separator", "a==1\nb : :2\nc d=e", "a==1|b=:2|c=d=e|"},
        {"line ends", "a=1\r\nb=2\rc=3\n\n \t\nd=4", "a=1|b=2|c=3|d=4|"},
        {"byte order mark",
         "\xEF\xBB\xBF"
         "a=1",
         "a=1|"},
        {"comments", "#a=1\n  !b=2\\\nc=3 # text", "c=3 # text|"},
        {"a comment in Latin-1", "# caf\xE9\na=1", "a=1|"},
        {"continuation", "a=1,\\\r\n    2,\\\n#3\nb=\\\n\nc=4\\", "a=1,2,#3|b=|c=4|"},
        {"an escaped backslash does not continue", "a=1\\\\\nb=2", "a=1\\|b=2|"},
        {"escapes", "a\\ b\\=\\:=\\t\\n\\q\\ ", "a b=:=\t\nq |"},
        {"unicode", "é=\\u00e9\\u20AC\\ud83d\\ude00", "é=é€😀|"},
        {"the last wins", "a=1\nb=2\na=3", "a=3|b=2|"},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].name;
        CV_EXPECT_STR(t, cv_cstr(parse(t, cv_cstr(cases[i].text))), cases[i].want);
    }
}

CV_TEST(properties_errors_name_the_line_and_the_cause, t) {
    CV_EXPECT_HAS(t, parse(t, cv_cstr("a=1\\\n2\r\n\rb=caf\xE9")), "line 4: the text is not UTF-8");
    CV_EXPECT_HAS(t, parse(t, cv_cstr("\nf=C:\\users")), "line 2: \\u is not followed by four");
    CV_EXPECT_HAS(t, parse(t, cv_cstr("a=\\u12")), "four hexadecimal digits");
    CV_EXPECT_HAS(t, parse(t, cv_cstr("a=\\ud83dx")), "surrogate");
    CV_EXPECT_HAS(t, parse(t, cv_cstr("a=\\u0000")), "\\u0000");
    CV_EXPECT_HAS(t, parse(t, cv_str_of("\xFF\xFE#\0", 4)), "UTF-16");
    CV_EXPECT_HAS(t, parse(t, cv_str_of("a\0=\0", 4)), "UTF-16");
}

static const char *pick(cv_test *t, const char *const *choices) {
    size_t count = 0;
    while (choices[count])
        count++;
    return choices[cv_test_random(t, count)];
}

/* Appends random characters to `plain`, and one of their spellings to `written`. */
static void spell(cv_test *t, cv_buffer *plain, cv_buffer *written) {
    static const char *const spellings[][4] = {
        {"x", "x", "\\x", "\\u0078"},      {" ", "\\ ", "\\u0020", "\\ "},
        {"=", "\\=", "\\u003d", "\\="},    {"#", "\\#", "\\u0023", "\\#"},
        {"\\", "\\\\", "\\u005C", "\\\\"}, {"\n", "\\n", "\\u000a", "\\n"},
        {"é", "é", "\\u00E9", "\\é"},      {"😀", "😀", "\\ud83d\\uDE00", "😀"},
    };
    for (uint64_t left = 1 + cv_test_random(t, 6); left > 0; left--) {
        const char *const *character = spellings[cv_test_random(t, CV_COUNT(spellings))];
        cv_buffer_add_cstr(plain, character[0]);
        cv_buffer_add_cstr(written, character[1 + cv_test_random(t, 3)]);
        cv_buffer_add_cstr(written, pick(t, CV_CHOICES("", "", "", "\\\n", "\\\r\n \t")));
    }
}

CV_TEST(properties_read_back_however_they_are_spelt, t) {
    for (int round = 0; round < 500; round++) {
        cv_buffer want = {0}, text = {0};
        for (int entry = 0; entry < 4; entry++) {
            cv_buffer_add_cstr(&text, pick(t, CV_CHOICES("", "  ", "# a=b\\\n", "\r\n\t")));
            cv_buffer_printf(&want, "%d", entry);
            cv_buffer_printf(&text, "%d", entry);
            spell(t, &want, &text);
            cv_buffer_add_byte(&want, '=');
            cv_buffer_add_cstr(&text, pick(t, CV_CHOICES("=", ":", " = ", "\t:")));
            spell(t, &want, &text);
            cv_buffer_add_cstr(&want, ".|");
            cv_buffer_add_cstr(&text, pick(t, CV_CHOICES(".\n", ".\r", ".\r\n")));
        }
        CV_EXPECT_BYTES(t, cv_cstr(parse(t, cv_buffer_str(&text))), cv_buffer_str(&want));
        cv_buffer_free(&want);
        cv_buffer_free(&text);
    }
}
