/* text_test.c - folder patterns, the schedule, addresses and XML. Nothing here connects. */
#include "connectors/s3/aws/endpoint.h"
#include "connectors/s3/aws/xml.h"
#include "connectors/s3/calendar.h"
#include "connectors/s3/format/format.h"
#include "tests/unit/support/test.h"

#include <culvert/text.h>
#include <stdlib.h>

enum { HOUR = 3600000, DAY = 24 * HOUR };

static int64_t instant(cv_test *t, const char *text) {
    int64_t number = 0;
    uint32_t found;
    CV_EXPECT(t, cv_read_iso(cv_cstr(text), CV_TIMESTAMP, &number, &found));
    return number;
}

static const cv_zone *zone(cv_test *t, const char *name) {
    cv_error err;
    return cv_zone_load(t->arena, cv_cstr(name), &err);
}

CV_TEST(patterns_are_jodas, t) {
    static const struct {
        const char *pattern, *zone, *at;
        int64_t span;
        const char *want;
    } cases[] = {
        {"YYYY yyyy xxxx-'W'ww-e D", "UTC", "2024-12-30T00:00Z", 1, "2024 2024 2025-W01-1 365"},
        {"YY/M/d DDD", "UTC", "2005-02-03T00:00Z", 1, "05/2/3 034"},
        {"MMM MMMM E EEEE a", "UTC", "2024-09-01T13:00Z", 1, "Sep September Sun Sunday PM"},
        {"H k K h mm ss S SSSS", "UTC", "2024-01-01T00:05:09.270Z", 1, "0 24 0 12 05 09 2 2700"},
        {"'it''s' '' 'open", "UTC", "2024-01-01", 1, "it's ' open"},
        {"dd HH:mm Z ZZ", "America/St_Johns", "2024-01-01T02:00Z", HOUR, "31 22:00 -0330 -03:30"},
        {"MM-dd", "America/Los_Angeles", "2024-03-11T06:59:59Z", DAY, "03-10"},
        {"dd HH", "America/Los_Angeles", "2024-11-03T09:30Z", HOUR, "03 01"},
        {"dd HH", "America/Sao_Paulo", "2018-11-04T12:00Z", DAY, "04 01"}, /* No midnight. */
        {"YYYY-MM-dd HH", "UTC", "1969-12-31T23:59:59.999Z", HOUR, "1969-12-31 23"},
    };
    cv_buffer *out = format_buffer(t->arena);
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].want;
        cv_error err;
        const cv_zone *place = zone(t, cases[i].zone);
        out->size = 0;
        pattern_write(pattern_new(t->arena, cv_cstr(cases[i].pattern), &err), place,
                      calendar_floor(place, instant(t, cases[i].at), cases[i].span), out);
        CV_EXPECT_STR(t, cv_buffer_str(out), cases[i].want);
    }
}

CV_TEST(the_schedule_counts_from_midnight, t) {
    static const struct {
        const char *zone, *now;
        int64_t period;
        const char *want;
    } cases[] = {
        {"UTC", "2024-01-01T00:00Z", HOUR, "2024-01-01T01:00Z"},
        {"Asia/Kolkata", "2024-01-01T00:00Z", HOUR, "2024-01-01T00:30Z"},
        {"UTC", "2024-01-01T22:00Z", INT64_C(7) * HOUR, "2024-01-02T00:00Z"},
        {"Europe/Paris", "2024-03-31T12:00Z", DAY, "2024-03-31T22:00Z"},
        {"UTC", "2024-01-01T12:00Z", INT64_MAX, "2024-01-02T00:00Z"},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].want;
        int64_t now = instant(t, cases[i].now);
        CV_EXPECT_INT(t, calendar_next(zone(t, cases[i].zone), now, cases[i].period),
                      instant(t, cases[i].want));
    }
}

CV_TEST(a_bucket_has_the_address_that_aws_gives_it, t) {
    static const struct {
        const char *bucket, *region, *store;
        bool path_style, accelerate;
        const char *want;
    } cases[] = {
        {"lake", "eu-west-1", NULL, true, false, "https://s3.eu-west-1.amazonaws.com/lake"},
        {"lake", "cn-north-1", NULL, false, false, "https://lake.s3.cn-north-1.amazonaws.com.cn"},
        {"a.b", "eu-west-1", NULL, false, false, "https://s3.eu-west-1.amazonaws.com/a.b"},
        {"lake", "eu-west-1", NULL, false, true, "https://lake.s3-accelerate.amazonaws.com"},
        {"lake", "x", "store:9000/s3/", true, false, "https://store:9000/s3/lake"},
        {"lake", "x", "http://127.0.0.1:9000", false, false, "http://127.0.0.1:9000/lake"},
    };
    unsetenv("AWS_ENDPOINT_URL");
    unsetenv("AWS_ENDPOINT_URL_S3");
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        struct options options = {.bucket = cv_cstr(cases[i].bucket),
                                  .region = cv_cstr(cases[i].region),
                                  .store_url = cv_cstr(cases[i].store),
                                  .path_style = cases[i].path_style,
                                  .accelerate = cases[i].accelerate};
        cv_error err;
        CV_EXPECT_STR(t, aws_bucket_url(&options, t->arena, &err), cases[i].want);
    }
}

CV_TEST(any_text_stays_text_in_xml, t) {
    static const char *const pieces[] = {"<Key>", "</Key>", "&amp;", "&", "\"", "'", "é", " "};
    cv_buffer *text = format_buffer(t->arena), *document = format_buffer(t->arena);
    for (int round = 0; round < 500; round++) {
        text->size = document->size = 0;
        for (uint64_t left = cv_test_random(t, 8); left > 0; left--)
            cv_buffer_add_cstr(text, pieces[cv_test_random(t, CV_COUNT(pieces))]);
        cv_buffer_add_cstr(document, "<List xmlns=\"x\"><KeyMarker>no</KeyMarker>");
        xml_add(document, "Key", cv_buffer_str(text));
        CV_EXPECT_BYTES(t, xml_text(t->arena, cv_buffer_str(document), "Key"), cv_buffer_str(text));
    }
}
