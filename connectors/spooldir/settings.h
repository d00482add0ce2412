/* settings.h - the settings of the spool directory sources, and what is derived from them. */
#ifndef CONNECTORS_SPOOLDIR_SETTINGS_H
#define CONNECTORS_SPOOLDIR_SETTINGS_H

#include "connectors/spooldir/cells.h"
#include <culvert/plugin.h>
#include <culvert/regex.h>

enum { CLEANUP_NONE, CLEANUP_DELETE, CLEANUP_MOVE, CLEANUP_MOVE_BY_DATE };
enum { TIME_FROM_FIELD, TIME_OF_FILE, TIME_OF_PROCESSING };
/* Which empty cells are null: a bit for those without quotes, and one for those with. */
enum { NULL_IF_BARE = 1, NULL_IF_QUOTED = 2 };

/* The first member of a task's state. */
struct settings {
    cv_str topic, input_path, finished_path, error_path, pattern_text, charset;
    int32_t cleanup, time_mode, batch_size, task_count;
    bool halts, recursive, keeps_folders;
    int64_t minimum_age_ms, empty_wait_ms;
    cv_list order;

    cv_str key_text, value_text, key_name, value_name, time_field, zone;
    bool generation_allowed;
    cv_list key_fields, date_patterns;
    int32_t decimal_mark;

    int32_t skip_lines, separator, quote, escape, null_cells;
    bool has_header, case_sensitive, rfc_4180;

    /* From settings_digest. */
    cv_regex *pattern;
    const cv_schema *key_schema, *value_schema; /* Both are NULL when they are generated. */
    struct spelling spelling;
    bool separator_given;
};

extern const cv_settings csv_settings, json_settings, schemaless_settings;

/* Derives the rest, in the task's arena, and checks the folders. Returns NULL, or the setting that
 * the CONFIG error is about. */
const char *settings_digest(struct settings *self, cv_task *task, bool has_schemas, cv_error *err);

#endif
