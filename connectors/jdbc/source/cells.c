/* cells.c - turns what a database sends into Connect's values. Nothing is rounded to make it fit,
 * except a time to its granularity and a number that numeric.mapping makes a double. */
#include "connectors/jdbc/source/cells.h"

#include <culvert/date_format.h>
#include <stdlib.h>

#define UNLIMITED_SCALE 127
#define MOST_INTEGER_DIGITS 18
#define MOST_EXACT_INTEGER (INT64_C(1) << 53)

/* CV_BYTES when it stays a decimal. */
static cv_type mapped_type(int32_t mapping, const struct result_column *column) {
    if (mapping == MAP_NONE || (mapping == MAP_PRECISION_ONLY && column->scale != 0))
        return CV_BYTES;
    if (column->precision == 0)
        return mapping == MAP_PRECISION_ONLY ? CV_BYTES : CV_FLOAT64;
    if (column->scale > 0)
        return column->precision <= MOST_INTEGER_DIGITS || mapping == MAP_EAGER_DOUBLE ? CV_FLOAT64
                                                                                       : CV_BYTES;
    int32_t digits = column->precision - column->scale;
    if (digits > MOST_INTEGER_DIGITS)
        return CV_BYTES;
    return digits > 9 ? CV_INT64 : digits > 4 ? CV_INT32 : digits > 2 ? CV_INT16 : CV_INT8;
}

static cv_schema decimal_schema(const struct result_column *column, cv_arena *arena) {
    cv_schema draft =
        cv_schema_decimal(arena, column->precision > 0 ? (int16_t)column->scale : UNLIMITED_SCALE);
    cv_parameter *parameters = cv_arena_alloc(arena, 2 * sizeof *parameters);
    parameters[0] = draft.parameters[0];
    parameters[1] = (cv_parameter){cv_cstr("connect.decimal.precision"),
                                   cv_str_format(arena, "%d", column->precision)};
    draft.parameters = parameters;
    draft.parameter_count = 2;
    return draft;
}

static cv_schema scalar_schema(const struct reading *reading, const struct result_column *column,
                               cv_arena *arena) {
    int32_t granularity = reading->granularity;
    if (column->logical == CV_DECIMAL) {
        cv_type type = mapped_type(reading->numeric_mapping, column);
        return type == CV_BYTES ? decimal_schema(column, arena) : *cv_schema_of(type);
    }
    if (column->logical == CV_TIMESTAMP && granularity != CONNECT_LOGICAL)
        return *cv_schema_of(granularity == MICROS_LONG || granularity == NANOS_LONG ? CV_INT64
                                                                                     : CV_STRING);
    if (column->logical != CV_PLAIN)
        return *cv_schema_temporal(column->logical, false);
    return *cv_schema_of(column->type == CV_NULL ? CV_STRING : column->type);
}

const cv_schema *cell_schema(const struct reading *reading, const struct result_column *column,
                             cv_arena *arena) {
    cv_schema *drafts = cv_arena_alloc(arena, 2 * sizeof *drafts);
    drafts[0] = scalar_schema(reading, column, arena);
    drafts[0].optional = column->nullable || column->delimiter;
    drafts[1] = (cv_schema){.type = CV_ARRAY, .optional = column->nullable, .values = &drafts[0]};
    return &drafts[column->delimiter != '\0'];
}

/* Valid until `reading` is used again. */
static cv_str text_of(struct reading *reading, cv_value cell) {
    reading->text.size = 0;
    if (cell.type == CV_INT64)
        cv_write_int64(&reading->text, cell.as.integer);
    else if (cell.type == CV_FLOAT64)
        cv_write_float64(&reading->text, cell.as.real);
    else
        return cv_value_str(cell);
    return cv_buffer_str(&reading->text);
}

static bool read_boolean(cv_str text, cv_value *value) {
    static const char *const words[] = {"f", "t", "0", "1", "false", "true"};
    for (size_t i = 0; i < CV_COUNT(words); i++) {
        if (name_equal_in_any_case(text, cv_cstr(words[i]))) {
            *value = cv_boolean(i % 2);
            return true;
        }
    }
    return false;
}

