/* new.c - writes a plugin's folder from plugins/templates, which are built into the program. */
#include "worker/base/installed.h"
#include "worker/kit/kit.h"
#include "worker/terminal/terminal.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LONGEST_NAME 100

#define EMBED(symbol, file)                                                                        \
    __asm__(".pushsection .rodata\n" #symbol ":\n.incbin \"plugins/templates/" file "\"\n"         \
            ".byte 0\n.popsection");                                                               \
    extern const char(symbol)[] __attribute__((visibility("hidden")))
#define EMBED_KIND(kind)                                                                           \
    EMBED(kind##_code, #kind ".c");                                                                \
    EMBED(kind##_settings, #kind ".properties")

EMBED(makefile_template, "Makefile.in");
EMBED_KIND(source);
EMBED_KIND(sink);
EMBED_KIND(transform);
EMBED_KIND(converter);

static const struct starter {
    const char *kind, *code, *settings;
} starters[] = {
    {"source", source_code, source_settings},
    {"sink", sink_code, sink_settings},
    {"transform", transform_code, transform_settings},
    {"converter", converter_code, converter_settings},
};

static const char *replace(cv_arena *arena, const char *text, const char *old, const char *new) {
    const char *at = strstr(text, old);
    if (!at)
        return text;
    const char *rest = replace(arena, at + strlen(old), old, new);
    return cv_str_format(arena, "%.*s%s%s", (int)(at - text), text, new, rest).data;
}

/* As it has to stand in a Makefile's variable that the shell gets in double quotes. */
static const char *installation_for_make(cv_arena *arena) {
    static const char *const escapes[][2] = {
        {"\\", "\\\\"}, {"\"", "\\\""}, {"`", "\\`"}, {"$", "\\$$"}, {"#", "\\#"}};
    char *root = installed_path("");
    const char *text = cv_str_copy(arena, cv_cstr(root)).data;
    free(root);
    for (size_t i = 0; i < CV_COUNT(escapes); i++)
        text = replace(arena, text, escapes[i][0], escapes[i][1]);
    return text;
}

static void write_file(struct run *run, const char *name, const char *file, const char *pattern) {
    const char *path = cv_str_format(run->arena, "%s/%s", name, file).data;
    const char *text = replace(run->arena, replace(run->arena, pattern, "PluginName", name),
                               "@CULVERT@", installation_for_make(run->arena));
    FILE *out = fopen(path, "wxe");
    bool written = out && fputs(text, out) >= 0;
    if ((out && fclose(out) != 0) || !written)
        run_fail(run, EXIT_SETUP, "Could not write %s: %s", path, strerror(errno));
}

void command_plugin_new(struct run *run) {
    cv_str name = run->arguments.items[1];
    if (strspn(name.data, LETTERS) == 0 || name.size > LONGEST_NAME ||
        strspn(name.data, LETTERS "0123456789_-.") < name.size) {
        run_fail(run, EXIT_USAGE,
                 "NAME starts with a letter, and has up to %d letters, digits, dots, _ and -.",
                 LONGEST_NAME);
        return;
    }
    if (mkdir(name.data, 0777) != 0) {
        run_fail(run, EXIT_SETUP, "Could not make the folder %s: %s", name.data, strerror(errno));
        return;
    }
    const struct starter *starter = starters;
    while (!cv_str_is(run->arguments.items[0], starter->kind))
        starter++;
    write_file(run, name.data, cv_str_format(run->arena, "%s.c", name.data).data, starter->code);
    write_file(run, name.data, "test.properties", starter->settings);
    write_file(run, name.data, "Makefile", makefile_template);
    if (!run->status)
        say(PLAIN, "Made the %s %s/%s.c. Next: cd %s && make test", starter->kind, name.data,
            name.data, name.data);
}
