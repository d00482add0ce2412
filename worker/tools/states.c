/* states.c - the states of connectors and their tasks. */
#include "worker/tools/states.h"

#include "worker/base/clock.h"
#include "worker/base/secrecy.h"
#include <ctype.h>
#include <poll.h>
#include <stdio.h>
#include <sys/param.h>

/* A status trails the request: it may be from before, or from before the tasks began. So a start is
 * believed only after STARTED_MS, and a failure or a lack of tasks only after DOUBTED_MS. */
enum { LOOK_MS = 200, STARTED_MS = 1000, DOUBTED_MS = 3000 };

const json_t *status_unit(const json_t *status, size_t index) {
    return index == 0 ? json_object_get(status, "connector")
                      : json_array_get(json_object_get(status, "tasks"), index - 1);
}

const char *unit_state(const json_t *unit) { return member_or(unit, "state", "UNASSIGNED"); }

size_t status_count_in(const json_t *status, const char *state) {
    size_t count = 0;
    for (size_t i = 0; i < status_unit_count(status); i++)
        count += strcasecmp(unit_state(status_unit(status, i)), state) == 0;
    return count;
}

static size_t count_sound(const json_t *status) {
    return status_count_in(status, "RUNNING") + status_count_in(status, "PAUSED") +
           status_count_in(status, "STOPPED");
}

bool status_is_sound(const json_t *status) {
    return count_sound(status) == status_unit_count(status);
}

enum style state_style(const char *state) {
    return strcmp(state, "RUNNING") == 0 ? GOOD : strcmp(state, "FAILED") == 0 ? BAD : DOUBTFUL;
}

const char *status_sum_tasks(cv_arena *arena, const json_t *status, enum style *style) {
    json_t *counts = json_object(), *count;
    for (size_t i = 1; i < status_unit_count(status); i++) {
        const char *state = unit_state(status_unit(status, i));
        json_object_set_new(counts, state, json_integer(member_integer(counts, state) + 1));
    }
    char *sum = NULL;
    const char *state;
    *style = PLAIN;
    json_object_foreach(counts, state, count) {
        *style = MAX(*style, state_style(state));
        sum = (char *)cv_str_format(arena, "%s%s%d %s", sum ? sum : "", sum ? ", " : "",
                                    (int)json_integer_value(count), state)
                  .data;
    }
    for (char *at = sum; at && *at; at++)
        *at = (char)tolower((unsigned char)*at);
    json_decref(counts);
    return sum;
}

void status_hide_secrets(struct api *api, const char *name, json_t *status) {
    bool learnt = false;
    for (size_t i = 0; i < status_unit_count(status); i++) {
        json_t *unit = (json_t *)status_unit(status, i);
        if (!member_text(unit, "trace"))
            continue;
        if (!learnt)
            secrecy_learn(
                run_keep(api->run,
                         api_try(api, &(struct api_request){.connector = name, .path = "/config"})),
                NULL);
        learnt = true;
        json_object_set_new(unit, "trace", text_to_json(member_text(unit, "trace")));
    }
}

void status_say_traces(const char *name, const json_t *status, bool whole) {
    for (size_t i = 0; i < status_unit_count(status); i++) {
        const json_t *unit = status_unit(status, i);
        if (!member_text(unit, "trace"))
            continue;
        end_line();
        if (i == 0)
            say(STRONG, "%s:", name);
        else
            say(STRONG, "%s, task %d:", name, (int)member_integer(unit, "id"));
        const char *trace = member_text(unit, "trace");
        cv_buffer kept = {0};
        for (cv_str rest = cv_cstr(trace), line; cv_str_split(&rest, '\n', &line);)
            if (whole || !(cv_str_starts_with(line, "\tat ") || cv_str_starts_with(line, "\t... ")))
                cv_buffer_printf(&kept, "%.*s\n", CV_STR_ARG(line));
        say_lines(PLAIN, 2, cv_buffer_cstr(&kept));
        cv_buffer_free(&kept);
    }
}

static size_t count_arrived(const json_t *status, const char *goal) {
    return goal ? status_count_in(status, goal) : count_sound(status);
}

/* How long a status must stand for the wait to end. */
static int64_t patience_for(const json_t *status, const char *goal) {
    size_t units = status_unit_count(status), failed = status_count_in(status, "FAILED");
    if (count_arrived(status, goal) + failed < units)
        return INT64_MAX;
    if (failed > 0 || (units == 1 && status_count_in(status, "RUNNING") > 0))
        return DOUBTED_MS;
    return goal && strcmp(goal, "RUNNING") != 0 ? 0 : STARTED_MS;
}

/* True when there is no more to wait for. `changed_at` has a time for each name. */
static bool take_news(const json_t *all, json_t *statuses, json_t *changed_at, const char *goal) {
    bool over = true;
    const char *name;
    json_t *known;
    json_object_foreach(statuses, name, known) {
        json_t *status = json_object_get(json_object_get(all, name), "status");
        if (status && !json_equal(status, known)) {
            json_object_set(statuses, name, status);
            json_object_set_new(changed_at, name, json_integer(clock_ms()));
        }
        over &= clock_ms() - member_integer(changed_at, name) >= patience_for(status, goal);
    }
    return over;
}

void states_await(struct api *api, json_t *statuses, const char *goal) {
    static const struct api_request request = {.path = "/connectors?expand=status"};
    struct run *run = api->run;
    json_t *changed_at = run_keep(run, json_object()), *status;
    int64_t seconds = run_number(run, OPTION_TIMEOUT), deadline = clock_after(seconds * 1000);
    fflush(stdout);
    for (bool over = json_object_size(statuses) == 0; !over;) {
        json_t *all = api_try(api, &request);
        if (!all) {
            api_report(api, &request);
            return;
        }
        over = take_news(all, statuses, changed_at, goal) || clock_ms() >= deadline;
        json_decref(all);
        poll(NULL, 0, over ? 0 : LOOK_MS);
    }
    const char *name;
    json_object_foreach(statuses, name, status) {
        status_hide_secrets(api, name, status);
        if (patience_for(status, goal) == INT64_MAX)
            run_fail(run, EXIT_UNFINISHED, "%s is not %s after %d s.", name,
                     goal ? goal : "running", (int)seconds);
        else if (count_arrived(status, goal) < status_unit_count(status))
            run_end(run, EXIT_UNFINISHED);
    }
}

void states_say(struct run *run, const json_t *statuses) {
    const char *name;
    json_t *status;
    json_object_foreach((json_t *)statuses, name, status) {
        enum style style;
        const char *state = unit_state(status_unit(status, 0));
        const char *tasks = status_sum_tasks(run->arena, status, &style);
        put(PLAIN, "%s is ", name);
        put(state_style(state), "%s", state);
        if (tasks) {
            put(PLAIN, ", tasks: ");
            put(style, "%s", tasks);
        }
        end_line();
    }
    json_object_foreach((json_t *)statuses, name, status) {
        status_say_traces(name, status, false);
    }
}
