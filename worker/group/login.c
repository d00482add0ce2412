/* login.c - the dialogues of PLAIN, SCRAM, OAUTHBEARER and GSSAPI. */
#include "worker/group/login.h"

#include "worker/base/clock.h"
#include "worker/group/scram.h"
#include <culvert/text.h>
#include <gssapi/gssapi_ext.h>
#include <gssapi/gssapi_krb5.h>
#include <stdlib.h>

struct dialogue {
    struct connection *connection;
    const struct kafka_security *security;
    cv_arena *arena;
    cv_error *err;
    struct reply reply; /* The last one. */
};

static cv_status refused(struct dialogue *talk, cv_str reason) {
    return connection_fail(talk->connection, talk->err, "SASL authentication error: %.*s",
                           CV_STR_ARG(reason));
}

static cv_status call(struct dialogue *talk, enum api api, cv_buffer *body) {
    cv_status status = connection_call(talk->connection, api, cv_buffer_str(body), talk->arena,
                                       &talk->reply, talk->err);
    cv_buffer_free(body);
    if (status != CV_OK || !talk->reply.error)
        return status;
    if (talk->reply.error == RD_KAFKA_RESP_ERR_SASL_AUTHENTICATION_FAILED)
        return refused(talk, cv_cstr(talk->reply.message));
    if (talk->reply.error == RD_KAFKA_RESP_ERR_UNSUPPORTED_SASL_MECHANISM)
        return connection_fail(talk->connection, talk->err,
                               "Unsupported SASL mechanism %s, only %s", talk->security->mechanism,
                               talk->reply.message);
    return connection_fail(talk->connection, talk->err, "%s",
                           rd_kafka_err2str((rd_kafka_resp_err_t)talk->reply.error));
}

static cv_status say(struct dialogue *talk, cv_str message) {
    cv_buffer body = {0};
    wire_put_bytes(&body, message.data ? message : cv_cstr(""));
    return call(talk, API_SASL_AUTHENTICATE, &body);
}

static cv_status say_plain(struct dialogue *talk) {
    return say(talk, cv_str_format(talk->arena, "%c%s%c%s", 0, talk->security->username, 0,
                                   talk->security->password));
}

static cv_status say_scram(struct dialogue *talk) {
    uint64_t random[3];
    arc4random_buf(random, sizeof random);
    cv_buffer nonce = {0};
    cv_write_base64(&nonce, cv_str_of(random, sizeof random));
    struct scram scram = {.mechanism = talk->security->mechanism,
                          .username = talk->security->username,
                          .password = talk->security->password,
                          .nonce = cv_str_copy(talk->arena, cv_buffer_str(&nonce)).data,
                          .arena = talk->arena};
    cv_buffer_free(&nonce);
    if (say(talk, scram_first(&scram)) != CV_OK)
        return talk->err->status;
    cv_str answer = scram_final(&scram, talk->reply.challenge);
    if (!answer.data)
        return refused(talk, cv_cstr("its SCRAM challenge is malformed or unsafe"));
    if (say(talk, answer) != CV_OK)
        return talk->err->status;
    if (!scram_is_verified(&scram, talk->reply.challenge))
        return refused(talk, cv_cstr("it could not prove that it knows the password"));
    return CV_OK;
}

static cv_status say_token(struct dialogue *talk, struct token_cache *tokens) {
    cv_str token;
    if (token_get(tokens, talk->connection, talk->arena, &token, talk->err) != CV_OK)
        return talk->err->status;
    const cv_config *extensions = talk->security->token.extensions;
    cv_buffer message = {0};
    cv_buffer_printf(&message, "n,,\1auth=Bearer %s\1", token.data);
    for (size_t i = 0; i < cv_config_count(extensions); i++)
        cv_buffer_printf(&message, "%s=%s\1", cv_config_key_at(extensions, i),
                         cv_config_value_at(extensions, i));
    cv_buffer_add_byte(&message, '\1');
    cv_status status = say(talk, cv_buffer_str(&message));
    cv_buffer_free(&message);
    /* A refusal comes as a challenge, without an error code. */
    if (status == CV_OK && talk->reply.challenge.size > 0)
        status = refused(talk, talk->reply.challenge);
    if (status == CV_ERR_CONFIG)
        token_forget(tokens);
    return status;
}

struct kerberos {
    gss_name_t user, broker;
    gss_cred_id_t credentials;
    gss_ctx_id_t context;
    OM_uint32 major, minor;
};

static cv_status kerberos_failed(struct dialogue *talk, const struct kerberos *gss) {
    OM_uint32 ignored, more = 0;
    gss_buffer_desc reason = GSS_C_EMPTY_BUFFER;
    gss_display_status(&ignored, gss->minor ? gss->minor : gss->major,
                       gss->minor ? GSS_C_MECH_CODE : GSS_C_GSS_CODE, GSS_C_NO_OID, &more, &reason);
    connection_fail(talk->connection, talk->err, "GSSAPI Error: %.*s",
                    CV_STR_ARG(cv_str_of(reason.value, reason.length)));
    gss_release_buffer(&ignored, &reason);
    return talk->err->status;
}

