/* commands.c - the table of commands, in the order that help lists them. */
#include "worker/cli/help.h"
#include "worker/cli/serve.h"
#include "worker/kit/kit.h"
#include "worker/tools/tools.h"

#define MANY SIZE_MAX
#define REMOTE (WITH_CONNECTION | WITH(JSON))
#define STEERING (REMOTE | WITH(ALL) | WITH(NO_WAIT))
#define ABOUT_LOG                                                                                  \
    "The log goes to standard error. CULVERT_LOG_LEVEL sets its level: ERROR, WARN, INFO (the "    \
    "default) or DEBUG. CULVERT_LOG_FORMAT is text or json."
#define ABOUT_WAITING "It waits for the new state, and exits with 4 if that is not reached."

const struct command commands[] = {
    {"standalone", "WORKER [CONNECTOR...]", 1, MANY, .offer = OFFER_FILES, .options = WITH(ONCE),
     .perform = command_standalone, .summary = "Run a worker by itself.",
     .details =
         "WORKER is a properties file, and each CONNECTOR a properties or JSON file.\n" ABOUT_LOG,
     .examples = "culvert standalone worker.properties source.properties sink.json"},
    {"distributed", "WORKER", 1, 1, .offer = OFFER_FILES, .perform = command_distributed,
     .summary = "Run a worker of a cluster.",
     .details = "WORKER is a properties file.\n" ABOUT_LOG},

    {"apply", "CONNECTOR...", 1, MANY, .offer = OFFER_FILES,
     .options = REMOTE | WITH(DRY_RUN) | WITH(EXIT_CODE) | WITH(NO_WAIT), .perform = command_apply,
     .summary = "Create or update connectors from their files.",
     .details = "It shows how each properties or JSON file differs from what the worker has, "
                "without secrets. The worker validates all of them before any is applied, and "
                "connectors that do not differ are left alone.\n" ABOUT_WAITING,
     .examples = "culvert apply --dry-run connectors/*.json"},
    {"list", .options = REMOTE | WITH(NAMES) | WITH(STATE), .perform = command_list,
     .summary = "List the connectors.", .examples = "culvert list --state failed"},
    {"status", "[NAME...]", 0, MANY, .offer = OFFER_CONNECTORS, .options = REMOTE | WITH(TRACE),
     .perform = command_status, .summary = "Show connectors' tasks, and why any failed.",
     .details = "Without a name it shows all. It exits with 4 unless each connector and task is "
                "RUNNING, PAUSED or STOPPED."},
    {"pause", "NAME...", 0, MANY, .offer = OFFER_CONNECTORS, .options = STEERING,
     .perform = command_pause, .summary = "Pause connectors, keeping their tasks.",
     .details = ABOUT_WAITING},
    {"resume", "NAME...", 0, MANY, .offer = OFFER_CONNECTORS, .options = STEERING,
     .perform = command_resume, .summary = "Resume paused or stopped connectors.",
     .details = ABOUT_WAITING},
    {"stop", "NAME...", 0, MANY, .offer = OFFER_CONNECTORS, .options = STEERING,
     .perform = command_stop, .summary = "Stop connectors, so that their offsets can be changed.",
     .details = ABOUT_WAITING},
    {"restart", "NAME...", 0, MANY, .offer = OFFER_CONNECTORS,
     .options = STEERING | WITH(FAILED) | WITH(TASK), .perform = command_restart,
     .summary = "Restart connectors and their tasks.", .details = ABOUT_WAITING,
     .examples = "culvert restart --all --failed\nculvert restart orders --task 2"},
    {"delete", "NAME...", 1, MANY, .offer = OFFER_CONNECTORS, .options = REMOTE,
     .perform = command_delete, .summary = "Delete connectors.",
     .details = "Their offsets stay, so a new connector of the same name carries on from there."},
    {"offsets", "NAME", 1, 1, .offer = OFFER_CONNECTORS, .options = REMOTE,
     .perform = command_offsets, .summary = "Show a connector's committed offsets.",
     .examples = "culvert offsets orders --json > saved.json"},
    {"offsets set", "NAME [CHANGE...]", 1, MANY, .offer = OFFER_CONNECTORS,
     .options = REMOTE | WITH(OFFSETS_FILE), .perform = command_offsets_set,
     .summary = "Change a stopped connector's offsets.",
     .details = "For a sink, a CHANGE is TOPIC:PARTITION=OFFSET, with the next offset to read. For "
                "a source that has one partition, it is MEMBER=VALUE. Otherwise use --input. The "
                "offsets are shown as they were, and as they are.",
     .examples = "culvert offsets set archive orders:0=1200 orders:1=0\n"
                 "culvert offsets set lines position=0\n"
                 "culvert offsets set orders --input saved.json"},
    {"offsets reset", "NAME", 1, 1, .offer = OFFER_CONNECTORS, .options = REMOTE,
     .perform = command_offsets_reset, .summary = "Delete a stopped connector's offsets.",
     .details = "It then starts as a new connector would. The offsets are shown as they were."},

    {"plugin new", "KIND NAME", 2, 2, CV_CHOICES("source", "sink", "transform", "converter"),
     .perform = command_plugin_new, .summary = "Start a plugin of your own.",
     .details = "KIND is source, sink, transform or converter. It writes the folder NAME, in which "
                "make builds the plugin and make test tests it. Put that folder on plugin.path.",
     .examples = "culvert plugin new source Weather && make -C Weather test"},
    {"plugin test", "LIBRARY [SETTINGS]", 1, 2, .offer = OFFER_FILES,
     .options = WITH(CLASS) | WITH(SAMPLES) | WITH(PATIENCE) | WITH(JSON),
     .perform = command_plugin_test, .summary = "Take a plugin through its life, without Kafka.",
     .details = "SETTINGS is a properties file. It names the first rule that each plugin breaks, "
                "and then exits with 4.\nThe plugin runs for real: a sink writes sample records, "
                "and a source is told that its records were delivered. Use a test system.",
     .examples = "culvert plugin test Weather.so test.properties"},

    {"completion", "SHELL", 1, 1, CV_CHOICES("bash"), .perform = command_completion,
     .summary = "Print a script that completes commands in bash.",
     .examples = "source <(culvert completion bash)"},
    {"help", "[COMMAND]", 0, 2, .offer = OFFER_COMMANDS, .options = WITH(MAN),
     .perform = command_help, .summary = "Describe a command.",
     .examples = "culvert help --man | man -l -"},
    {0},
};

const struct described exit_statuses[] = {
    {"1", "The command line is wrong, or a running worker broke down."},
    {"2", "A file, a worker or Kafka could not be used, or a login was refused."},
    {"3", "A configuration has a mistake, or the worker refused a request."},
    {"4", "A connector, a task or a record failed, or the time ran out."},
    {"5", "There is no such connector."},
    {"6", "With --exit-code: a file differed from what the worker had."},
    {0},
};

const struct described variables[] = {
    {"CULVERT_PASSWORD", "The password of --user, if there is no --password-file."},
    {"CULVERT_ENV_PREFIX",
     "With CONNECT_ here, CONNECT_GROUP_ID sets a worker's group.id, and so on."},
    {"CULVERT_LOG_LEVEL", "A worker's log level: ERROR, WARN, INFO or DEBUG."},
    {"CULVERT_LOG_FORMAT", "A worker's log format: text or json."},
    {"NO_COLOR", "Turns colours off."},
    {0},
};
