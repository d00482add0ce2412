/* upload.h - writes one object, a request at a time, so that it can pause and go on. */
#ifndef CONNECTORS_S3_UPLOAD_H
#define CONNECTORS_S3_UPLOAD_H

#include "connectors/s3/aws/bucket.h"
#include "connectors/s3/group.h"

struct upload;

/* Borrows everything. `claim` is the group if this is its first object, and otherwise NULL. */
struct upload *upload_new(struct bucket *bucket, struct spill *spill, struct sheaf *sheaf,
                          enum side side, const struct group *claim);
/* Takes back the parts of an unfinished upload, if it can. Accepts NULL. */
void upload_free(struct upload *upload);

/* After RETRY or CONFIG, the step can be tried again. */
cv_status upload_step(struct upload *upload, cv_error *err);
bool upload_is_over(const struct upload *upload);
/* Once it is over: CV_NONE if the object was written, or else where an earlier claim ends. */
int64_t upload_rival_end(const struct upload *upload);

#endif
