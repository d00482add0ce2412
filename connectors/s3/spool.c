/* spool.c - a row is its size and its bytes. On disk, rows are cut into slices, each of which is
 * its size and its bytes under Snappy. Spools share the file by blocks, which are used again. */
#include "connectors/s3/spool.h"

#include "connectors/s3/format/packer.h"
#include "connectors/s3/format/wire.h"
#include <errno.h>
#include <fcntl.h>
#include <snappy-c.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum { BLOCK_SIZE = 64 << 10, SLICE_SIZE = 256 << 10, NUMBER_SIZE = 4 };

void spill_init(struct spill *spill, const char *folder, size_t budget) {
    *spill = (struct spill){.folder = folder, .budget = budget, .fd = -1};
}

static void close_file(struct spill *spill) {
    if (spill->fd >= 0)
        close(spill->fd);
    spill->fd = -1;
    spill->block_count = 0;
    cv_buffer_free(&spill->free_blocks);
}

void spill_close(struct spill *spill) {
    close_file(spill);
    cv_buffer_free(&spill->packed);
}

static bool open_file(struct spill *spill) {
    char *path = cv_format("%s/culvert-s3-XXXXXX", spill->folder);
    spill->fd = mkostemp(path, O_CLOEXEC);
    if (spill->fd >= 0)
        unlink(path);
    free(path);
    return spill->fd >= 0;
}

static void add_block(struct spill *spill, struct spool *spool) {
    cv_buffer *free_blocks = &spill->free_blocks;
    if (free_blocks->size == 0)
        add_le32(free_blocks, spill->block_count++);
    free_blocks->size -= NUMBER_SIZE;
    add_le32(&spool->blocks, le32_at(free_blocks->data + free_blocks->size));
}

/* Reads or writes all of `size` bytes, at a place in the spool's blocks. Failure leaves errno. */
static bool transfer(const struct spill *spill, const struct spool *spool, bool writing,
                     uint64_t at, char *data, size_t size) {
    while (size > 0) {
        off_t block = le32_at(spool->blocks.data + at / BLOCK_SIZE * NUMBER_SIZE);
        off_t offset = block * BLOCK_SIZE + (off_t)(at % BLOCK_SIZE);
        size_t most = MIN(size, BLOCK_SIZE - at % BLOCK_SIZE);
        errno = EIO;
        ssize_t moved =
            writing ? pwrite(spill->fd, data, most, offset) : pread(spill->fd, data, most, offset);
        if (moved <= 0)
            return false;
        at += (uint64_t)moved;
        data += moved;
        size -= (size_t)moved;
    }
    return true;
}

static void uncount(struct spill *spill, struct spool *spool) {
    if (!spool->counted)
        return;
    spill->held -= spool->memory.capacity;
    spool->counted = false;
    LIST_REMOVE(spool, link);
}

static bool store(struct spill *spill, struct spool *spool) {
    cv_buffer *packed = &spill->packed;
    uint64_t end = spool->stored;
    for (size_t at = 0; at < spool->memory.size; at += SLICE_SIZE) {
        packed->size = 0;
        add_le32(packed, 0);
        snappy_append(cv_str_of(spool->memory.data + at, MIN(SLICE_SIZE, spool->memory.size - at)),
                      packed);
        put_le32(packed->data, (uint32_t)(packed->size - NUMBER_SIZE));
        while (spool->blocks.size / NUMBER_SIZE * BLOCK_SIZE < end + packed->size)
            add_block(spill, spool);
        if (!transfer(spill, spool, true, end, packed->data, packed->size))
            return false;
        end += packed->size;
    }
    spool->stored = end;
    uncount(spill, spool);
    cv_buffer_free(&spool->memory);
    return true;
}

cv_status spill_all(struct spill *spill, cv_error *err) {
    bool stored = spill->fd >= 0 || open_file(spill);
    while (stored && !LIST_EMPTY(&spill->spools))
        stored = store(spill, LIST_FIRST(&spill->spools));
    if (stored)
        return CV_OK;
    cv_fail(err, CV_ERR_RETRY, "could not keep open objects in \"%s\": %s", spill->folder,
            strerror(errno));
    return cv_hint(err, "Make room there, set s3.buffer.dir to another folder, or raise "
                        "s3.buffer.memory. Nothing is lost.");
}

void spool_add(struct spill *spill, struct spool *spool, cv_str row) {
    if (!spool->counted)
        LIST_INSERT_HEAD(&spill->spools, spool, link);
    spool->counted = true;
    spill->held -= spool->memory.capacity;
    add_le32(&spool->memory, (uint32_t)row.size);
    cv_buffer_add(&spool->memory, row);
    spill->held += spool->memory.capacity;
    spool->size += NUMBER_SIZE + row.size;
}

void spool_clear(struct spill *spill, struct spool *spool) {
    uncount(spill, spool);
    cv_buffer_add(&spill->free_blocks, cv_buffer_str(&spool->blocks));
    if (spill->free_blocks.size / NUMBER_SIZE == spill->block_count)
        close_file(spill);
    cv_buffer_free(&spool->blocks);
    cv_buffer_free(&spool->memory);
    *spool = (struct spool){0};
}

struct spool_reader spool_read(struct spill *spill, struct spool *spool) {
    uncount(spill, spool);
    return (struct spool_reader){.spill = spill, .spool = spool};
}

/* Puts the next slice after what is left of the window. Failure leaves errno. */
static bool load_slice(struct spool_reader *reader) {
    cv_buffer *packed = &reader->spill->packed, *window = &reader->window;
    if (reader->rest.size > 0)
        memmove(window->data, reader->rest.data, reader->rest.size);
    window->size = reader->rest.size;

    char head[NUMBER_SIZE];
    if (!transfer(reader->spill, reader->spool, false, reader->at, head, NUMBER_SIZE))
        return false;
    size_t size = le32_at(head), room = SLICE_SIZE;
    reader->at += NUMBER_SIZE;
    errno = EIO;
    packed->size = 0;
    if (reader->at + size > reader->spool->stored ||
        !transfer(reader->spill, reader->spool, false, reader->at, cv_buffer_reserve(packed, size),
                  size) ||
        snappy_uncompress(packed->data, size, cv_buffer_reserve(window, room), &room) != SNAPPY_OK)
        return false;
    reader->at += size;
    window->size += room;
    reader->rest = cv_buffer_str(window);
    return true;
}

static bool has_row(cv_str rest) {
    return rest.size >= NUMBER_SIZE && rest.size - NUMBER_SIZE >= le32_at(rest.data);
}

cv_status spool_next(struct spool_reader *reader, cv_str *row, cv_error *err) {
    while (!has_row(reader->rest)) {
        if (reader->in_memory) {
            *row = cv_cstr(NULL);
            return CV_OK;
        }
        if (reader->at == reader->spool->stored) {
            reader->rest = cv_buffer_str(&reader->spool->memory);
            reader->in_memory = true;
        } else if (!load_slice(reader)) {
            cv_fail(err, CV_ERR_FATAL, "could not read an open object back from \"%s\": %s",
                    reader->spill->folder, strerror(errno));
            return cv_hint(err, "Check that disk, and restart the task. Nothing is lost.");
        }
    }
    *row = cv_str_of(reader->rest.data + NUMBER_SIZE, le32_at(reader->rest.data));
    reader->rest = cv_str_of(row->data + row->size, reader->rest.size - NUMBER_SIZE - row->size);
    return CV_OK;
}

void spool_reader_close(struct spool_reader *reader) { cv_buffer_free(&reader->window); }
