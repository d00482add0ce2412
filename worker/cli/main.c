/* main.c - the command line. */
#include "worker/base/log.h"
#include "worker/cli/supervisor.h"
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static const char usage[] =
    "Usage: culvert standalone WORKER.properties [CONNECTOR.properties|CONNECTOR.json ...]\n"
    "       culvert standalone --once WORKER.properties CONNECTOR ...\n"
    "       culvert distributed WORKER.properties\n"
    "       culvert --version\n"
    "\n"
    "Runs Kafka Connect connectors. The log goes to standard error; CULVERT_LOG_LEVEL sets its\n"
    "level: ERROR, WARN, INFO (the default) or DEBUG. CULVERT_LOG_FORMAT is text or json.\n"
    "\n"
    "With --once, it moves what is there now, commits, and exits: with 0 only if all of that was\n"
    "done.\n";

static bool is_option(const char *argument, const char *short_form, const char *long_form) {
    return strcmp(argument, short_form) == 0 || strcmp(argument, long_form) == 0;
}

static bool set_log_level(void) {
    const char *name = getenv("CULVERT_LOG_LEVEL");
    int level = name && *name ? log_level_parse(name) : CV_LOG_INFO;
    if (level < 0)
        fprintf(stderr, "culvert: CULVERT_LOG_LEVEL is \"%s\", which is not a level.\n\n", name);
    else
        json_decref(log_set_level("root", level));
    return level >= 0;
}

static bool set_log_format(void) {
    const char *name = getenv("CULVERT_LOG_FORMAT");
    bool is_json = name && strcasecmp(name, "json") == 0;
    if (name && *name && !is_json && strcasecmp(name, "text") != 0) {
        fprintf(stderr, "culvert: CULVERT_LOG_FORMAT is \"%s\", which is not a format.\n\n", name);
        return false;
    }
    if (is_json)
        log_use_json();
    return true;
}

/* Takes --once out of the arguments that follow the command. */
static bool take_once(int *argc, char **argv) {
    int kept = 2, count = *argc;
    for (int i = kept; i < count; i++)
        if (strcmp(argv[i], "--once") != 0)
            argv[kept++] = argv[i];
    *argc = kept < count ? kept : count;
    return kept < count;
}

int main(int argc, char **argv) {
    const char *command = argc > 1 ? argv[1] : "";
    if (is_option(command, "-V", "--version")) {
        puts("culvert " CV_VERSION " (Kafka Connect " CV_KAFKA_VERSION ")");
        return 0;
    }
    if (is_option(argv[argc - 1], "-h", "--help")) {
        fputs(usage, stdout);
        return 0;
    }
    bool distributed = strcmp(command, "distributed") == 0, once = take_once(&argc, argv);
    if ((distributed ? argc == 3 && !once
                     : strcmp(command, "standalone") == 0 && argc > 2 + once) &&
        set_log_level() && set_log_format())
        return supervise(distributed, once, argv[2], argv + 3, (size_t)argc - 3);
    fputs(usage, stderr);
    return EXIT_USAGE;
}
