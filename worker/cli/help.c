/* help.c - the help of the program, and of each command. */
#include "worker/cli/help.h"

#include "worker/base/spelling.h"
#include <stdio.h>

enum { WIDTH = 80, COMMAND_INDENT = 17, OPTION_INDENT = 24 };

const char *help_list_choices(cv_arena *arena, const char *const *choices) {
    const char *text = *choices;
    while (*++choices)
        text = cv_str_format(arena, "%s%s%s", text, choices[1] ? ", " : " or ", *choices).data;
    return text;
}

const char *help_option_form(cv_arena *arena, const struct option_row *row) {
    return cv_str_format(arena, "%s%s%s%s%s", row->letter ? row->letter : "",
                         row->letter ? ", " : "", row->name, row->value ? " " : "",
                         row->value ? row->value : "")
        .data;
}

const char *help_option_doc(cv_arena *arena, const struct option_row *row) {
    const char *doc = row->doc;
    if (row->choices)
        doc = cv_str_format(arena, "%s %s is %s.", doc, row->value,
                            help_list_choices(arena, row->choices))
                  .data;
    if (row->variable || row->fallback)
        doc = cv_str_format(arena, "%s Default: %s%s%s%s.", doc, row->variable ? "$" : "",
                            row->variable ? row->variable : "",
                            row->variable && row->fallback ? ", or else " : "",
                            row->fallback ? row->fallback : "")
                  .data;
    return doc;
}

/* A paragraph that is indented by `indent`, with `term` in that space. */
static void print_wrapped(const char *term, int indent, cv_str text) {
    int column = term ? printf("  %s ", term) : 0;
    bool fresh = true;
    for (cv_str word; cv_str_split(&text, ' ', &word); fresh = false) {
        if (fresh ? column > indent : column + 1 + (int)word.size > WIDTH) {
            putchar('\n');
            column = 0;
        }
        int gap = column < indent ? indent - column : column > indent;
        column += printf("%*s%.*s", gap, "", CV_STR_ARG(word));
    }
    putchar('\n');
}

static void print_usage(FILE *out, const struct command *command) {
    if (command)
        fprintf(out, "Usage: culvert %s%s%s%s\n", command->name,
                command->options ? " [OPTION...]" : "", command->arguments ? " " : "",
                command->arguments ? command->arguments : "");
    else
        fputs("Usage: culvert COMMAND [OPTION...] [ARGUMENT...]\n", out);
}

void help_remind(const struct command *command) {
    print_usage(stderr, command);
    fprintf(stderr, "See: culvert help%s%s\n", command ? " " : "", command ? command->name : "");
}

static bool is_under(const struct command *command, cv_str word) {
    return word.size > 0 && strncmp(command->name, word.data, word.size) == 0 &&
           command->name[word.size] == ' ';
}

static size_t count_under(cv_str word) {
    size_t count = 0;
    for (const struct command *each = commands; each->name; each++)
        count += is_under(each, word);
    return count;
}

/* Those whose first word is `word`, or all if it is null. */
static void print_commands(cv_str word) {
    puts("\nCommands:");
    for (const struct command *each = commands; each->name; each++)
        if (!word.data || is_under(each, word))
            print_wrapped(each->name, COMMAND_INDENT, cv_cstr(each->summary));
}

static void print_options(cv_arena *arena, const char *heading, uint64_t options) {
    if (options)
        printf("\n%s:\n", heading);
    for (size_t id = 0; id < OPTION_KINDS; id++)
        if (options >> id & 1)
            print_wrapped(help_option_form(arena, &option_rows[id]), OPTION_INDENT,
                          cv_cstr(help_option_doc(arena, &option_rows[id])));
}

static void describe_command(cv_arena *arena, const struct command *command) {
    print_usage(stdout, command);
    putchar('\n');
    print_wrapped(NULL, 0, cv_cstr(command->summary));
    for (cv_str rest = cv_cstr(command->details), part; cv_str_split(&rest, '\n', &part);) {
        putchar('\n');
        print_wrapped(NULL, 0, part);
    }
    if (count_under(cv_cstr(command->name)) > 0)
        print_commands(cv_cstr(command->name));
    print_options(arena, "Options", command->options & ~WITH_CONNECTION);
    print_options(arena, "Connection", command->options & WITH_CONNECTION);
    if (command->examples)
        puts("\nExamples:");
    for (cv_str rest = cv_cstr(command->examples), line; cv_str_split(&rest, '\n', &line);)
        printf("  %.*s\n", CV_STR_ARG(line));
}

static void describe_program(void) {
    print_usage(stdout, NULL);
    puts("       culvert --version\n\n"
         "Runs Kafka Connect connectors, and operates workers: its own and Java's.");
    print_commands(cv_cstr(NULL));
    puts("\nExit status:");
    for (const struct described *each = exit_statuses; each->name; each++)
        print_wrapped(each->name, 5, cv_cstr(each->doc));
    puts("\nSee also: culvert help COMMAND");
}

void help_show(struct run *run, cv_list words) {
    const struct command *command = command_find(words);
    if (command) {
        describe_command(run->arena, command);
    } else if (words.count == 0) {
        describe_program();
    } else if (count_under(words.items[0]) > 0) {
        printf("Usage: culvert %s COMMAND [OPTION...] [ARGUMENT...]\n", words.items[0].data);
        print_commands(words.items[0]);
    } else {
        help_refuse_command(run, words);
    }
}

void help_refuse_command(struct run *run, cv_list words) {
    run->command = NULL;
    if (words.count == 0) {
        run_fail(run, EXIT_USAGE, "Name a command.");
        return;
    }
    size_t count = 0, total = 0;
    while (commands[total].name)
        total++;
    const char **names = cv_arena_zero(run->arena, total + 1, sizeof *names);
    cv_str word = words.items[0];
    bool is_group = count_under(word) > 0;
    for (const struct command *each = commands; each->name; each++)
        if (!is_group || is_under(each, word))
            names[count++] = is_group ? each->name + word.size + 1 : each->name;
    const char *nearest = nearest_name(word.data, names, count);
    if (is_group)
        run_fail(run, EXIT_USAGE, "%s is followed by %s.", word.data,
                 help_list_choices(run->arena, names));
    else
        run_fail(run, EXIT_USAGE, "There is no command \"%s\".%s", word.data,
                 nearest ? cv_str_format(run->arena, " Did you mean %s?", nearest).data : "");
}

void command_help(struct run *run) {
    if (run_has(run, OPTION_MAN))
        help_write_manual(run->arena);
    else
        help_show(run, run->arguments);
}
