/* reading.c - turns a file's rows into records, from where an earlier task stopped. */
#include "connectors/spooldir/reading.h"

#include "connectors/spooldir/schemas.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <strings.h>
#include <zlib.h>

#define CHECKSUM CV_PRIVATE_MEMBER "checksum"

enum { OFFSET_HEADER = 5 };

/* A name that is not UTF-8 gets its other bytes as in a URL. */
static cv_value text_of(cv_str name, cv_arena *arena) {
    if (cv_str_is_utf8(name))
        return cv_string(name);
    cv_buffer text = {0};
    for (size_t i = 0; i < name.size; i++)
        cv_buffer_printf(&text, (uint8_t)name.data[i] < 0x80 ? "%c" : "%%%02X",
                         (uint8_t)name.data[i]);
    name = cv_str_copy(arena, cv_buffer_str(&text));
    cv_buffer_free(&text);
    return cv_string(name);
}

static void describe_file(struct reading *self) {
    const struct file *file = self->file;
    cv_arena *arena = self->arena;
    const char *dot = strrchr(file->name, '.'), *parent_end = file->name - 1;
    const char *slash = memrchr(file->path, '/', parent_end - file->path);
    const char *parent = slash ? slash + 1 : file->path;
    const struct {
        const char *name;
        cv_value value;
    } headers[FILE_HEADER_COUNT] = {
        {"file.name", text_of(cv_cstr(file->name), arena)},
        {"file.name.without.extension",
         text_of(dot ? cv_str_of(file->name, dot - file->name) : cv_cstr(file->name), arena)},
        {"file.path", text_of(cv_cstr(file->path), arena)},
        {"file.parent.dir.name", text_of(cv_str_of(parent, parent_end - parent), arena)},
        {"file.length", cv_int64(file->info.st_size)},
        [OFFSET_HEADER] = {"file.offset", cv_int64(0)},
        {"file.last.modified", cv_temporal(CV_TIMESTAMP, file_modified_ms(file))},
        {"file.relative.path", text_of(cv_cstr(file->relative), arena)},
    };
    for (size_t i = 0; i < FILE_HEADER_COUNT; i++) {
        cv_value value = headers[i].value;
        const cv_schema *schema =
            value.logical ? cv_schema_temporal(value.logical, false) : cv_schema_of(value.type);
        self->headers[i] =
            (cv_header){cv_cstr(headers[i].name), {.schema = schema, .value = value}};
    }
    cv_value *pair = cv_values_new(arena, 2);
    pair[0] = cv_string(cv_cstr("fileName"));
    pair[1] = text_of(cv_cstr(file->relative), arena);
    self->partition = cv_container(CV_MAP, pair, 1);
}

static cv_status load_offset(struct reading *self, int64_t started, cv_error *err) {
    cv_value stored;
    if (cv_task_load_offset(self->task, self->partition, self->arena, &stored, err) != CV_OK)
        return err->status;
    const cv_value *offset = cv_map_get(stored, cv_cstr("offset"));
    const cv_value *checksum = cv_map_get(stored, cv_cstr(CHECKSUM));
    self->stored_checksum = checksum && checksum->type == CV_INT64 ? checksum->as.integer : -1;
    /* Java never clears an offset, so one of its own cannot be for a file that came since. */
    struct timespec arrived = self->file->info.st_ctim;
    if (offset && offset->type == CV_INT64 && offset->as.integer >= 0 &&
        (self->stored_checksum >= 0 || arrived.tv_sec * 1000 + arrived.tv_nsec / 1000000 < started))
        self->resume_after = offset->as.integer;
    return CV_OK;
}

static cv_status start_at_top(struct reading *self, cv_error *err) {
    const struct file *file = self->file;
    if (cv_task_check_path(self->task, file->path, err) != CV_OK)
        return err->status;
    int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return cv_fail(err, errno == EACCES ? CV_ERR_CONFIG : CV_ERR_RETRY,
                       "could not open \"%s\": %s", file->path, strerror(errno));
    text_close(&self->text);
    text_open(&self->text, fd, self->settings->charset);
    self->parser = self->format->open(self->settings, self->task, file->path, self->arena);
    /* A file that is brought back has the same rows, and is meant to be read again. One that stays
     * in place may grow, and is known by its rows alone. */
    struct timespec arrived = file->info.st_ctim;
    bool stays = self->settings->cleanup == CLEANUP_NONE;
    self->checksum = stays ? 0 : (uint32_t)(arrived.tv_sec * 1000000007 + arrived.tv_nsec);
    return CV_OK;
}

