/* events.c - builds records in the batch's arena, in the order of the fields in schemas.c. */
#include "connectors/postgres-cdc/events.h"

#include "connectors/postgres-cdc/schemas.h"

#include <openssl/rand.h>
#include <time.h>

#define WORD(literal) cv_string((cv_str)TEXT(literal))

struct tally {
    cv_str title;
    int64_t count;
};

static int64_t wall_clock_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* A UUID of version 7, which starts with the time. */
static cv_value new_run_id(cv_arena *arena) {
    uint8_t bytes[16] = {0};
    RAND_bytes(bytes, sizeof bytes);
    int64_t millis = wall_clock_ns() / 1000000;
    for (int i = 5; i >= 0; i--, millis >>= 8)
        bytes[i] = (uint8_t)millis;
    return uuid_value(arena, bytes, 7);
}

cv_status events_open(struct events *self, struct capture *capture, cv_error *err) {
    const struct settings *settings = capture->settings;
    cv_arena *arena = cv_task_arena(capture->task);
    const char *prefix = settings->prefix.data, *delimiter = settings->delimiter.data;
    *self = (struct events){
        .capture = capture,
        .run_id = new_run_id(arena),
        .transaction_topic =
            cv_str_format(arena, "%s%s%s", prefix, delimiter, settings->transaction_topic.data),
        .heartbeat_topic = settings->heartbeat_topic.size
                               ? settings->heartbeat_topic
                               : cv_str_format(arena, "%s%s%s", settings->heartbeat_prefix.data,
                                               delimiter, prefix),
        .message_topic = cv_str_format(arena, "%s.message", prefix),
        .tally_arena = cv_arena_new(),
    };
    cv_type content = settings->modes.binary == BINARY_BYTES ? CV_BYTES : CV_STRING;
    return (self->transaction_key = schema_keep(arena, &transaction_key, err)) &&
                   (self->transaction_value = schema_keep(arena, &transaction_value, err)) &&
                   (self->heartbeat_key = schema_keep(arena, &heartbeat_key, err)) &&
                   (self->heartbeat_value = schema_keep(arena, &heartbeat_value, err)) &&
                   (self->message_key = schema_keep(arena, &message_key, err)) &&
                   (self->message_value = message_schema(arena, content, err))
               ? CV_OK
               : err->status;
}

void events_close(struct events *self) {
    cv_buffer_free(&self->scratch.text);
    cv_buffer_free(&self->tallies);
    cv_cache_free(self->tally_by_title);
    cv_arena_free(self->tally_arena);
}

void events_start_batch(struct events *self, cv_batch *batch) {
    self->batch = batch;
    self->scratch.arena = cv_batch_arena(batch);
    self->now_ns = 0;
}

/* Read once for a batch, at its first record. */
static int64_t now_ns(struct events *self) {
    return self->now_ns ? self->now_ns : (self->now_ns = wall_clock_ns());
}

int64_t events_now_us(struct events *self) { return now_ns(self) / 1000; }

static cv_value sequence(struct events *self) {
    cv_buffer *text = scratch_text(&self->scratch);
    uint64_t last_commit = self->capture->position.last_commit;
    cv_buffer_add_cstr(text, last_commit ? "[\"" : "[null,\"");
    if (last_commit) {
        cv_write_int64(text, (int64_t)last_commit);
        cv_buffer_add_cstr(text, "\",\"");
    }
    cv_write_int64(text, (int64_t)self->source.lsn);
    cv_buffer_add_cstr(text, "\"]");
    return scratch_take(&self->scratch);
}

static cv_value source_of(struct events *self, cv_str schema, cv_str table) {
    const struct settings *settings = self->capture->settings;
    const struct provenance *source = &self->source;
    int64_t time_us = source->time_us ? source->time_us : events_now_us(self);
    cv_value *fields = cv_values_new(self->scratch.arena, source_block.field_count), *at = fields;
    *at++ = WORD(CV_DEBEZIUM_VERSION);
    *at++ = WORD("postgresql");
    *at++ = cv_string(settings->prefix);
    *at++ = cv_int64(time_us / 1000);
    *at++ = cv_string(cv_cstr(source->snapshot));
    *at++ = cv_string(settings->database);
    *at++ = sequence(self);
    *at++ = cv_int64(time_us);
    *at++ = cv_int64((int64_t)((uint64_t)time_us * 1000));
    *at++ = cv_string(schema);
    *at++ = cv_string(table);
    *at++ = source->xid ? cv_int64(source->xid) : cv_null();
    *at++ = source->hides_lsn ? cv_null() : cv_int64((int64_t)source->lsn);
    *at++ = cv_null();
    *at++ = cv_string(source->origin.data ? cv_str_copy(self->scratch.arena, source->origin)
                                          : source->origin);
    *at++ = source->origin.data ? cv_int64((int64_t)source->origin_lsn) : cv_null();
    return cv_container(CV_STRUCT, fields, (size_t)(at - fields));
}

