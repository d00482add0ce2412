/* options.c - the settings table, and the checks between its rows. */
#include "connectors/s3/options.h"

#include "connectors/s3/aws/credentials.h"
#include "connectors/s3/aws/endpoint.h"
#include "connectors/s3/calendar.h"
#include "connectors/s3/format/format.h"
#include <culvert/http.h>
#include <culvert/text.h>

#define BIND(key, field) CV_BIND(key, struct options, field)
#define FORMAT "io.confluent.connect.s3.format."
#define FORMATS_WITH_STRUCTS                                                                       \
    FORMAT "json.JsonFormat", FORMAT "avro.AvroFormat", FORMAT "parquet.ParquetFormat"
#define FORMATS CV_CHOICES(FORMATS_WITH_STRUCTS, FORMAT "bytearray.ByteArrayFormat")
#define PARTITIONER(name) "io.confluent.connect.storage.partitioner." name "Partitioner"
#define EXTRACTOR(name) PARTITIONER("TimeBased") "$" name "TimestampExtractor"
#define STORAGE "io.confluent.connect.s3.storage.S3Storage"
#define NO_EFFECT "Accepted, and has no effect."

enum { CUSTOMER_KEY_SIZE = 32 };

static const cv_setting settings[] = {
    {BIND("s3.bucket.name", bucket), .required = true, .non_empty = true, .importance = CV_HIGH,
     .doc = "The bucket to write to. It must exist."},
    {BIND("s3.region", region), .fallback = "us-west-2", .non_empty = true, .importance = CV_MEDIUM,
     .doc = "The bucket's region."},
    {BIND("store.url", store_url), .importance = CV_MEDIUM,
     .doc = "The address of a store other than AWS's, such as MinIO."},
    {BIND("s3.path.style.access.enabled", path_style), .fallback = "true",
     .doc = "Put the bucket in the URL's path, and not in its host name."},
    {BIND("s3.wan.mode", accelerate), .fallback = "false", .doc = "Use S3 Transfer Acceleration."},
    {BIND("s3.proxy.url", proxy_url), .doc = "An HTTP proxy, such as http://proxy:3128."},
    {BIND("s3.proxy.user", proxy_user), .doc = "The user name for the proxy."},
    {BIND("s3.proxy.password", proxy_password), .secret = true,
     .doc = "The password for the proxy."},
    CV_HTTP_TLS_SETTINGS("s3.", NULL),
    {.name = "storage.class",
     .fallback = STORAGE,
     .choices = CV_CHOICES(STORAGE),
     .doc = "There is only one."},

    {BIND("aws.access.key.id", key_id), .importance = CV_HIGH,
     .doc = "An access key. Without one, credentials are found as AWS's tools find them."},
    {BIND("aws.secret.access.key", secret), .secret = true, .importance = CV_HIGH,
     .doc = "The access key's secret."},
    {BIND(PROVIDER "class", provider),
     .doc =
         "One of the AWS SDK's credential providers, to use that source alone, or io.confluent.connect.s3.auth.AwsAssumeRoleCredentialsProvider."},
    {BIND(PROVIDER "sts.role.arn", role), .doc = "The role to assume."},
    {BIND(PROVIDER "sts.role.session.name", role_session), .fallback = "culvert",
     .doc = "The name of the role's session."},
    {BIND(PROVIDER "sts.role.external.id", role_external_id), .secret = true,
     .doc = "The external id that the role asks for."},
    {BIND(PROVIDER "sts.region", role_region),
     .doc = "The region of STS. By default it is AWS_REGION, or else s3.region."},

    {BIND("format.class", formats[VALUES]), .required = true, .choices = FORMATS,
     .importance = CV_HIGH, .doc = "How values are written."},
    {BIND("store.kafka.keys", store_keys), .fallback = "false",
     .doc = "Write the keys too, to an object beside each object of values."},
    {BIND("keys.format.class", formats[KEYS]), .fallback = FORMAT "avro.AvroFormat",
     .choices = FORMATS, .doc = "How keys are written."},
    {BIND("store.kafka.headers", store_headers), .fallback = "false",
     .doc = "Write the headers too, to an object beside each object of values."},
    {BIND("headers.format.class", formats[HEADERS]), .fallback = FORMAT "avro.AvroFormat",
     .choices = CV_CHOICES(FORMATS_WITH_STRUCTS), .doc = "How headers are written."},
    {BIND("s3.compression.type", gzip), .fallback = "none", .choices = CV_CHOICES("none", "gzip"),
     .doc = "The compression of JSON and byte objects."},
    {BIND("s3.compression.level", gzip_level), .fallback = "-1", .min = "-1", .max = "9",
     .doc = "The level of gzip and deflate; -1 for zlib's default."},
    {BIND("json.decimal.format", numeric_decimals), .fallback = "BASE64",
     .choices = CV_CHOICES("BASE64", "NUMERIC"), .doc = "How a struct's decimals look in JSON."},
    {BIND("avro.codec", avro_codec), .fallback = "null",
     .choices = CV_CHOICES("null", "deflate", "snappy", "zstandard"),
     .doc = "The compression of Avro's blocks."},
    {BIND("parquet.codec", parquet_codec), .fallback = "snappy",
     .choices = CV_CHOICES("none", "uncompressed", "snappy", "gzip", "zstd"),
     .doc = "The compression of Parquet's pages."},
    {BIND("format.bytearray.extension", bytes_extension), .fallback = ".bin",
     .doc = "How the names of byte objects end."},
    {BIND("format.bytearray.separator", bytes_separator), .untrimmed = true,
     .doc = "What follows each record in a byte object. By default, a line feed."},
    {BIND("enhanced.avro.schema.support", enhanced_avro), .fallback = "true",
     .doc = "Keep Avro's enums, in Avro and in Parquet."},
    {BIND("connect.meta.data", meta_data), .fallback = "true",
     .doc = "Keep Connect's names, versions and parameters in Avro schemas."},
    {BIND("allow.optional.map.keys", optional_map_keys), .fallback = "false",
     .doc = "Write a map with optional string keys as a map, and not as a list of entries."},
    {BIND("schema.compatibility", compatibility), .fallback = "NONE",
     .choices = CV_CHOICES("NONE", "BACKWARD", "FORWARD", "FULL"), .importance = CV_MEDIUM,
     .doc =
         "Which records are fitted to an open object's schema: none, those of older versions (BACKWARD, FULL), or those of newer ones. Any other schema starts new objects."},
    {BIND("behavior.on.null.values", nulls), .fallback = "fail",
     .choices = CV_CHOICES("fail", "ignore", "write"), .importance = CV_MEDIUM,
     .doc = "What a tombstone does. With write, its key is stored, in a folder for tombstones."},
    {BIND("report.null.values.to.dlq", report_nulls), .fallback = "true",
     .doc = "Send ignored tombstones to the dead letter queue, if there is one."},

    {BIND("topics.dir", topics_dir), .fallback = "topics", .importance = CV_MEDIUM,
     .doc = "The folder that holds a folder for each topic. It may be empty."},
    {BIND("directory.delim", folder_delimiter), .fallback = "/", .doc = "Separates folders."},
    {BIND("file.delim", name_delimiter), .fallback = "+", .non_empty = true,
     .doc = "Separates the topic, partition and offset in an object's name."},
    {BIND("filename.offset.zero.pad.width", offset_width), .fallback = "10", .min = "0",
     .max = "100", .doc = "The least number of digits of the offset in an object's name."},
    {BIND("partitioner.class", partitioner), .fallback = PARTITIONER("Default"),
     .choices = CV_CHOICES(PARTITIONER("Default"), PARTITIONER("Field"), PARTITIONER("TimeBased"),
                           PARTITIONER("Daily"), PARTITIONER("Hourly")),
     .importance = CV_HIGH, .doc = "What decides a record's folder."},
    {BIND("partition.field.name", partition_fields), .importance = CV_MEDIUM,
     .doc = "For FieldPartitioner: the value's fields. A dot leads to a nested one."},
    {BIND("partition.duration.ms", partition_ms), .fallback = "-1", .importance = CV_MEDIUM,
     .doc = "For TimeBasedPartitioner: the span of time that one folder holds."},
    {BIND("path.format", path_format), .importance = CV_MEDIUM,
     .doc =
         "For TimeBasedPartitioner: the folder as a Joda pattern, such as 'year'=YYYY/'month'=MM."},
    {BIND("locale", locale),
     .doc = "It must be English if path.format has names of months or days."},
    {BIND("timezone", timezone), .importance = CV_MEDIUM,
     .doc = "The zone of the time partitioners and of the schedule, such as UTC or Europe/Paris."},
    {BIND("timestamp.extractor", clock), .fallback = "Wallclock",
     .choices = CV_CHOICES("Wallclock", "Record", "RecordField", EXTRACTOR("Wallclock"),
                           EXTRACTOR("Record"), EXTRACTOR("RecordField")),
     .importance = CV_MEDIUM, .doc = "Where the time partitioners take a record's time from."},
    {BIND("timestamp.field", timestamp_field), .fallback = "timestamp", .non_empty = true,
     .doc = "For RecordField: a field with a timestamp, milliseconds or ISO 8601 text."},
    {BIND("s3.schema.partition.affix.type", affix), .fallback = "NONE",
     .choices = CV_CHOICES("NONE", "PREFIX", "SUFFIX"),
     .doc = "Add a folder schema_name=NAME before or after the partitioner's."},
    {BIND("tombstone.encoded.partition", tombstone_folder), .fallback = "tombstone",
     .non_empty = true, .doc = "The folder for tombstones."},

    {BIND("flush.size", flush_size), .required = true, .min = "1", .importance = CV_HIGH,
     .doc = "A Kafka partition's objects close when they have this many records between them."},
    {BIND("rotate.interval.ms", rotate_ms), .fallback = "-1", .importance = CV_HIGH,
     .doc =
         "With a time partitioner, they also close for a record that is this much later than their first."},
    {BIND("rotate.file.on.partition.change", rotate_on_folder), .fallback = "true",
     .doc = "With rotate.interval.ms, they also close for a record in another folder."},
    {BIND("rotate.schedule.interval.ms", schedule_ms), .fallback = "-1", .importance = CV_HIGH,
     .doc = "They also close by the clock, at this interval from midnight. It needs timezone."},
    {BIND("partitioner.max.open.files", max_open), .fallback = "-1", .min = "-1",
     .doc = "They also close rather than become more than this many; -1 for 10,000."},
    {BIND("enable.conditional.writes", conditional), .fallback = "true",
     .doc =
         "Where a clock closes objects, use If-None-Match to find those of an earlier attempt, and close at the same records."},

    {BIND("s3.buffer.memory", buffer_bytes), .fallback = "67108864", .min = "0",
     .importance = CV_MEDIUM,
     .doc = "The bytes of a task's open objects to keep in memory. The rest waits on disk."},
    {BIND("s3.buffer.dir", buffer_dir), .path = true,
     .doc = "The folder for that. By default it is TMPDIR, /var/tmp or /tmp."},
    {BIND("s3.part.size", part_size), .fallback = "26214400", .min = "5242880",
     .importance = CV_MEDIUM, .doc = "A larger object is uploaded in parts of this many bytes."},
    {BIND("s3.part.retries", retries), .fallback = "3", .min = "0",
     .doc = "How often a request is repeated before the task reports an outage."},
    {BIND("s3.retry.backoff.ms", retry_ms), .fallback = "200", .min = "0",
     .doc = "The longest wait before the first of those repeats. It doubles with each."},
    {BIND("retry.backoff.ms", outage_ms), .fallback = "5000", .min = "0",
     .doc = "The wait between attempts during an outage. After 12, the task restarts."},
    {BIND("max.write.duration.ms", slice_ms), .fallback = "10000", .min = "0",
     .doc = "How long the task uploads before it attends to its consumer group; 30 s at most."},
    {BIND("s3.send.digest", send_digest), .fallback = "false",
     .doc = "Send Content-MD5, which buckets with Object Lock ask for."},
    {BIND("s3.ssea.name", encryption), .choices = CV_CHOICES("", "AES256", "aws:kms"),
     .doc = "The server-side encryption to ask for."},
    {BIND("s3.sse.kms.key.id", kms_key), .doc = "With aws:kms: the key."},
    {BIND("s3.sse.customer.key", customer_key), .secret = true,
     .doc = "With AES256: a key of your own, as 32 bytes in base64."},
    {BIND("s3.acl.canned", acl),
     .choices = CV_CHOICES("", "private", "public-read", "public-read-write", "authenticated-read",
                           "aws-exec-read", "bucket-owner-read", "bucket-owner-full-control"),
     .doc = "The ACL of each object."},
    {BIND("s3.object.tagging", tagging), .fallback = "false",
     .doc = "Tag each object with startOffset, endOffset and recordCount."},
    {BIND("s3.object.tagging.key.value.pairs", tags), .doc = "Further tags, each as key:value."},
    {BIND("s3.object.behavior.on.tagging.error", tags_required), .fallback = "ignore",
     .choices = CV_CHOICES("ignore", "fail"), .doc = "What happens when tags are refused."},

    {.name = "s3.elastic.buffer.", .doc = NO_EFFECT},
    {.name = "s3.http.send.expect.continue", .doc = NO_EFFECT},
    {.name = "max.files.scan.limit", .doc = NO_EFFECT},
    {.name = "schemas.cache.config", .doc = NO_EFFECT},
    {.name = "shutdown.timeout.ms", .doc = NO_EFFECT},
};

