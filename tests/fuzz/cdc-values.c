/* cdc-values.c - reads the input as PostgreSQL's text for a value. Its first byte picks the type,
 * with the high bit for an array, and its second the modes. */
#include "tests/fuzz/support/fuzz.h"
#include "tests/unit/cdc/types.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size >= 2 && read_as(&samples[(data[0] & 127) % sample_count], data[0] & 128, data[1],
                             cv_str_of(data + 2, size - 2)) == BREAKS_SCHEMA)
        abort();
    return 0;
}
