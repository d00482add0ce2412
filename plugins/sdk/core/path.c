/* path.c - the paths in error messages, such as items[2].price. */
#include <culvert/path.h>

#include <stdio.h>

static bool prepend(cv_path *path, const char *mark, cv_str step) {
    size_t size = strlen(mark) + step.size;
    path->cut = path->cut || size > sizeof path->text - path->size;
    if (path->cut)
        return false;
    path->size += size;
    char *to = path->text + sizeof path->text - path->size;
    while (*mark)
        *to++ = *mark++;
    /* A name comes from outside, and must not break a line of the log. */
    for (size_t i = 0; i < step.size; i++)
        to[i] = (uint8_t)step.data[i] < ' ' ? '?' : step.data[i];
    return false;
}

bool cv_path_field(cv_path *path, cv_str name) { return prepend(path, ".", name); }

bool cv_path_index(cv_path *path, size_t index) {
    char step[24];
    snprintf(step, sizeof step, "[%zu]", index);
    return prepend(path, "", cv_cstr(step));
}

cv_status cv_path_report(const cv_path *path, cv_error *err) {
    if (path->size == 0)
        return err->status;
    cv_str steps = cv_str_of(path->text + sizeof path->text - path->size, path->size);
    if (steps.data[0] == '.')
        steps = cv_str_of(steps.data + 1, steps.size - 1);
    return cv_wrap(err, "field \"%s%.*s\"", path->cut ? "..." : "", CV_STR_ARG(steps));
}
