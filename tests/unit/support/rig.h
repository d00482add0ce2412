/* rig.h - runs one instance of a bundled plugin, from its real shared object, without a broker.
 *
 * The test program must be built after the plugin. In its rules.mk:
 *     $(BUILD)/unit/NAME: | $(LIB)/plugins/LIBRARY.so */
#ifndef TESTS_UNIT_RIG_H
#define TESTS_UNIT_RIG_H

#include "plugins/sdk/host.h"
#include "tests/unit/support/test.h"

/* Freed when its test ends. Its calls report a failed start, so a test may skip looking at it. */
typedef struct cv_rig {
    cv_test *test;
    cv_task *task;
    cv_batch *batch;
    cv_status started; /* The result of validating and starting the instance. */
    cv_error err;      /* Of the last call that failed. */
    cv_buffer log;     /* What the plugin has logged, a line each. */
} cv_rig;

/* A bundled descriptor, by its name or a Java class name. Ends the program if there is none. */
const cv_plugin *cv_test_plugin(const char *name);

/* Starts the plugin `name` with `properties`, the text of a properties file without any prefix.
 * `row`, unless NULL, becomes the test's row. A converter converts values, or else headers. */
cv_rig *cv_test_rig(cv_test *t, const char *row, const char *name, const char *properties);
/* The same in a place of your choice, such as {.part = CV_KEY} or {.sink = true}. With `services`
 * of your own, `context` is yours too, and the rig's log stays empty. */
cv_rig *cv_test_rig_at(cv_test *t, const char *row, const char *name, const char *properties,
                       struct cvh_place place);

cv_batch *cv_rig_batch(cv_rig *rig);
/* Adds a record for the topic "topic", with this value. */
cv_record *cv_rig_add(cv_rig *rig, const cv_schema *schema, cv_value value);

/* Runs a transform over the batch; the second only where another rig's predicate holds. */
cv_status cv_rig_apply(cv_rig *rig);
cv_status cv_rig_apply_if(cv_rig *rig, cv_rig *predicate, bool negate);
/* Runs a predicate over the live records, and sets one result for each. */
cv_status cv_rig_test(cv_rig *rig, bool *results);
/* Runs a converter over the batch. */
cv_status cv_rig_encode(cv_rig *rig);
cv_status cv_rig_decode(cv_rig *rig);

/* Add a record, and convert its key, value or header alone. A rejection comes back as CV_ERR_DATA,
 * with the reason and the remedy in the rig's `err`. Results last until the batch is reset. */
cv_status cv_rig_encode_one(cv_rig *rig, const cv_schema *schema, cv_value value, cv_str *bytes);
cv_status cv_rig_decode_one(cv_rig *rig, cv_str bytes, cv_datum *datum);

/* These count every record that was added, whatever its fate. */
cv_record *cv_rig_record(cv_rig *rig, size_t index);
cv_str cv_rig_topic(cv_rig *rig, size_t index);       /* Null when dropped or rejected. */
const char *cv_rig_reason(cv_rig *rig, size_t index); /* NULL unless rejected. */

bool cv_rig_check_status(cv_rig *rig, cv_status got, cv_status want, const char *file, int line);
#define CV_EXPECT_STATUS(rig, got, want) cv_rig_check_status(rig, got, want, __FILE__, __LINE__)

#endif
