/* support.c - what the tests of the group protocol share. */
#include "tests/unit/group/support.h"

#include <stdlib.h>

cv_str from_hex(cv_test *t, const char *hex) {
    char *bytes = cv_arena_alloc(t->arena, strlen(hex) / 2);
    size_t size = 0;
    while (*(hex += strspn(hex, " "))) {
        bytes[size++] = (char)strtol((char[]){hex[0], hex[1], 0}, NULL, 16);
        hex += 2;
    }
    return cv_str_of(bytes, size);
}

cv_str damage(cv_test *t, cv_str bytes) {
    static const uint8_t edges[] = {0, 1, 0x7f, 0x80, 0xfe, 0xff};
    size_t size = cv_test_random(t, 4) ? bytes.size : 1 + cv_test_random(t, bytes.size);
    uint8_t *copy = memcpy(cv_alloc(size, 1), bytes.data, size);
    cv_arena_defer(t->arena, free, copy);
    for (uint64_t changes = 1 + cv_test_random(t, 3); changes > 0; changes--)
        copy[cv_test_random(t, size)] = edges[cv_test_random(t, CV_COUNT(edges))];
    return cv_str_of(copy, size);
}

static void release(void *value) { json_decref(value); }

json_t *kept(cv_test *t, json_t *value) {
    cv_arena_defer(t->arena, release, value);
    return value;
}

json_t *units(cv_test *t, const char *text) {
    json_t *set = kept(t, json_object());
    for (cv_str rest = cv_cstr(text), word; cv_str_split(&rest, ' ', &word) && word.size > 0;) {
        size_t letters = strcspn(word.data, " 0123456789");
        units_add(set, cv_str_copy(t->arena, cv_str_of(word.data, letters)).data,
                  letters == word.size ? -1 : (int)strtol(word.data + letters, NULL, 10));
    }
    return set;
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

cv_str show(cv_test *t, const json_t *set) {
    const char **words = cv_arena_zero(t->arena, units_count(set), sizeof *words), *name, *task;
    size_t count = 0;
    json_t *tasks, *unused;
    json_object_foreach((json_t *)set, name, tasks) {
        CV_EXPECT(t, json_object_size(tasks) > 0);
        json_object_foreach(tasks, task, unused) {
            words[count++] = cv_str_format(t->arena, "%s%s", name, *task == '-' ? "" : task).data;
        }
    }
    qsort(words, count, sizeof *words, by_text);
    cv_str text = cv_cstr("");
    for (size_t i = 0; i < count; i++)
        text = cv_str_format(t->arena, "%s%s%s", text.data, i ? " " : "", words[i]);
    return text;
}
