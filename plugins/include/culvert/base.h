/* base.h - statuses, errors and borrowed strings: what every other header needs. */
#ifndef CULVERT_BASE_H
#define CULVERT_BASE_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
#define CV_API extern "C" __attribute__((visibility("default")))
#else
#define CV_API __attribute__((visibility("default")))
#endif
#define CV_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define CV_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* The Kafka Connect release that Culvert is compatible with. */
#define CV_KAFKA_VERSION "4.3.1"
/* The Debezium release whose events it sends. */
#define CV_DEBEZIUM_VERSION "3.7.1.Final"
#define CV_VERSION "0.1.0"

typedef int32_t cv_status;
enum {
    CV_OK = 0,
    CV_ERR_CONFIG = 1, /* A setting is wrong. The task stays FAILED. */
    CV_ERR_DATA = 2,   /* The data is wrong, and trying again cannot help. */
    CV_ERR_RETRY = 3,  /* An outage. The call is repeated, or the task restarted; never skipped. */
    CV_ERR_FATAL = 4,  /* Anything else. The task stays FAILED. */
};

/* Owned by the caller, and meaningful only after a failure. Longer texts are cut. The message names
 * the object and the cause; the hint is a sentence with the remedy. Neither holds secrets or record
 * contents. Frozen. */
typedef struct cv_error {
    cv_status status;
    char message[1020];
    char hint[512];
} cv_error;

/* Fills `err`, clears its hint and returns `status`. Arguments may point into `err`. */
CV_API cv_status cv_fail(cv_error *err, cv_status status, const char *format, ...) CV_PRINTF(3, 4);
/* Sets the remedy. Returns the error's status. */
CV_API cv_status cv_hint(cv_error *err, const char *format, ...) CV_PRINTF(2, 3);
/* Puts "<context>: " before the message. Returns the error's status. */
CV_API cv_status cv_wrap(cv_error *err, const char *format, ...) CV_PRINTF(2, 3);

/* Borrowed bytes, not NUL-terminated. A NULL `data` is null, which differs from empty. Frozen. */
typedef struct cv_str {
    const char *data;
    size_t size;
} cv_str;

/* Borrowed strings. Frozen. */
typedef struct cv_list {
    const cv_str *items;
    size_t count;
} cv_list;

/* The two arguments that "%.*s" takes. */
#define CV_STR_ARG(str) (int)(str).size, (str).data ? (str).data : ""

static inline cv_str cv_str_of(const void *data, size_t size) {
    cv_str str = {(const char *)data, size};
    return str;
}
/* NULL gives the null string. */
static inline cv_str cv_cstr(const char *text) { return cv_str_of(text, text ? strlen(text) : 0); }
/* Compares bytes alone, so null equals empty. */
static inline bool cv_str_equal(cv_str a, cv_str b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}
/* The same, and without a call for up to 16 bytes: for names that every record has. */
static inline bool cv_name_equal(cv_str a, cv_str b) {
    size_t size = a.size;
    if (size != b.size || size > 16)
        return cv_str_equal(a, b);
    if (size >= 8)
        return !memcmp(a.data, b.data, 8) && !memcmp(a.data + size - 8, b.data + size - 8, 8);
    if (size >= 4)
        return !memcmp(a.data, b.data, 4) && !memcmp(a.data + size - 4, b.data + size - 4, 4);
    return size == 0 || (a.data[0] == b.data[0] && a.data[size / 2] == b.data[size / 2] &&
                         a.data[size - 1] == b.data[size - 1]);
}
static inline bool cv_str_is(cv_str str, const char *text) {
    return cv_str_equal(str, cv_cstr(text));
}

CV_API bool cv_str_starts_with(cv_str str, const char *prefix);
CV_API bool cv_str_ends_with(cv_str str, const char *suffix);
/* Drops spaces and control characters from both ends, as Java's trim does. */
CV_API cv_str cv_str_trim(cv_str str);
/* Moves the text before the next `separator` from `rest` to `part`. After the last part `rest` is
 * null, and the next call returns false. */
CV_API bool cv_str_split(cv_str *rest, char separator, cv_str *part);
/* A fast hash for tables in memory. It may change between releases. */
CV_API uint64_t cv_str_hash(cv_str str);
/* Reads a whole decimal integer with an optional sign. False for other text and on overflow. */
CV_API bool cv_str_to_int64(cv_str str, int64_t *out);
CV_API bool cv_str_is_utf8(cv_str str);
/* Most strings in records are short and ASCII: ask this first, which needs no call. */
static inline bool cv_str_is_ascii(cv_str text) {
    uint64_t all = 0, word;
    if (text.size < sizeof word) {
        for (size_t i = 0; i < text.size; i++)
            all |= (uint8_t)text.data[i];
        return all < 0x80;
    }
    for (size_t i = 0; i < text.size - sizeof word; i += sizeof word) {
        memcpy(&word, text.data + i, sizeof word);
        all |= word;
    }
    memcpy(&word, text.data + text.size - sizeof word, sizeof word);
    return ((all | word) & 0x8080808080808080) == 0;
}
/* Whether Kafka accepts this topic name. */
CV_API bool cv_topic_is_valid(cv_str topic);

#endif
