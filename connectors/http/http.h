/* http.h - the HTTP connectors, and what they share. */
#ifndef CONNECTORS_HTTP_HTTP_H
#define CONNECTORS_HTTP_HTTP_H

#include <culvert/http.h>
#include <culvert/plugin.h>

/* Keeps the client from calling a body a form, which it would do by default. */
#define NO_CONTENT_TYPE "Content-Type:"

extern const cv_source http_source;
extern const cv_sink http_sink;

/* Checks a URL, and gives its scheme, host and port. Messages show no more, since the path or the
 * query often holds a key. */
cv_status origin_of(cv_arena *arena, cv_str url, cv_str *origin, cv_error *err);
/* A header for cv_http_request. */
cv_str header_line(cv_arena *arena, cv_str name, cv_str value);
/* Fills `err` for a status that was not wanted: RETRY if it may pass, and otherwise CONFIG. */
cv_status unwanted_status(int32_t status, const char *url_setting, cv_error *err);

#endif
