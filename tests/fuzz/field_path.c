/* field_path.c - fuzzes the V2 paths of transforms. */
#include "plugins/transforms/path.h"
#include "support/fuzz.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cv_arena *arena = cv_arena_new();
    struct path path;
    cv_error err;
    if (path_split(arena, cv_str_of(data, size), &path, &err) == CV_OK) {
        /* Quotes and escapes are all that may go missing. */
        size_t kept = path.count - 1;
        for (size_t i = 0; i < path.count; i++)
            kept += path.names[i].size;
        if (kept > size || (kept < size && !memchr(data, '`', size)))
            abort();
    }
    cv_arena_free(arena);
    return 0;
}
