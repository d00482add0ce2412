/* instant.h - the times of items, to the nanosecond, since the server is asked for them again. */
#ifndef CONNECTORS_HTTP_INSTANT_H
#define CONNECTORS_HTTP_INSTANT_H

#include <culvert/date_format.h>
#include <culvert/zone.h>

struct instant {
    int64_t ms;
    int32_t nanos; /* Within the millisecond. */
};

/* How a server spells times. Zeroed, it reads epoch milliseconds and ISO 8601, in UTC. */
struct spelling {
    const cv_date_format *formats[2]; /* With a pattern's optional parts, and without. */
    bool zoned[2];
    const cv_zone *zone; /* Of a time that names none. */
    bool no_millis;      /* Digits alone are for the pattern. */
};

/* Takes a pattern of Java's DateTimeFormatter. The error is CONFIG. */
cv_status spelling_set_pattern(struct spelling *spelling, cv_arena *arena, cv_str pattern,
                               cv_error *err);
/* False if `text` is no time in the years 0 to 9999. */
bool instant_read(const struct spelling *spelling, cv_str text, struct instant *instant);
/* As Java's Instant.toString. */
cv_str instant_text(cv_arena *arena, struct instant instant);

static inline int instant_compare(struct instant a, struct instant b) {
    return a.ms != b.ms ? (a.ms > b.ms) - (a.ms < b.ms) : a.nanos - b.nanos;
}

#endif
