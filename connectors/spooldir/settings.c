/* settings.c - the tables of the spool directory sources, and the checks beyond them. */
#include "connectors/spooldir/settings.h"

#include "connectors/spooldir/schemas.h"
#include <culvert/charset.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define BIND(key, field) CV_BIND(key, struct settings, field)
#define MODEL "com.github.jcustenborder.kafka.connect.model."
#define DATE_FORMATS "parser.timestamp.date.formats"

/* clang-format off */
#define FOLDER(key, field, what) BIND(key, field), .path = true, .importance = CV_HIGH, .doc = (what)
#define CHARACTER(key, field, code, what)                                                          \
    {BIND(key, field), .fallback = (code), .min = "0", .max = "127", .doc = (what)}
#define FIXED(key, value, why) {.name = (key), .type = CV_SETTING_BOOLEAN, .fallback = (value), .refused = (why)}

#define FILE_ROWS(charset_key)                                                                     \
    {BIND("topic", topic), .required = true, .non_empty = true, .importance = CV_HIGH,             \
     .doc = "The topic to write to."},                                                             \
    {FOLDER("input.path", input_path, "The folder in which files arrive."), .required = true, .non_empty = true}, \
    {BIND("input.file.pattern", pattern_text), .required = true, .importance = CV_HIGH,            \
     .doc = "A regular expression that the whole of a file's name must match."},                   \
    {FOLDER("finished.path", finished_path, "Where a file is moved once Kafka has all of it."), .fallback = ""}, \
    {FOLDER("error.path", error_path, "Where a file that cannot be parsed is moved."), .required = true, .non_empty = true}, \
    {BIND("cleanup.policy", cleanup), .fallback = "MOVE", .importance = CV_MEDIUM,                 \
     .choices = CV_CHOICES("NONE", "DELETE", "MOVE", "MOVEBYDATE"),                                \
     .doc = "What becomes of a finished file. MOVEBYDATE uses a subfolder for the day it was last changed."}, \
    {BIND("halt.on.error", halts), .fallback = "true", .importance = CV_HIGH,                      \
     .doc = "Whether a bad file fails the task. Otherwise it is logged, and the next is read."},   \
    {BIND("file.minimum.age.ms", minimum_age_ms), .fallback = "0", .min = "0",                     \
     .doc = "How long a file must have been left alone. It is half a second at least."},           \
    {BIND("files.sort.attributes", order), .fallback = "NameAsc",                                  \
     .choices = CV_CHOICES("NameAsc", "NameDesc", "LengthAsc", "LengthDesc", "LastModifiedAsc", "LastModifiedDesc"), \
     .doc = "The order in which waiting files are read."},                                         \
    {BIND("input.path.walk.recursively", recursive), .fallback = "false",                          \
     .doc = "Read the subfolders too."},                                                           \
    {BIND("cleanup.policy.maintain.relative.path", keeps_folders), .fallback = "false",            \
     .doc = "Keep subfolders that have become empty."},                                            \
    {BIND(charset_key, charset), .fallback = "UTF-8",                                              \
     .doc = "The character set of files that have no byte order mark."},                           \
    {BIND("batch.size", batch_size), .fallback = "1000", .min = "1",                               \
     .doc = "The most records that one poll gives."},                                              \
    {BIND("empty.poll.wait.ms", empty_wait_ms), .fallback = "500", .min = "1",                     \
     .doc = "How long to wait before looking into an empty folder again."},                        \
    {BIND("task.count", task_count), .fallback = "1", .min = "1",                                  \
     .doc = "Set by the connector, for its tasks to share the files by name."}

