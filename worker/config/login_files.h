/* login_files.h - the files that say who may use the REST API. */
#ifndef WORKER_CONFIG_LOGIN_FILES_H
#define WORKER_CONFIG_LOGIN_FILES_H

#include <culvert/config.h>
#include <culvert/memory.h>

#define LOGIN_PACKAGE "org.apache.kafka.connect.rest.basic.auth.extension."

/* `setting` is rest.jaas.file. NULL when neither that nor the environment names one. */
const char *login_jaas_path(cv_str setting, cv_arena *arena);
/* The password file that the JAAS file at `path` names; NULL after an error. */
const char *login_passwords_path(const char *path, cv_arena *arena, cv_error *err);
/* Both, as far as `worker`'s settings or the environment name them. */
cv_list login_files(const cv_config *worker, cv_arena *arena);

#endif
