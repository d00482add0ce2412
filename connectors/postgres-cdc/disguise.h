/* disguise.h - columns that are cut short, masked or hashed before they are sent. */
#ifndef CDC_DISGUISE_H
#define CDC_DISGUISE_H

#include "connectors/postgres-cdc/values/codec.h"

struct disguise {
    enum { DISGUISE_TRUNCATE, DISGUISE_MASK, DISGUISE_HASH_V1, DISGUISE_HASH } kind;
    const char *setting; /* The start of its key. */
    size_t length;       /* To cut to. */
    cv_str text;         /* The mask, or the salt. */
    struct evp_md_st *algorithm;
    struct evp_md_ctx_st *context;
};

/* Reads a key such as column.mask.with.8.chars. Any other key leaves `setting` NULL. */
cv_status disguise_parse(cv_arena *arena, const char *key, struct disguise *disguise,
                         cv_error *err);
/* Fits a rule to one column, and marks its schema. `*fitted` is NULL when it has no effect. */
cv_status disguise_fit(const struct disguise *rule, const struct sql_type *type, cv_arena *arena,
                       cv_schema *schema, const struct disguise **fitted, cv_error *err);
cv_value disguise_apply(const struct disguise *disguise, struct scratch *scratch, cv_value value);

#endif
