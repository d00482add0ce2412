/* offset_texts.h - the keys and values that Connect stores for source offsets. Free the results. */
#ifndef WORKER_STORAGE_OFFSET_TEXTS_H
#define WORKER_STORAGE_OFFSET_TEXTS_H

#include <culvert/base.h>

/* ["connector",partition] */
char *offset_key_of(const char *connector, const char *partition);
/* The text after the connector's name in a well-formed key. Borrowed. */
cv_str offset_key_partition(const char *key);
/* The same text for all spellings of one JSON document. */
char *offset_identity_of(const char *text);

/* An offset as Java knows it: without its private members. The whole text is then kept beside it,
 * as a note that Java never sees. NULL for NULL. */
char *offset_public_part(const char *offset);
/* The note, if it still goes with this stored offset; or else that offset. Borrowed. */
const char *offset_with_note(const char *stored, const char *note);

#endif
