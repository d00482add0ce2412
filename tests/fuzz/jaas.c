/* jaas.c - fuzzes the JAAS parser. Whatever it accepts must read the same when written out again.
 */
#include "tests/fuzz/support/fuzz.h"
#include <culvert/jaas.h>
#include <stdlib.h>

static void add_quoted(cv_buffer *out, const char *text) {
    cv_buffer_add_cstr(out, " \"");
    for (; *text; text++) {
        if (strchr("\"\\\n", *text))
            cv_buffer_add_byte(out, '\\');
        cv_buffer_add_byte(out, *text);
    }
    cv_buffer_add_byte(out, '"');
}

static void write_login(const cv_login *login, cv_buffer *out) {
    add_quoted(out, login->module);
    add_quoted(out, login->flag);
    for (size_t i = 0; i < cv_config_count(login->options); i++) {
        add_quoted(out, cv_config_key_at(login->options, i));
        cv_buffer_add_byte(out, '=');
        add_quoted(out, cv_config_value_at(login->options, i));
    }
    cv_buffer_add_byte(out, ';');
}

static void check_round_trip(const cv_login *login, cv_arena *arena) {
    cv_buffer first = {0}, second = {0};
    write_login(login, &first);
    if (cv_jaas_parse(cv_buffer_str(&first), arena, &login, &(cv_error){0}) != CV_OK)
        abort();
    write_login(login, &second);
    if (!cv_str_equal(cv_buffer_str(&first), cv_buffer_str(&second)))
        abort();
    cv_buffer_free(&first);
    cv_buffer_free(&second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cv_arena *arena = cv_arena_new();
    const cv_login *login;
    cv_error err;
    if (cv_jaas_parse(cv_str_of(data, size), arena, &login, &err) == CV_OK)
        check_round_trip(login, arena);
    if (cv_jaas_parse_entry(cv_str_of(data, size), "KafkaClient", arena, &login, &err) == CV_OK)
        for (; login; login = login->next)
            check_round_trip(login, arena);
    cv_arena_free(arena);
    return 0;
}
