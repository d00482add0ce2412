/* try.c - culvert try. */
#include "worker/base/config_json.h"
#include "worker/base/warnings.h"
#include "worker/launcher/job_names.h"
#include "worker/tools/desk.h"
#include "worker/tools/records.h"
#include "worker/tools/samples.h"
#include "worker/tools/tools.h"
#include <unistd.h>

struct trial {
    struct run *run;
    struct paper connector;
    json_t *samples;
    size_t seen, dropped, rejected;
};

/* Passes on errors and, if asked, warnings. True when there is no error. */
static bool report(struct run *run, struct paper *paper, bool with_warnings) {
    bool sound = findings_count(paper->findings, "error") == 0;
    json_t *finding;
    size_t i;
    if (sound && !with_warnings)
        return true;
    paper_settle(run, paper);
    json_array_foreach(paper->findings, i, finding) {
        if (!member_is(finding, "level", "advice"))
            complain("%s: %s: %s", paper_place(run, paper, finding), member_text(finding, "level"),
                     member_text(finding, "message"));
    }
    run_end(run, sound ? 0 : EXIT_REFUSED);
    return sound;
}

static bool read_paper(struct run *run, size_t index, bool is_connector, struct paper *paper) {
    const char *path = run->arguments.items[index].data;
    if (!paper_read(run, path, paper) || !report(run, paper, false))
        return false;
    if (paper->is_connector != is_connector)
        run_fail(run, EXIT_USAGE,
                 "%s is %s file. The worker's comes first, and --input names the "
                 "records.",
                 path, is_connector ? "not a connector's" : "a connector's");
    return !run->status;
}

static json_t *read_samples(struct run *run) {
    const char *path = run_text(run, OPTION_LINES);
    bool piped = !path || strcmp(path, "-") == 0;
    if (piped && isatty(STDIN_FILENO))
        complain("Type a record on each line, and then Ctrl-D.");
    cv_str text;
    cv_error err;
    json_t *samples = NULL;
    if (read_input(run->arena, piped ? "-" : path, SAMPLES_MAX_BYTES, &text, &err) == CV_OK)
        samples = run_keep(run, samples_parse(text, run_text(run, OPTION_FORMAT), &err));
    if (samples && json_array_size(samples) == 0)
        cv_fail(&err, CV_ERR_DATA, "there is no record to try");
    if (json_array_size(samples) > 0)
        return samples;
    cv_wrap(&err, "%s", piped ? "Standard input" : path);
    run_fail_with(run, piped ? EXIT_REFUSED : status_of_bad_file(path), &err);
    return NULL;
}

static void hear_ready(struct trial *self, const json_t *message) {
    json_array_extend(self->connector.findings, json_object_get(message, "findings"));
    report(self->run, &self->connector, true);
    const char *first =
        member_text(json_object_get(json_array_get(self->samples, 0), "value"), "data");
    if (member_flag(message, "takes_strings") && !run_has(self->run, OPTION_FORMAT) &&
        *first == '{')
        complain("Each line is taken as a string. If the connector makes structures, give --format "
                 "json.");
}

static void hear_record(struct trial *self, json_t *record) {
    json_int_t line = member_integer(json_array_get(self->samples, self->seen++), "line");
    self->dropped += member_is(record, "fate", "dropped");
    self->rejected += member_is(record, "fate", "rejected");
    if (run_has(self->run, OPTION_JSON)) {
        json_object_del(record, "task");
        json_object_del(record, "time");
        json_object_set_new(record, "line", json_integer(line));
        say_json(record, false);
        return;
    }
    say(STRONG, "Line %d", (int)line);
    record_say_stages(record);
    end_line();
}

static cv_status hear(void *context, json_t *message, cv_error *err) {
    struct trial *self = context;
    json_t *record = json_array_get(json_object_get(message, "records"), 0);
    if (member_is(message, "type", "ready"))
        hear_ready(self, message);
    else if (record)
        hear_record(self, record);
    else if (member_is(message, "type", "sample"))
        return cv_fail(err, CV_ERR_DATA,
                       "The record on line %d is too large to show. Lower --bytes.",
                       (int)member_integer(json_array_get(self->samples, self->seen), "line"));
    return CV_OK;
}

static void run_trial(struct trial *self, struct desk *desk) {
    struct run *run = self->run;
    const json_t *config = self->connector.config;
    json_t *request =
        json_pack("{sOsssbsbsOss?sbsI}", "config", config, "connector", member_text(config, "name"),
                  "trusted", true, "stand_in", desk->is_stand_in, "records", self->samples, "topic",
                  run_text(run, OPTION_SAMPLE_TOPIC), "schemas", run_has(run, OPTION_SCHEMAS),
                  "value_bytes", (json_int_t)run_number(run, OPTION_BYTES));
    cv_error err;
    if (!run_keep(run, job_follow(desk->launcher, &desk->site, JOB_REHEARSE, request,
                                  desk->site.worker->plugin_timeout_ms,
                                  (struct job_audience){hear, self}, &err))) {
        run_fail_with(run, err.status == CV_ERR_RETRY ? EXIT_SETUP : EXIT_REFUSED, &err);
        return;
    }
    if (!run_has(run, OPTION_JSON))
        say(PLAIN, "%zu passed, %zu dropped, %zu rejected.",
            self->seen - self->dropped - self->rejected, self->dropped, self->rejected);
    run_end(run, self->rejected > 0 ? EXIT_UNFINISHED : 0);
}

void command_try(struct run *run) {
    const char *topic = run_text(run, OPTION_SAMPLE_TOPIC);
    if (topic && !cv_topic_is_valid(cv_cstr(topic))) {
        run_fail(run, EXIT_USAGE, "\"%s\" is not a topic's name.", topic);
        return;
    }
    struct trial self = {.run = run};
    struct paper file, *worker = run->arguments.count > 1 ? &file : NULL;
    if ((worker && !read_paper(run, 0, false, worker)) ||
        !read_paper(run, run->arguments.count - 1, true, &self.connector))
        return;
    struct desk *desk = desk_open(run, worker);
    if (!desk || (worker && !report(run, worker, false)))
        return;
    self.samples = read_samples(run);
    if (self.samples)
        run_trial(&self, desk);
}
