/* values_test.c - what the sink writes, the source reads back; and the source's positions. */
#include "connectors/jdbc/postgres/text.h"
#include "connectors/jdbc/source/cells.h"
#include "connectors/jdbc/source/position.h"
#include "tests/unit/support/test.h"

#include <culvert/date_format.h>

static const cv_zone *zone_of(cv_test *t, const char *name) {
    cv_error err;
    return cv_zone_load(t->arena, cv_cstr(name), &err);
}

/* Null if the cell does not fit. */
static cv_value read_cell(cv_test *t, struct reading reading, struct result_column column,
                          cv_value cell) {
    cv_error err;
    const cv_schema *schema = cv_schema_intern(cell_schema(&reading, &column, t->arena), &err);
    cv_value value;
    if (!cell_read(&reading, &column, schema, cell, t->arena, &value))
        value = cv_null();
    cv_schema_release(schema);
    cv_buffer_free(&reading.text);
    return value;
}

static int64_t around_zero(cv_test *t, int64_t reach) {
    return (int64_t)cv_test_random(t, 2 * (uint64_t)reach) - reach;
}

static cv_value random_value(cv_test *t, const struct result_column *column) {
    static const char bytes[] = "NUL\\\"{}, \t\n'x";
    if (column->logical == CV_DECIMAL) {
        cv_value decimal;
        cv_str text = cv_str_format(t->arena, "%lldE-9",
                                    (long long)around_zero(t, 1LL << 60) >> cv_test_random(t, 60));
        cv_read_decimal(t->arena, text, &decimal);
        return decimal;
    }
    if (column->logical == CV_TIME)
        return cv_temporal(CV_TIME, (int64_t)cv_test_random(t, CV_DAY_MS));
    if (column->logical != CV_PLAIN)
        return cv_temporal(column->logical, around_zero(t, 2000000) *
                                                (column->logical == CV_DATE ? 1 : CV_DAY_MS - 1));
    if (column->type == CV_FLOAT64)
        return cv_float64((double)around_zero(t, 1LL << 60) /
                          (double)(1 + cv_test_random(t, 0) % 999983));
    size_t size = cv_test_random(t, 6);
    char *text = cv_arena_alloc(t->arena, size);
    for (size_t i = 0; i < size; i++)
        text[i] = bytes[cv_test_random(t, strlen(bytes) + (column->type == CV_BYTES))];
    return (column->type == CV_BYTES ? cv_bytes : cv_string)(cv_str_of(text, size));
}

CV_TEST(values_and_arrays_come_back_from_their_text, t) {
    static const struct result_column columns[] = {
        {.type = CV_STRING},       {.type = CV_BYTES, .escaped = true},
        {.type = CV_FLOAT64},      {.logical = CV_DECIMAL, .precision = 30, .scale = 9},
        {.logical = CV_DATE},      {.logical = CV_TIME},
        {.logical = CV_TIMESTAMP},
    };
    const cv_zone *zones[] = {zone_of(t, "UTC"), zone_of(t, "America/St_Johns")};
    cv_buffer text = {0};
    for (int round = 0; round < 5000 && t->failures == 0; round++) {
        struct result_column column = columns[cv_test_random(t, CV_COUNT(columns))];
        struct calendar calendar = {.zone = zones[cv_test_random(t, 2)]};
        cv_value items[] = {random_value(t, &column), cv_null(), random_value(t, &column)};
        column.delimiter = round % 2 ? ',' : '\0';
        cv_value value = round % 2 ? cv_container(CV_ARRAY, items, round % 8 / 2) : items[0];
        cv_error err;
        text.size = 0;
        CV_EXPECT_OK(t, text_write_value(&text, &calendar, &(struct column){0}, value, &err), &err);
        t->row = cv_buffer_cstr(&text);
        cv_value back = read_cell(t, (struct reading){.calendar = &calendar}, column,
                                  cv_string(cv_buffer_str(&text)));
        CV_EXPECT(t, cv_value_equal(back, value));
    }
    t->row = NULL;
    cv_buffer_free(&text);
}

CV_TEST(javas_calendar_and_shifted_dates_are_there_on_request, t) {
    cv_buffer text = {0};
    const cv_zone *west = zone_of(t, "-05:00");
    write_date(&text, &(struct calendar){.zone = west, .legacy = true}, -719164);
    write_date(&text, &(struct calendar){.zone = west, .shifts_dates = true}, 0);
    write_date(&text, &(struct calendar){.zone = west}, -719163);
    CV_EXPECT_STR(t, cv_buffer_str(&text), "0001-01-011969-12-310001-12-31 BC");
    cv_buffer_free(&text);
}

