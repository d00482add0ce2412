/* pipeline.c - finds and starts the plugins of a pipeline. */
#include "pipeline.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static void log_line(cv_task *task, int level, const char *text) { fprintf(stderr, "%s\n", text); }

static const struct cvh_services services = {.log = log_line};

static const cv_plugin *find_plugin(const cv_registry *registry, uint32_t kind, const char *name) {
    for (size_t i = 0; name && i < registry->count; i++) {
        const cv_plugin *plugin = registry->plugins[i];
        bool named = strcmp(plugin->name, name) == 0;
        for (const char *const *alias = plugin->aliases; alias && *alias; alias++)
            named = named || strcmp(*alias, name) == 0;
        if (named && plugin->abi.kind == kind)
            return plugin;
    }
    return NULL;
}

static const char *join(struct pipeline *self, const char *first, const char *second) {
    return cv_str_format(self->arena, "%s%s", first, second).data;
}

static const char *setting(struct pipeline *self, const char *name, const char *suffix) {
    return cv_config_get(self->config, join(self, name, suffix));
}

static cv_status start(struct pipeline *self, const char *name, uint32_t kind, uint32_t part,
                       cv_task **task, cv_error *err) {
    const char *class = setting(self, name, kind == CV_KIND_converter ? "" : ".type");
    const cv_plugin *plugin = find_plugin(self->registry, kind, class);
    if (!plugin || (part && !(((const cv_converter *)plugin)->parts & part)))
        return cv_fail(err, CV_ERR_CONFIG, "no plugin that is built can be %s: %s", name,
                       class ? class : "its class is not set");
    struct cvh_place place = {.services = &services,
                              .connector = "probe",
                              .prefix = join(self, name, "."),
                              .part = part,
                              .sink = self->sink,
                              .trusted = true};
    cv_config *config = cv_config_subset(self->config, place.prefix);
    if (part) /* Hints then name the settings as a user writes them, without the side. */
        place.prefix = strchr(place.prefix, '.') + 1;
    *task = cvh_task_new(plugin, config, &place);
    cv_config_free(config);
    return cvh_task_start(*task, err);
}

static struct stage *add_stage(struct pipeline *self, struct stage stage) {
    self->stages = cv_realloc(self->stages, self->count + 1, sizeof stage);
    self->stages[self->count] = stage;
    return &self->stages[self->count++];
}

static cv_status add_converter(struct pipeline *self, bool input, uint32_t part, cv_error *err) {
    const char *name = join(self, input ? "input." : "output.",
                            part == CV_KEY     ? "key.converter"
                            : part == CV_VALUE ? "value.converter"
                                               : "header.converter");
    if (!setting(self, name, ""))
        return CV_OK;
    struct stage *stage = add_stage(
        self, (struct stage){.action = input ? STAGE_DECODE : STAGE_ENCODE, .name = name});
    return start(self, name, CV_KIND_converter, part, &stage->task, err);
}

static cv_status add_transform(struct pipeline *self, cv_str alias, cv_error *err) {
    const char *name = cv_str_format(self->arena, "transforms.%.*s", CV_STR_ARG(alias)).data;
    const char *predicate = setting(self, name, ".predicate");
    const char *negate = setting(self, name, ".negate");
    struct stage *stage = add_stage(self, (struct stage){.action = STAGE_TRANSFORM, .name = name});
    stage->negate = negate && strcasecmp(negate, "true") == 0;
    cv_status status = start(self, name, CV_KIND_transform, 0, &stage->task, err);
    if (status != CV_OK || !predicate)
        return status;
    return start(self, join(self, "predicates.", predicate), CV_KIND_predicate, 0,
                 &stage->predicate, err);
}

cv_status pipeline_open(struct pipeline *self, const cv_registry *registry, const cv_config *config,
                        bool sink, cv_error *err) {
    static const uint32_t decoded[] = {CV_KEY, CV_VALUE, CV_HEADER};
    /* Headers go first, since a key or value converter may add one with its own bytes. */
    static const uint32_t encoded[] = {CV_HEADER, CV_KEY, CV_VALUE};
    *self = (struct pipeline){
        .registry = registry, .config = config, .sink = sink, .arena = cv_arena_new()};

    cv_status status = CV_OK;
    for (size_t i = 0; status == CV_OK && i < CV_COUNT(decoded); i++)
        status = add_converter(self, true, decoded[i], err);
    cv_str rest = cv_cstr(cv_config_get(config, "transforms")), alias;
    while (status == CV_OK && cv_str_split(&rest, ',', &alias))
        if (cv_str_trim(alias).size > 0)
            status = add_transform(self, cv_str_trim(alias), err);
    for (size_t i = 0; status == CV_OK && i < CV_COUNT(encoded); i++)
        status = add_converter(self, false, encoded[i], err);
    return status;
}

void pipeline_close(struct pipeline *self) {
    for (size_t i = 0; i < self->count; i++) {
        cvh_task_free(self->stages[i].task);
        cvh_task_free(self->stages[i].predicate);
    }
    free(self->stages);
    cv_arena_free(self->arena);
    *self = (struct pipeline){0};
}

cv_status stage_run(const struct stage *stage, cv_batch *batch, cv_error *err) {
    if (stage->action == STAGE_TRANSFORM)
        return cvh_transform(stage->task, stage->predicate, stage->negate, batch, err);
    return stage->action == STAGE_DECODE ? cvh_decode(stage->task, batch, err)
                                         : cvh_encode(stage->task, batch, err);
}
