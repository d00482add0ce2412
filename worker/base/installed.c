/* installed.c - finds the installation from the running program. */
#include "worker/base/installed.h"

#include <culvert/memory.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* Not realpath: once an upgrade has replaced the program, the link ends in " (deleted)". */
char *installed_path(const char *rest) {
    char program[PATH_MAX] = "";
    bool known = readlink("/proc/self/exe", program, sizeof program - 1) > 0;
    return cv_format("%s%s", known ? dirname(dirname(program)) : "", rest);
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
