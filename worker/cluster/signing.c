/* signing.c - HMACs under Java's names. */
#include "worker/cluster/signing.h"

#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include <culvert/text.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <stdlib.h>
#include <strings.h>

static const EVP_MD *digest_of(const char *algorithm) {
    return strncasecmp(algorithm, "Hmac", strlen("Hmac")) == 0
               ? EVP_get_digestbyname(algorithm + strlen("Hmac"))
               : NULL;
}

static size_t key_size(const struct cluster_config *config) {
    return config->key_bits ? ((size_t)config->key_bits + 7) / 8
                            : (size_t)EVP_MD_get_size(digest_of(hmac_names[config->key_algorithm]));
}

static cv_str to_base64(cv_str bytes, cv_arena *arena) {
    cv_buffer text = {0};
    cv_write_base64(&text, bytes);
    cv_str copy = cv_str_copy(arena, cv_buffer_str(&text));
    cv_buffer_free(&text);
    return copy;
}

json_t *session_key_new(const struct cluster_config *config) {
    cv_arena *arena = cv_arena_new();
    size_t size = key_size(config);
    unsigned char *bytes = cv_arena_alloc(arena, size);
    if (RAND_bytes(bytes, (int)size) != 1)
        abort();
    json_t *key =
        json_pack("{sssssI}", "key", to_base64(cv_str_of(bytes, size), arena).data, "algorithm",
                  hmac_names[config->key_algorithm], "creation-timestamp", clock_wall_ms());
    cv_arena_free(arena);
    return key;
}

static bool key_bytes(const json_t *key, cv_arena *arena, cv_str *bytes) {
    return key && cv_read_base64(arena, cv_cstr(member_text(key, "key")), bytes);
}

bool session_key_is_due(const struct cluster_config *config, const json_t *key) {
    cv_arena *arena = cv_arena_new();
    cv_str bytes;
    bool fits = key_bytes(key, arena, &bytes) &&
                member_is(key, "algorithm", hmac_names[config->key_algorithm]) &&
                (!config->key_bits || bytes.size == key_size(config));
    cv_arena_free(arena);
    return !fits || (config->key_ttl_ms > 0 && member_integer(key, "creation-timestamp") <=
                                                   clock_wall_ms() - config->key_ttl_ms);
}

const char *signature_of(const json_t *key, const char *algorithm, cv_str body, cv_arena *arena) {
    const EVP_MD *digest = digest_of(algorithm);
    unsigned char code[EVP_MAX_MD_SIZE];
    unsigned size;
    cv_str secret;
    if (!digest || !key_bytes(key, arena, &secret) ||
        !HMAC(digest, secret.data, (int)secret.size, (const unsigned char *)body.data, body.size,
              code, &size))
        return NULL;
    return to_base64(cv_str_of(code, size), arena).data;
}

bool signature_is_allowed(const struct cluster_config *config, const char *algorithm) {
    for (size_t i = 0; i < config->verification_algorithms.count; i++)
        if (strcasecmp(config->verification_algorithms.items[i].data, algorithm) == 0)
            return true;
    return false;
}

bool signatures_equal(const char *a, const char *b) {
    return strlen(a) == strlen(b) && CRYPTO_memcmp(a, b, strlen(a)) == 0;
}
