/* endpoint.h - where AWS's services are, by the conventions of its SDKs. */
#ifndef CONNECTORS_S3_ENDPOINT_H
#define CONNECTORS_S3_ENDPOINT_H

#include "connectors/s3/options.h"

/* Trimmed, in `arena`. NULL when it is unset or empty. */
const char *aws_variable(cv_arena *arena, const char *name);
bool aws_variable_is(cv_arena *arena, const char *name, const char *word);
/* Whether a region or a bucket can be part of a host name or a path, as it is. */
bool aws_is_name(cv_str name);

/* These have no final slash. Null with a CONFIG error. */

/* What comes before an object's name. */
cv_str aws_bucket_url(const struct options *options, cv_arena *arena, cv_error *err);
cv_str aws_sts_url(const char *region, cv_arena *arena, cv_error *err);
/* For cv_http_options. */
cv_str aws_proxy(const struct options *options, cv_arena *arena, cv_error *err);

#endif
