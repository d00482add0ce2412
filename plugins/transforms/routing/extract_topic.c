/* extract_topic.c - ExtractTopic: names a record's topic after its key, value, field or header. */
#include "plugins/transforms/path.h"

#include <culvert/text.h>

enum { FORMAT_PLAIN, FORMAT_JSON_PATH };

struct extract_topic {
    struct step step;
    cv_str field, template;
    int32_t format, most_topics;
    bool skip;
    struct path path;
    cv_cache *topics; /* The names that a source has been given so far. */
    int32_t topic_count;
};

static const cv_setting settings[] = {
    {CV_BIND("field", struct extract_topic, field), .fallback = "", .importance = CV_MEDIUM,
     .doc = "The field or header that holds the name. Without it, the whole key or value does."},
    {CV_BIND("field.format", struct extract_topic, format), .fallback = "PLAIN",
     .choices = CV_CHOICES("PLAIN", "JSON_PATH"), .importance = CV_MEDIUM,
     .doc = "With JSON_PATH, field is a path of names such as `$.a.b` or `$[\"a\"][\"b\"]`."},
    {CV_BIND("skip.missing.or.null", struct extract_topic, skip), .fallback = "false",
     .doc =
         "Leave the topic as it is when the name is absent or null. Otherwise that is an error."},
    {CV_BIND("topic.format", struct extract_topic, template), .fallback = "${value}",
     .importance = CV_MEDIUM,
     .doc = "The new name, in which ${value} is what was found and ${topic} the old name. Not in "
            "Java."},
    {CV_BIND("topics.max", struct extract_topic, most_topics), .fallback = "10000", .min = "1",
     .doc = "A source task fails rather than write to more topics than this. Not in Java."},
    STEP_SYNTAX_SETTING,
};

/* Takes one of .name, ["name"] and ['name']. `at` is in a text that ends with a NUL. */
static bool take_name(const char **at, bool first, cv_str *name) {
    const char *start = *at;
    if (start[0] == '[' && (start[1] == '"' || start[1] == '\'')) {
        *name = cv_str_of(start + 2, strcspn(start + 2, start[1] == '"' ? "\"\\" : "'\\"));
        const char *end = name->data + name->size;
        bool closed = end[0] == start[1] && end[1] == ']';
        *at = closed ? end + 2 : end;
        return closed;
    }
    if (*start != '.' && !first)
        return false;
    start += *start == '.';
    *name = cv_str_of(start, strcspn(start, ".[]*()"));
    *at = start + name->size;
    return name->size > 0;
}

static cv_status parse_json_path(struct extract_topic *self, cv_error *err) {
    cv_str *names = cv_arena_zero(self->step.arena, PATH_MAX_NAMES, sizeof *names);
    const char *at = self->field.data + (self->field.data[0] == '$');
    size_t count = 0;
    bool valid = true;
    for (; valid && *at; count++)
        valid = count < PATH_MAX_NAMES && take_name(&at, at == self->field.data, &names[count]);
    self->path = (struct path){self->field, "field", names, count};
    if (valid && count > 0)
        return CV_OK;
    step_refuse(&self->step, "field", err, "\"%s\" is not a path of field names", self->field.data);
    return cv_hint(err, "Write $.a.b or $[\"a\"][\"b\"]. Indexes, wildcards and filters are not "
                        "supported.");
}

static cv_status prepare_names(struct extract_topic *self, cv_error *err) {
    if (!strstr(self->template.data, "${value}"))
        return step_refuse(&self->step, "topic.format", err, "it must contain ${value}");
    if (!cv_task_is_sink(self->step.task))
        self->topics = step_table_new(self->step.arena);
    return CV_OK;
}

static cv_status prepare(void *state, cv_error *err) {
    struct extract_topic *self = state;
    if (prepare_names(self, err) != CV_OK)
        return err->status;
    if (self->field.size == 0)
        return CV_OK;
    return self->format == FORMAT_JSON_PATH
               ? parse_json_path(self, err)
               : path_parse(&self->step, "field", self->field, &self->path, err);
}

static cv_status prepare_header(void *state, cv_error *err) {
    struct extract_topic *self = state;
    if (self->field.size == 0)
        return step_refuse(&self->step, "field", err, "it must name a header");
    if (self->format == FORMAT_JSON_PATH)
        return step_refuse(&self->step, "field.format", err, "a header's name is not a path");
    return prepare_names(self, err);
}

static cv_str fill_template(struct extract_topic *self, cv_str topic, cv_value found) {
    cv_buffer *name = step_text(&self->step);
    for (const char *at = self->template.data; *at;) {
        if (*at == '$' && strncmp(at, "${topic}", strlen("${topic}")) == 0) {
            cv_buffer_add(name, topic);
            at += strlen("${topic}");
        } else if (*at == '$' && strncmp(at, "${value}", strlen("${value}")) == 0) {
            cv_write_literal(name, NULL, found);
            at += strlen("${value}");
        } else {
            cv_buffer_add_byte(name, *at++);
        }
    }
    return cv_buffer_str(name);
}

