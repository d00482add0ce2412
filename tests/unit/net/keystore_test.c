/* keystore_test.c - JKS, PKCS12 and PEM stores. The two sample stores were made by keytool, the
 * PKCS12 one with -J-Dkeystore.pkcs12.legacy; their keys protect nothing. */
#include "tests/unit/support/test.h"
#include <culvert/keystore.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>

#define JKS "tests/fuzz/corpus/keystore/keytool.jks"
#define JKS_CERTIFICATE "tests/fuzz/corpus/keystore/certificate.pem"
#define OLD_PKCS12 "tests/unit/net/keytool-rc2.p12"

static cv_status load(cv_test *t, cv_str properties, cv_tls *tls, cv_error *err) {
    *tls = (cv_tls){0};
    cv_config *config = cv_config_new();
    cv_status status = cv_properties_parse(properties, config, NULL, err);
    if (status == CV_OK)
        status = cv_tls_load(config, "p.", t->arena, tls, err);
    cv_config_free(config);
    return status;
}

static void write_file(const char *path, cv_str content) {
    BIO *file = BIO_new_file(path, "w");
    BIO_write(file, content.data, (int)content.size);
    BIO_free(file);
}

static const char *take_text(cv_test *t, BIO *memory) {
    char *data;
    long size = BIO_get_mem_data(memory, &data);
    const char *text = cv_str_copy(t->arena, cv_str_of(data, size)).data;
    BIO_free(memory);
    return text;
}

struct party {
    EVP_PKEY *key;
    X509 *certificate;
    const char *key_pem, *certificate_pem;
};

static void release_party(void *party) {
    EVP_PKEY_free(((struct party *)party)->key);
    X509_free(((struct party *)party)->certificate);
}

static struct party *new_party(cv_test *t, const char *name, const struct party *issuer) {
    struct party *party = cv_arena_zero(t->arena, 1, sizeof *party);
    cv_arena_defer(t->arena, release_party, party);
    party->key = EVP_EC_gen("P-256");
    X509 *certificate = party->certificate = X509_new();
    issuer = issuer ? issuer : party;
    X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                               (const unsigned char *)name, -1, -1, 0);
    X509_set_issuer_name(certificate, X509_get_subject_name(issuer->certificate));
    X509_gmtime_adj(X509_getm_notBefore(certificate), 0);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 60);
    X509_set_pubkey(certificate, party->key);
    X509_sign(certificate, issuer->key, EVP_sha256());
    BIO *memory = BIO_new(BIO_s_mem());
    PEM_write_bio_X509(memory, certificate);
    party->certificate_pem = take_text(t, memory);
    memory = BIO_new(BIO_s_mem());
    PEM_write_bio_PrivateKey(memory, party->key, NULL, NULL, 0, NULL, NULL);
    party->key_pem = take_text(t, memory);
    return party;
}

static const char *on_one_line(cv_test *t, const char *pem, const char *separator) {
    cv_str rest = cv_cstr(pem), line, joined = cv_cstr("");
    while (cv_str_split(&rest, '\n', &line))
        joined = cv_str_format(t->arena, "%s%.*s%s", joined.data, CV_STR_ARG(line), separator);
    return joined.data;
}

CV_TEST(keystore_reads_jks, t) {
    cv_tls tls;
    cv_error err;
    cv_str settings = cv_cstr("ssl.truststore.location=" JKS "\nssl.keystore.location=" JKS
                              " \nssl.keystore.password=store-pass\nssl.key.password=key-pass");
    if (!CV_EXPECT_OK(t, load(t, settings, &tls, &err), &err))
        return;
    CV_EXPECT_BYTES(t, cv_cstr(tls.ca), cv_test_read_file(t, JKS_CERTIFICATE));
    CV_EXPECT_BYTES(t, cv_cstr(tls.certificate), cv_test_read_file(t, JKS_CERTIFICATE));
    CV_EXPECT_HAS(t, tls.key, "BEGIN PRIVATE KEY");
    CV_EXPECT(t, tls.verify_host);
}

CV_TEST(keystore_reads_pkcs12_of_old_jdks, t) {
    cv_tls tls;
    cv_error err;
    cv_str settings =
        cv_cstr("ssl.keystore.location=" OLD_PKCS12 "\nssl.keystore.password=store-pass");
    if (CV_EXPECT_OK(t, load(t, settings, &tls, &err), &err))
        CV_EXPECT_HAS(t, tls.certificate, "BEGIN CERTIFICATE");
}

