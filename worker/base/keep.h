/* keep.h - has an arena release a value. Both calls accept NULL, and return what they are given. */
#ifndef WORKER_BASE_KEEP_H
#define WORKER_BASE_KEEP_H

#include <culvert/config.h>
#include <jansson.h>

static inline void release_kept_json(void *json) { json_decref(json); }
static inline void release_kept_config(void *config) { cv_config_free(config); }

static inline json_t *keep_json(cv_arena *arena, json_t *json) {
    cv_arena_defer(arena, release_kept_json, json);
    return json;
}

static inline cv_config *keep_config(cv_arena *arena, cv_config *config) {
    cv_arena_defer(arena, release_kept_config, config);
    return config;
}

#endif
