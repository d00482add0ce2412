/* text.c - whatever the SDK reads as a header, a decimal or base64 must survive being written. */
#include "tests/fuzz/support/fuzz.h"

#include <culvert/text.h>

#include <stdlib.h>

static void require(bool truth) {
    if (!truth)
        abort();
}

static void check_literal(cv_arena *arena, cv_str text, cv_buffer *out) {
    const cv_schema *schema;
    cv_error err;
    cv_value value = cv_read_literal(arena, text, &schema);
    require(cv_schema_check(schema, value, &err) == CV_OK);
    cv_write_literal(out, schema, value);
    require(cv_str_equal(cv_buffer_str(out), text));
    cv_write_text(out, schema, value);
}

static void check_decimal(cv_arena *arena, cv_str text, cv_buffer *out) {
    cv_value decimal, again, narrower;
    if (!cv_read_decimal(arena, text, &decimal))
        return;
    cv_write_decimal(out, decimal);
    require(cv_read_decimal(arena, cv_buffer_str(out), &again) && cv_value_equal(again, decimal));
    if (decimal.scale > INT16_MIN + 30 &&
        cv_decimal_rescale(arena, decimal, (int16_t)(decimal.scale - text.size % 30), &narrower))
        require(cv_decimal_rescale(arena, narrower, decimal.scale, &again) &&
                cv_value_equal(again, decimal));
}

static void check_base64(cv_arena *arena, cv_str text, cv_buffer *out) {
    cv_str bytes, again;
    if (!cv_read_base64(arena, text, &bytes))
        return;
    cv_write_base64(out, bytes);
    require(out->size == text.size && cv_read_base64(arena, cv_buffer_str(out), &again) &&
            cv_str_equal(again, bytes));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    void (*const checks[])(cv_arena *, cv_str, cv_buffer *) = {check_literal, check_decimal,
                                                               check_base64};
    for (size_t i = 0; i < CV_COUNT(checks); i++) {
        cv_arena *arena = cv_arena_new();
        cv_buffer out = {0};
        checks[i](arena, cv_str_of(size ? (const char *)data : "", size), &out);
        cv_buffer_free(&out);
        cv_arena_free(arena);
    }
    return 0;
}