cv_settings options_table(void) { return (cv_settings)CV_SETTINGS(settings); }

static void refuse(cv_task *task, const char *key, const cv_error *err) {
    cv_task_refuse(task, key, "%s: %s%s%s", key, err->message, err->hint[0] ? ". " : "", err->hint);
}

static bool is_region(cv_str name) { return aws_is_name(name) && !strchr(name.data, '.'); }

static void check_address(const struct options *options, cv_task *task, cv_arena *arena) {
    cv_error err;
    if (!aws_is_name(options->bucket))
        cv_task_refuse(task, "s3.bucket.name",
                       "s3.bucket.name takes the bucket's name alone, without s3:// or a folder. "
                       "Put a folder in topics.dir.");
    if (!is_region(options->region))
        cv_task_refuse(task, "s3.region", "s3.region takes a name such as eu-west-1.");
    if (options->role_region.size > 0 && !is_region(options->role_region))
        cv_task_refuse(task, PROVIDER "sts.region", "sts.region takes a name such as eu-west-1.");
    if (!aws_bucket_url(options, arena, &err).data)
        refuse(task, "store.url", &err);
    if (options->proxy_url.size > 0 && !aws_proxy(options, arena, &err).data)
        refuse(task, "s3.proxy.url", &err);
    if (options->accelerate && (options->path_style || options->store_url.size > 0))
        cv_task_refuse(task, "s3.wan.mode",
                       "s3.wan.mode needs s3.path.style.access.enabled=false, and no store.url.");
}