CV_TEST(timestamps_take_each_granularity, t) {
    static const struct {
        int32_t granularity;
        const char *cell, *want;
    } cases[] = {
        {MICROS_LONG, "1970-01-01 00:59:59.999999", "-1"},
        {MICROS_STRING, "1970-01-01 00:00:01.5+00", "1500000"},
        {MICROS_ISO, "2024-03-01 12:00:00.25+00", "2024-03-01T13:00:00.250000"},
        {NANOS_ISO, "0001-01-01 12:00:00.000001", "0001-01-01T12:00:00.000001000"},
        {NANOS_STRING, "0001-01-01 00:00:00.25+00", "-62135596799750000000"},
        {NANOS_LONG, "2262-04-11 00:00:00+00", "9223286400000000000"},
        {NANOS_LONG, "2262-04-12 00:00:00+00", "null"},
        {MICROS_ISO, "infinity", "null"},
    };
    struct calendar calendar = {.zone = zone_of(t, "+01:00")};
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        struct reading reading = {.calendar = &calendar, .granularity = cases[i].granularity};
        cv_value cell = cv_string(cv_cstr(t->row = cases[i].cell));
        cv_buffer text = {0};
        cv_write_text(&text, NULL,
                      read_cell(t, reading, (struct result_column){.logical = CV_TIMESTAMP}, cell));
        CV_EXPECT_STR(t, cv_buffer_str(&text), cases[i].want);
        cv_buffer_free(&text);
    }
}

CV_TEST(ticks_come_back_from_their_text, t) {
    cv_buffer text = {0};
    for (int round = 0; round < 2000; round++) {
        struct moment at = {around_zero(t, LAST_SECOND) >> cv_test_random(t, 54),
                            round % 3 ? (int32_t)cv_test_random(t, NANOS) : 0},
                      back;
        text.size = 0;
        write_ticks(&text, at, NANOS);
        CV_EXPECT(t,
                  moment_read_ticks(cv_buffer_str(&text), NANOS, &back) && moment_equal(at, back));
    }
    cv_buffer_free(&text);
}

CV_TEST(a_cell_is_never_changed_to_fit, t) {
    const struct result_column price = {.logical = CV_DECIMAL, .precision = 2};
    const struct {
        const char *name;
        int32_t mapping;
        struct result_column column;
        cv_value cell;
    } cases[] = {
        {"a fraction", MAP_NONE, {.type = CV_INT64}, cv_float64(1.5)},
        {"beyond int8", MAP_BEST_FIT, price, cv_int64(128)},
        {"beyond the scale", MAP_NONE, price, cv_float64(1.5)},
        {"beyond a double", MAP_NONE, {.type = CV_FLOAT64}, cv_int64((INT64_C(1) << 53) + 1)},
        {"words", MAP_NONE, {.type = CV_FLOAT64}, cv_string(cv_cstr("1 kg"))},
        {"euros",
         MAP_NONE,
         {.type = CV_FLOAT64, .escaped = true},
         cv_string(cv_cstr("1.234,00 E"))},
        {"two", MAP_NONE, {.type = CV_BOOLEAN}, cv_int64(2)},
        {"not UTF-8", MAP_NONE, {.type = CV_STRING}, cv_bytes(cv_cstr("\xff"))},
        {"a time of day", MAP_NONE, {.logical = CV_DATE}, cv_string(cv_cstr("2024-03-01 12:00"))},
        {"no day", MAP_NONE, {.logical = CV_DATE}, cv_string(cv_cstr("infinity"))},
        {"day first", MAP_NONE, {.logical = CV_TIMESTAMP}, cv_string(cv_cstr("01/03/2024"))},
    };
    struct calendar calendar = {.zone = zone_of(t, "UTC")};
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        struct reading reading = {.calendar = &calendar, .numeric_mapping = cases[i].mapping};
        t->row = cases[i].name;
        CV_EXPECT_INT(t, read_cell(t, reading, cases[i].column, cases[i].cell).type, CV_NULL);
    }
}

CV_TEST(a_stored_position_is_never_later_than_its_row, t) {
    const cv_zone *zone = zone_of(t, "Europe/Paris");
    const int64_t gap = 1711850400,
                  overlap = 1729994400; /* 02:00 on 31 March and 27 October 2024. */
    for (int round = 0; round < 2000; round++) {
        int64_t seconds = (round % 2 ? gap : overlap) + around_zero(t, 7200);
        struct position row = {.has_id = true,
                               .has_time = true,
                               .local = true,
                               .id = round,
                               .time = {seconds, (int32_t)cv_test_random(t, MICROS) * 1000}},
                        back;
        cv_error err;
        CV_EXPECT_OK(t, position_from_offset(position_to_offset(&row, zone, t->arena), &back, &err),
                     &err);
        back.time = moment_to_local(zone, back.time);
        row.time.seconds -= seconds >= gap && seconds < gap + 3600 ? 3600 : 0;
        CV_EXPECT(t, position_equal(&row, &back));
    }
}
