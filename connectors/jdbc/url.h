/* url.h - what a JDBC URL says. No message quotes one, since it may hold a password. */
#ifndef CONNECTORS_JDBC_URL_H
#define CONNECTORS_JDBC_URL_H

#include <culvert/postgres.h>

struct address {
    enum { POSTGRESQL, SQLITE } kind;

    cv_pg_options postgres;
    const char *search_path; /* May be NULL. */

    const char *path;    /* Never in a form that SQLite would take for a URI. */
    const char *pragmas; /* Statements to run first. */
    int32_t busy_ms;
};

/* `properties` are the driver's, which those in the URL override. Errors are CONFIG. */
cv_status url_parse(cv_arena *arena, cv_str url, const cv_config *properties,
                    struct address *address, cv_error *err);

#endif
