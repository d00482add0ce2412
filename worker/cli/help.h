/* help.h - what is made from the tables of commands and options. */
#ifndef WORKER_CLI_HELP_H
#define WORKER_CLI_HELP_H

#include "worker/terminal/command.h"

/* Describes the command that `words` name, or else the program. */
void help_show(struct run *run, cv_list words);
/* Says that `words` name no command, and which one they are near. */
void help_refuse_command(struct run *run, cv_list words);
/* After a mistake: the usage, on standard error. `command` may be NULL. */
void help_remind(const struct command *command);
void help_write_manual(cv_arena *arena);

/* "a, b or c". */
const char *help_list_choices(cv_arena *arena, const char *const *choices);
/* "-n, --count N". */
const char *help_option_form(cv_arena *arena, const struct option_row *row);
/* Its doc, with its choices, variable and fallback. */
const char *help_option_doc(cv_arena *arena, const struct option_row *row);

void command_help(struct run *run);
void command_completion(struct run *run);

#endif
