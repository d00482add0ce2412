/* times.c - dates, times, timestamps and intervals, in each time.precision.mode. */
#include "connectors/postgres-cdc/values/family.h"

#include <culvert/postgres.h>
#include <inttypes.h>
#include <stdlib.h>

#define SECOND INT64_C(1000000)
#define DAY (86400 * SECOND)

struct moment {
    int infinity; /* 1 or -1, and then the rest is zero. */
    int64_t days;
    int64_t micros; /* Into the day, in UTC. A time with a zone can lie outside it. */
};

static bool read_moment(int32_t form, cv_str text, struct moment *moment) {
    *moment = (struct moment){0};
    if (!(form & HAS_DATE))
        return cv_pg_read_time(text, &moment->micros);
    if (cv_str_is(text, "infinity") || cv_str_is(text, "-infinity")) {
        moment->infinity = text.data[0] == '-' ? -1 : 1;
        return true;
    }
    if (!(form & HAS_TIME))
        return cv_pg_read_date(text, &moment->days);
    int64_t seconds;
    int32_t micros;
    if (!cv_pg_read_timestamp(text, &seconds, &micros))
        return false;
    moment->days = seconds / 86400 - (seconds % 86400 < 0);
    moment->micros = (seconds - moment->days * 86400) * SECOND + micros;
    return true;
}

/* What Debezium's JDBC driver makes of the infinities. */
static int64_t endless_days(int sign) { return sign > 0 ? 2146033979 : -2147472691; }
static int64_t endless_millis(int sign) {
    return sign > 0 ? INT64_C(9223372036825200000) : INT64_C(-9223372036832400000);
}
static const char *const endless_texts[2][2] = {
    {"-292275055-05-16T23:00:00Z", "+292278994-08-16T23:00:00Z"},
    {"-5877611-06-22Z", "+5877611-06-21Z"}};

/* `codec->mode` is the number of units in a millisecond. */
static bool read_count(const struct codec *codec, struct scratch *scratch, cv_str text,
                       cv_value *out) {
    struct moment at;
    if (!read_moment(codec->form, text, &at))
        return false;
    int64_t count;
    if (codec->form == HAS_DATE)
        count = at.infinity ? endless_days(at.infinity) : at.days;
    else if (at.infinity && codec->mode == 1)
        count = endless_millis(at.infinity);
    else if (at.infinity)
        count = at.infinity > 0 ? INT64_MAX : INT64_MIN;
    else if (__builtin_mul_overflow(at.days, DAY / 1000 * codec->mode, &count) ||
             __builtin_add_overflow(
                 count, codec->mode == 1 ? at.micros / 1000 : at.micros * (codec->mode / 1000),
                 &count))
        return false;
    *out = cv_integer(codec->schema.type, count);
    out->logical = codec->schema.logical;
    return out->type == CV_INT64 || count == (int32_t)count;
}

static void write_padded(cv_buffer *out, char before, int64_t number, int width) {
    if (before)
        cv_buffer_add_byte(out, before);
    char *digits = cv_buffer_reserve(out, (size_t)width);
    for (int i = width; i-- > 0; number /= 10)
        digits[i] = (char)('0' + number % 10);
    out->size += (size_t)width;
}

/* The point and at least `least` digits, with no zeros after those. */
static void write_fraction(cv_buffer *out, int64_t micros, int least) {
    int width = 6;
    for (; width > least && micros % 10 == 0; width--)
        micros /= 10;
    if (width > 0)
        write_padded(out, '.', micros, width);
}

static void write_date(cv_buffer *out, int64_t days) {
    cv_civil date = cv_civil_from_days(days);
    if (date.year < 0 || date.year > 9999)
        cv_buffer_printf(out, "%+05d", date.year);
    else
        write_padded(out, 0, date.year, 4);
    write_padded(out, '-', date.month, 2);
    write_padded(out, '-', date.day, 2);
}

