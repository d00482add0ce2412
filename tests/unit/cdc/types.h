/* types.h - every type that has a codec, for the property tests and the fuzz target. */
#ifndef TESTS_UNIT_CDC_TYPES_H
#define TESTS_UNIT_CDC_TYPES_H

#include "connectors/postgres-cdc/values/codec.h"

struct sample {
    const char *type;
    int32_t modifier;
    const char *text; /* Sound in every mode. */
};

extern const struct sample samples[];
extern const size_t sample_count;

enum outcome { REFUSED, FITS, BREAKS_SCHEMA };

/* Reads `text` as a value and as a default of the sample's type. `choice` picks the modes. */
enum outcome read_as(const struct sample *sample, bool is_array, uint32_t choice, cv_str text);

#endif
