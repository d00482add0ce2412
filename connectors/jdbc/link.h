/* link.h - the settings that the sink and the source share, and the connection that they give. */
#ifndef CONNECTORS_JDBC_LINK_H
#define CONNECTORS_JDBC_LINK_H

#include "connectors/jdbc/database.h"

struct link {
    cv_str url, dialect, zone, calendar_system, quoting;
    int32_t attempts;
    int64_t backoff_ms;

    struct address address;
    struct calendar calendar;
    struct database base;
    bool folds;          /* Names are not quoted, and the database would fold them. */
    struct database *db; /* NULL while there is no connection. */
    int32_t failures;    /* Of link_open, in a row. */
};

/* clang-format off */
#define LINK_SETTINGS(state)                                                                       \
    {CV_BIND("connection.url", state, link.url), .required = true, .importance = CV_HIGH,          \
     .doc = "jdbc:postgresql://HOST:PORT/DATABASE or jdbc:sqlite:PATH, with any driver "           \
            "properties after a question mark."},                                                  \
    {.name = "connection.user", .importance = CV_HIGH, .doc = "The database user."},               \
    {.name = "connection.password", .secret = true, .importance = CV_HIGH,                         \
     .doc = "That user's password."},                                                              \
    {CV_BIND("connection.attempts", state, link.attempts), .fallback = "3", .min = "1",            \
     .doc = "How often to try to connect before the task restarts."},                              \
    {CV_BIND("connection.backoff.ms", state, link.backoff_ms), .fallback = "10000", .min = "0",    \
     .max = "2147483647", .doc = "The pause between those tries."},                                \
    {.name = "connection.", .doc = "Driver properties. Those in the URL come first."},             \
    {CV_BIND("dialect.name", state, link.dialect), .fallback = "",                                 \
     .doc = "If set, it must be the dialect of the URL's database."},                              \
    {CV_BIND("db.timezone", state, link.zone), .fallback = "UTC", .importance = CV_MEDIUM,         \
     .doc = "The zone of the database's times and timestamps that have none."},                    \
    {CV_BIND("date.calendar.system", state, link.calendar_system),                                 \
     .fallback = "PROLEPTIC_GREGORIAN", .choices = CV_CHOICES("PROLEPTIC_GREGORIAN", "LEGACY"),    \
     .doc = "With LEGACY, which is Java's default, days before October 1582 are Julian."},         \
    {CV_BIND("quote.sql.identifiers", state, link.quoting), .fallback = "always",                  \
     .choices = CV_CHOICES("always", "never"), .importance = CV_MEDIUM,                            \
     .doc = "With never, names mean what they would without quotes: lower case, in PostgreSQL."},  \
    {.name = "jdbc.credentials.provider.class",                                                    \
     .fallback = "io.confluent.connect.jdbc.util.DefaultJdbcCredentialsProvider",                  \
     .doc = "A Java class that supplies the login.",                                               \
     .refused = "Give connection.password through a config provider."}
/* clang-format on */

/* In `validate`: reports an error as a fault of the setting `key`. */
void refuse_setting(cv_task *task, const char *key, const cv_error *err);
void link_validate(const struct link *link, cv_task *task);
/* Reads the settings, and does not connect. The link must not move afterwards. */
cv_status link_start(struct link *link, cv_task *task, cv_error *err);
/* Connects, unless it is connected. */
cv_status link_open(struct link *link, cv_error *err);
void link_close(struct link *link);

#endif
