/* renamer.c - checks and applies a replacement. */
#include "renamer.h"

static void regex_free(void *regex) { cv_regex_free(regex); }

/* A replacement is only read after a match, so try it with an alternative that always matches. */
static cv_status check_replacement(struct step *step, const struct renamer *renamer,
                                   cv_error *err) {
    cv_regex *always =
        cv_regex_new(cv_str_concat(step->arena, cv_cstr("|"), renamer->pattern), err);
    if (!always)
        return err->status;
    cv_status status =
        cv_regex_replace_first(always, cv_cstr(""), renamer->replacement, step_text(step), err);
    cv_regex_free(always);
    return status;
}

cv_status renamer_prepare(struct step *step, struct renamer *renamer, const char *pattern,
                          const char *replacement, cv_error *err) {
    renamer->setting = pattern;
    renamer->regex = cv_regex_new(renamer->pattern, err);
    if (!renamer->regex)
        return step_blame(step, pattern, err);
    cv_arena_defer(step->arena, regex_free, renamer->regex);
    return check_replacement(step, renamer, err) == CV_OK ? CV_OK
                                                          : step_blame(step, replacement, err);
}

cv_status renamer_apply(struct step *step, const struct renamer *renamer, cv_str name,
                        cv_str *renamed, cv_error *err) {
    bool matches;
    if (cv_regex_matches(renamer->regex, name, &matches, err) != CV_OK ||
        (matches && cv_regex_replace_first(renamer->regex, name, renamer->replacement,
                                           step_text(step), err) != CV_OK))
        return cv_wrap(err, "could not apply %s%s to topic \"%.*s\"", cv_task_prefix(step->task),
                       renamer->setting, CV_STR_ARG(name));
    *renamed = matches ? cv_str_copy(step->plan_arena, cv_buffer_str(&step->text)) : (cv_str){0};
    return CV_OK;
}

const cv_str *renamer_route(struct step *step, const struct renamer *renamer, cv_str name,
                            cv_error *err) {
    cv_str *routed = cv_cache_get(step->text_plans, name), renamed = {0};
    if (routed || renamer_apply(step, renamer, name, &renamed, err) != CV_OK)
        return routed;
    routed = cv_arena_alloc(step->plan_arena, sizeof *routed);
    *routed = renamed.data ? renamed : cv_str_copy(step->plan_arena, name);
    step_keep_plan(step, name, routed);
    return routed;
}
