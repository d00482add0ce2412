/* replay.c - runs a fuzz target over the files given, without libFuzzer. */
#include "tests/fuzz/support/fuzz.h"

#include <culvert/memory.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_SEED_BYTES = 16 << 20 };

int main(int argc, char **argv) {
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&argc, &argv);
    for (int i = 1; i < argc; i++) {
        cv_buffer seed = {0};
        cv_error err;
        if (cv_buffer_read_file(&seed, argv[i], MAX_SEED_BYTES, &err) != CV_OK) {
            fprintf(stderr, "%s\n", err.message);
            cv_buffer_free(&seed);
            return 1;
        }
        /* Without spare room, so that ASan sees a read past the end. */
        uint8_t *exact = cv_realloc(seed.data, seed.size, 1);
        LLVMFuzzerTestOneInput(exact, seed.size);
        free(exact);
    }
    printf("%s seeds: %d passed, 0 failed\n", basename(argv[0]), argc - 1);
    return 0;
}
