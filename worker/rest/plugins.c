/* plugins.c - the endpoints about plugins. */
#include "worker/base/config_json.h"
#include "worker/catalog/catalog.h"
#include "worker/rest/body.h"
#include "worker/rest/endpoints.h"
#include <stdlib.h>

/* In the order that Java lists them. */
static const struct plugin_type {
    const char *name;
    uint32_t kind, parts;
} types[] = {
    {"sink", CV_KIND_sink, 0},
    {"source", CV_KIND_source, 0},
    {"transformation", CV_KIND_transform, 0},
    {"predicate", CV_KIND_predicate, 0},
    {"converter", CV_KIND_converter, CV_KEY | CV_VALUE},
    {"header_converter", CV_KIND_converter, CV_HEADER},
};

static int by_class(const void *left, const void *right) {
    const json_t *a = *(const json_t *const *)left, *b = *(const json_t *const *)right;
    int order = strcmp(member_text(a, "class"), member_text(b, "class"));
    const char *first = member_text(a, "version"), *second = member_text(b, "version");
    return order ? order : strverscmp(first ? first : "", second ? second : "");
}

static void add_plugins(const struct call *call, const json_t *catalog,
                        const struct plugin_type *type, json_t *list) {
    const json_t **found =
        cv_arena_zero(call->exchange->arena, json_array_size(catalog), sizeof(const json_t *));
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(catalog); i++) {
        const json_t *entry = json_array_get(catalog, i);
        if (member_integer(entry, "kind") == type->kind &&
            (!type->parts || member_integer(entry, "parts") & type->parts))
            found[count++] = entry;
    }
    qsort(found, count, sizeof(const json_t *), by_class);
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_pack("{ss ss ss*}", "class",
                                              member_text(found[i], "class"), "type", type->name,
                                              "version", member_text(found[i], "version")));
}

void list_plugins(const struct call *call) {
    uint32_t kinds = url_flag(&call->url, "connectorsOnly", true) ? KIND_CONNECTORS : KIND_ANY;
    const json_t *catalog = herder_catalog(call->herder);
    json_t *list = json_array();
    for (size_t i = 0; i < CV_COUNT(types); i++)
        if (kinds & KIND(types[i].kind))
            add_plugins(call, catalog, &types[i], list);
    reply_json(call->exchange, 200, list);
}

void list_plugin_failures(const struct call *call) {
    const json_t *catalog = herder_catalog(call->herder);
    json_t *list = json_array(), *entry;
    size_t i;
    json_array_foreach(catalog, i, entry) {
        if (member_text(entry, "error"))
            json_array_append_new(list,
                                  json_pack("{ssss}", "library", member_text(entry, "library"),
                                            "error", member_text(entry, "error")));
    }
    reply_json(call->exchange, 200, list);
}

void get_definitions(const struct call *call) {
    const char *version = url_parameter(&call->url, "version");
    if (version && (!*version || strcmp(version, "latest") == 0))
        version = NULL;
    relay(call, herder_definitions(call->herder, call->name, version), 200);
}

static cv_str without_suffix(cv_arena *arena, const char *class) {
    static const char suffix[] = "Connector";
    cv_str name = cv_cstr(class);
    if (name.size > strlen(suffix) && cv_str_ends_with(name, suffix))
        name.size -= strlen(suffix);
    return cv_str_copy(arena, name);
}

void validate_config(const struct call *call) {
    struct exchange *exchange = call->exchange;
    json_t *config = body_config(exchange, "the settings, such as {\"connector.class\": \"...\"}");
    if (!config)
        return;
    const char *class = member_text(config, "connector.class");
    if (class && !cv_str_ends_with(without_suffix(exchange->arena, class),
                                   without_suffix(exchange->arena, call->name).data))
        reply_error(exchange, 400, "Included connector type %s does not match request type %s",
                    class, call->name);
    else
        relay(call, herder_validate(call->herder, config), 200);
}
