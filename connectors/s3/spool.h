/* spool.h - the rows of open objects: in memory up to a task's budget, and on disk beyond it. */
#ifndef CONNECTORS_S3_SPOOL_H
#define CONNECTORS_S3_SPOOL_H

#include <culvert/memory.h>
#include <sys/queue.h>

/* One object's rows. Start it zeroed, and do not move it. */
struct spool {
    uint64_t size;    /* Of all its rows, with their sizes. */
    cv_buffer memory; /* The newest rows. */
    cv_buffer blocks; /* The numbers of the blocks on disk that hold the others, in order. */
    uint64_t stored;  /* The bytes in those blocks. */
    bool counted;     /* It is in the list, and its memory counts against the budget. */
    LIST_ENTRY(spool) link;
};

/* What a task's spools share: the budget, and one file without a name. */
struct spill {
    const char *folder;
    size_t budget, held;
    int fd;
    uint32_t block_count;
    cv_buffer free_blocks, packed;
    LIST_HEAD(, spool) spools;
};

/* Borrows `folder`, which is not used until it is needed. */
void spill_init(struct spill *spill, const char *folder, size_t budget);
/* Its spools have been cleared. */
void spill_close(struct spill *spill);
static inline bool spill_is_due(const struct spill *spill) { return spill->held > spill->budget; }
/* Moves all rows to disk. Errors are RETRY, and lose nothing. */
cv_status spill_all(struct spill *spill, cv_error *err);

void spool_add(struct spill *spill, struct spool *spool, cv_str row);
void spool_clear(struct spill *spill, struct spool *spool);

/* Reads a spool to which nothing is added any more. */
struct spool_reader {
    struct spill *spill;
    const struct spool *spool;
    uint64_t at;      /* On disk. */
    cv_buffer window; /* What has been read from disk. */
    cv_str rest;      /* Of the window, and after that of the spool's memory. */
    bool in_memory;
};

/* A spool can be read many times. From the first, it stays as it is and no longer counts. */
struct spool_reader spool_read(struct spill *spill, struct spool *spool);
/* Gives the next row, valid until the next call, or null after the last. Errors are FATAL. */
cv_status spool_next(struct spool_reader *reader, cv_str *row, cv_error *err);
void spool_reader_close(struct spool_reader *reader);

#endif
