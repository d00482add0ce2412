/* pointer.c - JSON Pointers. */
#include "connectors/http/pointer.h"

static cv_str unescape(cv_arena *arena, cv_str step) {
    char *plain = cv_arena_alloc(arena, step.size);
    size_t size = 0;
    for (size_t i = 0; i < step.size; i++) {
        bool escaped = step.data[i] == '~' && i + 1 < step.size &&
                       (step.data[i + 1] == '0' || step.data[i + 1] == '1');
        plain[size++] = escaped && step.data[i + 1] == '1' ? '/' : step.data[i];
        i += escaped;
    }
    return cv_str_of(plain, size);
}

cv_status pointer_parse(cv_arena *arena, cv_str text, struct pointer *pointer, cv_error *err) {
    *pointer = (struct pointer){.text = text};
    if (text.size == 0 || cv_str_is(text, "/"))
        return CV_OK;
    if (text.data[0] != '/')
        return cv_fail(err, CV_ERR_CONFIG, "\"%.*s\" is no JSON Pointer, such as /data/0/id",
                       CV_STR_ARG(text));
    cv_str *steps = cv_arena_zero(arena, text.size, sizeof *steps);
    cv_str rest = cv_str_of(text.data + 1, text.size - 1), step;
    while (cv_str_split(&rest, '/', &step))
        steps[pointer->steps.count++] = unescape(arena, step);
    pointer->steps.items = steps;
    return CV_OK;
}

static const cv_value *step_into(cv_value value, cv_str step) {
    int64_t index;
    if (value.type != CV_ARRAY)
        return cv_map_get(value, step);
    bool is_index = cv_str_to_int64(step, &index) && index >= 0 && index < value.size;
    return is_index ? &value.as.items[index] : NULL;
}

const cv_value *pointer_find(const struct pointer *pointer, const cv_value *document) {
    for (size_t i = 0; document && i < pointer->steps.count; i++)
        document = step_into(*document, pointer->steps.items[i]);
    return document;
}
