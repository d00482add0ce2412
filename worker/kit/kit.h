/* kit.h - the commands for people who write plugins. */
#ifndef WORKER_KIT_KIT_H
#define WORKER_KIT_KIT_H

#include "worker/terminal/command.h"

void command_plugin_new(struct run *run);
void command_plugin_test(struct run *run);

#endif