static bool read_iso(const struct codec *codec, struct scratch *scratch, cv_str text,
                     cv_value *out) {
    struct moment at;
    if (!read_moment(codec->form, text, &at))
        return false;
    *out = cv_string(text);
    if (at.infinity && !(codec->form & HAS_ZONE))
        *out = cv_string(cv_cstr(endless_texts[codec->form == HAS_DATE][at.infinity > 0]));
    if (at.infinity)
        return true;
    cv_buffer *iso = scratch_text(scratch);
    if (codec->form & HAS_DATE)
        write_date(iso, at.days);
    if (codec->form & HAS_TIME) {
        bool ends_day = cv_str_is(text, "24:00:00+00");
        int64_t micros = ends_day ? DAY : (at.micros % DAY + DAY) % DAY, seconds = micros / SECOND;
        write_padded(iso, codec->form & HAS_DATE ? 'T' : 0, seconds / 3600, 2);
        write_padded(iso, ':', seconds / 60 % 60, 2);
        write_padded(iso, ':', seconds % 60, 2);
        write_fraction(iso, micros % SECOND,
                       codec->form & HAS_DATE && codec->form & HAS_ZONE ? codec->scale : 0);
    }
    cv_buffer_add_byte(iso, 'Z');
    *out = scratch_take(scratch);
    return true;
}

/* A structured value has the parts whose form it has in full. */
static const struct {
    const char *name;
    cv_type type;
    int32_t form;
} parts[] = {
    {"year", CV_INT32, HAS_DATE},
    {"month", CV_INT8, HAS_DATE},
    {"day", CV_INT8, HAS_DATE},
    {"hour", CV_INT8, HAS_TIME},
    {"minute", CV_INT8, HAS_TIME},
    {"second", CV_INT8, HAS_TIME},
    {"nanos", CV_INT32, HAS_TIME},
    {"offsetSeconds", CV_INT32, HAS_ZONE},
    {"zoneId", CV_STRING, HAS_DATE | HAS_ZONE},
    {"specialValue", CV_STRING, HAS_DATE},
    {"precision", CV_INT32, HAS_TIME},
};
enum { PART_ZONE_ID = 8, PART_SPECIAL, PART_PRECISION };

static bool read_structured(const struct codec *codec, struct scratch *scratch, cv_str text,
                            cv_value *out) {
    struct moment at;
    if (!read_moment(codec->form, text, &at))
        return false;
    int64_t local = at.micros;
    if (codec->form == (HAS_TIME | HAS_ZONE)) { /* It keeps its own zone. */
        size_t size = 0;
        while (size < text.size && text.data[size] != '+' && text.data[size] != '-')
            size++;
        cv_pg_read_time(cv_str_of(text.data, size), &local);
    }
    cv_civil date = cv_civil_from_days(at.days);
    int64_t seconds = local / SECOND;
    int64_t numbers[] = {date.year,
                         date.month,
                         date.day,
                         seconds / 3600,
                         seconds / 60 % 60,
                         seconds % 60,
                         local % SECOND * 1000,
                         (local - at.micros) / SECOND};
    cv_value all[CV_COUNT(parts)] = {[PART_PRECISION] = cv_int32(codec->scale)};
    for (size_t i = 0; i < CV_COUNT(numbers) && !at.infinity; i++)
        all[i] = cv_integer(parts[i].type, numbers[i]);
    if (at.infinity)
        all[PART_SPECIAL] =
            cv_string(cv_cstr(at.infinity > 0 ? "POSITIVE_INFINITY" : "NEGATIVE_INFINITY"));
    else
        all[PART_ZONE_ID] = cv_string(cv_cstr("Z"));
    size_t count = 0;
    for (size_t i = 0; i < CV_COUNT(parts); i++)
        if ((codec->form & parts[i].form) == parts[i].form)
            all[count++] = all[i];
    *out = values_of(scratch->arena, CV_STRUCT, all, count);
    return true;
}

