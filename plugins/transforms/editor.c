/* editor.c - builds the tree of edits, and runs layouts over records. */
#include "layout.h"

static void append_child(struct edit *parent, struct edit *child) {
    *(parent->last_child ? &parent->last_child->next : &parent->first_child) = child;
    parent->last_child = child;
    child->next = NULL;
}

struct edit *editor_reach(struct editor *editor, const struct path *path) {
    cv_arena *arena = editor->step.arena;
    struct edit *edit = &editor->root;
    if (!edit->setting)
        edit->setting = path->setting;
    for (size_t i = 0; i < path->count; i++) {
        struct edit *parent = edit;
        if (!parent->children)
            parent->children = step_table_new(arena);
        edit = cv_cache_get(parent->children, path->names[i]);
        if (edit)
            continue;
        edit = cv_arena_zero(arena, 1, sizeof *edit);
        edit->name = path->names[i];
        edit->path = i == 0 ? edit->name
                            : cv_str_format(arena, "%.*s.%.*s", CV_STR_ARG(parent->path),
                                            CV_STR_ARG(edit->name));
        edit->setting = path->setting;
        edit->parent = parent;
        edit->position = parent->child_count++;
        append_child(parent, edit);
        cv_cache_put(parent->children, edit->name, edit);
    }
    return edit;
}

cv_status editor_add(struct editor *editor, const struct path *path, enum edit_action action,
                     int tag, cv_error *err) {
    struct edit *edit = editor_reach(editor, path);
    const struct edit *other = edit->action == EDIT_INSERT ? edit : edit->first_child;
    for (const struct edit *above = edit->parent; above; above = above->parent)
        if (above->action != EDIT_NONE)
            other = above;
    if (other)
        return step_refuse(&editor->step, path->setting, err,
                           "\"%.*s\" overlaps \"%.*s\", which %s names", CV_STR_ARG(path->text),
                           CV_STR_ARG(other->path), other->setting);
    edit->action = action;
    edit->tag = tag;
    for (; edit && action == EDIT_INSERT; edit = edit->parent)
        edit->insertions |= 1U << tag;
    return CV_OK;
}

void editor_keep(struct editor *editor, const struct path *path) {
    struct edit *edit = editor_reach(editor, path);
    edit->kept = true;
    while ((edit = edit->parent))
        edit->holds_kept = true;
}

void editor_order_as_hash_map(struct editor *editor, size_t capacity) {
    struct edit *root = &editor->root;
    cv_value *pairs = cv_values_new(editor->step.arena, 2 * root->child_count);
    for (const struct edit *edit = root->first_child; edit; edit = edit->next) {
        pairs[2 * edit->position] = cv_string(edit->name);
        pairs[2 * edit->position + 1] = cv_null();
    }
    cv_value order = cv_hash_map(pairs, root->child_count, capacity);
    root->first_child = root->last_child = NULL;
    for (size_t i = 0; i < order.size; i++)
        append_child(root, cv_cache_get(root->children, cv_value_str(order.as.items[2 * i])));
}

static cv_status compute(struct editor *editor, const struct edit *edit, const cv_schema *schema,
                         cv_value *value, cv_error *err) {
    if (edit->action == EDIT_INSERT)
        *value = cv_null();
    else if (value->type == CV_NULL)
        return CV_OK;
    if (editor->compute(editor, edit, schema, value, err) != CV_OK)
        return edit_explain(editor, edit, err);
    return CV_OK;
}

cv_status editor_fill_struct(struct editor *editor, const struct layout *layout, cv_value *value,
                             cv_error *err) {
    const cv_value *old = value->as.items;
    cv_value *items = cv_values_new(editor->step.batch_arena, layout->count);
    for (size_t i = 0; i < layout->count; i++) {
        const struct layout_slot *slot = &layout->slots[i];
        bool absent = slot->from == LAYOUT_ABSENT;
        items[i] = absent || old[slot->from].type == CV_NULL ? slot->null_value : old[slot->from];
        if (!slot->edit)
            continue;
        cv_status status = CV_OK;
        if (!slot->inner)
            status = compute(editor, slot->edit, layout->schema->fields[i].schema, &items[i], err);
        else if (absent || items[i].type != CV_NULL)
            status = editor_fill_struct(editor, slot->inner, &items[i], err);
        if (status != CV_OK)
            return status;
    }
    *value = cv_container(CV_STRUCT, items, layout->count);
    return CV_OK;
}

