/* samples.h - reads the records that culvert try is given. */
#ifndef WORKER_TOOLS_SAMPLES_H
#define WORKER_TOOLS_SAMPLES_H

#include <culvert/memory.h>
#include <jansson.h>

enum { SAMPLES_MAX = 10000, SAMPLES_MAX_BYTES = 16 << 20 };

/* A record for each line that is not blank, as worker/review/jobs.h takes them. `text` is UTF-8,
 * and `format` is that of --format. NULL with a DATA error that names the line. */
json_t *samples_parse(cv_str text, const char *format, cv_error *err);

#endif
