/* text.h - values as the text that PostgreSQL reads. Writers append, and their errors are DATA. */
#ifndef CONNECTORS_JDBC_POSTGRES_TEXT_H
#define CONNECTORS_JDBC_POSTGRES_TEXT_H

#include "connectors/jdbc/sink/target.h"

/* A value that is not null, as a parameter. */
cv_status text_write_value(cv_buffer *out, const struct calendar *calendar,
                           const struct column *column, cv_value value, cv_error *err);
/* A row, as a line of COPY. */
cv_status text_write_line(cv_buffer *out, const struct calendar *calendar, struct row row,
                          cv_error *err);

#endif
