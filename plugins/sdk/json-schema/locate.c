/* locate.c - base URIs, anchors and JSON pointers. */
#include "locate.h"

#include <ctype.h>
#include <stdlib.h>

#define MAX_URI_BYTES ((size_t)64 << 20)

bool locator_is_full(const struct locator *locator) { return locator->uri_bytes > MAX_URI_BYTES; }

/* The size of the longest start of `text` that has none of `stops`. */
static size_t span(cv_str text, size_t from, const char *stops) {
    while (from < text.size && !(text.data[from] && strchr(stops, text.data[from])))
        from++;
    return from;
}

/* Where the path starts, after any scheme and host. */
static size_t path_start(cv_str uri) {
    size_t colon = span(uri, 0, ":/");
    if (colon == uri.size || uri.data[colon] != ':')
        return 0;
    cv_str rest = cv_str_of(uri.data + colon, uri.size - colon);
    return cv_str_starts_with(rest, "://") ? span(uri, colon + 3, "/") : colon + 1;
}

static size_t last_segment(const char *uri, size_t root, size_t end) {
    while (end > root && uri[end - 1] != '/')
        end--;
    return end;
}

/* RFC 3986's resolution, for a reference without its fragment. */
static cv_str resolve(struct locator *locator, cv_str base, cv_str reference) {
    if (reference.size == 0 || locator_is_full(locator))
        return base;
    if (path_start(reference) > 0)
        return reference;
    size_t root = path_start(base);
    size_t size = reference.data[0] == '/' ? root : last_segment(base.data, root, base.size);
    locator->uri_bytes += size + reference.size;
    char *uri = cv_arena_alloc(locator->arena, size + reference.size + 2);
    memcpy(uri, base.data, size);
    if (size > 0 && size == root && reference.data[0] != '/' && uri[size - 1] != ':')
        uri[size++] = '/';
    for (cv_str segment; cv_str_split(&reference, '/', &segment);) {
        if (cv_str_is(segment, "..") && size > root + 1) {
            size = last_segment(uri, root, size - 1);
        } else if (!cv_str_is(segment, ".")) {
            memcpy(uri + size, segment.data, segment.size);
            size += segment.size;
            if (reference.data)
                uri[size++] = '/';
        }
    }
    return cv_str_of(uri, size);
}

/* Confluent's converter writes anchors as "id", whatever the draft. */
static cv_str id_of(cv_value tree, enum draft draft) {
    cv_str id = tree_text(tree, "$id"), old = tree_text(tree, "id");
    return !id.data && (draft == DRAFT_4 || cv_str_starts_with(old, "#")) ? old : id;
}

struct place locate_child(struct locator *locator, struct place parent, const cv_value *tree) {
    cv_str id = id_of(*tree, parent.draft);
    id.size = span(id, 0, "#");
    return (struct place){tree, resolve(locator, parent.base, id), parent.draft};
}

static cv_str anchor_uri(struct locator *locator, cv_str base, cv_str anchor) {
    locator->uri_bytes += base.size + anchor.size;
    if (anchor.size == 0 || locator_is_full(locator))
        return base;
    return cv_str_format(locator->arena, "%.*s#%.*s", CV_STR_ARG(base), CV_STR_ARG(anchor));
}

/* The first to claim a URI keeps it. */
static void claim(struct locator *locator, cv_str base, cv_str anchor, struct place place) {
    cv_str uri = anchor_uri(locator, base, anchor);
    if (!locator_is_full(locator) && !cv_cache_get(locator->places, uri))
        cv_cache_put(locator->places, uri,
                     memcpy(cv_arena_alloc(locator->arena, sizeof place), &place, sizeof place));
}

static bool is_one_of(cv_str name, const char *const *names) {
    while (*names && !cv_str_is(name, *names))
        names++;
    return *names != NULL;
}

/* In a `listing`, members have the user's names and are not keywords. */
static void survey(struct locator *locator, struct place place, bool listing) {
    static const char *const data[] = {"enum", "const", "default", "examples", NULL};
    static const char *const listings[] = {"properties", "patternProperties", "definitions",
                                           "$defs",      "dependencies",      "dependentSchemas",
                                           NULL};
    cv_value tree = *place.tree;
    for (size_t i = 0; tree.type == CV_ARRAY && i < tree.size; i++)
        survey(locator, locate_child(locator, place, &tree.as.items[i]), false);
    if (tree.type != CV_MAP)
        return;
    cv_str fragment = id_of(tree, place.draft), uri;
    if (cv_str_split(&fragment, '#', &uri))
        claim(locator, place.base, fragment, place);
    for (size_t i = 0; i < tree.size; i++) {
        cv_str name = tree_name(tree, i);
        const cv_value *member = tree_member(tree, i);
        if (member->type == CV_STRING &&
            (cv_str_is(name, "$anchor") || cv_str_is(name, "$dynamicAnchor")))
            claim(locator, place.base, cv_value_str(*member), place);
        if (listing || !is_one_of(name, data))
            survey(locator, locate_child(locator, place, member),
                   !listing && is_one_of(name, listings));
    }
}

