/* s3.c - fuzzes the S3 sink's readers and formats. The whole input is read as XML and as a profile
 * file. Its first line is a folder pattern, or a schema for the JSON values on the other lines. */
#include "support/fuzz.h"

#include "connectors/s3/aws/sources.h"
#include "connectors/s3/aws/xml.h"
#include "connectors/s3/calendar.h"
#include "connectors/s3/format/format.h"
#include <culvert/json.h>

static void write_folders(cv_arena *arena, cv_str text, int64_t seed) {
    cv_error err;
    const struct pattern *pattern = pattern_new(arena, text, &err);
    const cv_zone *zone = cv_zone_load(arena, cv_cstr("Australia/Lord_Howe"), &err);
    int64_t instants[] = {seed % MAX_INSTANT, MAX_INSTANT, -MAX_INSTANT};
    for (size_t i = 0; pattern && i < CV_COUNT(instants); i++)
        pattern_write(pattern, zone, calendar_floor(zone, instants[i], (seed & INT64_MAX) | 1),
                      format_buffer(arena));
}

static void write_file(cv_json *json, const struct options *options, const cv_schema *schema,
                       cv_str values) {
    cv_error err;
    struct layout *layout = layout_new(options, VALUES, schema);
    cv_arena *arena = cv_arena_new();
    cv_buffer *row = format_buffer(arena);
    void *file = layout->fault ? NULL : layout->format->begin(layout, arena, format_buffer(arena));
    cv_value value;
    for (cv_str line; file && cv_str_split(&values, '\n', &line);)
        if (cv_json_read(json, schema, line, arena, &value, &err) == CV_OK &&
            layout_encode(layout, value, row, &err) == CV_OK)
            layout->format->add(file, cv_buffer_str(row));
    if (file)
        layout->format->end(file);
    cv_arena_free(arena);
    layout_release(layout);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cv_str input = cv_str_of(size ? (const char *)data : "", size), rest = input, first;
    cv_arena *arena = cv_arena_new();
    xml_text(arena, input, "Code");
    cv_config *settings = cv_config_new();
    profile_read(input, "default", settings);
    cv_config_free(settings);

    cv_str_split(&rest, '\n', &first);
    write_folders(arena, first, (int64_t)cv_str_hash(input));
    cv_error err;
    const cv_schema *schema = NULL;
    cv_json *json = cv_json_new(0);
    if (cv_json_read_schema(json, first, &schema, &err) == CV_OK) {
        for (int32_t format = FORMAT_JSON; format <= FORMAT_BYTES; format++) {
            struct options options = {
                .formats = {format}, .enhanced_avro = true, .parquet_codec = (int32_t)(size % 4)};
            write_file(json, &options, schema, rest);
        }
        cv_schema_release(schema);
    }
    cv_json_free(json);
    cv_arena_free(arena);
    return 0;
}
