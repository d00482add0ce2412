#include "tests/unit/support/test.h"

#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static struct entry {
    const char *name;
    void (*run)(cv_test *);
} *tests;
static size_t test_count;

void cv_test_register(const char *name, void (*run)(cv_test *)) {
    tests = cv_realloc(tests, test_count + 1, sizeof *tests);
    tests[test_count++] = (struct entry){name, run};
}

bool cv_test_check(cv_test *t, bool passed, const char *file, int line, const char *format, ...) {
    if (passed || t->failures++ >= 20)
        return passed;
    fprintf(stderr, "%s:%d: %s [%s]: ", file, line, t->name, t->row ? t->row : "");
    va_list args;
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
    fputc('\n', stderr);
    return false;
}

bool cv_test_check_int(cv_test *t, int64_t got, int64_t want, const char *file, int line) {
    return cv_test_check(t, got == want, file, line, "got %" PRId64 ", want %" PRId64, got, want);
}

bool cv_test_check_str(cv_test *t, cv_str got, cv_str want, const char *file, int line) {
    bool same = cv_str_equal(got, want) && !got.data == !want.data;
    return cv_test_check(t, same, file, line, "got \"%.*s\"%s, want \"%.*s\"%s", CV_STR_ARG(got),
                         got.data ? "" : " (null)", CV_STR_ARG(want), want.data ? "" : " (null)");
}

bool cv_test_check_has(cv_test *t, const char *text, const char *part, const char *file, int line) {
    return cv_test_check(t, text && strstr(text, part), file, line, "\"%s\" lacks \"%s\"",
                         text ? text : "(null)", part);
}

bool cv_test_check_ok(cv_test *t, cv_status status, const cv_error *err, const char *file,
                      int line) {
    return cv_test_check(t, status == CV_OK, file, line, "failed: %s",
                         status == CV_OK ? "" : err->message);
}

uint64_t cv_test_random(cv_test *t, uint64_t bound) { /* SplitMix64. */
    uint64_t mixed = t->seed += 0x9E3779B97F4A7C15U;
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EBU;
    mixed ^= mixed >> 31;
    return bound ? mixed % bound : mixed;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
    return remove(path);
}

static void remove_folder(void *path) { nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS); }

const char *cv_test_folder(cv_test *t) {
    char *path = (char *)cv_str_format(t->arena, "%s/culvert-test-XXXXXX", P_tmpdir).data;
    if (!mkdtemp(path))
        abort();
    cv_arena_defer(t->arena, remove_folder, path);
    return path;
}

cv_str cv_test_read_file(cv_test *t, const char *path) {
    cv_buffer file = {0};
    cv_error err;
    CV_EXPECT_OK(t, cv_buffer_read_file(&file, path, 1 << 24, &err), &err);
    cv_str content = cv_str_copy(t->arena, cv_buffer_str(&file));
    cv_buffer_free(&file);
    return content;
}

int main(int argc, char **argv) {
    const char *seed = getenv("CULVERT_SEED");
    int passed = 0, failed = 0;
    for (size_t i = 0; i < test_count; i++) {
        if (argc > 1 && !strstr(tests[i].name, argv[1]))
            continue;
        cv_test t = {.name = tests[i].name, .arena = cv_arena_new()};
        t.seed = seed ? strtoull(seed, NULL, 10) : cv_str_hash(cv_cstr(t.name));
        uint64_t first_seed = t.seed;
        tests[i].run(&t);
        cv_arena_free(t.arena);
        if (t.failures)
            fprintf(stderr, "FAILED %s (CULVERT_SEED=%" PRIu64 ")\n", t.name, first_seed);
        failed += t.failures > 0;
        passed += t.failures == 0;
    }
    free(tests);
    if (passed + failed > 0)
        printf("%s: %d passed, %d failed\n", basename(argv[0]), passed, failed);
    return failed > 0;
}
