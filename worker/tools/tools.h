/* tools.h - the commands that operators use. worker/cli/commands.c describes them. */
#ifndef WORKER_TOOLS_TOOLS_H
#define WORKER_TOOLS_TOOLS_H

#include "worker/terminal/command.h"

void command_check(struct run *run);
void command_try(struct run *run);
void command_apply(struct run *run);
void command_list(struct run *run);
void command_status(struct run *run);
void command_pause(struct run *run);
void command_resume(struct run *run);
void command_stop(struct run *run);
void command_restart(struct run *run);
void command_delete(struct run *run);
void command_offsets(struct run *run);
void command_offsets_set(struct run *run);
void command_offsets_reset(struct run *run);
void command_top(struct run *run);
void command_tap(struct run *run);
void command_dlq_list(struct run *run);
void command_dlq_replay(struct run *run);

#endif
