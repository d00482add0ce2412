/* zone.c - reads the system's time zone files, whose format is RFC 8536. */
#include <culvert/text.h>
#include <culvert/zone.h>

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#define FOLDER "/usr/share/zoneinfo/"
#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/_+-"
enum { HOUR = 3600, DAY = 86400, HEADER = 44, TYPE_SIZE = 6, MOST_BYTES = 1 << 20 };

/* When the clock changes each year: on a month's `week`th `weekday`, 5 being the last. */
struct change {
    int32_t month, week, weekday, time;
};

struct cv_zone {
    size_t count;
    int64_t *starts;
    int32_t *offsets; /* One more than `starts`: the first holds before them all. */
    /* After the last start, if `yearly`. */
    bool yearly;
    int32_t standard, summer;
    struct change spring, autumn;
};

/* Reads [+-]h[:mm[:ss]]. */
static int32_t take_time(const char **at) {
    int32_t sign = **at == '-' ? -1 : 1, seconds = 0;
    *at += **at == '-' || **at == '+';
    for (int32_t unit = HOUR; unit > 0 && isdigit((unsigned char)**at); unit /= 60) {
        char *end;
        seconds += unit * (int32_t)(strtol(*at, &end, 10) % 1000);
        *at = end + (*end == ':');
    }
    return sign * seconds;
}

static void skip_abbreviation(const char **at) {
    bool bracketed = **at == '<';
    *at += strcspn(*at, bracketed ? ">" : "+-0123456789,\n");
    *at += bracketed && **at;
}

static bool take_change(const char **at, struct change *change) {
    if (strncmp(*at, ",M", 2) != 0)
        return false;
    int32_t *parts[] = {&change->month, &change->week, &change->weekday};
    (*at)++;
    for (size_t i = 0; i < CV_COUNT(parts) && **at; i++) {
        (*at)++;
        *parts[i] = take_time(at) / HOUR;
    }
    change->time = 2 * HOUR;
    if (**at == '/') {
        (*at)++;
        change->time = take_time(at);
    }
    return change->month >= 1 && change->month <= 12;
}

/* POSIX's TZ, such as CET-1CEST,M3.5.0,M10.5.0/3, whose signs are the reverse of ours. */
static void read_rule(const char *at, cv_zone *zone) {
    skip_abbreviation(&at);
    zone->standard = -take_time(&at);
    skip_abbreviation(&at);
    zone->summer = *at == ',' ? zone->standard + HOUR : -take_time(&at);
    zone->yearly = take_change(&at, &zone->spring) && take_change(&at, &zone->autumn);
}

static int64_t big_endian(const char *at, size_t size) {
    uint64_t number = (signed char)at[0] < 0 ? UINT64_MAX : 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | (unsigned char)at[i];
    return (int64_t)number;
}

static size_t count_at(const char *header, size_t index) {
    return (uint32_t)big_endian(header + 20 + 4 * index, 4);
}

/* Of a header and its data, where a time takes `width` bytes; 0 unless all of it is there. */
static size_t block_size(cv_str file, size_t width) {
    if (file.size < HEADER || !cv_str_starts_with(file, "TZif"))
        return 0;
    const size_t sizes[] = {1, 1, width + 4, width + 1, TYPE_SIZE, 1};
    size_t size = HEADER;
    for (size_t i = 0; i < CV_COUNT(sizes); i++)
        size += count_at(file.data, i) * sizes[i];
    return size < file.size ? size : 0;
}

/* The first block has 32-bit times, and is skipped. `file` has a NUL after it. */
static bool read_file(cv_arena *arena, cv_str file, cv_zone *zone) {
    size_t skipped = block_size(file, 4);
    file = cv_str_of(file.data + skipped, file.size - skipped);
    size_t size = block_size(file, 8);
    if (!skipped || !size)
        return false;
    zone->count = count_at(file.data, 3);
    const char *starts = file.data + HEADER, *kinds = starts + 8 * zone->count;
    const char *types = kinds + zone->count;
    zone->starts = cv_arena_zero(arena, zone->count, sizeof *zone->starts);
    zone->offsets = cv_arena_zero(arena, zone->count + 1, sizeof *zone->offsets);
    for (size_t i = 0; i <= zone->count; i++) {
        size_t kind = i > 0 ? (unsigned char)kinds[i - 1] : 0;
        if (kind >= count_at(file.data, 4))
            return false;
        zone->offsets[i] = (int32_t)big_endian(types + TYPE_SIZE * kind, 4);
        if (i < zone->count)
            zone->starts[i] = big_endian(starts + 8 * i, 8);
    }
    read_rule(file.data + size + 1, zone);
    return true;
}

