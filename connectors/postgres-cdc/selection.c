/* selection.c - compiles the lists of patterns, and matches names against them. */
#include "connectors/postgres-cdc/selection.h"

#include <stdlib.h>

struct disguise_rule {
    struct patterns columns;
    struct disguise disguise;
};

static void regex_free(void *regex) { cv_regex_free(regex); }

cv_status patterns_add(cv_arena *arena, struct patterns *patterns, cv_str pattern, cv_error *err) {
    cv_regex *regex = cv_regex_new(cv_str_concat(arena, cv_cstr("(?i)"), pattern), err);
    if (!regex) { /* Once more, for the position of the mistake in what the user wrote. */
        cv_regex_free(cv_regex_new(pattern, err));
        return cv_wrap(err, "\"%.*s\"", CV_STR_ARG(pattern));
    }
    cv_arena_defer(arena, regex_free, regex);
    if ((patterns->count & (patterns->count - 1)) == 0) {
        cv_regex **items = cv_arena_zero(arena, 2 * patterns->count + 1, sizeof(cv_regex *));
        for (size_t i = 0; i < patterns->count; i++)
            items[i] = patterns->items[i];
        patterns->items = items;
    }
    patterns->items[patterns->count++] = regex;
    return CV_OK;
}

static cv_str without_escaped_commas(cv_arena *arena, cv_str start, cv_str pattern) {
    char *out = (char *)cv_str_concat(arena, start, pattern).data;
    size_t size = start.size;
    for (size_t i = 0; i < pattern.size; i++) {
        bool escapes = pattern.data[i] == '\\' && i + 1 < pattern.size;
        if (escapes && pattern.data[++i] != ',')
            out[size++] = '\\';
        out[size++] = pattern.data[i];
    }
    return cv_str_of(out, size);
}

/* A comma within brackets, or after a backslash, is part of its pattern. */
static cv_status add_list(cv_arena *arena, struct patterns *patterns, cv_str start, cv_str list,
                          cv_error *err) {
    int depth = 0;
    for (size_t i = 0, from = 0; i <= list.size && list.size > 0; i++) {
        if (i + 1 < list.size && list.data[i] == '\\') {
            i++;
        } else if (i < list.size && (list.data[i] != ',' || depth > 0)) {
            depth += (list.data[i] == '{' || list.data[i] == '[') -
                     (list.data[i] == '}' || list.data[i] == ']');
        } else {
            cv_str pattern = cv_str_trim(cv_str_of(list.data + from, i - from));
            if (pattern.size > 0 &&
                patterns_add(arena, patterns, without_escaped_commas(arena, start, pattern), err) !=
                    CV_OK)
                return err->status;
            from = i + 1;
        }
    }
    return CV_OK;
}

static cv_status read_list(struct selection *self, const cv_config *config, const char *key,
                           struct patterns *patterns, cv_error *err) {
    self->blamed = key;
    return add_list(self->arena, patterns, cv_cstr(""), cv_cstr(cv_config_get(config, key)), err);
}

static cv_status read_filter(struct selection *self, const cv_config *config, const char *stem,
                             struct filter *filter, cv_error *err) {
    const char *include = cv_str_format(self->arena, "%s.include.list", stem).data;
    const char *exclude = cv_str_format(self->arena, "%s.exclude.list", stem).data;
    if (read_list(self, config, include, &filter->include, err) != CV_OK ||
        read_list(self, config, exclude, &filter->exclude, err) != CV_OK)
        return err->status;
    if (filter->include.count > 0 && filter->exclude.count > 0)
        return cv_fail(err, CV_ERR_CONFIG, "%s is set too, and only one of them may be", include);
    return CV_OK;
}

