/* sources.h - the places where AWS's tools find credentials. */
#ifndef CONNECTORS_S3_SOURCES_H
#define CONNECTORS_S3_SOURCES_H

#include "connectors/s3/aws/credentials.h"

struct search {
    cv_task *task;
    const struct options *options;
    cv_arena *arena;
    struct keys keys;
};

/* Each sets the keys, in the arena. One that is not set up on this machine leaves them alone. */
cv_status from_environment(struct search *search, cv_error *err);
cv_status from_web_identity(struct search *search, cv_error *err);
cv_status from_profile(struct search *search, cv_error *err);
cv_status from_container(struct search *search, cv_error *err);
cv_status from_instance(struct search *search, cv_error *err);

/* Exchanges the keys for those of the role that the options name. */
cv_status assume_role(struct search *search, cv_error *err);

/* Lays the settings of `[section]`, in the text of a profile file, over `settings`. */
void profile_read(cv_str text, const char *section, cv_config *settings);

#endif
