/* history.h - the offset syncs of one partition, from which consumers' offsets are translated.
 *
 * A sync (u, d) says that the record at u is at d in the copy, with every later one after it. So a
 * consumer that starts from any sync at or before its offset skips nothing. Old syncs are thinned
 * out: that adds at most half of a consumer's lag to what it reads again, and keeps a few hundred
 * of them at most. */
#ifndef CONNECTORS_MIRROR_HISTORY_H
#define CONNECTORS_MIRROR_HISTORY_H

#include "connectors/mirror/wire.h"

/* Start it zeroed. Upstream offsets rise. */
struct history {
    struct offsets *syncs;
    size_t count, capacity;
};

/* In the order in which they were written. */
void history_add(struct history *history, struct offsets sync);
/* Where in the copy to go on for a consumer at `upstream`; -1 if that is before every sync. */
int64_t history_translate(const struct history *history, int64_t upstream);
/* Whether a translation could have given `downstream`. If not, the copy has been replaced since. */
bool history_reaches(const struct history *history, int64_t downstream);
void history_free(struct history *history);

#endif
