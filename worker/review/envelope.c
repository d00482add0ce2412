/* envelope.c - reads a sample value, with its schema if it has one. */
#include "worker/review/envelope.h"

cv_status envelope_read(cv_json *json, cv_str text, cv_arena *arena, cv_datum *datum,
                        cv_error *err) {
    cv_value members;
    if (cv_json_split(json, text, arena, &members, err) != CV_OK)
        return err->status;
    const cv_value *schema = cv_map_get(members, cv_cstr("schema"));
    const cv_value *payload = cv_map_get(members, cv_cstr("payload"));
    if (schema && payload && members.size == 2) {
        if (cv_json_read_schema(json, cv_value_str(*schema), &datum->schema, err) != CV_OK)
            return err->status;
        cv_schema_release(cv_schema_hold(arena, datum->schema));
        text = cv_value_str(*payload);
    }
    return cv_json_read(json, datum->schema, text, arena, &datum->value, err);
}
