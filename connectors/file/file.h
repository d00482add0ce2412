/* file.h - the FileStream connectors, and the console sink. */
#ifndef CONNECTORS_FILE_FILE_H
#define CONNECTORS_FILE_FILE_H

#include <culvert/plugin.h>

#define FILE_PACKAGE "org.apache.kafka.connect.file."

extern const cv_source file_source;
extern const cv_sink file_sink, console_sink;

#endif