static cv_status explain(const struct extract_topic *self, cv_error *err) {
    return cv_wrap(err, "could not name the topic after %sfield=%s",
                   cv_task_prefix(self->step.task), self->field.data);
}

/* A bad name is one record's fault. Too many are the settings' fault, and nothing is skipped. */
static const cv_str *admit_topic(struct extract_topic *self, cv_str name, cv_error *err) {
    if (!cv_topic_is_valid(name)) {
        cv_fail(err, CV_ERR_DATA, "the result is not a valid topic name");
        cv_hint(err, "A name has 1 to 249 letters, digits, dots, hyphens and underscores. "
                     "culvert.transforms.Select can replace other characters first.");
        return NULL;
    }
    if (self->topic_count++ == self->most_topics) {
        cv_fail(err, CV_ERR_CONFIG, "it has named more than %d topics", self->most_topics);
        cv_hint(err, "Choose a field with fewer values, or raise %stopics.max.",
                cv_task_prefix(self->step.task));
        return NULL;
    }
    cv_str *kept = cv_arena_alloc(self->step.arena, sizeof *kept);
    *kept = cv_str_copy(self->step.arena, name);
    cv_cache_put(self->topics, name, kept);
    return kept;
}

static cv_status name_topic(struct extract_topic *self, cv_record *record, cv_value found,
                            cv_error *err) {
    if (found.type == CV_NULL && self->skip)
        return CV_OK;
    if (found.type == CV_BYTES && found.logical == CV_PLAIN && cv_str_is_utf8(cv_value_str(found)))
        found.type = CV_STRING;
    if (found.type == CV_NULL) {
        cv_fail(err, CV_ERR_DATA, "it is absent or null");
        cv_hint(err, "Set %sskip.missing.or.null=true to leave such records where they are.",
                cv_task_prefix(self->step.task));
        return explain(self, err);
    }
    if (found.type >= CV_BYTES && found.logical == CV_PLAIN) {
        cv_fail(err, CV_ERR_DATA, "it is %s, not text", cv_describe_type(found.type, CV_PLAIN));
        return explain(self, err);
    }
    cv_str name = fill_template(self, cv_record_topic(record), found);
    if (!self->topics) { /* For a sink it names a table or an index, which have other rules. */
        cv_record_set_topic(record, cv_value_str(step_take_text(&self->step)));
        return CV_OK;
    }
    const cv_str *topic = cv_cache_get(self->topics, name);
    if (!topic)
        topic = admit_topic(self, name, err);
    if (!topic)
        return explain(self, err);
    cv_record_set_topic(record, *topic);
    return CV_OK;
}

static const void *compile(void *state, const cv_schema *schema, cv_error *err) {
    static const struct route absent;
    struct extract_topic *self = state;
    const struct route *route = routes_compile(&self->step, &self->path, 1, schema, err);
    return !route && self->skip && schema->type == CV_STRUCT ? &absent : route;
}

static cv_status change(void *state, cv_record *record, const cv_datum *datum, cv_error *err) {
    struct extract_topic *self = state;
    cv_value found = datum->value;
    if (self->path.count == 0 || found.type == CV_NULL)
        return name_topic(self, record, found, err);
    if (found.type != CV_MAP && datum->schema) {
        const struct route *route = step_plan(&self->step, datum->schema, compile, err);
        if (!route)
            return err->status;
        found = route->count > 0 ? route_read(route, found).value : cv_null();
    } else if (path_read_map(&self->step, &self->path, datum->value, &found, err) != CV_OK) {
        return err->status;
    }
    return name_topic(self, record, found, err);
}

static cv_status change_by_header(void *state, cv_record *record, const cv_datum *datum,
                                  cv_error *err) {
    struct extract_topic *self = state;
    size_t count;
    const cv_header *headers = cv_record_headers(record, &count);
    while (count > 0 && !cv_str_equal(headers[count - 1].name, self->field))
        count--;
    return name_topic(self, record, count > 0 ? headers[count - 1].datum.value : cv_null(), err);
}

#define OURS "culvert.transforms.ExtractTopic"
#define THEIRS "io.confluent.connect.transforms.ExtractTopic"

STEP_PLUGIN(extract_topic_key, extract_topic, true, settings, prepare, change, .name = OURS "$Key",
            .version = CV_VERSION, .aliases = CV_ALIASES(THEIRS "$Key"));
STEP_PLUGIN(extract_topic_value, extract_topic, false, settings, prepare, change,
            .name = OURS "$Value", .version = CV_VERSION,
            .aliases = CV_ALIASES(THEIRS "$Value", THEIRS, OURS));
STEP_PLUGIN(extract_topic_header, extract_topic, false, settings, prepare_header, change_by_header,
            .name = OURS "$Header", .version = CV_VERSION, .aliases = CV_ALIASES(THEIRS "$Header"));
