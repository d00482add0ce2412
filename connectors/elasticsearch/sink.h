/* sink.h - the Elasticsearch sink's state, and what its parts offer one another.
 *
 * Each `put` writes its records in bulk requests, one after another, and returns when the server
 * has judged them all. So nothing is buffered between calls, and there is nothing to flush. */
#ifndef CONNECTORS_ELASTICSEARCH_SINK_H
#define CONNECTORS_ELASTICSEARCH_SINK_H

#include <culvert/http.h>
#include <culvert/json.h>
#include <culvert/plugin.h>

#define TLS_PREFIX "elastic.https."
#define RESOURCE_MAPPING "topic.to.external.resource.mapping"
#define STREAM_TIME "@timestamp"

enum { METHOD_INSERT, METHOD_UPSERT };
enum { NULLS_FAIL, NULLS_IGNORE, NULLS_DELETE };
enum { MALFORMED_FAIL, MALFORMED_WARN, MALFORMED_IGNORE };
enum { USE_DISABLED, USE_INDEX, USE_ALIAS_INDEX, USE_DATASTREAM, USE_ALIAS_DATASTREAM };

struct settings {
    cv_list urls;
    cv_str user, password;
    int32_t connect_timeout_ms, read_timeout_ms, max_retries, backoff_ms;
    cv_str proxy_host, proxy_user, proxy_password;
    int32_t proxy_port;

    bool ignore_key, ignore_schema, compact_maps, drop_invalid, automatic_ids;
    cv_list ignore_key_topics, ignore_schema_topics;
    int32_t method, on_null, on_malformed;
    cv_str version_header;

    cv_str stream_type, stream_dataset, stream_namespace;
    cv_list time_fields;
    int32_t resource_usage;
    cv_list resources;

    int32_t batch_size;
    int64_t bulk_bytes;
};

struct node {
    cv_str url;     /* May hold a password. */
    cv_str address; /* Safe to show. */
};

/* Where the records of one topic go. */
struct target {
    char *name;
    cv_buffer label; /* The start of an action's object: {"_index":"name" */
    bool ignores_key, ignores_schema;
    bool exists, mapped; /* As far as is known. */
};

/* What a version conflict says about a record. */
enum conflict {
    CONFLICT_WRITTEN,   /* This record, or one that the user's version ranks higher, is there. */
    CONFLICT_BY_OFFSET, /* The same, if the stored version can be an offset of its partition. */
    CONFLICT_TAKEN,     /* A data stream has a document with its key already. */
    CONFLICT_RACE,      /* Another writer got in between. */
};

/* One record in the bulk request. Its ranges are in the request's body. */
struct action {
    cv_record *record;
    const struct target *target;
    size_t start, end;
    size_t key_start, key_end; /* Empty unless the id comes from the key. */
    enum conflict conflict;
    bool deletes;
};

struct sink {
    struct settings set; /* First, since the table binds it. */
    cv_task *task;

    cv_http *http;
    struct node *nodes;
    size_t current_node;
    cv_str authorization;
    cv_arena *scratch; /* Lasts until the next request. */
    int32_t failures;  /* Of puts in a row. */
    bool pushed_back;  /* This put has met a 429. */

    cv_cache *targets; /* By topic. */
    bool targets_stale;
    bool merges_topics; /* Records of several topics may have been given one name. */

    cv_json *plain, *adapted; /* Without and with regard to the mapping of a schema. */
    cv_buffer document;

    cv_buffer body, actions;
    bool halted;           /* The server has refused a record that is to stop the task. */
    cv_position known_end; /* Of the partition that was last asked about in this put. */
};

static inline bool writes_streams(const struct settings *set) {
    return set->resource_usage >= USE_DATASTREAM || set->stream_dataset.size > 0;
}

/* sink.c */
cv_status sink_start(void *state, cv_task *task, cv_error *err);
cv_status sink_put(void *state, cv_task *task, cv_batch *batch, cv_error *err);
void sink_stop(void *state, cv_task *task);

/* server.c */

/* Valid until the next request. The body is null unless it is JSON. */
struct answer {
    int32_t status;
    cv_value body;
};

cv_status node_parse(cv_arena *arena, cv_str url, struct node *node, cv_error *err);
cv_status server_open(struct sink *self, cv_error *err);
/* Fails if the server is unavailable or refuses the login. Any other answer is yours to judge. */
cv_status server_call(struct sink *self, const char *method, const char *path, cv_str body,
                      struct answer *answer, cv_error *err);
/* Describes the "error" of a reply or of an item, as RETRY if it may pass by itself, and otherwise
 * as CONFIG. */
cv_status server_fault(int32_t status, cv_value reply, cv_error *err);
/* A member of an object; null when either is absent. */
cv_value member_of(cv_value object, const char *name);
/* The "type" or the "reason" of a reply's "error". */
cv_str error_part(cv_value reply, const char *name);

/* target.c */

bool is_valid_name(cv_str name);
/* Splits an entry of RESOURCE_MAPPING. */
bool resource_parse(cv_str entry, cv_str *topic, cv_str *name);
void target_free(void *target);
/* A DATA error is the record's; any other, the task's. */
cv_status target_find(struct sink *self, cv_str topic, struct target **target, cv_error *err);
/* Creates the index, and the mapping that `value` needs, unless they are there. */
cv_status target_prepare(struct sink *self, struct target *target, const cv_datum *value,
                         cv_error *err);

/* mapping.c */

/* Appends the mapping of a struct's schema. */
cv_status mapping_write(const struct settings *set, const cv_schema *schema, cv_buffer *out,
                        cv_error *err);

/* action.c */

/* Adds a record to the bulk request, or else fails with DATA and adds nothing. */
cv_status action_add(struct sink *self, const struct target *target, cv_record *record,
                     cv_error *err);

/* bulk.c */

/* Sends the request and empties it. Each record is then done or refused; or there is an error. */
cv_status bulk_send(struct sink *self, cv_error *err);
/* Deals with a document that cannot be indexed. Returns whether the task goes on. */
bool refuse_malformed(struct sink *self, cv_record *record, cv_error *err);

#endif
