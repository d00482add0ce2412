/* offset_file.c - fuzzes the offset file's reader. What it accepts must survive being rewritten. */
#include "worker/storage/offset_file.h"
#include "tests/fuzz/support/fuzz.h"
#include <stdlib.h>

static bool same(cv_str a, cv_str b) {
    return a.data && b.data ? cv_str_equal(a, b) : a.data == b.data;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cv_arena *arena = cv_arena_new();
    cv_buffer file = {0};
    struct offset_pair *pairs, *again;
    size_t count, count_again;
    cv_error err;
    if (offset_file_decode(cv_str_of(data, size), arena, &pairs, &count, &err) == CV_OK) {
        offset_file_encode(pairs, count, &file);
        if (offset_file_decode(cv_buffer_str(&file), arena, &again, &count_again, &err) != CV_OK ||
            count_again != count)
            abort();
        for (size_t i = 0; i < count; i++)
            if (!same(pairs[i].key, again[i].key) || !same(pairs[i].value, again[i].value))
                abort();
    }
    cv_buffer_free(&file);
    cv_arena_free(arena);
    return 0;
}
