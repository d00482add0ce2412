/* stream_test.c - random messages and rows come back, and a stream resumes where it was cut. */
#include "connectors/postgres-cdc/position.h"
#include "tests/unit/support/test.h"

#define MOST_CELLS 5

static void put(cv_buffer *out, uint64_t number, int size) {
    while (size-- > 0)
        cv_buffer_add_byte(out, (char)(number >> 8 * size));
}

static struct tuple random_tuple(cv_test *t) {
    static const char bytes[] = "\\N\t\n\r\b\f\vx";
    size_t count = 1 + cv_test_random(t, MOST_CELLS);
    struct tuple tuple = {cv_arena_zero(t->arena, count, sizeof *tuple.cells), count, false};
    for (size_t i = 0; i < count; i++) {
        size_t size = cv_test_random(t, 4);
        char *text = cv_arena_zero(t->arena, size + 1, 1);
        for (size_t at = 0; at < size; at++)
            text[at] = bytes[cv_test_random(t, sizeof bytes - 1)];
        if (cv_test_random(t, 3))
            tuple.cells[i].text = cv_str_of(text, size);
        else
            tuple.cells[i].unchanged = cv_test_random(t, 2);
    }
    return tuple;
}

static void put_tuple(cv_buffer *out, char mark, struct tuple tuple) {
    cv_buffer_add_byte(out, mark);
    put(out, tuple.count, 2);
    for (const struct cell *cell = tuple.cells; cell < tuple.cells + tuple.count; cell++) {
        put(out, cell->text.data ? 't' : cell->unchanged ? 'u' : 'n', 1);
        if (!cell->text.data)
            continue;
        put(out, cell->text.size, 4);
        cv_buffer_add(out, cell->text);
    }
}

static bool same_tuple(struct tuple a, struct tuple b) {
    bool same = a.count == b.count && a.is_partial == b.is_partial;
    for (size_t i = 0; same && i < a.count; i++)
        same = a.cells[i].unchanged == b.cells[i].unchanged &&
               cv_value_equal(cv_string(a.cells[i].text), cv_string(b.cells[i].text));
    return same;
}

/* In memory of its very size, so that a sanitizer sees a read past the end. */
static bool read_part(cv_test *t, const cv_buffer *bytes, size_t size, struct message *message) {
    char *copy = memcpy(cv_arena_alloc(t->arena, size), bytes->data, size);
    return pgoutput_read(t->arena, cv_str_of(copy, size), message);
}

CV_TEST(changes_come_back_whole_or_not_at_all, t) {
    for (int round = 0; round < 300; round++) {
        struct message got, want = {.kind = (enum message_kind) "IUD"[round % 3],
                                    .lsn = cv_test_random(t, 0),
                                    .relation = (uint32_t)cv_test_random(t, 0)};
        cv_buffer bytes = {0};
        put(&bytes, 'w', 1);
        for (int i = 0; i < 3; i++)
            put(&bytes, want.lsn + i, 8);
        put(&bytes, want.kind, 1);
        put(&bytes, want.relation, 4);
        if (want.kind == MESSAGE_DELETE || (want.kind == MESSAGE_UPDATE && round % 2)) {
            want.old = random_tuple(t);
            want.old.is_partial = cv_test_random(t, 2);
            put_tuple(&bytes, want.old.is_partial ? 'K' : 'O', want.old);
        }
        if (want.kind != MESSAGE_DELETE)
            put_tuple(&bytes, 'N', want.new = random_tuple(t));
        CV_EXPECT(t, read_part(t, &bytes, bytes.size, &got));
        CV_EXPECT(t, got.kind == want.kind && got.lsn == want.lsn && got.relation == want.relation);
        CV_EXPECT(t, same_tuple(got.old, want.old) && same_tuple(got.new, want.new));
        cv_buffer_add_byte(&bytes, 'n');
        for (size_t size = 0; size <= bytes.size; size++)
            CV_EXPECT_INT(t, read_part(t, &bytes, size, &got), size == bytes.size - 1);
        cv_buffer_free(&bytes);
    }
}

static void put_copy_cell(cv_buffer *line, cv_str text) {
    static const char controls[] = "\\\t\n\r\b\f\v", letters[] = "\\tnrbfv";
    if (!text.data)
        cv_buffer_add_cstr(line, "\\N");
    for (size_t i = 0; text.data && i < text.size; i++) {
        const char *control = strchr(controls, text.data[i]);
        if (control)
            cv_buffer_add_byte(line, '\\');
        cv_buffer_add_byte(line, *(control ? &letters[control - controls] : &text.data[i]));
    }
}

CV_TEST(rows_of_copy_come_back, t) {
    for (int round = 0; round < 1000; round++) {
        struct tuple got, want = random_tuple(t);
        cv_buffer line = {0};
        for (size_t i = 0; i < want.count; i++) {
            want.cells[i].unchanged = false;
            put_copy_cell(&line, want.cells[i].text);
            cv_buffer_add_byte(&line, i + 1 < want.count ? '\t' : '\n');
        }
        for (size_t count = 1; count <= MOST_CELLS; count++)
            CV_EXPECT_INT(t,
                          copy_read(t->arena, cv_buffer_str(&line), count, &got) &&
                              (count != want.count || same_tuple(got, want)),
                          count == want.count);
        cv_buffer_free(&line);
    }
}

static struct position through_offset(cv_test *t, struct position position) {
    cv_buffer members = {0};
    cv_error err;
    position_write(&position, &members);
    cv_value offset =
        cv_container(CV_MAP, (const cv_value *)members.data, members.size / (2 * sizeof(cv_value)));
    CV_EXPECT_OK(t, position_read(offset, &position, &err), &err);
    cv_buffer_free(&members);
    return position;
}

CV_TEST(an_offset_covers_just_what_was_sent_of_its_transaction, t) {
    for (int round = 0; round < 200; round++) {
        struct mark marks[12] = {{MESSAGE_BEGIN, 7, 1 + cv_test_random(t, 1000), 0}};
        for (size_t i = 1; i < CV_COUNT(marks); i++) {
            marks[i] = marks[i - 1];
            mark_advance(&marks[i], &(struct message){.kind = (enum message_kind) "IUDT"[i % 4],
                                                      .lsn = marks[i].lsn + cv_test_random(t, 2),
                                                      .count = 2});
        }
        size_t cut = cv_test_random(t, CV_COUNT(marks));
        struct position position = through_offset(
            t, (struct position){.phase = PHASE_STREAMING, .resume = 500, .sent = marks[cut]});
        CV_EXPECT_INT(t, (int64_t)position.resume, 500);
        for (size_t i = 0; i < CV_COUNT(marks); i++) {
            CV_EXPECT_INT(t, position_covers(&position, &marks[i]), i <= cut);
            marks[i].xid++;
            CV_EXPECT(t, !position_covers(&position, &marks[i]));
        }
    }
}
