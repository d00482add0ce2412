/* installed.c - finds the installation from the running program. */
#include "worker/base/installed.h"

#include <culvert/memory.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

char *installed_path(const char *rest) {
    char *program = realpath("/proc/self/exe", NULL);
    char *path = cv_format("%s%s", program ? dirname(dirname(program)) : "", rest);
    free(program);
    return path;
}

void installed_guide_libraries(void) {
    char *folder = installed_path("/lib/culvert/deps/sasl2");
    if (access(folder, X_OK) == 0) {
        setenv("SASL_PATH", folder, false);
        if (!getenv("SSL_CERT_DIR") && access(SYSTEM_ROOTS, R_OK) == 0)
            setenv("SSL_CERT_FILE", SYSTEM_ROOTS, false);
    }
    free(folder);
}
