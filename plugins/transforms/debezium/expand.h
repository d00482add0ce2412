/* expand.h - JSON text as a struct, with the schema that Debezium's outbox router guesses. */
#ifndef TRANSFORMS_DEBEZIUM_EXPAND_H
#define TRANSFORMS_DEBEZIUM_EXPAND_H

#include "debezium.h"

#include <culvert/json.h>

struct expander {
    int32_t keeps_nulls, keeps_empty_arrays; /* Settings with two choices each. */
    int32_t field_names;
    cv_json *json;
};

/* Replaces a string with what it spells, named `name`. Keeps schemas in `step->text_plans`, under
 * texts that start with a NUL. A DATA error, which changes nothing, says why there is no schema. */
cv_status expand(struct step *step, struct expander *expander, cv_str name, cv_datum *datum,
                 cv_error *err);

#endif
