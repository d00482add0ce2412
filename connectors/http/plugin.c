/* plugin.c - what this library offers to the worker. */
#include "connectors/http/http.h"

CV_EXPORT_PLUGINS(&http_source.plugin, &http_sink.plugin)
