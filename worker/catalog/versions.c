/* versions.c - compares versions. */
#include "worker/catalog/versions.h"

#include <sys/param.h>

/* The next part between dots and hyphens; "0" after the last. */
static cv_str next_part(cv_str *rest) {
    if (rest->size == 0)
        return cv_cstr("0");
    size_t size = 0;
    while (size < rest->size && rest->data[size] != '.' && rest->data[size] != '-')
        size++;
    cv_str part = cv_str_of(rest->data, size);
    size_t used = MIN(size + 1, rest->size);
    *rest = cv_str_of(rest->data + used, rest->size - used);
    return part;
}

static int compare_parts(cv_str a, cv_str b) {
    int64_t x, y;
    bool a_number = cv_str_to_int64(a, &x), b_number = cv_str_to_int64(b, &y);
    if (a_number && b_number)
        return (x > y) - (x < y);
    if (a_number || b_number)
        return a_number ? 1 : -1;
    int order = memcmp(a.data, b.data, MIN(a.size, b.size));
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

int version_compare(cv_str a, cv_str b) {
    int order = 0;
    while (order == 0 && (a.size > 0 || b.size > 0))
        order = compare_parts(next_part(&a), next_part(&b));
    return order;
}

/* `range` includes its brackets. */
static bool lies_in(cv_str range, cv_str version) {
    cv_str high = cv_str_of(range.data + 1, range.size - 2), low;
    cv_str_split(&high, ',', &low);
    low = cv_str_trim(low);
    if (!high.data)
        return version_compare(version, low) == 0;
    high = cv_str_trim(high);
    int above = low.size ? version_compare(version, low) : 1;
    int below = high.size ? version_compare(high, version) : 1;
    return above >= (range.data[0] == '(') && below >= (range.data[range.size - 1] == ')');
}

cv_status version_matches(const char *wanted, const char *version, bool *matches, cv_error *err) {
    const char *at = wanted + strspn(wanted, " ");
    if (*at != '[' && *at != '(') {
        *matches = version_compare(cv_str_trim(cv_cstr(at)), cv_cstr(version)) == 0;
        return CV_OK;
    }
    *matches = false;
    while (*at) {
        const char *end = strpbrk(at, "])");
        if (!end || (*at != '[' && *at != '(')) {
            cv_fail(err, CV_ERR_CONFIG, "Invalid version range \"%s\"", wanted);
            return cv_hint(err, "Give one version, such as 4.3.1, or a range, such as [4.0,5.0).");
        }
        *matches |= lies_in(cv_str_of(at, (size_t)(end - at) + 1), cv_cstr(version));
        at = end + 1 + strspn(end + 1, ", ");
    }
    return CV_OK;
}
