/* layout.c - the schemas in which values, keys and headers are written. */
#include "connectors/s3/format/format.h"

#include <culvert/avro.h>
#include <culvert/text.h>

const struct format *format_of(const struct options *options, enum side side) {
    static const struct format *const formats[] = {
        [FORMAT_JSON] = &json_format,
        [FORMAT_AVRO] = &avro_format,
        [FORMAT_PARQUET] = &parquet_format,
        [FORMAT_BYTES] = &bytes_format,
    };
    return formats[options->formats[side]];
}

uint32_t format_avro_flags(const struct options *options) {
    return (options->enhanced_avro ? CV_AVRO_ENHANCED : 0) |
           (options->meta_data ? 0 : CV_AVRO_NO_META_DATA) |
           (options->optional_map_keys ? CV_AVRO_OPTIONAL_MAP_KEYS : 0);
}

static void free_buffer(void *buffer) { cv_buffer_free(buffer); }

cv_buffer *format_buffer(cv_arena *arena) {
    cv_buffer *buffer = cv_arena_zero(arena, 1, sizeof *buffer);
    cv_arena_defer(arena, free_buffer, buffer);
    return buffer;
}

static cv_status adopt(struct layout *layout, const cv_schema *draft, cv_error *err) {
    const cv_schema *schema = cv_schema_intern(draft, err);
    layout->schema = cv_schema_hold(layout->arena, schema);
    cv_schema_release(schema);
    return schema ? CV_OK : CV_ERR_DATA;
}

static cv_status wrap(struct layout *layout, const char *name, const char *field, cv_error *err) {
    cv_field only = {cv_cstr(field), layout->schema};
    cv_schema draft = {.type = CV_STRUCT, .name = cv_cstr(name), .fields = &only, .field_count = 1};
    layout->wrapped = true;
    return adopt(layout, &draft, err);
}

static cv_status describe_headers(struct layout *layout, cv_error *err) {
    cv_field fields[] = {{cv_cstr("key"), cv_schema_of(CV_STRING)},
                         {cv_cstr("value"), cv_schema_of(CV_STRING)}};
    cv_schema header = {.type = CV_STRUCT, .fields = fields, .field_count = CV_COUNT(fields)};
    if (adopt(layout, &(cv_schema){.type = CV_ARRAY, .values = &header}, err) != CV_OK)
        return err->status;
    return layout->format == &avro_format ? CV_OK : wrap(layout, "RecordHeaders", "headers", err);
}

struct layout *layout_new(const struct options *options, enum side side, const cv_schema *schema) {
    cv_arena *arena = cv_arena_new();
    struct layout *layout = cv_arena_alloc(arena, sizeof *layout);
    *layout = (struct layout){.format = format_of(options, side),
                              .options = options,
                              .arena = arena,
                              .source = cv_schema_hold(arena, schema),
                              .schema = schema,
                              .references = 1};
    cv_error err;
    cv_status status = CV_OK;
    if (side == HEADERS)
        status = describe_headers(layout, &err);
    else if (side == KEYS && schema && layout->format == &parquet_format)
        status = wrap(layout, "RecordKey", "key", &err);
    if (status == CV_OK && layout->format->plan)
        status = layout->format->plan(layout, &err);
    if (status != CV_OK)
        layout->fault = memcpy(cv_arena_alloc(arena, sizeof err), &err, sizeof err);
    return layout;
}

void layout_release(void *counted) {
    struct layout *layout = counted;
    if (layout && --layout->references == 0)
        cv_arena_free(layout->arena);
}

cv_status layout_encode(const struct layout *layout, cv_value value, cv_buffer *row,
                        cv_error *err) {
    if (layout->fault)
        return (*err = *layout->fault).status;
    row->size = 0;
    cv_value whole = layout->wrapped ? cv_container(CV_STRUCT, &value, 1) : value;
    cv_status status = layout->format->encode(layout, whole, row, err);
    if (row->size > MAX_ROW_SIZE)
        return cv_fail(err, CV_ERR_DATA, "it takes more than the limit of %zu MiB",
                       MAX_ROW_SIZE >> 20);
    return status;
}

cv_value headers_value(const cv_record *record, cv_arena *arena, cv_buffer *text) {
    size_t count;
    const cv_header *headers = cv_record_headers(record, &count);
    cv_value *items = cv_values_new(arena, 3 * count), *pair = items + count;
    for (size_t i = 0; i < count; i++, pair += 2) {
        const cv_datum *datum = &headers[i].datum;
        pair[0] = cv_string(headers[i].name);
        pair[1] = datum->value;
        if (datum->value.type != CV_STRING && datum->value.type != CV_NULL) {
            text->size = 0;
            cv_write_literal(text, datum->schema, datum->value);
            pair[1] = cv_string(cv_str_copy(arena, cv_buffer_str(text)));
        }
        items[i] = cv_container(CV_STRUCT, pair, 2);
    }
    return cv_container(CV_ARRAY, items, count);
}
