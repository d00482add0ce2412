/* rows.c - starts transforms, and makes their records. */
#include "rows.h"

cv_rig *start(cv_test *t, const char *name, const char *properties, bool sink) {
    char *text = (char *)quoted(t, properties);
    for (char *at = text; (at = strchr(at, '~'));)
        *at = '\'';
    return cv_test_rig_at(t, properties, name, text,
                          (struct cvh_place){.prefix = "t.", .sink = sink});
}

cv_record *add_from_kafka(cv_rig *rig, const char *schema, const char *value) {
    cv_record *record = add_json(rig, schema, value);
    record->origin = (cv_position){cv_cstr("orders"), 3, 42};
    record->timestamp = 1700000000123;
    record->timestamp_type = CV_LOG_APPEND_TIME;
    cv_record_set_key(record, cv_schema_of(CV_BYTES), cv_bytes(cv_cstr("k1")));
    cv_record_add_header(record, cv_cstr("h"), NULL, cv_string(cv_cstr("first")));
    cv_record_add_header(record, cv_cstr("h"), cv_schema_of(CV_INT32), cv_int32(7));
    return record;
}

void expect_refusals(cv_test *t, const char *name, const struct refusal *rows, size_t count) {
    for (const struct refusal *row = rows; row < rows + count; row++) {
        cv_rig *rig = start(t, name, row->properties, true);
        if (CV_EXPECT_INT(t, rig->started, CV_ERR_CONFIG))
            CV_EXPECT_HAS(t, rig->err.message, row->want);
    }
}
