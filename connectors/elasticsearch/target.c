/* target.c - the index or data stream of a topic: its name, and its creation. */
#include "connectors/elasticsearch/sink.h"

#include <stdlib.h>
#include <sys/param.h>

#define LONGEST_NAME 255
#define LONGEST_NAMESPACE 100
#define TOPIC_MARK "${topic}"

/* The server's own rules. A name that broke them could also be read as a pattern, as date
 * arithmetic or as another endpoint. */
bool is_valid_name(cv_str name) {
    for (size_t i = 0; i < name.size; i++) {
        unsigned char c = name.data[i];
        if (c <= ' ' || (c >= 'A' && c <= 'Z') || strchr("\\/*?\"<>|,#:", c))
            return false;
    }
    return name.size > 0 && name.size <= LONGEST_NAME && !strchr("_-+", name.data[0]) &&
           !cv_str_is(name, ".") && !cv_str_is(name, "..") && cv_str_is_utf8(name);
}

bool resource_parse(cv_str entry, cv_str *topic, cv_str *name) {
    cv_str_split(&entry, ':', topic);
    *topic = cv_str_trim(*topic);
    *name = cv_str_trim(entry);
    return topic->size > 0 && is_valid_name(*name);
}

static cv_str lower_case(cv_arena *arena, cv_str text) {
    char *copy = cv_arena_alloc(arena, text.size);
    for (size_t i = 0; i < text.size; i++)
        copy[i] = text.data[i] >= 'A' && text.data[i] <= 'Z' ? text.data[i] | 0x20 : text.data[i];
    return cv_str_of(copy, text.size);
}

static cv_str index_name(cv_arena *arena, cv_str topic) {
    cv_str name = lower_case(arena, cv_str_of(topic.data, MIN(topic.size, LONGEST_NAME)));
    if (cv_str_starts_with(name, "-") || cv_str_starts_with(name, "_"))
        name = cv_str_of(name.data + 1, name.size - 1);
    return cv_str_is(name, ".") ? cv_cstr("dot") : cv_str_is(name, "..") ? cv_cstr("dotdot") : name;
}

static cv_str stream_name(const struct settings *set, cv_arena *arena, cv_str topic) {
    cv_str space = cv_cstr("");
    const char *rest = set->stream_namespace.data;
    for (const char *mark; (mark = strstr(rest, TOPIC_MARK)); rest = mark + strlen(TOPIC_MARK))
        space = cv_str_format(arena, "%s%.*s%.*s", space.data, (int)(mark - rest), rest,
                              CV_STR_ARG(topic));
    space = cv_str_concat(arena, space, cv_cstr(rest));
    return lower_case(arena,
                      cv_str_format(arena, "%s-%s-%.*s", set->stream_type.data,
                                    set->stream_dataset.data, LONGEST_NAMESPACE, space.data));
}

static cv_status choose_name(struct sink *self, cv_str topic, cv_str *name, cv_error *err) {
    const struct settings *set = &self->set;
    for (size_t i = 0; i < set->resources.count; i++) {
        cv_str mapped;
        if (resource_parse(set->resources.items[i], &mapped, name) && cv_str_equal(mapped, topic))
            return CV_OK;
    }
    if (set->resources.count > 0) {
        cv_fail(err, CV_ERR_CONFIG, "topic %.*s has no resource", CV_STR_ARG(topic));
        return cv_hint(err, "Add it to " RESOURCE_MAPPING ".");
    }
    cv_arena_reset(self->scratch);
    *name = writes_streams(set) ? stream_name(set, self->scratch, topic)
                                : index_name(self->scratch, topic);
    if (is_valid_name(*name))
        return CV_OK;
    cv_fail(err, CV_ERR_DATA, "\"%.*s\" is not a valid name of an index", CV_STR_ARG(*name));
    return cv_hint(err, "Rename the topic with RegexRouter: a name cannot start with _, - or +, or "
                        "hold a space or any of \\/*?\"<>|,#:");
}

static bool lists(cv_list topics, cv_str topic) {
    for (size_t i = 0; i < topics.count; i++)
        if (cv_str_equal(topics.items[i], topic))
            return true;
    return false;
}

cv_status target_find(struct sink *self, cv_str topic, struct target **found, cv_error *err) {
    const struct settings *set = &self->set;
    *found = cv_cache_get(self->targets, topic);
    if (*found)
        return CV_OK;
    cv_str name = {0};
    cv_status status = choose_name(self, topic, &name, err);
    if (status != CV_OK)
        return status;
    struct target *target = *found = cv_alloc(1, sizeof *target);
    target->name = cv_strdup(name);
    cv_buffer_add_cstr(&target->label, "{\"_index\":");
    cv_json_write_string(&target->label, name);
    target->ignores_key = set->ignore_key || lists(set->ignore_key_topics, topic) ||
                          (set->automatic_ids && set->method == METHOD_INSERT);
    target->ignores_schema = set->ignore_schema || lists(set->ignore_schema_topics, topic);
    target->mapped = target->ignores_schema;
    cv_cache_put(self->targets, topic, target);
    return CV_OK;
}

