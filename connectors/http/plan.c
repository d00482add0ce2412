/* plan.c - checks the source's settings, and compiles their templates and pointers. */
#include "connectors/http/source.h"

#include <sys/param.h>

struct planner {
    const struct source_settings *set;
    cv_arena *arena;
    struct plan *plan;
    const char **key;
    cv_error *err;
};

static bool about(struct planner *self, const char *key, cv_status status) {
    *self->key = key;
    return status == CV_OK;
}

static bool plan_pointer(struct planner *self, const char *key, cv_str text, struct pointer *out) {
    return about(self, key, pointer_parse(self->arena, text, out, self->err));
}

static bool plan_time(struct planner *self, const char *key, cv_str text) {
    struct pointer *pointer = cv_arena_alloc(self->arena, sizeof *pointer);
    self->plan->layout.time = pointer;
    return plan_pointer(self, key, text, pointer);
}

static bool plan_members(struct planner *self) {
    const struct source_settings *set = self->set;
    struct layout *layout = &self->plan->layout;
    struct pairs pairs;
    bool good = about(self, OFFSET_POINTERS,
                      pairs_parse(self->arena, set->offset_pointers, ',', '=', &pairs, self->err));
    layout->members = cv_arena_zero(self->arena, pairs.count, sizeof *layout->members);
    layout->keys = cv_arena_zero(self->arena, set->key_pointers.count + 1, sizeof *layout->keys);
    for (size_t i = 0; good && i < pairs.count; i++) {
        struct pair pair = pairs.items[i];
        if (pairs_find(pairs, pair.name.data) != &pairs.items[i]) {
            good = about(self, OFFSET_POINTERS,
                         cv_fail(self->err, CV_ERR_CONFIG, "it has %s twice", pair.name.data));
        } else if (cv_str_is(pair.name, TIME_MEMBER)) {
            good = plan_time(self, OFFSET_POINTERS, pair.value);
        } else if (cv_str_is(pair.name, KEY_MEMBER)) {
            layout->key_count = 1;
            good = plan_pointer(self, OFFSET_POINTERS, pair.value, layout->keys);
        } else {
            struct member *member = &layout->members[layout->member_count++];
            member->name = pair.name;
            good = plan_pointer(self, OFFSET_POINTERS, pair.value, &member->pointer);
        }
    }
    layout->key_count = MAX(layout->key_count, set->key_pointers.count);
    for (size_t i = 0; good && i < set->key_pointers.count; i++)
        good = plan_pointer(self, KEY_POINTERS, set->key_pointers.items[i], &layout->keys[i]);
    return good &&
           (set->time_pointer.size == 0 || plan_time(self, TIME_POINTER, set->time_pointer));
}

static bool plan_layout(struct planner *self) {
    const struct source_settings *set = self->set;
    struct layout *layout = &self->plan->layout;
    layout->order = set->order;
    layout->spelling.no_millis = set->time_parser == PARSE_PATTERN;
    layout->spelling.zone = cv_zone_load(self->arena, set->time_zone, self->err);
    return about(self, TIME_ZONE, layout->spelling.zone ? CV_OK : CV_ERR_CONFIG) &&
           (set->time_pattern.size == 0 ||
            about(self, TIME_PATTERN,
                  spelling_set_pattern(&layout->spelling, self->arena, set->time_pattern,
                                       self->err))) &&
           plan_pointer(self, LIST_POINTER, set->list_pointer, &layout->list) &&
           plan_pointer(self, VALUE_POINTER, set->value_pointer, &layout->value) &&
           plan_members(self);
}

static bool items_give(const struct layout *layout, cv_str name) {
    for (size_t i = 0; i < layout->member_count; i++)
        if (cv_str_equal(layout->members[i].name, name))
            return true;
    return cv_str_is(name, KEY_MEMBER) || (layout->time && cv_str_is(name, TIME_MEMBER));
}

static bool plan_template(struct planner *self, const char *key, cv_str text, enum place place,
                          struct template *out) {
    struct plan *plan = self->plan;
    if (!about(self, key, template_parse(self->arena, text, place, out, self->err)))
        return false;
    for (const struct piece *piece = out->pieces; piece->name.data; piece++) {
        plan->is_paged = true;
        plan->uses_time = plan->uses_time || cv_str_is(piece->name, TIME_MEMBER);
        if (!items_give(&plan->layout, piece->name))
            return about(self, key,
                         cv_fail(self->err, CV_ERR_CONFIG,
                                 "it uses the offset's \"%.*s\", which " OFFSET_POINTERS
                                 " does not name",
                                 CV_STR_ARG(piece->name)));
    }
    return true;
}

