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
#define ABOUT_LETTERS                                                                              \
    "A LETTER is its place in the queue, as PARTITION:OFFSET, or a run such as 0:10-19 or 0:10-."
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

    {"check", "FILE... [URL]", 1, MANY, .offer = OFFER_FILES,
     .options = (REMOTE & ~WITH(URL)) | WITH(STRICT), .perform = command_check,
     .summary = "Find mistakes in files, or see which of a Java cluster's connectors would run.",
     .details = "Each FILE is a connector's, or the worker's that is to run them. Nothing is "
                "started or reached. Errors would stop a worker or a connector, warnings are about "
                "settings that do not do what they say, and advice is about known traps.\n"
                "With the URL of a worker, it reads that cluster's connectors and judges each as "
                "Culvert would. It exits with 3 if there is an error.",
     .examples = "culvert check worker.properties connectors/*.json\n"
                 "culvert check http://java-worker:8083\n"
                 "culvert check distributed.properties http://java-worker:8083"},
    {"try", "[WORKER] CONNECTOR", 1, 2, .offer = OFFER_FILES,
     .options =
         WITH(LINES) | WITH(FORMAT) | WITH(SAMPLE_TOPIC) | WITH(SCHEMAS) | WITH(BYTES) | WITH(JSON),
     .perform = command_try,
     .summary = "Put sample records through a connector's converters and transforms.",
     .details = "It shows each record after each stage, and exits with 4 if one is rejected. It "
                "needs no Kafka and does not start the connector. A schema registry is read, and "
                "never written.\n"
                "For a sink, a line is a value as Kafka has it. For a source it is a string or, "
                "with --format json, a structure, with or without JsonConverter's envelope. With "
                "--format records it is a JSON object with any of key, value, headers, topic, "
                "partition and timestamp, or a line of dlq list --json.",
     .examples = "echo '{\"id\": 7}' | culvert try worker.properties sink.json\n"
                 "culvert dlq list orders --json | culvert try fixed.json --format records"},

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
    {"top", "[NAME...]", 0, MANY, .offer = OFFER_CONNECTORS,
     .options = REMOTE | WITH(INTERVAL) | WITH(FRAMES) | WITH(SORT), .perform = command_top,
     .summary = "Watch connectors' rates, lag, errors, CPU and memory.",
     .details = "On a terminal it runs until you press q. Otherwise, and with --json, it prints "
                "once, after one interval.",
     .examples = "culvert top --sort lag"},
    {"tap", "NAME", 1, 1, .offer = OFFER_CONNECTORS,
     .options = REMOTE | WITH(RECORDS) | WITH(WAIT) | WITH(STAGE) | WITH(TASK) | WITH(SCHEMAS) |
                WITH(BYTES),
     .perform = command_tap, .summary = "Show a running connector's next records at each stage.",
     .details = "It changes nothing, and exits with 4 if no record came. To see the record that "
                "fails a task, open a tap and restart the task.",
     .examples = "culvert tap orders -n 3 --stage transforms.mask"},
    {"dlq list", "[NAME [LETTER...]]", 0, MANY, .offer = OFFER_CONNECTORS,
     .options = REMOTE | WITH(LETTERS) | WITH(REPLAYED) | WITH(BYTES), .perform = command_dlq_list,
     .summary = "Show a sink's dead letters, and their causes.",
     .details = "Without a name it counts the letters of each sink.\n" ABOUT_LETTERS,
     .examples = "culvert dlq list orders\nculvert dlq list orders 0:120-"},
    {"dlq replay", "NAME [LETTER...]", 1, MANY, .offer = OFFER_CONNECTORS,
     .options = REMOTE | WITH(DRY_RUN) | WITH(TARGET) | WITH(AGAIN) | WITH(COMPACTED),
     .perform = command_dlq_replay, .summary = "Send dead letters back to their topics.",
     .details =
         "Every consumer of those topics sees them a second time, unless --topic names one "
         "that only this sink reads. The queue keeps them, and one that fails again becomes "
         "a new letter. After a failure, the same command sends what is left.\n" ABOUT_LETTERS,
     .examples = "culvert dlq replay orders --dry-run\nculvert dlq replay orders 0:17 1:40-49"},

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