static void name_schema(struct codec *codec, cv_arena *arena, cv_type type, const char *style) {
    const char *noun = !(codec->form & HAS_TIME) ? "Date"
                       : codec->form & HAS_DATE  ? "Timestamp"
                                                 : "Time";
    cv_str name =
        cv_str_format(arena, "time.%s%s%s", style, codec->form & HAS_ZONE ? "Zoned" : "", noun);
    codec->schema = debezium_schema(arena, type, name.data);
}

static void choose_structured(struct codec *codec, cv_arena *arena) {
    cv_field *fields = cv_arena_zero(arena, CV_COUNT(parts), sizeof *fields);
    codec->read = read_structured;
    name_schema(codec, arena, CV_STRUCT, "Structured");
    codec->schema.fields = fields;
    for (size_t i = 0; i < CV_COUNT(parts); i++)
        if ((codec->form & parts[i].form) == parts[i].form)
            fields[codec->schema.field_count++] =
                (cv_field){cv_cstr(parts[i].name), cv_schema_optional(parts[i].type)};
}

static void choose_count(struct codec *codec, cv_arena *arena, int32_t mode) {
    bool is_time = codec->form == HAS_TIME;
    bool in_millis = codec->form == HAS_DATE || mode == TIME_CONNECT ||
                     (codec->scale <= 3 &&
                      (mode == TIME_ADAPTIVE || (mode == TIME_ADAPTIVE_MICROS && !is_time)));
    codec->read = read_count;
    codec->mode = in_millis ? 1 : mode == TIME_NANOS ? 1000000 : 1000;
    codec->limit =
        "That time is too far from 1970 for its unit. Try time.precision.mode=isostring.";
    cv_logical logical = codec->form == HAS_DATE ? CV_DATE : is_time ? CV_TIME : CV_TIMESTAMP;
    if (mode == TIME_CONNECT)
        codec->schema = *cv_schema_temporal(logical, false);
    else if (in_millis)
        name_schema(codec, arena, logical == CV_TIMESTAMP ? CV_INT64 : CV_INT32, "");
    else
        name_schema(codec, arena, CV_INT64, mode == TIME_NANOS ? "Nano" : "Micro");
}

const char *time_codec(struct codec *codec, const struct request *request) {
    cv_arena *arena = request->scratch->arena;
    int32_t mode = request->modes->time, modifier = request->type->modifier;
    const char *zero = !(codec->form & HAS_TIME) ? "1970-01-01"
                       : codec->form & HAS_DATE  ? "1970-01-01 00:00:00"
                                                 : "00:00:00";
    codec->scale = modifier < 0 || modifier > 6 ? 6 : modifier;
    codec->generated = codec->form == (HAS_TIME | HAS_ZONE) ? NULL : zero;
    if (mode == TIME_STRUCTURED) {
        choose_structured(codec, arena);
    } else if (mode == TIME_ISO || codec->form & HAS_ZONE) {
        codec->read = read_iso;
        name_schema(codec, arena, CV_STRING, codec->form & HAS_ZONE ? "" : "Iso");
        if (codec->form == (HAS_DATE | HAS_TIME | HAS_ZONE)) /* With no fraction. */
            codec->zero = cv_string(cv_cstr("1970-01-01T00:00:00Z"));
    } else {
        choose_count(codec, arena, mode);
    }
    return zero;
}

struct interval {
    int64_t years, months, days, hours, minutes, micros;
};

/* Such as -04:05:06.78, whose hours may have any number of digits. */
static bool read_clock(cv_str text, struct interval *span) {
    int sign = text_take(&text, "-") ? -1 : 1;
    cv_str hours;
    char clock[16] = "00:";
    int64_t micros;
    cv_str_split(&text, ':', &hours);
    if (!text.data || text.size > sizeof clock - 3 || hours.size > 11)
        return false;
    memcpy(clock + 3, text.data, text.size);
    if (!cv_str_to_int64(hours, &span->hours) ||
        !cv_pg_read_time(cv_str_of(clock, text.size + 3), &micros))
        return false;
    span->hours *= sign;
    span->minutes = sign * micros / (60 * SECOND);
    span->micros = sign * micros % (60 * SECOND);
    return true;
}

