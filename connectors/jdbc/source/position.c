/* position.c - reads positions, and stores them as Java does. */
#include "connectors/jdbc/source/position.h"

bool position_equal(const struct position *a, const struct position *b) {
    return a->has_id == b->has_id && a->has_time == b->has_time && a->id == b->id &&
           moment_equal(a->time, b->time);
}

cv_status position_read(cv_value time, cv_value id, struct position *position, cv_error *err) {
    *position = (struct position){.has_id = id.type != CV_NULL, .has_time = time.type != CV_NULL};
    if (time.type == CV_INT64)
        position->time = moment_of(time.as.integer, MILLIS);
    else if (position->has_time && !moment_read(time, &position->time, &position->local))
        return cv_fail(err, CV_ERR_CONFIG, "the timestamp column holds a value that is no time");
    if (id.type == CV_INT64)
        position->id = id.as.integer;
    else if (position->has_id &&
             (id.type != CV_STRING || !cv_str_to_int64(cv_value_str(id), &position->id)))
        return cv_fail(err, CV_ERR_CONFIG,
                       "the incrementing column holds a value that is no integer of 64 bits");
    return CV_OK;
}

static bool get(cv_value offset, const char *name, bool *found, int64_t *number) {
    const cv_value *member = cv_map_get(offset, cv_cstr(name));
    *found = member && member->type != CV_NULL;
    *number = *found ? member->as.integer : 0;
    return !*found || (member->type >= CV_INT8 && member->type <= CV_INT64);
}

cv_status position_from_offset(cv_value offset, struct position *position, cv_error *err) {
    int64_t millis, nanos;
    bool has_nanos;
    *position = (struct position){0};
    if (!get(offset, "incrementing", &position->has_id, &position->id) ||
        !get(offset, "timestamp", &position->has_time, &millis) ||
        !get(offset, "timestamp_nanos", &has_nanos, &nanos) || nanos < 0 || nanos >= NANOS ||
        (offset.size > 0 && !position->has_id && !position->has_time)) {
        cv_fail(err, CV_ERR_CONFIG, "the offset is malformed");
        return cv_hint(err, "It takes the whole numbers \"incrementing\", \"timestamp\" in "
                            "milliseconds, and \"timestamp_nanos\" below 1000000000.");
    }
    position->time = moment_of(millis, MILLIS);
    if (has_nanos)
        position->time.nanos = (int32_t)nanos;
    return CV_OK;
}

/* A local time that the zone skips would come back later than it is, and pass over rows. */
static struct moment instant_not_after(const cv_zone *zone, struct moment local) {
    struct moment at = moment_from_local(zone, local);
    at.seconds -= moment_to_local(zone, at).seconds - local.seconds;
    return at;
}

cv_value position_to_offset(const struct position *position, const cv_zone *zone, cv_arena *arena) {
    cv_value *pairs = cv_values_new(arena, 6), *end = pairs;
    if (position->has_id) {
        *end++ = cv_string(cv_cstr("incrementing"));
        *end++ = cv_int64(position->id);
    }
    if (position->has_time) {
        struct moment at =
            position->local ? instant_not_after(zone, position->time) : position->time;
        int64_t millis;
        moment_ticks(at, MILLIS, &millis);
        *end++ = cv_string(cv_cstr("timestamp"));
        *end++ = cv_int64(millis);
        *end++ = cv_string(cv_cstr("timestamp_nanos"));
        *end++ = cv_int64(at.nanos);
    }
    return cv_container(CV_MAP, pairs, (size_t)(end - pairs) / 2);
}
