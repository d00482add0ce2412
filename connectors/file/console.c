/* console.c - culvert.ConsoleSink: records on standard output, as tables or as lines of JSON. */
#include "connectors/file/file.h"
#include "connectors/file/sink.h"

#include <culvert/json.h>
#include <culvert/text.h>
#include <strings.h>
#include <sys/param.h>

enum { TABLE, JSON_LINES };
enum column { KEY, VALUE, TOPIC, PARTITION, OFFSET, TIMESTAMP, TIMESTAMP_TYPE, HEADERS, COLUMNS };
/* A longer cell is shown whole, but does not make its column wider. */
enum { WIDEST_COLUMN = 100 };

static const char *const names[] = {"key",       "value",          "topic",   "partition", "offset",
                                    "timestamp", "timestamp_type", "headers", NULL};

struct console {
    struct sink out;
    int32_t format, truncate;
    cv_list chosen;

    enum column columns[COLUMNS];
    size_t count;
    cv_json *json;
    cv_buffer cell;
};

static const cv_setting settings[] = {
    {CV_BIND("format", struct console, format), .fallback = "table",
     .choices = CV_CHOICES("table", "json"), .importance = CV_HIGH,
     .doc = "A table for each batch, or a line of JSON for each record."},
    {CV_BIND("columns", struct console, chosen), .non_empty = true, .choices = names,
     .fallback = "key,value,topic,partition,offset,timestamp,timestamp_type",
     .importance = CV_MEDIUM, .doc = "What to show, in order."},
    {CV_BIND("truncate", struct console, truncate), .fallback = "0", .min = "0",
     .doc = "How many characters of a key, a value or the headers a table shows. 0 is all."},
};

static cv_status console_start(void *state, cv_task *task, cv_error *err) {
    struct console *self = state;
    for (size_t i = 0; i < self->chosen.count && self->count < COLUMNS; i++)
        for (enum column column = 0; column < COLUMNS; column++)
            if (strcasecmp(self->chosen.items[i].data, names[column]) == 0)
                self->columns[self->count++] = column;
    self->json = cv_json_new(CV_JSON_NUMERIC_DECIMALS);
    return sink_start(state, task, err);
}

static cv_datum datum_of(const cv_record *record, enum column column) {
    static const char *const types[] = {[CV_NO_TIMESTAMP_TYPE] = "NoTimestampType",
                                        [CV_CREATE_TIME] = "CreateTime",
                                        [CV_LOG_APPEND_TIME] = "LogAppendTime"};
    cv_position origin = cv_record_origin(record);
    int64_t time = cv_record_timestamp(record);
    switch (column) {
    case KEY:
        return *cv_record_key(record);
    case VALUE:
        return *cv_record_value(record);
    case TOPIC:
        return (cv_datum){.value = cv_string(cv_record_topic(record))};
    case PARTITION:
        return (cv_datum){.value = cv_int32(origin.partition)};
    case OFFSET:
        return (cv_datum){.value = cv_int64(origin.offset)};
    case TIMESTAMP:
        return (cv_datum){.value = time == CV_NONE ? cv_null() : cv_int64(time)};
    default:
        return (cv_datum){.value = cv_string(cv_cstr(types[cv_record_timestamp_type(record)]))};
    }
}

/* A name may repeat, so headers are an array. */
static cv_status write_headers(struct console *self, const cv_record *record, cv_buffer *out,
                               cv_error *err) {
    size_t count;
    const cv_header *headers = cv_record_headers(record, &count);
    cv_buffer_add_byte(out, '[');
    for (size_t i = 0; i < count; i++) {
        cv_buffer_add_cstr(out, i ? ",{\"key\":" : "{\"key\":");
        if (!cv_json_write_string(out, headers[i].name))
            return cv_fail(err, CV_ERR_DATA, "a name is not UTF-8");
        cv_buffer_add_cstr(out, ",\"value\":");
        if (cv_json_write(self->json, headers[i].datum.schema, headers[i].datum.value, out, err) !=
            CV_OK)
            return err->status;
        cv_buffer_add_byte(out, '}');
    }
    cv_buffer_add_byte(out, ']');
    return CV_OK;
}

/* Rejects the record, and returns false, if it cannot be written. */
static bool write_part(struct console *self, cv_record *record, enum column column,
                       cv_buffer *out) {
    cv_datum datum = datum_of(record, column);
    cv_error err;
    cv_status status = CV_OK;
    if (self->format == TABLE && column == TIMESTAMP && datum.value.type != CV_NULL)
        datum.value.logical = CV_TIMESTAMP;
    if (column == HEADERS)
        status = write_headers(self, record, out, &err);
    else if (datum.value.type == CV_NULL)
        cv_buffer_add_cstr(out, "null");
    else if (self->format == TABLE && datum.value.type < CV_ARRAY)
        cv_write_literal(out, datum.schema, datum.value);
    else
        status = cv_json_write(self->json, datum.schema, datum.value, out, &err);
    if (status != CV_OK)
        cv_record_reject(record, "its %s cannot be shown: %s", names[column], err.message);
    return status == CV_OK;
}