#define SCHEMA_ROWS                                                                                \
    {BIND("value.schema", value_text), .fallback = "", .importance = CV_HIGH,                      \
     .doc = "The rows' schema, a STRUCT in the Java connector's JSON notation."},                  \
    {BIND("key.schema", key_text), .fallback = "", .importance = CV_HIGH,                          \
     .doc = "A STRUCT of some of those fields. Without it, keys are null."},                       \
    {BIND("schema.generation.enabled", generation_allowed), .fallback = "false", .importance = CV_MEDIUM, \
     .doc = "Unless both are given, make a schema of optional strings for each file."},            \
    {BIND("schema.generation.key.fields", key_fields), .fallback = "", .importance = CV_MEDIUM,    \
     .doc = "The fields of a generated key. With none, all records have the same key."},           \
    {BIND("schema.generation.key.name", key_name), .fallback = MODEL "Key", .non_empty = true,     \
     .doc = "The name of a generated key schema."},                                                \
    {BIND("schema.generation.value.name", value_name), .fallback = MODEL "Value", .non_empty = true, \
     .doc = "The name of a generated value schema."},                                              \
    {BIND(DATE_FORMATS, date_patterns), .fallback = "yyyy-MM-dd'T'HH:mm:ss,yyyy-MM-dd' 'HH:mm:ss", \
     .doc = "SimpleDateFormat patterns for dates and times, tried in order. ISO 8601 is read too."}, \
    {BIND("parser.timestamp.timezone", zone), .fallback = "UTC",                                   \
     .doc = "The zone of times that name none."},                                                  \
    {BIND("parser.decimal.separator", decimal_mark), .choices = CV_CHOICES("point", "comma"),      \
     .doc = "Read numbers as people write them: with this decimal mark, and perhaps with thousands set apart."}, \
    {BIND("timestamp.mode", time_mode), .fallback = "PROCESS_TIME",                                \
     .choices = CV_CHOICES("FIELD", "FILE_TIME", "PROCESS_TIME"), .doc = "Where records' timestamps come from."}, \
    {BIND("timestamp.field", time_field), .fallback = "",                                          \
     .doc = "For the mode FIELD: a required Timestamp in value.schema."}

static const cv_setting csv_rows[] = {
    FILE_ROWS("csv.file.charset"),
    SCHEMA_ROWS,
    {BIND("csv.first.row.as.header", has_header), .fallback = "false", .importance = CV_HIGH,
     .doc = "Whether a row of names says which column is which field. Otherwise their order does."},
    {BIND("csv.case.sensitive.field.names", case_sensitive), .fallback = "false",
     .doc = "Match names exactly. Otherwise letter case, spaces, hyphens and underscores may differ."},
    {BIND("csv.skip.lines", skip_lines), .fallback = "0", .min = "0",
     .doc = "How many lines to pass over at the start of each file."},
    {BIND("csv.separator.char", separator), .fallback = "44", .min = "0", .max = "65535",
     .doc = "The code of the character between cells: 44 is a comma, 59 a semicolon and 9 a tab."},
    CHARACTER("csv.quote.char", quote, "34", "The code of the character around a cell that holds a separator."),
    CHARACTER("csv.escape.char", escape, "92", "The code of the character that may stand before a quote or before itself. 0 for none."),
    {BIND("csv.rfc.4180.parser.enabled", rfc_4180), .fallback = "false",
     .doc = "Have no escape character, as spreadsheets do."},
    {BIND("csv.null.field.indicator", null_cells), .fallback = "NEITHER",
     .choices = CV_CHOICES("NEITHER", "EMPTY_SEPARATORS", "EMPTY_QUOTES", "BOTH"),
     .doc = "Which empty cells make a string null. For other types, all do."},
    FIXED("csv.strict.quotes", "false", "Text outside quotes is never dropped."),
    FIXED("csv.ignore.quotations", "false", "To read quotes as text, set csv.quote.char=0."),
    FIXED("csv.ignore.leading.whitespace", "true", "Spaces around a quoted cell are always dropped."),
    FIXED("csv.keep.carriage.return", "false", "Lines may end with LF, CRLF or CR."),
};
static const cv_setting json_rows[] = {FILE_ROWS("file.charset"), SCHEMA_ROWS};
static const cv_setting schemaless_rows[] = {FILE_ROWS("file.charset")};
/* clang-format on */

const cv_settings csv_settings = CV_SETTINGS(csv_rows), json_settings = CV_SETTINGS(json_rows),
                  schemaless_settings = CV_SETTINGS(schemaless_rows);

static const char *refuse(const char *setting, const char *fault, cv_error *err) {
    cv_fail(err, CV_ERR_CONFIG, "%s", fault);
    return setting;
}

static const char *check_folder(const char *setting, cv_str path, int needs, struct stat *info,
                                cv_error *err) {
    if (stat(path.data, info) != 0 || (S_ISDIR(info->st_mode) && access(path.data, needs) != 0))
        cv_fail(err, CV_ERR_CONFIG, "The folder \"%s\" cannot be used: %s", path.data,
                strerror(errno));
    else if (!S_ISDIR(info->st_mode))
        cv_fail(err, CV_ERR_CONFIG, "\"%s\" is not a folder", path.data);
    else
        return NULL;
    return setting;
}

