/* schema.c - making Avro schemas, and finding their members. */
#include "schema.h"
#include <stdlib.h>

static const char *const kind_names[] = {"null",   "boolean", "int",    "long",   "float",
                                         "double", "bytes",   "string", "record", "enum",
                                         "fixed",  "array",   "map",    "union",  "undefined"};

const char *avro_kind_name(enum avro_kind kind) { return kind_names[kind]; }

enum avro_kind avro_kind_named(cv_str name) {
    for (enum avro_kind kind = AVRO_NULL; kind < AVRO_UNION; kind++)
        if (cv_str_is(name, kind_names[kind]))
            return kind;
    return AVRO_UNDEFINED;
}

cv_avro_schema *avro_new(cv_arena *arena, enum avro_kind kind, size_t count) {
    cv_avro_schema *avro = cv_arena_alloc(arena, sizeof *avro);
    *avro = (cv_avro_schema){.kind = kind,
                             .name = cv_cstr(kind_names[kind]),
                             .members = cv_arena_zero(arena, count, sizeof *avro->members),
                             .count = count};
    return avro;
}

static int compare_members(const void *first, const void *second) {
    cv_str a = (*(const struct avro_member *const *)first)->name;
    cv_str b = (*(const struct avro_member *const *)second)->name;
    if (a.size != b.size)
        return a.size < b.size ? -1 : 1;
    return a.size ? memcmp(a.data, b.data, a.size) : 0;
}

cv_status avro_index(cv_arena *arena, cv_avro_schema *avro, cv_error *err) {
    avro->sorted = cv_arena_alloc(arena, avro->count * sizeof(void *));
    for (size_t i = 0; i < avro->count; i++) {
        avro->sorted[i] = &avro->members[i];
        if (avro->kind == AVRO_UNION && avro->members[i].type->kind == AVRO_UNION)
            return cv_fail(err, CV_ERR_DATA, "Avro allows no union directly inside a union");
    }
    qsort(avro->sorted, avro->count, sizeof(void *), compare_members);
    for (size_t i = 1; i < avro->count; i++)
        if (cv_str_equal(avro->sorted[i - 1]->name, avro->sorted[i]->name))
            return cv_fail(err, CV_ERR_DATA, "\"%.*s\" has \"%.*s\" twice", CV_STR_ARG(avro->name),
                           CV_STR_ARG(avro->sorted[i]->name));
    return CV_OK;
}

ptrdiff_t avro_find(const cv_avro_schema *avro, cv_str name) {
    const struct avro_member *wanted = &(struct avro_member){.name = name};
    const struct avro_member *const *found =
        bsearch(&wanted, avro->sorted, avro->count, sizeof(void *), compare_members);
    return found ? *found - avro->members : -1;
}

ptrdiff_t avro_null_branch(const cv_avro_schema *avro) {
    return avro->kind == AVRO_UNION ? avro_find(avro, cv_cstr("null")) : -1;
}

cv_str avro_namespace(cv_str full) {
    const char *dot = full.size ? memrchr(full.data, '.', full.size) : NULL;
    return cv_str_of(full.data, dot ? dot - full.data : 0);
}

cv_str avro_short_name(cv_str full) {
    const char *dot = full.size ? memrchr(full.data, '.', full.size) : NULL;
    return dot ? cv_str_of(dot + 1, full.data + full.size - dot - 1) : full;
}

static void release_json(void *json) { json_decref(json); }

json_t *avro_hold(cv_arena *arena, json_t *json) {
    cv_arena_defer(arena, release_json, json);
    return json;
}

cv_str avro_text(const json_t *json) {
    return cv_str_of(json_string_value(json), json_string_length(json));
}

cv_status avro_too_deep(cv_error *err) {
    return cv_fail(err, CV_ERR_DATA, "the schema is nested more than %d levels deep", CV_MAX_DEPTH);
}

cv_str cv_avro_record_name(const cv_avro_schema *avro) {
    return avro->kind == AVRO_RECORD ? avro->name : cv_cstr(NULL);
}
