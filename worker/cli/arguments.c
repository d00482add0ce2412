/* arguments.c - reads the command line. Options may stand anywhere before "--", and are never
 * abbreviated: a guess such as --password=SECRET must not be taken for a file's name, and shown. */
#include "worker/base/spelling.h"
#include "worker/cli/help.h"
#include "worker/terminal/command.h"
#include <inttypes.h>
#include <strings.h>

struct typed_option {
    const char *name, *value;
};

struct line {
    cv_str *words;
    size_t word_count, before_dashes;
    struct typed_option *options;
    size_t option_count;
};

/* Among the options of `command`, or among all without one. OPTION_KINDS when there is none. */
static size_t find_option(const struct command *command, const char *name) {
    for (size_t id = 0; id < OPTION_KINDS; id++) {
        const struct option_row *row = &option_rows[id];
        if ((!command || command_has(command, id)) &&
            (strcmp(row->name, name) == 0 || (row->letter && strcmp(row->letter, name) == 0)))
            return id;
    }
    return OPTION_KINDS;
}

static struct line split(cv_arena *arena, int argc, char **argv) {
    struct line line = {.words = cv_arena_zero(arena, (size_t)argc, sizeof *line.words),
                        .options = cv_arena_zero(arena, (size_t)argc, sizeof *line.options)};
    bool dashes = false;
    for (int i = 1; i < argc; i++) {
        const char *word = argv[i];
        if (dashes || word[0] != '-' || !word[1]) {
            line.words[line.word_count++] = cv_cstr(word);
            line.before_dashes += !dashes;
        } else if (strcmp(word, "--") == 0) {
            dashes = true;
        } else {
            size_t size = word[1] == '-' ? strcspn(word, "=") : 2;
            struct typed_option *option = &line.options[line.option_count++];
            option->name = cv_str_copy(arena, cv_str_of(word, size)).data;
            size_t id = find_option(NULL, option->name);
            if (word[size])
                option->value = word + size + (word[size] == '=');
            else if (id < OPTION_KINDS && option_rows[id].value && i + 1 < argc)
                option->value = argv[++i];
        }
    }
    return line;
}

static size_t words_in(const struct command *command) { return strchr(command->name, ' ') ? 2 : 1; }

const struct command *command_find(cv_list words) {
    const struct command *found = NULL;
    for (const struct command *each = commands; each->name; each++) {
        cv_str rest = cv_cstr(each->name), part;
        bool fits = words_in(each) <= words.count;
        for (size_t i = 0; fits && cv_str_split(&rest, ' ', &part); i++)
            fits = cv_str_equal(part, words.items[i]);
        if (fits && (!found || words_in(each) > words_in(found)))
            found = each;
    }
    return found;
}

static void refuse_option(struct run *run, const char *name) {
    const char *names[OPTION_KINDS];
    size_t count = 0;
    for (size_t id = 0; id < OPTION_KINDS; id++)
        if (command_has(run->command, id))
            names[count++] = option_rows[id].name;
    const char *nearest = nearest_name(name, names, count);
    run_fail(run, EXIT_USAGE, "%s has no option %s.%s", run->command->name, name,
             nearest ? cv_str_format(run->arena, " Did you mean %s?", nearest).data : "");
}

/* The choice as the table spells it. NULL after a complaint. */
static const char *choose(struct run *run, const char *subject, const char *const *choices,
                          const char *typed) {
    for (const char *const *each = choices; *each; each++)
        if (strcasecmp(*each, typed) == 0)
            return *each;
    run_fail(run, EXIT_USAGE, "%s takes %s, and not \"%s\".", subject,
             help_list_choices(run->arena, choices), typed);
    return NULL;
}

static const char *check_value(struct run *run, const struct option_row *row, const char *value) {
    int64_t number;
    if (!row->value != !value)
        run_fail(run, EXIT_USAGE, "%s %s value.", row->name, value ? "takes no" : "needs a");
    else if (row->choices)
        return choose(run, row->name, row->choices, value);
    else if (row->most && (!cv_str_to_int64(cv_cstr(value), &number) || number < row->least ||
                           number > row->most))
        run_fail(run, EXIT_USAGE, "%s takes a whole number from %" PRId64 " to %" PRId64 ".",
                 row->name, row->least, row->most);
    return value ? value : "";
}

static void take_options(struct run *run, const struct line *line) {
    for (size_t i = 0; i < line->option_count && !run->status; i++) {
        size_t id = find_option(run->command, line->options[i].name);
        if (id == OPTION_KINDS) {
            refuse_option(run, line->options[i].name);
            return;
        }
        cv_list *given = &run->given[id];
        if (!given->items)
            given->items = cv_arena_zero(run->arena, line->option_count, sizeof(cv_str));
        ((cv_str *)given->items)[given->count++] =
            cv_cstr(check_value(run, &option_rows[id], line->options[i].value));
    }
}

static void take_arguments(struct run *run, const struct line *line) {
    const struct command *command = run->command;
    cv_str *arguments = line->words + words_in(command);
    size_t count = line->word_count - words_in(command);
    run->arguments = (cv_list){arguments, count};
    if (count < command->least)
        run_fail(run, EXIT_USAGE, "%s needs %s.", command->name, command->arguments);
    else if (count > command->most)
        run_fail(run, EXIT_USAGE, "%s takes %s%s.", command->name,
                 command->most ? "only " : "no argument", command->most ? command->arguments : "");
    else if (command->choices && count > 0)
        arguments[0] = cv_cstr(choose(run, command->name, command->choices, arguments[0].data));
}

bool run_parse(struct run *run, int argc, char **argv) {
    struct line line = split(run->arena, argc, argv);
    cv_list words = {line.words, line.before_dashes};
    run->command = command_find(words);
    for (size_t i = 0; i < line.option_count; i++) {
        if (find_option(NULL, line.options[i].name) == OPTION_HELP) {
            help_show(run, words);
            return false;
        }
    }
    if (!run->command) {
        help_refuse_command(run, words);
        return false;
    }
    take_options(run, &line);
    if (!run->status)
        take_arguments(run, &line);
    return !run->status;
}