/* No reply may choose where the next request, with its credentials, goes. */
static bool plan_url(struct planner *self) {
    struct plan *plan = self->plan;
    cv_str rest = self->set->url, url;
    cv_str_split(&rest, '#', &url);
    if (!plan_template(self, REQUEST_URL, url, IN_URL, &plan->url))
        return false;
    cv_str start = cv_str_copy(self->arena, plan->url.pieces[0].literal);
    const char *host = strstr(start.data, "://");
    if (plan->url.count > 1 && !(host && strpbrk(host + 3, "/?")))
        return about(self, REQUEST_URL,
                     cv_fail(self->err, CV_ERR_CONFIG,
                             "the offset may stand only in the URL's path and query"));
    return about(self, REQUEST_URL, origin_of(self->arena, start, &plan->origin, self->err));
}

static bool plan_fields(struct planner *self, const char *key, enum place place,
                        struct fields *fields) {
    struct pairs pairs = fields->pairs;
    fields->values = cv_arena_zero(self->arena, pairs.count, sizeof *fields->values);
    for (size_t i = 0; i < pairs.count; i++)
        if (!plan_template(self, key, pairs.items[i].value, place, &fields->values[i]))
            return false;
    return true;
}

static enum place place_of_body(cv_str body, struct pairs headers) {
    const struct pair *type = pairs_find(headers, "Content-Type");
    if (cv_str_starts_with(body, "{") || cv_str_starts_with(body, "["))
        return IN_JSON;
    if (cv_str_starts_with(body, "<"))
        return IN_XML;
    return type && strcasestr(type->value.data, "x-www-form-urlencoded") ? IN_FORM : IN_TEXT;
}

static bool plan_request(struct planner *self) {
    const struct source_settings *set = self->set;
    struct plan *plan = self->plan;
    cv_str body = set->method >= METHOD_POST ? set->body : cv_cstr("");
    return plan_url(self) &&
           about(self, REQUEST_HEADERS,
                 pairs_parse_headers(self->arena, set->headers, &plan->headers.pairs, self->err)) &&
           plan_fields(self, REQUEST_HEADERS, IN_TEXT, &plan->headers) &&
           about(self, REQUEST_PARAMETERS,
                 pairs_parse(self->arena, set->parameters, '&', '=', &plan->parameters.pairs,
                             self->err)) &&
           plan_fields(self, REQUEST_PARAMETERS, IN_PARAMETER, &plan->parameters) &&
           plan_template(self, REQUEST_BODY, body, place_of_body(body, plan->headers.pairs),
                         &plan->body);
}

static bool plan_initial_offset(struct planner *self) {
    struct pairs pairs;
    if (!about(self, INITIAL_OFFSET,
               pairs_parse(self->arena, self->set->initial_offset, ',', '=', &pairs, self->err)))
        return false;
    cv_value *members = cv_values_new(self->arena, 2 * pairs.count);
    for (size_t i = 0; i < pairs.count; i++) {
        members[2 * i] = cv_string(pairs.items[i].name);
        members[2 * i + 1] = cv_string(pairs.items[i].value);
    }
    self->plan->initial_offset = cv_container(CV_MAP, members, pairs.count);
    struct cursor trial = {0};
    cv_status status = cursor_set(&trial, self->plan->initial_offset, self->err);
    cursor_free(&trial);
    return about(self, INITIAL_OFFSET, status);
}

static bool read_status(cv_str text, int64_t *status) {
    return cv_str_to_int64(cv_str_trim(text), status) && *status >= 0 && *status <= MAX_STATUS;
}

static bool plan_codes(struct planner *self, const char *key, cv_list codes, enum outcome outcome) {
    for (size_t i = 0; i < codes.count; i++) {
        const char *text = codes.items[i].data, *dots = strstr(text, "..");
        int64_t from, to;
        if (!read_status(dots ? cv_str_of(text, (size_t)(dots - text)) : codes.items[i], &from) ||
            !read_status(cv_cstr(dots ? dots + 2 : text), &to))
            return about(self, key,
                         cv_fail(self->err, CV_ERR_CONFIG,
                                 "\"%s\" is neither a status nor a range such as 200..299", text));
        for (int64_t status = MIN(from, to); status <= MAX(from, to); status++)
            self->plan->outcomes[status] = outcome;
    }
    return true;
}

cv_status plan_make(const struct source_settings *set, cv_arena *arena, struct plan *plan,
                    const char **key, cv_error *err) {
    struct planner self = {set, arena, plan, key, err};
    *plan = (struct plan){0};
    bool good = plan_layout(&self) && plan_request(&self) && plan_initial_offset(&self) &&
                plan_codes(&self, SKIP_CODES, set->skip_codes, OUTCOME_SKIP) &&
                plan_codes(&self, PROCESS_CODES, set->process_codes, OUTCOME_PROCESS);
    return good ? CV_OK : CV_ERR_CONFIG;
}