void target_free(void *entry) {
    struct target *target = entry;
    free(target->name);
    cv_buffer_free(&target->label);
    free(target);
}

/* Calls the path that has the target's name between `before` and `after`. */
static cv_status call(struct sink *self, const struct target *target, const char *method,
                      const char *before, const char *after, cv_str body, struct answer *answer,
                      cv_error *err) {
    cv_str name = cv_http_escape(self->scratch, cv_cstr(target->name));
    char *path = cv_format("%s/%s%s", before, name.data, after);
    cv_status status = server_call(self, method, path, body, answer, err);
    free(path);
    return status;
}

static cv_status create(struct sink *self, const struct target *target, cv_error *err) {
    struct answer answer;
    if (call(self, target, "HEAD", "", "", cv_cstr(NULL), &answer, err) != CV_OK)
        return err->status;
    if (answer.status != 404)
        return answer.status == 200 ? CV_OK : server_fault(answer.status, answer.body, err);
    if (self->set.resources.count > 0) {
        cv_fail(err, CV_ERR_CONFIG, "it does not exist");
        return cv_hint(err, "Create it, or correct " RESOURCE_MAPPING ".");
    }
    bool stream = writes_streams(&self->set);
    if (call(self, target, "PUT", stream ? "/_data_stream" : "", "", cv_cstr(""), &answer, err) !=
        CV_OK)
        return err->status;
    if (answer.status == 200 ||
        cv_str_is(error_part(answer.body, "type"), "resource_already_exists_exception"))
        return CV_OK;
    server_fault(answer.status, answer.body, err);
    if (stream)
        cv_hint(err, "A data stream needs an index template that matches its name.");
    return err->status;
}

/* An alias answers for each of its indices. */
static cv_status has_mapping(struct sink *self, const struct target *target, bool *has,
                             cv_error *err) {
    struct answer answer;
    if (call(self, target, "GET", "", "/_mapping", cv_cstr(NULL), &answer, err) != CV_OK)
        return err->status;
    if (answer.status != 200)
        return server_fault(answer.status, answer.body, err);
    for (size_t i = 0; answer.body.type == CV_MAP && i < answer.body.size; i++)
        *has = *has || member_of(answer.body.as.items[2 * i + 1], "mappings").size > 0;
    return CV_OK;
}

static cv_status put_mapping(struct sink *self, const struct target *target,
                             const cv_schema *schema, cv_error *err) {
    struct answer answer;
    self->document.size = 0;
    if (mapping_write(&self->set, schema, &self->document, err) != CV_OK ||
        call(self, target, "PUT", "", "/_mapping", cv_buffer_str(&self->document), &answer, err) !=
            CV_OK)
        return err->status;
    if (answer.status == 200)
        return CV_OK;
    server_fault(answer.status, answer.body, err);
    if (!writes_streams(&self->set))
        return cv_hint(err, "Create the mapping yourself, or set schema.ignore=true.");
    cv_log(self->task, CV_LOG_WARN, "Data stream %s keeps its own mapping: %s", target->name,
           err->message);
    return CV_OK;
}

/* A data stream always has a mapping, from its template. The schema's is added to that. */
static cv_status map(struct sink *self, const struct target *target, const cv_schema *schema,
                     cv_error *err) {
    bool stream = writes_streams(&self->set), has = false;
    if (!stream && has_mapping(self, target, &has, err) != CV_OK)
        return err->status;
    if (!has && !stream && !schema) {
        cv_fail(err, CV_ERR_CONFIG, "it has no mapping, and the records have no schema");
        return cv_hint(err, "Set schema.ignore=true to let the server guess the types, create the "
                            "mapping yourself, or add a schema with the ApplySchema transform.");
    }
    return has || !schema || schema->type != CV_STRUCT ? CV_OK
                                                       : put_mapping(self, target, schema, err);
}

cv_status target_prepare(struct sink *self, struct target *target, const cv_datum *value,
                         cv_error *err) {
    cv_status status = target->exists ? CV_OK : create(self, target, err);
    target->exists = status == CV_OK;
    if (status == CV_OK && !target->mapped && value->value.type != CV_NULL) {
        status = map(self, target, value->schema, err);
        target->mapped = status == CV_OK;
    }
    return status == CV_OK ? CV_OK : cv_wrap(err, "Could not prepare index %s", target->name);
}
