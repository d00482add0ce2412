/* tree.c - looking into trees, and exact arithmetic on their numbers. */
#include "tree.h"

#include <culvert/text.h>
#include <stdlib.h>

/* Far beyond any number's digits, and far from overflow. */
#define MAX_EXPONENT ((int64_t)1 << 56)

cv_value tree_get(cv_value object, const char *name, cv_type type) {
    const cv_value *member = cv_map_get(object, cv_cstr(name));
    return member && member->type == type ? *member : cv_null();
}

cv_str tree_text(cv_value object, const char *name) {
    return cv_value_str(tree_get(object, name, CV_STRING));
}

bool tree_integer(cv_value object, const char *name, int64_t *integer) {
    cv_value number = tree_get(object, name, TREE_NUMBER);
    return number.type != CV_NULL && cv_str_to_int64(cv_value_str(number), integer);
}

const char *tree_kind(cv_value tree) {
    static const char *const kinds[] = {
        [CV_NULL] = "null",         [CV_BOOLEAN] = "a boolean", [CV_STRING] = "a string",
        [TREE_NUMBER] = "a number", [CV_ARRAY] = "an array",    [CV_MAP] = "an object"};
    return kinds[tree.type];
}

int text_order(const void *first, const void *second) {
    const cv_str *a = first, *b = second;
    size_t shared = a->size < b->size ? a->size : b->size;
    int order = shared ? memcmp(a->data, b->data, shared) : 0;
    return order ? order : (a->size > b->size) - (a->size < b->size);
}

static int member_order(const void *first, const void *second) {
    cv_str a = cv_value_str(*(const cv_value *)first), b = cv_value_str(*(const cv_value *)second);
    return text_order(&a, &b);
}

void tree_fingerprint(cv_value tree, cv_arena *scratch, cv_buffer *out) {
    cv_buffer_add_byte(out, (char)('a' + tree.type));
    if (tree.type == TREE_NUMBER) {
        struct number number = number_read(cv_value_str(tree), scratch);
        cv_buffer_add(out, number.digits);
        cv_buffer_add_byte(out, number.negative ? '-' : '+');
        cv_write_int64(out, number.exponent);
        return;
    }
    cv_write_int64(out, tree.type == CV_BOOLEAN ? tree.as.integer : tree.size);
    cv_buffer_add_byte(out, ':');
    if (tree.type == CV_STRING)
        cv_buffer_add(out, cv_value_str(tree));
    size_t count = tree.type == CV_MAP     ? 2 * (size_t)tree.size
                   : tree.type == CV_ARRAY ? tree.size
                                           : 0;
    if (tree.type == CV_MAP && tree.size > 1) {
        cv_value *sorted = cv_values_new(scratch, count);
        memcpy(sorted, tree.as.items, count * sizeof *sorted);
        qsort(sorted, tree.size, 2 * sizeof *sorted, member_order);
        tree.as.items = sorted;
    }
    for (size_t i = 0; i < count; i++)
        tree_fingerprint(tree.as.items[i], scratch, out);
}

static int64_t read_exponent(const char *at, const char *end) {
    int64_t exponent = 0;
    for (const char *digit = at; digit < end; digit++)
        if (*digit >= '0' && exponent < MAX_EXPONENT)
            exponent = exponent * 10 + (*digit - '0');
    return *at == '-' ? -exponent : exponent;
}

struct number number_read(cv_str text, cv_arena *arena) {
    const char *at = text.data, *end = at + text.size;
    char *digits = cv_arena_alloc(arena, text.size);
    size_t count = 0;
    int64_t exponent = 0;
    for (bool fraction = false; at < end && (*at | 0x20) != 'e'; at++) {
        exponent -= fraction;
        fraction = fraction || *at == '.';
        if (*at > '0' || (*at == '0' && count > 0))
            digits[count++] = *at;
    }
    if (count == 0)
        return (struct number){{digits, 0}, 0, false};
    if (at < end)
        exponent += read_exponent(at + 1, end);
    for (; count > 1 && digits[count - 1] == '0'; count--)
        exponent++;
    return (struct number){{digits, count}, exponent, text.data[0] == '-'};
}

bool number_looks_whole(cv_str text) {
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '.' || text.data[i] > '9')
            return false;
    return true;
}

static int sign_of(struct number number) { return number.negative ? -1 : number.digits.size > 0; }

int number_compare(struct number a, struct number b) {
    if (sign_of(a) != sign_of(b))
        return sign_of(a) - sign_of(b);
    int64_t lead = (int64_t)a.digits.size + a.exponent - (int64_t)b.digits.size - b.exponent;
    int order = lead ? (lead > 0) - (lead < 0) : text_order(&a.digits, &b.digits);
    return a.negative ? -order : order;
}

bool number_is_multiple(struct number number, struct number divisor) {
    int64_t modulus, zeros = number.exponent - divisor.exponent;
    if (number.digits.size == 0)
        return true;
    if (zeros < 0 || !cv_str_to_int64(divisor.digits, &modulus))
        return false;
    uint64_t rest = 0;
    for (size_t i = 0; i < number.digits.size; i++)
        rest = (rest * 10 + (uint64_t)(number.digits.data[i] - '0')) % (uint64_t)modulus;
    /* Zeros bring only twos and fives, and the modulus has fewer than 64 of either. */
    for (int64_t i = 0; i < zeros && i < 64; i++)
        rest = rest * 10 % (uint64_t)modulus;
    return rest == 0;
}
