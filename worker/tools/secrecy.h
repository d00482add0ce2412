/* secrecy.h - tells a connector's secrets by their looks, since its class may be unknown here. */
#ifndef WORKER_TOOLS_SECRECY_H
#define WORKER_TOOLS_SECRECY_H

#include <jansson.h>
#include <stdbool.h>

#define HIDDEN "[hidden]"

/* Whether `value`, which may be NULL, must not be shown. `declared` says that the setting's type is
 * PASSWORD. A value that is only a placeholder is no secret. */
bool setting_is_secret(const char *key, const char *value, bool declared);
/* Keeps the secrets of a configuration out of the messages that follow. */
void secrecy_learn(const json_t *config);

#endif
