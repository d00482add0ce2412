/* abi.c - the layouts and numbers that built plugins depend on, as of ABI 1.0 on 64-bit Linux.
 *
 * If one of these fails, the change would break plugins that users have: append instead. The
 * exported symbols are guarded by plugins/sdk/symbols.txt. */
#include <culvert/plugin.h>
#include <culvert/text.h>

#define SIZE(type, size) _Static_assert(sizeof(type) == (size), #type " is frozen")
#define AT(type, field, offset) _Static_assert(offsetof(type, field) == (offset), #field " moved")
#define NUMBER(name, number) _Static_assert((name) == (number), #name " changed")

/* clang-format off */

/* Frozen. */
SIZE(cv_error, 1536); AT(cv_error, message, 4); AT(cv_error, hint, 1024);
SIZE(cv_str, 16); AT(cv_str, size, 8);
SIZE(cv_list, 16); AT(cv_list, count, 8);
SIZE(cv_buffer, 24); AT(cv_buffer, size, 8); AT(cv_buffer, capacity, 16);
SIZE(cv_value, 16); AT(cv_value, logical, 1); AT(cv_value, scale, 2); AT(cv_value, size, 4);
    AT(cv_value, as, 8);
SIZE(cv_field, 24); AT(cv_field, schema, 16);
SIZE(cv_parameter, 32); AT(cv_parameter, value, 16);
SIZE(cv_schema, 128); AT(cv_schema, optional, 1); AT(cv_schema, has_version, 2);
    AT(cv_schema, version, 4); AT(cv_schema, name, 8); AT(cv_schema, doc, 24);
    AT(cv_schema, default_value, 40); AT(cv_schema, parameters, 56);
    AT(cv_schema, parameter_count, 64); AT(cv_schema, fields, 72); AT(cv_schema, field_count, 80);
    AT(cv_schema, keys, 88); AT(cv_schema, values, 96); AT(cv_schema, logical, 104);
    AT(cv_schema, scale, 106); AT(cv_schema, recursive, 108); AT(cv_schema, id, 112);
    AT(cv_schema, self, 120);
SIZE(cv_civil, 12); AT(cv_civil, month, 4); AT(cv_civil, day, 8);
SIZE(cv_datum, 40); AT(cv_datum, value, 8); AT(cv_datum, bytes, 24);
SIZE(cv_header, 56); AT(cv_header, datum, 16);
SIZE(cv_position, 32); AT(cv_position, partition, 16); AT(cv_position, offset, 24);
SIZE(cv_offset, 32); AT(cv_offset, offset, 16);
SIZE(cv_ack, 24); AT(cv_ack, partition, 8); AT(cv_ack, offset, 16);
SIZE(cv_slot, 32); AT(cv_slot, datum, 8); AT(cv_slot, topic, 16);
SIZE(cv_placement, 16); AT(cv_placement, partition_count, 8);
SIZE(cv_settings, 16); AT(cv_settings, count, 8); AT(cv_settings, row_size, 12);
SIZE(cv_abi, 12); AT(cv_abi, minor, 2); AT(cv_abi, kind, 4); AT(cv_abi, size, 8);
SIZE(cv_plugin, 80); AT(cv_plugin, name, 16); AT(cv_plugin, version, 24);
    AT(cv_plugin, aliases, 32); AT(cv_plugin, settings, 40); AT(cv_plugin, state_size, 56);
    AT(cv_plugin, data, 64); AT(cv_plugin, validate, 72);

/* These may grow at the end. */
AT(cv_setting, type, 8); AT(cv_setting, bound_at, 16); AT(cv_setting, doc, 24);
    AT(cv_setting, fallback, 32); AT(cv_setting, min, 40); AT(cv_setting, max, 48);
    AT(cv_setting, choices, 56); AT(cv_setting, group, 64); AT(cv_setting, display_name, 72);
    AT(cv_setting, refused, 80); AT(cv_setting, importance, 88); AT(cv_setting, required, 92);
    AT(cv_setting, non_empty, 93); AT(cv_setting, repeats, 94); AT(cv_setting, untrimmed, 95);
    AT(cv_setting, secret, 96); AT(cv_setting, names_plugin, 97); AT(cv_setting, path, 98);
AT(cv_connector, state_size, 16); AT(cv_connector, task_class, 24); AT(cv_connector, start, 32);
    AT(cv_connector, plan, 40); AT(cv_connector, watch, 48); AT(cv_connector, alter_offsets, 56);
    AT(cv_connector, capabilities, 64); AT(cv_connector, stop, 72);
AT(cv_source, connector, 80); AT(cv_source, start, 88); AT(cv_source, poll, 96);
    AT(cv_source, acked, 104); AT(cv_source, committed, 112); AT(cv_source, interrupt, 120);
    AT(cv_source, stop, 128); AT(cv_source, begin_run, 136); AT(cv_source, converter, 144);
AT(cv_sink, connector, 80); AT(cv_sink, start, 88); AT(cv_sink, open, 96); AT(cv_sink, put, 104);
    AT(cv_sink, flush, 112); AT(cv_sink, close, 120); AT(cv_sink, interrupt, 128);
    AT(cv_sink, stop, 136);
AT(cv_transform, start, 80); AT(cv_transform, apply, 88); AT(cv_transform, stop, 96);
AT(cv_predicate, start, 80); AT(cv_predicate, test, 88); AT(cv_predicate, stop, 96);
AT(cv_converter, parts, 80); AT(cv_converter, start, 88); AT(cv_converter, encode, 96);
    AT(cv_converter, decode, 104); AT(cv_converter, stop, 112);
AT(cv_provider, start, 80); AT(cv_provider, get, 88); AT(cv_provider, stop, 96);
AT(cv_partitioner, start, 80); AT(cv_partitioner, place, 88); AT(cv_partitioner, stop, 96);

/* The last of each run of numbers, which moves if one is put in before it. */
NUMBER(CV_ERR_FATAL, 4); NUMBER(CV_STRUCT, 12); NUMBER(CV_TIMESTAMP, 4); NUMBER(CV_SETTING_LIST, 6);
NUMBER(CV_HIGH, 2); NUMBER(CV_LOG_APPEND_TIME, 2); NUMBER(CV_HEADER, 4); NUMBER(CV_LOG_TRACE, 6);
NUMBER(CV_ADMIN, 2); NUMBER(CV_KIND_connector, 8);

/* clang-format on */
