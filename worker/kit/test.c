/* test.c - `plugin test`: has a runner try each plugin, and reports, whatever becomes of it. */
#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include "worker/catalog/catalog.h"
#include "worker/kit/bench.h"
#include "worker/kit/kit.h"
#include "worker/kit/samples.h"
#include "worker/launcher/launcher.h"
#include "worker/terminal/terminal.h"
#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#define MAX_FILE_BYTES (4 << 20)
#define BACKTRACE_MS 15000

static const struct described rules[RULE_COUNT] = {
    [RULE_LOAD] = {"load", "The library loads, and registers a plugin."},
    [RULE_DESCRIPTOR] = {"descriptor", "It has its kind's callbacks, and sound settings."},
    [RULE_SETTINGS] = {"settings", "It accepts the settings given."},
    [RULE_START] = {"start", "It starts."},
    [RULE_RECORDS] = {"records", "It leaves valid records, and rejects bad ones singly."},
    [RULE_BATCH] = {"batch", "It stops adding when the batch is full."},
    [RULE_OFFSETS] = {"offsets", "Its offsets can be stored, and pass nothing undelivered."},
    [RULE_RESTART] = {"restart", "After a restart it goes on where it was."},
    [RULE_OUTAGE] = {"outage", "It fails to start when its offsets cannot be loaded."},
    [RULE_ROUND_TRIP] = {"round-trip", "It reads what it wrote, and a null stays null."},
    [RULE_BAD_BYTES] = {"bad-bytes", "It survives bytes that it did not write."},
    [RULE_STOP] = {"stop", "It leaves no thread running and no file open."},
    [RULE_ERRORS] = {"errors", "An error has a kind and a message, and no text holds a secret."},
    [RULE_MEMORY] = {"memory", "It only reads what it borrows, within bounds and during the call."},
    [RULE_CRASH] = {"crash", "It neither crashes nor exits."},
    [RULE_HANG] = {"hang", "Each callback returns."},
};

struct examiner {
    struct run *run;
    struct launcher *launcher;
    json_t *order, *results;
    const char *subject;
};

static void report(struct examiner *self, enum rule rule, enum verdict verdict,
                   const char *detail) {
    static const char *const words[] = {
        [KEPT] = "ok", [UNTESTED] = "untested", [BROKEN] = "BROKEN"};
    static const enum style styles[] = {[KEPT] = GOOD, [UNTESTED] = DOUBTFUL, [BROKEN] = BAD};
    if (verdict == BROKEN)
        run_end(self->run, rule == RULE_SETTINGS ? EXIT_REFUSED : EXIT_UNFINISHED);
    json_array_append_new(self->results,
                          json_pack("{sossssso}", "plugin", text_to_json(self->subject), "rule",
                                    rules[rule].name, "result", words[verdict], "detail",
                                    text_to_json(detail)));
    if (run_has(self->run, OPTION_JSON))
        return;
    put(styles[verdict], "  %-9s", words[verdict]);
    say(PLAIN, "%-11s %s", rules[rule].name, rules[rule].doc);
    if (*detail)
        say_lines(verdict == BROKEN ? PLAIN : FAINT, 23, detail);
    if (verdict == BROKEN && rule == RULE_SETTINGS && self->run->arguments.count == 1)
        say_lines(PLAIN, 23, "Name a properties file with its settings after the library.");
}

