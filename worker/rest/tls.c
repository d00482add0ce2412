/* tls.c - key stores, protocols, cipher suites and client certificates for HTTPS. */
#include "worker/rest/tls.h"
#include "worker/base/log.h"
#include "worker/base/warnings.h"
#include "worker/config/lists.h"
#include "worker/rest/exchange.h"
#include <culvert/keystore.h>
#include <gnutls/x509.h>

struct options {
    int32_t client_auth;
    cv_list protocols, suites;
};

static const cv_setting settings[] = {
    {CV_BIND("ssl.client.auth", struct options, client_auth), .fallback = "none",
     .choices = CV_CHOICES("none", "requested", "required")},
    {CV_BIND("ssl.enabled.protocols", struct options, protocols), .fallback = "TLSv1.2,TLSv1.3"},
    {CV_BIND("ssl.cipher.suites", struct options, suites)},
};

struct suite {
    gnutls_kx_algorithm_t exchange; /* TLS 1.3 suites have none. */
    gnutls_cipher_algorithm_t cipher;
    gnutls_mac_algorithm_t mac;
};

/* GnuTLS has the standard names without "_WITH", with "SHA1" for "SHA", and some without a hash. */
static bool find_suite(cv_arena *arena, const char *standard, struct suite *suite) {
    const char *with = strstr(standard, "_WITH");
    cv_str name = with ? cv_str_format(arena, "%.*s%s", (int)(with - standard), standard,
                                       with + strlen("_WITH"))
                       : cv_cstr(standard);
    if (cv_str_ends_with(name, "_SHA"))
        name = cv_str_concat(arena, name, cv_cstr("1"));
    if (with && cv_str_ends_with(name, "POLY1305_SHA256"))
        name.size -= strlen("_SHA256");
    for (size_t i = 0;; i++) {
        const char *known =
            gnutls_cipher_suite_info(i, NULL, &suite->exchange, &suite->cipher, &suite->mac, NULL);
        if (!known || cv_str_is(name, known))
            return known != NULL;
    }
}

/* GnuTLS selects the parts of suites, so the listed suites' parts may meet in other combinations.
 * NULL when nothing usable is left. */
static const char *priorities(const struct options *options, cv_arena *arena) {
    bool is_open = options->suites.count == 0, has_12 = is_open, has_13 = is_open;
    cv_str text = cv_cstr(is_open ? "NORMAL:-RSA:-SHA1" : "NORMAL:-KX-ALL:-CIPHER-ALL:-MAC-ALL");
    for (size_t i = 0; i < options->suites.count; i++) {
        struct suite suite;
        if (!find_suite(arena, options->suites.items[i].data, &suite))
            continue;
        text = cv_str_format(arena, "%s:+%s:+%s", text.data, gnutls_cipher_get_name(suite.cipher),
                             gnutls_mac_get_name(suite.mac));
        if (suite.exchange)
            text = cv_str_format(arena, "%s:+%s", text.data, gnutls_kx_get_name(suite.exchange));
        *(suite.exchange ? &has_12 : &has_13) = true;
    }
    has_12 &= list_has(options->protocols, cv_cstr("TLSv1.2"));
    has_13 &= list_has(options->protocols, cv_cstr("TLSv1.3"));
    if (!has_12 && !has_13)
        return NULL;
    return cv_str_format(arena, "%s:-VERS-ALL%s%s", text.data, has_13 ? ":+VERS-TLS1.3" : "",
                         has_12 ? ":+VERS-TLS1.2" : "")
        .data;
}

static cv_status load(const cv_config *config, const char *prefix, cv_arena *arena, struct tls *tls,
                      cv_error *err) {
    struct options options = {0};
    cv_tls stores;
    if (cv_settings_bind((cv_settings)CV_SETTINGS(settings), config, arena, &options, err) !=
            CV_OK ||
        cv_tls_load(config, prefix, arena, &stores, err) != CV_OK)
        return err->status;
    *tls = (struct tls){
        .certificate = stores.certificate,
        .key = stores.key,
        .ca = options.client_auth == CLIENT_AUTH_NONE ? NULL : stores.ca,
        .priorities = priorities(&options, arena),
        .client_auth = (enum client_auth)options.client_auth,
    };
    if (!tls->certificate) {
        cv_fail(err, CV_ERR_CONFIG, "there is no key store");
        return cv_hint(err, "Set %sssl.keystore.location and its password.", prefix);
    }
    if (tls->client_auth != CLIENT_AUTH_NONE && !tls->ca) {
        cv_fail(err, CV_ERR_CONFIG, "%sssl.client.auth is on, but there is no trust store", prefix);
        return cv_hint(
            err, "Set %sssl.truststore.location to the issuers of your clients' certificates.",
            prefix);
    }
    if (!tls->priorities) {
        cv_fail(err, CV_ERR_CONFIG, "%sssl.enabled.protocols and %sssl.cipher.suites allow nothing",
                prefix, prefix);
        return cv_hint(err, "Allow TLSv1.2 or TLSv1.3, and a suite that belongs to it.");
    }
    return CV_OK;
}

cv_status tls_load(const cv_config *worker, const char *setting, cv_arena *arena, struct tls *tls,
                   cv_error *err) {
    const char *prefix = cv_str_format(arena, "%s.https.", setting).data;
    cv_config *own = cv_config_subset(worker, prefix);
    bool has_own = cv_config_count(own) > 0;
    if (has_own && cv_config_get(worker, "ssl.client.auth") &&
        !cv_config_get(own, "ssl.client.auth"))
        warn_about(REST_LOGGER, NULL, "ssl.client.auth",
                   "ssl.client.auth does not apply to %s, which has settings of its own. Set "
                   "%sssl.client.auth.",
                   setting, prefix);
    cv_status status = load(has_own ? own : worker, has_own ? prefix : "", arena, tls, err);
    cv_config_free(own);
    return status == CV_OK ? CV_OK : cv_wrap(err, "HTTPS in %s", setting);
}

/* A result other than 0 ends the handshake. */
static int verify_if_shown(gnutls_session_t session) {
    unsigned count = 0, faults = 0;
    if (!gnutls_certificate_get_peers(session, &count))
        return 0;
    gnutls_typed_vdata_st purpose = {.type = GNUTLS_DT_KEY_PURPOSE_OID,
                                     .data = (unsigned char *)GNUTLS_KP_TLS_WWW_CLIENT};
    if (gnutls_certificate_verify_peers(session, &purpose, 1, &faults) == 0 && faults == 0)
        return 0;
    log_at(REST_LOGGER, CV_LOG_WARN,
           "Refused a client's certificate: it has expired, is not for clients, or its issuer is "
           "not in the trust store.");
    return GNUTLS_E_CERTIFICATE_ERROR;
}

void tls_prepare(const struct tls *tls, gnutls_session_t session) {
    if (tls->client_auth == CLIENT_AUTH_NONE)
        return;
    gnutls_certificate_server_set_request(session, tls->client_auth == CLIENT_AUTH_REQUIRED
                                                       ? GNUTLS_CERT_REQUIRE
                                                       : GNUTLS_CERT_REQUEST);
    gnutls_session_set_verify_function(session, verify_if_shown);
}
