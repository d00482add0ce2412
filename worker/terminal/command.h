/* command.h - the program's commands and options. The tables in commands.c and options.c drive
 * parsing, help, completion and the manual page: a new command is a row there, and a function. */
#ifndef WORKER_TERMINAL_COMMAND_H
#define WORKER_TERMINAL_COMMAND_H

#include <culvert/config.h>
#include <jansson.h>

/* A worker's are Java's, and after a signal 128 plus its number. */
enum {
    EXIT_USAGE = 1,
    EXIT_BROKEN = 1,
    EXIT_SETUP = 2,      /* A file or a server could not be used. */
    EXIT_REFUSED = 3,    /* A configuration or a request was. */
    EXIT_UNFINISHED = 4, /* Something failed, or did not get where it was to go. */
    EXIT_UNKNOWN = 5,    /* There is no such connector. */
    EXIT_DIFFERS = 6,
};

enum option_id {
    OPTION_ONCE,
    OPTION_MAN,
    OPTION_NAMES,
    OPTION_STATE,
    OPTION_TRACE,
    OPTION_DRY_RUN,
    OPTION_EXIT_CODE,
    OPTION_ALL,
    OPTION_FAILED,
    OPTION_TASK,
    OPTION_NO_WAIT,
    OPTION_OFFSETS_FILE,
    OPTION_STRICT,
    OPTION_LINES,
    OPTION_FORMAT,
    OPTION_SAMPLE_TOPIC,
    OPTION_RECORDS,
    OPTION_WAIT,
    OPTION_STAGE,
    OPTION_SCHEMAS,
    OPTION_LETTERS,
    OPTION_REPLAYED,
    OPTION_BYTES,
    OPTION_INTERVAL,
    OPTION_FRAMES,
    OPTION_SORT,
    OPTION_TARGET,
    OPTION_AGAIN,
    OPTION_COMPACTED,
    OPTION_CLASS,
    OPTION_SAMPLES,
    OPTION_PATIENCE,
    OPTION_JSON,
    OPTION_URL,
    OPTION_USER,
    OPTION_PASSWORD_FILE,
    OPTION_CA,
    OPTION_CERT,
    OPTION_KEY,
    OPTION_TLS_CONFIG,
    OPTION_TIMEOUT,
    OPTION_HELP,
    OPTION_KINDS
};
_Static_assert(OPTION_KINDS <= 64, "a set of options is a uint64_t");

/* A set of options, such as WITH(JSON) | WITH(ALL). */
#define WITH(name) (UINT64_C(1) << OPTION_##name)
#define WITH_CONNECTION                                                                            \
    (WITH(URL) | WITH(USER) | WITH(PASSWORD_FILE) | WITH(CA) | WITH(CERT) | WITH(KEY) |            \
     WITH(TLS_CONFIG) | WITH(TIMEOUT))

/* What the shell offers for an argument, or for an option's value. */
enum offer { OFFER_NOTHING, OFFER_FILES, OFFER_CONNECTORS, OFFER_COMMANDS };

/* Rows may share a name if no command has two of them, and all or none take a value. */
struct option_row {
    const char *name; /* With its dashes. */
    const char *letter;
    const char *value; /* What help calls it. NULL for a flag. */
    const char *variable, *fallback;
    const char *const *choices; /* In any letter case. Ends with NULL. */
    int64_t least, most;        /* With a `most`, the value is a whole number. */
    enum offer offer;
    const char *doc;
};

struct run;

struct command {
    const char *name; /* One word, or two. */
    const char *arguments;
    size_t least, most;
    const char *const *choices; /* For the first argument. Ends with NULL. */
    enum offer offer;
    uint64_t options;
    void (*perform)(struct run *);
    const char *summary;
    const char *details;  /* Paragraphs, with a line break after each but the last. */
    const char *examples; /* Lines. */
};

struct described {
    const char *name, *doc;
};

extern const struct option_row option_rows[OPTION_KINDS];
/* These end with a row that has no name. The variables are those that no option has. */
extern const struct command commands[];
extern const struct described exit_statuses[], variables[];

static inline bool command_has(const struct command *command, size_t option) {
    return (command->options | WITH(HELP)) >> option & 1;
}

/* One use of a command. Each string has a NUL after it. */
struct run {
    const struct command *command;
    cv_list arguments;
    cv_list given[OPTION_KINDS]; /* Each option's values, in order. */
    cv_arena *arena;             /* Lasts as long as the run. */
    int status;                  /* To exit with. */
};

/* Fills `run`, whose arena is set. False once it has answered a call for help, or a mistake. */
bool run_parse(struct run *run, int argc, char **argv);
/* The command that the first one or two words name; NULL when there is none. */
const struct command *command_find(cv_list words);

static inline bool run_has(const struct run *run, enum option_id option) {
    return run->given[option].count > 0;
}
/* The last value given, else that of its variable, else its fallback, which may be NULL. */
const char *run_text(const struct run *run, enum option_id option);
int64_t run_number(const struct run *run, enum option_id option);

/* Returns `json`, which may be NULL, and releases it when the run ends. */
json_t *run_keep(struct run *run, json_t *json);
/* Sets the exit status, unless an earlier failure has. */
void run_end(struct run *run, int status);
/* The same, with a message on standard error. For EXIT_USAGE the usage follows. */
void run_fail(struct run *run, int status, const char *format, ...) CV_PRINTF(3, 4);
void run_fail_with(struct run *run, int status, const cv_error *err);
/* EXIT_SETUP if the file cannot be read, and EXIT_REFUSED if its contents are at fault. */
int status_of_bad_file(const char *path);

#endif
