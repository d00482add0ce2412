/* run.c - what a command asks of its run: options, and a way to fail. */
#include "worker/base/config_json.h"
#include "worker/base/format.h"
#include "worker/base/keep.h"
#include "worker/cli/help.h"
#include "worker/terminal/command.h"
#include "worker/terminal/terminal.h"
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

const char *run_text(const struct run *run, enum option_id option) {
    const struct option_row *row = &option_rows[option];
    if (run_has(run, option))
        return run->given[option].items[run->given[option].count - 1].data;
    const char *inherited = row->variable ? getenv(row->variable) : NULL;
    return inherited && *inherited ? inherited : row->fallback;
}

int64_t run_number(const struct run *run, enum option_id option) {
    int64_t number;
    return cv_str_to_int64(cv_cstr(run_text(run, option)), &number) ? number : 0;
}

json_t *run_keep(struct run *run, json_t *json) { return keep_json(run->arena, json); }

void run_end(struct run *run, int status) { run->status = run->status ? run->status : status; }

void run_fail(struct run *run, int status, const char *format, ...) {
    char *text = FORMATTED(format);
    complain("%s", text);
    free(text);
    if (status == EXIT_USAGE)
        help_remind(run->command);
    run_end(run, status);
}

void run_fail_with(struct run *run, int status, const cv_error *err) {
    char *text = error_text(err, "\n");
    run_fail(run, status, "%s", text);
    free(text);
}

int status_of_bad_file(const char *path) {
    struct stat info;
    bool readable = access(path, R_OK) == 0 && stat(path, &info) == 0 && !S_ISDIR(info.st_mode);
    return readable ? EXIT_REFUSED : EXIT_SETUP;
}
