/* regex.c - regular expressions, on PCRE2. */
#include "plugins/sdk/core/digits.h"
#include "plugins/sdk/core/regex_syntax.h"

#include <culvert/regex.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

#define MAX_STEPS 2000000
#define MAX_HEAP_KIB (64 * 1024)
#define MAX_NAME_SIZE 128 /* PCRE2's own limit. */

struct cv_regex {
    pcre2_code *code;
    pcre2_match_context *limits;
    pcre2_match_data *match;
};

static void explain(cv_str pattern, int code, size_t offset, cv_error *err) {
    PCRE2_UCHAR cause[256];
    pcre2_get_error_message(code, cause, sizeof cause);
    cv_buffer translated = {0};
    size_t index = regex_translate(pattern, offset > 0 ? offset - 1 : 0, &translated);
    cv_buffer_free(&translated);
    cv_fail(err, CV_ERR_CONFIG, "invalid regular expression: %s near index %zu",
            (const char *)cause, index);
}

cv_regex *cv_regex_new(cv_str pattern, cv_error *err) {
    cv_buffer translated = {0};
    regex_translate(pattern, SIZE_MAX, &translated);
    pcre2_compile_context *context = pcre2_compile_context_create(NULL);
    pcre2_set_newline(context, PCRE2_NEWLINE_ANY);
    int fault;
    size_t offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)cv_buffer_str(&translated).data, translated.size,
                                     PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C |
                                         PCRE2_ALT_EXTENDED_CLASS,
                                     &fault, &offset, context);
    pcre2_compile_context_free(context);
    cv_buffer_free(&translated);
    if (!code) {
        explain(pattern, fault, offset, err);
        return NULL;
    }
    cv_regex *regex = cv_alloc(1, sizeof *regex);
    *regex = (cv_regex){code, pcre2_match_context_create(NULL),
                        pcre2_match_data_create_from_pattern(code, NULL)};
    pcre2_set_match_limit(regex->limits, MAX_STEPS);
    pcre2_set_heap_limit(regex->limits, MAX_HEAP_KIB);
    return regex;
}

void cv_regex_free(cv_regex *regex) {
    if (!regex)
        return;
    pcre2_match_data_free(regex->match);
    pcre2_match_context_free(regex->limits);
    pcre2_code_free(regex->code);
    free(regex);
}

static cv_status run(cv_regex *regex, cv_str text, uint32_t options, bool *found, cv_error *err) {
    int result = pcre2_match(regex->code, (PCRE2_SPTR)(text.data ? text.data : ""), text.size, 0,
                             options, regex->match, regex->limits);
    *found = result >= 0;
    if (*found || result == PCRE2_ERROR_NOMATCH)
        return CV_OK;
    PCRE2_UCHAR cause[256];
    pcre2_get_error_message(result, cause, sizeof cause);
    cv_fail(err, CV_ERR_DATA, "a regular expression gave up on a text of %zu bytes: %s", text.size,
            (const char *)cause);
    return cv_hint(err, "Simplify the pattern. Nested repeats such as (a+)+ are the usual cause.");
}

cv_status cv_regex_matches(cv_regex *regex, cv_str text, bool *matches, cv_error *err) {
    cv_status status = run(regex, text, PCRE2_ANCHORED | PCRE2_ENDANCHORED, matches, err);
    /* Bytes that are not UTF-8 split the text, and the anchors hold for each piece. */
    const size_t *spans = pcre2_get_ovector_pointer(regex->match);
    *matches = *matches && spans[0] == 0 && spans[1] == text.size;
    return status;
}

cv_status cv_regex_find(cv_regex *regex, cv_str text, bool *found, cv_error *err) {
    return run(regex, text, 0, found, err);
}

/* Reads what follows a $ at `*at`. Digits are taken for as long as they name a group. */
static cv_status read_group(cv_regex *regex, cv_str replacement, size_t *at, size_t *group,
                            cv_error *err) {
    const char *start = replacement.data + *at;
    size_t left = replacement.size - *at, count = pcre2_get_ovector_count(regex->match), size = 1;
    const char *close = left > 0 && *start == '{' ? memchr(start, '}', left) : NULL;
    if (close && close - start <= MAX_NAME_SIZE) {
        char name[MAX_NAME_SIZE] = "";
        size += (size_t)(close - start);
        memcpy(name, start + 1, size - 2);
        *group = (size_t)pcre2_substring_number_from_name(regex->code, (PCRE2_SPTR)name);
    } else if (left > 0 && is_digit(*start)) {
        *group = (size_t)*start - '0';
        while (size < left && is_digit(start[size]) && *group * 10 + start[size] - '0' < count)
            *group = *group * 10 + start[size++] - '0';
    } else {
        cv_fail(err, CV_ERR_CONFIG, "the replacement has a $ without a group after it");
        return cv_hint(err, "Write $1 or ${name} for a group, and \\$ for a dollar sign.");
    }
    *at += size;
    if (*group < count)
        return CV_OK;
    return cv_fail(err, CV_ERR_CONFIG,
                   "the replacement uses $%.*s, but the pattern has no such group", (int)size,
                   start);
}

/* Without `spans`, every group is empty. */
static cv_status expand(cv_regex *regex, cv_str text, const size_t *spans, cv_str replacement,
                        cv_buffer *out, cv_error *err) {
    for (size_t at = 0, group = 0; at < replacement.size;) {
        char c = replacement.data[at++];
        if (c == '\\' && at == replacement.size)
            return cv_fail(err, CV_ERR_CONFIG, "the replacement ends with a lone backslash");
        if (c != '$')
            cv_buffer_add_byte(out, c == '\\' ? replacement.data[at++] : c);
        else if (read_group(regex, replacement, &at, &group, err) != CV_OK)
            return CV_ERR_CONFIG;
        else if (spans && spans[2 * group] < spans[2 * group + 1])
            cv_buffer_add(out, cv_str_of(text.data + spans[2 * group],
                                         spans[2 * group + 1] - spans[2 * group]));
    }
    return CV_OK;
}

cv_status cv_regex_replace_first(cv_regex *regex, cv_str text, cv_str replacement, cv_buffer *out,
                                 cv_error *err) {
    if (!text.data)
        text = cv_cstr("");
    bool found;
    cv_status status = run(regex, text, 0, &found, err);
    if (status != CV_OK)
        return status;
    const size_t *spans = found ? pcre2_get_ovector_pointer(regex->match) : NULL;
    size_t start = out->size, end = found ? spans[1] : 0;
    cv_buffer_add(out, cv_str_of(text.data, found ? spans[0] : 0));
    /* Expanded even without a match, so that a faulty replacement shows before any record does. */
    status = expand(regex, text, spans, replacement, out, err);
    if (status != CV_OK || !found)
        out->size = start;
    if (status == CV_OK && end < text.size)
        cv_buffer_add(out, cv_str_of(text.data + end, text.size - end));
    return status;
}
