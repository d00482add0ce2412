/* keystore.c - finds the stores that Java's ssl.* settings name, and turns them into PEM. */
#include <culvert/keystore.h>

#include "plugins/sdk/net/store.h"
#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <strings.h>

enum { MAX_CHAIN = 16 };

struct loader {
    const cv_config *config;
    const char *prefix;
    cv_arena *arena;
    cv_error *err;
    const char *password_key; /* Of the store at hand. */
    struct store store;
};

static void wipe(void *text) { OPENSSL_cleanse(text, strlen(text)); }

/* Trimmed, as Java trims even passwords. NULL when unset or empty. */
static const char *setting(const struct loader *loader, const char *key) {
    cv_str value = cv_str_trim(cv_cstr(cv_config_get(loader->config, key)));
    if (value.size == 0)
        return NULL;
    char *copy = (char *)cv_str_copy(loader->arena, value).data;
    cv_arena_defer(loader->arena, wipe, copy);
    return copy;
}

static cv_status explain(const struct loader *loader, enum store_result result) {
    cv_error *err = loader->err;
    switch (result) {
    case STORE_OK:
        return CV_OK;
    case STORE_WRONG_PASSWORD:
        cv_fail(err, CV_ERR_CONFIG, "%s%s is %s", loader->prefix, loader->password_key,
                loader->store.password ? "wrong" : "needed to open it");
        return cv_hint(err, "Check the password with keytool -list -keystore FILE.");
    case STORE_WRONG_KEY_PASSWORD:
        cv_fail(err, CV_ERR_CONFIG, "the private key cannot be decrypted");
        return cv_hint(err, "Set %sssl.key.password to the key's password.", loader->prefix);
    case STORE_UNKNOWN_CIPHER:
        cv_fail(err, CV_ERR_CONFIG, "it is encrypted in an old way that is not supported");
        return cv_hint(
            err,
            "Convert a store with a current keytool -importkeystore, or a PEM key with openssl pkcs8 -topk8.");
    default:
        cv_fail(err, CV_ERR_CONFIG, "it is damaged or incomplete");
        return cv_hint(err, "Copy or export it again.");
    }
}

static cv_status read_content(struct loader *loader, cv_str content) {
    if (cv_str_starts_with(content, "\xFE\xED\xFE\xED"))
        return explain(loader, jks_read(content, &loader->store));
    if (memmem(content.data, content.size, "-----BEGIN", strlen("-----BEGIN")))
        return explain(loader, pem_read(content, &loader->store));
    if (cv_str_starts_with(content, "\x30"))
        return explain(loader, store_add(loader->store.trusted, content)
                                   ? STORE_OK
                                   : pkcs12_read(content, &loader->store));
    cv_fail(loader->err, CV_ERR_CONFIG, "it is not JKS, PKCS12 or PEM");
    return cv_hint(
        loader->err,
        "Decode it if it is base64, or convert it with keytool -importkeystore -deststoretype PKCS12.");
}

/* Reads the file that the setting `key` names, or the PEM that it holds. */
static cv_status read_setting(struct loader *loader, const char *key, const char *value) {
    if (!cv_str_ends_with(cv_cstr(key), ".location")) {
        if (read_content(loader, cv_cstr(value)) == CV_OK)
            return CV_OK;
        return cv_wrap(loader->err, "%s%s", loader->prefix, key);
    }
    cv_buffer file = {0};
    cv_status status = cv_buffer_read_file(&file, value, CV_MAX_STORE_SIZE, loader->err);
    if (status != CV_OK)
        cv_wrap(loader->err, "%s%s", loader->prefix, key);
    else if (read_content(loader, cv_buffer_str(&file)) != CV_OK)
        status = cv_wrap(loader->err, "%s%s \"%s\"", loader->prefix, key, value);
    if (file.data)
        OPENSSL_cleanse(file.data, file.size);
    cv_buffer_free(&file);
    return status;
}

/* Takes what was written to `memory`, and frees it. */
static const char *finish_pem(const struct loader *loader, BIO *memory) {
    char *data;
    long size = BIO_get_mem_data(memory, &data);
    char *text = (char *)cv_str_copy(loader->arena, cv_str_of(data, size)).data;
    cv_arena_defer(loader->arena, wipe, text);
    BIO_free(memory);
    return text;
}

static cv_status refuse_both(const struct loader *loader, const char *one, const char *other) {
    cv_fail(loader->err, CV_ERR_CONFIG, "%s%s and %s%s are both set", loader->prefix, one,
            loader->prefix, other);
    return cv_hint(loader->err, "Keep one of them.");
}

static cv_status load_trust(struct loader *loader, cv_tls *tls) {
    static const char file_key[] = "ssl.truststore.location";
    static const char inline_key[] = "ssl.truststore.certificates";
    const char *path = setting(loader, file_key), *text = setting(loader, inline_key);
    if (!path && !text)
        return CV_OK;
    if (path && text)
        return refuse_both(loader, file_key, inline_key);
    const char *key = path ? file_key : inline_key;
    if (read_setting(loader, key, path ? path : text) != CV_OK)
        return loader->err->status;
    if (sk_X509_num(loader->store.trusted) == 0) {
        cv_fail(loader->err, CV_ERR_CONFIG, "%s%s holds no certificate", loader->prefix, key);
        return cv_hint(loader->err, "Add the certificate of the authority to trust.");
    }
    BIO *memory = BIO_new(BIO_s_mem());
    for (int i = 0; i < sk_X509_num(loader->store.trusted); i++)
        PEM_write_bio_X509(memory, sk_X509_value(loader->store.trusted, i));
    tls->ca = finish_pem(loader, memory);
    return CV_OK;
}