static cv_value transaction_id(struct events *self) {
    cv_buffer *text = scratch_text(&self->scratch);
    cv_write_int64(text, self->source.xid);
    cv_buffer_add_byte(text, ':');
    cv_write_int64(text, (int64_t)self->source.lsn);
    return scratch_take(&self->scratch);
}

/* Counts a change, and gives its transaction block. */
static cv_value count_change(struct events *self, cv_str title) {
    if (!self->is_counting)
        return cv_null();
    struct tally *tally = cv_cache_get(self->tally_by_title, title);
    if (!tally) {
        tally = cv_arena_zero(self->tally_arena, 1, sizeof *tally);
        tally->title = cv_str_copy(self->tally_arena, title);
        cv_cache_put(self->tally_by_title, title, tally);
        cv_buffer_add(&self->tallies, cv_str_of(&tally, sizeof(struct tally *)));
    }
    tally->count++;
    self->total++;
    return STRUCT_VALUE(self->scratch.arena, transaction_id(self), cv_int64(self->total),
                        cv_int64(tally->count));
}

static cv_record *add_record(struct events *self, cv_str topic, const cv_schema *key_schema,
                             cv_value key, const cv_schema *schema, cv_value value) {
    cv_record *record = cv_batch_add(self->batch, topic);
    cv_record_set_key(record, key_schema, key);
    cv_record_set_value(record, schema, value);
    return record;
}

struct change {
    const char *operation; /* One letter. */
    const cv_schema *key_schema;
    cv_value key, before, after;
    const char *header; /* For a change of key: names the header that holds the other key. */
    cv_value other_key;
};

static void add_headers(struct events *self, cv_record *record, const struct change *change) {
    const cv_schema *string = cv_schema_of(CV_STRING);
    if (change->header)
        cv_record_add_header(record, cv_cstr(change->header), change->key_schema,
                             change->other_key);
    if (!self->capture->settings->headers)
        return;
    cv_record_add_header(record, cv_cstr("__debezium.context.connectorLogicalName"), string,
                         cv_string(self->capture->settings->prefix));
    cv_record_add_header(record, cv_cstr("__debezium.context.taskId"), string, WORD("0"));
    cv_record_add_header(record, cv_cstr("__debezium.context.connectorName"), string,
                         WORD("postgresql"));
    cv_record_add_header(record, cv_cstr("__debezium.context.runId"), string, self->run_id);
}

static void add_change(struct events *self, const struct table *table, struct change change) {
    cv_value transaction = count_change(self, table->title);
    if (self->muted)
        return;
    int64_t now = now_ns(self);
    cv_value source = source_of(self, table->schema, table->name);
    cv_value envelope = STRUCT_VALUE(self->scratch.arena, change.before, change.after, source,
                                     transaction, cv_string(cv_str_of(change.operation, 1)),
                                     cv_int64(now / 1000000), cv_int64(now / 1000), cv_int64(now));
    add_headers(
        self,
        add_record(self, table->topic, change.key_schema, change.key, table->envelope, envelope),
        &change);
    if (*change.operation == 'd' && self->capture->settings->tombstones)
        add_headers(self,
                    add_record(self, table->topic, change.key_schema, change.key, NULL, cv_null()),
                    &change);
}

cv_status events_read(struct events *self, struct table *table, const struct tuple *tuple,
                      cv_error *err) {
    struct row row;
    if (table_read(table, &self->scratch, tuple, NULL, &row, err) != CV_OK)
        return err->status;
    add_change(self, table, (struct change){"r", table->key, row.key, .after = row.value});
    return CV_OK;
}

static void add_update(struct events *self, const struct table *table, const struct row *old,
                       const struct row *new) {
    const struct settings *settings = self->capture->settings;
    if (old->key.type == CV_NULL || old->lacks_key || cv_value_equal(old->key, new->key)) {
        if (!settings_skip(settings, 'u') &&
            (!settings->skip_unchanged || !cv_value_equal(old->value, new->value)))
            add_change(self, table,
                       (struct change){"u", table->key, new->key, old->value, .after = new->value});
        return;
    }
    if (!settings_skip(settings, 'd'))
        add_change(self, table,
                   (struct change){"d", table->key, old->key, .before = old->value,
                                   .header = "__debezium.newkey", .other_key = new->key});
    if (!settings_skip(settings, 'c'))
        add_change(self, table,
                   (struct change){"c", table->key, new->key, .after = new->value,
                                   .header = "__debezium.oldkey", .other_key = old->key});
}

