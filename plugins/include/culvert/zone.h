/* zone.h - time zones, from the system's database. A zone is immutable, so threads may share one.
 * Times are seconds since 1970; a local one counts as if the zone's clock were UTC. */
#ifndef CULVERT_ZONE_H
#define CULVERT_ZONE_H

#include <culvert/memory.h>

typedef struct cv_zone cv_zone;

/* Takes what Java's ZoneId does: Europe/Paris, UTC, +01:00, GMT-5. It lives in `arena`. NULL with
 * a CONFIG error. */
CV_API const cv_zone *cv_zone_load(cv_arena *arena, cv_str name, cv_error *err);
/* How many seconds the zone's clock is ahead of UTC at an instant. */
CV_API int32_t cv_zone_offset(const cv_zone *zone, int64_t instant);
/* The instant of a local time. As in java.time, one that comes twice gives the earlier, and one
 * that the clock skips is moved on by the length of the gap. */
CV_API int64_t cv_zone_instant(const cv_zone *zone, int64_t local);
CV_API bool cv_zone_is_utc(const cv_zone *zone);

#endif