/* A runner that hangs is made to crash, since its backtrace shows where it hangs. */
static void report_end(struct examiner *self, struct channel *channel, pid_t pid, const char *call,
                       const char *misuse) {
    bool hung = !channel_has_ended(channel);
    if (hung && pid > 0)
        kill(pid, SIGABRT);
    int64_t deadline = clock_after(BACKTRACE_MS);
    for (json_t *late; (late = channel_await(channel, deadline));)
        json_decref(late);
    char *end = channel_describe_end(channel);
    for (char *tab = end; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    const char *frames = strchrnul(end, '\n');
    char *detail = hung     ? cv_format("%s had not returned after %s s (--timeout)%s", call,
                                        run_text(self->run, OPTION_PATIENCE), frames)
                   : misuse ? cv_format("%s %s%s", call, misuse, frames)
                            : cv_format("%s %s", call, end);
    report(self, hung ? RULE_HANG : misuse ? RULE_MEMORY : RULE_CRASH, BROKEN, detail);
    free(detail);
    free(end);
}

/* The library's list of plugins, or NULL once a rule is broken. */
static const json_t *follow(struct examiner *self, struct channel *channel) {
    const char *call = "the runner", *misuse = NULL;
    int64_t timeout_ms = member_integer(self->order, "timeout_ms");
    pid_t pid = 0;
    for (json_t *news; (news = channel_await(channel, clock_after(timeout_ms)));) {
        run_keep(self->run, news);
        if (json_object_get(news, "plugins"))
            return json_object_get(news, "plugins");
        if (json_object_get(news, "pid")) {
            pid = (pid_t)member_integer(news, "pid");
        } else if (member_text(news, "call")) {
            call = member_text(news, "call");
        } else if (member_text(news, "misuse")) {
            misuse = member_text(news, "misuse");
        } else {
            enum verdict verdict = (enum verdict)member_integer(news, "verdict");
            report(self, (enum rule)member_integer(news, "rule"), verdict,
                   member_text(news, "detail"));
            if (verdict == BROKEN)
                return NULL;
        }
    }
    report_end(self, channel, pid, call, misuse);
    return NULL;
}

static const json_t *examine(struct examiner *self, const char *subject, const char *kind) {
    self->subject = subject;
    if (!run_has(self->run, OPTION_JSON))
        say(STRONG, "%s (%s)", subject, kind);
    cv_error err;
    struct channel *channel = launcher_spawn(self->launcher, &err);
    if (!channel) {
        run_fail_with(self->run, EXIT_SETUP, &err);
        return NULL;
    }
    channel_send(channel, json_incref(self->order));
    const json_t *plugins = follow(self, channel);
    channel_free(channel);
    return plugins;
}

static void examine_library(struct examiner *self) {
    struct run *run = self->run;
    const json_t *plugins = examine(self, run->arguments.items[0].data, "library"), *plugin;
    const char *name = run_text(run, OPTION_CLASS);
    cv_error err;
    const json_t *wanted = name ? catalog_find(plugins, KIND_ANY, name, NULL, &err) : NULL;
    size_t i;
    if (plugins && name && !wanted) {
        run_fail(run, EXIT_SETUP, "No one plugin of the library is called %s. It has:", name);
        json_array_foreach(plugins, i, plugin) { complain("  %s", member_text(plugin, "class")); }
        return;
    }
    json_array_foreach(plugins, i, plugin) {
        if (wanted && plugin != wanted)
            continue;
        json_object_set_new(self->order, "plugin", json_integer((json_int_t)i));
        examine(self, member_text(plugin, "name"), bench_kind_name(member_integer(plugin, "kind")));
    }
}

static cv_status add_settings(struct run *run, json_t *order, cv_error *err) {
    cv_config *config = cv_config_new();
    cv_status status = CV_OK;
    if (run->arguments.count > 1) {
        const char *path = run->arguments.items[1].data;
        cv_str text;
        status = cv_read_text_file(run->arena, path, MAX_FILE_BYTES, &text, err);
        if (status == CV_OK && cv_properties_parse(text, config, NULL, err) != CV_OK)
            status = cv_wrap(err, "%s", path);
    }
    json_object_set_new(order, "config", config_to_json(config));
    cv_config_free(config);
    return status;
}

static cv_status add_input(struct run *run, json_t *order, cv_error *err) {
    const char *path = run_text(run, OPTION_SAMPLES);
    cv_str text;
    if (!path)
        return CV_OK;
    if (cv_read_text_file(run->arena, path, MAX_FILE_BYTES, &text, err) != CV_OK)
        return err->status;
    if (samples_check(text, err) != CV_OK)
        return cv_wrap(err, "%s", path);
    json_object_set_new(order, "input", json_stringn(text.data, text.size));
    return CV_OK;
}

static cv_status add_library(struct run *run, json_t *order, cv_error *err) {
    const char *given = run->arguments.items[0].data;
    char *path = realpath(given, NULL); /* A bare name would be sought on the loader's path. */
    if (!path)
        return cv_fail(err, CV_ERR_CONFIG, "could not read \"%s\": %s", given, strerror(errno));
    json_object_set_new(order, "library", text_to_json(path));
    free(path);
    return CV_OK;
}

void command_plugin_test(struct run *run) {
    json_int_t timeout_ms = run_number(run, OPTION_PATIENCE) * 1000;
    struct examiner self = {.run = run,
                            .order = run_keep(run, json_pack("{sI}", "timeout_ms", timeout_ms)),
                            .results = run_keep(run, json_array())};
    cv_error err;
    if (add_library(run, self.order, &err) == CV_OK &&
        add_settings(run, self.order, &err) == CV_OK && add_input(run, self.order, &err) == CV_OK)
        self.launcher = launcher_start(bench_main, &err);
    if (!self.launcher) {
        run_fail_with(run, EXIT_SETUP, &err);
        return;
    }
    examine_library(&self);
    launcher_stop(self.launcher);
    launcher_free(self.launcher);
    if (run_has(run, OPTION_JSON))
        say_json(self.results, true);
}
