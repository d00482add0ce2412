/* layout.c - works out where each field of an edited struct or map comes from. */
#include "layout.h"

/* Chooses the slots of a result, field by field. */
struct chooser {
    struct edit *level;
    uint32_t withheld;
    bool selective; /* Only kept fields stay. */
    bool *present;  /* For each edit of the level. */
    struct layout *layout;
};

static struct layout *layout_new(cv_arena *arena, size_t room) {
    return cv_arena_zero(arena, 1, sizeof(struct layout) + room * sizeof(struct layout_slot));
}

static struct chooser chooser_new(cv_arena *arena, struct edit *level, size_t field_count,
                                  uint32_t withheld) {
    bool selective = level->holds_kept;
    for (const struct edit *above = level; above; above = above->parent)
        selective &= !above->kept;
    return (struct chooser){level, withheld, selective,
                            cv_arena_zero(arena, level->child_count, sizeof(bool)),
                            layout_new(arena, field_count + level->child_count)};
}

static bool has_work(const struct chooser *chooser, const struct edit *edit) {
    if (edit->action == EDIT_INSERT)
        return edit->insertions & ~chooser->withheld;
    return edit->action == EDIT_CONVERT || edit->first_child;
}

static void choose_field(struct chooser *chooser, cv_str name, size_t from) {
    cv_cache *edits = chooser->level->children;
    struct edit *edit = edits ? cv_cache_get(edits, name) : NULL;
    if (edit)
        chooser->present[edit->position] = true;
    bool wanted = !chooser->selective || (edit && (edit->kept || edit->holds_kept));
    if (!wanted || (edit && edit->drop))
        return;
    chooser->layout->slots[chooser->layout->count++] = (struct layout_slot){
        .from = from,
        .edit = edit && has_work(chooser, edit) ? edit : NULL,
        .key = cv_string(edit && edit->rename.data ? edit->rename : name),
    };
}

/* A map also gains a null for each absent field that was to be converted, as in Java. */
static void choose_additions(struct chooser *chooser, bool in_map) {
    for (struct edit *edit = chooser->level->first_child; edit; edit = edit->next) {
        bool added =
            (edit->insertions & ~chooser->withheld) || (in_map && edit->action == EDIT_CONVERT);
        if (added && !chooser->present[edit->position])
            chooser->layout->slots[chooser->layout->count++] = (struct layout_slot){
                .from = LAYOUT_ABSENT, .edit = edit, .key = cv_string(edit->name)};
    }
}

/* Only a rename can bring two fields under one name. */
static cv_status check_names(struct editor *editor, const struct chooser *chooser, cv_error *err) {
    cv_cache *names = cv_cache_new(1, NULL);
    cv_status status = CV_OK;
    for (size_t i = 0; i < chooser->layout->count && status == CV_OK; i++) {
        cv_str name = cv_value_str(chooser->layout->slots[i].key);
        if (cv_cache_get(names, name)) {
            cv_fail(err, CV_ERR_DATA, "two fields would have this name");
            cv_hint(err, "Exclude one of them, or choose another name.");
            status = step_explain(&editor->step, name, "renames", err);
        }
        cv_cache_put(names, name, names);
    }
    cv_cache_free(names);
    return status;
}

const struct layout *layout_map(struct editor *editor, struct edit *level, cv_value map,
                                cv_error *err) {
    cv_arena *scratch = editor->step.batch_arena;
    struct chooser chooser = chooser_new(scratch, level, map.size, editor->withheld);
    for (size_t i = 0; i < map.size; i++)
        choose_field(&chooser, cv_value_str(map.as.items[2 * i]), i);
    choose_additions(&chooser, true);

    size_t count = chooser.layout->count;
    cv_value *pairs = cv_values_new(scratch, 2 * count);
    for (size_t i = 0; i < count; i++) {
        pairs[2 * i] = chooser.layout->slots[i].key;
        pairs[2 * i + 1] = cv_int64(i);
    }
    cv_value order =
        cv_hash_map(pairs, count, editor->tight_maps ? map.size : copied_map_capacity(map.size));
    if (order.size < count && check_names(editor, &chooser, err) != CV_OK)
        return NULL;

    struct layout *layout = layout_new(editor->step.plan_arena, order.size);
    for (; layout->count < order.size; layout->count++) {
        struct layout_slot *slot = &layout->slots[layout->count];
        *slot = chooser.layout->slots[order.as.items[2 * layout->count + 1].as.integer];
        slot->key = cv_value_copy(editor->step.plan_arena, slot->key);
    }
    return layout;
}

