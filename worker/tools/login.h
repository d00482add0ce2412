/* login.h - what the connection options say about who we are, and whom we trust. */
#ifndef WORKER_TOOLS_LOGIN_H
#define WORKER_TOOLS_LOGIN_H

#include "worker/terminal/command.h"

/* The Authorization header, or null without a user. `in_url` is a URL's "user:password", or null.
 */
cv_status login_header(struct run *run, cv_str in_url, cv_str *header, cv_error *err);
/* Adds Java's ssl.* settings to `tls`. */
cv_status login_tls(struct run *run, cv_config *tls, cv_error *err);

#endif
