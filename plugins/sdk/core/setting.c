/* setting.c - parsing and checking settings. Errors have the words of Java's ConfigDef. */
#include "plugins/sdk/core/setting.h"

#include <stdlib.h>
#include <strings.h>

/* Leaves room in a message for the cause. */
#define MAX_SHOWN_SIZE 300

/* One value on its way into a field. */
struct binding {
    const cv_setting *setting;
    const char *value; /* As the user wrote it. */
    cv_str text;       /* Trimmed. */
    cv_arena *arena;
    void *field;
    cv_error *err;
};

cv_setting cv_settings_at(cv_settings settings, size_t index) {
    cv_setting row = {0};
    memcpy(&row, (const char *)settings.rows + index * settings.row_size,
           settings.row_size < sizeof row ? settings.row_size : sizeof row);
    return row;
}

static cv_status invalid(const struct binding *b, const char *cause, const char *detail) {
    const char *value = b->setting->secret ? "[hidden]" : b->value;
    size_t size = strnlen(value, MAX_SHOWN_SIZE);
    while (size > 0 && (value[size] & 0xC0) == 0x80)
        size--;
    return cv_fail(b->err, CV_ERR_CONFIG, "Invalid value %.*s%s for configuration %s: %s%s",
                   (int)size, value, value[size] ? "..." : "", b->setting->name, cause, detail);
}

