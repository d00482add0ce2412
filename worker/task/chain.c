/* chain.c - starts a task's stages, and runs them over batches. */
#include "worker/task/chain.h"

#include "worker/task/outage.h"
#include "worker/task/tap.h"

/* The orders in which Java converts, which decide whom a doubly bad record is blamed on. */
static const uint32_t decoding_order[] = {CV_KEY, CV_VALUE, CV_HEADER};
static const uint32_t encoding_order[] = {CV_HEADER, CV_KEY, CV_VALUE};

static cv_status start_choice(struct chain *chain, const struct choice *choice, uint32_t part,
                              cv_task **instance, cv_error *err) {
    *instance =
        unit_instance_new(chain->unit, choice->plugin, choice->config, choice->prefix, part);
    (*instance)->place.trusted |= choice->from_worker;
    if (cvh_task_start(*instance, err) == CV_OK)
        return CV_OK;
    return cv_wrap(err, "Could not start %s (%s%s)", cvh_plugin_class(choice->plugin),
                   choice->setting, choice->from_worker ? ", from the worker's file" : "");
}

static cv_status start_converter(struct chain *chain, struct stage *stage, enum action action,
                                 const struct choice *choice, uint32_t part, cv_error *err) {
    *stage = (struct stage){.action = action, .choice = *choice, .part = part};
    return start_choice(chain, choice, part, &stage->instance, err);
}

static cv_status start_converters(struct chain *chain, cv_error *err) {
    const struct connector_config *config = chain->unit->config;
    bool sink = unit_is_sink(chain->unit);
    for (size_t i = 0; i < CV_COUNT(decoding_order); i++) {
        uint32_t part = (sink ? decoding_order : encoding_order)[i];
        const struct choice *choice = part == CV_KEY     ? &config->key_converter
                                      : part == CV_VALUE ? &config->value_converter
                                                         : &config->header_converter;
        if (start_converter(chain, sink ? &chain->decoders[i] : &chain->encoders[i],
                            sink ? ACTION_DECODE : ACTION_ENCODE, choice, part, err) != CV_OK)
            return err->status;
    }
    return CV_OK;
}

cv_status chain_open(struct chain *chain, struct unit *unit, cv_error *err) {
    const struct connector_config *config = unit->config;
    *chain = (struct chain){.unit = unit, .arena = cv_arena_new()};
    chain->transform_count = config->step_count;
    chain->transforms = cv_arena_zero(chain->arena, config->step_count, sizeof *chain->transforms);
    cv_status status = start_converters(chain, err);
    for (size_t i = 0; i < config->step_count && status == CV_OK; i++) {
        const struct step *step = &config->steps[i];
        struct stage *stage = &chain->transforms[i];
        *stage = (struct stage){
            .action = ACTION_TRANSFORM, .choice = step->transform, .negate = step->negate};
        status = start_choice(chain, &step->transform, 0, &stage->instance, err);
        if (status == CV_OK && step->predicate.plugin)
            status = start_choice(chain, &step->predicate, 0, &stage->predicate, err);
    }
    chain->partitioner = (struct stage){.action = ACTION_PRODUCE, .choice = config->partitioner};
    if (status == CV_OK && config->partitioner.plugin)
        status = start_choice(chain, &config->partitioner, 0, &chain->partitioner.instance, err);
    return status;
}

static void stop_stages(struct stage *stages, size_t count) {
    for (size_t i = 0; i < count; i++) {
        cvh_task_free(stages[i].instance);
        cvh_task_free(stages[i].predicate);
        stages[i] = (struct stage){0};
    }
}

void chain_close(struct chain *chain) {
    stop_stages(chain->decoders, CV_COUNT(chain->decoders));
    stop_stages(chain->transforms, chain->transform_count);
    stop_stages(chain->encoders, CV_COUNT(chain->encoders));
    stop_stages(&chain->partitioner, 1);
    cv_arena_free(chain->arena);
}

cv_status chain_add_decoders(struct chain *chain, const cv_config *config, const char *prefix,
                             cv_error *err) {
    stop_stages(chain->decoders, CV_COUNT(chain->decoders));
    for (size_t i = 0; i < CV_COUNT(decoding_order); i++) {
        struct choice choice;
        if (converter_choose(&chain->unit->link->site, config, prefix, decoding_order[i],
                             chain->arena, &choice, err) != CV_OK ||
            start_converter(chain, &chain->decoders[i], ACTION_DECODE, &choice, decoding_order[i],
                            err) != CV_OK)
            return err->status;
    }
    return CV_OK;
}

void chain_blame(struct chain *chain, cv_batch *batch, const struct stage *stage) {
    if (batch->rejected == 0)
        return;
    batch->rejected = 0;
    if (!chain->blame)
        chain->blame = cv_arena_zero(batch->arena, batch->record_count, sizeof(struct stage *));
    for (size_t i = 0; i < batch->record_count; i++) {
        cv_record *record = batch->records[i];
        if (i > chain->end) {
            record->fate = CVH_DROPPED;
        } else if (record->fate == CVH_REJECTED && !chain->blame[i]) {
            chain->blame[i] = stage;
            if (record->verdict == CVH_BY_TOLERANCE
                    ? chain->unit->config->tolerance == TOLERATE_NONE
                    : record->verdict == CVH_STOP)
                chain->end = i;
        }
    }
    cvh_batch_select_live(batch);
}

static cv_status call(const struct stage *stage, cv_batch *batch, cv_error *err) {
    if (stage->action == ACTION_TRANSFORM)
        return cvh_transform(stage->instance, stage->predicate, stage->negate, batch, err);
    return (stage->action == ACTION_DECODE ? cvh_decode : cvh_encode)(stage->instance, batch, err);
}

static cv_status run_stage(struct chain *chain, const struct stage *stage, cv_batch *batch,
                           cv_error *err) {
    struct outage outage = {.unit = chain->unit};
    cv_status status;
    do {
        status = call(stage, batch, err);
        if (status != CV_OK) {
            err->status = status;
            cv_wrap(err, "%s (%s)", stage->choice.plugin->name, stage->choice.setting);
        }
    } while (outage_goes_on(&outage, status, err));
    chain_blame(chain, batch, stage);
    if (chain->tapping && status == CV_OK)
        tap_note(chain->tapping, stage);
    return status;
}

static cv_status run_stages(struct chain *chain, const struct stage *stages, size_t count,
                            cv_batch *batch, cv_error *err) {
    cv_status status = CV_OK;
    for (size_t i = 0; i < count && stages[i].instance && status == CV_OK; i++)
        status = run_stage(chain, &stages[i], batch, err);
    return status;
}

cv_status chain_run(struct chain *chain, cv_batch *batch, cv_error *err) {
    static const struct stage polling = {.action = ACTION_POLL};
    chain->blame = NULL;
    chain->end = batch->record_count;
    if (batch->record_count == 0)
        return CV_OK;
    unit_tally(chain->unit, TALLY_READ, batch->record_count);
    chain_blame(chain, batch, &polling);
    chain->tapping = chain->unit->tapped ? tap_begin(chain, batch) : NULL;
    cv_status status = run_stages(chain, chain->decoders, CV_COUNT(chain->decoders), batch, err);
    if (status == CV_OK)
        status = run_stages(chain, chain->transforms, chain->transform_count, batch, err);
    if (status == CV_OK)
        status = run_stages(chain, chain->encoders, CV_COUNT(chain->encoders), batch, err);
    tap_end(chain->tapping, status == CV_OK);
    return status;
}
