/* keystore.h - Java's ssl.* settings as PEM in memory. In libculvert-net.
 *
 * A store is JKS, PKCS12 or PEM, and is recognised by its content, whatever its declared type. */
#ifndef CULVERT_KEYSTORE_H
#define CULVERT_KEYSTORE_H

#include <culvert/config.h>

#define CV_MAX_STORE_SIZE (16 << 20)

typedef struct cv_tls {      /* Frozen. */
    const char *ca;          /* The certificates to trust; NULL to trust the system's. */
    const char *certificate; /* Our own, then its issuers; NULL when there is no key store. */
    const char *key;         /* Its private key, not encrypted. Never log it or write it down. */
    bool verify_host;
} cv_tls;

/* Reads these keys of `config`, where an empty location counts as unset:
 *   ssl.truststore.{location,password,certificates}
 *   ssl.keystore.{location,password,key,certificate.chain}, ssl.key.password
 *   ssl.endpoint.identification.algorithm
 * `arena` owns the results, and wipes the key. Errors are CONFIG, and name the setting with
 * `prefix` before it, as in "schema.registry.". Check the two locations first if they came over
 * REST. */
CV_API cv_status cv_tls_load(const cv_config *config, const char *prefix, cv_arena *arena,
                             cv_tls *tls, cv_error *err);

#endif
