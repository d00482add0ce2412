/* spooldir.c - whatever a file holds, its rows fit their schema and their offsets rise. The first
 * byte picks the format and its settings. If the second line is empty, the first is value.schema.
 */
#include "connectors/spooldir/format.h"
#include "connectors/spooldir/schemas.h"
#include "plugins/sdk/host.h"
#include "tests/fuzz/support/fuzz.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void read_rows(const struct format *format, void *parser, struct text *text,
                      cv_arena *arena) {
    cv_error err;
    struct row row;
    for (int64_t last = -1; format->next(parser, text, arena, &row, &err) == CV_OK;) {
        if (!row.text.data && (text->ended || text_fill(text, &err) != CV_OK))
            return;
        if (!row.text.data)
            continue;
        if (row.offset <= last || cv_schema_check(row.schema, row.value, &err) != CV_OK)
            abort();
        last = row.offset;
        cv_arena_reset(arena);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct format *const formats[] = {&csv_format, &json_format, &csv_format,
                                                   &schemaless_format};
    if (size == 0)
        return 0;
    cv_task *task = cvh_task_new(&(cv_plugin){.name = "fuzz"}, NULL, NULL);
    cv_arena *rows = cv_arena_new();
    cv_error err;
    struct settings settings = {
        .value_name = cv_cstr("Value"),
        .separator = ',',
        .quote = '"',
        .has_header = data[0] & 2,
        .escape = data[0] & 4 ? '\\' : 0,
        .skip_lines = data[0] >> 3 & 1,
        .spelling = {data[0] & 16 ? ',' : 0,
                     .zone = cv_zone_load(task->arena, cv_cstr("+01:00"), &err)}};
    spelling_add_formats(&settings.spelling, (cv_list){0}, task->arena, &err);
    cv_str file = cv_str_of(data + 1, size - 1);
    const char *gap = memmem(file.data, file.size, "\n\n", 2);
    if (gap && (settings.value_schema =
                    schema_read(cv_str_of(file.data, gap - file.data), task->arena, &err)))
        file = cv_str_of(gap + 2, file.data + file.size - gap - 2);

    int fd = memfd_create("file", 0);
    if (pwrite(fd, file.data, file.size, 0) != (ssize_t)file.size)
        abort();
    struct text text;
    text_open(&text, fd, cv_cstr(data[0] & 32 ? "Shift_JIS" : "UTF-8"));
    const struct format *format = formats[data[0] & 3];
    read_rows(format, format->open(&settings, task, "file", task->arena), &text, rows);
    text_close(&text);
    cv_arena_free(rows);
    cvh_task_free(task);
    return 0;
}
