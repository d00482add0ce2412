/* report.c - assembles a validation answer, and keeps provided values out of it. */
#include "worker/config/report.h"
#include "worker/base/config_json.h"
#include "worker/base/secrecy.h"
#include "worker/base/secrets.h"
#include "worker/config/lists.h"

#include <culvert/text.h>

static bool is_provided(const struct report *report, const char *key) {
    return !cv_str_equal(cv_cstr(cv_config_get(report->raw, key)),
                         cv_cstr(cv_config_get(report->resolved, key)));
}

static json_t *member_of(const struct report *report, const char *key, const char *part) {
    return json_object_get(json_object_get(report->entries, key), part);
}

union parsed {
    cv_str string;
    bool boolean;
    int16_t int16;
    int32_t int32;
    int64_t int64;
    double real;
    cv_list list;
};

static void write_parsed(uint32_t type, const union parsed *value, cv_arena *arena,
                         cv_buffer *out) {
    switch (type) {
    case CV_SETTING_BOOLEAN:
        cv_buffer_add_cstr(out, value->boolean ? "true" : "false");
        break;
    case CV_SETTING_SHORT:
        cv_write_int64(out, value->int16);
        break;
    case CV_SETTING_INT:
        cv_write_int64(out, value->int32);
        break;
    case CV_SETTING_LONG:
        cv_write_int64(out, value->int64);
        break;
    case CV_SETTING_DOUBLE:
        cv_write_float64(out, value->real);
        break;
    case CV_SETTING_LIST:
        cv_buffer_add_cstr(out, list_join(value->list, ",", arena));
        break;
    default:
        cv_buffer_add(out, value->string);
    }
}

/* Null when the text is not of the row's type. A value that only breaks a rule is shown. */
static json_t *parsed_value(const cv_setting *row, const char *text) {
    cv_setting plain = {
        .name = row->name,
        .type = row->type == CV_SETTING_INT && row->choices ? CV_SETTING_STRING : row->type,
        .bound_at = 1,
        .repeats = true,
        .untrimmed = row->untrimmed,
    };
    cv_arena *arena = cv_arena_new();
    cv_buffer out = {0};
    union parsed value;
    cv_error err;
    json_t *shown = json_null();
    if (cv_setting_bind(&plain, text, arena, &value, &err) == CV_OK) {
        write_parsed(plain.type, &value, arena, &out);
        shown = json_string(cv_buffer_cstr(&out));
    }
    cv_buffer_free(&out);
    cv_arena_free(arena);
    return shown;
}

static json_t *shown_value(const struct report *report, const char *key, const cv_setting *row) {
    const char *text = cv_config_get(report->raw, key);
    if (is_provided(report, key))
        return json_string(text);
    text = text ? text : row->fallback;
    return !text ? json_null() : row->secret ? json_string(HIDDEN) : parsed_value(row, text);
}

void report_add(struct report *report, const char *key, const cv_setting *row, json_t *definition) {
    json_object_set_new(report->entries, key,
                        json_pack("{so? s{ss so? s[] s[] sb}}", "definition", definition, "value",
                                  "name", key, "value", shown_value(report, key, row),
                                  "recommended_values", "errors", "visible", true));
}

void report_set(struct report *report, const char *key, const char *part, const char *member,
                json_t *value) {
    json_object_set_new(member_of(report, key, part), member, value ? value : json_null());
}

void report_show(struct report *report, const char *key, json_t *value) {
    if (is_provided(report, key))
        json_decref(value);
    else
        report_set(report, key, "value", "value", value);
}

static void append_once(json_t *array, json_t *item) {
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (json_equal(json_array_get(array, i), item)) {
            json_decref(item);
            return;
        }
    }
    json_array_append_new(array, item);
}

void report_recommend(struct report *report, const char *key, const char *value) {
    json_t *values = json_object_get(member_of(report, key, "value"), "recommended_values");
    json_array_append_new(values, json_string(value));
}

/* A message may quote a single item of a provided list. */
static void hide_items(const struct report *report, const char *key, cv_arena *arena) {
    const char *raw = cv_config_get(report->raw, key);
    cv_list items = list_parse(cv_config_get(report->resolved, key), arena);
    for (size_t i = 0; i < items.count && items.count > 1; i++)
        if (!strstr(raw, items.items[i].data))
            secrets_add(items.items[i].data, raw);
}

static json_t *fault_text(const struct fault *fault) {
    cv_error err;
    cv_fail(&err, CV_ERR_CONFIG, "%s", fault->message);
    cv_hint(&err, "%s", fault->hint);
    return error_text_to_json(&err, " ");
}

enum { MAX_ERRORS_PER_KEY = 20 };

static void attach_faults(struct report *report, const struct faults *faults) {
    cv_arena *arena = cv_arena_new();
    const char *key;
    json_t *entry;
    json_object_foreach(report->entries, key, entry) {
        if (faults->first && is_provided(report, key))
            hide_items(report, key, arena);
    }
    for (const struct fault *fault = faults->first; fault; fault = fault->next) {
        if (!json_object_get(report->entries, fault->key)) {
            const char *value = cv_config_get(report->raw, fault->key);
            cv_setting row = {fault->key, .secret = setting_is_secret(fault->key, value, false)};
            report_add(report, fault->key, &row, NULL);
        }
        json_t *errors = json_object_get(member_of(report, fault->key, "value"), "errors");
        if (json_array_size(errors) < MAX_ERRORS_PER_KEY)
            append_once(errors, fault_text(fault));
    }
    cv_arena_free(arena);
}

json_t *report_close(struct report *report, const struct faults *faults) {
    attach_faults(report, faults);
    json_t *configs = json_array(), *groups = json_array(), *entry;
    json_int_t error_count = 0;
    const char *key;
    json_object_foreach(report->entries, key, entry) {
        json_t *group = json_object_get(json_object_get(entry, "definition"), "group");
        if (json_is_string(group))
            append_once(groups, json_incref(group));
        error_count += json_array_size(json_object_get(member_of(report, key, "value"), "errors"));
        json_array_append(configs, entry);
    }
    json_decref(report->entries);
    return json_pack("{ss sI so so}", "name", cv_config_get(report->raw, "connector.class"),
                     "error_count", error_count, "groups", groups, "configs", configs);
}
