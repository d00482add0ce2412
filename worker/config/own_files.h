/* own_files.h - the files that belong to the worker: its settings, offsets, credentials and code.
 */
#ifndef WORKER_CONFIG_OWN_FILES_H
#define WORKER_CONFIG_OWN_FILES_H

#include "worker/config/paths.h"
#include "worker/config/worker_config.h"

/* Words for what `path` is to the worker, such as "the worker's offset file"; NULL for any other
 * path. A `provider` may read the files that the worker's own placeholders came from. */
const char *own_file_kind(const struct site *site, const struct real_path *path, bool provider);

#endif
