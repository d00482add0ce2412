/* serve.h - the commands that run a worker. */
#ifndef WORKER_CLI_SERVE_H
#define WORKER_CLI_SERVE_H

#include "worker/terminal/command.h"

void command_standalone(struct run *run);
void command_distributed(struct run *run);

#endif
