/* layout.h - the editor's plan for one struct schema, or for one sequence of map keys. */
#ifndef TRANSFORMS_LAYOUT_H
#define TRANSFORMS_LAYOUT_H

#include "editor.h"

enum { LAYOUT_ABSENT = -1 };

/* A field of the result. */
struct layout_slot {
    ptrdiff_t from;             /* Its place in the input, or LAYOUT_ABSENT. */
    struct edit *edit;          /* NULL when it is only copied. */
    cv_value key;               /* In a map. */
    cv_value null_value;        /* In a struct: what a null is read as. */
    const struct layout *inner; /* In a struct: for the edits below. */
};

struct layout {
    const cv_schema *schema; /* Of the result; NULL for a map. */
    size_t count;
    struct layout_slot slots[];
};

/* Both build in the plan arena, and return NULL with a DATA error. */
const struct layout *layout_struct(struct editor *editor, struct edit *level,
                                   const cv_schema *schema, cv_error *err);
const struct layout *layout_map(struct editor *editor, struct edit *level, cv_value map,
                                cv_error *err);

/* Rebuilds a struct in the batch. */
cv_status editor_fill_struct(struct editor *editor, const struct layout *layout, cv_value *value,
                             cv_error *err);

static inline cv_status edit_explain(const struct editor *editor, const struct edit *edit,
                                     cv_error *err) {
    return step_explain(&editor->step, edit->path, edit->setting, err);
}

#endif