cv_status reading_open(struct reading *self, const struct settings *settings, cv_task *task,
                       const struct file *file, int64_t started, cv_error *err) {
    *self = (struct reading){.settings = settings,
                             .format = cv_task_data(task),
                             .task = task,
                             .file = file,
                             .arena = cv_arena_new(),
                             .resume_after = -1};
    describe_file(self);
    return load_offset(self, started, err) == CV_OK ? start_at_top(self, err) : err->status;
}

void reading_close(struct reading *self) {
    text_close(&self->text);
    cv_arena_free(self->arena);
    *self = (struct reading){0};
}

/* Records. */

static cv_status plan_key(struct reading *self, const cv_schema *schema, cv_error *err) {
    const struct settings *settings = self->settings;
    bool generated = self->format->has_schemas && !settings->value_schema;
    const cv_schema *key = settings->key_schema;
    if (generated) {
        key = schema_of_strings(settings->key_name, settings->key_fields.items,
                                settings->key_fields.count, err);
        if (!key)
            return cv_wrap(err, "schema.generation.key.fields");
        cv_schema_hold(self->arena, key);
        cv_schema_release(key);
    }
    self->key_fields = cv_arena_zero(self->arena, key ? key->field_count : 0, sizeof(ptrdiff_t));
    for (size_t i = 0; key && i < key->field_count; i++) {
        self->key_fields[i] =
            schema_match(schema, key->fields[i].name, !generated || settings->case_sensitive);
        if (generated && self->key_fields[i] < 0)
            return cv_fail(err, CV_ERR_DATA,
                           "the row has no \"%s\", which schema.generation.key.fields names",
                           key->fields[i].name.data);
    }
    if (settings->time_mode == TIME_FROM_FIELD)
        self->time_field = cv_schema_find_field(schema, settings->time_field);
    self->key_schema = key;
    self->keyed_schema = schema->id;
    return CV_OK;
}

static cv_status make_key(struct reading *self, const struct row *row, cv_arena *arena,
                          cv_value *key, cv_error *err) {
    *key = cv_null();
    if (row->schema->id != self->keyed_schema && plan_key(self, row->schema, err) != CV_OK)
        return err->status;
    const cv_schema *schema = self->key_schema;
    if (!schema)
        return CV_OK;
    cv_value *items = cv_values_new(arena, schema->field_count);
    for (size_t i = 0; i < schema->field_count; i++) {
        items[i] = self->key_fields[i] < 0 ? cv_null() : row->value.as.items[self->key_fields[i]];
        if (cell_settle(schema->fields[i].schema, &items[i], err) != CV_OK)
            return cv_wrap(err, "key field \"%s\"", schema->fields[i].name.data);
    }
    *key = cv_container(CV_STRUCT, items, schema->field_count);
    return CV_OK;
}

static cv_status add_record(struct reading *self, const struct row *row, cv_batch *batch,
                            cv_error *err) {
    cv_value key, *offset = cv_values_new(cv_batch_arena(batch), 4);
    if (make_key(self, row, cv_batch_arena(batch), &key, err) != CV_OK)
        return err->status;
    cv_record *record = cv_batch_add(batch, self->settings->topic);
    cv_record_set_key(record, self->key_schema, key);
    cv_record_set_value(record, row->schema, row->value);
    if (self->settings->time_mode == TIME_FROM_FIELD)
        cv_record_set_timestamp(record, row->value.as.items[self->time_field].as.integer);
    else if (self->settings->time_mode == TIME_OF_FILE)
        cv_record_set_timestamp(record, file_modified_ms(self->file));
    self->headers[OFFSET_HEADER].datum.value = cv_int64(row->offset);
    for (const cv_header *each = self->headers; each < self->headers + FILE_HEADER_COUNT; each++)
        cv_record_add_header(record, each->name, each->datum.schema, each->datum.value);
    offset[0] = cv_string(cv_cstr("offset"));
    offset[1] = cv_int64(row->offset);
    offset[2] = cv_string(cv_cstr(CHECKSUM));
    offset[3] = cv_int64(self->checksum);
    cv_record_set_offset(record, self->partition, cv_container(CV_MAP, offset, 2));
    self->rows++;
    return CV_OK;
}

