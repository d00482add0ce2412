/* format.c - the values of "format" that drafts 4 to 7 check. */
#include "rule.h"

#include <arpa/inet.h>
#include <culvert/text.h>

#define DATE "\\d{4}-\\d\\d-\\d\\d"
#define TIME                                                                                       \
    "([01]\\d|2[0-3]):[0-5]\\d:([0-5]\\d|60)(\\.\\d++)?([Zz]|[+-]([01]\\d|2[0-3]):[0-5]\\d)"
#define LABEL "[\\p{Alnum}]([\\p{Alnum}-]{0,61}[\\p{Alnum}])?"
#define URI_TEXT "([^\\x00-\\x20\"<>\\\\^`{|}%\\x7F]++|%\\p{XDigit}{2})*+"
#define POINTER "(/([^~/]++|~[01])*+)*+"

struct format {
    const char *name, *pattern;
    bool (*check)(cv_str text); /* Of text that matches the pattern. */
    cv_regex *regex;
};

static bool starts_with_real_day(cv_str text) {
    int64_t year = 0, month = 0, day = 0;
    cv_str_to_int64(cv_str_of(text.data, 4), &year);
    cv_str_to_int64(cv_str_of(text.data + 5, 2), &month);
    cv_str_to_int64(cv_str_of(text.data + 8, 2), &day);
    return cv_civil_is_valid((cv_civil){(int32_t)year, (int32_t)month, (int32_t)day});
}

static bool is_address(cv_str text) {
    char copy[INET6_ADDRSTRLEN] = {0};
    struct in6_addr address;
    memcpy(copy, text.data, text.size);
    return inet_pton(strchr(copy, ':') ? AF_INET6 : AF_INET, copy, &address) == 1;
}

static bool is_regex(cv_str text) {
    cv_error unused;
    cv_regex *regex = cv_regex_new(text, &unused);
    bool valid = regex != NULL;
    cv_regex_free(regex);
    return valid;
}

static const struct format formats[] = {
    {"date", DATE, .check = starts_with_real_day},
    {"date-time", DATE "[Tt]" TIME, .check = starts_with_real_day},
    {"time", .pattern = TIME},
    {"email", .pattern = "(\"[^\"]*+\"|[^\\s@\"]++)@[^\\s@]++"},
    {"hostname", .pattern = "(?=.{1,253}$)" LABEL "(\\." LABEL ")*\\.?"},
    {"ipv4", "[\\d.]{7,15}", .check = is_address},
    {"ipv6", "(?=.*:)[\\p{XDigit}:.]{2,45}", .check = is_address},
    {"uri", .pattern = "\\p{Alpha}[\\p{Alnum}+.-]*+:" URI_TEXT},
    {"uri-reference", .pattern = URI_TEXT},
    {"json-pointer", .pattern = POINTER},
    {"relative-json-pointer", .pattern = "(0|[1-9]\\d*+)(#|" POINTER ")"},
    {"regex", "(?s).*+", .check = is_regex},
};

static void release(void *format) { cv_regex_free(((struct format *)format)->regex); }

const struct format *format_find(cv_str name, cv_arena *arena) {
    for (size_t i = 0; i < CV_COUNT(formats); i++) {
        if (!cv_str_is(name, formats[i].name))
            continue;
        cv_error unused;
        struct format *format = cv_arena_alloc(arena, sizeof *format);
        *format = formats[i];
        format->regex = cv_regex_new(cv_cstr(format->pattern), &unused);
        cv_arena_defer(arena, release, format);
        return format;
    }
    return NULL;
}

bool format_allows(const struct format *format, cv_str text) {
    cv_error unused;
    bool matches;
    return cv_regex_matches(format->regex, text, &matches, &unused) == CV_OK && matches &&
           (!format->check || format->check(text));
}
