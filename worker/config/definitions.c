/* definitions.c - settings as the "definition" objects of Connect's REST API. */
#include "worker/config/definitions.h"
#include "worker/config/validate.h"

const char *setting_type_name(const cv_setting *row) {
    static const char *const names[] = {
        [CV_SETTING_STRING] = "STRING", [CV_SETTING_BOOLEAN] = "BOOLEAN",
        [CV_SETTING_SHORT] = "SHORT",   [CV_SETTING_INT] = "INT",
        [CV_SETTING_LONG] = "LONG",     [CV_SETTING_DOUBLE] = "DOUBLE",
        [CV_SETTING_LIST] = "LIST",
    };
    if (row->secret)
        return "PASSWORD";
    if (row->names_plugin)
        return "CLASS";
    bool is_word = row->type == CV_SETTING_INT && row->choices;
    return is_word || row->type >= CV_COUNT(names) ? "STRING" : names[row->type];
}

json_t *definition_new(const cv_setting *row, const char *prefix, int order) {
    const char *importance = row->importance == CV_HIGH     ? "HIGH"
                             : row->importance == CV_MEDIUM ? "MEDIUM"
                                                            : "LOW";
    /* clang-format off */
    return json_pack("{ss+ ss sb ss? ss ss ss? si ss ss s[]}",
        "name", prefix, row->name,
        "type", setting_type_name(row),
        "required", row->required && !row->fallback,
        "default_value", row->secret && row->fallback ? "[hidden]" : row->fallback,
        "importance", importance,
        "documentation", row->doc ? row->doc : "",
        "group", row->group,
        "order_in_group", order,
        "width", row->display_name ? "MEDIUM" : "NONE",
        "display_name", row->display_name ? row->display_name : row->name,
        "dependents");
    /* clang-format on */
}

json_t *definition_of_plugin_row(cv_settings settings, size_t index, const char *prefix) {
    cv_setting row = cv_settings_at(settings, index);
    int order = row.group ? 0 : -1;
    for (size_t i = 0; i < index && row.group; i++)
        order += cv_str_is(cv_cstr(cv_settings_at(settings, i).group), row.group);
    return definition_new(&row, prefix, order);
}

json_t *definition_of_common(const struct connector_setting *setting, const cv_plugin *connector) {
    cv_setting row = setting->row;
    if (strcmp(row.name, "connector.plugin.version") == 0)
        row.fallback = connector->version;
    json_t *definition = definition_new(&row, "", setting->order);
    json_object_set_new(definition, "width", json_string(setting->width));
    return definition;
}

bool plugin_has_setting(const cv_plugin *plugin, const char *name) {
    for (size_t i = 0; i < plugin->settings.count; i++)
        if (strcmp(cv_settings_at(plugin->settings, i).name, name) == 0)
            return true;
    return false;
}

json_t *plugin_definitions(const cv_plugin *plugin) {
    json_t *definitions = json_array();
    for (size_t i = 0; i < plugin->settings.count; i++) {
        cv_setting row = cv_settings_at(plugin->settings, i);
        if (!setting_is_prefix(&row))
            json_array_append_new(definitions, definition_of_plugin_row(plugin->settings, i, ""));
    }
    if (plugin->abi.kind != CV_KIND_source && plugin->abi.kind != CV_KIND_sink)
        return definitions;
    for (const struct connector_setting *each = connector_settings; each->row.name; each++)
        if (connector_setting_applies(each, plugin) && !each->ours &&
            !plugin_has_setting(plugin, each->row.name))
            json_array_append_new(definitions, definition_of_common(each, plugin));
    return definitions;
}