/* The new schema of a field, which had the schema `old` unless it is added. */
static const cv_schema *plan_field(struct editor *editor, struct layout_slot *slot,
                                   const cv_schema *old, cv_error *err) {
    static const cv_field none[1];
    static const cv_schema no_fields = {.type = CV_STRUCT, .fields = none};
    struct edit *edit = slot->edit;
    if (old)
        slot->null_value = step_null_value(&editor->step, old);
    if (!edit)
        return old;
    if (edit->action == EDIT_NONE) {
        slot->inner = layout_struct(editor, edit, old ? old : &no_fields, err);
        return slot->inner ? slot->inner->schema : NULL;
    }
    const cv_schema *schema = NULL;
    if (edit->action == EDIT_INSERT && old) {
        cv_fail(err, CV_ERR_DATA, "the schema has a field of that name already");
        cv_hint(err, "Choose another name, or drop that field first with ReplaceField.");
    } else {
        schema = editor->retype ? editor->retype(editor, edit, old, err) : old;
    }
    if (!schema)
        edit_explain(editor, edit, err);
    return schema;
}

static bool same_fields(const cv_schema *a, const cv_schema *b) {
    bool same = a->field_count == b->field_count;
    for (size_t i = 0; same && i < a->field_count; i++)
        same = a->fields[i].schema == b->fields[i].schema &&
               cv_str_equal(a->fields[i].name, b->fields[i].name);
    return same;
}

/* Completes `draft`, which is `old` with other fields, as the layout's schema. */
static cv_status finish_schema(struct editor *editor, const struct edit *level,
                               const cv_schema *old, cv_schema *draft, struct layout *layout,
                               cv_error *err) {
    struct step *step = &editor->step;
    bool bare = !level->parent && !editor->keeps_optional;
    if (!bare && same_fields(old, draft)) {
        layout->schema = old;
        return CV_OK;
    }
    draft->optional &= !bare;
    if (bare || level->insertions)
        draft->default_value = cv_null();
    layout->schema = draft;
    if (draft->default_value.type != CV_NULL &&
        editor_fill_struct(editor, layout, &draft->default_value, err) != CV_OK)
        return err->status;
    layout->schema = step_intern(step, draft, err);
    return layout->schema ? CV_OK : edit_explain(editor, level, err);
}

const struct layout *layout_struct(struct editor *editor, struct edit *level,
                                   const cv_schema *schema, cv_error *err) {
    cv_arena *arena = editor->step.plan_arena;
    if (step_need_fields(schema, cv_null(), err) != CV_OK) {
        edit_explain(editor, level, err);
        return NULL;
    }
    struct chooser chooser = chooser_new(arena, level, schema->field_count, 0);
    for (size_t i = 0; i < schema->field_count; i++)
        choose_field(&chooser, schema->fields[i].name, i);
    choose_additions(&chooser, false);
    if (check_names(editor, &chooser, err) != CV_OK)
        return NULL;

    struct layout *layout = chooser.layout;
    cv_field *fields = cv_arena_zero(arena, layout->count, sizeof *fields);
    for (size_t i = 0; i < layout->count; i++) {
        struct layout_slot *slot = &layout->slots[i];
        const cv_schema *old =
            slot->from == LAYOUT_ABSENT ? NULL : schema->fields[slot->from].schema;
        fields[i] = (cv_field){cv_value_str(slot->key), plan_field(editor, slot, old, err)};
        if (!fields[i].schema)
            return NULL;
    }
    cv_schema *draft = memcpy(cv_arena_alloc(arena, sizeof *draft), schema, sizeof *draft);
    draft->fields = fields;
    draft->field_count = layout->count;
    return finish_schema(editor, level, schema, draft, layout, err) == CV_OK ? layout : NULL;
}
