/* rule.h - a JSON Schema, compiled. A rule is one schema object, with its keywords in a form that
 * is the same for drafts 4, 6, 7, 2019-09 and 2020-12. Rules form a graph, which may have cycles.
 */
#ifndef JSON_SCHEMA_RULE_H
#define JSON_SCHEMA_RULE_H

#include "tree.h"

#include <culvert/json_schema.h>
#include <culvert/regex.h>

/* The values of "type". */
enum kind {
    KIND_NULL,
    KIND_BOOLEAN,
    KIND_INTEGER,
    KIND_NUMBER,
    KIND_STRING,
    KIND_ARRAY,
    KIND_OBJECT,
    KIND_COUNT
};

/* Through references, rules can nest deeper than their text does. */
#define MAX_RULE_DEPTH (4 * CV_MAX_DEPTH)

struct rules {
    const struct rule **items;
    size_t count;
};

/* An entry of "properties", "patternProperties" or one of the keywords for dependencies. */
struct entry {
    cv_str name;
    const struct rule *rule; /* NULL for a dependency that is a list of names. */
    cv_value names;
    cv_regex *pattern;
};

struct entries {
    struct entry *items;
    size_t count;
};

struct range {
    uint64_t min, max;
};

struct bound {
    const char *keyword;
    struct number limit;
    int side; /* The sign of a number's comparison with the limit, when it is within it. */
    bool exclusive;
};

struct format;

struct rule {
    cv_value tree; /* For annotations, such as "title". */
    bool never;    /* The schema `false`. */
    bool strict_integers;
    const struct rule *target; /* Of "$ref". */

    uint8_t kinds[KIND_COUNT], kind_count; /* In the schema's order. */
    cv_value symbols;                      /* An array from "enum", or else from "const". */
    cv_list choices[2];                    /* The sorted fingerprints of each of those two. */

    struct rules all_of, any_of, one_of;
    const struct rule *negation, *condition, *then, *otherwise;

    struct bound *bounds;
    size_t bound_count;
    struct number divisor; /* Zero when there is none. */

    struct range length;
    cv_regex *pattern;
    const struct format *format;

    struct rules tuple;
    const struct rule *items; /* For those after the tuple. */
    const struct rule *contains, *unevaluated_items;
    struct range item_count, contained;
    bool unique, contains_evaluates;

    struct entries properties, patterns, dependencies[2];
    struct entries by_name; /* The properties, sorted. */
    cv_list required;       /* Sorted and distinct. */
    const struct rule *additional, *names, *unevaluated_properties;
    struct range property_count;
};

/* Compiles a schema and what it uses of its imports, whose texts the result borrows. `json` has
 * TREE_FLAGS. Without CV_JS_VALIDATE in `flags` there are no patterns, formats or choices. NULL
 * with a DATA error. */
const struct rule *rule_compile(const cv_sr_schema *source, uint32_t flags, cv_json *json,
                                cv_arena *arena, cv_error *err);
/* NULL when "properties" does not have it. */
const struct rule *rule_property(const struct rule *rule, cv_str name);
bool rule_requires(const struct rule *rule, cv_str name);
bool rule_allows_kind(const struct rule *rule, enum kind kind);

/* Checks a record of `size` bytes. The DATA error names the field and the keyword. */
cv_status rule_validate(const struct rule *rule, cv_value tree, size_t size, cv_arena *scratch,
                        cv_buffer *buffer, cv_error *err);
/* Whether `reader` can read what `writer`, a schema made from Connect's, describes. */
cv_status rule_check(const struct rule *reader, const struct rule *writer, cv_error *err);

/* NULL for a format that is not checked. */
const struct format *format_find(cv_str name, cv_arena *arena);
bool format_allows(const struct format *format, cv_str text);

#endif
