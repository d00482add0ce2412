/* planner.c - which schema and subject a record gets: all the talk with the registry. */
#include "converter.h"

/* Adds a remedy to an error that a record is blamed for, if it has none. */
#define ADVISE(err, ...)                                                                           \
    ((err)->status == CV_ERR_DATA && !*(err)->hint ? cv_hint(err, __VA_ARGS__) : (err)->status)

/* The strategy for a topic, with its subject if the registry names one. */
static cv_status choose_strategy(struct serde *self, const struct plan *plan,
                                 enum strategy *strategy, cv_str *subject, cv_error *err) {
    *strategy = self->strategy;
    *subject = cv_cstr(NULL);
    if (*strategy != BY_ASSOCIATION)
        return CV_OK;
    char *known = cv_cache_get(self->associations, plan->topic);
    if (!known) {
        if (cv_sr_associated_subject(self->client, self->settings.cluster, plan->topic,
                                     cv_task_part(self->task), plan->arena, subject, err) != CV_OK)
            return err->status = err->status == CV_ERR_DATA ? CV_ERR_FATAL : err->status;
        known = cv_format("%.*s", CV_STR_ARG(*subject));
        cv_cache_put(self->associations, plan->topic, known);
    }
    if (*known)
        *subject = cv_str_copy(plan->arena, cv_cstr(known));
    else
        *strategy = self->settings.fallback;
    return CV_OK;
}

/* `schema` is NULL while it is unknown; a strategy that needs it then gives a null subject. */
static cv_status name_subject(struct serde *self, const struct plan *plan,
                              const cv_serde_schema *schema, cv_str *subject, cv_error *err) {
    enum strategy strategy;
    if (choose_strategy(self, plan, &strategy, subject, err) != CV_OK)
        return err->status;
    if (strategy == BY_NOTHING) {
        cv_fail(err, CV_ERR_CONFIG, "the registry associates no subject with topic \"%s\"",
                plan->topic.data);
        return cv_hint(err, "Add one, or change %ssubject.name.strategy.fallback.type.",
                       self->prefix);
    }
    if (strategy == BY_TOPIC)
        *subject = cv_str_format(plan->arena, "%s-%s", plan->topic.data, self->part);
    if (strategy == BY_TOPIC || strategy == BY_ASSOCIATION || !schema)
        return CV_OK;
    if (schema->name.size == 0) {
        cv_fail(err, CV_ERR_DATA,
                "the subject is named after the record, but this schema is not "
                "that of a named, required record");
        return cv_hint(err, "Change %s%s.subject.name.strategy.", self->prefix, self->part);
    }
    *subject = strategy == BY_RECORD ? schema->name
                                     : cv_str_format(plan->arena, "%s-%.*s", plan->topic.data,
                                                     CV_STR_ARG(schema->name));
    return CV_OK;
}

/* A rule may encrypt a field, so a record that skips it would leak. */
static cv_status refuse_rules(const struct serde *self, const cv_serde_schema *schema,
                              uint32_t rules, cv_error *err) {
    if (!(schema->source.rules & rules) || self->settings.skip_rules)
        return CV_OK;
    cv_fail(err, CV_ERR_CONFIG, "the schema with id %d has a ruleSet, which Culvert cannot run",
            schema->source.id);
    return cv_hint(err,
                   "If the rules may be skipped, set %srule.executors._default_.disabled=true.",
                   self->prefix);
}

static cv_status parse(struct serde *self, cv_arena *arena, cv_serde_schema *schema,
                       cv_error *err) {
    const cv_sr_schema *source = &schema->source;
    if (!cv_str_is(source->type, self->format->type)) {
        cv_fail(err, CV_ERR_DATA, "the schema with id %d is %.*s, not %s", source->id,
                CV_STR_ARG(source->type), self->format->type);
        return cv_hint(err, "Use the converter for that format.");
    }
    if (self->format->parse(self->state, arena, schema, err) != CV_OK)
        return cv_wrap(err, "the schema with id %d", source->id);
    return CV_OK;
}

