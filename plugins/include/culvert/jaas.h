/* jaas.h - Java's login configuration, as in sasl.jaas.config. In libculvert-net.
 *
 * `arena` owns the results. Errors are CONFIG. They give a position and never quote the text, which
 * holds passwords; wrap them with the name of the setting or the file. */
#ifndef CULVERT_JAAS_H
#define CULVERT_JAAS_H

#include <culvert/config.h>

#define CV_MAX_JAAS_OPTIONS 1000 /* In one text. */

typedef struct cv_login {     /* Frozen. */
    const char *module;       /* The class, with its package. */
    const char *name;         /* Without it: "PlainLoginModule". */
    const char *flag;         /* "required", "requisite", "sufficient" or "optional". */
    const cv_config *options; /* Such as username and password, with escapes undone. */
    const struct cv_login *next;
} cv_login;

/* Reads exactly one module: `some.Module required name="value" ...;`. */
CV_API cv_status cv_jaas_parse(cv_str text, cv_arena *arena, const cv_login **login, cv_error *err);
/* Reads a whole login file, `Entry { modules }; ...`, and gives the first module of `entry`, or
 * NULL when there is no such entry. */
CV_API cv_status cv_jaas_parse_entry(cv_str text, const char *entry, cv_arena *arena,
                                     const cv_login **login, cv_error *err);
/* The same for the file at `path`, which errors name. */
CV_API cv_status cv_jaas_read_entry(const char *path, const char *entry, cv_arena *arena,
                                    const cv_login **login, cv_error *err);
/* The file that -Djava.security.auth.login.config names in KAFKA_OPTS, or NULL. */
CV_API const char *cv_jaas_default_file(cv_arena *arena);

#endif
