/* browsers.h - keeps web pages of other origins out, and lets in those that CORS settings name.
 *
 * Only a browser can be made to send a request against its user's will, so every rule here rests on
 * a header that browsers send and that a page cannot take away. Other tools pass untouched. */
#ifndef WORKER_REST_BROWSERS_H
#define WORKER_REST_BROWSERS_H

#include "worker/rest/exchange.h"

/* In origins and hosts, a * stands for any text, and letter case does not count. An origin may also
 * be a regular expression. */
struct browser_policy {
    cv_list origins, methods;
    cv_list hosts;      /* Names that are known to be this worker's. */
    bool authenticated; /* Every request needs a password. */
};

/* Adds CORS headers. Replies to a preflight, and to a request that it refuses. */
void browsers_screen(const struct browser_policy *policy, struct exchange *exchange);

#endif
