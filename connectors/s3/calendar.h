/* calendar.h - times in a zone: Joda's patterns for folders, and the schedule.
 * An instant is in milliseconds since 1970, and at most MAX_INSTANT away from then. */
#ifndef CONNECTORS_S3_CALENDAR_H
#define CONNECTORS_S3_CALENDAR_H

#include <culvert/zone.h>

#define MAX_INSTANT (INT64_MAX / 4)

struct pattern;

/* Lives in `arena`, and borrows `text`. NULL with a CONFIG error. */
const struct pattern *pattern_new(cv_arena *arena, cv_str text, cv_error *err);
/* Whether it writes words, which would depend on the language. */
bool pattern_has_names(const struct pattern *pattern);
/* Appends a time on the zone's clock, in milliseconds. One that the clock skips is moved on. */
void pattern_write(const struct pattern *pattern, const cv_zone *zone, int64_t local,
                   cv_buffer *out);

/* The time on the zone's clock, rounded down to a multiple of `span`. */
int64_t calendar_floor(const cv_zone *zone, int64_t instant, int64_t span);
/* The first multiple of `period`, counted from the zone's midnight, after `instant`. Each midnight
 * is one. */
int64_t calendar_next(const cv_zone *zone, int64_t instant, int64_t period);

#endif
