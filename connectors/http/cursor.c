/* cursor.c - tells new items from old ones. In doubt an item is new: it may be sent twice, but is
 * not lost. */
#include "connectors/http/cursor.h"

#include <culvert/text.h>
#include <stdlib.h>

static void keep(struct cursor *cursor, cv_value offset) {
    if (!cursor->arena)
        cursor->arena = cv_arena_new();
    cv_arena_reset(cursor->arena);
    cv_value *pairs = cv_values_new(cursor->arena, 2 * (size_t)offset.size);
    cv_buffer text = {0};
    for (size_t i = 0; i < 2 * (size_t)offset.size; i++) {
        text.size = 0;
        cv_write_text(&text, NULL, offset.as.items[i]); /* An operator may have stored a number. */
        pairs[i] = cv_string(cv_str_copy(cursor->arena, cv_buffer_str(&text)));
    }
    cv_buffer_free(&text);
    cursor->offset = cv_container(CV_MAP, pairs, offset.size);
}

cv_status cursor_set(struct cursor *cursor, cv_value offset, cv_error *err) {
    keep(cursor, offset);
    const cv_value *time = cv_map_get(cursor->offset, cv_cstr(TIME_MEMBER));
    cursor->timed = time != NULL;
    if (!time ||
        instant_read(&(struct spelling){.no_millis = true}, cv_value_str(*time), &cursor->time))
        return CV_OK;
    return cv_fail(err, CV_ERR_CONFIG,
                   "its " TIME_MEMBER " is not a time in ISO 8601, such as 2024-01-31T00:00:00Z");
}

/* Counts the item into `now`. Returns whether the last page had it as often. */
static bool was_seen(const struct cursor *cursor, cv_cache *now, const struct item *item) {
    size_t *count = cv_cache_get(now, item->identity);
    if (!count)
        cv_cache_put(now, item->identity, count = cv_alloc(1, sizeof *count));
    const size_t *before = cursor->seen ? cv_cache_get(cursor->seen, item->identity) : NULL;
    return ++*count <= (before ? *before : 0);
}

/* For an item that the last page did not have. `mark` is the place of the offset's own item in the
 * page, or -1. */
static bool is_new(const struct cursor *cursor, const struct item *item, ptrdiff_t place,
                   ptrdiff_t mark) {
    if (place == mark)
        return false;
    if (mark >= 0 && (place > mark || !cursor->ordered))
        return true;
    if (item->fault || !cursor->timed || !cv_map_get(item->offset, cv_cstr(TIME_MEMBER)))
        return mark < 0;
    int order = instant_compare(item->time, cursor->time);
    if (order > 0 || (mark < 0 && !cursor->by_time))
        return true;
    /* Among items of one time, only the last page or the offset's item says which were sent. An
     * offset without a key is the user's, who means what comes after that time. */
    bool has_key = cv_map_get(cursor->offset, cv_cstr(KEY_MEMBER));
    return order == 0 && has_key && (mark < 0 || cursor->seen);
}

bool cursor_advance(struct cursor *cursor, struct page *page) {
    if (page->count == 0)
        return false;
    ptrdiff_t mark = -1;
    for (size_t i = 0; i < page->count && mark < 0; i++)
        if (cv_value_equal(page->items[i].offset, cursor->offset))
            mark = (ptrdiff_t)i;
    cv_cache *now = cv_cache_new(0, free);
    const struct item *last = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < page->count; i++) {
        struct item item = page->items[i];
        if (!cursor->all_new &&
            (was_seen(cursor, now, &item) || !is_new(cursor, &item, (ptrdiff_t)i, mark)))
            continue;
        last = item.fault ? last : &page->items[kept];
        page->items[kept++] = item;
    }
    page->count = kept;
    cv_cache_free(cursor->seen);
    cursor->seen = now;
    if (last) {
        keep(cursor, last->offset);
        cursor->timed = cv_map_get(last->offset, cv_cstr(TIME_MEMBER));
        cursor->time = last->time;
    }
    return last != NULL;
}

void cursor_free(struct cursor *cursor) {
    cv_arena_free(cursor->arena);
    cv_cache_free(cursor->seen);
}
