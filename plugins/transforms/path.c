/* path.c - parses field paths, and follows them through maps and structs. */
#include "path.h"

/* A backtick closes a quoted name only before a dot or the end, and not after a backslash. That
 * backslash is dropped there, and nowhere else. Moves `at` to the closing backtick. */
static bool read_quoted(cv_str text, size_t *at, char *name, size_t *size) {
    for (++*at; *at < text.size; ++*at) {
        bool last = *at + 1 == text.size;
        if (text.data[*at] == '`' && (last || text.data[*at + 1] == '.')) {
            if (text.data[*at - 1] != '\\')
                return true;
            --*size;
        }
        name[(*size)++] = text.data[*at];
    }
    return false;
}

cv_status path_split(cv_arena *arena, cv_str text, struct path *path, cv_error *err) {
    cv_str names[PATH_MAX_NAMES];
    char *room = cv_arena_alloc(arena, text.size);
    size_t count = 0;
    for (size_t at = 0; at <= text.size; at++) {
        if (count == PATH_MAX_NAMES)
            return cv_fail(err, CV_ERR_CONFIG, "a path has at most %d names", PATH_MAX_NAMES);
        size_t size = 0;
        if (at < text.size && text.data[at] == '`') {
            size_t opening = at;
            if (!read_quoted(text, &at, room, &size))
                return cv_fail(err, CV_ERR_CONFIG,
                               "the backtick at character %zu of \"%.*s\" is never closed",
                               opening + 1, CV_STR_ARG(text));
            at++;
        } else {
            while (at < text.size && text.data[at] != '.')
                room[size++] = text.data[at++];
        }
        names[count++] = cv_str_of(room, size);
        room += size;
    }
    path->text = text;
    path->names =
        memcpy(cv_arena_alloc(arena, count * sizeof *names), names, count * sizeof *names);
    path->count = count;
    return CV_OK;
}

cv_status path_parse(struct step *step, const char *setting, cv_str text, struct path *path,
                     cv_error *err) {
    path->setting = setting;
    if (step->syntax == SYNTAX_V2)
        return path_split(step->arena, text, path, err) == CV_OK ? CV_OK
                                                                 : step_blame(step, setting, err);
    cv_str *name = cv_arena_alloc(step->arena, sizeof *name);
    path->text = *name = text;
    path->names = name;
    path->count = 1;
    return CV_OK;
}

struct path *path_parse_list(struct step *step, const char *setting, cv_list list, cv_error *err) {
    struct path *paths = cv_arena_zero(step->arena, list.count, sizeof *paths);
    for (size_t i = 0; i < list.count; i++)
        if (path_parse(step, setting, list.items[i], &paths[i], err) != CV_OK)
            return NULL;
    return paths;
}

bool path_split_pair(cv_str item, cv_str *left, cv_str *right) {
    while (cv_str_ends_with(item, ":"))
        item.size--;
    *right = item;
    cv_str_split(right, ':', left);
    return !right->data || !memchr(right->data, ':', right->size);
}

/* Explains why the name at `depth` could not be looked up in what holds it. */
static cv_status explain_holder(const struct step *step, const struct path *path, size_t depth,
                                cv_error *err) {
    if (depth == 0)
        return step_explain(step, cv_cstr(NULL), path->setting, err);
    cv_wrap(err, "at \"%.*s\"", CV_STR_ARG(path->names[depth - 1]));
    return step_explain(step, path->text, path->setting, err);
}

cv_status path_read_map(const struct step *step, const struct path *path, cv_value map,
                        cv_value *value, cv_error *err) {
    *value = map;
    for (size_t i = 0; i < path->count && value->type != CV_NULL; i++) {
        if (step_need_fields(NULL, *value, err) != CV_OK)
            return explain_holder(step, path, i, err);
        const cv_value *found = cv_map_get(*value, path->names[i]);
        *value = found ? *found : cv_null();
    }
    return CV_OK;
}

static cv_status route_compile(struct step *step, const struct path *path, const cv_schema *schema,
                               struct route *route, cv_error *err) {
    *route = (struct route){.count = path->count};
    route->turns = cv_arena_zero(step->plan_arena, path->count, sizeof *route->turns);
    for (size_t i = 0; i < path->count; i++) {
        if (step_need_fields(schema, cv_null(), err) != CV_OK)
            return explain_holder(step, path, i, err);
        route->under_optional |= i > 0 && schema->optional;
        ptrdiff_t index = cv_schema_find_field(schema, path->names[i]);
        if (index < 0) {
            cv_fail(err, CV_ERR_DATA, "the schema has no such field");
            if (step->syntax == SYNTAX_V1 && memchr(path->text.data, '.', path->text.size))
                cv_hint(err, "To reach a nested field, set %sfield.syntax.version=V2.",
                        cv_task_prefix(step->task));
            return step_explain(step, path->text, path->setting, err);
        }
        schema = schema->fields[index].schema;
        route->turns[i] = (struct route_turn){index, step_null_value(step, schema)};
    }
    cv_schema nullable = *schema;
    nullable.optional = true;
    route->schema = schema;
    route->nullable = schema->optional ? schema : step_intern(step, &nullable, err);
    return route->nullable ? CV_OK : err->status;
}

const struct route *routes_compile(struct step *step, const struct path *paths, size_t count,
                                   const cv_schema *schema, cv_error *err) {
    struct route *routes = cv_arena_zero(step->plan_arena, count, sizeof *routes);
    for (size_t i = 0; i < count; i++)
        if (route_compile(step, &paths[i], schema, &routes[i], err) != CV_OK)
            return NULL;
    return routes;
}

cv_datum route_read(const struct route *route, cv_value value) {
    for (size_t i = 0; i < route->count && value.type != CV_NULL; i++) {
        value = value.as.items[route->turns[i].index];
        if (value.type == CV_NULL)
            value = route->turns[i].null_value;
    }
    return (cv_datum){.schema = value.type == CV_NULL ? route->nullable : route->schema,
                      .value = value};
}
