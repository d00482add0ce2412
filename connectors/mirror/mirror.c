/* mirror.c - registers the mirror connectors, and holds the plans and offsets that they share. */
#include "connectors/mirror/mirror.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

void plan_shares(cv_plan *plan, int max_tasks, const char *key, cv_str work) {
    size_t items = 0;
    for (cv_str rest = work, item; work.size > 0 && cv_str_split(&rest, ',', &item);)
        items++;
    size_t count = MIN(items, (size_t)max_tasks), turn = 0;
    cv_buffer *shares = cv_alloc(count, sizeof *shares);
    for (cv_str item; count > 0 && cv_str_split(&work, ',', &item); turn++)
        cv_buffer_printf(&shares[turn % count], "%s%.*s", turn < count ? "" : ",",
                         CV_STR_ARG(item));
    for (size_t i = 0; i < count; i++) {
        char index[24];
        snprintf(index, sizeof index, "%zu", i);
        cv_config *config = cv_plan_add(plan);
        cv_config_set(config, key, cv_buffer_cstr(&shares[i]));
        cv_config_set(config, "task.index", index); /* A Java task needs it. */
        cv_buffer_free(&shares[i]);
    }
    free(shares);
}

cv_value source_partition(const cv_str texts[4], int32_t partition, cv_arena *arena) {
    cv_value *pairs = cv_values_new(arena, 6);
    for (size_t i = 0; i < 4; i++)
        pairs[i] = cv_string(texts[i]);
    pairs[4] = cv_string(cv_cstr("partition"));
    pairs[5] = cv_int32(partition);
    return cv_hash_map(pairs, partition == CV_NONE ? 2 : 3, 16);
}

void add_own_record(cv_batch *batch, cv_str topic, cv_value partition, cv_str key, cv_str value,
                    int64_t time) {
    cv_value *offset = cv_values_new(cv_batch_arena(batch), 2);
    offset[0] = cv_string(cv_cstr("offset"));
    offset[1] = cv_int64(0);
    cv_record *record = cv_batch_add(batch, topic);
    cv_record_set_partition(record, 0);
    cv_record_set_timestamp(record, time);
    cv_record_set_key(record, cv_schema_of(CV_BYTES), cv_bytes(key));
    cv_record_set_value(record, cv_schema_of(CV_BYTES), cv_bytes(value));
    cv_record_set_offset(record, partition, cv_container(CV_MAP, offset, 1));
}

static bool has_text(cv_value map, const char *name) {
    const cv_value *found = cv_map_get(map, cv_cstr(name));
    return found && found->type == CV_STRING;
}

static bool has_number(cv_value map, const char *name, int64_t most) {
    const cv_value *found = cv_map_get(map, cv_cstr(name));
    return found && found->type == CV_INT64 && found->as.integer >= 0 && found->as.integer <= most;
}

cv_status check_offsets(const struct offset_shape *shape, const cv_offset *offsets, size_t count,
                        bool *managed, cv_error *err) {
    for (const cv_offset *each = offsets; each < offsets + count; each++) {
        if (each->offset.type == CV_NULL) /* Anything may be removed. */
            continue;
        if (!has_text(each->partition, shape->texts[0]) ||
            !has_text(each->partition, shape->texts[1]) ||
            (shape->has_partition && !has_number(each->partition, "partition", INT32_MAX)))
            return cv_fail(err, CV_ERR_CONFIG, "a partition needs the strings \"%s\" and \"%s\"%s",
                           shape->texts[0], shape->texts[1],
                           shape->has_partition ? ", and the number \"partition\"" : "");
        if (!has_number(each->offset, "offset", shape->always_zero ? 0 : INT64_MAX - 1))
            return cv_fail(err, CV_ERR_CONFIG, "an offset must be {\"offset\": %s}, or null",
                           shape->always_zero ? "0" : "LAST_COPIED");
    }
    *managed = true;
    return CV_OK;
}

cv_status cv_plugin_entry(cv_registry *registry, cv_error *err) {
    cv_source sources[] = {mirror_source, mirror_checkpoints, mirror_heartbeats};
    cv_status status = CV_OK;
    for (size_t i = 0; i < CV_COUNT(sources) && status == CV_OK; i++) {
        cv_plugin *plugin = &sources[i].plugin;
        const struct table *table = plugin->data;
        plugin->version = CV_KAFKA_VERSION;
        plugin->settings = table->settings;
        plugin->validate = table->validate;
        sources[i].converter = "org.apache.kafka.connect.converters.ByteArrayConverter";
        status = cv_register(registry, plugin, err);
    }
    return status;
}
