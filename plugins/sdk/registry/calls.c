/* calls.c - the registry's calls, and the schemas in its answers. */
#include "client.h"
#include <ctype.h>
#include <stdlib.h>

#define GUID_SIZE 16
#define BY_GUID "/schemas/guids/"
#define MAX_IMPORTS 10000
#define MAX_IMPORT_DEPTH 100

bool cv_sr_read_guid(cv_arena *arena, cv_str text, cv_str *guid) {
    unsigned char *bytes = cv_arena_zero(arena, GUID_SIZE, 1);
    size_t digits = 0;
    for (size_t i = 0; i < text.size; i++) {
        int c = tolower((unsigned char)text.data[i]);
        if (c == '-')
            continue;
        if (!isxdigit(c) || digits / 2 == GUID_SIZE)
            return false;
        bytes[digits / 2] = bytes[digits / 2] << 4 | (c <= '9' ? c - '0' : c - 'a' + 10);
        digits++;
    }
    if (digits / 2 == GUID_SIZE)
        *guid = cv_str_of(bytes, GUID_SIZE);
    return digits / 2 == GUID_SIZE;
}

static int32_t number_in(const json_t *object, const char *name) {
    return (int32_t)json_integer_value(json_object_get(object, name));
}

static uint32_t rules_in(json_t *rule_set) {
    uint32_t found = 0;
    const char *phase;
    json_t *rules, *rule;
    size_t i;
    json_object_foreach(rule_set, phase, rules) {
        json_array_foreach(rules, i, rule) {
            cv_str mode = sr_json_text(rule, "mode");
            if (json_is_true(json_object_get(rule, "disabled")))
                continue;
            if (strcmp(phase, "migrationRules") == 0)
                found |= CV_SR_MIGRATION_RULES;
            else
                found |= (cv_str_is(mode, "READ") ? 0 : CV_SR_WRITE_RULES) |
                         (cv_str_is(mode, "WRITE") ? 0 : CV_SR_READ_RULES);
        }
    }
    return found;
}

/* Takes what identifies a schema, where the answer has it. */
static void read_identity(const json_t *answer, cv_arena *arena, cv_sr_schema *schema) {
    if (number_in(answer, "id"))
        schema->id = number_in(answer, "id");
    if (number_in(answer, "version"))
        schema->version = number_in(answer, "version");
    cv_sr_read_guid(arena, sr_json_text(answer, "guid"), &schema->guid);
    schema->rules |= rules_in(json_object_get(answer, "ruleSet"));
}

static cv_status unexpected(const char *member, cv_error *err) {
    return cv_fail(err, CV_ERR_FATAL, "the schema registry's answer has no \"%s\"", member);
}

/* Fetching. */

struct fetch {
    cv_sr *client;
    cv_arena *arena;
    cv_cache *by_name; /* Each reference's schema, from the moment it is asked for. */
    size_t asked;
    cv_buffer imports; /* Of cv_sr_reference. */
    int depth;
    bool by_guid;
};

static cv_status fetch_schema(struct fetch *fetch, cv_str path, cv_str subject,
                              cv_sr_schema *schema, cv_error *err);

static cv_str version_path(cv_arena *arena, cv_str subject, int32_t version) {
    const char *escaped = cv_http_escape(arena, subject).data;
    if (version == CV_SR_LATEST)
        return cv_str_format(arena, "/subjects/%s/versions/latest", escaped);
    return cv_str_format(arena, "/subjects/%s/versions/%d?deleted=true", escaped, version);
}

/* A subject such as ":.sales:orders" is in a context, which its references share. */
static cv_str in_context_of(cv_arena *arena, cv_str parent, cv_str subject) {
    if (!parent.data || !cv_str_starts_with(parent, ":.") || cv_str_starts_with(subject, ":."))
        return subject;
    const char *end = memchr(parent.data + 1, ':', parent.size - 1);
    return end ? cv_str_concat(arena, cv_str_of(parent.data, end + 1 - parent.data), subject)
               : subject;
}

