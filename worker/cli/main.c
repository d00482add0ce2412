/* main.c - runs the command that the arguments name. */
#include "worker/base/installed.h"
#include "worker/base/log.h"
#include "worker/cli/serve.h"
#include "worker/terminal/terminal.h"
#include <stdio.h>

static void show_log_line(int level, const char *text) {
    complain("%s%s", level == CV_LOG_WARN ? "warning: " : "", text);
}

/* Only a worker keeps a log. Other commands pass on warnings, their runners' too. */
static void perform(struct run *run) {
    if (run->command->perform == command_standalone ||
        run->command->perform == command_distributed) {
        run->command->perform(run);
        return;
    }
    json_decref(log_set_level("root", CV_LOG_WARN));
    log_divert(show_log_line);
    run->command->perform(run);
    if (fflush(stdout) != 0 || ferror(stdout))
        run_fail(run, EXIT_SETUP, "Could not write to standard output.");
}

int main(int argc, char **argv) {
    if (argc > 1 && (strcmp(argv[1], "-V") == 0 || strcmp(argv[1], "--version") == 0)) {
        puts("culvert " CV_VERSION " (Kafka Connect " CV_KAFKA_VERSION ")");
        return 0;
    }
    installed_guide_libraries();
    struct run run = {.arena = cv_arena_new()};
    if (run_parse(&run, argc, argv))
        perform(&run);
    cv_arena_free(run.arena);
    return run.status;
}
