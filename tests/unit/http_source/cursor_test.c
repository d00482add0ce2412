/* cursor_test.c - which items of a series of replies are sent. */
#include "connectors/http/cursor.h"
#include "tests/unit/support/test.h"

struct reader {
    cv_test *test;
    struct layout layout;
    struct pointer key, time;
    struct cursor cursor;
    cv_json *parser;
    cv_buffer sent; /* The keys. */
};

/* An item is [key, time in milliseconds]. */
static void reader_open(struct reader *self, cv_test *t, bool timed, bool by_time) {
    cv_error err;
    *self = (struct reader){.test = t, .parser = page_parser_new()};
    pointer_parse(t->arena, cv_cstr("/0"), &self->key, &err);
    pointer_parse(t->arena, cv_cstr("/1"), &self->time, &err);
    self->layout =
        (struct layout){.keys = &self->key, .key_count = 1, .time = timed ? &self->time : NULL};
    self->cursor = (struct cursor){.by_time = by_time, .ordered = timed};
    cursor_set(&self->cursor, cv_null(), &err);
}

/* Keeps only what is stored. */
static void restart(struct reader *self) {
    cv_error err;
    cv_value stored = cv_value_copy(self->test->arena, self->cursor.offset);
    cursor_free(&self->cursor);
    self->cursor =
        (struct cursor){.by_time = self->cursor.by_time, .ordered = self->cursor.ordered};
    CV_EXPECT_OK(self->test, cursor_set(&self->cursor, stored, &err), &err);
}

static void receive(struct reader *self, cv_str body) {
    struct page page;
    cv_error err;
    CV_EXPECT_OK(self->test,
                 page_read(&self->layout, self->parser, body, self->test->arena, &page, &err),
                 &err);
    cursor_advance(&self->cursor, &page);
    for (size_t i = 0; i < page.count; i++)
        cv_buffer_printf(&self->sent, "%.*s ", CV_STR_ARG(page.items[i].key));
}

static void reader_close(struct reader *self, cv_str want) {
    CV_EXPECT_BYTES(self->test, cv_buffer_str(&self->sent), want);
    cursor_free(&self->cursor);
    cv_json_free(self->parser);
    cv_buffer_free(&self->sent);
}

CV_TEST(replies_give_their_new_items, t) {
    static const struct {
        const char *name;
        const char *replies; /* Between bars, where an empty one is a restart. */
        const char *want;
        bool untimed, by_key;
    } cases[] = {
        {"newest first", "[[2,20],[1,10]]|[[4,40],[3,30],[2,20]]", .want = "1 2 3 4 "},
        {"out of order", "[[1,5],[2,9],[3,7]]|[[1,5],[2,9],[3,7]]", .want = "1 2 3 "},
        {"late, after the offset's item", "[[1,1],[2,9]]||[[1,1],[2,9],[3,7]]", .want = "1 2 3 "},
        {"the offset's item has moved", "[[1,5]]||[[0,4],[2,5],[1,6]]", .want = "1 2 1 "},
        {"a tie before the offset's item", "[[2,5]]|[[1,5],[2,5]]|[[1,5],[2,5]]", .want = "2 1 "},
        {"twins", "[[1,5]]|[[1,5],[1,5]]|[[1,5],[1,5]]", .want = "1 1 "},
        {"paged by key, times at random", "[[1,9]]|[[2,3],[3,4]]", "1 2 3 ", .by_key = true},
        {"no times", "[[1],[2]]||[[2],[3]]|[[2],[3]]", "1 2 3 ", true, true},
        {"no times, order unknown", "[[1]]||[[2],[1]]", "1 2 ", true, true},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        struct reader reader;
        t->row = cases[i].name;
        reader_open(&reader, t, !cases[i].untimed, !cases[i].by_key);
        for (cv_str rest = cv_cstr(cases[i].replies), reply; cv_str_split(&rest, '|', &reply);) {
            if (reply.size > 0)
                receive(&reader, reply);
            else
                restart(&reader);
        }
        reader_close(&reader, cv_cstr(cases[i].want));
    }
}

/* Pages start at the offset's time, and are longer than any run of equal times. */
CV_TEST(a_growing_feed_is_read_once_through_restarts, t) {
    enum { ITEMS = 60, PAGE = 5 };
    for (int round = 0; round < 50; round++) {
        struct reader reader;
        reader_open(&reader, t, true, true);
        cv_buffer want = {0}, body = {0};
        int times[ITEMS];
        for (int i = 0; i < ITEMS; i++) {
            times[i] = i == 0 ? 1 : times[i - 1] + (i % (PAGE - 1) == 0 || cv_test_random(t, 2));
            cv_buffer_printf(&want, "%d ", i);
        }
        for (int step = 0, known = 0; step < 2 * ITEMS; step++) {
            known += step < ITEMS ? (int)cv_test_random(t, 4) : ITEMS;
            body.size = 0;
            for (int i = 0, count = 0; i < known && i < ITEMS && count < PAGE; i++)
                if (times[i] >= reader.cursor.time.ms)
                    cv_buffer_printf(&body, "%s[%d,%d]", count++ ? "," : "", i, times[i]);
            receive(&reader, cv_str_format(t->arena, "[%s]", cv_buffer_cstr(&body)));
            if (cv_test_random(t, 4) == 0)
                restart(&reader);
        }
        reader_close(&reader, cv_buffer_str(&want));
        cv_buffer_free(&want);
        cv_buffer_free(&body);
    }
}
