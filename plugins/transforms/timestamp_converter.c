/* timestamp_converter.c - TimestampConverter: instants as text, as numbers or as logical types. */
#include "editor.h"
#include "plugins/transforms/step.h"

#include <culvert/date_format.h>

enum { AS_STRING, AS_UNIX, AS_DATE, AS_TIME, AS_TIMESTAMP };
enum { NANOSECONDS, MICROSECONDS, MILLISECONDS, SECONDS };

struct timestamp_converter {
    struct editor editor;
    cv_str field, pattern;
    int32_t target, precision;
    const cv_date_format *format; /* NULL without a pattern. */
};

static const cv_setting settings[] = {
    {CV_BIND("field", struct timestamp_converter, field), .fallback = "", .importance = CV_HIGH,
     .doc = "The field to convert. Empty means the whole key or value."},
    {CV_BIND("target.type", struct timestamp_converter, target), .required = true,
     .choices = CV_CHOICES("string", "unix", "Date", "Time", "Timestamp"), .importance = CV_HIGH,
     .doc = "What it becomes: text by format, a number by unix.precision, or a logical type."},
    {CV_BIND("format", struct timestamp_converter, pattern), .fallback = "",
     .importance = CV_MEDIUM,
     .doc = "The SimpleDateFormat pattern by which text is read and written, in UTC."},
    {CV_BIND("unix.precision", struct timestamp_converter, precision), .fallback = "milliseconds",
     .choices = CV_CHOICES("nanoseconds", "microseconds", "milliseconds", "seconds"),
     .importance = CV_LOW,
     .doc = "The unit of numbers that are read and written. Only whole milliseconds are kept."},
    STEP_NULL_SETTING,
    STEP_SYNTAX_SETTING,
};

static const int64_t nanoseconds_in[] = {
    [NANOSECONDS] = 1, [MICROSECONDS] = 1000, [MILLISECONDS] = 1000000, [SECONDS] = 1000000000};

static cv_status out_of_range(const struct timestamp_converter *self, cv_error *err) {
    cv_fail(err, CV_ERR_DATA, "the instant is out of range");
    return cv_hint(err, "Check %sunix.precision.", cv_task_prefix(self->editor.step.task));
}

/* Rounds toward zero, as Java does. False on overflow. */
static bool change_unit(int from, int to, int64_t *number) {
    if (from > to)
        return !__builtin_mul_overflow(*number, nanoseconds_in[from] / nanoseconds_in[to], number);
    *number /= nanoseconds_in[to] / nanoseconds_in[from];
    return true;
}

static cv_status check_type(cv_type type, cv_logical logical, cv_error *err) {
    if (type == CV_STRING || type == CV_INT64 || logical == CV_DATE || logical == CV_TIME)
        return CV_OK;
    cv_fail(err, CV_ERR_DATA, "it is %s, not a string, an int64, a date, a time or a timestamp",
            cv_describe_type(type, logical));
    return type >= CV_INT8 && type <= CV_FLOAT64 ? cv_hint(err, "Cast it to int64 first.")
                                                 : CV_ERR_DATA;
}

static cv_status read_instant(const struct timestamp_converter *self, cv_value value,
                              int64_t *instant, cv_error *err) {
    if (check_type(value.type, value.logical, err) != CV_OK)
        return err->status;
    if (value.type != CV_STRING) {
        *instant = value.as.integer * (value.logical == CV_DATE ? CV_DAY_MS : 1);
        bool fits =
            value.logical != CV_PLAIN || change_unit(self->precision, MILLISECONDS, instant);
        return fits ? CV_OK : out_of_range(self, err);
    }
    const char *prefix = cv_task_prefix(self->editor.step.task);
    if (!self->format)
        return cv_fail(err, CV_ERR_DATA, "it is a string, and %sformat is not set", prefix);
    if (cv_date_format_read(self->format, cv_value_str(value), instant, err) != CV_OK)
        return cv_wrap(err, "the text does not fit %sformat \"%s\"", prefix, self->pattern.data);
    return CV_OK;
}

static cv_status compute(void *state, const struct edit *edit, const cv_schema *schema,
                         cv_value *value, cv_error *err) {
    struct timestamp_converter *self = state;
    int64_t instant = 0;
    if (read_instant(self, *value, &instant, err) != CV_OK)
        return err->status;
    switch (self->target) {
    case AS_STRING:
        cv_date_format_write(self->format, instant, step_text(&self->editor.step));
        *value = step_take_text(&self->editor.step);
        return CV_OK;
    case AS_UNIX:
        *value = cv_int64(instant);
        return change_unit(MILLISECONDS, self->precision, &value->as.integer)
                   ? CV_OK
                   : out_of_range(self, err);
    case AS_DATE:
        *value = cv_temporal(CV_DATE, cv_instant_day(instant));
        return cv_integer_fits(CV_INT32, value->as.integer) ? CV_OK : out_of_range(self, err);
    case AS_TIME:
        *value = cv_temporal(CV_TIME, cv_instant_time(instant));
        return CV_OK;
    default:
        *value = cv_temporal(CV_TIMESTAMP, instant);
        return CV_OK;
    }
}

static const cv_schema *retype(void *state, const struct edit *edit, const cv_schema *old,
                               cv_error *err) {
    const struct timestamp_converter *self = state;
    if (check_type(old->type, old->logical, err) != CV_OK)
        return NULL;
    if (self->target >= AS_DATE)
        return cv_schema_temporal(CV_DATE + self->target - AS_DATE, old->optional);
    cv_type type = self->target == AS_STRING ? CV_STRING : CV_INT64;
    return old->optional ? cv_schema_optional(type) : cv_schema_of(type);
}

static cv_status prepare(void *state, cv_error *err) {
    struct timestamp_converter *self = state;
    struct step *step = state;
    self->editor.retype = retype;
    self->editor.compute = compute;
    self->editor.keeps_optional = true;
    if (self->pattern.size == 0 && self->target == AS_STRING)
        return step_refuse(step, "format", err, "it must be set, because target.type is string");
    if (self->pattern.size > 0) {
        self->format = cv_date_format_new(step->arena, self->pattern, err);
        if (!self->format)
            return step_blame(step, "format", err);
    }
    if (self->field.size == 0)
        return CV_OK;
    struct path path;
    if (path_parse(step, "field", self->field, &path, err) != CV_OK)
        return err->status;
    return editor_add(&self->editor, &path, EDIT_CONVERT, 0, err);
}

static cv_status change(void *state, cv_record *record, const cv_datum *datum, cv_error *err) {
    struct timestamp_converter *self = state;
    if (self->field.size > 0)
        return editor_apply(&self->editor, record, datum, err);
    const cv_schema *schema = datum->schema ? retype(self, NULL, datum->schema, err) : NULL;
    cv_value value = datum->value;
    if ((datum->schema && !schema) ||
        (value.type != CV_NULL && compute(self, NULL, schema, &value, err) != CV_OK))
        return step_explain(state, cv_cstr(NULL), "target.type", err);
    step_set(state, record, schema, value);
    return CV_OK;
}

STEP_KEY_AND_VALUE(timestamp_converter, "TimestampConverter", settings, prepare, change);