static cv_status fetch_reference(struct fetch *fetch, cv_str parent, cv_sr_reference *reference,
                                 cv_error *err) {
    if (!reference->name.data || !reference->subject.data)
        return unexpected("name or subject of a reference", err);
    reference->schema = cv_cache_get(fetch->by_name, reference->name);
    if (reference->schema)
        return CV_OK;
    if (fetch->asked++ == MAX_IMPORTS || fetch->depth == MAX_IMPORT_DEPTH)
        return cv_fail(err, CV_ERR_DATA, "a schema may have %d references, %d levels deep",
                       MAX_IMPORTS, MAX_IMPORT_DEPTH);
    cv_sr_schema *schema = cv_arena_zero(fetch->arena, 1, sizeof *schema);
    cv_cache_put(fetch->by_name, reference->name, schema);
    reference->schema = schema;

    cv_str subject = in_context_of(fetch->arena, parent, reference->subject);
    cv_str path = version_path(fetch->arena, subject, reference->version);
    fetch->depth++;
    cv_status status = fetch_schema(fetch, path, subject, schema, err);
    fetch->depth--;
    cv_buffer_add(&fetch->imports, cv_str_of(reference, sizeof *reference));
    if (status != CV_OK && fetch->depth == 0)
        cv_wrap(err, "its reference \"%.*s\"", CV_STR_ARG(reference->name));
    return status;
}

/* Any bytes that start with 1 look like a GUID, and a registry without GUIDs answers with a plain
 * 404, as the proxy of one that is down does. So ask again once the registry is seen to be up. */
static cv_status ask_again(struct fetch *fetch, const struct sr_call *call, json_t **answer,
                           cv_error *err) {
    struct sr_call probe = {.path = cv_cstr("/schemas/types")};
    if (sr_call(fetch->client, &probe, fetch->arena, answer, err) != CV_OK ||
        sr_call(fetch->client, call, fetch->arena, answer, err) != CV_OK)
        return err->status;
    return *answer ? CV_OK : cv_fail(err, CV_ERR_DATA, "the schema registry does not have it");
}

static cv_status fetch_schema(struct fetch *fetch, cv_str path, cv_str subject,
                              cv_sr_schema *schema, cv_error *err) {
    json_t *answer;
    struct sr_call call = {path, .optional = fetch->by_guid && fetch->depth == 0};
    if (sr_call(fetch->client, &call, fetch->arena, &answer, err) != CV_OK ||
        (!answer && ask_again(fetch, &call, &answer, err) != CV_OK))
        return err->status;
    const json_t *listed = json_object_get(answer, "references");
    cv_sr_reference *references =
        cv_arena_zero(fetch->arena, json_array_size(listed), sizeof *references);
    *schema = (cv_sr_schema){sr_json_text(answer, "schemaType"), sr_json_text(answer, "schema"),
                             references, .reference_count = json_array_size(listed)};
    if (!schema->text.data)
        return unexpected("schema", err);
    if (!schema->type.data)
        schema->type = cv_cstr("AVRO");
    read_identity(answer, fetch->arena, schema);
    if (sr_json_text(answer, "subject").data)
        subject = sr_json_text(answer, "subject");
    for (size_t i = 0; i < schema->reference_count; i++) {
        const json_t *entry = json_array_get(listed, i);
        references[i].name = sr_json_text(entry, "name");
        references[i].subject = sr_json_text(entry, "subject");
        references[i].version = number_in(entry, "version");
        if (fetch_reference(fetch, subject, &references[i], err) != CV_OK)
            return err->status;
    }
    return CV_OK;
}

