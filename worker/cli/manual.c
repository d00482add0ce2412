/* manual.c - the manual page, in roff. */
#include "worker/cli/help.h"
#include <stdio.h>

/* A line of text after `macros`. */
static void print(const char *macros, cv_str text) {
    printf("%s\\&", macros);
    for (size_t i = 0; i < text.size; i++) {
        char each = text.data[i];
        const char *escape = each == '\\'   ? "\\e"
                             : each == '-'  ? "\\-"
                             : each == '\'' ? "\\(aq"
                             : each == '"'  ? "\\(dq"
                                            : (char[]){each, '\0'};
        fputs(escape, stdout);
    }
    putchar('\n');
}

static void print_item(const char *term, const char *doc) {
    print(".TP\n.B ", cv_cstr(term));
    print("", cv_cstr(doc));
}

static void print_options(cv_arena *arena, uint64_t options) {
    for (size_t id = 0; id < OPTION_KINDS; id++)
        if (options >> id & 1)
            print_item(help_option_form(arena, &option_rows[id]),
                       help_option_doc(arena, &option_rows[id]));
}

static void print_command(cv_arena *arena, const struct command *command) {
    print(".SS ", cv_str_trim(cv_str_format(arena, "culvert %s %s", command->name,
                                            command->arguments ? command->arguments : "")));
    print("", cv_cstr(command->summary));
    if (command->options & WITH_CONNECTION)
        puts("It takes the connection options.");
    for (cv_str rest = cv_cstr(command->details), part; cv_str_split(&rest, '\n', &part);)
        print(".PP\n", part);
    print_options(arena, command->options & ~WITH_CONNECTION);
    if (!command->examples)
        return;
    puts(".PP\n.EX");
    for (cv_str rest = cv_cstr(command->examples), line; cv_str_split(&rest, '\n', &line);)
        print("", line);
    puts(".EE");
}

void help_write_manual(cv_arena *arena) {
    puts(".TH CULVERT 1 \"\" \"Culvert " CV_VERSION "\" \"User Commands\"\n"
         ".nh\n.ad l\n"
         ".SH NAME\n"
         "culvert \\- run and operate Kafka Connect connectors\n"
         ".SH SYNOPSIS\n"
         ".B culvert\n"
         ".I COMMAND\n"
         ".RI [ OPTION ...]\n"
         ".RI [ ARGUMENT ...]\n"
         ".br\n"
         ".B culvert \\-\\-version\n"
         ".SH DESCRIPTION\n"
         "Culvert is a worker that is compatible with Kafka Connect " CV_KAFKA_VERSION ".\n"
         "The same program checks configurations, and operates workers over their REST API.\n"
         ".SH COMMANDS");
    for (const struct command *each = commands; each->name; each++)
        print_command(arena, each);
    puts(".SH CONNECTION OPTIONS");
    print_options(arena, WITH_CONNECTION);
    puts(".SH ENVIRONMENT");
    for (size_t id = 0; id < OPTION_KINDS; id++)
        if (option_rows[id].variable)
            print_item(option_rows[id].variable,
                       cv_str_format(arena, "The default of %s.", option_rows[id].name).data);
    for (const struct described *each = variables; each->name; each++)
        print_item(each->name, each->doc);
    puts(".SH EXIT STATUS");
    for (const struct described *each = exit_statuses; each->name; each++)
        print_item(each->name, each->doc);
}