/* The issuer of `subject`, or without one the certificate of the store's key. */
static X509 *next_in_chain(const struct store *store, X509 *subject) {
    STACK_OF(X509) * lists[] = {store->trusted, store->others};
    for (size_t list = 0; list < CV_COUNT(lists); list++) {
        for (int i = 0; i < sk_X509_num(lists[list]); i++) {
            X509 *candidate = sk_X509_value(lists[list], i);
            if (subject ? X509_check_issued(candidate, subject) == X509_V_OK
                        : X509_check_private_key(candidate, store->key) == 1)
                return candidate;
        }
    }
    return NULL;
}

static cv_status write_identity(const struct loader *loader, const char *key, cv_tls *tls) {
    const struct store *store = &loader->store;
    if (!store->key) {
        cv_fail(loader->err, CV_ERR_CONFIG, "%s%s holds no private key", loader->prefix, key);
        return cv_hint(
            loader->err,
            "A key store holds a key and its certificate. Certificates to trust go in %sssl.truststore.location.",
            loader->prefix);
    }
    X509 *link = next_in_chain(store, NULL);
    if (!link) {
        cv_fail(loader->err, CV_ERR_CONFIG, "no certificate matches the private key in %s%s",
                loader->prefix, key);
        return cv_hint(loader->err, "Supply the certificate that was issued for this key.");
    }
    BIO *memory = BIO_new(BIO_s_mem());
    for (int length = 0; link && length < MAX_CHAIN; length++) {
        PEM_write_bio_X509(memory, link);
        link = X509_check_issued(link, link) == X509_V_OK ? NULL : next_in_chain(store, link);
    }
    tls->certificate = finish_pem(loader, memory);
    memory = BIO_new(BIO_s_secmem());
    /* Java stores an EC key without its public point, and GnuTLS cannot read such a key. */
    if (EVP_PKEY_is_a(store->key, "EC"))
        EVP_PKEY_set_int_param(store->key, OSSL_PKEY_PARAM_EC_INCLUDE_PUBLIC, 1);
    PEM_write_bio_PrivateKey(memory, store->key, NULL, NULL, 0, NULL, NULL);
    tls->key = finish_pem(loader, memory);
    return CV_OK;
}

static cv_status load_identity(struct loader *loader, cv_tls *tls) {
    static const char file_key[] = "ssl.keystore.location", inline_key[] = "ssl.keystore.key";
    static const char chain_key[] = "ssl.keystore.certificate.chain";
    const char *path = setting(loader, file_key), *key = setting(loader, inline_key);
    const char *chain = setting(loader, chain_key), *password = setting(loader, "ssl.key.password");
    loader->store.wants_key = true;
    loader->store.key_password = password ? password : loader->store.password;
    if (!path && !key && !chain)
        return CV_OK;
    if (path && (key || chain))
        return refuse_both(loader, file_key, key ? inline_key : chain_key);
    if (!path && !(key && chain)) {
        cv_fail(loader->err, CV_ERR_CONFIG, "%s%s is set without %s%s", loader->prefix,
                key ? inline_key : chain_key, loader->prefix, key ? chain_key : inline_key);
        return cv_hint(loader->err, "Set both.");
    }
    if (path ? read_setting(loader, file_key, path) != CV_OK
             : read_setting(loader, inline_key, key) != CV_OK ||
                   read_setting(loader, chain_key, chain) != CV_OK)
        return loader->err->status;
    return write_identity(loader, path ? file_key : inline_key, tls);
}

static cv_status with_store(struct loader *loader, const char *password_key,
                            cv_status (*load)(struct loader *, cv_tls *), cv_tls *tls) {
    loader->password_key = password_key;
    loader->store = (struct store){.password = setting(loader, password_key),
                                   .trusted = sk_X509_new_null(),
                                   .others = sk_X509_new_null()};
    cv_status status = load(loader, tls);
    sk_X509_pop_free(loader->store.trusted, X509_free);
    sk_X509_pop_free(loader->store.others, X509_free);
    EVP_PKEY_free(loader->store.key);
    ERR_clear_error(); /* Or the thread's next TLS call would be blamed for our failed tries. */
    return status;
}

cv_status cv_tls_load(const cv_config *config, const char *prefix, cv_arena *arena, cv_tls *tls,
                      cv_error *err) {
    static const char host_key[] = "ssl.endpoint.identification.algorithm";
    struct loader loader = {.config = config, .prefix = prefix, .arena = arena, .err = err};
    const char *algorithm = setting(&loader, host_key);
    *tls = (cv_tls){.verify_host = algorithm || !cv_config_get(config, host_key)};
    if (algorithm && strcasecmp(algorithm, "https") != 0) {
        cv_fail(err, CV_ERR_CONFIG, "%s%s must be https or empty", prefix, host_key);
        return cv_hint(err, "Leave nothing after the \"=\" to accept any host name.");
    }
    if (with_store(&loader, "ssl.truststore.password", load_trust, tls) != CV_OK)
        return err->status;
    return with_store(&loader, "ssl.keystore.password", load_identity, tls);
}
