/* date_format.h - instants as text, by the patterns of Java's SimpleDateFormat.
 *
 * Text is written in UTC and in English, weeks start on Sunday, and days before 15 October 1582 are
 * Julian, all as in Java. Unlike Java, reading is strict, and an S that follows the seconds, a dot
 * or a comma is a fraction of a second. A format is immutable, so threads may share one. */
#ifndef CULVERT_DATE_FORMAT_H
#define CULVERT_DATE_FORMAT_H

#include <culvert/memory.h>

#define CV_DAY_MS INT64_C(86400000)

typedef struct cv_date_format cv_date_format;

/* Lives in `arena`. NULL with a CONFIG error that names the mistake. */
CV_API const cv_date_format *cv_date_format_new(cv_arena *arena, cv_str pattern, cv_error *err);
/* Appends an instant, given in milliseconds since 1970. */
CV_API void cv_date_format_write(const cv_date_format *format, int64_t instant, cv_buffer *out);
/* Reads all of `text`, in UTC unless it names a zone. What the pattern leaves out is taken from
 * 1970-01-01 00:00, and digits below a millisecond are dropped. A day that does not exist, or
 * parts that disagree, are a DATA error, which does not quote the text. */
CV_API cv_status cv_date_format_read(const cv_date_format *format, cv_str text, int64_t *instant,
                                     cv_error *err);
/* Whether the pattern has a zone, so that what it reads is not a local time. */
CV_API bool cv_date_format_has_zone(const cv_date_format *format);

/* The day since 1970 in which an instant falls, and the milliseconds since its midnight. */
static inline int64_t cv_instant_day(int64_t instant) {
    return instant / CV_DAY_MS - (instant % CV_DAY_MS < 0);
}
static inline int64_t cv_instant_time(int64_t instant) {
    return (instant % CV_DAY_MS + CV_DAY_MS) % CV_DAY_MS;
}

#endif
