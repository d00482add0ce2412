/* source.c - a schema from a registry or a file: finding its imports, and its messages. */
#include "proto.h"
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
    if (cv_pb_known_file(name).data)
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
static void mark_used(const cv_pb_message *message, const cv_pb_message *owner, bool *used) {
    for (size_t i = 0; i < message->fields.count; i++) {
        const cv_pb_message *type = message->fields.items[i].message;
        while (type && type->parent->parent)
            type = type->parent;
        if (type && type != owner && type->file == owner->file && !type->implicit)
            used[type->index] = true;
    }
    for (size_t i = 0; i < message->messages.count; i++)
        mark_used(message->messages.items[i], owner, used);
}

/* Another message would read most records without an error, as zeros. So nothing is guessed. */
static const cv_pb_message *only_root(const cv_pb_message *top) {
    bool *used = cv_alloc(top->messages.count, sizeof *used);
    for (size_t i = 0; i < top->messages.count; i++)
        mark_used(top->messages.items[i], top->messages.items[i], used);
    const cv_pb_message *root = NULL;
    size_t count = 0;
    for (size_t i = 0; i < top->messages.count; i++) {
        const cv_pb_message *each = top->messages.items[i];
        if (!each->implicit && !used[each->index] && count++ == 0)
            root = each;
    }
    free(used);
    return count == 1 ? root : NULL;
}

static cv_status find_reference(void *context, cv_str name, cv_arena *arena, cv_str *text,
                                cv_error *err) {
    const cv_sr_schema *found = cv_cache_get(context, name);
    if (found)
        *text = found->text;
    return CV_OK;
}

/* `file` is NULL after an error. */
static const cv_pb_message *message_at(const struct pb_file *file, const int32_t *indexes,
                                       size_t count, cv_error *err) {
    if (!file)
        return NULL;
    const cv_pb_message *message =
        count ? pb_message_at(file, indexes, count) : pb_message_at(file, (const int32_t[]){0}, 1);
    if (!message)
        cv_fail(err, CV_ERR_DATA, "it %s",
                count ? "has no message at the record's message indexes" : "declares no message");
    return message;
}

const cv_pb_message *cv_pb_parse(cv_arena *arena, const cv_sr_schema *source,
                                 const int32_t *indexes, size_t index_count, cv_error *err) {
    struct pb_importer importer = {find_reference, cv_cache_new(0, NULL)};
    for (size_t i = 0; i < source->import_count; i++)
        cv_cache_put(importer.context, source->imports[i].name, (void *)source->imports[i].schema);
    const struct pb_file *file = pb_load(arena, source->text, &importer, err);
    cv_cache_free(importer.context);
    return message_at(file, indexes, index_count, err);
}

const cv_pb_message *cv_pb_load(cv_task *task, cv_str text, cv_str path, cv_error *err) {
    cv_arena *arena = cv_task_arena(task);
    path = cv_str_copy(arena, path);
    char *folder = path.data && path.data[0] != '/' ? get_current_dir_name() : NULL;
    struct search search = {task, folder ? cv_str_format(arena, "%s/%s", folder, path.data).data
                                         : path.data};
    free(folder);
    struct pb_importer importer = {find_file, &search};
    const cv_pb_message *first =
        message_at(pb_load(arena, text, path.data ? &importer : NULL, err), NULL, 0, err);
    if (!first)
        err->status = CV_ERR_CONFIG;
    return first;
}

const cv_pb_message *cv_pb_choose(cv_task *task, const cv_pb_message *message, cv_error *err) {
    cv_str name = cv_str_trim(cv_cstr(cv_config_get(cv_task_config(task), "schema.message")));
    const cv_pb_message *chosen =
        name.size ? pb_message_named(message->file, name) : only_root(&message->file->top);
    if (chosen)
        return chosen;
    if (name.size)
        cv_fail(err, CV_ERR_CONFIG, "it has no message \"%.*s\"", CV_STR_ARG(name));
    else
        cv_fail(err, CV_ERR_CONFIG, "it does not show which of its messages the records are");
    cv_hint(err, "Set %sschema.message to one of them, such as %s.", cv_task_prefix(task),
            message->full_name.data);
    return NULL;
}

const cv_pb_message *cv_pb_find(const cv_pb_message *message, cv_str name) {
    const cv_pb_message *found = pb_message_named(message->file, name);
    return found && cv_str_equal(found->full_name, name) ? found : NULL;
}

cv_str cv_pb_full_name(const cv_pb_message *message) { return message->full_name; }

size_t cv_pb_indexes(cv_arena *arena, const cv_pb_message *message, const int32_t **indexes) {
    size_t count = 0;
    for (const cv_pb_message *each = message; each->parent; each = each->parent)
        count++;
    int32_t *path = cv_arena_zero(arena, count, sizeof *path);
    for (size_t at = count; at > 0; message = message->parent)
        path[--at] = message->index;
    *indexes = path;
    return count;
}

cv_list cv_pb_imports(const cv_pb_message *message) {
    return (cv_list){message->file->imports.items, message->file->imports.count};
}
