/* spool.h - runs a spool directory source over real folders, and plays Kafka's part. */
#ifndef TESTS_UNIT_SPOOLDIR_SPOOL_H
#define TESTS_UNIT_SPOOLDIR_SPOOL_H

#include "tests/unit/support/rig.h"

#define CSV "SpoolDirCsvSourceConnector"
#define JSON "SpoolDirJsonSourceConnector"
#define SCHEMALESS "SpoolDirSchemaLessJsonSourceConnector"
#define GENERATED "schema.generation.enabled=true\n"
#define HEADER "csv.first.row.as.header=true\n"

struct spool {
    cv_test *t;
    const char *root; /* It holds in, done and bad. */
    cv_rig *rig;
    cv_cache *offsets; /* Of cv_value, by file name. */
    cv_buffer *rows;   /* Each value as JSON, and a line break. */
    size_t unacknowledged;
    cv_error err;
};

struct spool *spool_new(cv_test *t);
/* Starts a task, in place of any before it, and forgets the rows. `properties` go over the
 * folders'. */
void spool_start(struct spool *self, const char *class, const char *properties);
/* A path under the root. */
const char *spool_path(struct spool *self, const char *name);
/* Writes a file under the root, with fopen's `mode`, and makes it old enough to be read. */
void spool_write(struct spool *self, const char *name, const char *mode, cv_str bytes);
bool spool_has(struct spool *self, const char *name);

/* One poll. Its offsets are stored, and its records wait for spool_acknowledge. */
cv_status spool_poll(struct spool *self);
void spool_acknowledge(struct spool *self);
/* Polls and acknowledges until all that is there has been read, or the task fails. */
cv_status spool_run(struct spool *self);

#endif
