/* folders.c - reads a record's time and fields, and spells its folder. */
#include "connectors/s3/folders.h"

#include "connectors/s3/calendar.h"
#include "connectors/s3/format/format.h"
#include <culvert/date_format.h>
#include <culvert/text.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* S3's limit on a name, less room for its extension; and that of file-based stores on a folder. */
enum { MAX_NAME_SIZE = 1024 - 32, MAX_FOLDER_SIZE = 255, HOUR_MS = 3600000 };

/* One name of a dotted path, and where the last struct had it. */
struct step {
    cv_str name;
    uint64_t schema_id;
    ptrdiff_t index;
    struct step *next;
};

struct folders {
    const struct options *options;
    cv_buffer *text;
    struct step **fields, *time_field;

    const cv_zone *zone;
    const struct pattern *pattern;
    int64_t span;
    int64_t spelt_time; /* What `time_text` is the folder of. */
    cv_buffer *time_text;
};

static struct step *parse_path(cv_arena *arena, cv_str path) {
    struct step *step = cv_arena_zero(arena, 1, sizeof *step);
    cv_str_split(&path, '.', &step->name);
    step->schema_id = UINT64_MAX;
    step->next = path.data ? parse_path(arena, path) : NULL;
    return step;
}

static cv_str time_pattern(cv_arena *arena, const struct options *options) {
    cv_str text = options->path_format, slash = options->folder_delimiter;
    if (options->partitioner == BY_TIME) {
        text.size -= cv_str_ends_with(text, slash.data) ? slash.size : 0;
        return text;
    }
    text = cv_str_format(arena, "'year='YYYY'%smonth='MM'%sday='dd", slash.data, slash.data);
    return options->partitioner == BY_DAY
               ? text
               : cv_str_format(arena, "%s'%shour='HH", text.data, slash.data);
}

struct folders *folders_new(cv_arena *arena, const struct options *options, const cv_zone *zone) {
    cv_error ignored;
    cv_list names = options->partition_fields;
    struct folders *folders = cv_arena_alloc(arena, sizeof *folders);
    *folders = (struct folders){
        .options = options,
        .text = format_buffer(arena),
        .fields = cv_arena_zero(arena, names.count, sizeof(struct step *)),
        .time_field = parse_path(arena, options->timestamp_field),
        .zone = zone,
        .span = options->partitioner == BY_DAY    ? CV_DAY_MS
                : options->partitioner == BY_HOUR ? HOUR_MS
                                                  : options->partition_ms,
        .spelt_time = INT64_MIN,
        .time_text = format_buffer(arena),
    };
    for (size_t i = 0; i < names.count; i++)
        folders->fields[i] = parse_path(arena, names.items[i]);
    if (options_by_time(options))
        folders->pattern = pattern_new(arena, time_pattern(arena, options), &ignored);
    return folders;
}

/* False if the record's type has no such field. What a map lacks, or a null holds, is null. */
static bool find_field(struct step *step, const cv_record *record, cv_value *value) {
    const cv_schema *schema = cv_record_value(record)->schema;
    for (*value = cv_record_value(record)->value; step; step = step->next) {
        if (value->type == CV_STRUCT && schema) {
            if (step->schema_id != schema->id)
                step->index = cv_schema_find_field(schema, step->name);
            step->schema_id = schema->id;
            if (step->index < 0)
                return false;
            schema = schema->fields[step->index].schema;
            *value = value->as.items[step->index];
        } else if (value->type == CV_MAP) {
            const cv_value *member = cv_map_get(*value, step->name);
            schema = schema ? schema->values : NULL;
            *value = member ? *member : cv_null();
        } else {
            return value->type == CV_NULL;
        }
    }
    return true;
}

static cv_status no_such_field(const cv_record *record, cv_str name, const char *setting,
                               cv_error *err) {
    cv_type type = cv_record_value(record)->value.type;
    cv_fail(err, CV_ERR_DATA, "the value has no field \"%s\", which %s names", name.data, setting);
    if (type < CV_MAP)
        cv_hint(err, "The value is %s. Use a value.converter that gives fields.",
                cv_type_name(type));
    return CV_ERR_DATA;
}

