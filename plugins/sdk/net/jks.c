/* jks.c - reads Java's own key store format.
 *
 * Integers are big-endian. A header and a count are followed by the entries, and then by a SHA-1 of
 * the password in UTF-16, a fixed phrase and all that came before. */
#include "plugins/sdk/net/store.h"

#include <openssl/pkcs12.h>
#include <openssl/sha.h>

enum { KEY_ENTRY = 1, CERTIFICATE_ENTRY = 2, DIGEST = SHA_DIGEST_LENGTH };

struct reader {
    cv_str rest;
    uint32_t version;
    bool failed;
};

static cv_str read_bytes(struct reader *in, size_t size) {
    in->failed |= size > in->rest.size;
    cv_str bytes = cv_str_of(in->rest.data, in->failed ? 0 : size);
    in->rest = cv_str_of(in->rest.data + bytes.size, in->rest.size - bytes.size);
    return bytes;
}

static uint32_t read_number(struct reader *in, size_t width) {
    cv_str bytes = read_bytes(in, width);
    uint32_t number = 0;
    for (size_t i = 0; i < bytes.size; i++)
        number = number << 8 | (unsigned char)bytes.data[i];
    return number;
}

static cv_str read_sized(struct reader *in, size_t width) {
    return read_bytes(in, read_number(in, width));
}

static void read_certificate(struct reader *in, STACK_OF(X509) * list) {
    if (in->version == 2)
        read_sized(in, 2); /* Its type, which is always X.509. */
    cv_str der = read_sized(in, 4);
    in->failed = in->failed || !store_add(list, der);
}

/* SHA-1 of the password in UTF-16, then `phrase`, then `data`. `digest` may be `data`. */
static void keyed_digest(const char *password, const char *phrase, cv_str data,
                         unsigned char digest[DIGEST]) {
    int size = 0;
    unsigned char *wide = OPENSSL_utf82uni(password, -1, NULL, &size);
    EVP_MD_CTX *hash = EVP_MD_CTX_new();
    EVP_DigestInit(hash, EVP_sha1());
    if (wide)
        EVP_DigestUpdate(hash, wide, size - 2); /* Without its terminator. */
    EVP_DigestUpdate(hash, phrase, strlen(phrase));
    EVP_DigestUpdate(hash, data.data, data.size);
    EVP_DigestFinal(hash, digest, NULL);
    EVP_MD_CTX_free(hash);
    OPENSSL_clear_free(wide, size);
}

/* `sealed` is a salt, the key under a stream of chained digests, and a digest of the key. */
static PKCS8_PRIV_KEY_INFO *unseal(const unsigned char *sealed, size_t size, const char *password) {
    size_t key_size = size - DIGEST - DIGEST;
    unsigned char *plain = cv_alloc(key_size, 1), stream[DIGEST];
    memcpy(stream, sealed, DIGEST);
    for (size_t i = 0; i < key_size; i++) {
        if (i % DIGEST == 0)
            keyed_digest(password, "", cv_str_of(stream, DIGEST), stream);
        plain[i] = sealed[DIGEST + i] ^ stream[i % DIGEST];
    }
    keyed_digest(password, "", cv_str_of(plain, key_size), stream);
    const unsigned char *at = plain;
    PKCS8_PRIV_KEY_INFO *key = NULL;
    if (CRYPTO_memcmp(stream, sealed + DIGEST + key_size, DIGEST) == 0)
        key = d2i_PKCS8_PRIV_KEY_INFO(NULL, &at, (long)key_size);
    OPENSSL_cleanse(plain, key_size);
    free(plain);
    return key;
}

static enum store_result read_key(cv_str der, struct store *store) {
    const unsigned char *at = (const unsigned char *)der.data;
    X509_SIG *envelope = d2i_X509_SIG(NULL, &at, (long)der.size);
    const ASN1_OCTET_STRING *sealed = NULL;
    if (envelope)
        X509_SIG_get0(envelope, NULL, &sealed);
    enum store_result result = STORE_DAMAGED;
    if (sealed && ASN1_STRING_length(sealed) > 2 * DIGEST)
        result =
            store_take_key(store, unseal(ASN1_STRING_get0_data(sealed), ASN1_STRING_length(sealed),
                                         store->key_password ? store->key_password : ""));
    X509_SIG_free(envelope);
    return result;
}

/* Leaves the first key that it meets in `key`, still sealed. */
static void read_entry(struct reader *in, struct store *store, cv_str *key) {
    uint32_t kind = read_number(in, 4), certificates = 1;
    read_sized(in, 2); /* The alias. */
    read_bytes(in, 8); /* The date. */
    if (kind == KEY_ENTRY) {
        cv_str sealed = read_sized(in, 4);
        if (!key->data)
            *key = sealed;
        certificates = read_number(in, 4);
    } else if (kind != CERTIFICATE_ENTRY) {
        in->failed = true;
    }
    for (uint32_t i = 0; i < certificates && !in->failed; i++)
        read_certificate(in, i == 0 ? store->trusted : store->others);
}

enum store_result jks_read(cv_str content, struct store *store) {
    struct reader in = {.rest = content};
    read_bytes(&in, 4); /* The magic number. */
    in.version = read_number(&in, 4);
    in.failed |= in.version != 1 && in.version != 2;
    cv_str key = {0};
    for (uint32_t left = read_number(&in, 4); left > 0 && !in.failed; left--)
        read_entry(&in, store, &key);
    cv_str covered = cv_str_of(content.data, content.size - in.rest.size);
    cv_str stored = read_bytes(&in, DIGEST);
    if (in.failed)
        return STORE_DAMAGED;

    if (store->password) { /* Java, too, reads a store unchecked when it is given none. */
        unsigned char digest[DIGEST];
        keyed_digest(store->password, "Mighty Aphrodite", covered, digest);
        if (CRYPTO_memcmp(digest, stored.data, DIGEST) != 0)
            return STORE_WRONG_PASSWORD;
    }
    return store->wants_key && key.data ? read_key(key, store) : STORE_OK;
}
