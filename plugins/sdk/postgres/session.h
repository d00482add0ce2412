/* session.h - what the parts of the PostgreSQL library share. */
#ifndef CULVERT_SDK_POSTGRES_SESSION_H
#define CULVERT_SDK_POSTGRES_SESSION_H

#include <culvert/postgres.h>
#include <libpq-fe.h>

struct cv_pg {
    cv_task *task;
    PGconn *conn;
    int64_t give_up_at; /* Set once the task is stopping. */
    char sqlstate[6];
};

/* Waits briefly for the socket's poll() `events`, and says whether one came. RETRY after a stop. */
cv_status session_wait(cv_pg *pg, short events, bool *ready, cv_error *err);
/* Explains why the connection could not be made. */
cv_status session_explain_connect(cv_pg *pg, cv_error *err);

#endif