static cv_status fetch_framed(struct serde *self, const struct frame *frame, cv_str subject,
                              cv_arena *arena, cv_serde_schema *schema, cv_error *err) {
    cv_status status =
        frame->guid.data
            ? cv_sr_get_guid(self->client, frame->guid, arena, &schema->source, err)
            : cv_sr_get_id(self->client, frame->id, subject, arena, &schema->source, err);
    if (status == CV_OK)
        return parse(self, arena, schema, err);
    /* No record can avoid a schema that the settings name. */
    if (status == CV_ERR_DATA && frame == &self->fixed_frame) {
        err->status = CV_ERR_CONFIG;
        return cv_hint(err, "Check %suse.schema.%s.", self->prefix,
                       frame->guid.data ? "guid" : "id");
    }
    return ADVISE(err, "Check that %sschema.registry.url is the registry that the producer uses.",
                  self->prefix);
}

static bool wants_latest(const struct serde *self) {
    return self->settings.use_latest || self->settings.use_metadata.count > 0;
}

static cv_status fetch_latest(struct serde *self, cv_str subject, cv_arena *arena,
                              cv_serde_schema *schema, cv_error *err) {
    cv_list metadata = self->settings.use_metadata;
    cv_status status =
        metadata.count > 0
            ? cv_sr_get_tagged(self->client, subject, metadata, arena, &schema->source, err)
            : cv_sr_get_version(self->client, subject, CV_SR_LATEST, arena, &schema->source, err);
    if (status != CV_OK)
        return ADVISE(err, "Register a schema under that subject first.");
    return parse(self, arena, schema, err);
}

/* Writing. */

static cv_status check_strictly(struct serde *self, const char *setting,
                                const cv_serde_schema *target, const cv_serde_schema *generated,
                                cv_arena *arena, cv_error *err) {
    if (self->format->check(self->state, target, generated, arena, err) == CV_OK)
        return CV_OK;
    cv_wrap(err, "the schema with id %d is incompatible with the record's", target->source.id);
    return cv_hint(err, "Make the two agree, or set %s%s=false to skip this check.", self->prefix,
                   setting);
}

/* Fetches the schema that the settings ask for in place of the generated one. */
static cv_status fetch_target(struct serde *self, cv_str subject, const cv_serde_schema *generated,
                              cv_arena *arena, cv_serde_schema *target, cv_error *err) {
    const struct serde_settings *set = &self->settings;
    if (self->fixed_frame.id >= 0 || self->fixed_frame.guid.data) {
        cv_status status = fetch_framed(self, &self->fixed_frame, subject, arena, target, err);
        if (status != CV_OK || !set->id_strict)
            return status;
        return check_strictly(self, "id.compatibility.strict", target, generated, arena, err);
    }
    cv_status status = fetch_latest(self, subject, arena, target, err);
    if (status != CV_OK || !set->latest_strict || set->use_metadata.count > 0)
        return status;
    return check_strictly(self, "latest.compatibility.strict", target, generated, arena, err);
}

static cv_status identify(struct serde *self, cv_str subject, cv_arena *arena, cv_sr_schema *source,
                          cv_error *err) {
    uint32_t flags = self->settings.normalize ? CV_SR_NORMALIZE : 0;
    if (self->settings.auto_register) {
        if (cv_sr_register(self->client, subject, flags, arena, source, err) != CV_OK)
            return ADVISE(err, "Change the record's schema, or the subject's compatibility level.");
    } else if (cv_sr_look_up(self->client, subject, flags, arena, source, err) != CV_OK) {
        return ADVISE(err,
                      "Register this very schema, or set %suse.latest.version=true or "
                      "%sauto.register.schemas=true.",
                      self->prefix, self->prefix);
    }
    return CV_OK;
}

