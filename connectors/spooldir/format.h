/* format.h - what turns a file's text into rows. */
#ifndef CONNECTORS_SPOOLDIR_FORMAT_H
#define CONNECTORS_SPOOLDIR_FORMAT_H

#include "connectors/spooldir/settings.h"
#include "connectors/spooldir/text.h"

struct row {
    cv_str text;    /* As in the file, without its line ending. Null when there is no row. */
    int64_t line;   /* On which it starts. It is set after an error too. */
    int64_t offset; /* As the Java connector counts it. */
    const cv_schema *schema;
    cv_value value;
};

struct format {
    const cv_settings *settings;
    bool has_schemas;
    /* A parser for one file. It lives in `arena`, whose reset releases all that it has. */
    void *(*open)(const struct settings *, cv_task *, const char *file, cv_arena *);
    /* Takes the next row from the text, into `arena`. If there is none, the text has ended or needs
     * filling. Errors are DATA. */
    cv_status (*next)(void *parser, struct text *, cv_arena *, struct row *, cv_error *);
};

extern const struct format csv_format, json_format, schemaless_format;

#endif
