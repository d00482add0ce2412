/* expand.c - gathers the types in a document into a tree of guesses, and reads it by that tree. */
#include "expand.h"

struct guess {
    cv_type type; /* CV_NULL while only nulls were seen. */
    cv_str name;
    struct guess *first, *next; /* A struct's members, or an array's one element. */
    size_t count;               /* Of the members that the schema has. */
    ptrdiff_t place;            /* Among those; -1 when it is left out. */
};

struct expansion {
    const struct expander *expander;
    cv_arena *arena;
};

static cv_type type_of(cv_value value) {
    if (value.type == CV_INT64 && value.as.integer == (int32_t)value.as.integer)
        return CV_INT32;
    return value.type == CV_MAP ? CV_STRUCT : value.type;
}

/* Members mostly come in the order of the last object, so the search starts after `previous`. */
static struct guess *member_of(cv_arena *arena, struct guess *parent, struct guess *previous,
                               cv_str name, bool may_have_it) {
    struct guess **link = previous ? &previous->next : &parent->first;
    if (may_have_it && !(*link && cv_str_equal((*link)->name, name)))
        link = &parent->first;
    while (*link && !cv_str_equal((*link)->name, name))
        link = &(*link)->next;
    if (!*link) {
        *link = cv_arena_zero(arena, 1, sizeof **link);
        (*link)->name = name;
    }
    return *link;
}

/* False when the value disagrees with those before it. */
static bool absorb(cv_arena *arena, struct guess *guess, cv_value value) {
    bool was_seen = guess->type != CV_NULL;
    if (value.type == CV_NULL)
        return true;
    if (value.logical != CV_PLAIN || (was_seen && guess->type != type_of(value)))
        return false;
    guess->type = type_of(value);
    struct guess *member = NULL;
    for (size_t i = 0; value.type >= CV_ARRAY && i < value.size; i++) {
        if (value.type == CV_MAP)
            member = member_of(arena, guess, member, cv_value_str(value.as.items[2 * i]), was_seen);
        else
            member = member_of(arena, guess, NULL, cv_cstr(""), false);
        if (!absorb(arena, member, value.as.items[value.type == CV_MAP ? 2 * i + 1 : i]))
            return false;
    }
    return true;
}

enum verdict { KEPT, LEFT_OUT, UNTYPED };

/* Settles what the schema has, and appends a text that stands for it. */
static enum verdict settle(const struct expansion *job, struct guess *guess, cv_buffer *print) {
    if ((guess->type == CV_NULL && !job->expander->keeps_nulls) ||
        (guess->type == CV_ARRAY && !guess->first && !job->expander->keeps_empty_arrays))
        return LEFT_OUT;
    cv_buffer_add_byte(print, '{');
    cv_buffer_add(print, cv_str_of(&guess->name.size, sizeof guess->name.size));
    cv_buffer_add(print, guess->name);
    cv_buffer_add_byte(print, (char)guess->type);
    for (struct guess *member = guess->first; member; member = member->next) {
        enum verdict verdict = settle(job, member, print);
        if (verdict == UNTYPED || (verdict == LEFT_OUT && guess->type == CV_ARRAY))
            return UNTYPED;
        member->place = verdict == KEPT ? (ptrdiff_t)guess->count++ : -1;
    }
    cv_buffer_add_byte(print, '}');
    return KEPT;
}

static const cv_schema *draft_of(const struct expansion *job, const struct guess *guess,
                                 cv_str name) {
    if (guess->type < CV_ARRAY)
        return cv_schema_optional(guess->type == CV_NULL ? CV_BYTES : guess->type);
    cv_schema *draft = cv_arena_alloc(job->arena, sizeof *draft);
    *draft = (cv_schema){.type = guess->type, .optional = true};
    if (guess->type == CV_ARRAY) {
        draft->values =
            !guess->first
                ? cv_schema_optional(CV_STRING)
                : draft_of(job, guess->first, guess->first->type == CV_STRUCT ? name : (cv_str){0});
        return draft;
    }
    draft->name = name;
    draft->fields = cv_arena_zero(job->arena, guess->count, sizeof *draft->fields);
    for (const struct guess *member = guess->first; member; member = member->next) {
        cv_str field = cv_adjust_name(job->arena, member->name, job->expander->field_names, false);
        cv_str path = cv_str_format(job->arena, "%.*s%s%.*s", CV_STR_ARG(name),
                                    name.size ? "." : "", CV_STR_ARG(field));
        if (member->place >= 0)
            add_field(draft, field, draft_of(job, member, path));
    }
    return draft;
}

static cv_value value_of(cv_arena *arena, struct guess *guess, cv_value value) {
    if (value.type < CV_ARRAY) {
        value.type = type_of(value);
        return value;
    }
    size_t count = value.type == CV_MAP ? guess->count : value.size;
    cv_value *items = cv_arena_zero(arena, count, sizeof *items);
    struct guess *member = NULL;
    for (size_t i = 0; i < value.size; i++) {
        if (value.type == CV_ARRAY) {
            items[i] = value_of(arena, guess->first, value.as.items[i]);
            continue;
        }
        member = member_of(arena, guess, member, cv_value_str(value.as.items[2 * i]), true);
        if (member->place >= 0)
            items[member->place] = value_of(arena, member, value.as.items[2 * i + 1]);
    }
    return cv_container(guess->type, items, count);
}

cv_status expand(struct step *step, struct expander *expander, cv_str name, cv_datum *datum,
                 cv_error *err) {
    struct expansion job = {expander, step->batch_arena};
    struct guess root = {.name = cv_cstr("")};
    cv_value document;
    if (cv_json_read(expander->json, NULL, cv_value_str(datum->value), job.arena, &document, err))
        return cv_fail(err, CV_ERR_DATA, "it is not JSON");
    if (document.type < CV_ARRAY)
        return cv_fail(err, CV_ERR_DATA, "it is not an object or an array");
    cv_buffer *print = step_text(step);
    cv_buffer_add_byte(print, '\0');
    if (!absorb(job.arena, &root, document) || settle(&job, &root, print) != KEPT)
        return cv_fail(err, CV_ERR_DATA,
                       "it has an array whose items have no one type, or a number beyond 64 bits");
    const cv_schema *schema = cv_cache_get(step->text_plans, cv_buffer_str(print));
    if (!schema && !(schema = keep_schema(step, step->text_plans, cv_buffer_str(print),
                                          draft_of(&job, &root, name), err)))
        return cv_fail(err, CV_ERR_DATA, "it has an empty name, or two that become one");
    *datum = (cv_datum){.schema = schema, .value = value_of(job.arena, &root, document)};
    return CV_OK;
}
