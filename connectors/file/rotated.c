/* rotated.c - finds what a log rotation has left beside a file. */
#include "connectors/file/rotated.h"

#include <culvert/memory.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

int64_t written_at(const struct stat *info) {
    return (int64_t)((uint64_t)info->st_mtim.tv_sec * 1000000000 + info->st_mtim.tv_nsec);
}

/* Beside a file named "worker", "worker-2" is more likely another program's than a rotated one. */
static bool is_numbered(const char *name, const char *suffix) {
    bool may_be_dashed = strchr(name, '.') || strlen(suffix) >= strlen("-240131");
    return strchr(may_be_dashed ? ".-_" : ".", suffix[0]) &&
           suffix[strspn(suffix, "0123456789.-_")] == '\0';
}

static int compare_times(const void *first, const void *second) {
    const struct rotated *a = first, *b = second;
    return (a->written > b->written) - (a->written < b->written);
}

size_t rotated_list(const char *path, cv_arena *arena, struct rotated **files) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    DIR *listing = opendir(cv_str_format(arena, "%.*s.", (int)(name - path), path).data);
    cv_buffer found = {0};
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (!cv_str_starts_with(cv_cstr(entry->d_name), name) || strcmp(entry->d_name, name) == 0)
            continue;
        const char *suffix = entry->d_name + strlen(name);
        const char *other = cv_str_format(arena, "%s%s", path, suffix).data;
        struct stat info;
        if (stat(other, &info) != 0 || !S_ISREG(info.st_mode) || info.st_size == 0)
            continue;
        struct rotated file = {other, written_at(&info), is_numbered(name, suffix)};
        cv_buffer_add(&found, cv_str_of(&file, sizeof file));
    }
    if (listing)
        closedir(listing);
    size_t count = found.size / sizeof **files;
    *files = memcpy(cv_arena_alloc(arena, found.size), cv_buffer_str(&found).data, found.size);
    cv_buffer_free(&found);
    qsort(*files, count, sizeof **files, compare_times);
    return count;
}

int rotated_open(cv_task *task, const char *name) {
    cv_error refusal;
    if (cv_task_check_path(task, name, &refusal) != CV_OK)
        return -1;
    return open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}