static cv_status write_frame(const struct serde *self, const cv_serde_schema *target,
                             struct plan *plan, cv_error *err) {
    const cv_sr_schema *source = &target->source;
    if (self->id_to_header && !source->guid.data) {
        cv_fail(err, CV_ERR_CONFIG, "the registry gives no GUIDs, which an id header needs");
        return cv_hint(err, "Remove %s%s.schema.id.serializer.", self->prefix, self->part);
    }
    bool by_guid = self->id_to_header || (source->id == 0 && source->guid.data);
    plan->frame = frame_write(plan->arena, target, by_guid, self->format->indexed);
    return CV_OK;
}

cv_status plan_writing(struct serde *self, const cv_schema *schema, struct plan *plan,
                       cv_error *err) {
    const cv_serde_format *format = self->format;
    cv_arena *arena = plan->arena;
    cv_serde_schema *generated = cv_arena_zero(arena, 2, sizeof *generated);
    cv_serde_schema *target = generated + 1;
    cv_schema_hold(arena, schema);
    if (!self->client) {
        *target = self->given;
        return format->plan_write(self->state, schema, NULL, target, arena, &plan->format_plan,
                                  err);
    }
    cv_str subject;
    if (format->generate(self->state, schema, arena, generated, err) != CV_OK ||
        name_subject(self, plan, generated, &subject, err) != CV_OK)
        return err->status;
    generated->source.type = cv_cstr(format->type);

    bool chosen = self->fixed_frame.id >= 0 || self->fixed_frame.guid.data || wants_latest(self);
    if (self->settings.auto_register || !chosen)
        target = generated;
    else if (fetch_target(self, subject, generated, arena, target, err) != CV_OK)
        return err->status;
    /* Planned first, so that a schema which cannot be written is not registered. */
    if (format->plan_write(self->state, schema, generated, target, arena, &plan->format_plan,
                           err) ||
        (target == generated && identify(self, subject, arena, &target->source, err)) ||
        refuse_rules(self, target, CV_SR_WRITE_RULES, err))
        return err->status;
    return write_frame(self, target, plan, err);
}

/* Reading. */

static cv_status fetch_writer(struct serde *self, struct plan *plan, cv_serde_schema *writer,
                              cv_str *subject, cv_error *err) {
    struct frame own;
    size_t size;
    const struct frame *frame = self->id_place == ID_IN_SETTINGS ? &self->fixed_frame : &own;
    if (frame == &own &&
        frame_read(plan->key, self->format->indexed, plan->arena, &own, &size, err))
        return err->status;
    writer->indexes = frame->indexes;
    writer->index_count = frame->index_count;
    if (name_subject(self, plan, NULL, subject, err) != CV_OK ||
        fetch_framed(self, frame, *subject, plan->arena, writer, err) != CV_OK ||
        name_subject(self, plan, writer, subject, err) != CV_OK)
        return err->status;
    /* Sinks see the schema's version, which only its subject knows. */
    if (cv_sr_look_up(self->client, *subject, CV_SR_DELETED, plan->arena, &writer->source, err))
        return ADVISE(err,
                      "Set %s%s.subject.name.strategy as the producer does. For a copied or "
                      "renamed topic, register its schemas under that subject too.",
                      self->prefix, self->part);
    return refuse_rules(self, writer, CV_SR_READ_RULES, err);
}

cv_status plan_reading(struct serde *self, struct plan *plan, cv_error *err) {
    cv_arena *arena = plan->arena;
    cv_serde_schema *writer = cv_arena_zero(arena, 2, sizeof *writer), *reader = writer;
    cv_str subject = {0};
    if (!self->client)
        *writer = self->given;
    else if (fetch_writer(self, plan, writer, &subject, err) != CV_OK)
        return err->status;
    if (self->client && wants_latest(self)) {
        reader = writer + 1;
        if (fetch_latest(self, subject, arena, reader, err) != CV_OK)
            return err->status;
        if (reader->source.id == writer->source.id)
            reader = writer;
        else if (refuse_rules(self, reader, CV_SR_READ_RULES | CV_SR_MIGRATION_RULES, err))
            return err->status;
    }
    return self->format->plan_read(self->state, writer, reader, arena, &plan->format_plan, err);
}
