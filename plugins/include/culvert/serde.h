/* serde.h - all of a schema registry converter but its format, in libculvert-registry.
 *
 * It owns the common settings, the framing, subjects, the choice of schema, the caches of plans and
 * the loop over a batch. A format turns schemas into plans, and runs a plan on one value:
 *
 *   write   generate; register it, or fetch, parse and check another schema; plan_write; encode
 *   read    fetch and parse the writer's schema, and perhaps a reader's; plan_read; decode
 *
 * Each plan has an arena of its own, which every callback that builds it is given. Keep everything
 * there, with cv_arena_defer and cv_schema_hold for what is not plain memory. In any callback
 * CV_ERR_DATA rejects the record, and another error fails the whole batch. */
#ifndef CULVERT_SERDE_H
#define CULVERT_SERDE_H

#include <culvert/plugin.h>
#include <culvert/schema_registry.h>

/* The common settings that concern a format. They last until `stop`. */
typedef struct cv_serde_options {
    bool keep_nulls; /* ignore.default.for.nullables, which is true unless set. */
    bool generalized_sum_types;
    bool framed; /* False when the schema comes from schema.content or schema.file. */
    cv_str file; /* schema.file, or null. */
} cv_serde_options;

/* A schema in the converter's format. Frozen. */
typedef struct cv_serde_schema {
    cv_sr_schema source;
    const void *parsed; /* The format's own. */
    cv_str name;        /* For the record name strategies; null when it has none. */
    /* Protobuf's path to a message. Empty when no record has named one. */
    const int32_t *indexes;
    size_t index_count;
} cv_serde_schema;

typedef struct cv_serde_format {
    /* A converter's, with the format's own settings and state. `abi` and `data` are filled in. */
    cv_plugin plugin;
    const char *type; /* The registry's word for it: "AVRO", "PROTOBUF" or "JSON". */
    bool indexed;     /* Message indexes follow the id. */
    bool unframed;    /* It also works from schema.content or schema.file, with no registry. */

    cv_status (*start)(void *state, cv_task *, const cv_serde_options *,
                       cv_error *); /* Optional. */
    void (*stop)(void *state);      /* Optional. */

    /* Sets `parsed` and `name` from `source`, and from the indexes of a record's frame. */
    cv_status (*parse)(void *state, cv_arena *, cv_serde_schema *, cv_error *);
    /* Sets `parsed`, `name`, and the text and any references of `source`, from a Connect schema,
     * which may be NULL. */
    cv_status (*generate)(void *state, const cv_schema *, cv_arena *, cv_serde_schema *,
                          cv_error *);
    /* Whether `reader` can read all data of `writer`. The DATA error says why not. */
    cv_status (*check)(void *state, const cv_serde_schema *reader, const cv_serde_schema *writer,
                       cv_arena *, cv_error *);

    /* Whether a null with this schema is a tombstone; if not, it is encoded. NULL means always. */
    bool (*is_tombstone)(void *state, const cv_schema *);
    /* `target` is the schema to write with, and may be `generated` itself, which is NULL when there
     * is no registry. An indexed format sets the target's indexes. */
    cv_status (*plan_write)(void *state, const cv_schema *, const cv_serde_schema *generated,
                            cv_serde_schema *target, cv_arena *, void **plan, cv_error *);
    /* Appends the body. */
    cv_status (*encode)(void *state, void *plan, cv_value, cv_buffer *out, cv_error *);

    /* `reader` is `writer` itself, unless the latest version is asked for. Each one's version in
     * its subject is in `source`: 0 when there is no registry. */
    cv_status (*plan_read)(void *state, const cv_serde_schema *writer,
                           const cv_serde_schema *reader, cv_arena *, void **plan, cv_error *);
    /* Sets the datum's schema and value from the body, in the batch's arena. */
    cv_status (*decode)(void *state, void *plan, cv_str body, cv_arena *, cv_datum *, cv_error *);
} cv_serde_format;

/* Registers the converter for `format`, which must last for ever. Call it in cv_plugin_entry. */
CV_API cv_status cv_serde_register(cv_registry *registry, const cv_serde_format *format,
                                   cv_error *err);

#endif
