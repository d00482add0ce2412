/* memory_test.c - arenas, buffers and caches. */
#include "plugins/sdk/core/arena.h"
#include "tests/unit/support/test.h"

#include <stdio.h>

CV_TEST(arena_allocations_are_aligned_and_apart, t) {
    cv_arena *arena = cv_arena_new();
    for (int round = 0; round < 40; round++) {
        cv_str blocks[100];
        size_t total = 0;
        for (size_t i = 0; i < CV_COUNT(blocks); i++) {
            size_t size = cv_test_random(t, (uint64_t)1 << cv_test_random(t, i % 25 ? 10 : 21));
            blocks[i] = cv_str_of(memset(cv_arena_alloc(arena, size), (int)i, size), size);
            CV_EXPECT(t, blocks[i].data && (uintptr_t)blocks[i].data % 8 == 0);
            total += size;
        }
        for (size_t i = 0; i < CV_COUNT(blocks); i++) {
            cv_str block = blocks[i];
            CV_EXPECT(t, block.size == 0 || (block.data[0] == (char)i &&
                                             !memcmp(block.data, block.data + 1, block.size - 1)));
        }
        CV_EXPECT_INT(t, cv_arena_used(arena), total);
        cv_arena_reset(arena);
    }
    cv_arena_free(arena);
}

CV_TEST(a_reset_arena_reuses_its_blocks_and_frees_idle_ones, t) {
    cv_arena *arena = cv_arena_new();
    void *last[2];
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 10000; i++)
            last[round] = cv_arena_alloc(arena, 100);
        cv_arena_reset(arena);
    }
    CV_EXPECT(t, last[0] == last[1]);
    for (int round = 0; round < 100; round++)
        cv_arena_reset(arena);
    CV_EXPECT(t, arena->spares == NULL);
    cv_arena_free(arena);
}

#ifdef ARENA_CHECKED
CV_TEST(the_sanitizer_sees_overruns_and_stale_pointers, t) {
    cv_arena *arena = cv_arena_new();
    char *first = cv_arena_alloc(arena, 8), *second = cv_arena_alloc(arena, 5);
    CV_EXPECT(t, !__asan_address_is_poisoned(first + 7) && __asan_address_is_poisoned(first + 8));
    CV_EXPECT(t, __asan_address_is_poisoned(second + 5));
    cv_arena_reset(arena);
    CV_EXPECT(t, __asan_address_is_poisoned(first));
    cv_arena_free(arena);
}
#endif

struct note {
    cv_buffer *trail;
    char letter;
};

static void leave_note(void *object) {
    struct note *note = object;
    cv_buffer_add_byte(note->trail, note->letter);
}

CV_TEST(deferred_calls_run_once_newest_first, t) {
    cv_buffer trail = {0};
    struct note notes[] = {{&trail, 'a'}, {&trail, 'b'}, {&trail, 'c'}};
    cv_arena *arena = cv_arena_new();
    cv_arena_defer(arena, leave_note, &notes[0]);
    cv_arena_defer(arena, leave_note, &notes[1]);
    cv_arena_reset(arena);
    cv_arena_defer(arena, leave_note, &notes[2]);
    cv_arena_free(arena);
    CV_EXPECT_STR(t, cv_buffer_str(&trail), "bac");
    cv_buffer_free(&trail);
}

CV_TEST(formatting_works_at_every_size, t) {
    for (int size = 1; size < 600; size++) {
        cv_buffer buffer = {0};
        cv_buffer_add_cstr(&buffer, "x");
        cv_buffer_printf(&buffer, "%0*d", size, 1);
        cv_str text =
            cv_str_concat(t->arena, cv_cstr("x"), cv_str_format(t->arena, "%0*d", size, 1));
        CV_EXPECT_INT(t, strlen(text.data), size + 1);
        CV_EXPECT_STR(t, text, cv_buffer_cstr(&buffer));
        cv_buffer_free(&buffer);
    }
    CV_EXPECT_STR(t, cv_str_copy(t->arena, cv_cstr(NULL)), NULL);
    CV_EXPECT_STR(t, cv_str_copy(t->arena, cv_cstr("")), "");
}

CV_TEST(files_are_read_whole_or_refused, t) {
    const char *folder = cv_test_folder(t), *path = cv_str_format(t->arena, "%s/f", folder).data;
    cv_buffer buffer = {0};
    cv_error err;
    CV_EXPECT_INT(t, cv_buffer_read_file(&buffer, path, 10, &err), CV_ERR_CONFIG);
    CV_EXPECT_HAS(t, err.message, path);
    CV_EXPECT_INT(t, cv_buffer_read_file(&buffer, folder, 10, &err), CV_ERR_CONFIG);
    FILE *file = fopen(path, "w");
    if (!file)
        return (void)CV_EXPECT(t, file);
    fprintf(file, "%050000d", 1);
    fclose(file);
    CV_EXPECT_OK(t, cv_buffer_read_file(&buffer, path, 50000, &err), &err);
    CV_EXPECT_INT(t, cv_buffer_read_file(&buffer, path, 49999, &err), CV_ERR_CONFIG);
    CV_EXPECT_HAS(t, err.message, "limit of 49999 bytes");
    CV_EXPECT_BYTES(t, cv_buffer_str(&buffer), cv_str_format(t->arena, "%050000d", 1));
    cv_buffer_free(&buffer);
}

enum { KEYS = 60, CAPACITY = 20 };

struct entry {
    bool held;
    int used_at;
};

static void let_go(void *entry) { ((struct entry *)entry)->held = false; }

static void expect_newest_kept(cv_test *t, cv_cache *cache, const struct entry *entries) {
    bool kept[KEYS];
    for (int i = 0; i < KEYS; i++) {
        int newer = 0;
        for (int other = 0; other < KEYS; other++)
            newer += entries[other].held && entries[other].used_at > entries[i].used_at;
        kept[i] = entries[i].held && newer < CAPACITY;
    }
    cv_cache_trim(cache);
    for (int i = 0; i < KEYS; i++)
        CV_EXPECT_INT(t, entries[i].held, kept[i]);
}

CV_TEST(a_cache_drops_the_least_recently_used_only_when_trimmed, t) {
    struct entry entries[KEYS] = {0};
    cv_cache *cache = cv_cache_new(CAPACITY, let_go);
    for (int now = 1; now < 5000; now++) {
        /* Ids and byte keys with the same bits must not meet. */
        uint64_t at = cv_test_random(t, KEYS), id = at / 2;
        cv_str key = cv_str_of(&id, id ? sizeof id : 0);
        struct entry *entry = &entries[at];
        void *found = at % 2 ? cv_cache_get_id(cache, id) : cv_cache_get(cache, key);
        CV_EXPECT(t, found == (entry->held ? entry : NULL));
        if (!found && at % 2)
            cv_cache_put_id(cache, id, entry);
        else if (!found)
            cv_cache_put(cache, key, entry);
        *entry = (struct entry){true, now};
        if (now % 50 == 0)
            expect_newest_kept(t, cache, entries);
    }
    cv_cache_free(cache);
    for (int i = 0; i < KEYS; i++)
        CV_EXPECT(t, !entries[i].held);
}

CV_TEST(a_replaced_entry_is_released, t) {
    struct entry first = {.held = true}, second = {.held = true};
    cv_cache *cache = cv_cache_new(1, let_go);
    cv_cache_put(cache, cv_cstr("key"), &first);
    cv_cache_put(cache, cv_cstr("key"), &second);
    CV_EXPECT(t, !first.held && second.held && cv_cache_get(cache, cv_cstr("key")) == &second);
    cv_cache_free(cache);
}
