/* file_offsets.c - offsets in Java's file, and their notes in a second file of the same format. */
#include "worker/storage/offsets.h"

#include "worker/config/offset_file_names.h"
#include "worker/storage/offset_store.h"
#include "worker/storage/offset_texts.h"
#include <stdlib.h>
#include <unistd.h>

struct file_offsets {
    struct offsets base;
    struct offset_store *store;
    struct offset_store *notes; /* NULL until there is one. */
    char *notes_path;
};

static json_t *get(struct offsets *base, const char *connector, const char *partition) {
    struct file_offsets *self = (struct file_offsets *)base;
    const char *note = self->notes ? offset_store_get(self->notes, connector, partition) : NULL;
    return json_pack("{ss?}", "offset",
                     offset_with_note(offset_store_get(self->store, connector, partition), note));
}

static json_t *list(struct offsets *base, const char *connector) {
    json_t *pairs = offset_store_list(((struct file_offsets *)base)->store, connector);
    json_t *offsets = json_object(), *pair;
    size_t i;
    json_array_foreach(pairs, i, pair) {
        json_object_set(offsets, json_string_value(json_array_get(pair, 0)),
                        json_array_get(pair, 1));
    }
    json_decref(pairs);
    return offsets;
}

static cv_status stage(struct file_offsets *self, const json_t *changes, bool notes,
                       cv_error *err) {
    const char *connector, *partition;
    json_t *offsets, *value;
    json_object_foreach((json_t *)changes, connector, offsets) {
        json_object_foreach(offsets, partition, value) {
            const char *whole = json_string_value(value);
            char *public = offset_public_part(whole);
            const char *note = whole && strcmp(whole, public) != 0 ? whole : NULL;
            if (notes && note && !self->notes)
                self->notes = offset_store_open(self->notes_path, err);
            if (!notes || self->notes)
                offset_store_set(notes ? self->notes : self->store, connector, partition,
                                 notes ? note : public);
            free(public);
            if (notes && note && !self->notes)
                return err->status;
        }
    }
    return CV_OK;
}

/* Notes go first. One that gets ahead of its offset does not go with it, and is passed over. */
static cv_status write_changes(struct offsets *base, const json_t *changes, cv_error *err) {
    struct file_offsets *self = (struct file_offsets *)base;
    if (stage(self, changes, true, err) != CV_OK ||
        (self->notes && offset_store_flush(self->notes, err) != CV_OK))
        return err->status;
    stage(self, changes, false, err);
    return offset_store_flush(self->store, err);
}

static void close_files(struct offsets *base) {
    struct file_offsets *self = (struct file_offsets *)base;
    offset_store_close(self->store);
    offset_store_close(self->notes);
    free(self->notes_path);
    free(self);
}

struct offsets *file_offsets_open(const char *path, cv_error *err) {
    struct file_offsets *self = cv_alloc(1, sizeof *self);
    self->base =
        (struct offsets){.get = get, .list = list, .write = write_changes, .close = close_files};
    if ((self->store = offset_store_open(path, err))) {
        if (!path)
            return &self->base;
        char *real = realpath(path, NULL);
        self->notes_path = cv_format("%s" NOTES_ENDING, real ? real : path);
        free(real);
        if (access(self->notes_path, F_OK) != 0 ||
            (self->notes = offset_store_open(self->notes_path, err)))
            return &self->base;
    }
    close_files(&self->base);
    return NULL;
}
