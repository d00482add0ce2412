/* lines.c - tests of splitting input into lines. */
#include "connectors/file/lines.h"
#include "tests/unit/support/test.h"

enum { LIMIT = 12, LINE_COUNT = 40 };

struct expected {
    size_t start, size, end;
};

static void make_lines(cv_test *t, cv_buffer *input, struct expected *lines) {
    static const char *const endings[] = {"\r\n", "\r", "\n"};
    bool after_cr = false;
    for (size_t i = 0; i < LINE_COUNT; i++) {
        lines[i].start = input->size;
        lines[i].size = cv_test_random(t, LIMIT + 5);
        for (size_t n = 0; n < lines[i].size; n++)
            cv_buffer_add_byte(input, (char)('a' + cv_test_random(t, 26)));
        /* A CR, and then an empty line that ends with LF, would be one CRLF. */
        size_t ending = cv_test_random(t, after_cr && lines[i].size == 0 ? 2 : 3);
        cv_buffer_add_cstr(input, endings[ending]);
        after_cr = ending == 1;
        lines[i].end = input->size;
    }
}

CV_TEST(lines_come_back_however_the_input_is_cut, t) {
    for (int round = 0; round < 500; round++) {
        cv_buffer input = {0};
        struct expected want[LINE_COUNT];
        make_lines(t, &input, want);
        struct lines lines = {.limit = LIMIT};
        size_t count = 0;
        for (size_t at = 0, size; at < input.size; at += size) {
            size = 1 + cv_test_random(t, input.size - at < 30 ? input.size - at : 30);
            memcpy(lines_room(&lines, size), input.data + at, size);
            lines.buffer.size += size;
            CV_EXPECT(t, lines.buffer.size <= LIMIT + 1 + size);
            struct line line;
            while (lines_next(&lines, at + size == input.size, &line) && ++count <= LINE_COUNT) {
                const struct expected *row = &want[count - 1];
                CV_EXPECT_INT(t, line.start, row->start);
                if (row->size > LIMIT) {
                    CV_EXPECT(t, !line.text.data);
                    continue;
                }
                CV_EXPECT_BYTES(t, line.text, cv_str_of(input.data + row->start, row->size));
                CV_EXPECT_INT(t, line.end, row->end);
            }
        }
        CV_EXPECT_INT(t, count, LINE_COUNT);
        cv_buffer_free(&lines.buffer);
        cv_buffer_free(&input);
    }
}
