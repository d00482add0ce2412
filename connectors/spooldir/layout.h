/* layout.h - works out from the top of a CSV file how its cells are set apart, where its data
 * starts, and which column is which field. It decides only on clear evidence, and otherwise fails
 * with the setting that would tell it. */
#ifndef CONNECTORS_SPOOLDIR_LAYOUT_H
#define CONNECTORS_SPOOLDIR_LAYOUT_H

#include "connectors/spooldir/settings.h"
#include <culvert/delimited.h>

enum { MAX_COLUMNS = 16384 };
/* A column that is no field: one that the schema leaves out, or one that must stay empty. */
enum { COLUMN_IGNORED = -1, COLUMN_EMPTY = -2 };

struct layout {
    cv_dialect dialect;
    size_t data_start;       /* In the top. */
    size_t titles;           /* Rows above the header that were passed over. */
    cv_str header;           /* Its text; null without one. */
    const cv_schema *schema; /* NULL if the top has no row. */
    ptrdiff_t *fields;       /* For each column. */
    size_t width;            /* Of `fields`. Any further cells of a row must be empty. */
    size_t least_width;
    cv_value *absent; /* A row with what the fields that have no column get. */
};

/* `top` is the text after csv.skip.lines, which is all of it if it has `ended`. The layout is in
 * `arena`. Errors are DATA. */
cv_status layout_find(const struct settings *settings, cv_str top, bool ended, cv_arena *arena,
                      struct layout *layout, cv_error *err);

static inline bool cell_is_blank(cv_value cell) {
    return cell.size == 0 || cv_str_trim(cv_value_str(cell)).size == 0;
}
/* An empty line, or one of only separators, as spreadsheets save an empty row. */
bool row_is_blank(cv_value row);

#endif
