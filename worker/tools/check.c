/* check.c - culvert check. */
#include "worker/base/spelling.h"
#include "worker/base/warnings.h"
#include "worker/launcher/job_names.h"
#include "worker/terminal/grid.h"
#include "worker/tools/api.h"
#include "worker/tools/desk.h"
#include "worker/tools/tools.h"

struct check {
    struct run *run;
    struct desk *desk;
    struct paper *papers, *worker;
    size_t count;
    const char *url;
    json_t *files, *connectors; /* As --json prints them. */
    size_t errors, warnings, advice;
};

static const struct verdict {
    const char *name, *words;
    enum style style;
} verdicts[] = {
    {"runs", "runs", GOOD},
    {"needs_changes", "needs changes", DOUBTFUL},
    {"needs_plugins", "needs plugins", BAD},
};

static void read_arguments(struct check *self) {
    struct run *run = self->run;
    self->papers = cv_arena_zero(run->arena, run->arguments.count, sizeof *self->papers);
    for (size_t i = 0; i < run->arguments.count; i++) {
        const char *argument = run->arguments.items[i].data;
        struct paper *paper = &self->papers[self->count];
        if (strstr(argument, "://")) {
            if (self->url)
                run_fail(run, EXIT_USAGE, "check takes one URL.");
            self->url = argument;
        } else if (paper_read(run, argument, paper)) {
            self->count++;
            if (!paper->is_connector && self->worker)
                run_fail(run, EXIT_USAGE,
                         "%s and %s are both workers' files, since neither has a connector.class. "
                         "Check one at a time.",
                         self->worker->path, argument);
            self->worker = paper->is_connector ? self->worker : paper;
        }
    }
}

/* Returns the classes that are not installed. */
static json_t *review(struct check *self, struct paper *paper) {
    struct desk *desk = self->desk;
    /* Only a standalone worker takes files. A cluster gets them over REST, and trusts them less. */
    json_t *request =
        json_pack("{sOsbsb}", "config", paper->config, "trusted",
                  paper->path && !desk->site.worker->cluster, "stand_in", desk->is_stand_in);
    cv_error err;
    json_t *result =
        run_keep(self->run, job_run(desk->launcher, &desk->site, JOB_REVIEW_CONNECTOR, request,
                                    desk->site.worker->plugin_timeout_ms, &err));
    if (!result)
        findings_add(paper->findings, "error", "connector.class", err.message);
    json_array_extend(paper->findings, json_object_get(result, "findings"));
    return result ? json_object_get(result, "missing") : run_keep(self->run, json_array());
}

static void settle(struct check *self, struct paper *paper) {
    paper_settle(self->run, paper);
    self->errors += findings_count(paper->findings, "error");
    self->warnings += findings_count(paper->findings, "warning");
    self->advice += findings_count(paper->findings, "advice");
}

static void say_finding(const json_t *finding) {
    const char *level = member_text(finding, "level");
    put(*level == 'e' ? BAD : *level == 'w' ? DOUBTFUL : FAINT, "%s: ", level);
    say(PLAIN, "%s", member_text(finding, "message"));
}

static void find_namesake(struct check *self, struct paper *paper) {
    const char *name = member_text(paper->config, "name");
    for (const struct paper *other = self->papers; other < paper; other++)
        if (other->is_connector && member_is(other->config, "name", name))
            findings_add(
                paper->findings, "error", "name",
                cv_str_format(self->run->arena, "%s describes connector %s too.", other->path, name)
                    .data);
}

static void check_file(struct check *self, struct paper *paper) {
    if (paper->is_connector && paper->config) {
        review(self, paper);
        find_namesake(self, paper);
    }
    settle(self, paper);
    const char *kind = !paper->config ? NULL : paper->is_connector ? "connector" : "worker";
    json_array_append_new(self->files, json_pack("{soss?sO}", "file", text_to_json(paper->path),
                                                 "kind", kind, "findings", paper->findings));
    if (run_has(self->run, OPTION_JSON))
        return;
    json_t *finding;
    size_t i;
    json_array_foreach(paper->findings, i, finding) {
        put(STRONG, "%s: ", paper_place(self->run, paper, finding));
        say_finding(finding);
    }
    if (i == 0) {
        put(STRONG, "%s: ", paper->path);
        say(GOOD, "ok");
    }
}

