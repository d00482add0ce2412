/* properties.c - whatever cv_properties_parse accepts is UTF-8, and reads back after escaping. */
#include "tests/fuzz/support/fuzz.h"

#include <culvert/config.h>
#include <stdlib.h>

static void write_escaped(cv_buffer *out, const char *text) {
    if (!cv_str_is_utf8(cv_cstr(text)))
        abort();
    for (; *text; text++) {
        if ((unsigned char)*text < 0x80)
            cv_buffer_printf(out, "\\u%04x", (unsigned)*text);
        else
            cv_buffer_add_byte(out, *text);
    }
}

static void check_reads_back(const cv_config *config) {
    cv_buffer text = {0};
    for (size_t i = 0; i < cv_config_count(config); i++) {
        cv_buffer_add_byte(&text, '\n'); /* Or a key could start with a byte order mark. */
        write_escaped(&text, cv_config_key_at(config, i));
        cv_buffer_add_byte(&text, '=');
        write_escaped(&text, cv_config_value_at(config, i));
    }
    cv_config *again = cv_config_new();
    cv_error err;
    if (cv_properties_parse(cv_buffer_str(&text), again, NULL, &err) != CV_OK ||
        cv_config_count(again) != cv_config_count(config))
        abort();
    for (size_t i = 0; i < cv_config_count(config); i++)
        if (strcmp(cv_config_key_at(config, i), cv_config_key_at(again, i)) != 0 ||
            strcmp(cv_config_value_at(config, i), cv_config_value_at(again, i)) != 0)
            abort();
    cv_config_free(again);
    cv_buffer_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cv_config *config = cv_config_new(), *lines = cv_config_new();
    cv_error err;
    if (cv_properties_parse(cv_str_of(data, size), config, lines, &err) == CV_OK)
        check_reads_back(config);
    cv_config_free(config);
    cv_config_free(lines);
    return 0;
}
