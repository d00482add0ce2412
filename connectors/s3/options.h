/* options.h - the S3 sink's settings, as bound. An enum follows the order of a row's choices. */
#ifndef CONNECTORS_S3_OPTIONS_H
#define CONNECTORS_S3_OPTIONS_H

#include <culvert/task.h>

/* What a record has. Each of these that is stored goes to an object of its own. */
enum side { VALUES, KEYS, HEADERS, SIDE_COUNT };

enum { FORMAT_JSON, FORMAT_AVRO, FORMAT_PARQUET, FORMAT_BYTES };
enum { BY_PARTITION, BY_FIELD, BY_TIME, BY_DAY, BY_HOUR };
/* Each has a short name and a class name, so take a setting's value modulo CLOCK_COUNT. */
enum { CLOCK_WALL, CLOCK_RECORD, CLOCK_FIELD, CLOCK_COUNT };
enum { NULLS_FAIL, NULLS_IGNORE, NULLS_WRITE };
enum { COMPATIBLE_NONE, COMPATIBLE_BACKWARD, COMPATIBLE_FORWARD, COMPATIBLE_FULL };
enum { AFFIX_NONE, AFFIX_PREFIX, AFFIX_SUFFIX };

struct options {
    cv_str bucket, region, store_url, proxy_url, proxy_user, proxy_password;
    bool path_style, accelerate;
    cv_str key_id, secret, provider, role, role_session, role_external_id, role_region;

    int32_t formats[SIDE_COUNT];
    bool store_keys, store_headers;
    int32_t gzip, gzip_level, numeric_decimals, avro_codec, parquet_codec;
    cv_str bytes_extension, bytes_separator;
    bool enhanced_avro, meta_data, optional_map_keys;
    int32_t compatibility, nulls;
    bool report_nulls;

    cv_str topics_dir, folder_delimiter, name_delimiter, tombstone_folder;
    int32_t offset_width, partitioner, clock, affix;
    cv_list partition_fields;
    int64_t partition_ms;
    cv_str path_format, locale, timezone, timestamp_field;

    int32_t flush_size, max_open;
    int64_t rotate_ms, schedule_ms;
    bool rotate_on_folder, conditional;

    int32_t part_size, retries, retry_ms, outage_ms;
    int64_t slice_ms, buffer_bytes;
    cv_str buffer_dir, encryption, kms_key, customer_key, acl;
    bool send_digest, tagging;
    cv_list tags;
    int32_t tags_required;
};

static inline bool options_store(const struct options *options, enum side side) {
    return side == VALUES || (side == KEYS ? options->store_keys : options->store_headers);
}

static inline bool options_by_time(const struct options *options) {
    return options->partitioner >= BY_TIME;
}

/* The table binds to a state that starts with its options. */
cv_settings options_table(void);
cv_status options_validate(const void *state, cv_task *task, cv_error *err);

#endif
