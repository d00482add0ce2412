/* converter_settings.c - the settings that all registry converters have. */
#include "client.h"
#include "converter.h"
#include <stdlib.h>

#define MAX_SCHEMA_FILE (32 << 20)

#define BIND(key, field) CV_BIND(key, struct serde, settings.field)
#define SUBJECTS "io.confluent.kafka.serializers.subject."
#define IDS "io.confluent.kafka.serializers.schema.id."

/* In the order of enum strategy and enum id_place. */
static const char *const strategies[] = {
    SUBJECTS "TopicNameStrategy", SUBJECTS "RecordNameStrategy", SUBJECTS "TopicRecordNameStrategy",
    SUBJECTS "AssociatedNameStrategy", NULL};
static const char *const id_serializers[] = {IDS "PrefixSchemaIdSerializer",
                                             IDS "HeaderSchemaIdSerializer", NULL};
static const char *const id_deserializers[] = {IDS "DualSchemaIdDeserializer",
                                               IDS "PrefixSchemaIdDeserializer",
                                               IDS "ConfigSchemaIdDeserializer", NULL};

/* NOLINTBEGIN(bugprone-macro-parentheses): `side` is a member's name. */
/* clang-format off */
#define SIDE(side)                                                                                 \
    {BIND(#side ".subject.name.strategy", side.strategy), .choices = strategies,                   \
     .fallback = SUBJECTS "AssociatedNameStrategy", .importance = CV_MEDIUM,                       \
     .doc = "How the subject of a " #side "'s schema is named."},                                  \
    {BIND(#side ".schema.id.serializer", side.id_serializer), .choices = id_serializers,           \
     .fallback = IDS "PrefixSchemaIdSerializer",                                                   \
     .doc = "Whether a " #side "'s schema is named before its bytes, or in a header."},            \
    {BIND(#side ".schema.id.deserializer", side.id_deserializer), .choices = id_deserializers,     \
     .fallback = IDS "DualSchemaIdDeserializer",                                                   \
     .doc = "Where a " #side "'s schema is named: in either place, before it, or in the settings."}
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

static const cv_setting common[] = {
    {BIND("auto.register.schemas", auto_register), .fallback = "true", .importance = CV_MEDIUM,
     .doc = "Register the schema of what is written. If false, it must be there already, unless "
            "another setting chooses a schema."},
    {BIND("normalize.schemas", normalize), .fallback = "false",
     .doc = "Have the registry normalize a schema before it registers or looks for it."},
    {BIND("use.latest.version", use_latest), .fallback = "false", .importance = CV_MEDIUM,
     .doc = "Read into the subject's latest schema and, without auto.register.schemas, write "
            "with it."},
    {BIND("use.latest.with.metadata", use_metadata),
     .doc = "As use.latest.version, for the latest schema that has these key=value pairs."},
    {BIND("latest.compatibility.strict", latest_strict), .fallback = "true",
     .doc = "Write with the latest schema only if it can read the data's own."},
    {BIND("latest.cache.ttl.sec", latest_ttl_s), .fallback = "-1",
     .doc = "How often to ask for the latest schema again; -1 for never."},
    {BIND("use.schema.id", use_id), .fallback = "-1",
     .doc = "Without auto.register.schemas, write with the schema that has this id."},
    {BIND("use.schema.guid", use_guid), .doc = "As use.schema.id, by GUID."},
    {BIND("id.compatibility.strict", id_strict), .fallback = "true",
     .doc = "Write with that schema only if it can read the data's own."},
    SIDE(key),
    SIDE(value),
    {BIND("subject.name.strategy.fallback.type", fallback), .fallback = "TOPIC",
     .choices = CV_CHOICES("TOPIC", "RECORD", "TOPIC_RECORD", "NONE"),
     .doc = "How to name a subject when the registry associates none with the topic."},
    {BIND("subject.name.strategy.kafka.cluster.id", cluster),
     .doc = "The Kafka cluster whose topics the registry is asked about."},
    {BIND("ignore.default.for.nullables", options.keep_nulls), .fallback = "true",
     .doc = "Keep an explicit null. If false, it becomes its field's default, as in Java."},
    {BIND("generalized.sum.type.support", options.generalized_sum_types), .fallback = "false",
     .doc = "Mark enums and unions in the way that all three formats understand."},
    {BIND("schemas.cache.config", cache_size), .fallback = "1000", .min = "1",
     .doc = "How many pairs of topic and schema are kept ready."},
    {BIND("rule.executors._default_.disabled", skip_rules), .fallback = "false",
     .doc = "Use schemas that have data contract rules without running those rules."},
    {.name = "context.name.strategy",
     .fallback = "io.confluent.kafka.serializers.context.NullContextNameStrategy",
     .doc = "A Java class that chooses a context.",
     .refused = "End schema.registry.url with /contexts/.NAME instead."},
    {.name = "schema.backup.enabled",
     .type = CV_SETTING_BOOLEAN,
     .fallback = "false",
     .doc = "Wraps each record with its schema.",
     .refused = "Copy the bytes with ByteArrayConverter."},
    {.name = "propagate.schema.tags",
     .type = CV_SETTING_BOOLEAN,
     .fallback = "false",
     .doc = "Copies tags from the previous version.",
     .refused = "Register tagged schemas beforehand."},
    {.name = "validation.rules.execution",
     .fallback = "DISABLED",
     .doc = "Runs the validation rules in a schema.",
     .refused = "Validate the data before it gets here."},
    {.name = "schemas.enable", .doc = "Accepted, and not needed: it belongs to JsonConverter."},
};

static const cv_setting unframed[] = {
    {BIND("schema.content", content), .importance = CV_MEDIUM,
     .doc = "The schema's text, in place of a registry. Records then have no framing."},
    {BIND("schema.file", options.file), .path = true, .importance = CV_MEDIUM,
     .doc = "As schema.content, from a file."},
};

static const cv_setting indexed[] = {
    {BIND("use.message.indexes", use_indexes), .repeats = true,
     .doc = "With ConfigSchemaIdDeserializer, the path to the message in its schema."},
};

cv_settings serde_settings(const cv_serde_format *format) {
    cv_setting rows[CV_COUNT(unframed) + CV_COUNT(common) + CV_COUNT(indexed)];
    cv_setting *end = mempcpy(rows, unframed, format->unframed ? sizeof unframed : 0);
    end = mempcpy(end, common, sizeof common);
    end = mempcpy(end, indexed, format->indexed ? sizeof indexed : 0);
    cv_settings own = sr_join_settings((cv_settings){rows, end - rows, sizeof *rows},
                                       format->plugin.settings, offsetof(struct serde, state));
    cv_settings all = cv_sr_settings(own);
    free((void *)own.rows);
    return all;
}

/* A bound choice is spelt as its table spells it. */
static int choice_of(cv_str name, const char *const *choices) {
    int index = 0;
    while (choices[index + 1] && !cv_str_is(name, choices[index]))
        index++;
    return index;
}

static const struct side *side_of(const struct serde_settings *set, const cv_task *task) {
    return cv_task_part(task) == CV_KEY ? &set->key : &set->value;
}

/* The setting that is at fault, or NULL. */
static const char *read_fixed_frame(const struct serde_settings *set, cv_arena *arena,
                                    struct frame *frame) {
    frame->id = set->use_id;
    if (set->use_id < 0 && set->use_guid.size > 0 &&
        !cv_sr_read_guid(arena, set->use_guid, &frame->guid))
        return "use.schema.guid";
    frame->index_count = set->use_indexes.count;
    frame->indexes = cv_arena_zero(arena, frame->index_count, sizeof *frame->indexes);
    for (size_t i = 0; i < frame->index_count; i++) {
        int64_t index;
        if (!cv_str_to_int64(set->use_indexes.items[i], &index) || index < 0 || index > INT32_MAX)
            return "use.message.indexes";
        frame->indexes[i] = (int32_t)index;
    }
    return NULL;
}

cv_status serde_validate(const void *state, cv_task *task, cv_error *err) {
    const struct serde *self = state;
    const struct serde_settings *set = &self->settings;
    const cv_serde_format *format = cv_task_data(task);
    const char *prefix = cv_task_prefix(task);
    const char *url = cv_config_get(cv_task_config(task), SR_URL);
    bool has_url = cv_str_trim(cv_cstr(url)).size > 0;
    int sources = has_url + (set->content.size > 0) + (set->options.file.size > 0);
    if (sources == 0)
        cv_task_refuse(task, SR_URL,
                       "Missing required configuration \"%s" SR_URL "\": set it to the registry's "
                       "URL%s.",
                       prefix, format->unframed ? ", or give schema.content or schema.file" : "");
    else if (sources > 1)
        cv_task_refuse(task, SR_URL,
                       "Set only one of %s" SR_URL ", %sschema.content and %sschema.file.", prefix,
                       prefix, prefix);
    else if (has_url)
        cv_sr_validate(task);

    struct frame frame = {0};
    const char *malformed = read_fixed_frame(set, cv_task_arena(task), &frame);
    if (malformed)
        cv_task_refuse(task, malformed, "%s%s is malformed.", prefix, malformed);
    else if (choice_of(side_of(set, task)->id_deserializer, id_deserializers) == ID_IN_SETTINGS &&
             frame.id < 0 && !frame.guid.data)
        cv_task_refuse(task, "use.schema.id", "ConfigSchemaIdDeserializer needs %suse.schema.id.",
                       prefix);
    return format->plugin.validate ? format->plugin.validate(self->state, task, err) : CV_OK;
}

static cv_status parse_given(struct serde *self, cv_error *err) {
    cv_str file = self->settings.options.file;
    cv_sr_schema *source = &self->given.source;
    *source = (cv_sr_schema){.type = cv_cstr(self->format->type), .text = self->settings.content};
    if ((!file.data || cv_read_text_file(cv_task_arena(self->task), file.data, MAX_SCHEMA_FILE,
                                         &source->text, err) == CV_OK) &&
        self->format->parse(self->state, cv_task_arena(self->task), &self->given, err) == CV_OK)
        return CV_OK;
    err->status = CV_ERR_CONFIG;
    return file.data ? cv_wrap(err, "%sschema.file \"%s\"", self->prefix, file.data)
                     : cv_wrap(err, "%sschema.content", self->prefix);
}

cv_status serde_configure(struct serde *self, cv_error *err) {
    struct serde_settings *set = &self->settings;
    const struct side *side = side_of(set, self->task);
    bool key = side == &set->key;
    int strategy = choice_of(side->strategy, strategies);
    self->prefix = cv_task_prefix(self->task);
    self->part = key ? "key" : "value";
    self->strategy = strategy <= BY_TOPIC_RECORD ? (enum strategy)strategy : BY_ASSOCIATION;
    self->id_place = choice_of(side->id_deserializer, id_deserializers);
    self->id_to_header = choice_of(side->id_serializer, id_serializers) == 1;
    self->id_header = cv_cstr(key ? "__key_schema_id" : "__value_schema_id");
    read_fixed_frame(set, cv_task_arena(self->task), &self->fixed_frame);
    if (set->options.file.size == 0)
        set->options.file = cv_cstr(NULL);
    set->options.framed = !set->options.file.data && set->content.size == 0;

    if (self->format->start && self->format->start(self->state, self->task, &set->options, err))
        return err->status;
    if (set->options.framed) {
        self->client = cv_sr_new(self->task, err);
        return self->client ? CV_OK : err->status;
    }
    self->id_place = ID_IN_SETTINGS;
    self->id_to_header = false;
    return parse_given(self, err);
}
