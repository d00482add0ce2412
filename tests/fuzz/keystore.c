/* keystore.c - fuzzes the JKS and PEM readers. The bytes of PKCS12 are parsed by OpenSSL. */
#include "plugins/sdk/net/store.h"
#include "tests/fuzz/support/fuzz.h"
#include <openssl/err.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cv_str content = cv_str_of(data, size);
    /* Without the store's password a changed file gets past the checksum, to the key. */
    struct store store = {.key_password = "key-pass",
                          .wants_key = true,
                          .trusted = sk_X509_new_null(),
                          .others = sk_X509_new_null()};
    if (cv_str_starts_with(content, "\xFE"))
        jks_read(content, &store);
    else
        pem_read(content, &store);
    sk_X509_pop_free(store.trusted, X509_free);
    sk_X509_pop_free(store.others, X509_free);
    EVP_PKEY_free(store.key);
    ERR_clear_error();
    return 0;
}
