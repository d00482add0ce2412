/* arena.c - memory that is released all at once.
 *
 * Blocks double in size up to a limit, so a small arena stays small. A reset keeps the blocks that
 * were in use, so a steady flow of batches never calls malloc. It frees those that stood idle, so
 * memory goes back after a burst. */
#include "plugins/sdk/core/arena.h"

#include <stdio.h>
#include <stdlib.h>

#define FIRST_BLOCK_SIZE ((size_t)512)
#define MAX_BLOCK_SIZE ((size_t)256 * 1024)
#define MAX_KEPT_SIZE ((size_t)8 * 1024 * 1024)
/* Idle blocks outlive this many resets, since batches come in uneven sizes. */
#define MAX_IDLE_RESETS 16

struct arena_block {
    struct arena_block *next;
    size_t size, idle_resets;
    char data[];
};

struct arena_deferral {
    struct arena_deferral *next;
    void (*release)(void *);
    void *object;
};

cv_arena *cv_arena_new(void) {
    cv_arena *arena = cv_alloc(1, sizeof *arena);
    arena->block_size = FIRST_BLOCK_SIZE;
    return arena;
}

static void run_deferrals(cv_arena *arena) {
    while (arena->deferrals) {
        struct arena_deferral *deferral = arena->deferrals;
        arena->deferrals = deferral->next;
        deferral->release(deferral->object);
    }
}

static void free_blocks(struct arena_block *block) {
    for (struct arena_block *next; block; block = next) {
        next = block->next;
        free(block);
    }
}

void cv_arena_free(cv_arena *arena) {
    if (!arena)
        return;
    run_deferrals(arena);
    free_blocks(arena->blocks);
    free_blocks(arena->spares);
    free(arena);
}

void cv_arena_reset(cv_arena *arena) {
    run_deferrals(arena);
    /* The oldest block ends up first, so the next batch takes them in the same order. */
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->next;
        ARENA_POISON(block->data, block->size);
        block->idle_resets = 0;
        block->next = arena->spares;
        arena->spares = block;
    }
    size_t kept = 0;
    for (struct arena_block **link = &arena->spares, *block; (block = *link);) {
        if (block->idle_resets++ < MAX_IDLE_RESETS && block->size <= MAX_KEPT_SIZE - kept) {
            kept += block->size;
            link = &block->next;
        } else {
            *link = block->next;
            free(block);
        }
    }
    arena->next = NULL;
    arena->room = arena->used = 0;
}

static struct arena_block *take_block(cv_arena *arena, size_t footprint) {
    for (struct arena_block **link = &arena->spares, *block; (block = *link); link = &block->next) {
        if (block->size >= footprint) {
            *link = block->next;
            return block;
        }
    }
    size_t size = footprint > arena->block_size ? footprint : arena->block_size;
    if (arena->block_size < MAX_BLOCK_SIZE)
        arena->block_size *= 2;
    struct arena_block *block = cv_realloc(NULL, 1, sizeof *block + size);
    block->size = size;
    ARENA_POISON(block->data, size);
    return block;
}

void *arena_alloc_in_new_block(cv_arena *arena, size_t size) {
    /* An absurd size must fail in malloc, and not wrap around to a small one. */
    size_t footprint = arena_footprint(size < PTRDIFF_MAX ? size : PTRDIFF_MAX);
    struct arena_block *block = take_block(arena, footprint);
    block->next = arena->blocks;
    arena->blocks = block;
    if (block->size - footprint > arena->room) {
        arena->next = block->data + footprint;
        arena->room = block->size - footprint;
    }
    arena->used += size;
    ARENA_UNPOISON(block->data, size);
    return block->data;
}

void *cv_arena_alloc(cv_arena *arena, size_t size) { return arena_alloc(arena, size); }

void *cv_arena_zero(cv_arena *arena, size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        total = PTRDIFF_MAX;
    return memset(arena_alloc(arena, total), 0, total);
}

size_t cv_arena_used(const cv_arena *arena) { return arena->used; }

void cv_arena_defer(cv_arena *arena, void (*release)(void *), void *object) {
    struct arena_deferral *deferral = arena_alloc(arena, sizeof *deferral);
    *deferral = (struct arena_deferral){arena->deferrals, release, object};
    arena->deferrals = deferral;
}

cv_str cv_str_copy(cv_arena *arena, cv_str str) {
    if (!str.data)
        return cv_str_of(NULL, 0);
    char *copy = memcpy(arena_alloc(arena, str.size + 1), str.data, str.size);
    copy[str.size] = '\0';
    return cv_str_of(copy, str.size);
}

cv_str cv_str_concat(cv_arena *arena, cv_str first, cv_str second) {
    size_t size = first.size + second.size;
    char *text = arena_alloc(arena, size + 1);
    if (first.size > 0)
        memcpy(text, first.data, first.size);
    if (second.size > 0)
        memcpy(text + first.size, second.data, second.size);
    text[size] = '\0';
    return cv_str_of(text, size);
}

cv_str arena_vformat(cv_arena *arena, const char *format, va_list args) {
    char small[256];
    va_list trial;
    va_copy(trial, args);
    int result = vsnprintf(small, sizeof small, format, trial);
    va_end(trial);
    size_t size = result < 0 ? 0 : (size_t)result;
    if (size < sizeof small)
        return cv_str_copy(arena, cv_str_of(small, size));
    char *text = arena_alloc(arena, size + 1);
    vsnprintf(text, size + 1, format, args);
    return cv_str_of(text, size);
}

cv_str cv_str_format(cv_arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    cv_str text = arena_vformat(arena, format, args);
    va_end(args);
    return text;
}
