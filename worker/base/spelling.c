/* spelling.c - edit distances between names. */
#include "worker/base/spelling.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#define LONGEST_NAME 255

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t distance(const char *a, size_t a_size, const char *b, size_t b_size) {
    size_t rows[3][LONGEST_NAME + 1] = {{0}};
    for (size_t j = 0; j <= b_size; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_size; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_size; j++) {
            size_t differs = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            row[j] = MIN(above[j - 1] + differs, MIN(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_size % 3][b_size];
}

const char *nearest_name(const char *typed, const char *const *names, size_t count) {
    size_t size = strlen(typed);
    size_t bound = MIN(size / 3 + 2, 7);
    const char *nearest = NULL;
    for (size_t i = 0; i < count && size <= LONGEST_NAME; i++) {
        size_t name_size = strlen(names[i]);
        if (name_size > LONGEST_NAME || MAX(size, name_size) - MIN(size, name_size) >= bound)
            continue;
        size_t found = distance(typed, size, names[i], name_size);
        if (found < bound) {
            bound = found;
            nearest = names[i];
        }
    }
    return nearest;
}