static bool to_instant(cv_value value, int64_t *instant) {
    uint32_t found;
    if (value.type == CV_STRING)
        return cv_str_to_int64(cv_value_str(value), instant) ||
               cv_read_iso(cv_value_str(value), CV_TIMESTAMP, instant, &found);
    if (value.type == CV_FLOAT64 && fabs(value.as.real) < (double)MAX_INSTANT) {
        *instant = (int64_t)value.as.real;
        return true;
    }
    *instant = value.logical == CV_DATE ? (int32_t)value.as.integer * CV_DAY_MS : value.as.integer;
    return (value.type == CV_INT32 || value.type == CV_INT64) && value.logical != CV_TIME;
}

static cv_status find_time(struct folders *folders, const cv_record *record, int64_t now,
                           int64_t *time, cv_error *err) {
    cv_str name = folders->options->timestamp_field;
    int clock = folders->options->clock % CLOCK_COUNT;
    cv_value value = cv_record_value(record)->value;
    if (clock == CLOCK_WALL) {
        *time = now;
    } else if (clock == CLOCK_RECORD || value.type == CV_NULL) {
        *time = cv_record_timestamp(record);
        if (*time == CV_NONE)
            return cv_fail(err, CV_ERR_DATA, "the record has no timestamp for timestamp.extractor");
    } else if (!find_field(folders->time_field, record, &value)) {
        return no_such_field(record, name, "timestamp.field", err);
    } else if (!to_instant(value, time)) {
        cv_fail(err, CV_ERR_DATA, "the field \"%s\", which timestamp.field names, is %s", name.data,
                value.type == CV_NULL ? "null or absent" : "not a time");
        return cv_hint(err, "It takes a timestamp, milliseconds since 1970, or text such as "
                            "2024-01-31T23:59:58Z. TimestampConverter reads other spellings.");
    }
    if (*time > MAX_INSTANT || *time < -MAX_INSTANT)
        return cv_fail(err, CV_ERR_DATA, "the record's time is millions of years away");
    return CV_OK;
}

static bool is_slash(char byte) { return byte == '/' || byte == '\\'; }

static bool is_control(char byte) { return (uint8_t)byte < ' ' || byte == 0x7f; }

/* Whether a slash starts a folder such as "" or "..", which leads elsewhere or is refused. */
static bool has_odd_folder(cv_str text) {
    bool odd = false;
    for (size_t i = 0; i < text.size && !(odd && is_slash(text.data[i])); i++)
        odd = is_slash(text.data[i]) || (odd && (text.data[i] == '.' || text.data[i] == ' '));
    return odd;
}

/* Text is kept, as in Java, unless it could do harm. That is escaped as Hive does it. */
static void add_text(cv_buffer *out, cv_str text) {
    bool odd = has_odd_folder(text);
    for (size_t i = 0; i < text.size; i++) {
        if (is_control(text.data[i]) || (odd && is_slash(text.data[i])))
            cv_buffer_printf(out, "%%%02X", (uint8_t)text.data[i]);
        else
            cv_buffer_add_byte(out, text.data[i]);
    }
}

static cv_status add_field(struct folders *folders, const cv_record *record, size_t index,
                           cv_error *err) {
    cv_str name = folders->options->partition_fields.items[index];
    cv_value value;
    if (!find_field(folders->fields[index], record, &value))
        return no_such_field(record, name, "partition.field.name", err);
    if (index > 0)
        cv_buffer_add(folders->text, folders->options->folder_delimiter);
    cv_buffer_add(folders->text, name);
    cv_buffer_add_byte(folders->text, '=');
    if (value.type == CV_STRING) {
        add_text(folders->text, cv_value_str(value));
    } else if (value.type <= CV_INT64 && value.logical == CV_PLAIN) {
        cv_write_text(folders->text, NULL, value);
    } else {
        cv_fail(err, CV_ERR_DATA,
                "the field \"%s\", which partition.field.name names, is not text, an integer or a "
                "boolean",
                name.data);
        return cv_hint(err, "Make it text with the transform Cast or TimestampConverter.");
    }
    return CV_OK;
}

