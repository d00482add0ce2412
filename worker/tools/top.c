/* top.c - culvert top. */
#include "worker/base/clock.h"
#include "worker/config/lists.h"
#include "worker/terminal/grid.h"
#include "worker/terminal/screen.h"
#include "worker/tools/rates.h"
#include "worker/tools/states.h"
#include "worker/tools/tools.h"
#include <poll.h>
#include <stdio.h>
#include <sys/param.h>

static const struct api_request request = {.path = "/progress", .is_ours = true};

struct top {
    struct api *api;
    json_t *reading; /* The last answer, and when it came. */
    int64_t read_at;
    json_t *rows; /* Sorted. */
};

static double figure_of(const json_t *row, const char *name) {
    const json_t *figure = json_object_get(row, name);
    return json_is_number(figure) ? json_number_value(figure) : -1;
}

/* A lag in bytes cannot be compared with one in records, which comes first. */
static bool comes_before(const json_t *a, const json_t *b, const char *column) {
    double first = figure_of(a, column), second = figure_of(b, column);
    bool in_records = member_is(a, "lag_unit", "records");
    if (strcmp(column, "lag") == 0 && first > 0 && second > 0 &&
        in_records != member_is(b, "lag_unit", "records"))
        return in_records;
    return first > second;
}

/* The greatest first. Names come in order, and "name" is no figure. */
static void insert_row(json_t *rows, json_t *row, const char *column) {
    size_t at = json_array_size(rows);
    while (at > 0 && comes_before(row, json_array_get(rows, at - 1), column))
        at--;
    json_array_insert_new(rows, at, row);
}

static bool take_reading(struct top *self) {
    struct run *run = self->api->run;
    json_t *reading = api_try(self->api, &request), *progress;
    if (!reading)
        return false;
    int64_t now = clock_ms();
    json_t *connectors = sorted_by_name(json_object_get(reading, "connectors"));
    const json_t *earlier = json_object_get(self->reading, "connectors");
    const char *name;
    json_array_clear(self->rows);
    json_object_foreach(connectors, name, progress) {
        if (run->arguments.count == 0 || list_has(run->arguments, cv_cstr(name)))
            insert_row(self->rows,
                       rates_of(name, progress, json_object_get(earlier, name),
                                (double)MAX(now - self->read_at, 1) / 1000),
                       run_text(run, OPTION_SORT));
    }
    json_decref(connectors);
    json_decref(self->reading);
    self->reading = reading;
    self->read_at = now;
    return true;
}

/* In at most five digits, with k, M or G. */
static void add_amount(struct grid *grid, enum style style, double amount) {
    const char *unit = " kMGTPE";
    for (; amount >= 99999.5 || (*unit != ' ' && amount >= 999.95); unit++)
        amount /= 1000;
    if (amount < 0)
        grid_add(grid, PLAIN, NULL);
    else if (*unit != ' ')
        grid_addf(grid, style, "%.1f%c", amount, *unit);
    else
        grid_addf(grid, amount > 0 ? style : PLAIN, "%.*f", amount < 10 && amount > (int)amount,
                  amount);
}

static void add_measure(struct grid *grid, double amount, const char *unit) {
    if (amount < 0)
        grid_add(grid, PLAIN, NULL);
    else
        grid_addf(grid, PLAIN, "%.1f%s", amount, unit);
}

static void add_size(struct grid *grid, double bytes) {
    if (bytes >= 0 && bytes < 1 << 20)
        grid_addf(grid, PLAIN, "%.0f B", bytes);
    else
        add_measure(grid, bytes / (1 << 20), " MiB");
}

static void add_row(struct grid *grid, const json_t *row) {
    grid_add(grid, PLAIN, member_text(row, "name"));
    grid_add(grid, state_style(unit_state(row)), unit_state(row));
    add_amount(grid, PLAIN, figure_of(row, "tasks"));
    add_amount(grid, PLAIN, figure_of(row, "rate"));
    add_amount(grid, PLAIN, figure_of(row, "records"));
    if (member_is(row, "lag_unit", "bytes"))
        add_size(grid, figure_of(row, "lag"));
    else
        add_amount(grid, PLAIN, figure_of(row, "lag"));
    add_amount(grid, DOUBTFUL, figure_of(row, "skipped"));
    add_measure(grid, figure_of(row, "cpu"), "%");
    add_measure(grid, figure_of(row, "memory") / (1 << 20), " MiB");
}