/* Maps that one layout has built share their keys, so comparing addresses often settles it. */
static bool same_keys(cv_value a, cv_value b) {
    if (a.size != b.size)
        return false;
    for (size_t i = 0; i < a.size; i++) {
        const cv_value *x = &a.as.items[2 * i], *y = &b.as.items[2 * i];
        bool shared = x->as.data == y->as.data && x->size == y->size;
        if (x->type != y->type || (!shared && !cv_name_equal(cv_value_str(*x), cv_value_str(*y))))
            return false;
    }
    return true;
}

static const struct layout *look_up_map_layout(struct editor *editor, struct edit *level,
                                               cv_value map, cv_error *err) {
    struct step *step = &editor->step;
    const uintptr_t heading[] = {(uintptr_t)level, editor->withheld};
    cv_buffer *shape = step_text(step);
    cv_buffer_add(shape, cv_str_of(heading, sizeof heading));
    for (size_t i = 0; i < map.size; i++) {
        const cv_value *key = &map.as.items[2 * i];
        if (key->type != CV_STRING) {
            cv_fail(err, CV_ERR_DATA, "it is a map with a key that is not a string");
            edit_explain(editor, level, err);
            return NULL;
        }
        cv_buffer_add(shape, cv_str_of(&key->size, sizeof key->size));
        cv_buffer_add(shape, cv_value_str(*key));
    }
    const struct layout *layout = cv_cache_get(step->text_plans, cv_buffer_str(shape));
    if (layout)
        return layout;
    layout = layout_map(editor, level, map, err);
    if (layout)
        step_keep_plan(step, cv_buffer_str(shape), layout);
    return layout;
}

static const struct layout *find_map_layout(struct editor *editor, struct edit *level, cv_value map,
                                            cv_error *err) {
    if (map.type != CV_MAP) {
        step_need_fields(NULL, map, err);
        edit_explain(editor, level, err);
        return NULL;
    }
    if (level->recent.batch_number == editor->step.batch_number &&
        level->recent.withheld == editor->withheld && same_keys(map, level->recent.map))
        return level->recent.layout;
    const struct layout *layout = look_up_map_layout(editor, level, map, err);
    if (layout) {
        level->recent.batch_number = editor->step.batch_number;
        level->recent.map = map;
        level->recent.withheld = editor->withheld;
        level->recent.layout = layout;
    }
    return layout;
}

static cv_status fill_map(struct editor *editor, struct edit *level, cv_value *map, cv_error *err) {
    const struct layout *layout = find_map_layout(editor, level, *map, err);
    if (!layout)
        return err->status;
    const cv_value *old = map->as.items;
    const struct layout_slot *slots = layout->slots;
    size_t count = layout->count;
    cv_value *pairs = cv_values_new(editor->step.batch_arena, 2 * count);
    *map = cv_container(CV_MAP, pairs, count);
    for (size_t i = 0; i < count; i++) {
        const struct layout_slot *slot = &slots[i];
        cv_value *value = &pairs[2 * i + 1];
        *value = slot->from == LAYOUT_ABSENT ? cv_null() : old[2 * slot->from + 1];
        pairs[2 * i] = slot->key;
        if (!slot->edit)
            continue;
        cv_status status = CV_OK;
        if (slot->edit->action != EDIT_NONE) {
            status = compute(editor, slot->edit, NULL, value, err);
        } else {
            if (slot->from == LAYOUT_ABSENT)
                *value = cv_container(CV_MAP, pairs, 0);
            if (value->type != CV_NULL)
                status = fill_map(editor, slot->edit, value, err);
        }
        if (status != CV_OK)
            return status;
    }
    return CV_OK;
}

static const void *compile(void *state, const cv_schema *schema, cv_error *err) {
    struct editor *editor = state;
    return layout_struct(editor, &editor->root, schema, err);
}

cv_status editor_apply(struct editor *editor, cv_record *record, const cv_datum *datum,
                       cv_error *err) {
    struct step *step = &editor->step;
    const cv_schema *schema = NULL;
    cv_value value = datum->value;
    cv_status status = CV_OK;
    if (datum->schema) {
        const struct layout *layout = step_plan(step, datum->schema, compile, err);
        if (!layout)
            return err->status;
        schema = layout->schema;
        if (value.type != CV_NULL)
            status = editor_fill_struct(editor, layout, &value, err);
    } else if (value.type != CV_NULL) {
        status = fill_map(editor, &editor->root, &value, err);
    }
    if (status == CV_OK)
        step_set(step, record, schema, value);
    return status;
}

cv_status editor_change(void *state, cv_record *record, const cv_datum *datum, cv_error *err) {
    return datum->value.type == CV_NULL ? CV_OK : editor_apply(state, record, datum, err);
}
