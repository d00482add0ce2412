/* plugin.c - registers every transform and predicate that Kafka ships. */
#include <culvert/plugin.h>

extern const cv_transform cast_key, cast_value, drop_headers_transform, extract_field_key,
    extract_field_value, filter_transform, flatten_key, flatten_value, header_from_key,
    header_from_value, hoist_field_key, hoist_field_value, insert_field_key, insert_field_value,
    insert_header_transform, mask_field_key, mask_field_value, regex_router_transform,
    replace_field_key, replace_field_value, set_schema_metadata_key, set_schema_metadata_value,
    timestamp_converter_key, timestamp_converter_value, timestamp_router_transform,
    value_to_key_transform;
extern const cv_predicate has_header_key, record_is_tombstone, topic_name_matches;

#define KEY_AND_VALUE(id) &id##_key.plugin, &id##_value.plugin

CV_EXPORT_PLUGINS(KEY_AND_VALUE(cast), &drop_headers_transform.plugin, KEY_AND_VALUE(extract_field),
                  &filter_transform.plugin, KEY_AND_VALUE(flatten), KEY_AND_VALUE(header_from),
                  KEY_AND_VALUE(hoist_field), KEY_AND_VALUE(insert_field),
                  &insert_header_transform.plugin, KEY_AND_VALUE(mask_field),
                  &regex_router_transform.plugin, KEY_AND_VALUE(replace_field),
                  KEY_AND_VALUE(set_schema_metadata), KEY_AND_VALUE(timestamp_converter),
                  &timestamp_router_transform.plugin, &value_to_key_transform.plugin,
                  &has_header_key.plugin, &record_is_tombstone.plugin, &topic_name_matches.plugin)
