/* schemas.c - Debezium's envelope and what goes with it. events.c fills them in this order. */
#include "connectors/postgres-cdc/schemas.h"

#include "connectors/postgres-cdc/values/codec.h"

static const cv_parameter snapshot_marks = {
    TEXT("allowed"),
    TEXT("true,first,first_in_data_collection,last_in_data_collection,last,false,incremental")};
static const cv_schema snapshot_mark = {
    NAMED(CV_STRING, "io.debezium.data.Enum"),
    .optional = true,
    .default_value = {.type = CV_STRING, .size = 5, .as.data = "false"},
    .parameters = &snapshot_marks,
    .parameter_count = 1,
};

const cv_schema source_block = {
    NAMED(CV_STRUCT, "io.debezium.connector.postgresql.Source"),
    FIELDS({TEXT("version"), REQUIRED(CV_STRING)}, {TEXT("connector"), REQUIRED(CV_STRING)},
           {TEXT("name"), REQUIRED(CV_STRING)}, {TEXT("ts_ms"), REQUIRED(CV_INT64)},
           {TEXT("snapshot"), &snapshot_mark}, {TEXT("db"), REQUIRED(CV_STRING)},
           {TEXT("sequence"), OPTIONAL(CV_STRING)}, {TEXT("ts_us"), OPTIONAL(CV_INT64)},
           {TEXT("ts_ns"), OPTIONAL(CV_INT64)}, {TEXT("schema"), REQUIRED(CV_STRING)},
           {TEXT("table"), REQUIRED(CV_STRING)}, {TEXT("txId"), OPTIONAL(CV_INT64)},
           {TEXT("lsn"), OPTIONAL(CV_INT64)}, {TEXT("xmin"), OPTIONAL(CV_INT64)},
           {TEXT("origin"), OPTIONAL(CV_STRING)}, {TEXT("origin_lsn"), OPTIONAL(CV_INT64)}),
};

const cv_schema transaction_block = {
    NAMED(CV_STRUCT, "event.block"),
    .optional = true,
    FIELDS({TEXT("id"), REQUIRED(CV_STRING)}, {TEXT("total_order"), REQUIRED(CV_INT64)},
           {TEXT("data_collection_order"), REQUIRED(CV_INT64)}),
};

const cv_schema transaction_key = {
    NAMED(CV_STRUCT, "io.debezium.connector.common.TransactionMetadataKey"),
    FIELDS({TEXT("id"), REQUIRED(CV_STRING)}),
};

static const cv_schema tally = {
    NAMED(CV_STRUCT, "event.collection"),
    .optional = true,
    FIELDS({TEXT("data_collection"), REQUIRED(CV_STRING)},
           {TEXT("event_count"), REQUIRED(CV_INT64)}),
};
static const cv_schema tallies = {.type = CV_ARRAY, .optional = true, .values = &tally};

const cv_schema transaction_value = {
    NAMED(CV_STRUCT, "io.debezium.connector.common.TransactionMetadataValue"),
    FIELDS({TEXT("status"), REQUIRED(CV_STRING)}, {TEXT("id"), REQUIRED(CV_STRING)},
           {TEXT("event_count"), OPTIONAL(CV_INT64)}, {TEXT("data_collections"), &tallies},
           {TEXT("ts_ms"), REQUIRED(CV_INT64)}),
};

const cv_schema heartbeat_key = {
    NAMED(CV_STRUCT, "io.debezium.connector.common.ServerNameKey"),
    FIELDS({TEXT("serverName"), REQUIRED(CV_STRING)}),
};

const cv_schema heartbeat_value = {
    NAMED(CV_STRUCT, "io.debezium.connector.common.Heartbeat"),
    FIELDS({TEXT("ts_ms"), REQUIRED(CV_INT64)}),
};

const cv_schema message_key = {
    NAMED(CV_STRUCT, "io.debezium.connector.postgresql.MessageKey"),
    FIELDS({TEXT("prefix"), OPTIONAL(CV_STRING)}),
};

const cv_schema *schema_keep(cv_arena *arena, const cv_schema *draft, cv_error *err) {
    const cv_schema *schema = cv_schema_intern(draft, err);
    cv_schema_hold(arena, schema);
    cv_schema_release(schema);
    return schema;
}

const cv_schema *envelope_schema(cv_arena *arena, cv_str name, const cv_schema *row,
                                 cv_error *err) {
    const cv_schema *time = cv_schema_optional(CV_INT64);
    cv_schema envelope = {
        .type = CV_STRUCT,
        .name = name,
        .has_version = true,
        .version = 2,
        FIELDS({TEXT("before"), row}, {TEXT("after"), row}, {TEXT("source"), &source_block},
               {TEXT("transaction"), &transaction_block}, {TEXT("op"), REQUIRED(CV_STRING)},
               {TEXT("ts_ms"), time}, {TEXT("ts_us"), time}, {TEXT("ts_ns"), time}),
    };
    return schema_keep(arena, &envelope, err);
}

const cv_schema *message_schema(cv_arena *arena, cv_type content, cv_error *err) {
    cv_schema message = {
        NAMED(CV_STRUCT, "io.debezium.connector.postgresql.Message"),
        FIELDS({TEXT("prefix"), OPTIONAL(CV_STRING)}, {TEXT("content"), OPTIONAL(content)}),
    };
    cv_schema value = {
        NAMED(CV_STRUCT, "io.debezium.connector.postgresql.MessageValue"),
        FIELDS({TEXT("op"), REQUIRED(CV_STRING)}, {TEXT("ts_ms"), OPTIONAL(CV_INT64)},
               {TEXT("source"), &source_block}, {TEXT("transaction"), &transaction_block},
               {TEXT("message"), &message}),
    };
    return schema_keep(arena, &value, err);
}
