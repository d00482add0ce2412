/* connect.c - opens a connection with the given credentials and no others. */
#include "plugins/sdk/postgres/session.h"

#include <poll.h>
#include <stdlib.h>

#define CONNECT_TIMEOUT_MS 10000
/* Sent as statements, since connection poolers refuse most start-up options. */
#define SESSION_SETTINGS                                                                           \
    "SET datestyle = 'ISO'; SET timezone = 'UTC'; SET intervalstyle = 'postgres';"                 \
    "SET extra_float_digits = 3; SET bytea_output = 'hex'; SET standard_conforming_strings = on"

static bool is_set(const char *text) { return text && *text; }
static const char *or_else(const char *text, const char *other) {
    return is_set(text) ? text : other;
}

static cv_status check_hosts(const char *hosts, cv_error *err) {
    cv_str host;
    for (cv_str rest = cv_cstr(or_else(hosts, "")); cv_str_split(&rest, ',', &host);) {
        host = cv_str_trim(host);
        /* Each of these means a local socket, where the worker's own account is the login. */
        if (host.size == 0 || host.data[0] == '/' || host.data[0] == '@') {
            cv_fail(err, CV_ERR_CONFIG, "the PostgreSQL host is empty or a local socket");
            return cv_hint(err, "Give a host name or an address, such as localhost.");
        }
    }
    return CV_OK;
}

cv_status cv_pg_check(cv_task *task, const cv_pg_options *options, cv_error *err) {
    if (check_hosts(options->host, err) != CV_OK)
        return err->status;
    if (is_set(options->ssl_cert) && !is_set(options->ssl_key))
        return cv_fail(err, CV_ERR_CONFIG, "sslcert is set without sslkey");
    /* libpq would load what stands before the colon as an OpenSSL engine. */
    if (is_set(options->ssl_key) && strchr(options->ssl_key, ':'))
        return cv_fail(err, CV_ERR_CONFIG, "the path in sslkey has a colon in it");
    bool system_roots = cv_str_is(cv_cstr(options->ssl_root_cert), "system");
    const char *paths[] = {system_roots ? NULL : options->ssl_root_cert, options->ssl_cert,
                           options->ssl_key};
    for (size_t i = 0; i < CV_COUNT(paths); i++)
        if (is_set(paths[i]) && cv_task_check_path(task, paths[i], err) != CV_OK)
            return err->status;
    return CV_OK;
}

static void add_setting(cv_buffer *out, const char *key, cv_str value) {
    cv_buffer_printf(out, " %s='", key);
    for (size_t i = 0; i < value.size; i++) {
        if (value.data[i] == '\'' || value.data[i] == '\\')
            cv_buffer_add_byte(out, '\\');
        cv_buffer_add_byte(out, value.data[i]);
    }
    cv_buffer_add_byte(out, '\'');
}

/* A string, because there an empty value hides the environment's; in an array it does not. */
static void describe(cv_task *task, const cv_pg_options *options, cv_buffer *out) {
    const char *const settings[][2] = {
        {"hostaddr", NULL},
        {"dbname", options->database},
        {"user", options->user},
        {"password", options->password},
        {"passfile", "/dev/null/none"},
        {"require_auth", "!gss,!sspi"},
        {"gssencmode", "disable"},
        {"sslmode", or_else(options->ssl_mode, "prefer")},
        {"sslrootcert", options->ssl_root_cert},
        {"sslcertmode", is_set(options->ssl_cert) ? "allow" : "disable"},
        {"sslcert", options->ssl_cert},
        {"sslkey", options->ssl_key},
        {"sslpassword", or_else(options->ssl_password, "none")}, /* Or OpenSSL would prompt. */
        {"channel_binding", or_else(options->channel_binding, "prefer")},
        {"target_session_attrs", or_else(options->target_session, "any")},
        {"options", options->server_options},
        {"application_name", or_else(options->application, cv_task_connector(task))},
        {"replication", options->replication ? "database" : "false"},
        {"client_encoding", "UTF8"},
        /* A server that vanishes is noticed within two minutes. */
        {"keepalives_idle", "30"},
        {"keepalives_interval", "10"},
        {"tcp_user_timeout", "120000"},
    };
    for (size_t i = 0; i < CV_COUNT(settings); i++)
        add_setting(out, settings[i][0], cv_cstr(settings[i][1]));
}

