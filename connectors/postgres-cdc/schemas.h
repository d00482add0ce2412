/* schemas.h - drafts of the schemas that are the same for every table. */
#ifndef CDC_SCHEMAS_H
#define CDC_SCHEMAS_H

#include <culvert/schema.h>

extern const cv_schema source_block, transaction_block, transaction_key, transaction_value,
    heartbeat_key, heartbeat_value, message_key;

/* Each returns an interned schema that `arena` holds, or NULL with an error. */
const cv_schema *schema_keep(cv_arena *arena, const cv_schema *draft, cv_error *err);
const cv_schema *envelope_schema(cv_arena *arena, cv_str name, const cv_schema *row, cv_error *err);
const cv_schema *message_schema(cv_arena *arena, cv_type content, cv_error *err);

#endif
