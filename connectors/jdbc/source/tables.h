/* tables.h - the source's connector, which finds tables and shares them among tasks. */
#ifndef CONNECTORS_JDBC_SOURCE_TABLES_H
#define CONNECTORS_JDBC_SOURCE_TABLES_H

#include <culvert/plugin.h>

/* A task's setting: names in quotes, with commas between. */
#define TABLES_KEY "tables"

extern const cv_connector tables_connector;

#endif
