/* supervisor.h - a worker's life, from its files to its exit. */
#ifndef WORKER_CLI_SUPERVISOR_H
#define WORKER_CLI_SUPERVISOR_H

#include <stdbool.h>
#include <stddef.h>

/* Java's. After a signal the status is 128 plus its number. */
enum { EXIT_USAGE = 1, EXIT_BROKEN = 1, EXIT_SETUP = 2, EXIT_START = 3 };
/* A run with --once left something unmoved or uncommitted. */
enum { EXIT_UNFINISHED = 4 };

/* Runs until a signal comes or, with `once`, until the work is done, and returns the exit status.
 */
int supervise(bool distributed, bool once, const char *worker_file, char *const *connector_files,
              size_t count);

#endif