/* Reading. */

static cv_status start_again(struct reading *self, cv_error *err) {
    cv_log(self->task, CV_LOG_INFO,
           "The stored offset for \"%s\" is from another file of that name: reading all of it",
           self->file->path);
    self->resume_after = -1;
    return start_at_top(self, err);
}

/* Whether a row was delivered by an earlier task. Sets `stale` if its offset is not for this file.
 */
static bool is_delivered(struct reading *self, const struct row *row, bool *stale) {
    if (self->resume_after < 0 || row->offset < self->resume_after)
        return self->resume_after >= 0;
    bool is_last = row->offset == self->resume_after;
    *stale = self->stored_checksum >= 0 && (!is_last || self->stored_checksum != self->checksum);
    self->resume_after = -1;
    if (!*stale)
        cv_log(self->task, CV_LOG_INFO, "Resuming \"%s\" at line %" PRId64, self->file->path,
               row->line);
    return is_last || *stale;
}

static cv_status refuse_packing(const char *name, cv_error *err) {
    static const char *const others[] = {".bz2", ".snappy", ".lz4", ".z", ".zst", ".xz", ".zip"};
    const char *dot = strrchr(name, '.');
    for (size_t i = 0; dot && i < CV_COUNT(others); i++) {
        if (strcasecmp(dot, others[i]) == 0) {
            cv_fail(err, CV_ERR_DATA, "files packed as %s cannot be read", dot);
            return cv_hint(err, "Unpack it, or pack it with gzip.");
        }
    }
    return CV_OK;
}

static cv_status fill(struct reading *self, cv_error *err) {
    if (!self->text.started && refuse_packing(self->file->name, err) != CV_OK)
        return err->status;
    if (text_fill(&self->text, err) != CV_OK)
        return err->status;
    /* The end may be in the middle of a row that is being written. */
    if (self->text.ended && !file_is_unchanged(self->file))
        return cv_fail(err, CV_ERR_RETRY, "it has changed");
    return CV_OK;
}

/* Records borrow from the text, so it is filled only while the batch is empty, and once a call. */
static cv_status add_rows(struct reading *self, cv_batch *batch, struct row *row, bool *stale,
                          cv_error *err) {
    for (bool filled = false; !*stale && !cv_batch_is_full(batch) &&
                              cv_batch_count(batch) < (size_t)self->settings->batch_size;) {
        if (self->format->next(self->parser, &self->text, cv_batch_arena(batch), row, err) != CV_OK)
            return err->status;
        if (row->text.data) {
            self->checksum = crc32_z(self->checksum, (const Bytef *)row->text.data, row->text.size);
            if (!is_delivered(self, row, stale) && add_record(self, row, batch, err) != CV_OK)
                return err->status;
            continue;
        }
        self->complete = self->text.ended;
        if (self->complete || filled || cv_batch_count(batch) > 0)
            break;
        filled = true;
        row->line = self->text.line;
        if (fill(self, err) != CV_OK)
            return err->status;
    }
    return CV_OK;
}

cv_status reading_advance(struct reading *self, cv_batch *batch, cv_error *err) {
    struct row row = {0};
    bool stale = false;
    cv_status status = add_rows(self, batch, &row, &stale, err);
    if (stale || (self->resume_after >= 0 && (self->complete || status == CV_ERR_DATA))) {
        self->complete = false;
        return start_again(self, err);
    }
    if (status == CV_ERR_DATA)
        return cv_wrap(err, "line %" PRId64 " of \"%s\"", row.line, self->file->path);
    return status == CV_OK ? CV_OK : cv_wrap(err, "could not read \"%s\"", self->file->path);
}
