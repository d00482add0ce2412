/* schema_registry.h - the client of a Confluent-compatible schema registry, in libculvert-registry.
 *
 * Every call asks the registry, with failover and back-off, and puts its answer in `arena`: cache
 * what you make of it. Only CV_ERR_DATA may be blamed on a record: the registry does not have the
 * schema, or refuses it. An outage is CV_ERR_RETRY, and refused credentials are CV_ERR_CONFIG. One
 * thread uses a client at a time. */
#ifndef CULVERT_SCHEMA_REGISTRY_H
#define CULVERT_SCHEMA_REGISTRY_H

#include <culvert/task.h>

typedef struct cv_sr cv_sr;
typedef struct cv_sr_schema cv_sr_schema;

/* Another schema that one depends on. Frozen. */
typedef struct cv_sr_reference {
    cv_str name; /* An Avro type, a Protobuf import or a JSON Schema $ref. */
    cv_str subject;
    int32_t version;
    const cv_sr_schema *schema;
} cv_sr_reference;

/* When the rules of a schema's data contract are to run. */
enum { CV_SR_WRITE_RULES = 1 << 0, CV_SR_READ_RULES = 1 << 1, CV_SR_MIGRATION_RULES = 1 << 2 };

struct cv_sr_schema { /* Frozen. */
    cv_str type;      /* "AVRO", "PROTOBUF" or "JSON". */
    cv_str text;
    const cv_sr_reference *references; /* Its own. */
    size_t reference_count;
    /* Of a fetched schema: its references and theirs, each name once, after those that it needs. */
    const cv_sr_reference *imports;
    size_t import_count;
    int32_t id, version; /* 0 when not known. */
    cv_str guid;         /* 16 bytes; null when the registry gives none. */
    uint32_t rules;
};

/* The rows of `own` followed by the client's, schema.registry.url among them, in memory that lasts
 * for ever. Call it once, in cv_plugin_entry. The client's rows are not bound to your state. */
CV_API cv_settings cv_sr_settings(cv_settings own);
/* For `validate`: checks what the rows cannot. */
CV_API void cv_sr_validate(cv_task *task);

/* Reads the task's settings, and connects to nothing yet. NULL with a CONFIG error. */
CV_API cv_sr *cv_sr_new(cv_task *task, cv_error *err);
CV_API void cv_sr_free(cv_sr *client);

/* Each of these fetches a schema with all its references. */

#define CV_SR_LATEST (-1)
CV_API cv_status cv_sr_get_version(cv_sr *client, cv_str subject, int32_t version, cv_arena *arena,
                                   cv_sr_schema *schema, cv_error *err);
/* `subject` tells the registry the id's context, and may be null. */
CV_API cv_status cv_sr_get_id(cv_sr *client, int32_t id, cv_str subject, cv_arena *arena,
                              cv_sr_schema *schema, cv_error *err);
CV_API cv_status cv_sr_get_guid(cv_sr *client, cv_str guid, cv_arena *arena, cv_sr_schema *schema,
                                cv_error *err);
/* The newest version that has all of `metadata`, each item being "key=value". */
CV_API cv_status cv_sr_get_tagged(cv_sr *client, cv_str subject, cv_list metadata, cv_arena *arena,
                                  cv_sr_schema *schema, cv_error *err);

enum {
    CV_SR_NORMALIZE = 1 << 0,
    CV_SR_DELETED = 1 << 1, /* A look-up also finds deleted versions. */
};
/* Both send the schema's type, text and references, and set its id, guid and rules; a look-up also
 * sets its version. A reference with version 0 is first treated the same way, under its subject. */
CV_API cv_status cv_sr_register(cv_sr *client, cv_str subject, uint32_t flags, cv_arena *arena,
                                cv_sr_schema *schema, cv_error *err);
CV_API cv_status cv_sr_look_up(cv_sr *client, cv_str subject, uint32_t flags, cv_arena *arena,
                               cv_sr_schema *schema, cv_error *err);

/* The subject that the registry associates with a topic's CV_KEY or CV_VALUE, or null. `cluster`
 * is Kafka's cluster id, and may be null. */
CV_API cv_status cv_sr_associated_subject(cv_sr *client, cv_str cluster, cv_str topic,
                                          uint32_t part, cv_arena *arena, cv_str *subject,
                                          cv_error *err);

/* Reads a GUID's text into its 16 bytes. False when it is malformed. */
CV_API bool cv_sr_read_guid(cv_arena *arena, cv_str text, cv_str *guid);

#endif
