/* console.c - serves the web console's files. The console itself is a client of the API. */
#include "worker/console/files.h"
#include "worker/rest/endpoints.h"

/* Without trusted types, a script cannot turn any text into markup or code. */
static const char policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

void get_console(const struct call *call) {
    struct exchange *exchange = call->exchange;
    if (!call->name && !cv_str_ends_with(cv_cstr(call->url.path), "/")) {
        reply_header(exchange, "Location", "ui/"); /* Relative, for a proxy that adds a prefix. */
        exchange->status = 302;
        return;
    }
    const char *name = call->name ? call->name : "index.html", *text = console_file(name);
    if (!text) {
        reply_error(exchange, 404, "HTTP 404 Not Found");
        return;
    }
    reply_header(exchange, "Content-Security-Policy", policy);
    reply_header(exchange, "X-Content-Type-Options", "nosniff");
    reply_header(exchange, "Cache-Control", "no-cache");
    reply_text(exchange, 200, console_file_type(name), cv_cstr(text));
}
