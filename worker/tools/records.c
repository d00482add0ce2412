/* records.c - a record as rows of a stage, a part and its contents. */
#include "worker/tools/records.h"

#include "worker/tools/api.h"
#include <inttypes.h>
#include <sys/param.h>

struct rows {
    const char *stage; /* Until its first row has been printed. */
    int width;         /* Of the stages' column; 0 for none. */
};

static void start_row(struct rows *rows, const char *part) {
    put(PLAIN, "  ");
    if (rows->width > 0)
        put(STRONG, "%-*s  ", rows->width, rows->stage ? rows->stage : "");
    put(FAINT, "%-*s", *part ? 11 : 0, part);
    rows->stage = NULL;
}

static void say_datum(struct rows *rows, const json_t *datum, const json_t *before) {
    const json_t *data = json_object_get(datum, "data");
    if (!json_is_object(datum))
        put(FAINT, "(null)");
    else if (member_is(datum, "format", "hidden"))
        put(FAINT, "(hidden, since it holds a secret)");
    else if (json_string_length(data) == 0)
        put(FAINT, "(empty)");
    else if (member_is(datum, "format", "base64"))
        put(FAINT, "(base64) ");
    put_str(PLAIN, cv_str_of(json_string_value(data), json_string_length(data)));
    if (member_flag(datum, "truncated"))
        put(FAINT, "... (%" PRId64 " bytes)", member_integer(datum, "size"));
    end_line();
    const char *schema = member_text(datum, "schema");
    if (schema && !member_is(before, "schema", schema)) {
        start_row(rows, "schema");
        say(PLAIN, "%s", schema);
    }
}

/* What is absent is the same as null, or as no headers. */
static bool has_changed(const json_t *view, const json_t *before, const char *part) {
    const json_t *now = json_object_get(view, part);
    if (before)
        return !json_equal(now, json_object_get(before, part));
    return now && !json_is_null(now) && (!json_is_array(now) || json_array_size(now) > 0);
}

static void say_contents(struct rows *rows, const json_t *view, const json_t *before) {
    for (const char *const *part = CV_CHOICES("key", "value"); *part; part++) {
        if (has_changed(view, before, *part) || (!before && **part == 'v')) {
            start_row(rows, *part);
            say_datum(rows, json_object_get(view, *part), json_object_get(before, *part));
        }
    }
    if (!has_changed(view, before, "headers"))
        return;
    json_t *header;
    size_t i;
    json_array_foreach(json_object_get(view, "headers"), i, header) {
        start_row(rows, "header");
        put(PLAIN, "%s: ", member_or(header, "name", ""));
        say_datum(rows, json_object_get(header, "value"), NULL);
    }
    if (i == 0) {
        start_row(rows, "header");
        say(FAINT, "(none)");
    }
}

static void say_view(struct rows *rows, const json_t *view, const json_t *before) {
    rows->stage = member_or(view, "stage", "");
    if (has_changed(view, before, "topic")) {
        start_row(rows, "topic");
        say(PLAIN, "%s", member_or(view, "topic", ""));
    }
    for (const char *const *part = CV_CHOICES("partition", "timestamp"); before && *part; part++) {
        if (!has_changed(view, before, *part))
            continue;
        start_row(rows, *part);
        if (json_is_integer(json_object_get(view, *part)))
            say(PLAIN, "%" PRId64, member_integer(view, *part));
        else
            say(FAINT, "(none)");
    }
    say_contents(rows, view, before);
    if (rows->stage) {
        start_row(rows, "");
        say(FAINT, "(unchanged)");
    }
}

void record_put_origin(const json_t *origin) {
    if (member_text(origin, "topic"))
        put(PLAIN, ", from %s:%" PRId64 " at offset %" PRId64, member_text(origin, "topic"),
            member_integer(origin, "partition"), member_integer(origin, "offset"));
}

void record_say_contents(const json_t *letter) { say_contents(&(struct rows){0}, letter, NULL); }

void record_say_stages(const json_t *record) {
    const json_t *views = json_object_get(record, "stages");
    struct rows rows = {.width = (int)strlen(member_or(record, "at", "decoded"))};
    for (size_t i = 0; i < json_array_size(views); i++)
        rows.width = MAX(rows.width, (int)strlen(member_or(json_array_get(views, i), "stage", "")));
    for (size_t i = 0; i < json_array_size(views); i++)
        say_view(&rows, json_array_get(views, i), i > 0 ? json_array_get(views, i - 1) : NULL);
    if (member_is(record, "fate", "passed"))
        return;
    rows.stage = member_or(record, "at", "");
    start_row(&rows, "");
    bool rejected = member_is(record, "fate", "rejected");
    put(rejected ? BAD : DOUBTFUL, rejected ? "rejected   " : "dropped");
    say(PLAIN, "%s", member_or(record, "error", ""));
}
