/* lines.c - however the input is cut into pieces, the file source finds the same lines.
 * The first byte gives the size of the pieces, and the second the limit of a line. */
#include "connectors/file/lines.h"
#include "tests/fuzz/support/fuzz.h"

#include <stdlib.h>

static cv_buffer split(cv_str input, size_t piece, size_t limit) {
    struct lines lines = {.limit = limit};
    cv_buffer found = {0};
    for (size_t at = 0; at <= input.size; at += piece) {
        size_t size = input.size - at < piece ? input.size - at : piece;
        memcpy(lines_room(&lines, piece), input.data + at, size);
        lines.buffer.size += size;
        for (struct line line; lines_next(&lines, size < piece, &line);) {
            cv_buffer_add(&found, cv_str_of(&line.start, sizeof line.start));
            if (line.text.data) {
                cv_buffer_add(&found, cv_str_of(&line.end, sizeof line.end));
                cv_buffer_add(&found, line.text);
            }
        }
    }
    cv_buffer_free(&lines.buffer);
    return found;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2)
        return 0;
    cv_str input = cv_str_of(data + 2, size - 2);
    cv_buffer whole = split(input, size, data[1]), cut = split(input, data[0] + 1U, data[1]);
    if (!cv_str_equal(cv_buffer_str(&whole), cv_buffer_str(&cut)))
        abort();
    cv_buffer_free(&whole);
    cv_buffer_free(&cut);
    return 0;
}