static bool read_integer(cv_type type, cv_value cell, cv_value *value) {
    int64_t number = cell.as.integer, most = INT64_MAX >> (64 - (8 << (type - CV_INT8)));
    if (cell.type != CV_INT64 &&
        (cell.type != CV_STRING || !cv_str_to_int64(cv_value_str(cell), &number)))
        return false;
    *value = cv_integer(type, number);
    return number <= most && number >= -most - 1;
}

/* Only -$1,234.56 is understood: other locales differ in what a dot means. */
static bool copy_money(cv_str text, cv_buffer *out) {
    bool negative = cv_str_starts_with(text, "-$");
    if (text.size < strlen("$0.00") || text.data[negative] != '$' ||
        text.data[text.size - 3] != '.')
        return false;
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] != '$' && text.data[i] != ',')
            cv_buffer_add_byte(out, text.data[i]);
    return true;
}

static bool read_float(struct reading *reading, bool is_money, cv_type type, cv_value cell,
                       cv_value *value) {
    if (cell.type == CV_INT64) {
        *value = cv_float64((double)cell.as.integer);
        return cell.as.integer >= -MOST_EXACT_INTEGER && cell.as.integer <= MOST_EXACT_INTEGER;
    }
    if (cell.type != CV_STRING) {
        *value = cell;
        return cell.type == CV_FLOAT64;
    }
    cv_buffer *text = &reading->text;
    text->size = 0;
    if (!is_money)
        cv_buffer_add(text, cv_value_str(cell));
    else if (!copy_money(cv_value_str(cell), text))
        return false;
    const char *start = cv_buffer_cstr(text);
    char *end;
    *value = type == CV_FLOAT32 ? cv_float32(strtof(start, &end)) : cv_float64(strtod(start, &end));
    return end > start && end == start + text->size;
}

static bool read_decimal(struct reading *reading, int16_t scale, cv_value cell, cv_arena *arena,
                         cv_value *value) {
    if (cv_read_decimal(arena, text_of(reading, cell), value) &&
        cv_decimal_rescale(arena, *value, scale, value))
        return true;
    if (cell.type != CV_FLOAT64)
        return false;
    /* SQLite calculates in doubles, so 0.1 + 0.2 has noise after its first 15 digits. */
    return cv_read_decimal(arena, cv_str_format(arena, "%.15g", cell.as.real), value) &&
           cv_decimal_rescale(arena, *value, scale, value);
}

static int64_t in_calendar(const struct calendar *calendar, int64_t day) {
    return calendar->legacy ? cv_days_from_legacy(cv_civil_from_days(day)) : day;
}

static bool is_midnight(struct moment at) { return at.seconds % DAY_SECONDS == 0 && at.nanos == 0; }

static bool read_date(const struct calendar *calendar, cv_value cell, cv_value *value) {
    int64_t day;
    if (cell.type != CV_STRING || !cv_pg_read_date(cv_value_str(cell), &day)) {
        struct moment at;
        bool local;
        if (!moment_read(cell, &at, &local) || !moment_is_finite(at))
            return false;
        if (!local && !is_midnight(at))
            at = moment_to_local(calendar->zone, at);
        if (!is_midnight(at))
            return false;
        day = moment_day(at);
    }
    day = cell.type == CV_STRING ? in_calendar(calendar, day) : day;
    *value = cv_temporal(CV_DATE, day);
    return day >= INT32_MIN && day <= INT32_MAX;
}

static bool read_time(const struct calendar *calendar, cv_value cell, cv_value *value) {
    int64_t millis = cell.as.integer;
    if (cell.type == CV_STRING) {
        cv_str text = cv_value_str(cell);
        int64_t micros;
        uint32_t found;
        if (cv_pg_read_time(text, &micros))
            moment_ticks(moment_of(micros, MICROS), MILLIS, &millis);
        else if (!cv_read_iso(text, CV_TIME, &millis, &found))
            return false;
        if (!memchr(text.data, '+', text.size) && !memchr(text.data, '-', text.size) &&
            !cv_str_ends_with(text, "Z"))
            millis -= (int64_t)cv_zone_offset(calendar->zone, 0) * MILLIS;
    } else if (cell.type != CV_INT64) {
        return false;
    }
    *value = cv_temporal(CV_TIME, millis == CV_DAY_MS ? millis : cv_instant_time(millis));
    return true;
}

