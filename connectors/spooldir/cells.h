/* cells.h - reads the text of one cell as a value of a primitive schema. */
#ifndef CONNECTORS_SPOOLDIR_CELLS_H
#define CONNECTORS_SPOOLDIR_CELLS_H

#include <culvert/date_format.h>
#include <culvert/schema.h>
#include <culvert/zone.h>

/* How the files write numbers and times. */
struct spelling {
    char decimal_mark; /* 0 unless the user has said, and so allowed marks between thousands. */
    const cv_zone *zone;
    /* The user's, and then some that cannot be misread. */
    const cv_date_format **formats;
    size_t own_count, count;
    bool formats_first; /* The user's go before ISO 8601. */
};

cv_status spelling_add_formats(struct spelling *spelling, cv_list patterns, cv_arena *arena,
                               cv_error *err);

/* What a conversion works with. Results are in `arena`, or borrowed from the text. */
struct cell_reader {
    const struct spelling *spelling;
    cv_arena *arena;
    cv_buffer room;
};

/* Blank text is null for every type but a string. Errors are DATA, and do not quote the text. */
cv_status cell_read(struct cell_reader *in, const cv_schema *schema, cv_str text, cv_value *value,
                    cv_error *err);
/* The same for a JSON number, which is a time in milliseconds where the schema has one. */
cv_status cell_read_number(struct cell_reader *in, const cv_schema *schema, cv_str text,
                           cv_value *value, cv_error *err);
/* Gives a null the default of a required field, or fails if it has none. */
cv_status cell_settle(const cv_schema *schema, cv_value *value, cv_error *err);

#endif
