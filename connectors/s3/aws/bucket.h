/* bucket.h - signed requests to one bucket, with retries, and what their failures mean. */
#ifndef CONNECTORS_S3_BUCKET_H
#define CONNECTORS_S3_BUCKET_H

#include "connectors/s3/aws/credentials.h"
#include <culvert/http.h>

struct bucket {
    cv_task *task;
    const struct options *options;
    cv_str url;
    cv_http *http; /* It has the last answer's headers. */
    struct credentials *credentials;
    cv_arena *scratch;
};

enum { MAX_CALL_HEADERS = 12 };

struct call {
    const char *method;
    const char *action; /* For messages: it stands between "could not" and the object. */
    cv_str key;         /* Null for the bucket itself. */
    const char *query;  /* Escaped and sorted, with = after each name; may be NULL. */
    cv_str body;
    cv_str headers[MAX_CALL_HEADERS];
    size_t header_count;
    const char *result; /* An element that a good reply must have; may be NULL. */
    bool xml;           /* That is what the body is. */
    bool digest;        /* Send Content-MD5. */
    bool once;          /* Do not retry. */
};

/* Valid until the next call. */
struct answer {
    int32_t status; /* 0 when none came. */
    cv_str body, code;
};

/* Checks that the bucket is there. Close it even if this fails. */
cv_status bucket_open(struct bucket *bucket, cv_task *task, const struct options *options,
                      cv_error *err);
void bucket_close(struct bucket *bucket);
/* An outage is RETRY, and a refusal CONFIG. `answer` is set either way. */
cv_status bucket_call(struct bucket *bucket, const struct call *call, struct answer *answer,
                      cv_error *err);
/* In base64. */
cv_str bucket_md5(cv_arena *arena, cv_str bytes);

#endif