CV_TEST(keystore_orders_a_pkcs12_chain_and_trusts_only_its_leaf, t) {
    struct party *root = new_party(t, "root", NULL), *middle = new_party(t, "middle", root);
    struct party *leaf = new_party(t, "leaf", middle);
    STACK_OF(X509) *chain = sk_X509_new_null();
    sk_X509_push(chain, root->certificate);
    sk_X509_push(chain, middle->certificate);
    PKCS12 *store =
        PKCS12_create("pässword", "a", leaf->key, leaf->certificate, chain, 0, 0, 0, 0, 0);
    const char *path = cv_str_format(t->arena, "%s/named.jks", cv_test_folder(t)).data;
    BIO *file = BIO_new_file(path, "w");
    i2d_PKCS12_bio(file, store);
    BIO_free(file);
    PKCS12_free(store);
    sk_X509_free(chain);

    cv_tls tls;
    cv_error err;
    cv_str settings = cv_str_format(t->arena,
                                    "ssl.keystore.location=%s\nssl.keystore.password=pässword\n"
                                    "ssl.truststore.location=%s\nssl.truststore.password=pässword",
                                    path, path);
    if (!CV_EXPECT_OK(t, load(t, settings, &tls, &err), &err))
        return;
    CV_EXPECT_BYTES(t, cv_cstr(tls.certificate),
                    cv_str_format(t->arena, "%s%s%s", leaf->certificate_pem,
                                  middle->certificate_pem, root->certificate_pem));
    CV_EXPECT_STR(t, cv_cstr(tls.key), leaf->key_pem);
    CV_EXPECT_STR(t, cv_cstr(tls.ca), leaf->certificate_pem);
}

CV_TEST(keystore_reads_pem_with_any_spacing, t) {
    struct party *me = new_party(t, "me", NULL);
    BIO *memory = BIO_new(BIO_s_mem());
    PEM_write_bio_PKCS8PrivateKey(memory, me->key, EVP_aes_128_cbc(), "secret", 6, NULL, NULL);
    const char *encrypted = take_text(t, memory);
    static const char *const separators[] = {"", " ", "\\n", "\\r\\n", "\\\n    "};
    for (size_t i = 0; i < CV_COUNT(separators); i++) {
        t->row = separators[i];
        const char *certificate = on_one_line(t, me->certificate_pem, t->row);
        cv_str settings = cv_str_format(
            t->arena,
            "ssl.truststore.certificates=%s\n\nssl.keystore.certificate.chain=%s\n\n"
            "ssl.keystore.key=%s\n\nssl.key.password=secret\nssl.endpoint.identification.algorithm=",
            certificate, certificate, on_one_line(t, i % 2 ? encrypted : me->key_pem, t->row));
        cv_tls tls;
        cv_error err;
        if (!CV_EXPECT_OK(t, load(t, settings, &tls, &err), &err))
            continue;
        CV_EXPECT_STR(t, cv_cstr(tls.ca), me->certificate_pem);
        CV_EXPECT_STR(t, cv_cstr(tls.key), me->key_pem);
        CV_EXPECT(t, !tls.verify_host);
    }
}

CV_TEST(keystore_names_the_setting_at_fault, t) {
    const char *stranger =
        cv_str_format(t->arena, "ssl.keystore.key=%s\nssl.keystore.certificate.chain=%s",
                      on_one_line(t, new_party(t, "a", NULL)->key_pem, " "),
                      on_one_line(t, new_party(t, "b", NULL)->certificate_pem, " "))
            .data;
    const struct {
        const char *settings, *message;
    } cases[] = {
        {"ssl.truststore.location=" JKS "\nssl.truststore.password=no",
         "p.ssl.truststore.password is wrong"},
        {"ssl.keystore.location=" OLD_PKCS12 "\nssl.keystore.password=no",
         "p.ssl.keystore.password is wrong"},
        {"ssl.truststore.location=" OLD_PKCS12, "p.ssl.truststore.password is needed"},
        {"ssl.keystore.location=" JKS "\nssl.keystore.password=store-pass",
         "key cannot be decrypted"},
        {"ssl.keystore.location=" JKS_CERTIFICATE, "p.ssl.keystore.location holds no private key"},
        {"ssl.truststore.location=absent.jks", "p.ssl.truststore.location: "},
        {"ssl.truststore.location=Makefile", "is not JKS, PKCS12 or PEM"},
        {"ssl.truststore.certificates=-----BEGIN CERTIFICATE-----AAAA", "damaged or incomplete"},
        {"ssl.truststore.certificates=x\nssl.truststore.location=y", "are both set"},
        {"ssl.keystore.key=x", "without p.ssl.keystore.certificate.chain"},
        {"ssl.endpoint.identification.algorithm=none", "must be https or empty"},
        {stranger, "no certificate matches"},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].message;
        cv_tls tls;
        cv_error err = {0};
        CV_EXPECT_INT(t, load(t, cv_cstr(cases[i].settings), &tls, &err), CV_ERR_CONFIG);
        CV_EXPECT_HAS(t, err.message, cases[i].message);
    }
}

CV_TEST(keystore_notices_any_damage_to_jks, t) {
    cv_str whole = cv_test_read_file(t, JKS);
    const char *path = cv_str_format(t->arena, "%s/damaged", cv_test_folder(t)).data;
    cv_str settings = cv_str_format(
        t->arena, "ssl.truststore.location=%s\nssl.truststore.password=store-pass", path);
    for (int round = 0; round < 300; round++) {
        cv_str damaged = cv_str_copy(t->arena, whole);
        size_t at = cv_test_random(t, whole.size);
        if (round % 2)
            damaged.size = at;
        else
            ((char *)damaged.data)[at] ^= (char)(1 + cv_test_random(t, 255));
        write_file(path, damaged);
        cv_tls tls;
        cv_error err;
        CV_EXPECT_INT(t, load(t, settings, &tls, &err), CV_ERR_CONFIG);
    }
}
