/* errors.c - tells an outage from bad data and from a wrong setting. */
#include "plugins/sdk/postgres/session.h"

#include <stdio.h>

/* The first prefix that matches decides. See "PostgreSQL Error Codes" in its manual. */
static const struct {
    const char *prefix;
    cv_status status;
    const char *hint;
} classes[] = {
    {"08", CV_ERR_RETRY, NULL}, /* Connection. */
    {"22", CV_ERR_DATA, NULL},
    {"23", CV_ERR_DATA, NULL},
    {"25006", CV_ERR_RETRY, NULL}, /* Read-only, as during a failover. */
    {"25P03", CV_ERR_RETRY, NULL}, /* Idle in a transaction for too long. */
    {"25P04", CV_ERR_RETRY, NULL}, /* In a transaction for too long. */
    {"28", CV_ERR_CONFIG, "Check the user, the password and the server's pg_hba.conf."},
    {"3D", CV_ERR_CONFIG, "Check the name of the database."},
    {"3F", CV_ERR_CONFIG, NULL}, /* No such schema. */
    {"40", CV_ERR_RETRY, NULL},  /* Deadlock, or a conflict with recovery. */
    {"42501", CV_ERR_CONFIG, "Grant that right to the connector's user."},
    {"42", CV_ERR_CONFIG, NULL},
    {"53", CV_ERR_RETRY, NULL},    /* Out of disk, memory or connections. */
    {"55006", CV_ERR_RETRY, NULL}, /* In use. */
    {"55P03", CV_ERR_RETRY, NULL}, /* Locked. */
    {"57", CV_ERR_RETRY, NULL},    /* Cancelled, starting or shutting down. */
    {"58", CV_ERR_RETRY, NULL},    /* Input or output. */
};

/* What libpq says when trying again cannot help. It has no codes for its own errors. */
static const char *const lasting_faults[] = {
    "no password supplied",
    "certificate",
    "private key",
    "does not support SSL",
    "invalid ",
    "channel binding",
    "authentication method requirement",
};

static cv_str first_line(const char *text) { return cv_str_of(text, strcspn(text, "\n")); }

static cv_status classify(cv_pg *pg, cv_str message, cv_status otherwise, cv_error *err) {
    size_t i = 0;
    while (i < CV_COUNT(classes) && !cv_str_starts_with(cv_cstr(pg->sqlstate), classes[i].prefix))
        i++;
    bool known = i < CV_COUNT(classes);
    cv_fail(err, known ? classes[i].status : otherwise, "%.*s (SQLSTATE %s)", CV_STR_ARG(message),
            pg->sqlstate);
    return known && classes[i].hint ? cv_hint(err, "%s", classes[i].hint) : err->status;
}

/* A data exception quotes the value, with marks that depend on the server's language. */
static cv_str before_value(cv_str message) {
    size_t size = 0;
    while (size < message.size && !strchr("\":", message.data[size]) &&
           (unsigned char)message.data[size] < 0x80)
        size++;
    cv_str start = cv_str_trim(cv_str_of(message.data, size));
    return start.size < message.size && !memchr(start.data, ' ', start.size)
               ? cv_cstr("a value does not fit its type")
               : start;
}

cv_status cv_pg_explain(cv_pg *pg, const PGresult *result, cv_error *err) {
    ExecStatusType kind = PQresultStatus(result);
    if (kind != PGRES_FATAL_ERROR && kind != PGRES_BAD_RESPONSE)
        return CV_OK;
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    snprintf(pg->sqlstate, sizeof pg->sqlstate, "%s", sqlstate ? sqlstate : "");
    if (!sqlstate || !primary)
        return cv_fail(err, CV_ERR_RETRY, "lost the connection to PostgreSQL: %.*s",
                       CV_STR_ARG(first_line(PQerrorMessage(pg->conn))));
    cv_str message = first_line(primary);
    if (cv_str_starts_with(cv_cstr(sqlstate), "22"))
        message = before_value(message);
    return classify(pg, message, CV_ERR_FATAL, err);
}

cv_status session_explain_connect(cv_pg *pg, cv_error *err) {
    const char *text = PQerrorMessage(pg->conn);
    /* The server's refusal reads "FATAL:  28P01: password authentication failed". */
    for (const char *at = text; (at = strstr(at, ":  ")); at++) {
        int size = 0;
        if (sscanf(at, ":  %5[0-9A-Z]: %n", pg->sqlstate, &size) == 1 && size > 0)
            return classify(pg, first_line(at + size), CV_ERR_RETRY, err);
    }
    cv_status status = CV_ERR_RETRY;
    for (size_t i = 0; i < CV_COUNT(lasting_faults); i++)
        if (strstr(text, lasting_faults[i]))
            status = CV_ERR_CONFIG;
    const char *reason = strstr(text, " failed: "); /* After the address, which the caller gives. */
    return cv_fail(err, status, "%.*s",
                   CV_STR_ARG(first_line(reason ? reason + strlen(" failed: ") : text)));
}

const char *cv_pg_sqlstate(const cv_pg *pg) { return pg->sqlstate; }
