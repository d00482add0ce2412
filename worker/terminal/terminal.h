/* terminal.h - what commands print. Names, traces and records are other people's text, so all of it
 * is escaped here: nothing can move the cursor, start a line or reorder what is shown. */
#ifndef WORKER_TERMINAL_TERMINAL_H
#define WORKER_TERMINAL_TERMINAL_H

#include <culvert/memory.h>
#include <jansson.h>

/* Colours, on a terminal and without NO_COLOR. */
enum style { PLAIN, STRONG, FAINT, GOOD, DOUBTFUL, BAD };

/* Appends `text` with escapes such as \n and \x1b, as far as it fits in `most` columns. Returns
 * how many it takes. */
size_t escape_text(cv_buffer *out, cv_str text, size_t most);

/* From now on lines are cut to this width, and clear what is to their right. */
void say_within(size_t columns);
/* A part of a line of standard output. */
void put_str(enum style style, cv_str text);
void put(enum style style, const char *format, ...) CV_PRINTF(2, 3);
void end_line(void);
/* put, and end_line. */
void say(enum style style, const char *format, ...) CV_PRINTF(2, 3);
/* Each line of `text`, indented. */
void say_lines(enum style style, int indent, const char *text);
/* ASCII only. Unless `indented`, it takes one line. */
void say_json(const json_t *json, bool indented);

/* A message on standard error, without secrets. It may have several lines. */
void complain(const char *format, ...) CV_PRINTF(1, 2);

/* As cv_read_text_file, where "-" is standard input. */
cv_status read_input(cv_arena *arena, const char *path, size_t limit, cv_str *text, cv_error *err);

#endif
