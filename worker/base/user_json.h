/* user_json.h - JSON that a person wrote: a request's body, or a connector's file. */
#ifndef WORKER_BASE_USER_JSON_H
#define WORKER_BASE_USER_JSON_H

#include <culvert/memory.h>
#include <jansson.h>

enum { USER_JSON_MAX_DEPTH = 32 };

/* Reads `text`, which has a NUL after it. With `numbers_as_text`, a member that is a number becomes
 * a string with the same spelling. NULL with a CONFIG error whose message starts with `subject`,
 * such as "The body", and never quotes the text. */
json_t *user_json_read(cv_str text, bool numbers_as_text, const char *subject, cv_error *err);

#endif
