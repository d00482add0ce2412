/* property_test.c - seeded properties of date patterns and of paths. */
#include "plugins/transforms/path.h"
#include "tests/unit/support/test.h"

#include <culvert/date_format.h>
#include <time.h>

static int64_t random_between(cv_test *t, int64_t low, int64_t high) {
    return low + (int64_t)cv_test_random(t, high - low);
}

static const cv_date_format *format_of(cv_test *t, const char *pattern) {
    cv_error err;
    const cv_date_format *format = cv_date_format_new(t->arena, cv_cstr(pattern), &err);
    CV_EXPECT_OK(t, format ? CV_OK : err.status, &err);
    return format;
}

static void expect_round_trip(cv_test *t, const cv_date_format *format, int64_t instant) {
    cv_buffer text = {0};
    cv_date_format_write(format, instant, &text);
    int64_t back = 0;
    cv_error err;
    CV_EXPECT_OK(t, cv_date_format_read(format, cv_buffer_str(&text), &back, &err), &err);
    CV_EXPECT_INT(t, back, instant);
    cv_buffer_free(&text);
}

CV_TEST(a_pattern_with_every_part_reads_what_it_wrote, t) {
    static const char *const days[] = {"G yyyy-MM-dd", "d MMMM yyy G, EEE", "yyyy G DDD",
                                       "G yyyy M W u", "G yyyy LLL F EEEE"};
    static const char *const times[] = {"HH:mm:ss.SSS", "HHmmssSSSSSS", "k m s,S", "h:m:s:S a",
                                        "aKK.mm.ss.SS"};
    static const char *const zones[] = {"", "X", " z", " zzzz", "Z"};
    for (int round = 0; round < 200 && !t->failures; round++) {
        t->row = cv_str_format(t->arena, "%s'T'%s%s", days[cv_test_random(t, CV_COUNT(days))],
                               times[cv_test_random(t, CV_COUNT(times))],
                               zones[cv_test_random(t, CV_COUNT(zones))])
                     .data;
        const cv_date_format *format = format_of(t, t->row);
        for (int bits = 20; format && bits <= 62; bits += 3)
            expect_round_trip(
                t, format,
                random_between(t, -(INT64_C(1) << (bits - 1)), INT64_C(1) << (bits - 1)));
    }
}

CV_TEST(every_day_around_the_calendars_change_reads_back, t) {
    const cv_date_format *dates = format_of(t, "yyyy-MM-dd"), *weeks = format_of(t, "YYYY w E");
    for (int64_t day = -141427 - 400; day < -141427 + 400 && !t->failures; day++) {
        expect_round_trip(t, dates, day * CV_DAY_MS);
        expect_round_trip(t, weeks, day * CV_DAY_MS);
    }
    int64_t instant;
    cv_error err;
    CV_EXPECT_INT(t, cv_date_format_read(dates, cv_cstr("1582-10-10"), &instant, &err),
                  CV_ERR_DATA);
    CV_EXPECT_INT(t, cv_date_format_read(dates, cv_cstr("292278994-12-31"), &instant, &err),
                  CV_ERR_DATA);
}

CV_TEST(gregorian_dates_agree_with_the_c_library, t) {
    const cv_date_format *format = format_of(t, "EEEE dd MMM yyyy DDD u HH hh:mm:ss a");
    cv_buffer text = {0};
    for (int round = 0; round < 5000 && !t->failures; round++) {
        time_t seconds = random_between(t, -12000000000, 250000000000);
        struct tm parts;
        char want[80];
        strftime(want, sizeof want, "%A %d %b %Y %j %u %H %I:%M:%S %p", gmtime_r(&seconds, &parts));
        text.size = 0;
        cv_date_format_write(format, seconds * 1000 + 999, &text);
        CV_EXPECT_STR(t, cv_buffer_str(&text), want);
    }
    cv_buffer_free(&text);
}

CV_TEST(two_digits_are_a_year_from_80_ago_to_20_ahead, t) {
    const cv_date_format *format = format_of(t, "yyMMdd");
    int64_t today = time(NULL) / 86400;
    for (int64_t day = today - 29200; day < today + 7290 && !t->failures; day += 13)
        expect_round_trip(t, format, day * CV_DAY_MS);
}

/* Puts any name that does not end in a backslash between backticks. */
static void add_quoted(cv_buffer *text, cv_str name) {
    cv_buffer_add_byte(text, '`');
    for (size_t i = 0; i < name.size; i++) {
        if (name.data[i] == '`' && i + 1 < name.size && name.data[i + 1] == '.')
            cv_buffer_add_byte(text, '\\');
        cv_buffer_add_byte(text, name.data[i]);
    }
    cv_buffer_add_byte(text, '`');
}

static cv_str random_name(cv_test *t) {
    size_t size = cv_test_random(t, 6);
    char *name = cv_arena_alloc(t->arena, size);
    for (size_t i = 0; i < size; i++)
        name[i] = "ab.`\\"[cv_test_random(t, i + 1 < size ? 5 : 4)];
    return cv_str_of(name, size);
}

CV_TEST(quoted_names_split_back_into_themselves, t) {
    cv_buffer text = {0};
    for (int round = 0; round < 5000 && !t->failures; round++) {
        cv_str names[4];
        size_t count = 1 + cv_test_random(t, CV_COUNT(names));
        text.size = 0;
        for (size_t i = 0; i < count; i++) {
            names[i] = random_name(t);
            cv_buffer_add_cstr(&text, i ? "." : "");
            if (cv_str_starts_with(names[i], "`") || memchr(names[i].data, '.', names[i].size) ||
                cv_test_random(t, 2))
                add_quoted(&text, names[i]);
            else
                cv_buffer_add(&text, names[i]);
        }
        t->row = cv_str_copy(t->arena, cv_buffer_str(&text)).data;
        struct path path;
        cv_error err;
        if (CV_EXPECT_OK(t, path_split(t->arena, cv_buffer_str(&text), &path, &err), &err) &&
            CV_EXPECT_INT(t, path.count, count))
            for (size_t i = 0; i < count; i++)
                CV_EXPECT_BYTES(t, path.names[i], names[i]);
    }
    cv_buffer_free(&text);
}

CV_TEST(a_path_has_a_limited_length, t) {
    char dots[PATH_MAX_NAMES];
    memset(dots, '.', sizeof dots);
    struct path path;
    cv_error err;
    CV_EXPECT_OK(t, path_split(t->arena, cv_str_of(dots, sizeof dots - 1), &path, &err), &err);
    CV_EXPECT_INT(t, path_split(t->arena, cv_str_of(dots, sizeof dots), &path, &err),
                  CV_ERR_CONFIG);
}
