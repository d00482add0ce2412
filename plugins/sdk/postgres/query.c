/* query.c - sends statements and waits for their results, without ever blocking a stop. */
#include "plugins/sdk/postgres/session.h"

#include <poll.h>

#define STOP_CHECK_MS 100
/* Lets a COMMIT that is under way be answered, so that a clean stop repeats no records. */
#define STOP_GRACE_MS 2000

cv_status session_wait(cv_pg *pg, short events, bool *ready, cv_error *err) {
    struct pollfd socket = {.fd = PQsocket(pg->conn), .events = events};
    bool stopping = cv_task_is_stopping(pg->task);
    *ready = false;
    if (socket.fd < 0)
        return cv_pg_explain(pg, NULL, err);
    if (stopping && !pg->give_up_at)
        pg->give_up_at = cv_clock_ms() + STOP_GRACE_MS;
    if (stopping && cv_clock_ms() >= pg->give_up_at)
        return cv_fail(err, CV_ERR_RETRY, "the task is stopping");
    if (events == POLLIN && !stopping)
        *ready = cv_task_wait(pg->task, socket.fd, STOP_CHECK_MS);
    else
        *ready = poll(&socket, 1, STOP_CHECK_MS) > 0;
    return CV_OK;
}

static cv_status consume(cv_pg *pg, cv_error *err) {
    return PQconsumeInput(pg->conn) ? CV_OK : cv_pg_explain(pg, NULL, err);
}

static cv_status wait_and_consume(cv_pg *pg, short events, cv_error *err) {
    bool ready;
    if (session_wait(pg, events, &ready, err) != CV_OK)
        return err->status;
    return ready ? consume(pg, err) : CV_OK;
}

cv_status cv_pg_receive(cv_pg *pg, int ms, cv_error *err) {
    cv_task_wait(pg->task, PQsocket(pg->conn), ms);
    return consume(pg, err);
}

/* It reads as well, since a server whose answers are not taken stops reading. */
cv_status cv_pg_flush(cv_pg *pg, cv_error *err) {
    int unsent;
    while ((unsent = PQflush(pg->conn)) > 0)
        if (wait_and_consume(pg, POLLIN | POLLOUT, err) != CV_OK)
            return err->status;
    return unsent == 0 ? CV_OK : cv_pg_explain(pg, NULL, err);
}

cv_status cv_pg_next(cv_pg *pg, PGresult **result, cv_error *err) {
    *result = NULL;
    cv_status status = cv_pg_flush(pg, err);
    while (status == CV_OK && PQisBusy(pg->conn))
        status = wait_and_consume(pg, POLLIN, err);
    if (status == CV_OK)
        *result = PQgetResult(pg->conn);
    return status;
}

static bool starts_copy(const PGresult *result) {
    ExecStatusType kind = PQresultStatus(result);
    return kind == PGRES_COPY_IN || kind == PGRES_COPY_OUT || kind == PGRES_COPY_BOTH;
}

cv_status cv_pg_finish(cv_pg *pg, PGresult **result, cv_error *err) {
    PGresult *last = NULL, *next;
    cv_status status = CV_OK;
    while (!starts_copy(last)) {
        cv_error lost;
        if (cv_pg_next(pg, &next, &lost) != CV_OK && status != CV_ERR_RETRY)
            status = (*err = lost).status;
        if (!next)
            break;
        if (status == CV_OK)
            status = cv_pg_explain(pg, next, err);
        PQclear(last);
        last = next;
    }
    if (result)
        *result = status == CV_OK ? last : NULL;
    if (!result || status != CV_OK)
        PQclear(last);
    return status;
}

cv_status cv_pg_run(cv_pg *pg, const char *sql, const char *const *parameters, int count,
                    PGresult **result, cv_error *err) {
    if (result)
        *result = NULL;
    int sent = count > 0 ? PQsendQueryParams(pg->conn, sql, count, NULL, parameters, NULL, NULL, 0)
                         : PQsendQuery(pg->conn, sql);
    return sent ? cv_pg_finish(pg, result, err) : cv_pg_explain(pg, NULL, err);
}

static void quote(cv_buffer *out, cv_str text, char mark) {
    cv_buffer_add_byte(out, mark);
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == mark)
            cv_buffer_add_byte(out, mark);
        cv_buffer_add_byte(out, text.data[i]);
    }
    cv_buffer_add_byte(out, mark);
}

void cv_pg_quote_name(cv_buffer *out, cv_str name) { quote(out, name, '"'); }
void cv_pg_quote_text(cv_buffer *out, cv_str text) { quote(out, text, '\''); }
