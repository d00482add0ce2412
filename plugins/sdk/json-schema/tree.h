/* tree.h - a JSON document as it was written, which both schemas and records are read into.
 *
 * An object is a CV_MAP in the text's order. A number is CV_BYTES that hold its text, since only a
 * schema can say how much of it must be kept. */
#ifndef JSON_SCHEMA_TREE_H
#define JSON_SCHEMA_TREE_H

#include <culvert/json.h>

#define TREE_FLAGS (CV_JSON_INPUT_ORDER | CV_JSON_NUMBER_TEXT | CV_JSON_IGNORE_TRAILING)
#define TREE_NUMBER CV_BYTES

/* Exactly `digits` times ten to the `exponent`. No digit at either end is 0, so zero has none. */
struct number {
    cv_str digits;
    int64_t exponent;
    bool negative;
};

static inline cv_str tree_name(cv_value object, size_t index) {
    return cv_value_str(object.as.items[2 * index]);
}
static inline const cv_value *tree_member(cv_value object, size_t index) {
    return &object.as.items[2 * index + 1];
}

/* The member with this name if it has this type, and otherwise null. */
cv_value tree_get(cv_value object, const char *name, cv_type type);
/* The null string unless the member is a string. */
cv_str tree_text(cv_value object, const char *name);
/* False unless the member is an integer that fits. */
bool tree_integer(cv_value object, const char *name, int64_t *integer);
/* For messages: "an object", "a number". */
const char *tree_kind(cv_value tree);
/* Appends bytes that are the same just for trees that JSON Schema calls equal. */
void tree_fingerprint(cv_value tree, cv_arena *scratch, cv_buffer *out);
/* Orders by bytes, for qsort and bsearch, any structs that start with a cv_str. */
int text_order(const void *first, const void *second);

struct number number_read(cv_str text, cv_arena *arena);
/* Whether the text has neither a fraction nor an exponent. */
bool number_looks_whole(cv_str text);
int number_compare(struct number a, struct number b);
#define MAX_DIVISOR_DIGITS 18
/* `divisor` is not zero, and has at most MAX_DIVISOR_DIGITS digits. */
bool number_is_multiple(struct number number, struct number divisor);

#endif
