/* text.h - values as text, spelt as Java spells them. Dates are in UTC. Writers append. */
#ifndef CULVERT_TEXT_H
#define CULVERT_TEXT_H

#include <culvert/schema.h>

CV_API void cv_write_int64(cv_buffer *out, int64_t integer);
/* The shortest digits that read back, laid out as Double.toString and Float.toString do. */
CV_API void cv_write_float64(cv_buffer *out, double real);
CV_API void cv_write_float32(cv_buffer *out, float real);
/* As BigDecimal.toString: 1.50, 1E-8, 1E+2. */
CV_API void cv_write_decimal(cv_buffer *out, cv_value decimal);
CV_API void cv_write_base64(cv_buffer *out, cv_str bytes);

/* Reads padded base64. False when it is malformed. */
CV_API bool cv_read_base64(cv_arena *arena, cv_str text, cv_str *bytes);
/* Reads what `new BigDecimal(text)` reads, keeping its scale. False when it is malformed, has more
 * than CV_MAX_DECIMAL_DIGITS digits, or its scale does not fit. */
#define CV_MAX_DECIMAL_DIGITS 150000
CV_API bool cv_read_decimal(cv_arena *arena, cv_str text, cv_value *decimal);
/* The same number with another scale. False when digits would be lost. */
CV_API bool cv_decimal_rescale(cv_arena *arena, cv_value decimal, int16_t scale, cv_value *out);

/* A day of the proleptic Gregorian calendar. Frozen. */
typedef struct cv_civil {
    int32_t year, month, day; /* January is 1. */
} cv_civil;
CV_API cv_civil cv_civil_from_days(int64_t days);
CV_API int64_t cv_days_from_civil(cv_civil date);
CV_API bool cv_civil_is_valid(cv_civil date);
/* The same as java.util.Date counts: in the Julian calendar before 15 October 1582. The year 0 is
 * 1 BC in both. A date that does not exist rolls over. */
CV_API cv_civil cv_legacy_from_days(int64_t days);
CV_API int64_t cv_days_from_legacy(cv_civil date);

enum {
    CV_ISO_ZONED = 1 << 0, /* It names its zone; otherwise it is taken as UTC. */
    CV_ISO_FINER = 1 << 1, /* It has digits below a millisecond, which are dropped. */
};
/* Reads ISO 8601 as a CV_DATE, CV_TIME or CV_TIMESTAMP. False if it is not one. */
CV_API bool cv_read_iso(cv_str text, cv_logical logical, int64_t *number, uint32_t *found);

enum {
    CV_SCRUB_DOTTED = 1 << 0,     /* Each part between dots is a name. */
    CV_SCRUB_UNDERSCORE = 1 << 1, /* A leading _ gets an x before it, as a leading digit does. */
};
/* Leaves only letters, digits and _, as the converters' scrub.invalid.names does. */
CV_API cv_str cv_scrub_name(cv_arena *arena, cv_str name, uint32_t flags);
/* The same as Debezium's name adjustment modes do it. A `dotted` name keeps its dots. */
enum { CV_ADJUST_NONE, CV_ADJUST_AVRO, CV_ADJUST_AVRO_UNICODE };
#define CV_ADJUST_CHOICES CV_CHOICES("none", "avro", "avro_unicode")
CV_API cv_str cv_adjust_name(cv_arena *arena, cv_str name, int32_t mode, bool dotted);

/* Java's toString, as StringConverter and the file sink write it: Struct{a=1,b=x}, {a=1, b=2},
 * [1, 2], null. Bytes, for which Java prints an object id, are written as base64. */
CV_API void cv_write_text(cv_buffer *out, const cv_schema *schema, cv_value value);

/* Connect's header notation (Values.convertToString), which is close to JSON. */
CV_API void cv_write_literal(cv_buffer *out, const cv_schema *schema, cv_value value);
/* Guesses the type of header text (Values.parseString), but only where cv_write_literal gives the
 * same bytes back. Any other text stays a string. `arena` holds the schema, which may be NULL. */
CV_API cv_value cv_read_literal(cv_arena *arena, cv_str text, const cv_schema **schema);

#endif
