/* sink.c - JdbcSinkConnector: its settings, and what it does in an outage. */
#include "connectors/jdbc/jdbc.h"
#include "connectors/jdbc/sink/delivery.h"

#include <sys/param.h>

struct sink {
    struct link link;
    struct mapping mapping;
    cv_str date_zone;
    int32_t batch_size, max_retries, backoff_ms;

    struct delivery delivery;
    int32_t retries; /* In a row. */
};

#define BIND(key, field) CV_BIND(key, struct sink, field)

static const cv_setting settings[] = {
    LINK_SETTINGS(struct sink),
    {BIND("insert.mode", mapping.insert_mode), .fallback = "insert",
     .choices = CV_CHOICES("insert", "upsert", "update"), .importance = CV_HIGH,
     .doc = "The statement that writes a row. The last two need a pk.mode."},
    {BIND("pk.mode", mapping.pk_mode), .fallback = "none",
     .choices = CV_CHOICES("none", "kafka", "record_key", "record_value"), .importance = CV_HIGH,
     .doc = "Where the primary key comes from. With kafka it is the topic, partition and offset."},
    {BIND("pk.fields", mapping.pk_fields), .fallback = "", .importance = CV_MEDIUM,
     .doc = "The fields of the primary key; by default, all. For pk.mode=kafka, three names for "
            "its columns, and for a key that is no struct, one."},
    {BIND("delete.enabled", mapping.deletes), .fallback = "false", .importance = CV_MEDIUM,
     .doc = "A null value deletes its key's row. Needs pk.mode=record_key."},
    {BIND("table.name.format", mapping.table_format), .fallback = "${topic}", .non_empty = true,
     .importance = CV_MEDIUM,
     .doc = "The table, as NAME or SCHEMA.NAME. A part in double quotes may hold dots."},
    {BIND("auto.create", mapping.creates), .fallback = "false", .importance = CV_MEDIUM,
     .doc = "Create a table that is missing."},
    {BIND("auto.evolve", mapping.evolves), .fallback = "false", .importance = CV_MEDIUM,
     .doc = "Add a column that is missing, if its field is optional or has a default."},
    {BIND("fields.whitelist", mapping.whitelist), .fallback = "", .repeats = true,
     .importance = CV_MEDIUM,
     .doc = "The value's fields to write, besides the primary key. By default, all."},
    {BIND("string.output.value.column.name", mapping.string_column), .fallback = "record_value",
     .non_empty = true, .doc = "The column for a value that is a string."},
    {BIND("replace.null.with.default", mapping.replaces_nulls), .fallback = "false",
     .doc = "Write a null in an optional field as that field's default, as Java does by default."},
    {BIND("timestamp.fields.list", mapping.timestamp_fields), .fallback = "",
     .importance = CV_MEDIUM,
     .doc = "Fields of type int64 or string that count the time since 1970, to be written as "
            "timestamps."},
    {BIND("timestamp.precision.mode", mapping.precision_mode), .fallback = "microseconds",
     .choices = CV_CHOICES("microseconds", "nanoseconds"), .doc = "What those fields count."},
    {BIND("date.timezone", date_zone), .fallback = "UTC",
     .choices = CV_CHOICES("UTC", "DB_TIMEZONE"),
     .doc = "With DB_TIMEZONE, which is Java's default, a db.timezone west of UTC moves every date "
            "to the day before."},
    {BIND("batch.size", batch_size), .fallback = "3000", .min = "0", .importance = CV_MEDIUM,
     .doc = "The most rows in a transaction. A smaller max.poll.records, if set, limits it too."},
    {BIND("max.retries", max_retries), .fallback = "10", .min = "0", .importance = CV_MEDIUM,
     .doc = "How often to write a batch again in an outage before the task restarts."},
    {BIND("retry.backoff.ms", backoff_ms), .fallback = "3000", .min = "0", .importance = CV_MEDIUM,
     .doc = "The pause between those tries."},
    {.name = "table.types",
     .type = CV_SETTING_LIST,
     .fallback = "TABLE",
     .doc = "Has no effect: any table or view that takes rows is written to."},
    {.name = "trim.sensitive.log",
     .type = CV_SETTING_BOOLEAN,
     .fallback = "false",
     .doc = "Has no effect: errors never quote a row."},
};

static cv_status sink_validate(const void *state, cv_task *task, cv_error *err) {
    const struct sink *self = state;
    const struct mapping *mapping = &self->mapping;
    link_validate(&self->link, task);
    if (mapping->deletes && mapping->pk_mode != PK_RECORD_KEY)
        cv_task_refuse(task, "pk.mode", "it must be record_key when delete.enabled is true");
    else if (mapping->insert_mode != INSERT && mapping->pk_mode == PK_NONE)
        cv_task_refuse(task, "pk.mode", "it cannot be none when insert.mode is upsert or update");
    if (mapping->pk_mode == PK_KAFKA && mapping->pk_fields.count != 0 &&
        mapping->pk_fields.count != 3)
        cv_task_refuse(task, "pk.fields",
                       "with pk.mode=kafka it must be empty, or name the three columns for the "
                       "topic, the partition and the offset");
    return CV_OK;
}

static cv_status sink_start(void *state, cv_task *task, cv_error *err) {
    struct sink *self = state;
    self->link.calendar.shifts_dates = cv_str_is(self->date_zone, "DB_TIMEZONE");
    self->delivery = (struct delivery){
        .link = &self->link,
        .mapping = &self->mapping,
        .most_rows = (size_t)MAX(self->batch_size, 1),
    };
    cv_task_set_batch_size(task, self->delivery.most_rows);
    if (link_start(&self->link, task, err) != CV_OK)
        return err->status;
    /* A wrong login shows at once. An outage can wait until there is something to write. */
    return link_open(&self->link, err) == CV_ERR_RETRY || self->link.db ? CV_OK : err->status;
}

static cv_status sink_put(void *state, cv_task *task, cv_batch *batch, cv_error *err) {
    struct sink *self = state;
    const struct link *link = &self->link;
    if (cv_batch_count(batch) == 0)
        return CV_OK;
    cv_status status = delivery_write(&self->delivery, batch, err);
    if (status != CV_ERR_RETRY)
        self->retries = 0;
    else if (link->failures > 0 ? link->failures >= link->attempts
                                : self->retries++ == self->max_retries)
        cv_task_give_up(task);
    else
        cv_task_call_back(task, link->failures > 0 ? (int)link->backoff_ms : self->backoff_ms);
    return status;
}

static void sink_stop(void *state, cv_task *task) {
    struct sink *self = state;
    delivery_disconnect(&self->delivery);
}

static const cv_connector connector = {
    .abi = CV_ABI(connector),
    .task_class = "io.confluent.connect.jdbc.sink.JdbcSinkTask",
};

const cv_sink jdbc_sink = {
    .plugin = {.abi = CV_ABI(sink),
               .name = "JdbcSinkConnector",
               .version = CV_VERSION,
               .aliases = CV_ALIASES("io.confluent.connect.jdbc.JdbcSinkConnector"),
               .settings = CV_SETTINGS(settings),
               .state_size = sizeof(struct sink),
               .validate = sink_validate},
    .connector = &connector,
    .start = sink_start,
    .put = sink_put,
    .stop = sink_stop,
};
