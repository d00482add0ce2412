/* values.h - carries values between Connect and SQLite, and converts them for CAST. */
#ifndef SELECT_VALUES_H
#define SELECT_VALUES_H

#include "plugins/transforms/metadata/metadata.h"
#include "query.h"

#include <sqlite3.h>

/* Errors are DATA, and new strings are put in the batch. */

/* Makes a datum the result of a function. */
cv_status value_to_sql(struct metadata *metadata, cv_datum datum, sqlite3_context *context,
                       cv_error *err);
cv_status value_from_sql(struct step *step, sqlite3_value *from, cv_value *value, cv_error *err);

/* Unlike SQLite's, this fails rather than give 0 for what is not a number. Blank text is null for
 * any type but a string or bytes. */
cv_status value_cast(struct metadata *metadata, struct cast cast, cv_datum datum, cv_value *value,
                     cv_error *err);
/* Text as the number that it spells, and a date or time as Connect's number. */
cv_status value_as_number(struct step *step, cv_value *value, cv_error *err);
/* A text as the type of `peer`, with which it is to be compared. */
cv_status value_as_peer(struct metadata *metadata, cv_str text, cv_value peer, cv_value *value,
                        cv_error *err);

#endif
