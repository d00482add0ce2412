/* moment.h - points in time, finer and further apart than 64 bits can count, and their text. */
#ifndef CONNECTORS_JDBC_MOMENT_H
#define CONNECTORS_JDBC_MOMENT_H

#include <culvert/text.h>
#include <culvert/zone.h>

#define DAY_SECONDS 86400
#define MILLIS 1000
#define MICROS 1000000
#define NANOS 1000000000
/* The seconds that PostgreSQL's Java driver gives for infinity and -infinity. */
#define LAST_SECOND INT64_C(9223372036825200)
#define FIRST_SECOND INT64_C(-9223372036832400)

struct moment {
    int64_t seconds; /* Since 1970. */
    int32_t nanos;   /* After those, so never negative. */
};

/* How the database's dates and times relate to instants. */
struct calendar {
    const cv_zone *zone;
    bool legacy;       /* Days before October 1582 are Julian. */
    bool shifts_dates; /* A date is the zone's day at its midnight in UTC. */
};

static inline bool moment_is_finite(struct moment at) {
    return at.seconds > FIRST_SECOND && at.seconds < LAST_SECOND;
}
static inline bool moment_equal(struct moment a, struct moment b) {
    return a.seconds == b.seconds && a.nanos == b.nanos;
}

/* `per_second` is 1, MILLIS, MICROS or NANOS. */
struct moment moment_of(int64_t ticks, int32_t per_second);
/* Reads a whole number of ticks, which may need more than 64 bits. */
bool moment_read_ticks(cv_str text, int32_t per_second, struct moment *at);
/* Rounds down. False if it does not fit. */
bool moment_ticks(struct moment at, int32_t per_second, int64_t *ticks);
int64_t moment_day(struct moment at);

/* Reads PostgreSQL's text, ISO 8601, an integer of milliseconds or a real Julian day. Text that
 * names no zone is `local`, and counts as if it were in UTC. */
bool moment_read(cv_value cell, struct moment *at, bool *local);
/* From a local time in the zone to its instant, and back. */
struct moment moment_from_local(const cv_zone *zone, struct moment local);
struct moment moment_to_local(const cv_zone *zone, struct moment at);

void write_ticks(cv_buffer *out, struct moment at, int32_t per_second);
/* As 2024-03-01T09:30:00.000000, with six or nine digits. False outside the years 1 to 9999. */
bool write_iso(cv_buffer *out, struct moment local, int32_t per_second);

/* These append PostgreSQL's input. Times and timestamps are local, and end with their offset. A
 * timestamp is in UTC if the calendar has no zone. */
void write_date(cv_buffer *out, const struct calendar *calendar, int64_t days);
void write_time(cv_buffer *out, const struct calendar *calendar, struct moment at);
void write_timestamp(cv_buffer *out, const struct calendar *calendar, struct moment at);

#endif
