/* unloadable.c - a library that crashes as it is loaded. */
#include <culvert/plugin.h>
#include <stdlib.h>

cv_status cv_plugin_entry(cv_registry *registry, cv_error *err) { abort(); }