static void on_notice(void *task, const PGresult *notice) {
    /* Its text may quote a row, as a trigger's often does. */
    cv_log(task, CV_LOG_DEBUG, "PostgreSQL sent a notice with SQLSTATE %s",
           or_else(PQresultErrorField(notice, PG_DIAG_SQLSTATE), "none"));
}

static cv_status shake_hands(cv_pg *pg, int timeout_ms, cv_error *err) {
    int64_t deadline = cv_clock_ms() + timeout_ms;
    PQsetNoticeReceiver(pg->conn, on_notice, pg->task);
    PQsetErrorVerbosity(pg->conn, PQERRORS_VERBOSE); /* The only way to a login's SQLSTATE. */
    PostgresPollingStatusType step = PGRES_POLLING_WRITING;
    while (step != PGRES_POLLING_OK) {
        if (PQstatus(pg->conn) == CONNECTION_BAD)
            return session_explain_connect(pg, err);
        bool ready;
        if (session_wait(pg, step == PGRES_POLLING_READING ? POLLIN : POLLOUT, &ready, err))
            return err->status;
        if (ready)
            step = PQconnectPoll(pg->conn);
        else if (cv_clock_ms() >= deadline)
            return cv_fail(err, CV_ERR_RETRY, "no answer for %d ms", timeout_ms);
    }
    PQsetErrorVerbosity(pg->conn, PQERRORS_TERSE);
    PQsetnonblocking(pg->conn, 1);
    return cv_pg_run(pg, SESSION_SETTINGS, NULL, 0, NULL, err);
}

static cv_pg *open_host(cv_task *task, const cv_pg_options *options, cv_str host, cv_str port,
                        cv_error *err) {
    cv_buffer description = {0};
    add_setting(&description, "host", host);
    add_setting(&description, "port", port);
    describe(task, options, &description);
    cv_pg *pg = cv_alloc(1, sizeof *pg);
    *pg = (cv_pg){.task = task, .conn = PQconnectStart(cv_buffer_cstr(&description))};
    cv_buffer_free(&description);
    int timeout_ms =
        options->connect_timeout_ms > 0 ? options->connect_timeout_ms : CONNECT_TIMEOUT_MS;
    if (shake_hands(pg, timeout_ms, err) == CV_OK)
        return pg;
    cv_wrap(err, "could not connect to PostgreSQL at %.*s:%.*s", CV_STR_ARG(host),
            CV_STR_ARG(port));
    cv_pg_close(pg);
    return NULL;
}

/* One host at a time: without blocking, libpq never gives up on a silent one for the next. */
cv_pg *cv_pg_open(cv_task *task, const cv_pg_options *options, cv_error *err) {
    if (cv_pg_check(task, options, err) != CV_OK)
        return NULL;
    cv_str hosts = cv_cstr(options->host), ports = cv_cstr(or_else(options->port, "5432"));
    cv_str host, port = {0};
    while (cv_str_split(&hosts, ',', &host)) {
        if (ports.data)
            cv_str_split(&ports, ',', &port);
        cv_pg *pg = open_host(task, options, cv_str_trim(host), cv_str_trim(port), err);
        if (pg || err->status != CV_ERR_RETRY || cv_task_is_stopping(task))
            return pg;
    }
    return NULL;
}

void cv_pg_close(cv_pg *pg) {
    if (!pg)
        return;
    PQfinish(pg->conn);
    free(pg);
}

PGconn *cv_pg_conn(cv_pg *pg) { return pg->conn; }