static cv_status get(cv_sr *client, cv_str path, cv_str subject, cv_arena *arena,
                     cv_sr_schema *schema, cv_error *err) {
    struct fetch fetch = {client, arena, .by_name = cv_cache_new(MAX_IMPORTS, NULL)};
    fetch.by_guid = cv_str_starts_with(path, BY_GUID);
    cv_status status = fetch_schema(&fetch, path, subject, schema, err);
    cv_sr_reference *imports = cv_arena_alloc(arena, fetch.imports.size);
    memcpy(imports, cv_buffer_str(&fetch.imports).data, fetch.imports.size);
    schema->imports = imports;
    schema->import_count = fetch.imports.size / sizeof *imports;
    cv_buffer_free(&fetch.imports);
    cv_cache_free(fetch.by_name);
    return status;
}

cv_status cv_sr_get_version(cv_sr *client, cv_str subject, int32_t version, cv_arena *arena,
                            cv_sr_schema *schema, cv_error *err) {
    if (get(client, version_path(arena, subject, version), subject, arena, schema, err) != CV_OK)
        return cv_wrap(err, "could not get the schema of subject \"%.*s\"", CV_STR_ARG(subject));
    return CV_OK;
}

cv_status cv_sr_get_id(cv_sr *client, int32_t id, cv_str subject, cv_arena *arena,
                       cv_sr_schema *schema, cv_error *err) {
    cv_str path = cv_str_format(arena, "/schemas/ids/%d?fetchMaxId=false&subject=%s", id,
                                cv_http_escape(arena, subject).data);
    if (get(client, path, subject, arena, schema, err) != CV_OK)
        return cv_wrap(err, "could not get the schema with id %d", id);
    schema->id = id;
    schema->version = 0; /* Some registries give one, but from any of the schema's subjects. */
    return CV_OK;
}

cv_status cv_sr_get_guid(cv_sr *client, cv_str guid, cv_arena *arena, cv_sr_schema *schema,
                         cv_error *err) {
    cv_str text = cv_cstr("");
    for (size_t i = 0; i < guid.size; i++)
        text =
            cv_str_format(arena, "%s%s%02x", text.data, i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "",
                          (unsigned char)guid.data[i]);
    cv_str path = cv_str_concat(arena, cv_cstr(BY_GUID), text);
    if (get(client, path, cv_cstr(NULL), arena, schema, err) != CV_OK)
        return cv_wrap(err, "could not get the schema with GUID %s", text.data);
    schema->guid = cv_str_copy(arena, guid);
    schema->version = 0;
    return CV_OK;
}

cv_status cv_sr_get_tagged(cv_sr *client, cv_str subject, cv_list metadata, cv_arena *arena,
                           cv_sr_schema *schema, cv_error *err) {
    cv_str path = cv_str_format(arena, "/subjects/%s/metadata?deleted=true",
                                cv_http_escape(arena, subject).data);
    for (size_t i = 0; i < metadata.count; i++) {
        cv_str value = metadata.items[i], key;
        cv_str_split(&value, '=', &key);
        path = cv_str_format(arena, "%s&key=%s&value=%s", path.data,
                             cv_http_escape(arena, cv_str_trim(key)).data,
                             cv_http_escape(arena, cv_str_trim(value)).data);
    }
    if (get(client, path, subject, arena, schema, err) != CV_OK)
        return cv_wrap(err, "could not get a schema with that metadata from subject \"%.*s\"",
                       CV_STR_ARG(subject));
    return CV_OK;
}

/* Posting. */

struct post {
    cv_sr *client;
    cv_arena *arena;
    uint32_t flags;
};

static cv_status post_schema(const struct post *post, cv_str subject, bool registering,
                             cv_sr_schema *schema, cv_error *err);

static cv_status list_references(const struct post *post, const cv_sr_schema *schema,
                                 bool registering, json_t *list, cv_error *err) {
    for (size_t i = 0; i < schema->reference_count; i++) {
        cv_sr_reference reference = schema->references[i];
        if (reference.version == 0) {
            cv_sr_schema target = *reference.schema;
            target.type = schema->type;
            if ((registering && post_schema(post, reference.subject, true, &target, err)) ||
                post_schema(post, reference.subject, false, &target, err))
                return cv_wrap(err, "its reference \"%.*s\"", CV_STR_ARG(reference.name));
            reference.version = target.version;
        }
        json_array_append_new(list,
                              json_pack("{ss%ss%si}", "name", reference.name.data,
                                        reference.name.size, "subject", reference.subject.data,
                                        reference.subject.size, "version", reference.version));
    }
    return CV_OK;
}

