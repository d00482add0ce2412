/* given.c - finding a .proto file's imports on disk, and its records' message. */
#include "given.h"
#include <stdlib.h>
#include <unistd.h>

#define MAX_IMPORT_SIZE (32 << 20)

struct search {
    cv_task *task;
    const char *path; /* Of the main file, in full. */
};

/* Imports are named from the root of a tree of files, which is the main file's folder or above. */
static cv_status find_file(void *context, cv_str name, cv_arena *arena, cv_str *text,
                           cv_error *err) {
    const struct search *search = context;
    if (pb_known_file(name).data)
        return CV_OK;
    const char *slashed = cv_str_format(arena, "/%.*s/", CV_STR_ARG(name)).data;
    if (strstr(slashed, "/../") || strstr(slashed, "//"))
        return cv_fail(err, CV_ERR_CONFIG, "the path must be relative, and have no \"..\"");
    for (const char *end = strrchr(search->path, '/'); end;
         end = memrchr(search->path, '/', end - search->path)) {
        const char *path = cv_str_format(arena, "%.*s/%.*s", (int)(end - search->path),
                                         search->path, CV_STR_ARG(name))
                               .data;
        if (cv_task_check_path(search->task, path, err) == CV_OK && access(path, F_OK) == 0)
            return cv_read_text_file(arena, path, MAX_IMPORT_SIZE, text, err);
    }
    return CV_OK;
}

/* Marks the top-level messages that the fields of `message`, which is in `owner`, lead into. */
static void mark_used(const struct pb_message *message, const struct pb_message *owner,
                      bool *used) {
    for (size_t i = 0; i < message->fields.count; i++) {
        const struct pb_message *type = message->fields.items[i].message;
        while (type && type->parent->parent)
            type = type->parent;
        if (type && type != owner && type->file == owner->file && !type->implicit)
            used[type->index] = true;
    }
    for (size_t i = 0; i < message->messages.count; i++)
        mark_used(message->messages.items[i], owner, used);
}

/* Another message would read most records without an error, as zeros. So nothing is guessed. */
static const struct pb_message *only_root(cv_arena *arena, const struct pb_message *top) {
    bool *used = cv_arena_zero(arena, top->messages.count, sizeof *used);
    for (size_t i = 0; i < top->messages.count; i++)
        mark_used(top->messages.items[i], top->messages.items[i], used);
    const struct pb_message *root = NULL;
    for (size_t i = 0; i < top->messages.count; i++) {
        const struct pb_message *each = top->messages.items[i];
        if (each->implicit || used[each->index])
            continue;
        if (root)
            return NULL;
        root = each;
    }
    return root;
}

const struct pb_message *pb_load_given(cv_task *task, cv_str text, cv_str path, cv_str name,
                                       cv_error *err) {
    cv_arena *arena = cv_task_arena(task);
    char *folder = path.data && path.data[0] != '/' ? get_current_dir_name() : NULL;
    struct search search = {task, folder ? cv_str_format(arena, "%s/%s", folder, path.data).data
                                         : path.data};
    free(folder);
    struct pb_importer importer = {find_file, &search};
    const struct pb_file *file = pb_load(arena, text, path.data ? &importer : NULL, err);
    if (!file)
        return NULL;
    const struct pb_message *first = pb_message_at(file, (const int32_t[]){0}, 1);
    if (!first) {
        cv_fail(err, CV_ERR_CONFIG, "it declares no message");
        return NULL;
    }
    const struct pb_message *message =
        name.size ? pb_message_named(file, name) : only_root(arena, &file->top);
    if (message)
        return message;
    if (name.size)
        cv_fail(err, CV_ERR_CONFIG, "it has no message \"%s\"", name.data);
    else
        cv_fail(err, CV_ERR_CONFIG, "it does not show which of its messages the records are");
    cv_hint(err, "Set %sschema.message to one of them, such as %s.", cv_task_prefix(task),
            first->full_name.data);
    return NULL;
}
