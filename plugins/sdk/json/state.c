/* state.c - the life of a cv_json. */
#include "state.h"

#include "plan.h"
#include "shapes.h"
#include "simd.h"

#include <stdlib.h>

#define MAX_PLANS 1000

cv_json *cv_json_new(uint32_t flags) {
    cv_json *json = cv_alloc(1, sizeof *json);
    json->flags = flags;
    json->plans = cv_cache_new(MAX_PLANS, json_plan_free);
    return json;
}

void cv_json_free(cv_json *json) {
    if (!json)
        return;
    simd_tokenizer_free(json->tokenizer);
    free(json->padded);
    cv_buffer_free(&json->stack);
    json_shapes_free(json->shapes);
    cv_cache_free(json->plans);
    free(json);
}
