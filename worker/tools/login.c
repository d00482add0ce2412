/* login.c - finds the password and the certificates. */
#include "worker/tools/login.h"

#include "worker/rest/url.h"
#include <culvert/http.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_FILE_BYTES = 1 << 20 };

static cv_status read_file(struct run *run, enum option_id option, cv_str *text, cv_error *err) {
    if (cv_read_text_file(run->arena, run_text(run, option), MAX_FILE_BYTES, text, err) != CV_OK)
        return cv_wrap(err, "%s", option_rows[option].name);
    *text = cv_str_copy(run->arena, *text);
    return CV_OK;
}

static cv_status find_password(struct run *run, cv_str user, cv_str *password, cv_error *err) {
    *password = cv_cstr(getenv("CULVERT_PASSWORD"));
    if (run_text(run, OPTION_PASSWORD_FILE)) {
        if (read_file(run, OPTION_PASSWORD_FILE, password, err) != CV_OK)
            return err->status;
        password->size = strcspn(password->data, "\r\n");
    } else if (!password->data && isatty(STDIN_FILENO)) {
        *password = cv_cstr(getpass("Password: "));
    }
    if (password->data)
        return CV_OK;
    cv_fail(err, CV_ERR_CONFIG, "There is no password for user %.*s", CV_STR_ARG(user));
    return cv_hint(err, "Give --password-file, or set CULVERT_PASSWORD.");
}

cv_status login_header(struct run *run, cv_str in_url, cv_str *header, cv_error *err) {
    cv_str password = cv_cstr(run_text(run, OPTION_USER)), user;
    struct url decoded;
    if (in_url.data && !run_has(run, OPTION_USER))
        password = url_parse(run->arena, cv_str_concat(run->arena, cv_cstr("/"), in_url), &decoded)
                       ? decoded.segments.items[0]
                       : in_url;
    *header = cv_cstr(NULL);
    if (!cv_str_split(&password, ':', &user))
        return CV_OK;
    if (password.size == 0 && find_password(run, user, &password, err) != CV_OK)
        return err->status;
    *header = cv_http_basic_auth(
        run->arena, cv_str_format(run->arena, "%.*s:%.*s", CV_STR_ARG(user), CV_STR_ARG(password)));
    return CV_OK;
}

static cv_status read_pair(struct run *run, cv_config *tls, cv_error *err) {
    cv_str certificate, key;
    if (!run_text(run, OPTION_CERT))
        return cv_fail(err, CV_ERR_CONFIG, "--key needs --cert.");
    if (read_file(run, OPTION_CERT, &certificate, err) != CV_OK ||
        read_file(run, OPTION_KEY, &key, err) != CV_OK)
        return err->status;
    cv_config_set(tls, "ssl.keystore.location", NULL);
    cv_config_set(tls, "ssl.keystore.certificate.chain", certificate.data);
    cv_config_set(tls, "ssl.keystore.key", key.data);
    return CV_OK;
}

cv_status login_tls(struct run *run, cv_config *tls, cv_error *err) {
    cv_str text;
    if (run_text(run, OPTION_TLS_CONFIG) &&
        (read_file(run, OPTION_TLS_CONFIG, &text, err) != CV_OK ||
         cv_properties_parse(text, tls, NULL, err) != CV_OK))
        return err->status;
    if (run_text(run, OPTION_CA))
        cv_config_set(tls, "ssl.truststore.location", run_text(run, OPTION_CA));
    if (run_text(run, OPTION_CERT))
        cv_config_set(tls, "ssl.keystore.location", run_text(run, OPTION_CERT));
    return run_text(run, OPTION_KEY) ? read_pair(run, tls, err) : CV_OK;
}
