/* selection.h - which tables, columns and messages the settings pick out, and for what. */
#ifndef CDC_SELECTION_H
#define CDC_SELECTION_H

#include "connectors/postgres-cdc/disguise.h"
#include "connectors/postgres-cdc/settings.h"

#include <culvert/regex.h>

/* Each must match a whole name, in any letter case. */
struct patterns {
    cv_regex **items;
    size_t count;
};

struct filter {
    struct patterns include, exclude;
};

struct selection {
    cv_arena *arena;
    const struct settings *settings;
    struct filter schemas, tables, columns, prefixes;
    struct patterns snapshot, keys;
    struct disguise_rule *rules;
    size_t rule_count;
    const char *blamed; /* The setting that selection_init refused. */
    cv_error fault;     /* Set when a pattern gave up on a name, so that an answer was a guess. */
};

/* What it allocates goes in `arena`. */
cv_status selection_init(struct selection *self, const struct settings *settings,
                         const cv_config *config, cv_arena *arena, cv_error *err);

cv_status patterns_add(cv_arena *arena, struct patterns *patterns, cv_str pattern, cv_error *err);
/* The first pattern that matches; -1 for none. */
ptrdiff_t selection_find(struct selection *self, const struct patterns *patterns, cv_str name);
bool selection_admits(struct selection *self, const struct filter *filter, cv_str name);

/* A table's `title` is schema.table, and a column's is schema.table.column. */
bool title_is(cv_str title, cv_str given); /* Whose parts may be in quotes. */
bool selection_is_signal(const struct selection *self, cv_str title);
bool selection_captures(struct selection *self, cv_str schema, cv_str title);
const struct disguise *selection_disguise(struct selection *self, cv_str title);

#endif