static bool is_word(cv_str text, const char *word) {
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

static cv_status choose(const struct binding *b, int32_t *index) {
    const char *const *choices = b->setting->choices;
    for (*index = 0; choices[*index]; ++*index) {
        if (is_word(b->text, choices[*index]))
            return CV_OK;
    }
    cv_buffer all = {0};
    for (size_t i = 0; choices[i]; i++)
        cv_buffer_printf(&all, "%s%s", i ? ", " : "", choices[i]);
    cv_status status = invalid(b, "String must be one of: ", cv_buffer_cstr(&all));
    cv_buffer_free(&all);
    return status;
}

/* A choice is stored as the table spells it, so that a plugin can compare bytes. */
static cv_status bind_text(const struct binding *b, cv_str *out) {
    int32_t index;
    if (!b->setting->choices)
        *out = cv_str_copy(b->arena, b->text);
    else if (choose(b, &index) == CV_OK)
        *out = cv_cstr(b->setting->choices[index]);
    else
        return CV_ERR_CONFIG;
    return CV_OK;
}

static cv_status bind_string(struct binding *b) {
    if (b->setting->untrimmed)
        b->text = cv_cstr(b->value);
    if (b->setting->non_empty && b->text.size == 0)
        return invalid(b, "String must be non-empty", "");
    return bind_text(b, b->field);
}

static cv_status bind_boolean(const struct binding *b) {
    bool truth = is_word(b->text, "true");
    if (!truth && !is_word(b->text, "false"))
        return invalid(b, "Expected value to be either true or false", "");
    *(bool *)b->field = truth;
    return CV_OK;
}

static cv_status bind_integer(const struct binding *b, const char *type, int64_t largest) {
    const cv_setting *setting = b->setting;
    int64_t number;
    if (!cv_str_to_int64(b->text, &number) || number > largest || number < -largest - 1)
        return invalid(b, "Not a number of type ", type);
    if (setting->min && number < strtoll(setting->min, NULL, 10))
        return invalid(b, "Value must be at least ", setting->min);
    if (setting->max && number > strtoll(setting->max, NULL, 10))
        return invalid(b, "Value must be no more than ", setting->max);
    if (setting->type == CV_SETTING_SHORT)
        *(int16_t *)b->field = (int16_t)number;
    else if (setting->type == CV_SETTING_INT)
        *(int32_t *)b->field = (int32_t)number;
    else
        *(int64_t *)b->field = number;
    return CV_OK;
}

static cv_status bind_double(const struct binding *b) {
    const cv_setting *setting = b->setting;
    char *end;
    double number = strtod(b->text.data, &end);
    if (b->text.size == 0 || end != b->text.data + b->text.size)
        return invalid(b, "Not a number of type ", "DOUBLE");
    if (setting->min && !(number >= strtod(setting->min, NULL)))
        return invalid(b, "Value must be at least ", setting->min);
    if (setting->max && !(number <= strtod(setting->max, NULL)))
        return invalid(b, "Value must be no more than ", setting->max);
    *(double *)b->field = number;
    return CV_OK;
}

static cv_status check_items(const struct binding *b, cv_list list) {
    const char *fault = NULL;
    cv_cache *seen = cv_cache_new(0, NULL);
    for (size_t i = 0; i < list.count && !fault; i++) {
        if (list.items[i].size == 0)
            fault = "empty";
        else if (cv_cache_get(seen, list.items[i]))
            fault = "duplicated";
        cv_cache_put(seen, list.items[i], seen);
    }
    cv_cache_free(seen);
    if (!fault)
        return CV_OK;
    return cv_fail(b->err, CV_ERR_CONFIG, "Configuration '%s' values must not be %s.",
                   b->setting->name, fault);
}

static cv_status bind_list(const struct binding *b) {
    size_t count = b->text.size > 0;
    for (size_t i = 0; i < b->text.size; i++)
        count += b->text.data[i] == ',';
    if (count == 0 && b->setting->non_empty)
        return cv_fail(
            b->err, CV_ERR_CONFIG,
            "Configuration '%s' must not be empty. Valid values include: any non-empty value",
            b->setting->name);
    cv_str *items = cv_arena_zero(b->arena, count, sizeof *items), rest = b->text;
    struct binding item = *b;
    for (size_t i = 0; i < count && cv_str_split(&rest, ',', &item.text); i++) {
        item.text = cv_str_trim(item.text);
        if (bind_text(&item, &items[i]) != CV_OK)
            return CV_ERR_CONFIG;
    }
    cv_list list = {items, count};
    *(cv_list *)b->field = list;
    return b->setting->repeats ? CV_OK : check_items(b, list);
}

static cv_status bind_value(struct binding *b) {
    switch (b->setting->type) {
    case CV_SETTING_BOOLEAN:
        return bind_boolean(b);
    case CV_SETTING_SHORT:
        return bind_integer(b, "SHORT", INT16_MAX);
    case CV_SETTING_INT:
        return b->setting->choices ? choose(b, b->field) : bind_integer(b, "INT", INT32_MAX);
    case CV_SETTING_LONG:
        return bind_integer(b, "LONG", INT64_MAX);
    case CV_SETTING_DOUBLE:
        return bind_double(b);
    case CV_SETTING_LIST:
        return bind_list(b);
    default:
        return bind_string(b);
    }
}

cv_status cv_setting_bind(const cv_setting *setting, const char *value, cv_arena *arena,
                          void *state, cv_error *err) {
    max_align_t unbound;
    struct binding b = {.setting = setting, .arena = arena, .field = &unbound, .err = err};
    if (state && setting->bound_at)
        b.field = (char *)state + setting->bound_at - 1;
    b.value = value ? value : setting->fallback;
    if (!b.value) {
        if (setting->required)
            return cv_fail(err, CV_ERR_CONFIG,
                           "Missing required configuration \"%s\" which has no default value.",
                           setting->name);
        if (setting->type == CV_SETTING_INT && setting->choices)
            *(int32_t *)b.field = -1;
        return CV_OK;
    }
    b.text = cv_str_trim(cv_cstr(b.value));
    if (setting->refused && !is_word(b.text, setting->fallback ? setting->fallback : "")) {
        invalid(&b, "Culvert does not support this", "");
        return cv_hint(err, "%s", setting->refused);
    }
    if (setting->refused && !setting->fallback)
        return CV_OK;
    if (!arena)
        b.arena = cv_arena_new();
    cv_status status = bind_value(&b);
    if (!arena)
        cv_arena_free(b.arena);
    return status;
}

const char *setting_value(const cv_setting *setting, const cv_config *config) {
    if (!cv_str_ends_with(cv_cstr(setting->name), "."))
        return cv_config_get(config, setting->name);
    for (size_t i = 0; i < cv_config_count(config); i++) {
        if (cv_str_starts_with(cv_cstr(cv_config_key_at(config, i)), setting->name))
            return cv_config_value_at(config, i);
    }
    return NULL;
}

cv_status cv_settings_bind(cv_settings settings, const cv_config *config, cv_arena *arena,
                           void *state, cv_error *err) {
    cv_status status = CV_OK;
    for (size_t i = 0; i < settings.count && status == CV_OK; i++) {
        cv_setting setting = cv_settings_at(settings, i);
        status = cv_setting_bind(&setting, setting_value(&setting, config), arena, state, err);
    }
    return status;
}
