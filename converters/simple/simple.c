/* simple.c - the library's entry point, and the wording that its converters share. */
#include "converters/simple/simple.h"

const char *part_name(const cv_task *task) {
    uint32_t part = cv_task_part(task);
    return part == CV_KEY ? "key" : part == CV_HEADER ? "header" : "value";
}

cv_str converter_setting(const cv_task *task) {
    cv_str prefix = cv_cstr(cv_task_prefix(task));
    return cv_str_of(prefix.data, prefix.size - cv_str_ends_with(prefix, "."));
}

void reject_type(cv_task *task, const cv_slot *slot, const char *name, cv_type wanted) {
    static const char *const logical_names[] = {[CV_DECIMAL] = "decimal",
                                                [CV_DATE] = "date",
                                                [CV_TIME] = "time",
                                                [CV_TIMESTAMP] = "timestamp"};
    const cv_datum *datum = slot->datum;
    bool value_fits = datum->value.type == CV_NULL || datum->value.type == wanted;
    cv_type type = value_fits && datum->schema ? datum->schema->type : datum->value.type;
    cv_error err;
    cv_fail(&err, CV_ERR_DATA, "%s writes only %s, but the %s is of type %s", name,
            cv_type_name(wanted), part_name(task),
            datum->value.logical ? logical_names[datum->value.logical] : cv_type_name(type));
    cv_hint(&err, "Set %.*s to a converter for that type, such as %s.",
            CV_STR_ARG(converter_setting(task)),
            type == CV_STRING ? "StringConverter" : "JsonConverter");
    cv_record_fail(slot->record, &err);
}

CV_EXPORT_PLUGINS(&string_converter.plugin, &simple_header_converter.plugin,
                  &byte_array_converter.plugin, &boolean_converter.plugin, &short_converter.plugin,
                  &integer_converter.plugin, &long_converter.plugin, &float_converter.plugin,
                  &double_converter.plugin)
