/* rows.h - tables of records and of what a transform makes of them. */
#ifndef TESTS_UNIT_ROUTING_ROWS_H
#define TESTS_UNIT_ROUTING_ROWS_H

#include "tests/unit/transforms/support.h"

#define STRUCT_OF(fields) "{'type':'struct','name':'Row','fields':[" fields "]}"
#define FIELD(name, type, more) "{'field':'" name "','type':'" type "'" more "}"
#define OPTIONAL ",'optional':true"

/* In `properties`, ~ stands for a single quote, as ' does for a double one. */
cv_rig *start(cv_test *t, const char *name, const char *properties, bool sink);
/* A record from partition 3 of "orders", at offset 42, with the key k1 and two headers. */
cv_record *add_from_kafka(cv_rig *rig, const char *schema, const char *value);

struct refusal {
    const char *properties, *want;
};
void expect_refusals(cv_test *t, const char *name, const struct refusal *rows, size_t count);

#endif
