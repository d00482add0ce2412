/* json.c - any bytes as plain JSON and as an envelope. What is read must survive a round trip. */
#include "converters/json/envelope.h"
#include "tests/fuzz/support/fuzz.h"

#include <stdlib.h>

static void require(bool truth) {
    if (!truth)
        abort();
}

static void check_plain(cv_json *json, cv_str text, cv_arena *arena, cv_buffer *out) {
    cv_value value, again;
    cv_error err;
    if (cv_json_read(json, NULL, text, arena, &value, &err) != CV_OK)
        return;
    require(cv_json_split(json, text, arena, &again, &err) == CV_OK);
    require(cv_json_write(json, NULL, value, out, &err) == CV_OK);
    require(cv_json_read(json, NULL, cv_buffer_str(out), arena, &again, &err) == CV_OK);
    require(cv_value_equal(value, again));
}

static void check_envelope(struct envelopes *envelopes, cv_str text, cv_arena *arena,
                           cv_buffer *out) {
    cv_datum first = {.bytes = text}, again = first;
    cv_error err;
    cv_status status = envelope_read(envelopes, &first, arena, &err);
    require(envelope_read(envelopes, &again, arena, &err) == status);
    if (status != CV_OK)
        return;
    require(again.schema == first.schema && cv_value_equal(again.value, first.value));
    /* A decimal may have more digits than its schema, and a map a null key. */
    if (envelope_write(envelopes, &first, out, &err) != CV_OK)
        return;
    again.bytes = cv_buffer_str(out);
    require(envelope_read(envelopes, &again, arena, &err) == CV_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cv_json *json = cv_json_new(0);
    cv_arena *arena = cv_arena_new();
    cv_buffer out = {0};
    struct envelopes envelopes;
    envelopes_open(&envelopes, json, "", 1);

    check_plain(json, cv_str_of(data, size), arena, &out);
    out.size = 0;
    check_envelope(&envelopes, cv_str_of(data, size), arena, &out);

    envelopes_close(&envelopes);
    cv_buffer_free(&out);
    cv_arena_free(arena);
    cv_json_free(json);
    return 0;
}
