/* jdbc.h - the descriptors of this shared object. */
#ifndef CONNECTORS_JDBC_JDBC_H
#define CONNECTORS_JDBC_JDBC_H

#include <culvert/plugin.h>

extern const cv_sink jdbc_sink;
extern const cv_source jdbc_source;

#endif