static bool read_timestamp(struct reading *reading, cv_value cell, cv_arena *arena,
                           cv_value *value) {
    const struct calendar *calendar = reading->calendar;
    int32_t granularity = reading->granularity;
    int32_t per_second = granularity >= NANOS_LONG ? NANOS : granularity > 0 ? MICROS : MILLIS;
    bool is_iso = granularity == MICROS_ISO || granularity == NANOS_ISO, local;
    struct moment at;
    if (!moment_read(cell, &at, &local))
        return false;
    if (cell.type == CV_STRING && moment_is_finite(at))
        at.seconds += (in_calendar(calendar, moment_day(at)) - moment_day(at)) * DAY_SECONDS;
    at = local ? moment_from_local(calendar->zone, at) : at;
    reading->text.size = 0;
    if (granularity == MICROS_STRING || granularity == NANOS_STRING) {
        write_ticks(&reading->text, at, per_second);
    } else if (!is_iso) {
        *value = per_second == MILLIS ? cv_temporal(CV_TIMESTAMP, 0) : cv_int64(0);
        return moment_ticks(at, per_second, &value->as.integer);
    } else if (!write_iso(&reading->text, moment_to_local(calendar->zone, at), per_second)) {
        return false;
    }
    *value = cv_string(cv_str_copy(arena, cv_buffer_str(&reading->text)));
    return true;
}

static bool read_bytes(bool escaped, cv_str text, cv_arena *arena, cv_value *value) {
    if (!escaped)
        text = cv_str_copy(arena, text);
    else if (!cv_pg_read_bytea(arena, text, &text))
        return false;
    *value = cv_bytes(text);
    return true;
}

static bool read_scalar(struct reading *reading, const struct result_column *column,
                        const cv_schema *schema, cv_value cell, cv_arena *arena, cv_value *value) {
    if (column->logical == CV_TIMESTAMP)
        return read_timestamp(reading, cell, arena, value);
    if (column->logical == CV_DATE || column->logical == CV_TIME)
        return (column->logical == CV_DATE ? read_date : read_time)(reading->calendar, cell, value);
    if (schema->logical == CV_DECIMAL)
        return read_decimal(reading, schema->scale, cell, arena, value);
    if (schema->type == CV_BOOLEAN)
        return read_boolean(text_of(reading, cell), value);
    if (schema->type <= CV_INT64)
        return read_integer(schema->type, cell, value);
    if (schema->type <= CV_FLOAT64)
        return read_float(reading, column->escaped, schema->type, cell, value);
    if (schema->type == CV_BYTES)
        return read_bytes(column->escaped, text_of(reading, cell), arena, value);
    cv_str text = cv_str_copy(arena, text_of(reading, cell));
    *value = cv_string(text);
    return cv_str_is_ascii(text) || cv_str_is_utf8(text);
}

bool cell_read(struct reading *reading, const struct result_column *column, const cv_schema *schema,
               cv_value cell, cv_arena *arena, cv_value *value) {
    if (schema->type != CV_ARRAY)
        return read_scalar(reading, column, schema, cell, arena, value);
    cv_list elements;
    int dimensions;
    if (!cv_pg_read_array(arena, cv_value_str(cell), column->delimiter, &elements, &dimensions) ||
        dimensions > 1)
        return false;
    cv_value *items = cv_values_new(arena, elements.count);
    *value = cv_container(CV_ARRAY, items, elements.count);
    for (size_t i = 0; i < elements.count; i++) {
        items[i] = cv_string(elements.items[i]);
        if (items[i].type != CV_NULL &&
            !read_scalar(reading, column, schema->values, items[i], arena, &items[i]))
            return false;
    }
    return true;
}
