/* completion.c - the script that completes commands, options and connectors' names in bash. */
#include "worker/cli/help.h"
#include <stdio.h>

/* Names come from a server, so they never pass through compgen -W, which would expand them. */
static const char script[] =
    "_culvert_connectors() {\n"
    "  local name\n"
    "  while IFS= read -r name; do\n"
    "    printf -v name %q \"$name\"\n"
    "    [[ $name == \"$typed\"* ]] && COMPREPLY+=(\"$name\")\n"
    "  done < <(\"${words[0]}\" list --names \"${connection[@]}\" --timeout 2 </dev/null 2>/dev/null)\n"
    "}\n"
    "\n"
    "_culvert() {\n"
    "  local line=${COMP_LINE:0:COMP_POINT} command='' option='' word typed\n"
    "  local words=() connection=() offers=() options='' arguments='' valued=''\n"
    "  read -ra words <<<\"$line\"\n"
    "  [[ $line == *[[:space:]] && $line != *'\\ ' ]] && words+=('')\n"
    "  words=(\"${words[@]/#\\~\\//$HOME/}\")\n"
    "  for word in \"${words[@]:1:${#words[@]}-2}\"; do\n"
    "    if [[ $option || $word == -*=* ]]; then\n"
    "      [[ $option ]] && word=$option=$word\n"
    "      _culvert_is_connection \"${word%%=*}\" && connection+=(\"$word\")\n"
    "      option=''\n"
    "    elif [[ $word == -* ]]; then\n"
    "      _culvert_value \"$word\" && option=$word\n"
    "    elif _culvert_command \"${command:+$command }$word\"; then\n"
    "      command=${command:+$command }$word\n"
    "    fi\n"
    "  done\n"
    "  _culvert_command \"$command\"\n"
    "  typed=$2\n"
    "  [[ ${words[-1]} == -*=* ]] && option=${words[-1]%%=*} typed=${words[-1]#*=}\n"
    "  if [[ $option ]]; then\n"
    "    _culvert_value \"$option\" && read -ra offers <<<\"$valued\"\n"
    "  elif [[ $typed == -* ]]; then\n"
    "    read -ra offers <<<\"$options\"\n"
    "  else\n"
    "    read -ra offers <<<\"$arguments\"\n"
    "  fi\n"
    "  COMPREPLY=()\n"
    "  for word in \"${offers[@]}\"; do\n"
    "    case $word in\n"
    "    @files) compopt -o default 2>/dev/null ;;\n"
    "    @connectors) _culvert_connectors ;;\n"
    "    \"$typed\"*) COMPREPLY+=(\"$word\") ;;\n"
    "    esac\n"
    "  done\n"
    "}\n"
    "\n"
    "complete -F _culvert culvert\n";

static cv_str first_word(const struct command *command) {
    return cv_str_of(command->name, strcspn(command->name, " "));
}

/* Rows that start with the same word stand together. */
static bool starts_group(const struct command *command) {
    return command == commands || !cv_str_equal(first_word(command - 1), first_word(command));
}

static void print_offers(enum offer offer, const char *const *choices) {
    for (; choices && *choices; choices++)
        printf(" %s", *choices);
    if (offer == OFFER_FILES || offer == OFFER_CONNECTORS)
        printf(" @%s", offer == OFFER_FILES ? "files" : "connectors");
    for (const struct command *each = commands; offer == OFFER_COMMANDS && each->name; each++)
        if (starts_group(each))
            printf(" %.*s", CV_STR_ARG(first_word(each)));
}

static void print_case(const struct command *command) {
    printf("  '%s') options='", command->name);
    for (size_t id = 0; id < OPTION_KINDS; id++)
        if (command_has(command, id))
            printf(" %s", option_rows[id].name);
    fputs("' arguments='", stdout);
    for (const struct command *each = commands; each->name; each++)
        if (strchr(each->name, ' ') && cv_str_is(first_word(each), command->name))
            fputs(strchr(each->name, ' '), stdout);
    print_offers(command->offer, command->choices);
    puts("' ;;");
}

static void print_commands(cv_arena *arena) {
    puts("_culvert_command() {\n  case $1 in");
    print_case(&(struct command){.name = "", .offer = OFFER_COMMANDS});
    for (const struct command *each = commands; each->name; each++) {
        if (starts_group(each) && strchr(each->name, ' '))
            print_case(&(struct command){.name = cv_str_copy(arena, first_word(each)).data});
        print_case(each);
    }
    puts("  *) return 1 ;;\n  esac\n}\n");
}

static bool is_repeated(size_t id) {
    for (size_t earlier = 0; earlier < id; earlier++)
        if (strcmp(option_rows[earlier].name, option_rows[id].name) == 0)
            return true;
    return false;
}

static void print_values(void) {
    puts("_culvert_value() {\n  case $1 in");
    for (size_t id = 0; id < OPTION_KINDS; id++) {
        const struct option_row *row = &option_rows[id];
        if (!row->value || is_repeated(id))
            continue;
        printf("  %s%s%s) valued='", row->name, row->letter ? " | " : "",
               row->letter ? row->letter : "");
        print_offers(row->offer, row->choices);
        puts("' ;;");
    }
    fputs("  *) return 1 ;;\n  esac\n}\n\n_culvert_is_connection() {\n  [[ '", stdout);
    for (size_t id = 0; id < OPTION_KINDS; id++)
        if (WITH_CONNECTION >> id & 1)
            printf(" %s", option_rows[id].name);
    puts(" ' == *\" $1 \"* ]]\n}\n");
}

void command_completion(struct run *run) {
    puts("# shellcheck shell=bash\n# Made by: culvert completion bash\n");
    print_commands(run->arena);
    print_values();
    fputs(script, stdout);
}
