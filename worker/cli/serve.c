/* serve.c - sets up a worker's log, and hands over to its supervisor. */
#include "worker/cli/serve.h"

#include "worker/base/log.h"
#include "worker/cli/supervisor.h"
#include <stdlib.h>
#include <strings.h>

static void set_log_level(struct run *run) {
    const char *name = getenv("CULVERT_LOG_LEVEL");
    int level = name && *name ? log_level_parse(name) : CV_LOG_INFO;
    if (level < 0)
        run_fail(run, EXIT_USAGE, "CULVERT_LOG_LEVEL is \"%s\", which is not a level.", name);
    else
        json_decref(log_set_level("root", level));
}

static void set_log_format(struct run *run) {
    const char *name = getenv("CULVERT_LOG_FORMAT");
    if (name && strcasecmp(name, "json") == 0)
        log_use_json();
    else if (name && *name && strcasecmp(name, "text") != 0)
        run_fail(run, EXIT_USAGE, "CULVERT_LOG_FORMAT is \"%s\", which is not a format.", name);
}

static void serve(struct run *run, bool distributed) {
    set_log_level(run);
    set_log_format(run);
    const cv_str *files = run->arguments.items;
    if (!run->status)
        run_end(run, supervise(distributed, run_has(run, OPTION_ONCE), files[0].data,
                               (cv_list){files + 1, run->arguments.count - 1}));
}

void command_standalone(struct run *run) {
    if (run_has(run, OPTION_ONCE) && run->arguments.count < 2)
        run_fail(run, EXIT_USAGE, "--once needs a connector's file after the worker's.");
    else
        serve(run, false);
}

void command_distributed(struct run *run) { serve(run, true); }
