/* installed.h - where the parts of this installation are. It may have been moved. */
#ifndef WORKER_BASE_INSTALLED_H
#define WORKER_BASE_INSTALLED_H

/* The path built into a packaged OpenSSL does not exist on other machines. */
#define SYSTEM_ROOTS "/etc/ssl/certs/ca-certificates.crt"

/* The folder above the program's own, followed by `rest`, such as "/lib". Free it. */
char *installed_path(const char *rest);
/* Tells a packaged Cyrus SASL where its modules are, and a packaged OpenSSL where the system's
 * roots are, unless the environment does. Call it before there are other threads. */
void installed_guide_libraries(void);

#endif
