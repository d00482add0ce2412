/* names.h - which topics and groups are mirrored, and what their copies are called. */
#ifndef CONNECTORS_MIRROR_NAMES_H
#define CONNECTORS_MIRROR_NAMES_H

#include "connectors/mirror/settings.h"
#include <culvert/regex.h>

#define HEARTBEATS "heartbeats"

/* Passes the names that match one list of patterns and not another. */
struct filter {
    cv_regex *included, *excluded; /* NULL for an empty list. */
};

/* `arena` owns the patterns. */
cv_status filter_init(struct filter *filter, cv_list included, cv_list excluded, cv_arena *arena,
                      cv_error *err);
bool filter_passes(const struct filter *filter, cv_str name);

/* Whether the source connector copies a topic: the filter passes it or it holds heartbeats, and it
 * is neither internal nor itself a copy from the target. */
bool name_is_mirrored(const struct settings *settings, const struct filter *topics, cv_str topic);

/* Each has a NUL after it. */
cv_str name_of_copy(const struct settings *settings, cv_str topic, cv_arena *arena);
cv_str name_of_syncs(const struct settings *settings, cv_arena *arena);
cv_str name_of_checkpoints(const struct settings *settings, cv_arena *arena);

#endif
