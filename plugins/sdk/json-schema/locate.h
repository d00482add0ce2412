/* locate.h - what a "$ref" points to, in a schema and its registry references. No URL is fetched.
 */
#ifndef JSON_SCHEMA_LOCATE_H
#define JSON_SCHEMA_LOCATE_H

#include "tree.h"

enum draft { DRAFT_4, DRAFT_7, DRAFT_2019, DRAFT_2020 }; /* Draft 6 is read as 7. */

struct place {
    const cv_value *tree;
    cv_str base; /* The URI that references here are relative to. */
    enum draft draft;
};

struct locator {
    cv_arena *arena;
    cv_cache *places;  /* By URI: documents, ids and anchors. */
    cv_cache *members; /* By an object's address and a name. */
    bool no_modern_drafts;
    size_t uri_bytes; /* Made so far. */
};

/* Makes a document, and each id and anchor in it, known. Returns its root. */
struct place locate_document(struct locator *locator, cv_str name, const cv_value *tree,
                             enum draft fallback);
/* The place of a subschema. */
struct place locate_child(struct locator *locator, struct place parent, const cv_value *tree);
bool locate_reference(struct locator *locator, struct place from, cv_str reference,
                      struct place *found);
/* Whether ids and references have made so much text that the schema must be refused. */
bool locator_is_full(const struct locator *locator);

#endif