static void say_error(const struct top *self, const json_t *row) {
    const json_t *error = json_object_get(row, "last_error");
    double seconds = MAX(0, figure_of(self->reading, "time") - figure_of(error, "time")) / 1000;
    bool recent = seconds < 120, old = seconds >= 7200;
    put(STRONG, "%s", member_text(row, "name"));
    put(FAINT, ", %.0f %s ago: ",
        seconds / (recent ? 1
                   : old  ? 3600
                          : 60),
        recent ? "s"
        : old  ? "h"
               : "min");
    const char *message = member_or(error, "message", "");
    put_str(PLAIN, cv_str_of(message, strcspn(message, "\n")));
    end_line();
}

/* The table, and in the lines that are left each connector's last error. */
static void say_table(const struct top *self, size_t lines) {
    static const char *const headings[] = {"NAME", "STATE",    ">TASKS", ">RATE/S", ">RECORDS",
                                           ">LAG", ">SKIPPED", ">CPU",   ">MEMORY", NULL};
    size_t count = json_array_size(self->rows), shown = count < lines ? count : MAX(lines, 2) - 2;
    cv_arena *arena = cv_arena_new();
    struct grid *grid = grid_new(arena, headings);
    for (size_t i = 0; i < shown; i++)
        add_row(grid, json_array_get(self->rows, i));
    if (count > 0)
        grid_print(grid);
    else
        say(PLAIN, "There is no connector.");
    cv_arena_free(arena);
    if (shown < count)
        say(FAINT, "and %zu more", count - shown);
    for (size_t i = 0, errors = 0; i < count && count + errors + 3 <= lines; i++) {
        if (!json_is_object(json_object_get(json_array_get(self->rows, i), "last_error")))
            continue;
        if (errors++ == 0)
            end_line();
        say_error(self, json_array_get(self->rows, i));
    }
}

/* A worker that does not answer may be restarting, so this keeps asking. */
static void watch(struct top *self, int64_t interval_ms) {
    screen_open();
    for (bool answered = true;; answered = take_reading(self)) {
        size_t lines = screen_begin();
        say(FAINT, "%s, every %d s. q quits.", self->api->url, (int)(interval_ms / 1000));
        end_line();
        if (answered)
            say_table(self, MAX(lines, 2) - 2);
        else
            say_lines(BAD, 0, cv_buffer_cstr(&self->api->message));
        screen_end();
        if (!screen_wait(clock_after(interval_ms)))
            break;
    }
    screen_close();
}

static void print_frames(struct top *self, int64_t interval_ms) {
    struct run *run = self->api->run;
    for (int64_t i = 0; i < MAX(run_number(run, OPTION_FRAMES), 1); i++) {
        poll(NULL, 0, (int)interval_ms);
        if (!take_reading(self)) {
            api_report(self->api, &request);
            return;
        }
        if (run_has(run, OPTION_JSON)) {
            say_json(self->rows, false);
        } else {
            if (i > 0)
                end_line();
            say_table(self, SIZE_MAX);
        }
        fflush(stdout);
    }
}

void command_top(struct run *run) {
    struct top self = {.api = api_open(run, NULL), .rows = run_keep(run, json_array())};
    if (!self.api)
        return;
    if (!take_reading(&self))
        api_report(self.api, &request);
    for (size_t i = 0; i < run->arguments.count && !run->status; i++) {
        const char *name = run->arguments.items[i].data;
        if (!json_object_get(json_object_get(self.reading, "connectors"), name))
            api_call(self.api, &(struct api_request){.connector = name, .path = "/progress"});
    }
    bool live = screen_is_available() && !run_has(run, OPTION_JSON) && !run_has(run, OPTION_FRAMES);
    if (!run->status)
        (live ? watch : print_frames)(&self, run_number(run, OPTION_INTERVAL) * 1000);
    json_decref(self.reading);
}