static void write_json_lines(struct console *self, cv_batch *batch, cv_buffer *out) {
    for (size_t i = 0; i < cv_batch_count(batch); i++) {
        size_t start = out->size;
        bool written = true;
        for (size_t c = 0; c < self->count && written; c++) {
            cv_buffer_add_cstr(out, c ? ",\"" : "{\"");
            cv_buffer_add_cstr(out, names[self->columns[c]]);
            cv_buffer_add_cstr(out, "\":");
            written = write_part(self, cv_batch_at(batch, i), self->columns[c], out);
        }
        cv_buffer_add_cstr(out, "}\n");
        out->size = written ? out->size : start;
    }
}

/* Tables. */

struct cell {
    cv_str text;
    size_t width; /* In characters. */
};

/* Control characters are spelt out, so that no record can break a row or steer the terminal. */
static struct cell make_cell(cv_str text, size_t most, cv_buffer *room, cv_arena *arena) {
    size_t width = 0;
    room->size = 0;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        bool starts = (byte & 0xC0) != 0x80;
        if (starts && most && width >= most) {
            cv_buffer_add_cstr(room, "…");
            width++;
            break;
        }
        bool high_control = byte == 0xC2 && i + 1 < text.size && (uint8_t)text.data[i + 1] < 0xA0;
        size_t before = room->size;
        if (byte == '\n' || byte == '\t' || byte == '\r')
            cv_buffer_add_cstr(room, byte == '\n' ? "\\n" : byte == '\t' ? "\\t" : "\\r");
        else if (byte < ' ' || byte == 0x7F || high_control)
            cv_buffer_printf(room, "\\u%04x", (uint8_t)text.data[i += high_control]);
        else
            cv_buffer_add_byte(room, (char)byte);
        width += starts ? room->size - before : 0;
    }
    return (struct cell){cv_str_copy(arena, cv_buffer_str(room)), width};
}

static void repeat(cv_buffer *out, char byte, size_t count) {
    memset(cv_buffer_reserve(out, count), byte, count);
    out->size += count;
}

static void write_rule(const size_t *widths, size_t count, cv_buffer *out) {
    for (size_t c = 0; c < count; c++) {
        cv_buffer_add_byte(out, '+');
        repeat(out, '-', widths[c] + 2);
    }
    cv_buffer_add_cstr(out, "+\n");
}

static void write_row(const struct cell *cells, const size_t *widths, size_t count,
                      cv_buffer *out) {
    for (size_t c = 0; c < count; c++) {
        cv_buffer_add_cstr(out, "| ");
        cv_buffer_add(out, cells[c].text);
        repeat(out, ' ', 1 + widths[c] - MIN(cells[c].width, widths[c]));
    }
    cv_buffer_add_cstr(out, "|\n");
}

static bool make_row(struct console *self, cv_record *record, cv_arena *arena, struct cell *cells) {
    for (size_t c = 0; c < self->count; c++) {
        enum column column = self->columns[c];
        self->cell.size = 0;
        if (!write_part(self, record, column, &self->cell))
            return false;
        size_t most = column <= VALUE || column == HEADERS ? (size_t)self->truncate : 0;
        cells[c] = make_cell(cv_buffer_str(&self->cell), most, &self->out.lines, arena);
    }
    return true;
}

static void write_table(struct console *self, cv_batch *batch, cv_buffer *out) {
    cv_arena *arena = cv_batch_arena(batch);
    size_t count = self->count, rows = 1, widths[COLUMNS] = {0};
    struct cell *cells = cv_arena_zero(arena, (cv_batch_count(batch) + 1) * count, sizeof *cells);
    for (size_t c = 0; c < count; c++)
        cells[c] = (struct cell){cv_cstr(names[self->columns[c]]), strlen(names[self->columns[c]])};
    for (size_t i = 0; i < cv_batch_count(batch); i++)
        rows += make_row(self, cv_batch_at(batch, i), arena, cells + rows * count);
    for (size_t r = 0; r < rows; r++)
        for (size_t c = 0; c < count; c++)
            widths[c] = MAX(widths[c], MIN(cells[r * count + c].width, WIDEST_COLUMN));
    out->size = 0;
    for (size_t r = 0; r < rows; r++) {
        if (r <= 1)
            write_rule(widths, count, out);
        write_row(cells + r * count, widths, count, out);
    }
    write_rule(widths, count, out);
}

static cv_status console_put(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    struct console *self = state;
    if (cv_batch_count(batch) == 0)
        return CV_OK;
    self->out.lines.size = 0;
    (self->format == TABLE ? write_table : write_json_lines)(self, batch, &self->out.lines);
    return sink_write_lines(&self->out, err);
}

static void console_stop(void *state, cv_task *task) {
    struct console *self = state;
    cv_json_free(self->json);
    cv_buffer_free(&self->cell);
    sink_stop(state, task);
}

const cv_sink console_sink = {
    .plugin = {.abi = CV_ABI(sink),
               .name = "culvert.ConsoleSink",
               .version = CV_VERSION,
               .settings = CV_SETTINGS(settings),
               .state_size = sizeof(struct console)},
    .start = console_start,
    .put = console_put,
    .flush = sink_flush,
    .stop = console_stop,
};
