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

/* A connector's earlier notes are kept under this name, which no connector can have. */
static char *earlier_name(const char *connector) { return cv_format("\n%s", connector); }

/* The stored offset, with whichever of its two notes goes with it. */
static const char *noted_offset(const struct file_offsets *self, const char *connector,
                                const char *partition) {
    const char *offset = offset_store_get(self->store, connector, partition);
    if (!self->notes)
        return offset;
    const char *latest = offset_store_get(self->notes, connector, partition);
    if (latest && offset_with_note(offset, latest) == latest)
        return latest;
    char *earlier = earlier_name(connector);
    offset = offset_with_note(offset, offset_store_get(self->notes, earlier, partition));
    free(earlier);
    return offset;
}

static json_t *get(struct offsets *base, const char *connector, const char *partition) {
    return json_pack("{ss?}", "offset",
                     noted_offset((struct file_offsets *)base, connector, partition));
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

static void stage_note(struct file_offsets *self, const char *connector, const char *partition,
                       const char *note) {
    const char *stored = note ? noted_offset(self, connector, partition) : NULL;
    char *earlier = earlier_name(connector), *kept = stored ? cv_strdup(cv_cstr(stored)) : NULL;
    offset_store_set(self->notes, earlier, partition, kept);
    offset_store_set(self->notes, connector, partition, note);
    free(kept);
    free(earlier);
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
            if (!notes)
                offset_store_set(self->store, connector, partition, public);
            else if (self->notes)
                stage_note(self, connector, partition, note);
            free(public);
            if (notes && note && !self->notes)
                return err->status;
        }
    }
    return CV_OK;
}

/* Notes go first, each beside the one for the offset that is stored now. So after a crash between
 * the two files, the earlier note still goes with the earlier offset. */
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
