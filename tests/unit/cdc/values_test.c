/* values_test.c - random values come back from PostgreSQL's text; damaged text does no harm. */
#include "tests/unit/cdc/types.h"
#include "tests/unit/support/test.h"

#include <inttypes.h>
#include <time.h>

/* Null when it is refused. */
static cv_value value_of(cv_test *t, const char *name, int32_t modifier, struct modes modes,
                         cv_str text) {
    struct sql_type type = {.name = cv_cstr(name), .modifier = modifier};
    struct scratch scratch = {.arena = t->arena};
    struct codec codec;
    cv_value value;
    t->row = text.data;
    modes.placeholder = cv_cstr("gone");
    if (!codec_init(&codec, &type, &modes, &scratch) || !codec.read(&codec, &scratch, text, &value))
        value = cv_null();
    cv_buffer_free(&scratch.text);
    return value;
}

CV_TEST(whatever_is_read_fits_its_schema, t) {
    static const char marks[] = "0199-+.,:e \"\\(){}[]'";
    for (const struct sample *sample = samples; sample < samples + sample_count; sample++) {
        t->row = sample->text;
        for (int round = 0; round < 200; round++) {
            uint32_t choice = (uint32_t)cv_test_random(t, 0);
            CV_EXPECT_INT(t, read_as(sample, false, choice, cv_cstr(sample->text)), FITS);
            bool is_array = round % 4 == 0;
            cv_str text = is_array ? cv_str_format(t->arena, "{\"%s\",NULL}", sample->text)
                                   : cv_str_copy(t->arena, cv_cstr(sample->text));
            for (uint64_t edits = cv_test_random(t, 3); edits > 0; edits--)
                ((char *)text.data)[cv_test_random(t, text.size)] =
                    marks[cv_test_random(t, sizeof marks - 1)];
            text.size -= round % 3 ? 0 : cv_test_random(t, text.size + 1);
            CV_EXPECT(t, read_as(sample, is_array, choice, text) != BREAKS_SCHEMA);
        }
    }
}

CV_TEST(timestamps_agree_with_the_c_library, t) {
    for (int round = 0; round < 1000; round++) {
        /* From the year 1019 to 2920, which is beyond the reach of nanoseconds. */
        time_t seconds = (time_t)cv_test_random(t, 60000000000) - 30000000000;
        int micros = (int)cv_test_random(t, 1000000);
        struct tm parts;
        char day[16], clock[16];
        strftime(day, sizeof day, "%F", gmtime_r(&seconds, &parts));
        strftime(clock, sizeof clock, "%T", &parts);
        cv_str text = cv_str_format(t->arena, "%s %s.%06d", day, clock, micros);
        int64_t want = seconds * 1000000 + micros, nanos;
        CV_EXPECT_INT(t, value_of(t, "timestamp", -1, (struct modes){0}, text).as.integer, want);
        cv_value value = value_of(t, "timestamp", -1, (struct modes){.time = TIME_CONNECT}, text);
        CV_EXPECT_INT(t, value.as.integer, seconds * 1000 + micros / 1000);
        value = value_of(t, "timestamp", -1, (struct modes){.time = TIME_NANOS}, text);
        bool overflows = __builtin_mul_overflow(want, 1000, &nanos);
        CV_EXPECT(t, cv_value_equal(value, overflows ? cv_null() : cv_int64(nanos)));
        value = value_of(t, "timestamptz", -1, (struct modes){0},
                         cv_str_concat(t->arena, text, cv_cstr("+00")));
        CV_EXPECT_BYTES(t, cv_value_str(value),
                        cv_str_format(t->arena, "%sT%s.%06dZ", day, clock, micros));
    }
}

static int64_t unscaled(cv_value decimal) {
    uint64_t bits = decimal.size && (int8_t)decimal.as.data[0] < 0 ? UINT64_MAX : 0;
    for (size_t i = 0; i < decimal.size; i++)
        bits = bits << 8 | (uint8_t)decimal.as.data[i];
    return (int64_t)bits;
}

CV_TEST(decimals_keep_every_digit, t) {
    struct modes modes = {.money_digits = 2};
    for (int round = 0; round < 1000; round++) {
        int64_t cents = (int64_t)(cv_test_random(t, 0) >> (1 + cv_test_random(t, 63)));
        int64_t want = round % 2 ? -cents : cents;
        const char *sign = want < 0 ? "-" : "";
        cv_str digits =
            cv_str_format(t->arena, "%" PRId64 ".%02d", cents / 100, (int)(cents % 100));
        cv_str text = cv_str_concat(t->arena, cv_cstr(sign), digits);
        CV_EXPECT_INT(t, unscaled(value_of(t, "numeric", (20 << 16 | 2) + 4, modes, text)), want);
        cv_str price = cv_str_format(t->arena, "%s$%s", sign, digits.data);
        CV_EXPECT_INT(t, unscaled(value_of(t, "money", 2, modes, price)), want);
        cv_value variable = value_of(t, "numeric", -1, modes, text);
        int scale = 2;
        for (; scale > 0 && want % 10 == 0; scale--)
            want /= 10;
        if (CV_EXPECT_INT(t, variable.type, CV_STRUCT)) {
            CV_EXPECT_INT(t, variable.as.items[0].as.integer, scale);
            CV_EXPECT_INT(t, unscaled(variable.as.items[1]), want);
        }
    }
}

CV_TEST(bits_are_little_endian_without_high_zeros, t) {
    for (int round = 0; round < 300; round++) {
        uint64_t bits = cv_test_random(t, 0) >> cv_test_random(t, 64), got = 0;
        char text[65] = "";
        for (int i = 0; i < 64; i++)
            text[i] = (char)('0' + (bits >> (63 - i) & 1));
        cv_value value = value_of(t, "bit", 64, (struct modes){0}, cv_cstr(text));
        for (size_t i = value.size; i-- > 0;)
            got = got << 8 | (uint8_t)value.as.data[i];
        CV_EXPECT(t, got == bits && (value.size == 0 || value.as.data[value.size - 1] != 0));
    }
}