static const struct verdict *verdict_of(const json_t *connector) {
    if (json_array_size(json_object_get(connector, "missing")) > 0)
        return &verdicts[2];
    return &verdicts[findings_count(json_object_get(connector, "findings"), "error") > 0];
}

static void judge_connector(struct check *self, const char *name, const json_t *info) {
    struct run *run = self->run;
    json_t *config = json_object_get(info, "config");
    if (!json_is_object(config)) /* It has just been deleted. */
        return;
    json_object_set_new(config, "name", json_string(name));
    struct paper paper = {
        .config = config, .is_connector = true, .findings = run_keep(run, json_array())};
    json_t *missing = review(self, &paper);
    settle(self, &paper);
    json_t *connector =
        json_pack("{ssss?sOsO}", "name", name, "class", member_text(config, "connector.class"),
                  "missing", missing, "findings", paper.findings);
    json_object_set_new(connector, "verdict", json_string(verdict_of(connector)->name));
    json_array_append_new(self->connectors, connector);
}

static void add_row(struct grid *grid, const json_t *connector) {
    cv_buffer names = {0};
    json_t *class;
    size_t i;
    json_array_foreach(json_object_get(connector, "missing"), i, class) {
        cv_buffer_printf(&names, "%s%s", i ? ", " : "", simple_name(json_string_value(class)));
    }
    grid_add(grid, PLAIN, member_text(connector, "name"));
    grid_add(grid, PLAIN, simple_name(member_text(connector, "class")));
    grid_add(grid, verdict_of(connector)->style, verdict_of(connector)->words);
    grid_add(grid, PLAIN, i ? cv_buffer_cstr(&names) : NULL);
    cv_buffer_free(&names);
}

static void say_cluster(const struct check *self) {
    static const char *const headings[] = {"NAME", "CLASS", "ON CULVERT", "MISSING", NULL};
    struct grid *grid = grid_new(self->run->arena, headings);
    json_t *connector, *finding;
    size_t i, k, running = 0;
    json_array_foreach(self->connectors, i, connector) {
        add_row(grid, connector);
        running += verdict_of(connector) == verdicts;
    }
    if (self->count > 0)
        end_line();
    if (i > 0)
        grid_print(grid);
    json_array_foreach(self->connectors, i, connector) {
        json_array_foreach(json_object_get(connector, "findings"), k, finding) {
            if (k == 0) {
                end_line();
                say(STRONG, "%s:", member_text(connector, "name"));
            }
            put(PLAIN, "  ");
            say_finding(finding);
        }
    }
    if (i > 0)
        end_line();
    say(PLAIN, "%zu of %zu connector%s would run unchanged.", running, i, i == 1 ? "" : "s");
    if (!self->worker && i > 0)
        say(PLAIN, "Name the worker's file too, to check it and the converters, providers and "
                   "plugin.path that it sets.");
}

static bool check_cluster(struct check *self) {
    struct api *api = api_open(self->run, self->url);
    json_t *infos = api ? api_expand(api, "info") : NULL, *info;
    const char *name;
    json_object_foreach(infos, name, info) { judge_connector(self, name, info); }
    if (infos && !run_has(self->run, OPTION_JSON))
        say_cluster(self);
    return infos != NULL;
}

void command_check(struct run *run) {
    struct check self = {.run = run,
                         .files = run_keep(run, json_array()),
                         .connectors = run_keep(run, json_array())};
    read_arguments(&self);
    self.desk = run->status ? NULL : desk_open(run, self.worker);
    if (!self.desk)
        return;
    for (size_t i = 0; i < self.count; i++)
        check_file(&self, &self.papers[i]);
    if (self.worker && self.desk->is_stand_in && (self.count > 1 || self.url))
        complain("%s has errors, so the connectors are judged without it.", self.worker->path);
    if (self.url && !check_cluster(&self))
        return;
    if (run_has(run, OPTION_JSON))
        say_json(run_keep(run, json_pack("{sOsO*}", "files", self.files, "connectors",
                                         self.url ? self.connectors : NULL)),
                 true);
    else if (!self.url && self.errors + self.warnings + self.advice > 0)
        say(PLAIN, "%zu error%s, %zu warning%s, %zu piece%s of advice.", self.errors,
            self.errors == 1 ? "" : "s", self.warnings, self.warnings == 1 ? "" : "s", self.advice,
            self.advice == 1 ? "" : "s");
    if (self.errors > 0 || (self.warnings > 0 && run_has(run, OPTION_STRICT)))
        run_end(run, EXIT_REFUSED);
}
