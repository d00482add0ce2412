/* support.c - what the Avro tests share. */
#include "support.h"
#include <stdlib.h>

cv_str quoted(cv_test *t, const char *text) {
    cv_str copy = cv_str_copy(t->arena, cv_cstr(text));
    for (char *at = (char *)copy.data; (at = strchr(at, '\''));)
        *at = '"';
    return copy;
}

cv_str from_hex(cv_test *t, const char *hex) {
    size_t size = strlen(hex) / 2;
    char *bytes = cv_arena_alloc(t->arena, size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)strtol((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
    return cv_str_of(bytes, size);
}

const cv_avro_schema *parsed(cv_test *t, const char *text) {
    cv_error err;
    const cv_avro_schema *avro = cv_avro_parse(t->arena, quoted(t, text), (cv_list){0}, &err);
    if (!CV_EXPECT_OK(t, avro ? CV_OK : err.status, &err))
        abort();
    return avro;
}

cv_str printed(cv_test *t, const cv_avro_schema *avro) {
    cv_buffer out = {0};
    cv_error err;
    CV_EXPECT_OK(t, cv_avro_print(avro, &out, &err), &err);
    cv_str text = cv_str_copy(t->arena, cv_buffer_str(&out));
    cv_buffer_free(&out);
    return text;
}

const cv_schema *as_connect(cv_test *t, const cv_avro_schema *avro, uint32_t flags) {
    const cv_schema *schema;
    cv_error err;
    if (!CV_EXPECT_OK(t, cv_avro_to_connect(t->arena, avro, 0, flags, &schema, &err), &err))
        abort();
    return schema;
}

cv_status decode(cv_test *t, const cv_avro_schema *writer, const cv_avro_schema *reader,
                 uint32_t flags, cv_str bytes, cv_value *value, cv_error *err) {
    const cv_avro_decoder *decoder = cv_avro_decoder_new(t->arena, writer, reader, flags, err);
    if (!decoder || cv_avro_decode(decoder, &bytes, t->arena, value, err) != CV_OK)
        return err->status;
    CV_EXPECT_INT(t, bytes.size, 0);
    return CV_OK;
}

cv_status encode(cv_test *t, const cv_schema *schema, const cv_avro_schema *avro, uint32_t flags,
                 cv_value value, cv_str *bytes, cv_error *err) {
    cv_avro_encoder *encoder = cv_avro_encoder_new(t->arena, schema, avro, flags, err);
    cv_buffer out = {0};
    cv_status status = encoder ? cv_avro_encode(encoder, value, &out, err) : err->status;
    *bytes = cv_str_copy(t->arena, cv_buffer_str(&out));
    cv_buffer_free(&out);
    return status;
}
