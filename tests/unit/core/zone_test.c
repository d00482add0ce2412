/* zone_test.c - time zones, beside the C library's reading of the same files. */
#include "tests/unit/support/test.h"

#include <culvert/zone.h>
#include <stdlib.h>
#include <time.h>

CV_TEST(zones_agree_with_the_c_library, t) {
    static const char *const names[] = {"Europe/Paris", "America/New_York", "Australia/Lord_Howe",
                                        "Asia/Kolkata", "Europe/Dublin",    "America/Nuuk",
                                        "Pacific/Apia", "America/Santiago", "Etc/GMT+5"};
    for (size_t i = 0; i < CV_COUNT(names); i++) {
        cv_error err;
        const cv_zone *zone = cv_zone_load(t->arena, cv_cstr(t->row = names[i]), &err);
        if (!CV_EXPECT(t, zone != NULL))
            continue;
        setenv("TZ", names[i], 1);
        tzset();
        for (int k = 0; k < 3000; k++) { /* From 1875 to 2160. */
            time_t instant = (time_t)cv_test_random(t, 9000000000) - 3000000000;
            struct tm local;
            if (!CV_EXPECT_INT(t, cv_zone_offset(zone, instant),
                               localtime_r(&instant, &local)->tm_gmtoff))
                break;
        }
    }
    unsetenv("TZ");
}

CV_TEST(local_times_around_a_change_of_the_clock, t) {
    cv_error err;
    const cv_zone *paris = cv_zone_load(t->arena, cv_cstr("Europe/Paris"), &err);
    const int64_t march_31 = 1711843200, october_27 = 1729987200, hour = 3600;
    CV_EXPECT_INT(t, cv_zone_instant(paris, march_31 + hour), march_31);
    CV_EXPECT_INT(t, cv_zone_instant(paris, march_31 + 2 * hour), march_31 + hour);
    CV_EXPECT_INT(t, cv_zone_instant(paris, march_31 + 4 * hour), march_31 + 2 * hour);
    CV_EXPECT_INT(t, cv_zone_instant(paris, october_27 + 2 * hour), october_27);
    CV_EXPECT_INT(t, cv_zone_instant(paris, october_27 + 3 * hour), october_27 + 2 * hour);
}

CV_TEST(zone_names, t) {
    static const struct {
        const char *name;
        int32_t offset; /* -1 when refused. */
    } cases[] = {{"UTC", 0},       {"Z", 0},       {"+01:00", 3600},  {"GMT-5", -18000},
                 {"+0530", 19800}, {"Zulu", 0},    {"", -1},          {"+", -1},
                 {"+19:00", -1},   {"Europe", -1}, {"Mars/Base", -1}, {"../zoneinfo/UTC", -1}};
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        cv_error err;
        const cv_zone *zone = cv_zone_load(t->arena, cv_cstr(t->row = cases[i].name), &err);
        CV_EXPECT_INT(t, zone ? cv_zone_offset(zone, 0) : -1, cases[i].offset);
    }
}
