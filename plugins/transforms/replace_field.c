/* replace_field.c - ReplaceField: drops and renames fields. */
#include "editor.h"

struct replace_field {
    struct editor editor;
    cv_list exclude, include, renames, blacklist, whitelist;
};

static const cv_setting settings[] = {
    {CV_BIND("exclude", struct replace_field, exclude), .fallback = "", .importance = CV_MEDIUM,
     .doc = "The fields to drop, even if they are included."},
    {CV_BIND("include", struct replace_field, include), .fallback = "", .importance = CV_MEDIUM,
     .doc = "If there are any, the only fields to keep."},
    {CV_BIND("renames", struct replace_field, renames), .fallback = "", .repeats = true,
     .importance = CV_MEDIUM,
     .doc =
         "The fields to rename, as in old:new,other:next. A nested field stays where it is. The other settings use the old names."},
    STEP_NULL_SETTING,
    STEP_SYNTAX_SETTING,
    {CV_BIND("blacklist", struct replace_field, blacklist), .repeats = true,
     .doc = "The name that exclude had before Kafka 4."},
    {CV_BIND("whitelist", struct replace_field, whitelist), .repeats = true,
     .doc = "The name that include had before Kafka 4."},
};

/* As in Kafka 3, the old name counts only where the new one is not used. */
static cv_status add_filter(struct editor *editor, bool keep, cv_list list, cv_list old_list,
                            cv_error *err) {
    const char *setting = keep ? "include" : "exclude";
    if (list.count == 0) {
        setting = keep ? "whitelist" : "blacklist";
        list = old_list;
    }
    const struct path *paths = path_parse_list(&editor->step, setting, list, err);
    if (!paths)
        return err->status;
    for (size_t i = 0; i < list.count; i++) {
        if (keep)
            editor_keep(editor, &paths[i]);
        else
            editor_reach(editor, &paths[i])->drop = true;
    }
    return CV_OK;
}

static cv_status add_rename(struct editor *editor, cv_str item, cv_error *err) {
    struct step *step = &editor->step;
    cv_str old, new;
    if (!path_split_pair(item, &old, &new) || !new.data)
        return step_refuse(step, "renames", err, "\"%.*s\" is not of the form old:new",
                           CV_STR_ARG(item));
    struct path from, to;
    if (path_parse(step, "renames", old, &from, err) != CV_OK ||
        path_parse(step, "renames", new, &to, err) != CV_OK)
        return err->status;
    if (to.count > 1) {
        step_refuse(step, "renames", err, "the new name \"%.*s\" is a path", CV_STR_ARG(new));
        return cv_hint(
            err,
            "A field stays where it is: give its new name alone, in backticks if it has dots.");
    }
    editor_reach(editor, &from)->rename = to.names[0];
    return CV_OK;
}

static cv_status prepare(void *state, cv_error *err) {
    struct replace_field *self = state;
    struct editor *editor = &self->editor;
    editor->tight_maps = true;
    cv_status status = add_filter(editor, false, self->exclude, self->blacklist, err);
    if (status == CV_OK)
        status = add_filter(editor, true, self->include, self->whitelist, err);
    for (size_t i = 0; i < self->renames.count && status == CV_OK; i++)
        status = add_rename(editor, self->renames.items[i], err);
    if (!editor->root.setting)
        editor->root.setting = "type";
    return status;
}

STEP_KEY_AND_VALUE(replace_field, "ReplaceField", settings, prepare, editor_change);