static bool is_english(cv_str locale) {
    return locale.size == 0 || cv_str_starts_with(locale, "en") || cv_str_is(locale, "US");
}

static void check_path_format(const struct options *options, cv_task *task, cv_arena *arena) {
    cv_error err;
    const struct pattern *pattern = pattern_new(arena, options->path_format, &err);
    if (options->partition_ms <= 0)
        cv_task_refuse(task, "partition.duration.ms",
                       "TimeBasedPartitioner needs partition.duration.ms, such as 3600000.");
    if (options->path_format.size == 0 ||
        cv_str_equal(options->path_format, options->folder_delimiter))
        cv_task_refuse(task, "path.format",
                       "TimeBasedPartitioner needs path.format, such as YYYY/MM/dd/HH.");
    else if (!pattern)
        refuse(task, "path.format", &err);
    else if (pattern_has_names(pattern) && !is_english(options->locale))
        cv_task_refuse(task, "locale",
                       "Names in path.format are English only. Set locale=en-US, or use numbers.");
}

static void check_partitioner(const struct options *options, cv_task *task, cv_arena *arena) {
    cv_error err;
    if (options->partitioner == BY_FIELD && options->partition_fields.count == 0)
        cv_task_refuse(task, "partition.field.name",
                       "FieldPartitioner needs partition.field.name.");
    if (options->partitioner == BY_TIME)
        check_path_format(options, task, arena);
    if (options->max_open == 0)
        cv_task_refuse(task, "partitioner.max.open.files",
                       "partitioner.max.open.files must be -1, or at least 1.");
    if (!options_by_time(options) && options->schedule_ms <= 0)
        return;
    if (options->timezone.size == 0)
        cv_task_refuse(task, "timezone", "%s needs timezone, such as UTC.",
                       options_by_time(options) ? "A time partitioner"
                                                : "rotate.schedule.interval.ms");
    else if (!cv_zone_load(arena, options->timezone, &err))
        refuse(task, "timezone", &err);
}

