/* support.h - records and results as JSON, in which ' stands for a double quote. */
#ifndef TESTS_UNIT_TRANSFORMS_SUPPORT_H
#define TESTS_UNIT_TRANSFORMS_SUPPORT_H

#include "tests/unit/support/rig.h"

/* The text with its quotes changed. */
const char *quoted(cv_test *t, const char *text);
/* Starts a transform whose prefix is "t.". */
cv_rig *transform_rig(cv_test *t, const char *name, const char *properties);
/* Adds a record. `schema` is in JsonConverter's notation, or NULL. */
cv_record *add_json(cv_rig *rig, const char *schema, const char *value);

/* A datum's value, with maps in their order; and its schema, in short: {a:int8,b:[string]?=1}. */
const char *show_value(cv_test *t, const cv_datum *datum);
const char *show_schema(cv_test *t, const cv_schema *schema);
/* The record's value, or "dropped", or "rejected: " with the reason and the remedy. */
const char *outcome(cv_rig *rig, size_t index);

/* An outcome in full; but of a rejection, `want` is "!" and some part of it. */
void expect_outcome(cv_rig *rig, size_t index, const char *want);

#endif
