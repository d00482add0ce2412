/* cursor.h - how far the source has come, and so which items of a page are new. */
#ifndef CONNECTORS_HTTP_CURSOR_H
#define CONNECTORS_HTTP_CURSOR_H

#include "connectors/http/page.h"

/* Start it zeroed, fill in the rules, and call cursor_set. */
struct cursor {
    bool all_new;    /* Every item of every reply is sent. */
    bool by_time;    /* The server leaves it to us to tell old items by their time. */
    bool ordered;    /* It is known which end of a page is the older. */
    cv_value offset; /* A map of strings. */
    bool timed;
    struct instant time;

    cv_arena *arena;
    cv_cache *seen; /* How often each item was in the last page that had any; may be NULL. */
};

/* Takes a flat map. The CONFIG error is about its timestamp. */
cv_status cursor_set(struct cursor *cursor, cv_value offset, cv_error *err);
/* Leaves only the new items in the page, and moves past them. Returns whether it has moved. */
bool cursor_advance(struct cursor *cursor, struct page *page);
void cursor_free(struct cursor *cursor);

#endif
