/* discovery.h - keeps the supervisor's catalog in step with the files on plugin.path.
 *
 * Nothing watches those files: whoever is about to rely on the catalog asks. Any thread may. */
#ifndef WORKER_LAUNCHER_DISCOVERY_H
#define WORKER_LAUNCHER_DISCOVERY_H

#include "worker/launcher/job.h"

/* Sets the site's catalog and discovery. Each catalog that it sets lasts until the last call. */
void discovery_start(struct launcher *launcher, const cv_config *raw_worker, struct site *site);
void discovery_free(struct discovery *discovery); /* Accepts NULL. */

/* Whether no library or folder has changed since the last look. It runs no plugin. */
bool discovery_is_current(struct discovery *discovery);
/* Has runners load whatever has changed. The site gets a new catalog only if a library has. */
void discovery_refresh(struct discovery *discovery);

#endif
