/* credentials.h - the keys that sign requests: which source gives them, and when to ask again. */
#ifndef CONNECTORS_S3_CREDENTIALS_H
#define CONNECTORS_S3_CREDENTIALS_H

#include "connectors/s3/options.h"

#define PROVIDER "s3.credentials.provider."
#define TOKEN_HEADER "x-amz-security-token: "

struct keys {
    const char *id, *secret, *token; /* The token may be NULL. */
    int64_t expires;                 /* In milliseconds since 1970; 0 for never. */
};

struct credentials;

void credentials_validate(const struct options *options, cv_task *task);
struct credentials *credentials_new(cv_task *task, const struct options *options);
void credentials_free(struct credentials *credentials); /* Accepts NULL. */
/* Valid until the next call. NULL with a RETRY or CONFIG error. */
const struct keys *credentials_get(struct credentials *credentials, cv_error *err);
/* The store has refused the keys as too old. */
void credentials_expire(struct credentials *credentials);

#endif
