/* browsers.c - CORS, cross-site requests and DNS rebinding. */
#include "worker/rest/browsers.h"
#include <arpa/inet.h>
#include <culvert/regex.h>
#include <fnmatch.h>
#include <strings.h>

static bool is_listed(cv_list patterns, const char *text) {
    for (size_t i = 0; i < patterns.count; i++)
        if (strcasecmp(patterns.items[i].data, text) == 0 ||
            fnmatch(patterns.items[i].data, text, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

/* Java reads every origin as a regular expression, so that a dot in a plain one matches anything.
 * Here only those that look like one are. */
static bool is_listed_origin(cv_list patterns, const char *origin) {
    bool matches = is_listed(patterns, origin);
    for (size_t i = 0; i < patterns.count && !matches; i++) {
        cv_str pattern = patterns.items[i];
        if (!strpbrk(pattern.data, "\\(|+^$") && !strstr(pattern.data, ".*"))
            continue;
        cv_error err;
        cv_regex *regex = cv_regex_new(pattern, &err);
        if (!regex || cv_regex_matches(regex, cv_cstr(origin), &matches, &err) != CV_OK)
            matches = false;
        cv_regex_free(regex);
    }
    return matches;
}

static bool header_is(const struct exchange *exchange, const char *name, const char *value) {
    const char *found = request_header(exchange, name);
    return found && strcasecmp(found, value) == 0;
}

/* DNS rebinding: a stranger points a name of theirs at this worker, so that their page shares an
 * origin with it. */

/* Whether a stranger could not have registered this name. */
static bool is_private_name(const char *host) {
    static const char *const endings[] = {"*.localhost", "*.local", "*.internal", "*.home.arpa",
                                          "*.svc"};
    for (size_t i = 0; i < CV_COUNT(endings); i++)
        if (fnmatch(endings[i], host, FNM_CASEFOLD) == 0)
            return true;
    return !strchr(host, '.') || inet_pton(AF_INET, host, &(struct in_addr){0}) == 1;
}

/* Browsers send Sec-Fetch-* to HTTPS sites and to localhost only. So Accept-Language without them
 * marks a browser on plain HTTP, and with them a tool such as Node's fetch, or a browser that
 * reached a proxy over HTTPS, where the certificate rules out rebinding. */
static bool is_browser_on_plain_http(const struct exchange *exchange) {
    if (request_header(exchange, "Sec-Fetch-Site"))
        return !request_header(exchange, "X-Forwarded-For") &&
               !request_header(exchange, "X-Forwarded-Proto") &&
               !request_header(exchange, "Forwarded");
    return request_header(exchange, "Origin") || request_header(exchange, "Referer") ||
           (request_header(exchange, "Accept-Language") &&
            !request_header(exchange, "Sec-Fetch-Mode"));
}

static void screen_host(const struct browser_policy *policy, struct exchange *exchange) {
    /* A rebound page has neither the certificate's name nor the password. */
    if (exchange->secure || policy->authenticated || !is_browser_on_plain_http(exchange))
        return;
    cv_str authority = cv_cstr(request_header(exchange, "Host")), name;
    if (cv_str_starts_with(authority, "[") || !cv_str_split(&authority, ':', &name))
        return;
    const char *host = cv_str_copy(exchange->arena, name).data;
    if (!is_private_name(host) && !is_listed(policy->hosts, host))
        reply_error(exchange, 403,
                    "A browser may not reach this worker under the name \"%s\". If the name is "
                    "yours, add it to rest.allowed.hosts in the worker's properties.",
                    host);
}

/* Pages of other origins. */

static bool is_own_origin(const struct exchange *exchange, const char *origin) {
    if (request_header(exchange, "Sec-Fetch-Site"))
        return header_is(exchange, "Sec-Fetch-Site", "same-origin") ||
               header_is(exchange, "Sec-Fetch-Site", "none");
    if (!origin)
        return true;
    /* Another origin's page cannot add X-Forwarded-Host: its preflight would be refused. */
    const char *slashes = strstr(origin, "://");
    return slashes && (header_is(exchange, "Host", slashes + 3) ||
                       header_is(exchange, "X-Forwarded-Host", slashes + 3));
}

static bool is_read(const char *method) {
    return strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
}

static const char *join(cv_arena *arena, cv_list list) {
    cv_str text = list.items[0];
    for (size_t i = 1; i < list.count; i++)
        text = cv_str_format(arena, "%s,%s", text.data, list.items[i].data);
    return text.data;
}

static void admit_origin(const struct browser_policy *policy, struct exchange *exchange,
                         const char *origin) {
    static const cv_str simple[] = {{"GET", 3}, {"POST", 4}, {"HEAD", 4}};
    cv_list methods = policy->methods.count ? policy->methods : (cv_list){simple, CV_COUNT(simple)};
    const char *asked = strcmp(exchange->method, "OPTIONS") == 0
                            ? request_header(exchange, "Access-Control-Request-Method")
                            : NULL;
    const char *method = asked ? asked : exchange->method;
    if (!is_read(method) && !is_listed(methods, method) && !is_own_origin(exchange, origin)) {
        reply_error(exchange, 403,
                    "A web page from %s may not use %s. To allow it, add the method to "
                    "access.control.allow.methods in the worker's properties.",
                    origin, method);
        return;
    }
    reply_header(exchange, "Access-Control-Allow-Origin", origin);
    if (asked) {
        reply_header(exchange, "Access-Control-Allow-Methods", join(exchange->arena, methods));
        reply_header(exchange, "Access-Control-Allow-Headers",
                     "X-Requested-With,Content-Type,Accept,Origin,Authorization");
        reply_header(exchange, "Access-Control-Max-Age", "60");
        exchange->status = 200;
    }
}

void browsers_screen(const struct browser_policy *policy, struct exchange *exchange) {
    const char *origin = request_header(exchange, "Origin");
    if (policy->origins.count > 0)
        reply_header(exchange, "Vary", "Origin");
    /* Following a link from another site is harmless: it has no Origin, and changes nothing. */
    bool is_link = !origin && is_read(exchange->method);
    if (origin && is_listed_origin(policy->origins, origin))
        admit_origin(policy, exchange, origin);
    else if (is_link || is_own_origin(exchange, origin))
        screen_host(policy, exchange);
    else
        reply_error(exchange, 403,
                    "A web page from %s may not call this worker. To allow it, add that origin to "
                    "access.control.allow.origin in the worker's properties.",
                    origin ? origin : "another site");
}
