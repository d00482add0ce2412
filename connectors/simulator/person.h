/* person.h - made-up people. Their mail domains, telephone numbers and national numbers are of the
 * kinds that are set aside for examples, so they reach nobody. */
#ifndef CONNECTORS_SIMULATOR_PERSON_H
#define CONNECTORS_SIMULATOR_PERSON_H

#include <culvert/schema.h>

/* All of a person's fields follow from the seed, so they agree with one another. */
struct person {
    uint64_t seed;
    int64_t today; /* In days since 1970. */
};

/* Ends with NULL. A field is known by its position here. */
extern const char *const person_fields[];

/* Optional, and never freed. */
const cv_schema *person_field_schema(size_t field);
cv_value person_field(struct person person, size_t field, cv_arena *arena);

#endif
