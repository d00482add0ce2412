/* secrecy.h - tells a connector's secrets by their looks, since its class may be unknown here. */
#ifndef WORKER_BASE_SECRECY_H
#define WORKER_BASE_SECRECY_H

#include <jansson.h>
#include <stdbool.h>

#define HIDDEN "[hidden]"

/* The marks of a secret, in any case. A harmless value that has one is hidden too. The console gets
 * these expressions as well, so they must mean the same in JavaScript. */
#define SECRET_KEY                                                                                 \
    "^(?!.*\\.(source|class)$).*(pass(word|wd|phrase)|pwd|secret|token|credential|jaas|"           \
    "user\\.info|api\\.?key|access\\.key|\\.key$|private|keyfile|license|authorization|"           \
    "request\\.header|connection\\.string)"
#define SECRET_VALUE                                                                               \
    "^[^:]*:[^@]*@|password|(pwd|secret|token|key|sig)=|key:|authorization|bearer |private key"
/* No secret under any key: a switch, or a lone placeholder. */
#define HARMLESS_VALUE "^\\s*(true|false|\\$\\{[^}:]*:[^}]*\\})\\s*$"

/* Whether `value`, which may be NULL, must not be shown. `declared` says that the setting's type is
 * PASSWORD. */
bool setting_is_secret(const char *key, const char *value, bool declared);
/* Keeps the secrets of a configuration out of the messages that follow. `declared`, which may be
 * NULL, has a member for each setting of type PASSWORD. */
void secrecy_learn(const json_t *config, const json_t *declared);

#endif
