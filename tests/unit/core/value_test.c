/* value_test.c - copying and comparing values, and maps. The integration tests compare the order of
 * maps with Java's own. */
#include "tests/unit/support/test.h"

#include <culvert/value.h>

#include <math.h>

static cv_value text(const char *string) { return cv_string(cv_cstr(string)); }

CV_TEST(values_differ_by_type_mark_and_scale, t) {
    cv_value one[] = {cv_int32(1), cv_int32(1)}, two[] = {cv_int32(1), cv_int32(2)};
    cv_value all[] = {cv_null(),
                      cv_boolean(true),
                      cv_int32(1),
                      cv_int64(1),
                      cv_temporal(CV_DATE, 1),
                      cv_temporal(CV_TIME, 1),
                      cv_float32(0),
                      cv_float64(0),
                      cv_float64(-0.0),
                      cv_float64(NAN),
                      text(""),
                      text("\1"),
                      cv_bytes(cv_cstr("\1")),
                      cv_decimal(cv_cstr("\1"), 0),
                      cv_decimal(cv_cstr("\1"), 1),
                      cv_container(CV_ARRAY, one, 1),
                      cv_container(CV_ARRAY, one, 2),
                      cv_container(CV_ARRAY, two, 2),
                      cv_container(CV_STRUCT, two, 2),
                      cv_container(CV_MAP, NULL, 0),
                      cv_container(CV_MAP, one, 1),
                      cv_container(CV_MAP, two, 1)};
    for (size_t i = 0; i < CV_COUNT(all); i++) {
        for (size_t j = 0; j < CV_COUNT(all); j++)
            CV_EXPECT_INT(t, cv_value_equal(cv_value_copy(t->arena, all[i]), all[j]), i == j);
    }
}

CV_TEST(a_copy_outlives_its_original, t) {
    char word[] = "old";
    cv_value pair[] = {text("key"), text(word)}, map = cv_container(CV_MAP, pair, 1);
    cv_value copy = cv_value_copy(t->arena, cv_container(CV_ARRAY, &map, 1));
    word[0] = 'x';
    pair[0] = cv_null();
    CV_EXPECT_STR(t, cv_value_str(*cv_map_get(copy.as.items[0], cv_cstr("key"))), "old");
    CV_EXPECT(t,
              !cv_map_get(copy.as.items[0], cv_cstr("old")) && !cv_map_get(copy, cv_cstr("key")));
}

CV_TEST(hash_codes_are_javas, t) {
    CV_EXPECT_INT(t, cv_value_hash(text("hello")), 99162322);
    CV_EXPECT_INT(t, cv_value_hash(text("😀")), 0xD83D * 31 + 0xDE00);
    CV_EXPECT_INT(t, cv_value_hash(cv_int64(-1)), 0);
    CV_EXPECT_INT(t, cv_value_hash(cv_float64(1)), 0x3FF00000);
    CV_EXPECT_INT(t, cv_value_hash(cv_decimal(cv_cstr("\xFF"), 2)), -31 + 2);
    CV_EXPECT_INT(t, cv_value_hash(cv_temporal(CV_DATE, 1)), 86400000);
}

CV_TEST(a_map_keeps_each_keys_last_value, t) {
    for (size_t count = 0; count < 220; count++) {
        int64_t last[150] = {0}, distinct = 0;
        cv_value *pairs = cv_values_new(t->arena, 2 * count);
        for (size_t i = 0; i < count; i++) {
            size_t key = cv_test_random(t, CV_COUNT(last));
            distinct += last[key] == 0;
            last[key] = (int64_t)i + 1;
            pairs[2 * i] = cv_string(cv_str_format(t->arena, "%zu", key));
            pairs[2 * i + 1] = cv_int64(last[key]);
        }
        cv_value map = cv_hash_map(pairs, count, cv_test_random(t, 400));
        CV_EXPECT_INT(t, map.size, distinct);
        for (size_t key = 0; key < CV_COUNT(last); key++) {
            const cv_value *found = cv_map_get(map, cv_str_format(t->arena, "%zu", key));
            CV_EXPECT_INT(t, found ? found->as.integer : 0, last[key]);
        }
    }
}

CV_TEST(the_capacity_changes_a_maps_order, t) {
    static const struct {
        size_t capacity;
        int first;
    } cases[] = {{0, 4}, {2, 4}, {4, 4}, {5, 1}, {16, 1}};
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        cv_value pairs[] = {cv_int32(1), cv_null(), cv_int32(4), cv_null()};
        CV_EXPECT_INT(t, cv_hash_map(pairs, 2, cases[i].capacity).as.items[0].as.integer,
                      cases[i].first);
    }
}

/* A search among equal hash codes would not finish in any reasonable time. */
CV_TEST(a_huge_map_of_colliding_keys_is_built_and_compared, t) {
    size_t count = 200000;
    cv_value *forward = cv_values_new(t->arena, 2 * count);
    cv_value *backward = cv_values_new(t->arena, 2 * count);
    for (size_t i = 0; i < 2 * count; i++)
        forward[i] = backward[2 * count - 1 - i] = cv_int64((int64_t)(i / 2 * 0x100000001));
    cv_value a = cv_hash_map(forward, count, 16), b = cv_hash_map(backward, count, 16);
    CV_EXPECT(t, a.size == count && b.as.items[2 * count - 1].as.integer == 0);
    CV_EXPECT(t, cv_value_equal(a, b));
    backward[count + 1] = cv_null();
    CV_EXPECT(t, !cv_value_equal(a, b));
}