static cv_status write_body(const struct post *post, const cv_sr_schema *schema, bool registering,
                            cv_str *text, cv_error *err) {
    json_t *body = json_pack("{ss%ss%}", "schema", schema->text.data, schema->text.size,
                             "schemaType", schema->type.data, schema->type.size);
    if (!body)
        return cv_fail(err, CV_ERR_DATA, "the schema's text is not UTF-8");
    json_t *references = json_array();
    cv_status status = list_references(post, schema, registering, references, err);
    if (schema->reference_count > 0)
        json_object_set(body, "references", references);
    char *dumped = json_dumps(body, JSON_COMPACT);
    *text = cv_str_copy(post->arena, cv_cstr(dumped));
    free(dumped);
    json_decref(references);
    json_decref(body);
    return status;
}

static cv_status post_schema(const struct post *post, cv_str subject, bool registering,
                             cv_sr_schema *schema, cv_error *err) {
    const char *escaped = cv_http_escape(post->arena, subject).data;
    const char *normalize = post->flags & CV_SR_NORMALIZE ? "true" : "false";
    const char *deleted = post->flags & CV_SR_DELETED ? "true" : "false";
    struct sr_call call = {
        .path = registering ? cv_str_format(post->arena, "/subjects/%s/versions?normalize=%s",
                                            escaped, normalize)
                            : cv_str_format(post->arena, "/subjects/%s?normalize=%s&deleted=%s",
                                            escaped, normalize, deleted)};
    json_t *answer;
    if (write_body(post, schema, registering, &call.body, err) != CV_OK ||
        sr_call(post->client, &call, post->arena, &answer, err) != CV_OK)
        return err->status;
    if (!json_is_integer(json_object_get(answer, "id")))
        return unexpected("id", err);
    read_identity(answer, post->arena, schema);
    return CV_OK;
}

cv_status cv_sr_register(cv_sr *client, cv_str subject, uint32_t flags, cv_arena *arena,
                         cv_sr_schema *schema, cv_error *err) {
    if (post_schema(&(struct post){client, arena, flags}, subject, true, schema, err) != CV_OK)
        return cv_wrap(err, "could not register the schema under subject \"%.*s\"",
                       CV_STR_ARG(subject));
    return CV_OK;
}

cv_status cv_sr_look_up(cv_sr *client, cv_str subject, uint32_t flags, cv_arena *arena,
                        cv_sr_schema *schema, cv_error *err) {
    if (post_schema(&(struct post){client, arena, flags}, subject, false, schema, err) != CV_OK)
        return cv_wrap(err, "could not find the schema under subject \"%.*s\"",
                       CV_STR_ARG(subject));
    return CV_OK;
}

cv_status cv_sr_associated_subject(cv_sr *client, cv_str cluster, cv_str topic, uint32_t part,
                                   cv_arena *arena, cv_str *subject, cv_error *err) {
    struct sr_call call = {
        .path = cv_str_format(arena,
                              "/associations/resources/%s/%s?resourceType=topic&associationType=%s",
                              cluster.size ? cv_http_escape(arena, cluster).data : "-",
                              cv_http_escape(arena, topic).data, part == CV_KEY ? "key" : "value"),
        .optional = true};
    json_t *answer;
    if (sr_call(client, &call, arena, &answer, err) != CV_OK)
        return cv_wrap(err, "could not ask for the subject of topic \"%.*s\"", CV_STR_ARG(topic));
    if (json_array_size(answer) > 1)
        return cv_fail(err, CV_ERR_CONFIG, "the registry associates several subjects with \"%.*s\"",
                       CV_STR_ARG(topic));
    *subject = sr_json_text(json_array_get(answer, 0), "subject");
    return CV_OK;
}
