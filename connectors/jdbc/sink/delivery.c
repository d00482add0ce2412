/* delivery.c - a batch's way into the database.
 *
 * Rows go in one transaction. When the database refuses that, half as many are tried, down to the
 * one bad row; each success doubles the number again. Nothing is ever written out of order. */
#include "connectors/jdbc/sink/delivery.h"

#include <sys/param.h>

#define KEPT_TARGETS 1000

void delivery_disconnect(struct delivery *delivery) {
    cv_cache_free(delivery->targets);
    delivery->targets = NULL;
    cv_buffer_free(&delivery->key);
    link_close(delivery->link);
}

static cv_status refuse_schemaless(const char *part, cv_error *err) {
    cv_fail(err, CV_ERR_DATA, "the %s has no schema, so its columns and their types are unknown",
            part);
    return cv_hint(err,
                   "For plain JSON, give the schema in %s.converter.schema.content, with "
                   "%s.converter.schemas.enable=true, or add the transform "
                   "culvert.transforms.ApplySchema.",
                   part, part);
}

/* Gives the ids of the schemas that decide the record's columns. */
static cv_status check_record(const struct mapping *mapping, const cv_record *record,
                              uint64_t ids[2], cv_error *err) {
    const cv_datum *key = cv_record_key(record), *value = cv_record_value(record);
    if (value->value.type != CV_NULL) {
        if (!value->schema)
            return refuse_schemaless("value", err);
        ids[1] = value->schema->id + 1;
    } else if (!mapping->deletes) {
        cv_fail(err, CV_ERR_DATA, "the value is null, and delete.enabled is false");
        return cv_hint(err, "Set delete.enabled=true and pk.mode=record_key, or drop such records "
                            "with the transform Filter and the predicate RecordIsTombstone.");
    }
    if (mapping->pk_mode != PK_RECORD_KEY)
        return CV_OK;
    if (key->value.type == CV_NULL)
        return cv_fail(err, CV_ERR_DATA, "the key is null, and pk.mode is record_key");
    if (!key->schema)
        return refuse_schemaless("key", err);
    ids[0] = key->schema->id;
    return CV_OK;
}

/* A table that lacks columns is looked at again with each batch, in case they have been added. */
static cv_status prepare(struct delivery *delivery, struct target *target, cv_error *err) {
    if (target->refused_in == delivery->batches)
        return (*err = *target->refusal).status;
    cv_status status = target_prepare(target, delivery->mapping, delivery->link->db, err);
    if (status == CV_ERR_DATA) {
        if (!target->refusal)
            target->refusal = cv_arena_alloc(target->arena, sizeof *target->refusal);
        *target->refusal = *err;
        target->refused_in = delivery->batches;
    }
    return status;
}

static cv_status find_target(struct delivery *delivery, struct row *row, cv_error *err) {
    uint64_t ids[2] = {0};
    if (check_record(delivery->mapping, row->record, ids, err) != CV_OK)
        return err->status;
    cv_buffer *key = &delivery->key;
    key->size = 0;
    cv_buffer_add(key, cv_str_of(ids, sizeof ids));
    cv_buffer_add(key, cv_record_topic(row->record));
    row->target = cv_cache_get(delivery->targets, cv_buffer_str(key));
    if (!row->target) {
        row->target = target_new(delivery->mapping, delivery->link, row->record, err);
        if (!row->target)
            return err->status;
        cv_cache_put(delivery->targets, cv_buffer_str(key), row->target);
    }
    return row->target->sql ? CV_OK : prepare(delivery, row->target, err);
}

/* Takes up to `most` rows, and stops before a record that makes none. Only if that is the first
 * does it count: the result is then its error, or CV_OK for a delete with nothing to delete. */
static cv_status gather(struct delivery *delivery, size_t most, struct row *rows, size_t *count,
                        cv_error *err) {
    most = MIN(most, cv_batch_count(delivery->batch) - delivery->next);
    for (*count = 0; *count < most; ++*count) {
        struct row *row = &rows[*count];
        row->record = cv_batch_at(delivery->batch, delivery->next + *count);
        cv_status status = find_target(delivery, row, err);
        if (status != CV_OK || !row->target->sql)
            return *count == 0 || status == CV_ERR_RETRY ? status : CV_OK;
    }
    return CV_OK;
}

static cv_status write_rows(struct database *db, const struct row *rows, size_t count,
                            cv_error *err) {
    if (db->driver->writer->write(db, rows, count, err) == CV_OK)
        return CV_OK;
    for (size_t i = 1; i < count; i++)
        if (!cv_str_equal(rows[i].target->quoted, rows[0].target->quoted))
            return err->status;
    return cv_wrap(err, "table %s", rows[0].target->quoted.data);
}

static cv_status write_rest(struct delivery *delivery, cv_error *err) {
    cv_batch *batch = delivery->batch;
    size_t end = cv_batch_count(batch), most = delivery->most_rows;
    if (link_open(delivery->link, err) != CV_OK)
        return err->status;
    if (!delivery->targets)
        delivery->targets = cv_cache_new(KEPT_TARGETS, target_free);
    cv_cache_trim(delivery->targets);
    struct database *db = delivery->link->db;
    struct row *rows = cv_arena_alloc(cv_batch_arena(batch), MIN(most, end) * sizeof *rows);
    while (delivery->next < end) {
        size_t count;
        cv_status status = gather(delivery, most, rows, &count, err);
        if (status == CV_OK && count > 0)
            status = write_rows(db, rows, count, err);
        if (status == CV_OK) {
            for (size_t i = 0; i < MAX(count, 1); i++)
                cv_record_done(cv_batch_at(batch, delivery->next++));
            most = MIN(most * 2, delivery->most_rows);
        } else if (status != CV_ERR_DATA) {
            return status;
        } else if (count > 1) {
            most = count / 2;
        } else {
            cv_record_fail(cv_batch_at(batch, delivery->next++), err);
            if (!cv_task_skips_bad_records(db->task))
                break;
        }
    }
    return CV_OK;
}

cv_status delivery_write(struct delivery *delivery, cv_batch *batch, cv_error *err) {
    const struct link *link = delivery->link;
    delivery->batch = batch;
    delivery->next = 0;
    delivery->batches++;
    /* A connection that was kept may have been closed, or know tables that have changed since. */
    for (int tries = link->db ? 2 : 1; tries > 0; tries--) {
        if (write_rest(delivery, err) == CV_OK)
            return CV_OK;
        delivery_disconnect(delivery);
        if (cv_task_is_stopping(link->base.task))
            break;
    }
    return err->status;
}
