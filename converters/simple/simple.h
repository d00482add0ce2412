/* simple.h - the converters that need no schema registry and no parser. */
#ifndef CONVERTERS_SIMPLE_H
#define CONVERTERS_SIMPLE_H

#include <culvert/plugin.h>

#define ALL_PARTS (CV_KEY | CV_VALUE | CV_HEADER)

extern const cv_converter string_converter, simple_header_converter, byte_array_converter,
    boolean_converter, short_converter, integer_converter, long_converter, float_converter,
    double_converter;

/* "key", "value" or "header". */
const char *part_name(const cv_task *task);
/* The setting that chose this converter, such as "value.converter". */
cv_str converter_setting(const cv_task *task);
/* Rejects a record whose data is not of the one type that the converter `name` writes. */
void reject_type(cv_task *task, const cv_slot *slot, const char *name, cv_type wanted);

#endif
