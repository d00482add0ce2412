/* find.c - looks a plugin up by any of its names. */
#include "worker/catalog/catalog.h"

#include "worker/base/config_json.h"
#include "worker/base/spelling.h"
#include "worker/catalog/versions.h"
#include <stdlib.h>

static const struct {
    const char *suffix; /* What a short name may leave out. */
    const char *interface;
} kinds_of[] = {
    [CV_KIND_source] = {"Connector", "Connector"},
    [CV_KIND_sink] = {"Connector", "Connector"},
    [CV_KIND_transform] = {"Transformation", "Transformation"},
    [CV_KIND_predicate] = {"Predicate", "Predicate"},
    [CV_KIND_converter] = {"Converter", "Converter"},
    [CV_KIND_provider] = {"ConfigProvider", "ConfigProvider"},
    [CV_KIND_partitioner] = {"Partitioner", "Partitioner"},
};

/* How well a name fits: a full name wins over a short form. */
enum fit { FIT_NONE, FIT_SHORT, FIT_FULL };

static enum fit fit_of(const char *known, const char *suffix, const char *name) {
    if (strcmp(known, name) == 0)
        return FIT_FULL;
    cv_str simple = cv_cstr(simple_name(known));
    if (!*name || !cv_str_starts_with(simple, name))
        return FIT_NONE;
    const char *rest = simple.data + strlen(name);
    return !*rest || strcmp(rest, suffix) == 0 ? FIT_SHORT : FIT_NONE;
}

static bool is_of(const json_t *entry, uint32_t kinds) {
    int64_t kind = member_integer(entry, "kind");
    return kind != 0 && (kinds & KIND(kind));
}

static enum fit entry_fit(const json_t *entry, uint32_t kinds, const char *name) {
    if (!is_of(entry, kinds))
        return FIT_NONE;
    const char *suffix = kinds_of[member_integer(entry, "kind")].suffix;
    enum fit best = fit_of(member_text(entry, "name"), suffix, name);
    size_t i;
    json_t *alias;
    json_array_foreach(json_object_get(entry, "aliases"), i, alias) {
        enum fit fit = fit_of(json_string_value(alias), suffix, name);
        best = fit > best ? fit : best;
    }
    return best;
}

/* Compares simple names, since a long package in common says nothing. */
static const char *nearest_class(const json_t *catalog, uint32_t kinds, const char *name) {
    cv_arena *arena = cv_arena_new();
    const char **forms = cv_arena_zero(arena, 2 * json_array_size(catalog), sizeof *forms);
    const char **classes = cv_arena_zero(arena, 2 * json_array_size(catalog), sizeof *classes);
    size_t count = 0, i;
    json_t *entry;
    json_array_foreach(catalog, i, entry) {
        if (!is_of(entry, kinds))
            continue;
        const char *suffix = kinds_of[member_integer(entry, "kind")].suffix;
        cv_str form = cv_cstr(simple_name(member_text(entry, "class")));
        classes[count] = classes[count + 1] = member_text(entry, "class");
        forms[count++] = form.data;
        form.size -= cv_str_ends_with(form, suffix) ? strlen(suffix) : 0;
        forms[count++] = cv_str_copy(arena, form).data;
    }
    const char *nearest = nearest_name(simple_name(name), forms, count), *found = NULL;
    for (i = 0; i < count && !found; i++)
        found = forms[i] == nearest ? classes[i] : NULL;
    cv_arena_free(arena);
    return found;
}

/* The error of the library that once `held` the plugin, or else of any that was skipped. */
static const char *find_skipped(const json_t *catalog, uint32_t kinds, const char *name,
                                bool *held) {
    const char *error = NULL;
    *held = false;
    for (size_t i = 0; i < json_array_size(catalog) && !*held; i++) {
        const json_t *entry = json_array_get(catalog, i), *earlier = json_object_get(entry, "held");
        error = member_text(entry, "error") ? member_text(entry, "error") : error;
        for (size_t k = 0; k < json_array_size(earlier); k++)
            *held |= entry_fit(json_array_get(earlier, k), kinds, name) != FIT_NONE;
    }
    return error;
}

static void fail_unknown(const json_t *catalog, uint32_t kinds, const char *name, cv_error *err) {
    const char *interface =
        kinds == KIND_ANY ? "a plugin" : kinds_of[__builtin_ctz(kinds)].interface;
    cv_fail(err, CV_ERR_CONFIG, CATALOG_NO_CLASS " that implements %s and which name matches %s",
            interface, name);
    bool held;
    const char *nearest = nearest_class(catalog, kinds, name),
               *skipped = find_skipped(catalog, kinds, name, &held);
    if (held)
        cv_hint(err, "Its library no longer loads: %s", skipped);
    else if (skipped)
        cv_hint(
            err,
            "%s%s%sIt may be in a library that was skipped (GET /plugin-failures lists them): %s",
            nearest ? "Did you mean " : "", nearest ? nearest : "", nearest ? "? " : "", skipped);
    else if (nearest)
        cv_hint(err, "Did you mean %s?", nearest);
    else
        cv_hint(err, "Put its shared object (.so) on plugin.path; Java's jars cannot be loaded. "
                     "GET /connector-plugins?connectorsOnly=false lists what is installed.");
}

static cv_str version_of(const json_t *entry) {
    const char *version = member_text(entry, "version");
    return cv_cstr(version ? version : "");
}

const json_t *catalog_find(const json_t *catalog, uint32_t kinds, const char *name,
                           const char *version, cv_error *err) {
    enum fit best = FIT_NONE;
    size_t i;
    json_t *entry;
    json_array_foreach(catalog, i, entry) {
        enum fit fit = entry_fit(entry, kinds, name);
        best = fit > best ? fit : best;
    }
    if (best == FIT_NONE) {
        fail_unknown(catalog, kinds, name, err);
        return NULL;
    }

    const json_t *first = NULL, *newest = NULL;
    json_array_foreach(catalog, i, entry) {
        if (entry_fit(entry, kinds, name) != best)
            continue;
        first = first ? first : entry;
        if (best == FIT_SHORT && !member_is(entry, "class", member_text(first, "class"))) {
            cv_fail(err, CV_ERR_CONFIG, "More than one class matches the alias %s", name);
            cv_hint(err, "Give the full name, such as %s or %s.", member_text(first, "class"),
                    member_text(entry, "class"));
            return NULL;
        }
        bool matches = true;
        if (version && *version && strcmp(version, "latest") != 0 &&
            version_matches(version, version_of(entry).data, &matches, err) != CV_OK)
            return NULL;
        /* Among equals the later wins, so plugin.path can replace a bundled plugin. */
        if (matches && (!newest || version_compare(version_of(entry), version_of(newest)) >= 0))
            newest = entry;
    }
    if (!newest) {
        cv_fail(err, CV_ERR_CONFIG, "Plugin %s not found that matches the version range %s",
                member_text(first, "class"), version);
        cv_hint(err, "Version %s is installed.", version_of(first).data);
    }
    return newest;
}