static enum draft draft_of(const struct locator *locator, cv_value tree, enum draft fallback) {
    cv_str uri = tree_text(tree, "$schema");
    if (!uri.data)
        return fallback;
    if (memmem(uri.data, uri.size, "draft-04", 8))
        return DRAFT_4;
    if (locator->no_modern_drafts)
        return DRAFT_7;
    if (memmem(uri.data, uri.size, "2019-09", 7))
        return DRAFT_2019;
    return memmem(uri.data, uri.size, "2020-12", 7) ? DRAFT_2020 : DRAFT_7;
}

struct place locate_document(struct locator *locator, cv_str name, const cv_value *tree,
                             enum draft fallback) {
    struct place outside = {NULL, resolve(locator, cv_cstr(""), name),
                            draft_of(locator, *tree, fallback)};
    struct place root = locate_child(locator, outside, tree);
    claim(locator, outside.base, cv_cstr(NULL), root);
    survey(locator, root, false);
    return root;
}

static cv_str percent_decode(cv_arena *arena, cv_str text) {
    char *plain = cv_arena_alloc(arena, text.size), *to = plain;
    for (size_t i = 0; i < text.size; i++, to++) {
        const uint8_t *at = (const uint8_t *)text.data + i;
        *to = text.data[i];
        if (*at == '%' && i + 2 < text.size && isxdigit(at[1]) && isxdigit(at[2])) {
            *to = (char)strtol((char[]){(char)at[1], (char)at[2], 0}, NULL, 16);
            i += 2;
        }
    }
    return cv_str_of(plain, (size_t)(to - plain));
}

static cv_str member_key(cv_buffer *key, const cv_value *object, cv_str name, bool escaped) {
    key->size = 0;
    cv_buffer_add(key, cv_str_of(&object, sizeof(uintptr_t)));
    cv_buffer_add_byte(key, '/');
    for (size_t i = 0; i < name.size; i++) {
        char c = name.data[i];
        if (escaped && c == '~' && i + 1 < name.size)
            c = name.data[++i] == '1' ? '/' : '~';
        cv_buffer_add_byte(key, c);
    }
    return cv_buffer_str(key);
}

/* An object is indexed when it is first entered, since it may hold thousands of definitions. */
static const cv_value *step(struct locator *locator, const cv_value *tree, cv_str token) {
    int64_t index;
    if (tree->type == CV_ARRAY && cv_str_to_int64(token, &index) && index >= 0 &&
        index < tree->size)
        return &tree->as.items[index];
    if (tree->type != CV_MAP)
        return NULL;
    cv_buffer key = {0};
    if (!cv_cache_get_id(locator->members, (uintptr_t)tree)) {
        cv_cache_put_id(locator->members, (uintptr_t)tree, (void *)tree);
        for (size_t i = 0; i < tree->size; i++)
            cv_cache_put(locator->members, member_key(&key, tree, tree_name(*tree, i), false),
                         (void *)tree_member(*tree, i));
    }
    const cv_value *member = cv_cache_get(locator->members, member_key(&key, tree, token, true));
    cv_buffer_free(&key);
    return member;
}

bool locate_reference(struct locator *locator, struct place from, cv_str reference,
                      struct place *found) {
    cv_str uri, token;
    cv_str_split(&reference, '#', &uri);
    const struct place *place = cv_cache_get(locator->places, resolve(locator, from.base, uri));
    if (!place) /* A registry reference is named as the "$ref" is written, whatever the base. */
        place = cv_cache_get(locator->places, resolve(locator, cv_cstr(""), uri));
    cv_str fragment = percent_decode(locator->arena, reference);
    if (place && fragment.size > 0 && fragment.data[0] != '/')
        place = cv_cache_get(locator->places, anchor_uri(locator, place->base, fragment));
    if (!place)
        return false;
    *found = *place;
    cv_str_split(&fragment, '/', &token);
    for (bool pointer = token.size == 0; pointer && cv_str_split(&fragment, '/', &token);) {
        const cv_value *tree = step(locator, found->tree, token);
        if (!tree)
            return false;
        bool is_listing = cv_str_is(token, "definitions") || cv_str_is(token, "$defs");
        *found = is_listing ? (struct place){tree, found->base, found->draft}
                            : locate_child(locator, *found, tree);
    }
    return true;
}
