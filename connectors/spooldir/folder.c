/* folder.c - scans input.path. */
#include "connectors/spooldir/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <zlib.h>

enum { MAX_DEPTH = 100 };

void folder_open(struct folder *self, const struct settings *settings, cv_task *task) {
    cv_arena *arena = cv_task_arena(task);
    cv_str root = settings->input_path;
    char *working = root.data[0] == '/' ? NULL : realpath(".", NULL);
    while (cv_str_ends_with(root, "/"))
        root.size--;
    *self = (struct folder){
        .settings = settings,
        .task = task,
        .root = cv_str_format(arena, "%s%s%.*s", working ? working : "", working ? "/" : "",
                              CV_STR_ARG(root))
                    .data,
        .arena = cv_arena_new(),
        .passed = cv_cache_new(0, free),
    };
    free(working);
}

void folder_close(struct folder *self) {
    cv_arena_free(self->arena);
    cv_buffer_free(&self->files);
    cv_cache_free(self->passed);
}

int64_t file_modified_ms(const struct file *file) {
    return file->info.st_mtim.tv_sec * 1000 + file->info.st_mtim.tv_nsec / 1000000;
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_same_time(struct timespec a, struct timespec b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

static bool has_same_contents(const struct stat *a, const struct stat *b) {
    return is_same_file(a, b) && a->st_size == b->st_size && is_same_time(a->st_mtim, b->st_mtim);
}

bool file_is_unchanged(const struct file *file) {
    struct stat now;
    return stat(file->path, &now) == 0 && has_same_contents(&now, &file->info);
}

static void remember(cv_cache *passed, const struct file *file) {
    cv_cache_put(passed, cv_cstr(file->path),
                 memcpy(cv_alloc(1, sizeof file->info), &file->info, sizeof file->info));
}

void folder_pass_over(struct folder *self, const struct file *file) {
    remember(self->passed, file);
}

struct scan {
    int64_t now;
    struct stat error_folder, finished_folder; /* Which may lie inside. */
    cv_cache *passed;                          /* Those that are still there. */
    cv_buffer path;
};

static bool is_ours(const struct folder *self, cv_str name) {
    bool matches = false;
    cv_error err;
    if (crc32_z(0, (const Bytef *)name.data, name.size) % (uLong)self->settings->task_count !=
        (uLong)MAX(cv_task_number(self->task), 0))
        return false;
    /* A pattern is for text, so other bytes in a name count as question marks. */
    char text[NAME_MAX + 1];
    bool is_text = cv_str_is_utf8(name);
    for (size_t i = 0; i < name.size; i++)
        text[i] = is_text || (uint8_t)name.data[i] < 0x80 ? name.data[i] : '?';
    return cv_regex_matches(self->settings->pattern, cv_str_of(text, name.size), &matches, &err) ==
               CV_OK &&
           matches;
}

/* Whether a program is known to have it open for writing, in which case the kernel refuses a read
 * lease. NFS and SMB refuse for other reasons too. A writer that comes meanwhile raises a signal,
 * so that has to be one which is ignored. */
static bool has_writer(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (fd < 0)
        return false;
    struct statfs system;
    bool refused = fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, F_RDLCK) != 0 &&
                   errno == EAGAIN && fstatfs(fd, &system) == 0;
    close(fd);
    return refused && system.f_type != NFS_SUPER_MAGIC && system.f_type != CIFS_SUPER_MAGIC &&
           system.f_type != SMB2_SUPER_MAGIC;
}

static void consider(struct folder *self, struct scan *scan, size_t name_at) {
    struct file file = {.path = cv_buffer_cstr(&scan->path)};
    if (stat(file.path, &file.info) != 0 || !S_ISREG(file.info.st_mode))
        return;
    const struct stat *passed = cv_cache_get(self->passed, cv_cstr(file.path));
    if (passed && has_same_contents(passed, &file.info) &&
        is_same_time(passed->st_ctim, file.info.st_ctim)) {
        remember(scan->passed, &file);
        return;
    }
    /* A time in the future comes from another machine's clock, and says nothing. */
    int64_t age = scan->now - file_modified_ms(&file), least = self->settings->minimum_age_ms;
    if (least > 0 && age < least)
        return;
    if (age < SETTLE_MS && age > -SETTLE_MS) {
        self->unsettled = true;
        return;
    }
    file.path = cv_str_copy(self->arena, cv_buffer_str(&scan->path)).data;
    /* What it wrote after a pause would go to a file that has been moved away. */
    if (self->settings->cleanup != CLEANUP_NONE && has_writer(file.path)) {
        self->unsettled = true;
        self->being_written = file.path;
        return;
    }
    file.relative = file.path + strlen(self->root) + 1;
    file.name = file.path + name_at;
    cv_buffer_add(&self->files, cv_str_of(&file, sizeof file));
}

/* Links to folders are not followed. */
static bool is_to_be_walked(const struct scan *scan, DIR *listing, const struct dirent *entry) {
    struct stat info;
    int folder = dirfd(listing);
    return folder >= 0 && (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) &&
           strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
           fstatat(folder, entry->d_name, &info, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISDIR(info.st_mode) && !is_same_file(&info, &scan->error_folder) &&
           !is_same_file(&info, &scan->finished_folder);
}

static cv_status walk(struct folder *self, struct scan *scan, int depth, cv_error *err) {
    cv_buffer_add_byte(&scan->path, '/');
    size_t name_at = scan->path.size;
    DIR *listing = opendir(cv_buffer_cstr(&scan->path));
    if (!listing && depth > 0 && (errno == ENOENT || errno == EACCES))
        return CV_OK; /* Another task has emptied it, or it is such as lost+found. */
    if (!listing)
        return cv_fail(err, CV_ERR_RETRY, "could not list \"%s\" in input.path: %s",
                       scan->path.data, strerror(errno));
    cv_status status = CV_OK;
    for (const struct dirent *entry; status == CV_OK && (entry = readdir(listing));) {
        scan->path.size = name_at;
        cv_buffer_add_cstr(&scan->path, entry->d_name);
        if (self->settings->recursive && depth < MAX_DEPTH && is_to_be_walked(scan, listing, entry))
            status = walk(self, scan, depth + 1, err);
        else if (is_ours(self, cv_cstr(entry->d_name)))
            consider(self, scan, name_at);
    }
    closedir(listing);
    return status;
}

static int compare_numbers(int64_t a, int64_t b) { return (a > b) - (a < b); }

static int compare_files(const void *first, const void *second, void *settings) {
    const struct file *a = first, *b = second;
    cv_list order = ((const struct settings *)settings)->order;
    for (size_t i = 0; i < order.count; i++) {
        const char *by = order.items[i].data;
        int result = strncasecmp(by, "Name", 4) == 0 ? strcmp(a->name, b->name)
                     : strncasecmp(by, "Length", 6) == 0
                         ? compare_numbers(a->info.st_size, b->info.st_size)
                         : compare_numbers(file_modified_ms(a), file_modified_ms(b));
        if (result != 0)
            return strcasestr(by, "Desc") ? -result : result;
    }
    return strcmp(a->relative, b->relative);
}

cv_status folder_scan(struct folder *self, cv_error *err) {
    struct scan scan = {.now = cv_now_ms(), .passed = cv_cache_new(0, free)};
    stat(self->settings->error_path.data, &scan.error_folder);
    stat(self->settings->finished_path.data, &scan.finished_folder);
    cv_arena_reset(self->arena);
    self->files.size = self->taken = 0;
    self->unsettled = false;
    self->being_written = NULL;
    cv_buffer_add_cstr(&scan.path, self->root);
    cv_status status = walk(self, &scan, 0, err);
    cv_buffer_free(&scan.path);
    cv_cache_free(status == CV_OK ? self->passed : scan.passed);
    if (status != CV_OK) {
        self->files.size = 0;
        return status;
    }
    self->passed = scan.passed;
    if (self->files.size > 0)
        qsort_r(self->files.data, self->files.size / sizeof(struct file), sizeof(struct file),
                compare_files, (void *)self->settings);
    return CV_OK;
}

const struct file *folder_next(struct folder *self) {
    if (self->taken == self->files.size / sizeof(struct file))
        return NULL;
    return (const struct file *)self->files.data + self->taken++;
}
