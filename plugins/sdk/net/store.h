/* store.h - what the readers of JKS, PKCS12 and PEM have in common. */
#ifndef CULVERT_NET_STORE_H
#define CULVERT_NET_STORE_H

#include <culvert/memory.h>
#include <openssl/x509.h>

enum store_result {
    STORE_OK,
    STORE_DAMAGED,
    STORE_WRONG_PASSWORD,
    STORE_WRONG_KEY_PASSWORD,
    STORE_UNKNOWN_CIPHER,
};

struct store {
    const char *password, *key_password; /* NULL when unset. */
    bool wants_key;

    STACK_OF(X509) * trusted; /* What Java trusts when this is a trust store. */
    STACK_OF(X509) * others;  /* Certificates that only serve in a chain. */
    EVP_PKEY *key;            /* The first in the store. */
};

enum store_result jks_read(cv_str content, struct store *store);
enum store_result pkcs12_read(cv_str content, struct store *store);
enum store_result pem_read(cv_str content, struct store *store);

/* Appends a DER certificate. False when it is malformed. */
static inline bool store_add(STACK_OF(X509) * list, cv_str der) {
    const unsigned char *at = (const unsigned char *)der.data;
    X509 *certificate = d2i_X509(NULL, &at, (long)der.size);
    return certificate && sk_X509_push(list, certificate) > 0;
}

/* Takes a decrypted key, which it frees. NULL means that the password did not fit. */
static inline enum store_result store_take_key(struct store *store, PKCS8_PRIV_KEY_INFO *plain) {
    if (!plain)
        return STORE_WRONG_KEY_PASSWORD;
    store->key = EVP_PKCS82PKEY(plain);
    PKCS8_PRIV_KEY_INFO_free(plain);
    return store->key ? STORE_OK : STORE_DAMAGED;
}

#endif
