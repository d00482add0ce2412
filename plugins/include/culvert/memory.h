/* memory.h - arenas, growing buffers and bounded caches.
 *
 * Running out of memory aborts the runner, so nothing here returns NULL: bound untrusted sizes
 * first. One thread uses an object at a time. Every _free accepts NULL. */
#ifndef CULVERT_MEMORY_H
#define CULVERT_MEMORY_H

#include <culvert/base.h>

/* Zeroed heap memory, and copies on the heap. Release them with free(). */
CV_API void *cv_alloc(size_t count, size_t size);
CV_API void *cv_realloc(void *memory, size_t count, size_t size); /* The new part is not zeroed. */
CV_API char *cv_strdup(cv_str str); /* NUL-terminated; NULL for the null string. */
CV_API char *cv_format(const char *format, ...) CV_PRINTF(1, 2);

/* Memory that is released all at once. A reset keeps a bounded amount for the next use. */
typedef struct cv_arena cv_arena;

CV_API cv_arena *cv_arena_new(void);
CV_API void cv_arena_free(cv_arena *arena);
CV_API void cv_arena_reset(cv_arena *arena);
/* Aligned to 8 bytes and not zeroed. A size of 0 also gives a valid pointer. */
CV_API void *cv_arena_alloc(cv_arena *arena, size_t size);
CV_API void *cv_arena_zero(cv_arena *arena, size_t count, size_t size);
/* Bytes handed out since the last reset. */
CV_API size_t cv_arena_used(const cv_arena *arena);
/* Calls `release(object)` at the next reset or free, newest first. */
CV_API void cv_arena_defer(cv_arena *arena, void (*release)(void *), void *object);

/* These three put a NUL after the result. A copy of the null string is null. */
CV_API cv_str cv_str_copy(cv_arena *arena, cv_str str);
CV_API cv_str cv_str_concat(cv_arena *arena, cv_str first, cv_str second);
CV_API cv_str cv_str_format(cv_arena *arena, const char *format, ...) CV_PRINTF(2, 3);

/* Bytes on the heap that grow at the end. Start it zeroed; set `size` to 0 to reuse it. Frozen. */
typedef struct cv_buffer {
    char *data;
    size_t size, capacity;
} cv_buffer;

CV_API void cv_buffer_grow(cv_buffer *buffer, size_t extra);
CV_API void cv_buffer_free(cv_buffer *buffer);
CV_API void cv_buffer_printf(cv_buffer *buffer, const char *format, ...) CV_PRINTF(2, 3);
/* The contents with a NUL after them, valid until the next change. */
CV_API const char *cv_buffer_cstr(cv_buffer *buffer);
/* Appends a whole file. One above `limit` bytes is refused; errors are CONFIG and name the path. */
CV_API cv_status cv_buffer_read_file(cv_buffer *buffer, const char *path, size_t limit,
                                     cv_error *err);
/* The same for a text file as editors save it: UTF-8, whose byte order mark is dropped. */
CV_API cv_status cv_read_text_file(cv_arena *arena, const char *path, size_t limit, cv_str *text,
                                   cv_error *err);

/* Returns room for `extra` bytes at the end. Add what you wrote to `size`. */
static inline char *cv_buffer_reserve(cv_buffer *buffer, size_t extra) {
    if (buffer->capacity - buffer->size <= extra)
        cv_buffer_grow(buffer, extra + 1);
    return buffer->data + buffer->size;
}
static inline void cv_buffer_add(cv_buffer *buffer, cv_str str) {
    if (str.size > 0)
        memcpy(cv_buffer_reserve(buffer, str.size), str.data, str.size);
    buffer->size += str.size;
}
static inline void cv_buffer_add_cstr(cv_buffer *buffer, const char *text) {
    cv_buffer_add(buffer, cv_cstr(text));
}
static inline void cv_buffer_add_byte(cv_buffer *buffer, char byte) {
    *cv_buffer_reserve(buffer, 1) = byte;
    buffer->size++;
}
/* Never the null string. */
static inline cv_str cv_buffer_str(const cv_buffer *buffer) {
    return cv_str_of(buffer->data ? buffer->data : "", buffer->size);
}

/* A hash table from bytes, or from a number such as a schema id, to an entry that it owns.
 *
 * Entries leave only in cv_cache_trim, least recently used first. Call that at the start of a
 * callback, so that what the current batch points to stays alive. Without it, this is a plain map.
 * Asking for the same key again is a single comparison. */
typedef struct cv_cache cv_cache;

CV_API cv_cache *cv_cache_new(size_t capacity, void (*release)(void *entry)); /* May be NULL. */
CV_API void cv_cache_free(cv_cache *cache);
CV_API void cv_cache_trim(cv_cache *cache);
CV_API void *cv_cache_get(cv_cache *cache, cv_str key); /* NULL when absent. */
CV_API void *cv_cache_get_id(cv_cache *cache, uint64_t id);
/* Copies the key. An entry that this replaces is released at once. */
CV_API void cv_cache_put(cv_cache *cache, cv_str key, void *entry);
CV_API void cv_cache_put_id(cv_cache *cache, uint64_t id, void *entry);

#endif
