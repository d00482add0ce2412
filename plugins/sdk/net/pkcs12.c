/* pkcs12.c - reads PKCS12 stores bag by bag, since PKCS12_parse knows of only one password and does
 * not tell which certificates Java trusts. */
#include "plugins/sdk/net/store.h"

#include <openssl/pkcs12.h>
#include <openssl/provider.h>

typedef STACK_OF(PKCS12_SAFEBAG) bag_list;

/* keytool marks a trusted certificate with this attribute. */
#define TRUSTED_USAGE_OID "2.16.840.1.113894.746875.1.1"

static bag_list *decrypt_bags(const PKCS7_ENC_CONTENT *content, const char *password,
                              OSSL_LIB_CTX *library) {
    return PKCS12_item_decrypt_d2i_ex(content->algorithm, ASN1_ITEM_rptr(PKCS12_SAFEBAGS), password,
                                      password ? (int)strlen(password) : 0, content->enc_data, 1,
                                      library, NULL);
}

/* Older JDKs encrypt certificates with RC2. A library context of its own keeps OpenSSL's legacy
 * ciphers away from TLS. */
static bag_list *decrypt_legacy_bags(const PKCS7_ENC_CONTENT *content, const char *password) {
    OSSL_LIB_CTX *library = OSSL_LIB_CTX_new();
    OSSL_PROVIDER *usual = OSSL_PROVIDER_load(library, "default");
    OSSL_PROVIDER *legacy = OSSL_PROVIDER_load(library, "legacy");
    bag_list *bags = legacy ? decrypt_bags(content, password, library) : NULL;
    if (legacy)
        OSSL_PROVIDER_unload(legacy);
    if (usual)
        OSSL_PROVIDER_unload(usual);
    OSSL_LIB_CTX_free(library);
    return bags;
}

static bool is_trusted(const PKCS12_SAFEBAG *bag) {
    const STACK_OF(X509_ATTRIBUTE) *attributes = PKCS12_SAFEBAG_get0_attrs(bag);
    ASN1_OBJECT *usage = OBJ_txt2obj(TRUSTED_USAGE_OID, 1);
    /* The certificate of a key has the key's id, and Java trusts that too. */
    bool trusted = X509at_get_attr_by_OBJ(attributes, usage, -1) >= 0 ||
                   X509at_get_attr_by_NID(attributes, NID_localKeyID, -1) >= 0;
    ASN1_OBJECT_free(usage);
    return trusted;
}

static enum store_result read_bag(const PKCS12_SAFEBAG *bag, struct store *store) {
    int kind = PKCS12_SAFEBAG_get_nid(bag);
    if (kind == NID_certBag) {
        X509 *certificate = PKCS12_SAFEBAG_get1_cert(bag);
        if (!certificate)
            return STORE_DAMAGED;
        sk_X509_push(is_trusted(bag) ? store->trusted : store->others, certificate);
    }
    if (!store->wants_key || store->key)
        return STORE_OK;
    if (kind == NID_keyBag) {
        store->key = EVP_PKCS82PKEY(PKCS12_SAFEBAG_get0_p8inf(bag));
        return store->key ? STORE_OK : STORE_DAMAGED;
    }
    if (kind != NID_pkcs8ShroudedKeyBag)
        return STORE_OK;
    const char *password = store->key_password ? store->key_password : "";
    PKCS8_PRIV_KEY_INFO *plain = PKCS12_decrypt_skey(bag, password, -1);
    /* keytool ignores -keypass for this format, but people go on to configure it. */
    if (!plain && store->password)
        plain = PKCS12_decrypt_skey(bag, store->password, -1);
    return store_take_key(store, plain);
}

static enum store_result read_safe(PKCS7 *safe, const char *password, bool verified,
                                   struct store *store) {
    bag_list *bags = NULL;
    if (PKCS7_type_is_data(safe)) {
        bags = PKCS12_unpack_p7data(safe);
    } else if (PKCS7_type_is_encrypted(safe) && safe->d.encrypted &&
               safe->d.encrypted->enc_data->enc_data) {
        bags = decrypt_bags(safe->d.encrypted->enc_data, password, NULL);
        if (!bags)
            bags = decrypt_legacy_bags(safe->d.encrypted->enc_data, password);
        if (!bags)
            return verified ? STORE_UNKNOWN_CIPHER : STORE_WRONG_PASSWORD;
    }
    enum store_result result = bags ? STORE_OK : STORE_DAMAGED;
    for (int i = 0; result == STORE_OK && i < sk_PKCS12_SAFEBAG_num(bags); i++)
        result = read_bag(sk_PKCS12_SAFEBAG_value(bags, i), store);
    sk_PKCS12_SAFEBAG_pop_free(bags, PKCS12_SAFEBAG_free);
    return result;
}

static enum store_result read_safes(PKCS12 *file, struct store *store) {
    const char *password = store->password ? store->password : "";
    bool verified = store->password && PKCS12_mac_present(file);
    if (verified && !PKCS12_verify_mac(file, password, -1))
        return STORE_WRONG_PASSWORD;
    STACK_OF(PKCS7) *safes = PKCS12_unpack_authsafes(file);
    enum store_result result = safes ? STORE_OK : STORE_DAMAGED;
    for (int i = 0; result == STORE_OK && i < sk_PKCS7_num(safes); i++)
        result = read_safe(sk_PKCS7_value(safes, i), password, verified, store);
    sk_PKCS7_pop_free(safes, PKCS7_free);
    return result;
}

enum store_result pkcs12_read(cv_str content, struct store *store) {
    const unsigned char *at = (const unsigned char *)content.data;
    PKCS12 *file = d2i_PKCS12(NULL, &at, (long)content.size);
    enum store_result result = file ? read_safes(file, store) : STORE_DAMAGED;
    PKCS12_free(file);
    /* Tools other than keytool mark nothing in a store of certificates alone. */
    if (sk_X509_num(store->trusted) == 0)
        for (X509 *certificate; (certificate = sk_X509_shift(store->others));)
            sk_X509_push(store->trusted, certificate);
    return result;
}
