/* envelope.h - {"schema":S,"payload":V}, in both directions. One thread uses it at a time. */
#ifndef CONVERTERS_JSON_ENVELOPE_H
#define CONVERTERS_JSON_ENVELOPE_H

#include <culvert/batch.h>
#include <culvert/json.h>

struct envelopes {
    cv_json *json;      /* Borrowed. */
    const char *prefix; /* Of the converter's settings, for hints. */
    cv_cache *heads;    /* What goes before a payload, by schema id. */
    cv_cache *schemas;  /* By their text. */
    bool grown;         /* `schemas` has gained an entry since it was last trimmed. */

    /* The envelope last read, less its payload. The next is nearly always the same, and then only
     * its payload is parsed. `before` is empty when there is none. */
    cv_buffer before, after;
    const cv_schema *schema;
};

void envelopes_open(struct envelopes *, cv_json *json, const char *prefix, size_t cache_size);
/* Accepts a zeroed one. */
void envelopes_close(struct envelopes *);
/* Call it before each batch. The schemas that were read stay alive until then. */
void envelopes_trim(struct envelopes *);

/* Sets the datum's schema and value from its bytes. */
cv_status envelope_read(struct envelopes *, cv_datum *datum, cv_arena *arena, cv_error *err);
cv_status envelope_write(struct envelopes *, const cv_datum *datum, cv_buffer *out, cv_error *err);
/* Whether a document is an envelope. The answer is quick for most that are not. */
bool envelope_is(cv_json *json, cv_str text, cv_arena *arena);

#endif
