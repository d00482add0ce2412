/* fuzz.h - what a fuzz target defines. It aborts when it finds a fault. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <stddef.h>
#include <stdint.h>

/* Returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
/* Optional; runs once, and returns 0. Load plugins here, so that the fuzzer sees their coverage. */
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

#endif
