/* json.h - Connect data as JSON, in the bytes that Java's JsonConverter writes. */
#ifndef CULVERT_JSON_H
#define CULVERT_JSON_H

#include <culvert/schema.h>

enum {
    CV_JSON_NUMERIC_DECIMALS = 1 << 0, /* Write decimals as numbers, not as base64. */
    CV_JSON_NULL_TO_DEFAULT = 1 << 1,  /* An explicit null takes its schema's default. */
    CV_JSON_INPUT_ORDER = 1 << 2,      /* Read objects in the text's order, not a HashMap's. */
    CV_JSON_NO_DEFAULTS = 1 << 3,      /* Not even an absent or required field takes its default. */
    CV_JSON_EXACT_NUMBERS = 1 << 4,    /* Without a schema, over 15 digits make a decimal. */
    CV_JSON_NUMBER_TEXT = 1 << 5,      /* Without a schema, a number is CV_BYTES: its own text. */
    CV_JSON_IGNORE_TRAILING = 1 << 6,  /* Text after the first value is no error. */
    CV_JSON_REAL_DECIMALS = 1 << 7,    /* With NUMERIC_DECIMALS: write a whole one as 12.0. */
    CV_JSON_NAMED_PAIRS = 1 << 8,      /* With a schema, write a pair as {"key":k,"value":v}. */
    CV_JSON_ALWAYS_PAIRS = 1 << 9,     /* With a schema, write even string keys in pairs. */
    CV_JSON_BARE_TIMES = 1 << 10, /* Without a schema, write dates and times in milliseconds. */
};

/* A parser, and the plans compiled for recent schemas. One thread uses it at a time. */
typedef struct cv_json cv_json;

CV_API cv_json *cv_json_new(uint32_t flags);
CV_API void cv_json_free(cv_json *json);

/* Appends a value. `schema` may be NULL. A value that does not fit is a DATA error. */
CV_API cv_status cv_json_write(cv_json *json, const cv_schema *schema, cv_value value,
                               cv_buffer *out, cv_error *err);
/* Reads one whole document into `arena`; the value may also borrow from `text`. Without a schema,
 * integers are CV_INT64 (decimals beyond its range), other numbers CV_FLOAT64, and objects maps.
 * With one, a decimal written as a number keeps its own scale. Errors are DATA. */
CV_API cv_status cv_json_read(cv_json *json, const cv_schema *schema, cv_str text, cv_arena *arena,
                              cv_value *value, cv_error *err);
/* Appends a quoted string. False when `text` is not UTF-8, so that the result is not JSON. */
CV_API bool cv_json_write_string(cv_buffer *out, cv_str text);

/* Checks a document's syntax, and gives an object as a map, in the text's order, from each name to
 * the member's own text within `text`. Any other document gives null. */
CV_API cv_status cv_json_split(cv_json *json, cv_str text, cv_arena *arena, cv_value *members,
                               cv_error *err);

/* Schemas in the notation of JsonConverter's envelope, where `null` stands for no schema. The one
 * that is read is a reference that you own. A recursive one cannot be written. Errors are DATA. */
CV_API cv_status cv_json_read_schema(cv_json *json, cv_str text, const cv_schema **schema,
                                     cv_error *err);
CV_API cv_status cv_json_write_schema(cv_json *json, const cv_schema *schema, cv_buffer *out,
                                      cv_error *err);

#endif
