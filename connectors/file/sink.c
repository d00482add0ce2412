/* sink.c - FileStreamSinkConnector: a line for each value, in a file or on standard output. */
#include "connectors/file/sink.h"
#include "connectors/file/file.h"

#include <culvert/text.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

enum { KEPT_BUFFER_BYTES = 8 << 20 };

static const cv_setting settings[] = {
    {CV_BIND("file", struct sink, file), .path = true, .importance = CV_HIGH,
     .doc = "The file to append to. Without it, lines go to standard output."},
};

/* Writers take turns, since a write to a pipe is not atomic and a failed one is taken back. The
 * file's lock keeps other connectors out; it belongs to the whole process, so tasks need this. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static void take_turn(int fd) {
    pthread_mutex_lock(&turn);
    fcntl(fd, F_SETLKW, &(struct flock){.l_type = F_WRLCK});
}

static void end_turn(int fd) {
    fcntl(fd, F_SETLK, &(struct flock){.l_type = F_UNLCK});
    pthread_mutex_unlock(&turn);
}

static cv_status write_failed(const struct sink *self, int cause, cv_error *err) {
    bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    cv_fail(err, cause == EPIPE || cause == EBADF ? CV_ERR_FATAL : CV_ERR_RETRY,
            "could not write to \"%s\": %s", self->name, strerror(cause));
    if (full)
        cv_hint(err, "Make room there. Nothing is lost: the task then goes on by itself.");
    return err->status;
}

/* Removes the last `size` bytes written, unless another program has appended since. */
static void take_back(const struct sink *self, size_t size) {
    struct stat info;
    off_t end = lseek(self->fd, 0, SEEK_CUR);
    if (fstat(self->fd, &info) == 0 && info.st_size == end &&
        ftruncate(self->fd, end - (off_t)size) == 0)
        lseek(self->fd, 0, SEEK_END);
}

/* Writes all of `bytes` or, where that can be arranged, none. Needs the turn. */
static cv_status append(struct sink *self, cv_str bytes, cv_error *err) {
    for (size_t done = 0; done < bytes.size;) {
        ssize_t written = write(self->fd, bytes.data + done, bytes.size - done);
        if (written >= 0) {
            done += (size_t)written;
        } else if (errno == EAGAIN || errno == EINTR) {
            poll(&(struct pollfd){.fd = self->fd, .events = POLLOUT}, 1, -1);
        } else {
            write_failed(self, errno, err);
            if (self->regular && done > 0)
                take_back(self, done);
            return err->status;
        }
    }
    self->unsynced = self->regular;
    return CV_OK;
}

/* Ends a line that a crash left unfinished, so that the next record is not glued to it. */
static cv_status finish_last_line(struct sink *self, cv_error *err) {
    take_turn(self->fd);
    int reader = open(self->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char last = '\n';
    bool unfinished =
        reader >= 0 && pread(reader, &last, 1, lseek(reader, 0, SEEK_END) - 1) == 1 && last != '\n';
    cv_status status = unfinished ? append(self, cv_cstr("\n"), err) : CV_OK;
    if (reader >= 0)
        close(reader);
    end_turn(self->fd);
    return status;
}

static void sync_file(struct sink *self) {
    if (self->unsynced && fdatasync(self->fd) != 0)
        self->sync_error = errno;
    self->unsynced = false;
}

static void close_file(struct sink *self) {
    if (!self->open)
        return;
    pthread_mutex_lock(&turn); /* Closing would release the lock of another task's turn. */
    close(self->fd);
    pthread_mutex_unlock(&turn);
    self->open = false;
}

static void inspect(struct sink *self) {
    struct stat info = {0};
    self->regular = fstat(self->fd, &info) == 0 && S_ISREG(info.st_mode);
    self->inode = info.st_ino;
}

static cv_status open_file(struct sink *self, cv_task *task, cv_error *err) {
    /* Checked each time, since the path may have become a link. */
    if (cv_task_check_path(task, self->name, err) != CV_OK)
        return err->status;
    self->fd = open(self->name, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666);
    if (self->fd < 0 && (errno == ENOSPC || errno == EDQUOT))
        return write_failed(self, errno, err);
    if (self->fd < 0) {
        cv_fail(err, CV_ERR_CONFIG, "could not open \"%s\": %s", self->name, strerror(errno));
        return cv_hint(
            err,
            "Set \"file\" to a file in an existing folder that the worker's user may write to.");
    }
    self->open = true;
    inspect(self);
    if (self->regular && finish_last_line(self, err) != CV_OK) {
        close_file(self);
        return err->status;
    }
    return CV_OK;
}

/* Moves on when the file was rotated or deleted: nobody would see lines added to the old one. */
static cv_status follow_path(struct sink *self, cv_task *task, cv_error *err) {
    struct stat info;
    if (self->open && stat(self->name, &info) == 0 && info.st_ino == self->inode)
        return CV_OK;
    sync_file(self);
    close_file(self);
    return open_file(self, task, err);
}

cv_status sink_start(void *state, cv_task *task, cv_error *err) {
    struct sink *self = state;
    if (self->file.size > 0) {
        self->name = self->file.data;
        return open_file(self, task, err);
    }
    self->name = "standard output";
    self->fd = STDOUT_FILENO;
    inspect(self);
    return CV_OK;
}

cv_status sink_write_lines(struct sink *self, cv_error *err) {
    take_turn(self->fd);
    cv_status status = append(self, cv_buffer_str(&self->lines), err);
    end_turn(self->fd);
    if (self->lines.capacity > KEPT_BUFFER_BYTES)
        cv_buffer_free(&self->lines);
    return status;
}

static cv_status sink_put(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    struct sink *self = state;
    size_t count = cv_batch_count(batch);
    if (count == 0)
        return CV_OK;
    if (self->file.size > 0 && follow_path(self, task, err) != CV_OK)
        return err->status;
    self->lines.size = 0;
    for (size_t i = 0; i < count; i++) {
        const cv_datum *datum = cv_record_value(cv_batch_at(batch, i));
        cv_write_text(&self->lines, datum->schema, datum->value);
        cv_buffer_add_byte(&self->lines, '\n');
    }
    return sink_write_lines(self, err);
}

cv_status sink_flush(void *state, cv_task *task, cv_position *positions, size_t count,
                     cv_error *err) {
    struct sink *self = state;
    sync_file(self);
    int cause = self->sync_error;
    self->sync_error = 0;
    return cause ? write_failed(self, cause, err) : CV_OK;
}

void sink_stop(void *state, cv_task *task) {
    struct sink *self = state;
    close_file(self);
    cv_buffer_free(&self->lines);
}

static cv_status sink_alter_offsets(cv_task *task, const cv_offset *offsets, size_t count,
                                    bool *managed, cv_error *err) {
    *managed = true;
    return CV_OK;
}

static const cv_connector connector = {
    .abi = CV_ABI(connector),
    .task_class = FILE_PACKAGE "FileStreamSinkTask",
    .alter_offsets = sink_alter_offsets,
};

const cv_sink file_sink = {
    .plugin = {.abi = CV_ABI(sink),
               .name = "FileStreamSinkConnector",
               .version = CV_KAFKA_VERSION,
               .aliases = CV_ALIASES(FILE_PACKAGE "FileStreamSinkConnector"),
               .settings = CV_SETTINGS(settings),
               .state_size = sizeof(struct sink)},
    .connector = &connector,
    .start = sink_start,
    .put = sink_put,
    .flush = sink_flush,
    .stop = sink_stop,
};
