/* pem.c - reads PEM with any spacing, since a properties file drops its line breaks. */
#include "plugins/sdk/net/store.h"

#include <culvert/text.h>
#include <openssl/pkcs12.h>

/* Moves the text before `mark` from `rest` to `before`, and drops the mark. */
static bool cut(cv_str *rest, const char *mark, cv_str *before) {
    const char *found = memmem(rest->data, rest->size, mark, strlen(mark));
    if (!found)
        return false;
    *before = cv_str_of(rest->data, found - rest->data);
    *rest = cv_str_of(found + strlen(mark), rest->size - before->size - strlen(mark));
    return true;
}

static enum store_result read_key(cv_str label, cv_str der, struct store *store) {
    const unsigned char *at = (const unsigned char *)der.data;
    if (!cv_str_starts_with(label, "ENCRYPTED")) {
        store->key = d2i_AutoPrivateKey(NULL, &at, (long)der.size);
        return store->key ? STORE_OK : STORE_DAMAGED;
    }
    X509_SIG *envelope = d2i_X509_SIG(NULL, &at, (long)der.size);
    if (!envelope)
        return STORE_DAMAGED;
    PKCS8_PRIV_KEY_INFO *plain =
        PKCS8_decrypt(envelope, store->key_password ? store->key_password : "", -1);
    X509_SIG_free(envelope);
    return store_take_key(store, plain);
}

static enum store_result read_block(cv_str label, cv_str body, cv_arena *arena,
                                    struct store *store) {
    bool is_key = cv_str_ends_with(label, "PRIVATE KEY");
    if (is_key ? !store->wants_key || store->key : !cv_str_ends_with(label, "CERTIFICATE"))
        return STORE_OK;
    if (memmem(body.data, body.size, "Proc-Type:", strlen("Proc-Type:")))
        return STORE_UNKNOWN_CIPHER;
    char *packed = cv_arena_alloc(arena, body.size);
    size_t size = 0;
    for (size_t i = 0; i < body.size; i++)
        if ((unsigned char)body.data[i] > ' ')
            packed[size++] = body.data[i];

    cv_str der;
    enum store_result result = STORE_DAMAGED;
    if (cv_read_base64(arena, cv_str_of(packed, size), &der)) {
        if (is_key)
            result = read_key(label, der, store);
        else if (store_add(store->trusted, der))
            result = STORE_OK;
        OPENSSL_cleanse((void *)der.data, der.size);
    }
    OPENSSL_cleanse(packed, size);
    return result;
}

enum store_result pem_read(cv_str content, struct store *store) {
    cv_arena *arena = cv_arena_new();
    enum store_result result = STORE_OK;
    cv_str skipped, label, body;
    while (result == STORE_OK && cut(&content, "-----BEGIN", &skipped)) {
        if (cut(&content, "-----", &label) && cut(&content, "-----END", &body))
            result = read_block(cv_str_trim(label), body, arena, store);
        else
            result = STORE_DAMAGED;
    }
    cv_arena_free(arena);
    return result;
}