cv_status events_change(struct events *self, struct table *table, const struct message *message,
                        cv_error *err) {
    const struct tuple *had = message->old.cells ? &message->old : NULL;
    struct row old = {0}, new = {0};
    if ((had && table_read(table, &self->scratch, had, NULL, &old, err) != CV_OK) ||
        (message->new.cells &&table_read(table, &self->scratch, &message->new, had, &new, err) !=
         CV_OK))
        return err->status;
    if (old.lacks_key)
        capture_warn(self->capture,
                     "The replica identity of table %s does not cover its key, so a delete has "
                     "nulls in its key. Set REPLICA IDENTITY FULL on the table.",
                     table->title.data);
    if (message->kind == MESSAGE_INSERT)
        add_change(self, table, (struct change){"c", table->key, new.key, .after = new.value});
    else if (message->kind == MESSAGE_UPDATE)
        add_update(self, table, &old, &new);
    else
        add_change(self, table,
                   (struct change){"d", old.lacks_key ? table->partial_key : table->key, old.key,
                                   .before = old.value});
    return CV_OK;
}

void events_truncate(struct events *self, struct table *table) {
    add_change(self, table, (struct change){.operation = "t"});
}

void events_message(struct events *self, const struct message *message) {
    cv_arena *arena = self->scratch.arena;
    cv_value transaction = count_change(self, cv_cstr("LOGICAL_DECODING_MESSAGE"));
    if (self->muted)
        return;
    cv_value prefix = cv_string(message->name), source = source_of(self, cv_cstr(""), cv_cstr(""));
    cv_value content =
        binary_value(self->capture->settings->modes.binary, &self->scratch, message->content);
    cv_value body = STRUCT_VALUE(arena, prefix, content);
    add_record(self, self->message_topic, self->message_key, STRUCT_VALUE(arena, prefix),
               self->message_value,
               STRUCT_VALUE(arena, WORD("m"), cv_int64(now_ns(self) / 1000000), source, transaction,
                            body));
}

static void add_boundary(struct events *self, const char *status, cv_value count, cv_value tables) {
    cv_arena *arena = self->scratch.arena;
    cv_value id = transaction_id(self);
    add_record(self, self->transaction_topic, self->transaction_key, STRUCT_VALUE(arena, id),
               self->transaction_value,
               STRUCT_VALUE(arena, cv_string(cv_cstr(status)), id, count, tables,
                            cv_int64(self->source.time_us / 1000)));
}

void events_begin(struct events *self) {
    if (!self->capture->settings->transactions)
        return;
    cv_arena_reset(self->tally_arena);
    cv_cache_free(self->tally_by_title);
    self->tally_by_title = cv_cache_new(1, NULL);
    self->tallies.size = 0;
    self->total = 0;
    self->is_counting = true;
    if (!self->muted)
        add_boundary(self, "BEGIN", cv_null(), cv_null());
}

static struct tally **tallies_of(const struct events *self, size_t *count) {
    *count = self->is_counting ? self->tallies.size / sizeof(struct tally *) : 0;
    return (struct tally **)self->tallies.data;
}

void events_commit(struct events *self) {
    if (!self->is_counting)
        return;
    cv_arena *arena = self->scratch.arena;
    size_t count;
    struct tally **tallies = tallies_of(self, &count);
    cv_value *pairs = cv_values_new(arena, 2 * count), *items = cv_values_new(arena, count);
    for (size_t i = 0; i < count; i++) {
        pairs[2 * i] = cv_string(cv_str_copy(arena, tallies[i]->title));
        pairs[2 * i + 1] = cv_int64(tallies[i]->count);
    }
    cv_value ordered = cv_hash_map(pairs, count, 16);
    for (size_t i = 0; i < count; i++)
        items[i] = cv_container(CV_STRUCT, &ordered.as.items[2 * i], 2);
    add_boundary(self, "END", cv_int64(self->total),
                 count ? cv_container(CV_ARRAY, items, count) : cv_null());
    self->is_counting = false;
}

void events_heartbeat(struct events *self) {
    cv_arena *arena = self->scratch.arena;
    add_record(self, self->heartbeat_topic, self->heartbeat_key,
               STRUCT_VALUE(arena, cv_string(self->capture->settings->prefix)),
               self->heartbeat_value, STRUCT_VALUE(arena, cv_int64(now_ns(self) / 1000000)));
}

void events_write_offset(const struct events *self, cv_buffer *members) {
    if (!self->is_counting || self->muted)
        return;
    cv_arena *arena = self->scratch.arena;
    size_t count;
    struct tally **tallies = tallies_of(self, &count);
    offset_add(members, cv_cstr("transaction_id"),
               cv_string(cv_str_format(arena, "%u", self->source.xid)));
    for (size_t i = 0; i < count; i++)
        offset_add(
            members,
            cv_str_concat(arena, cv_cstr("transaction_data_collection_order_"), tallies[i]->title),
            cv_int64(tallies[i]->count));
}
