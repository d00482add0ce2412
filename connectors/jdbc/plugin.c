/* plugin.c - the JDBC sink and source, for PostgreSQL and SQLite. */
#include "connectors/jdbc/jdbc.h"

CV_EXPORT_PLUGINS(&jdbc_sink.plugin, &jdbc_source.plugin)
