/* jdbc.c - reads the input as a JDBC URL, as a table's name, and as a cell of every type. Its first
 * byte picks the settings. */
#include "connectors/jdbc/source/cells.h"
#include "tests/fuzz/support/fuzz.h"

#include <stdlib.h>

static void read_name(cv_arena *arena, cv_str text) {
    struct name name, back;
    if (!name_take(arena, &text, true, &name))
        return;
    cv_str quoted = name_join(arena, &name, true), rest = quoted;
    if (!name_take(arena, &rest, false, &back) ||
        !cv_str_equal(name_join(arena, &back, true), quoted))
        abort();
}

static void read_cell(cv_arena *arena, struct reading *reading, const struct result_column *column,
                      cv_value cell) {
    cv_error err;
    cv_value value;
    const cv_schema *schema = cv_schema_intern(cell_schema(reading, column, arena), &err);
    if (cell_read(reading, column, schema, cell, arena, &value) &&
        cv_schema_check(schema, value, &err) != CV_OK)
        abort();
    cv_schema_release(schema);
}

static void read_cells(cv_arena *arena, uint8_t choice, cv_str text) {
    static const struct result_column columns[] = {
        {.type = CV_BOOLEAN},      {.type = CV_INT16},
        {.type = CV_FLOAT64},      {.type = CV_FLOAT64, .escaped = true},
        {.type = CV_STRING},       {.type = CV_BYTES, .escaped = true},
        {.logical = CV_DECIMAL},   {.logical = CV_DECIMAL, .precision = 4, .scale = -1},
        {.logical = CV_DATE},      {.logical = CV_TIME},
        {.logical = CV_TIMESTAMP},
    };
    cv_error err;
    struct calendar calendar = {.zone = cv_zone_load(arena, cv_cstr("-03:30"), &err),
                                .legacy = choice & 1};
    struct reading reading = {
        .calendar = &calendar, .numeric_mapping = choice / 2 % 4, .granularity = choice / 8 % 7};
    cv_value integer = cv_int64(0), real = cv_float64(0);
    memcpy(&integer.as, text.data, text.size < sizeof integer.as ? text.size : sizeof integer.as);
    real.as = integer.as;
    for (size_t i = 0; i < CV_COUNT(columns); i++) {
        struct result_column column = columns[i];
        read_cell(arena, &reading, &column, integer);
        read_cell(arena, &reading, &column, real);
        read_cell(arena, &reading, &column, cv_string(text));
        column.delimiter = ',';
        read_cell(arena, &reading, &column, cv_string(text));
    }
    cv_buffer_free(&reading.text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    cv_str text = cv_str_of(data + 1, size - 1);
    cv_arena *arena = cv_arena_new();
    cv_config *properties = cv_config_new();
    struct address address;
    cv_error err;
    if (url_parse(arena, text, properties, &address, &err) == CV_OK && address.kind == SQLITE &&
        address.path[0] != '/' && !cv_str_starts_with(cv_cstr(address.path), "./"))
        abort();
    read_name(arena, text);
    read_cells(arena, data[0], text);
    cv_config_free(properties);
    cv_arena_free(arena);
    return 0;
}