static void add_time(struct folders *folders, int64_t instant) {
    int64_t time = calendar_floor(folders->zone, instant, folders->span);
    if (time != folders->spelt_time) {
        folders->time_text->size = 0;
        pattern_write(folders->pattern, folders->zone, time, folders->time_text);
        folders->spelt_time = time;
    }
    cv_buffer_add(folders->text, cv_buffer_str(folders->time_text));
}

static void add_affix(struct folders *folders, const cv_record *record, int32_t affix) {
    if (folders->options->affix != affix)
        return;
    const cv_schema *schema = cv_record_value(record)->schema;
    cv_str slash = folders->options->folder_delimiter;
    if (affix == AFFIX_SUFFIX)
        cv_buffer_add(folders->text, slash);
    cv_buffer_add_cstr(folders->text, "schema_name=");
    add_text(folders->text, schema && schema->name.data ? schema->name : cv_cstr("null"));
    if (affix == AFFIX_PREFIX)
        cv_buffer_add(folders->text, slash);
}

static cv_status add_folder(struct folders *folders, const cv_record *record, int64_t time,
                            cv_error *err) {
    const struct options *options = folders->options;
    if (cv_record_value(record)->value.type == CV_NULL) {
        cv_buffer_add(folders->text, options->tombstone_folder);
        return CV_OK;
    }
    add_affix(folders, record, AFFIX_PREFIX);
    if (options->partitioner == BY_PARTITION) {
        cv_buffer_add_cstr(folders->text, "partition=");
        cv_write_int64(folders->text, cv_record_origin(record).partition);
    } else if (options->partitioner == BY_FIELD) {
        for (size_t i = 0; i < options->partition_fields.count; i++)
            if (add_field(folders, record, i, err) != CV_OK)
                return err->status;
    } else {
        add_time(folders, time);
    }
    add_affix(folders, record, AFFIX_SUFFIX);
    return CV_OK;
}

cv_status folders_place(struct folders *folders, const cv_record *record, int64_t now,
                        struct place *place, cv_error *err) {
    place->time = 0;
    if (folders->pattern && find_time(folders, record, now, &place->time, err) != CV_OK)
        return err->status;
    folders->text->size = 0;
    cv_buffer_add(folders->text, cv_record_topic(record));
    place->topic_size = folders->text->size;
    cv_buffer_add(folders->text, folders->options->folder_delimiter);
    cv_status status = add_folder(folders, record, place->time, err);
    place->folder = cv_buffer_str(folders->text);
    return status;
}

static bool fits(cv_str name) {
    bool fit = name.size <= MAX_NAME_SIZE;
    for (cv_str part; fit && cv_str_split(&name, '/', &part);)
        fit = part.size <= MAX_FOLDER_SIZE || !name.data;
    return fit;
}

/* The name has the topic that the record was read from, so it is unique whatever transforms do. */
char *folders_name(const struct folders *folders, const cv_record *record, cv_str folder,
                   cv_error *err) {
    const struct options *options = folders->options;
    const char *slash = options->folder_delimiter.data, *plus = options->name_delimiter.data;
    cv_position origin = cv_record_origin(record);
    if (!cv_topic_is_valid(cv_record_topic(record))) {
        cv_fail(err, CV_ERR_DATA, "the topic that transforms gave the record is not a valid one");
        return NULL;
    }
    char *name = cv_format("%s%s%.*s%s%.*s%s%d%s%0*" PRId64, options->topics_dir.data,
                           options->topics_dir.size > 0 ? slash : "", CV_STR_ARG(folder), slash,
                           CV_STR_ARG(origin.topic), plus, origin.partition, plus,
                           options->offset_width, origin.offset);
    if (fits(cv_cstr(name)))
        return name;
    free(name);
    cv_fail(err, CV_ERR_DATA,
            "the object's name would have over %d bytes, or a folder with over %d", MAX_NAME_SIZE,
            MAX_FOLDER_SIZE);
    cv_hint(err, "Name fields with shorter values in partition.field.name.");
    return NULL;
}