static gss_buffer_desc gss_bytes(cv_str bytes) {
    return (gss_buffer_desc){bytes.size, (void *)bytes.data};
}

/* Sends what the last step gave, unless that failed. */
static cv_status say_output(struct dialogue *talk, const struct kerberos *gss,
                            gss_buffer_t output) {
    OM_uint32 ignored;
    cv_status status = GSS_ERROR(gss->major) ? kerberos_failed(talk, gss)
                                             : say(talk, cv_str_of(output->value, output->length));
    gss_release_buffer(&ignored, output);
    return status;
}

/* With a keytab the library gets and renews tickets by itself, and keeps them in memory. */
static bool prepare_kerberos(const struct dialogue *talk, struct kerberos *gss) {
    const struct kafka_security *security = talk->security;
    gss_buffer_desc name = gss_bytes(cv_str_format(talk->arena, "%s@%s", security->kerberos.service,
                                                   connection_host(talk->connection, talk->arena)));
    gss->major = gss_import_name(&gss->minor, &name, GSS_C_NT_HOSTBASED_SERVICE, &gss->broker);
    if (GSS_ERROR(gss->major) || !security->kerberos.keytab)
        return !GSS_ERROR(gss->major);
    name = gss_bytes(cv_cstr(security->username));
    gss->major = gss_import_name(&gss->minor, &name, GSS_KRB5_NT_PRINCIPAL_NAME, &gss->user);
    gss_key_value_element_desc places[] = {{"client_keytab", security->kerberos.keytab},
                                           {"ccache", "MEMORY:culvert-membership"}};
    if (!GSS_ERROR(gss->major))
        gss->major = gss_acquire_cred_from(
            &gss->minor, gss->user, GSS_C_INDEFINITE, gss_mech_set_krb5, GSS_C_INITIATE,
            &(gss_key_value_set_desc){CV_COUNT(places), places}, &gss->credentials, NULL, NULL);
    return !GSS_ERROR(gss->major);
}

/* RFC 4752. */
static cv_status negotiate_kerberos(struct dialogue *talk, struct kerberos *gss) {
    static const char no_security_layer[4] = {1};
    gss_buffer_desc input = GSS_C_EMPTY_BUFFER, output = GSS_C_EMPTY_BUFFER;
    do {
        gss->major = gss_init_sec_context(&gss->minor, gss->credentials, &gss->context, gss->broker,
                                          gss_mech_krb5, GSS_C_MUTUAL_FLAG | GSS_C_INTEG_FLAG, 0,
                                          NULL, &input, NULL, &output, NULL, NULL);
        if (say_output(talk, gss, &output) != CV_OK)
            return talk->err->status;
        input = gss_bytes(talk->reply.challenge);
    } while (gss->major & GSS_S_CONTINUE_NEEDED);

    OM_uint32 ignored;
    gss->major = gss_unwrap(&gss->minor, gss->context, &input, &output, NULL, NULL);
    gss_release_buffer(&ignored, &output); /* The layers on offer. Kafka uses none. */
    input = gss_bytes(cv_str_of(no_security_layer, sizeof no_security_layer));
    if (!GSS_ERROR(gss->major))
        gss->major =
            gss_wrap(&gss->minor, gss->context, 0, GSS_C_QOP_DEFAULT, &input, NULL, &output);
    return say_output(talk, gss, &output);
}

static cv_status say_kerberos(struct dialogue *talk) {
    struct kerberos gss = {0};
    cv_status status =
        prepare_kerberos(talk, &gss) ? negotiate_kerberos(talk, &gss) : kerberos_failed(talk, &gss);
    gss_delete_sec_context(&gss.minor, &gss.context, GSS_C_NO_BUFFER);
    gss_release_cred(&gss.minor, &gss.credentials);
    gss_release_name(&gss.minor, &gss.broker);
    gss_release_name(&gss.minor, &gss.user);
    return status;
}

static cv_status converse(struct dialogue *talk, struct token_cache *tokens) {
    cv_buffer body = {0};
    wire_put_text(&body, talk->security->mechanism);
    if (call(talk, API_SASL_HANDSHAKE, &body) != CV_OK)
        return talk->err->status;
    if (talk->security->login == LOGIN_KERBEROS)
        return say_kerberos(talk);
    if (talk->security->login != LOGIN_PASSWORD)
        return say_token(talk, tokens);
    return strcmp(talk->security->mechanism, "PLAIN") == 0 ? say_plain(talk) : say_scram(talk);
}

cv_status login_perform(struct connection *connection, struct token_cache *tokens, cv_arena *arena,
                        cv_error *err) {
    struct dialogue talk = {.connection = connection,
                            .security = &connection->dialer->security,
                            .arena = arena,
                            .err = err};
    if (talk.security->login == LOGIN_NONE)
        return CV_OK;
    if (converse(&talk, tokens) != CV_OK) {
        connection_close(connection);
        return err->status;
    }
    if (talk.reply.lifetime_ms > 0)
        connection->renew_at = clock_after(talk.reply.lifetime_ms / 10 * 8);
    return CV_OK;
}
