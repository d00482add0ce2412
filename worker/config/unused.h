/* unused.h - finds the keys of a configuration that nothing reads, and warns about them. */
#ifndef WORKER_CONFIG_UNUSED_H
#define WORKER_CONFIG_UNUSED_H

#include "worker/config/connector_config.h"

/* The keys that something reads. A name that ends with a dot stands for all keys under it. */
struct known;

struct known *known_new(void);
void known_free(struct known *known);
void known_add(struct known *known, const char *prefix, const char *name);
/* `names` ends with NULL. */
void known_add_names(struct known *known, const char *prefix, const char *const *names);
void known_add_table(struct known *known, const char *prefix, cv_settings settings);
/* A transform, predicate or converter: its class, version and settings. */
void known_add_choice(struct known *known, const struct choice *choice);
/* Has the warning about an unused key under `prefix` give this reason, not the nearest name. An
 * empty one brings the nearest name back, for a longer prefix. */
void known_explain(struct known *known, const char *prefix, const char *reason);

/* Each warning starts with `owner`, or with the place in that file if it `is_file`. */
void known_warn(const struct known *known, const cv_config *config, const char *owner,
                bool is_file);

#endif
