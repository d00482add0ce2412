/* providers.c - what this library exports. */
#include "providers.h"

CV_EXPORT_PLUGINS(&file_provider.plugin, &directory_provider.plugin, &environment_provider.plugin)
