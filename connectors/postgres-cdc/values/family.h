/* family.h - what the files for each family of types share. */
#ifndef CDC_VALUES_FAMILY_H
#define CDC_VALUES_FAMILY_H

#include "connectors/postgres-cdc/values/codec.h"

struct request {
    const struct sql_type *type;
    const struct modes *modes;
    struct scratch *scratch;
    int32_t form; /* Which type of the family it is. */
};

/* Each fills a zeroed codec, and returns the text of its zero. */
typedef const char *family_fn(struct codec *, const struct request *);
family_fn boolean_codec, integer_codec, float_codec, numeric_codec, money_codec, time_codec,
    interval_codec, shape_codec, spatial_codec, hstore_codec, vector_codec, sparse_vector_codec;

/* The forms of time_codec. */
enum { HAS_DATE = 1, HAS_TIME = 2, HAS_ZONE = 4 };
/* The forms of shape_codec. */
enum { SHAPE_POINT, SHAPE_CIRCLE, SHAPE_LINE, SHAPE_BOX, SHAPE_LSEG, SHAPE_PATH, SHAPE_POLYGON };

/* `type` is CV_FLOAT32 or CV_FLOAT64. */
bool real_read(cv_type type, cv_str text, cv_value *out);
/* A draft with Debezium's name and version, such as io.debezium.data.Json for "data.Json". */
cv_schema debezium_schema(cv_arena *arena, cv_type type, const char *name);

static inline bool text_take(cv_str *rest, const char *prefix) {
    if (!cv_str_starts_with(*rest, prefix))
        return false;
    *rest = cv_str_of(rest->data + strlen(prefix), rest->size - strlen(prefix));
    return true;
}

#endif
