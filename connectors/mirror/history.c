/* history.c - keeps a partition's offset syncs, the recent ones densely. */
#include "connectors/mirror/history.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 4, LEAST_THINNED = 64 };

/* Drops each sync whose neighbours are close together, measured by their age. */
static void thin(struct history *history) {
    struct offsets *syncs = history->syncs;
    int64_t newest = syncs[history->count - 1].upstream;
    size_t kept = 1;
    for (size_t i = 1; i + 1 < history->count; i++) {
        int64_t next = syncs[i + 1].upstream;
        if (next - syncs[kept - 1].upstream > (newest - next) / 2)
            syncs[kept++] = syncs[i];
    }
    syncs[kept++] = syncs[history->count - 1];
    history->count = kept;
}

void history_add(struct history *history, struct offsets sync) {
    if (history->count > 0 && sync.downstream < history->syncs[history->count - 1].downstream)
        history->count = 0; /* The copy was truncated or replaced. */
    while (history->count > 0 && history->syncs[history->count - 1].upstream >= sync.upstream)
        history->count--; /* Records are being sent again, or the original was replaced. */
    if (history->count == history->capacity) {
        if (history->count >= LEAST_THINNED)
            thin(history);
        if (history->count >= history->capacity / 4 * 3) {
            history->capacity = history->capacity ? history->capacity * 2 : FIRST_CAPACITY;
            history->syncs = cv_realloc(history->syncs, history->capacity, sizeof sync);
        }
    }
    history->syncs[history->count++] = sync;
}

int64_t history_translate(const struct history *history, int64_t upstream) {
    for (size_t i = history->count; i-- > 0;)
        if (history->syncs[i].upstream <= upstream)
            return history->syncs[i].downstream + (history->syncs[i].upstream < upstream);
    return -1;
}

bool history_reaches(const struct history *history, int64_t downstream) {
    return history->count > 0 && downstream <= history->syncs[history->count - 1].downstream + 1;
}

void history_free(struct history *history) { free(history->syncs); }
