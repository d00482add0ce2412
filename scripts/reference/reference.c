/* reference.c - prints the settings tables of the worker, and of the plugin libraries named as
 * arguments, as Markdown. */
#include "plugins/sdk/host.h"
#include "worker/config/definitions.h"
#include "worker/config/rest_config.h"
#include "worker/config/worker_config.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

/* Keeps `text` inside its cell, and outside code spans keeps it from being read as markup. */
static void print_cell(const char *text, bool code) {
    for (; *text; text++) {
        code ^= *text == '`';
        if (*text == '|' || (!code && strchr("*_<$\\", *text)))
            putchar('\\');
        putchar(*text == '\n' ? ' ' : *text);
    }
}

static void print_type(const cv_setting *row) {
    if (row->choices) {
        for (size_t i = 0; row->choices[i]; i++)
            printf("%s`%s`", i ? ", " : "", row->choices[i]);
        return;
    }
    for (const char *name = row->path ? "path" : setting_type_name(row); *name; name++)
        putchar(tolower(*name));
    if (row->min && row->max)
        printf(", %s to %s", row->min, row->max);
    else if (row->min || row->max)
        printf(", %s %s", row->min ? "from" : "up to", row->min ? row->min : row->max);
}

static const char *wildcard(const cv_setting *row) { return setting_is_prefix(row) ? "*" : ""; }

static void print_row(const cv_setting *row) {
    printf("| `%s%s` | ", row->name, wildcard(row));
    if (!setting_is_prefix(row))
        print_type(row);
    printf(" | ");
    if (row->fallback && *row->fallback) {
        putchar('`');
        print_cell(row->fallback, true);
        putchar('`');
    } else if (row->required) {
        printf("required");
    }
    printf(" | ");
    print_cell(row->doc ? row->doc : "", false);
    printf(" |\n");
}

static void print_head(void) {
    printf("\n| Setting | Type | Default | Meaning |\n|---|---|---|---|\n");
}

static void print_table(const char *title, cv_settings settings) {
    printf("\n## %s\n", title);
    print_head();
    for (size_t i = 0; i < settings.count; i++)
        print_row(&settings.rows[i]);
}

static void print_common(const char *title, uint32_t kind) {
    printf("\n## %s\n", title);
    print_head();
    for (const struct connector_setting *each = connector_settings; each->row.name; each++)
        if (each->kind == kind)
            print_row(&each->row);
}

static const char *short_name(const cv_plugin *plugin) {
    const char *class = cvh_plugin_class(plugin);
    return cv_str_starts_with(cv_cstr(class), "culvert.") || !strrchr(class, '.')
               ? class
               : strrchr(class, '.') + 1;
}

/* The plugin under which the same row was printed first, which is `plugin` for a new one. */
static const cv_plugin *first_owner(cv_cache *printed, const cv_setting *row,
                                    const cv_plugin *plugin) {
    char *key = cv_format("%s\n%u\n%d\n%s\n%s", row->name, row->type, row->required,
                          row->fallback ? row->fallback : "", row->doc ? row->doc : "");
    if (!cv_cache_get(printed, cv_cstr(key)))
        cv_cache_put(printed, cv_cstr(key), (void *)plugin);
    const cv_plugin *owner = cv_cache_get(printed, cv_cstr(key));
    free(key);
    return owner;
}

static void add_name(cv_buffer *names, const cv_setting *row) {
    cv_buffer_printf(names, "%s`%s%s`", names->size ? ", " : "", row->name, wildcard(row));
}

/* Frees `names`. */
static void print_names(const char *lead, cv_buffer *names) {
    if (names->size > 0)
        printf("\n%s%s.\n", lead, cv_buffer_cstr(names));
    cv_buffer_free(names);
}

/* A table of the rows that are new; those that are shared, synonyms or refused are only named. */
static void print_settings(const cv_plugin *plugin, cv_cache *printed) {
    cv_buffer shared = {0}, synonyms = {0}, refused = {0};
    const cv_plugin *last_owner = NULL;
    bool has_head = false;
    for (size_t i = 0; i < plugin->settings.count; i++) {
        cv_setting row = cv_settings_at(plugin->settings, i);
        const cv_plugin *owner = first_owner(printed, &row, plugin);
        if (strcmp(row.name, "converter.type") == 0)
            continue; /* The worker sets it. */
        if (row.refused) {
            add_name(&refused, &row);
        } else if (cv_str_starts_with(cv_cstr(row.doc), "Another name for ")) {
            if (owner == plugin)
                add_name(&synonyms, &row);
        } else if (owner != plugin) {
            if (owner != last_owner)
                cv_buffer_printf(&shared, "%sAs for `%s`:", last_owner ? ". " : "",
                                 short_name(owner));
            cv_buffer_printf(&shared, "%s `%s%s`", owner == last_owner ? "," : "", row.name,
                             wildcard(&row));
            last_owner = owner;
        } else {
            if (!has_head)
                print_head();
            has_head = true;
            print_row(&row);
        }
    }
    if (!has_head && shared.size + refused.size == 0)
        printf("\nNo settings.\n");
    print_names("Other names for these: ", &synonyms);
    print_names("", &shared);
    print_names("Refused unless left at Java's default: ", &refused);
}

static bool share_table(const cv_plugin *a, const cv_plugin *b) {
    return a->abi.kind == b->abi.kind && a->settings.rows == b->settings.rows;
}

/* Plugins with the same table, such as a transform's key and value forms, share a section. */
static void print_plugins(const char *title, const cv_registry *registry, uint32_t kind,
                          cv_cache *printed) {
    printf("\n## %s\n", title);
    for (size_t i = 0; i < registry->count; i++) {
        const cv_plugin *plugin = registry->plugins[i];
        size_t first = 0;
        while (!share_table(registry->plugins[first], plugin))
            first++;
        if (plugin->abi.kind != kind || first < i)
            continue;
        printf("\n### `%s`", short_name(plugin));
        for (size_t other = i + 1; other < registry->count; other++)
            if (share_table(registry->plugins[other], plugin))
                printf(", `%s`", short_name(registry->plugins[other]));
        printf("\n");
        print_settings(plugin, printed);
    }
}

int main(int argc, char **argv) {
    static cv_registry registry; /* Libraries stay loaded for good. */
    for (int i = 1; i < argc; i++) {
        cv_error err;
        if (cvh_library_load(argv[i], &registry, &err) != CV_OK) {
            fprintf(stderr, "%s\n", err.message);
            return EXIT_FAILURE;
        }
    }
    print_table("Worker", worker_settings());
    print_table("Standalone mode", standalone_settings());
    print_table("Distributed mode", cluster_settings());
    print_table("REST", rest_settings());
    print_common("Every connector", 0);
    print_common("Every source", CV_KIND_source);
    print_common("Every sink", CV_KIND_sink);

    cv_cache *printed = cv_cache_new(0, NULL);
    print_plugins("Sources", &registry, CV_KIND_source, printed);
    print_plugins("Sinks", &registry, CV_KIND_sink, printed);
    print_plugins("Converters", &registry, CV_KIND_converter, printed);
    print_plugins("Transforms", &registry, CV_KIND_transform, printed);
    print_plugins("Predicates", &registry, CV_KIND_predicate, printed);
    print_plugins("Config providers", &registry, CV_KIND_provider, printed);
    cv_cache_free(printed);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