static cv_status read_keys(struct selection *self, cv_error *err) {
    self->blamed = "message.key.columns";
    for (cv_str rest = self->settings->key_columns, entry, table;
         cv_str_split(&rest, ';', &entry);) {
        if (cv_str_trim(entry).size == 0)
            continue;
        cv_str_split(&entry, ':', &table);
        if (cv_str_trim(entry).size == 0)
            return cv_fail(err, CV_ERR_CONFIG, "\"%.*s\" is not followed by a colon and columns",
                           CV_STR_ARG(table));
        cv_str start = cv_str_concat(self->arena, cv_str_trim(table), cv_cstr("\\."));
        if (add_list(self->arena, &self->keys, start, entry, err) != CV_OK)
            return err->status;
    }
    return CV_OK;
}

static int by_precedence(const void *first, const void *second) {
    const struct disguise_rule *a = first, *b = second;
    return (int)a->disguise.kind - (int)b->disguise.kind;
}

static cv_status read_disguises(struct selection *self, const cv_config *config, cv_error *err) {
    self->rules = cv_arena_zero(self->arena, cv_config_count(config), sizeof *self->rules);
    for (size_t i = 0; i < cv_config_count(config); i++) {
        struct disguise_rule *rule = &self->rules[self->rule_count];
        cv_status status =
            disguise_parse(self->arena, cv_config_key_at(config, i), &rule->disguise, err);
        self->blamed = rule->disguise.setting; /* The key itself may hold a salt. */
        if (!self->blamed)
            continue;
        if (status != CV_OK || add_list(self->arena, &rule->columns, cv_cstr(""),
                                        cv_cstr(cv_config_value_at(config, i)), err) != CV_OK)
            return err->status;
        self->rule_count++;
    }
    qsort(self->rules, self->rule_count, sizeof *self->rules, by_precedence);
    return CV_OK;
}

cv_status selection_init(struct selection *self, const struct settings *settings,
                         const cv_config *config, cv_arena *arena, cv_error *err) {
    *self = (struct selection){.arena = arena, .settings = settings};
    if (read_filter(self, config, "schema", &self->schemas, err) != CV_OK ||
        read_filter(self, config, "table", &self->tables, err) != CV_OK ||
        read_filter(self, config, "column", &self->columns, err) != CV_OK ||
        read_filter(self, config, "message.prefix", &self->prefixes, err) != CV_OK ||
        read_list(self, config, "snapshot.include.collection.list", &self->snapshot, err) !=
            CV_OK ||
        read_keys(self, err) != CV_OK)
        return err->status;
    return read_disguises(self, config, err);
}

ptrdiff_t selection_find(struct selection *self, const struct patterns *patterns, cv_str name) {
    for (size_t i = 0; i < patterns->count; i++) {
        bool matches = false;
        cv_regex_matches(patterns->items[i], name, &matches, &self->fault);
        if (matches)
            return (ptrdiff_t)i;
    }
    return -1;
}

bool selection_admits(struct selection *self, const struct filter *filter, cv_str name) {
    return filter->include.count > 0 ? selection_find(self, &filter->include, name) >= 0
                                     : selection_find(self, &filter->exclude, name) < 0;
}

bool title_is(cv_str title, cv_str given) {
    size_t at = 0;
    for (size_t i = 0; i < given.size; i++)
        if (at < title.size && given.data[i] == title.data[at])
            at++;
        else if (given.data[i] != '"')
            return false;
    return at == title.size;
}

bool selection_is_signal(const struct selection *self, cv_str title) {
    for (size_t i = 0; i < self->settings->signal_tables.count; i++)
        if (title_is(title, self->settings->signal_tables.items[i]))
            return true;
    return false;
}

bool selection_captures(struct selection *self, cv_str schema, cv_str title) {
    if (selection_is_signal(self, title))
        return true;
    return !cv_str_ends_with(title, ".spatial_ref_sys") && /* PostGIS's own. */
           selection_admits(self, &self->schemas, schema) &&
           selection_admits(self, &self->tables, title);
}

const struct disguise *selection_disguise(struct selection *self, cv_str title) {
    for (size_t i = 0; i < self->rule_count; i++)
        if (selection_find(self, &self->rules[i].columns, title) >= 0)
            return &self->rules[i].disguise;
    return NULL;
}
