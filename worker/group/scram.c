/* scram.c - SCRAM's proofs. Like Kafka, it takes a password's UTF-8 as it is, without SASLprep. */
#include "worker/group/scram.h"

#include <culvert/text.h>
#include <openssl/hmac.h>

#define NO_BINDING "n,,"
#define NO_BINDING_BASE64 "biws"

static cv_str keep(const struct scram *scram, cv_buffer *text) {
    cv_str kept = cv_str_copy(scram->arena, cv_buffer_str(text));
    cv_buffer_free(text);
    return kept;
}

cv_str scram_first(const struct scram *scram) {
    cv_buffer text = {0};
    cv_buffer_add_cstr(&text, NO_BINDING "n=");
    for (const char *at = scram->username; *at; at++)
        cv_buffer_printf(&text, *at == ',' || *at == '=' ? "=%02X" : "%c", *at);
    cv_buffer_printf(&text, ",r=%s", scram->nonce);
    return keep(scram, &text);
}

static bool take_attribute(cv_str *rest, const char *name, cv_str *value) {
    if (!cv_str_split(rest, ',', value) || !cv_str_starts_with(*value, name))
        return false;
    *value = cv_str_of(value->data + strlen(name), value->size - strlen(name));
    return true;
}

static void sign(const EVP_MD *hash, const uint8_t *key, cv_str text, uint8_t *signature) {
    HMAC(hash, key, EVP_MD_get_size(hash), (const uint8_t *)text.data, text.size, signature, NULL);
}

cv_str scram_final(struct scram *scram, cv_str challenge) {
    cv_str rest = challenge, nonce, salt, count;
    int64_t iterations;
    if (!take_attribute(&rest, "r=", &nonce) || !cv_str_starts_with(nonce, scram->nonce) ||
        !take_attribute(&rest, "s=", &salt) || !cv_read_base64(scram->arena, salt, &salt) ||
        !take_attribute(&rest, "i=", &count) || !cv_str_to_int64(count, &iterations) ||
        iterations < SCRAM_MIN_ITERATIONS || iterations > SCRAM_MAX_ITERATIONS)
        return cv_cstr(NULL);

    const EVP_MD *hash =
        strcmp(scram->mechanism, "SCRAM-SHA-256") == 0 ? EVP_sha256() : EVP_sha512();
    int size = EVP_MD_get_size(hash);
    cv_buffer answer = {0}, verifier = {0};
    cv_buffer_printf(&answer, "c=" NO_BINDING_BASE64 ",r=%.*s", CV_STR_ARG(nonce));
    cv_str dialogue =
        cv_str_format(scram->arena, "%s,%.*s,%s", scram_first(scram).data + strlen(NO_BINDING),
                      CV_STR_ARG(challenge), cv_buffer_cstr(&answer));
    uint8_t salted[EVP_MAX_MD_SIZE], key[EVP_MAX_MD_SIZE], stored[EVP_MAX_MD_SIZE];
    uint8_t proof[EVP_MAX_MD_SIZE];
    PKCS5_PBKDF2_HMAC(scram->password, -1, (const uint8_t *)salt.data, (int)salt.size,
                      (int)iterations, hash, size, salted);

    sign(hash, salted, cv_cstr("Client Key"), key);
    EVP_Digest(key, size, stored, NULL, hash, NULL);
    sign(hash, stored, dialogue, proof);
    for (int i = 0; i < size; i++)
        proof[i] ^= key[i];
    cv_buffer_add_cstr(&answer, ",p=");
    cv_write_base64(&answer, cv_str_of(proof, size));

    sign(hash, salted, cv_cstr("Server Key"), key);
    sign(hash, key, dialogue, proof);
    cv_write_base64(&verifier, cv_str_of(proof, size));
    scram->verifier = keep(scram, &verifier);
    return keep(scram, &answer);
}

bool scram_is_verified(const struct scram *scram, cv_str outcome) {
    cv_str verifier;
    return scram->verifier.data && take_attribute(&outcome, "v=", &verifier) &&
           cv_str_equal(verifier, scram->verifier);
}
