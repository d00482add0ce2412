/* arena.h - the arena's layout, so that the library's own record path allocates without a call. */
#ifndef CULVERT_SDK_CORE_ARENA_H
#define CULVERT_SDK_CORE_ARENA_H

#include <culvert/memory.h>

#if defined(__SANITIZE_ADDRESS__)
#define ARENA_CHECKED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define ARENA_CHECKED
#endif
#endif

/* Only what has been handed out is unpoisoned, and a gap follows each allocation. */
#ifdef ARENA_CHECKED
#include <sanitizer/asan_interface.h>
#define ARENA_GAP 16
#define ARENA_POISON(memory, size) __asan_poison_memory_region(memory, size)
#define ARENA_UNPOISON(memory, size) __asan_unpoison_memory_region(memory, size)
#else
#define ARENA_GAP 0
#define ARENA_POISON(memory, size) ((void)0)
#define ARENA_UNPOISON(memory, size) ((void)0)
#endif

struct cv_arena {
    char *next;  /* The free part of the current block. */
    size_t room; /* A multiple of 8. */
    size_t used;
    size_t block_size; /* Of the next block that is made. */
    struct arena_block *blocks, *spares;
    struct arena_deferral *deferrals;
};

void *arena_alloc_in_new_block(cv_arena *arena, size_t size);

static inline size_t arena_footprint(size_t size) { return ((size + 7) & ~(size_t)7) + ARENA_GAP; }

static inline void *arena_alloc(cv_arena *arena, size_t size) {
    size_t footprint = arena_footprint(size);
    if (__builtin_expect(size >= arena->room || footprint > arena->room, 0))
        return arena_alloc_in_new_block(arena, size);
    char *memory = arena->next;
    arena->next += footprint;
    arena->room -= footprint;
    arena->used += size;
    ARENA_UNPOISON(memory, size);
    return memory;
}

/* cv_str_format, for a list of arguments. */
cv_str arena_vformat(cv_arena *arena, const char *format, va_list args) CV_PRINTF(2, 0);

#endif