static void check_formats(const struct options *options, cv_task *task) {
    static const char *const keys[] = {"format.class", "keys.format.class", "headers.format.class"};
    for (enum side side = VALUES; side < SIDE_COUNT; side++)
        if (options->gzip && options_store(options, side) && format_of(options, side)->typed)
            cv_task_refuse(task, "s3.compression.type",
                           "s3.compression.type is for JSON and bytes, which %s is not. Use "
                           "avro.codec or parquet.codec.",
                           keys[side]);
    if (options->nulls == NULLS_WRITE && !options->store_keys)
        cv_task_refuse(task, "behavior.on.null.values",
                       "behavior.on.null.values=write needs store.kafka.keys=true.");
}

static void check_uploads(const struct options *options, cv_task *task, cv_arena *arena) {
    cv_str key;
    if (options->kms_key.size > 0 && !cv_str_is(options->encryption, "aws:kms"))
        cv_task_refuse(task, "s3.sse.kms.key.id", "s3.sse.kms.key.id needs s3.ssea.name=aws:kms.");
    if (options->customer_key.size > 0 &&
        (!cv_str_is(options->encryption, "AES256") ||
         !cv_read_base64(arena, options->customer_key, &key) || key.size != CUSTOMER_KEY_SIZE))
        cv_task_refuse(task, "s3.sse.customer.key",
                       "s3.sse.customer.key takes 32 bytes in base64, with s3.ssea.name=AES256.");
    for (size_t i = 0; i < options->tags.count; i++)
        if (!strchr(options->tags.items[i].data, ':'))
            cv_task_refuse(task, "s3.object.tagging.key.value.pairs",
                           "The tag \"%s\" is not key:value.", options->tags.items[i].data);
}

cv_status options_validate(const void *state, cv_task *task, cv_error *err) {
    const struct options *options = state;
    cv_arena *arena = cv_arena_new();
    check_address(options, task, arena);
    credentials_validate(options, task);
    check_partitioner(options, task, arena);
    check_formats(options, task);
    check_uploads(options, task, arena);
    cv_arena_free(arena);
    return CV_OK;
}
