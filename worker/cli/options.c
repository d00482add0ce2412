/* options.c - the table of options. Help lists them in the order of their ids. */
#include "worker/cli/command.h"

const struct option_row option_rows[OPTION_KINDS] = {
    [OPTION_ONCE] = {"--once", .doc = "Move what is there now, commit, and exit: with 0 only if "
                                      "all of that was done."},
    [OPTION_MAN] = {"--man", .doc = "Print the manual page, in roff."},
    [OPTION_NAMES] = {"--names", "-q", .doc = "Print only the names."},
    [OPTION_STATE] = {"--state", .value = "STATE",
                      .choices = CV_CHOICES("running", "paused", "stopped", "failed", "restarting",
                                            "unassigned"),
                      .doc = "Only connectors that are in this state, or have a task that is."},
    [OPTION_TRACE] = {"--trace", .doc = "Show Java's stack traces whole."},
    [OPTION_DRY_RUN] = {"--dry-run", .doc = "Show what would be done, and change nothing."},
    [OPTION_EXIT_CODE] = {"--exit-code", .doc = "Exit with 6 if anything differed."},
    [OPTION_ALL] = {"--all", .doc = "Every connector."},
    [OPTION_FAILED] = {"--failed", .doc = "Restart only what has failed."},
    [OPTION_TASK] = {"--task", .value = "N", .most = INT32_MAX, .doc = "Only this task."},
    [OPTION_NO_WAIT] = {"--no-wait", .doc = "Return once the worker has accepted the request."},
    [OPTION_OFFSETS_FILE] = {"--input", "-i", "FILE", .offer = OFFER_FILES,
                             .doc = "Take the offsets from JSON such as offsets --json prints. "
                                    "- is standard input."},
    [OPTION_CLASS] = {"--class", .value = "NAME", .doc = "Only this one of the library's plugins."},
    [OPTION_SAMPLES] = {"--input", "-i", "FILE", .offer = OFFER_FILES,
                        .doc = "Records to use in place of the samples. Each line is a JSON value, "
                               "or {\"key\": ..., \"value\": ...}."},
    [OPTION_PATIENCE] = {"--timeout", .value = "SECONDS", .fallback = "20", .least = 2,
                         .most = 86400,
                         .doc = "How long a callback may take. Records and the end of an outage "
                                "are awaited for half of that."},
    [OPTION_JSON] = {"--json", .doc = "Print JSON."},
    [OPTION_URL] = {"--url", .value = "URL", .variable = "CULVERT_URL",
                    .fallback = "http://localhost:8083", .doc = "Any worker of the cluster."},
    [OPTION_USER] = {"--user", .value = "NAME", .variable = "CULVERT_USER",
                     .doc = "Log in with basic authentication. The password comes from "
                            "--password-file, or $CULVERT_PASSWORD, or is asked for."},
    [OPTION_PASSWORD_FILE] = {"--password-file", .value = "FILE",
                              .variable = "CULVERT_PASSWORD_FILE", .offer = OFFER_FILES,
                              .doc = "A file whose first line is the password."},
    [OPTION_CA] = {"--ca", .value = "FILE", .variable = "CULVERT_CA", .offer = OFFER_FILES,
                   .doc = "Certificates to trust in place of the system's."},
    [OPTION_CERT] = {"--cert", .value = "FILE", .variable = "CULVERT_CERT", .offer = OFFER_FILES,
                     .doc = "A client certificate, as PEM."},
    [OPTION_KEY] = {"--key", .value = "FILE", .variable = "CULVERT_KEY", .offer = OFFER_FILES,
                    .doc = "Its key, unless that is in the same file."},
    [OPTION_TLS_CONFIG] = {"--tls-config", .value = "FILE", .variable = "CULVERT_TLS_CONFIG",
                           .offer = OFFER_FILES,
                           .doc = "A properties file with Java's ssl.* settings, for JKS and "
                                  "PKCS12 stores and their passwords."},
    [OPTION_TIMEOUT] = {"--timeout", .value = "SECONDS", .fallback = "90", .least = 1,
                        .most = 86400, .doc = "How long to wait for an answer, or for a state."},
    [OPTION_HELP] = {"--help", "-h", .doc = "Describe the command."},
};
