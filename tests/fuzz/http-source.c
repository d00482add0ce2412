/* http-source.c - what the HTTP source parses. The lines of the input are a template, a list of
 * pointers and a pattern of times, and the rest is a reply. */
#include "connectors/http/cursor.h"
#include "connectors/http/pairs.h"
#include "connectors/http/template.h"
#include "tests/fuzz/support/fuzz.h"

#include <stdlib.h>

static void render(cv_arena *arena, cv_str text, cv_value offset) {
    for (enum place place = IN_TEXT; place <= IN_XML; place++) {
        struct template template;
        cv_buffer out = {0};
        cv_error err;
        if (template_parse(arena, text, place, &template, &err) == CV_OK)
            template_render(&template, offset, arena, &out, &err);
        cv_buffer_free(&out);
    }
}

/* The same reply has nothing new the second time, and the offset can be used after a restart. */
static void read_twice(cv_arena *arena, const struct layout *layout, cv_str reply,
                       cv_str template) {
    cv_json *parser = page_parser_new();
    struct cursor cursor = {.by_time = true, .ordered = true};
    struct page page;
    cv_error err;
    cursor_set(&cursor, cv_null(), &err);
    for (int i = 0; i < 2 && page_read(layout, parser, reply, arena, &page, &err) == CV_OK; i++) {
        cursor_advance(&cursor, &page);
        if (i == 1 && page.count > 0)
            abort();
    }
    if (cursor_set(&cursor, cv_value_copy(arena, cursor.offset), &err) != CV_OK)
        abort();
    render(arena, template, cursor.offset);
    cursor_free(&cursor);
    cv_json_free(parser);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cv_str rest = cv_str_of(data, size), template, pointers, pattern;
    if (!cv_str_split(&rest, '\n', &template) || !cv_str_split(&rest, '\n', &pointers) ||
        !cv_str_split(&rest, '\n', &pattern) || !rest.data)
        return 0;
    cv_arena *arena = cv_arena_new();
    struct pointer key = {0}, time = {0};
    struct layout layout = {.keys = &key, .key_count = 1, .time = &time};
    struct pointer *wanted[] = {&layout.list, &key, &time, &layout.value};
    struct pairs pairs;
    cv_error err;
    pairs_parse(arena, pointers, ',', '=', &pairs, &err);
    for (size_t i = 0; i < pairs.count && i < CV_COUNT(wanted); i++)
        pointer_parse(arena, pairs.items[i].value, wanted[i], &err);
    if (pattern.size > 0)
        spelling_set_pattern(&layout.spelling, arena, pattern, &err);
    read_twice(arena, &layout, rest, template);
    cv_arena_free(arena);
    return 0;
}