/* Such as "1 year 2 mons -3 days +04:05:06.78". */
static bool read_span(cv_str text, struct interval *span) {
    *span = (struct interval){0};
    for (cv_str number, unit; cv_str_split(&text, ' ', &number);) {
        if (!cv_str_split(&text, ' ', &unit))
            return read_clock(number, span);
        int64_t *part = cv_str_starts_with(unit, "year")  ? &span->years
                        : cv_str_starts_with(unit, "mon") ? &span->months
                        : cv_str_starts_with(unit, "day") ? &span->days
                                                          : NULL;
        if (!part || !cv_str_to_int64(number, part) || *part != (int32_t)*part)
            return false;
    }
    return true;
}

/* In floating point and in this order, to give Debezium's very number. */
static bool count_span(const struct interval *span, cv_value *out) {
    double days = (double)(span->years * 12 + span->months) * (365.25 / 12) + (double)span->days;
    int64_t whole = span->micros / SECOND;
    double seconds = (double)whole + (double)(span->micros % SECOND) / 1e6;
    double micros =
        (((days * 24 + (double)span->hours) * 60 + (double)span->minutes) * 60 + seconds) * 1e6;
    if (micros >= 0x1p63 || micros <= -0x1p63)
        return false;
    *out = cv_int64((int64_t)micros);
    return true;
}

static bool read_interval(const struct codec *codec, struct scratch *scratch, cv_str text,
                          cv_value *out) {
    struct interval span;
    if (!read_span(text, &span))
        return false;
    if (codec->schema.type == CV_INT64)
        return count_span(&span, out);
    if (codec->schema.type == CV_STRUCT) {
        *out = STRUCT_VALUE(scratch->arena, cv_int32(span.years), cv_int32(span.months),
                            cv_int32(span.days), cv_int32(span.hours), cv_int32(span.minutes),
                            cv_int64(span.micros / SECOND), cv_int32(span.micros % SECOND * 1000),
                            cv_int32(codec->scale));
        return span.hours == (int32_t)span.hours;
    }
    cv_buffer *iso = scratch_text(scratch);
    cv_buffer_printf(iso,
                     "P%" PRId64 "Y%" PRId64 "M%" PRId64 "DT%" PRId64 "H%" PRId64 "M%s%" PRId64,
                     span.years, span.months, span.days, span.hours, span.minutes,
                     span.micros < 0 ? "-" : "", imaxabs(span.micros) / SECOND);
    write_fraction(iso, imaxabs(span.micros) % SECOND, 0);
    cv_buffer_add_byte(iso, 'S');
    *out = scratch_take(scratch);
    return true;
}

static const cv_schema structured_duration = {
    NAMED(CV_STRUCT, "io.debezium.time.StructuredDuration"),
    FIELDS({TEXT("years"), OPTIONAL(CV_INT32)}, {TEXT("months"), OPTIONAL(CV_INT32)},
           {TEXT("days"), OPTIONAL(CV_INT32)}, {TEXT("hours"), OPTIONAL(CV_INT32)},
           {TEXT("minutes"), OPTIONAL(CV_INT32)}, {TEXT("seconds"), OPTIONAL(CV_INT64)},
           {TEXT("nanos"), OPTIONAL(CV_INT32)}, {TEXT("precision"), OPTIONAL(CV_INT32)}),
};

const char *interval_codec(struct codec *codec, const struct request *request) {
    cv_arena *arena = request->scratch->arena;
    int32_t precision = request->type->modifier & 0xFFFF;
    codec->read = read_interval;
    codec->scale = precision > 6 ? 6 : precision;
    codec->limit = "That interval is endless, or too long for its schema.";
    if (request->modes->time == TIME_STRUCTURED)
        codec->schema = structured_duration;
    else if (request->modes->interval == INTERVAL_STRING)
        codec->schema = debezium_schema(arena, CV_STRING, "time.Interval");
    else
        codec->schema = debezium_schema(arena, CV_INT64, "time.MicroDuration");
    return codec->generated = "00:00:00";
}
