/* versions.h - plugin versions and ranges, in Maven's notation. */
#ifndef WORKER_CATALOG_VERSIONS_H
#define WORKER_CATALOG_VERSIONS_H

#include <culvert/base.h>

/* Below, at or above zero. 1.0 equals 1.0.0, and 1.0-rc1 comes before both. */
int version_compare(cv_str a, cv_str b);
/* Whether `version` is the one, or lies in one of the ranges, that `wanted` gives: 4.3.1,
 * [4.0,5.0) or (,1.0],[1.2,). A malformed range is a CONFIG error. */
cv_status version_matches(const char *wanted, const char *version, bool *matches, cv_error *err);

#endif