static bool read_fixed(const char *name, int32_t *offset) {
    static const char *const prefixes[] = {"UTC", "GMT", "UT", "Z"};
    const char *at = name;
    for (size_t i = 0; i < CV_COUNT(prefixes) && at == name; i++)
        at += cv_str_starts_with(cv_cstr(name), prefixes[i]) ? strlen(prefixes[i]) : 0;
    if (*at != '+' && *at != '-')
        return at > name && !*at;
    char spaced[sizeof "+hh:mm"];
    if (strlen(at) == strlen("+hhmm") && !strchr(at, ':')) {
        snprintf(spaced, sizeof spaced, "%.3s:%.2s", at, at + 3);
        at = spaced;
    }
    bool has_digit = isdigit((unsigned char)at[1]);
    *offset = take_time(&at);
    return has_digit && !*at && abs(*offset) <= 18 * HOUR;
}

const cv_zone *cv_zone_load(cv_arena *arena, cv_str name, cv_error *err) {
    cv_zone *zone = cv_arena_zero(arena, 1, sizeof *zone);
    const char *text = cv_str_format(arena, "%.*s", CV_STR_ARG(name)).data;
    zone->offsets = cv_arena_zero(arena, 1, sizeof *zone->offsets);
    if (read_fixed(text, zone->offsets))
        return zone;
    cv_buffer file = {0};
    const char *path = cv_str_format(arena, FOLDER "%s", text).data;
    bool found = strspn(text, NAME_LETTERS) == name.size &&
                 cv_buffer_read_file(&file, path, MOST_BYTES, err) == CV_OK &&
                 read_file(arena, cv_str_of(cv_buffer_cstr(&file), file.size), zone);
    cv_buffer_free(&file);
    if (found)
        return zone;
    cv_fail(err, CV_ERR_CONFIG, "there is no time zone \"%.100s\" in " FOLDER, text);
    cv_hint(err, "Give a name such as Europe/Paris, or an offset such as +01:00.");
    return NULL;
}

static int64_t local_time_of(struct change change, int32_t year) {
    int64_t first = cv_days_from_civil((cv_civil){year, change.month, 1});
    int32_t weekday = (int32_t)((first % 7 + 11) % 7); /* 1970 began on a Thursday. */
    int32_t day = 1 + (change.weekday - weekday + 7) % 7 + 7 * (change.week - 1);
    day -= cv_civil_is_valid((cv_civil){year, change.month, day}) ? 0 : 7;
    return (first + day - 1) * DAY + change.time;
}

static int32_t yearly_offset(const cv_zone *zone, int64_t instant) {
    int32_t year = cv_civil_from_days((instant + zone->standard) / DAY).year;
    int64_t spring = local_time_of(zone->spring, year) - zone->standard;
    int64_t autumn = local_time_of(zone->autumn, year) - zone->summer;
    bool summer = spring < autumn ? instant >= spring && instant < autumn
                                  : instant >= spring || instant < autumn;
    return summer ? zone->summer : zone->standard;
}

int32_t cv_zone_offset(const cv_zone *zone, int64_t instant) {
    size_t passed = 0;
    for (size_t end = zone->count; passed < end;) {
        size_t middle = passed + (end - passed) / 2;
        if (zone->starts[middle] <= instant)
            passed = middle + 1;
        else
            end = middle;
    }
    return passed == zone->count && zone->yearly ? yearly_offset(zone, instant)
                                                 : zone->offsets[passed];
}

int64_t cv_zone_instant(const cv_zone *zone, int64_t local) {
    int32_t before = cv_zone_offset(zone, local - DAY), after = cv_zone_offset(zone, local + DAY);
    bool changed = before != after && cv_zone_offset(zone, local - before) != before &&
                   cv_zone_offset(zone, local - after) == after;
    return local - (changed ? after : before);
}

bool cv_zone_is_utc(const cv_zone *zone) { return zone->count == 0 && zone->offsets[0] == 0; }
