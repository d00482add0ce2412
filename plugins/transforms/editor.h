/* editor.h - rebuilds a struct or a schemaless map with some fields dropped, renamed, converted or
 * inserted.
 *
 * A transform describes its work once, as a tree of edits that mirrors the paths in its settings.
 * The editor turns that into a layout for each schema, and for each sequence of map keys, so that a
 * record costs one pass over its fields. */
#ifndef TRANSFORMS_EDITOR_H
#define TRANSFORMS_EDITOR_H

#include "path.h"

enum edit_action { EDIT_NONE, EDIT_CONVERT, EDIT_INSERT };

struct edit {
    /* For the transform to set. */
    bool drop;
    cv_str rename;
    int tag; /* Its own; below 32 for an insertion. */

    /* The editor's. */
    enum edit_action action;
    cv_str name, path;
    const char *setting;
    bool kept, holds_kept;
    uint32_t insertions; /* A bit for the tag of each insertion here or below. */
    struct edit *parent, *first_child, *last_child, *next;
    size_t position, child_count;
    cv_cache *children; /* By name. */
    /* The map that was edited here last, which is valid during its batch. */
    struct {
        uint64_t batch_number;
        cv_value map;
        uint32_t withheld;
        const struct layout *layout;
    } recent;
};

/* The first member of the state of a transform that edits. */
struct editor {
    struct step step;
    struct edit root;
    /* For conversions and insertions: the field's new schema, given the old one or NULL. Without
     * this function, schemas stay. Returns NULL with an error. */
    const cv_schema *(*retype)(void *state, const struct edit *, const cv_schema *, cv_error *);
    /* Replaces `value`, which is null in an insertion and never in a conversion. `schema` is the
     * field's new one, and NULL in a map. */
    cv_status (*compute)(void *state, const struct edit *, const cv_schema *schema, cv_value *value,
                         cv_error *);
    bool keeps_optional; /* The outermost struct keeps that flag and its default. */
    bool tight_maps;     /* Java fills a new HashMap(size), instead of copying the map. */
    uint32_t withheld;   /* A bit for the tag of each insertion that this record's maps skip. */
};

/* The edit at a path, which is added if it is new. */
struct edit *editor_reach(struct editor *editor, const struct path *path);
/* Adds a conversion or an insertion, unless another lies above or below it. */
cv_status editor_add(struct editor *editor, const struct path *path, enum edit_action action,
                     int tag, cv_error *err);
/* Once a path is kept, every field that is not on or under a kept path is dropped. */
void editor_keep(struct editor *editor, const struct path *path);
/* Java adds a map's absent fields in the order of the HashMap, with this capacity, that holds their
 * names. Call it after the last editor_add. */
void editor_order_as_hash_map(struct editor *editor, size_t capacity);

/* Edits the record's key or value. A null stays null, under the new schema. */
cv_status editor_apply(struct editor *editor, cv_record *record, const cv_datum *datum,
                       cv_error *err);
/* The same, but leaves a null as it is: a transform's whole `change`. */
cv_status editor_change(void *state, cv_record *record, const cv_datum *datum, cv_error *err);

/* The capacity of the HashMap into which Java 17 copies `count` entries. */
static inline size_t copied_map_capacity(size_t count) { return count ? count * 4 / 3 + 1 : 16; }

#endif
