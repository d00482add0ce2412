/* plugin.c - what this library offers to the worker. */
#include "connectors/file/file.h"

CV_EXPORT_PLUGINS(&file_source.plugin, &file_sink.plugin, &console_sink.plugin)
