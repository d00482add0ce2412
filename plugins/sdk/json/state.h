/* state.h - what a cv_json keeps between calls. */
#ifndef CULVERT_SDK_JSON_STATE_H
#define CULVERT_SDK_JSON_STATE_H

#include <culvert/json.h>

/* Of one document, read or written. */
#define JSON_MAX_SIZE ((size_t)1 << 30)

struct cv_json {
    uint32_t flags;

    /* For reading; each is made on first use. */
    struct simd_tokenizer *tokenizer;
    char *padded;    /* A copy of the text, since the tokenizer may read past its end. */
    size_t capacity; /* Of both. */
    cv_buffer stack; /* Room for the values of containers that are still open. */
    struct json_shapes *shapes;

    cv_cache *plans; /* For writing, by schema id. */
};

/* Whether a null becomes the schema's default. Java's rule replaces any null, and so turns a
 * database NULL into a value; that happens only on request. */
static inline bool json_takes_default(uint32_t flags, const cv_schema *schema, bool absent) {
    if (schema->default_value.type == CV_NULL || flags & CV_JSON_NO_DEFAULTS)
        return false;
    return absent || !schema->optional || flags & CV_JSON_NULL_TO_DEFAULT;
}

#endif
