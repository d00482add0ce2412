/* supervisor.h - a worker's life, from its files to its exit. */
#ifndef WORKER_CLI_SUPERVISOR_H
#define WORKER_CLI_SUPERVISOR_H

#include "worker/terminal/command.h"

/* Runs until a signal comes or, with `once`, until the work is done, and returns the exit status.
 */
int supervise(bool distributed, bool once, const char *worker_file, cv_list connector_files);

#endif
