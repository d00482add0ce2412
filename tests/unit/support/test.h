/* test.h - the unit test runner. A program runs every CV_TEST linked into it, or those whose name
 * contains its argument. A failed expectation is reported, and the test goes on. */
#ifndef TESTS_UNIT_TEST_H
#define TESTS_UNIT_TEST_H

#include <culvert/memory.h>

typedef struct cv_test {
    const char *name;
    const char *row; /* Set it in a table-driven test, to name the row that fails. */
    cv_arena *arena; /* Freed when the test ends. */
    uint64_t seed;   /* From the test's name, or from CULVERT_SEED. */
    int failures;
} cv_test;

void cv_test_register(const char *name, void (*run)(cv_test *));
bool cv_test_check(cv_test *t, bool passed, const char *file, int line, const char *format, ...)
    CV_PRINTF(5, 6);
bool cv_test_check_int(cv_test *t, int64_t got, int64_t want, const char *file, int line);
bool cv_test_check_str(cv_test *t, cv_str got, cv_str want, const char *file, int line);
bool cv_test_check_has(cv_test *t, const char *text, const char *part, const char *file, int line);
bool cv_test_check_ok(cv_test *t, cv_status status, const cv_error *err, const char *file,
                      int line);

/* A seeded number below `bound`, or any number when that is 0. */
uint64_t cv_test_random(cv_test *t, uint64_t bound);
/* A new folder, removed when the test ends. */
const char *cv_test_folder(cv_test *t);
/* A whole file, in the test's arena. The test fails if it cannot be read. */
cv_str cv_test_read_file(cv_test *t, const char *path);

#define CV_TEST(name, t)                                                                           \
    static void name(cv_test *);                                                                   \
    __attribute__((constructor)) static void name##_register(void) {                               \
        cv_test_register(#name, name);                                                             \
    }                                                                                              \
    static void name(cv_test *(t))

/* Each returns whether it passed. */
#define CV_EXPECT(t, truth) cv_test_check(t, truth, __FILE__, __LINE__, "expected %s", #truth)
#define CV_EXPECT_INT(t, got, want) cv_test_check_int(t, got, want, __FILE__, __LINE__)
#define CV_EXPECT_BYTES(t, got, want) cv_test_check_str(t, got, want, __FILE__, __LINE__)
#define CV_EXPECT_STR(t, got, want) CV_EXPECT_BYTES(t, got, cv_cstr(want))
#define CV_EXPECT_HAS(t, text, part) cv_test_check_has(t, text, part, __FILE__, __LINE__)
#define CV_EXPECT_OK(t, status, err) cv_test_check_ok(t, status, err, __FILE__, __LINE__)

#endif