static const char *check_folders(const struct settings *self, cv_error *err) {
    const char *const keys[] = {"error.path", "finished.path"};
    const cv_str paths[] = {self->error_path, self->finished_path};
    struct stat input, other;
    int needs = R_OK | X_OK | (self->cleanup == CLEANUP_NONE ? 0 : W_OK);
    if (check_folder("input.path", self->input_path, needs, &input, err))
        return "input.path";
    for (size_t i = 0; i < (self->cleanup >= CLEANUP_MOVE ? 2 : 1); i++) {
        if (paths[i].size == 0)
            return refuse(keys[i], "It is needed unless cleanup.policy is DELETE or NONE", err);
        if (check_folder(keys[i], paths[i], W_OK | X_OK, &other, err))
            return keys[i];
        if (other.st_dev == input.st_dev && other.st_ino == input.st_ino)
            return refuse(keys[i], "It is also input.path, so files would be read for ever", err);
    }
    return NULL;
}

static const char *check_key(const struct settings *self, cv_error *err) {
    for (size_t i = 0; self->key_schema && i < self->key_schema->field_count; i++) {
        cv_field key = self->key_schema->fields[i];
        ptrdiff_t index = cv_schema_find_field(self->value_schema, key.name);
        const cv_schema *value = index < 0 ? NULL : self->value_schema->fields[index].schema;
        if (value ? value->type != key.schema->type || value->logical != key.schema->logical ||
                        value->scale != key.schema->scale ||
                        (value->type >= CV_ARRAY && value != key.schema)
                  : !key.schema->optional) {
            cv_fail(err, CV_ERR_CONFIG, "value.schema has no field \"%s\" of the same type",
                    key.name.data);
            return "key.schema";
        }
    }
    return NULL;
}

static const char *read_schemas(struct settings *self, cv_arena *arena, cv_error *err) {
    if (self->generation_allowed && (self->key_text.size == 0 || self->value_text.size == 0))
        return NULL;
    if (self->value_text.size == 0)
        return refuse("value.schema", "It is needed unless schema.generation.enabled is true", err);
    if (!(self->value_schema = schema_read(self->value_text, arena, err)))
        return "value.schema";
    if (self->key_text.size > 0 && !(self->key_schema = schema_read(self->key_text, arena, err)))
        return "key.schema";
    return check_key(self, err);
}

static const char *check_time_field(const struct settings *self, cv_error *err) {
    const cv_schema *schema = self->value_schema;
    ptrdiff_t index = schema ? cv_schema_find_field(schema, self->time_field) : -1;
    if (index >= 0 && schema->fields[index].schema->logical == CV_TIMESTAMP &&
        !schema->fields[index].schema->optional)
        return NULL;
    return refuse("timestamp.field", "It must name a required Timestamp in value.schema", err);
}

static const char *digest_rows(struct settings *self, cv_task *task, cv_error *err) {
    cv_arena *arena = cv_task_arena(task);
    const char *fault = read_schemas(self, arena, err);
    if (fault || (self->time_mode == TIME_FROM_FIELD && (fault = check_time_field(self, err))))
        return fault;
    self->spelling.decimal_mark = "\0.,"[self->decimal_mark + 1];
    self->spelling.formats_first = cv_config_get(cv_task_config(task), DATE_FORMATS);
    if (!(self->spelling.zone = cv_zone_load(arena, self->zone, err)))
        return "parser.timestamp.timezone";
    if (spelling_add_formats(&self->spelling, self->date_patterns, arena, err) != CV_OK)
        return DATE_FORMATS;
    self->separator_given = cv_config_get(cv_task_config(task), "csv.separator.char");
    if (self->rfc_4180 || self->separator == 0 || self->escape == self->quote)
        self->escape = 0;
    if (self->separator == '\n' || self->separator == '\r' ||
        (self->separator && (self->separator == self->quote || self->separator == self->escape)))
        return refuse("csv.separator.char",
                      "It must differ from the quote, the escape character and line breaks", err);
    return NULL;
}

static void release_regex(void *regex) { cv_regex_free(regex); }

const char *settings_digest(struct settings *self, cv_task *task, bool has_schemas, cv_error *err) {
    if (!(self->pattern = cv_regex_new(self->pattern_text, err))) {
        cv_hint(err, "It is a regular expression, such as .*\\.csv");
        return "input.file.pattern";
    }
    cv_arena_defer(cv_task_arena(task), release_regex, self->pattern);
    cv_charset *charset;
    if (!cv_charset_open(self->charset, &charset))
        return refuse(cv_config_get(cv_task_config(task), "csv.file.charset") ? "csv.file.charset"
                                                                              : "file.charset",
                      "This character set is not known", err);
    cv_charset_close(charset);
    if (!has_schemas)
        self->time_mode = TIME_OF_PROCESSING;
    const char *fault = has_schemas ? digest_rows(self, task, err) : NULL;
    return fault ? fault : check_folders(self, err);
}
