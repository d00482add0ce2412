/* status.c - culvert status. */
#include "worker/terminal/grid.h"
#include "worker/tools/states.h"
#include "worker/tools/tools.h"

/* A connector that has no status yet is UNASSIGNED. NULL after a failure. */
static json_t *fetch_one(struct api *api, const char *name) {
    struct api_request request = {.connector = name, .path = "/status"};
    json_t *status = api_try(api, &request);
    if (status)
        return status;
    if (api->code != 404)
        api_report(api, &request);
    else if (api_call(api, &(struct api_request){.connector = name}))
        return json_pack("{sss{ss}s[]}", "name", name, "connector", "state", "UNASSIGNED", "tasks");
    return NULL;
}

static json_t *fetch(struct api *api) {
    struct run *run = api->run;
    json_t *statuses = run_keep(run, json_object()), *info;
    for (size_t i = 0; i < run->arguments.count; i++) {
        json_t *status = fetch_one(api, run->arguments.items[i].data);
        if (!status && api_is_closed(api))
            return NULL;
        json_object_set_new(statuses, run->arguments.items[i].data, status);
    }
    if (run->arguments.count > 0)
        return statuses;
    json_t *infos = api_expand(api, "info"), *known = infos ? api_expand(api, "status") : NULL;
    const char *name;
    json_object_foreach(known ? infos : NULL, name, info) {
        json_t *status = json_incref(json_object_get(known, name));
        json_object_set_new(statuses, name, status ? status : fetch_one(api, name));
    }
    return known ? statuses : NULL;
}

static void say_statuses(struct run *run, json_t *statuses) {
    static const char *const headings[] = {"NAME", "PART", "STATE", "WORKER", NULL};
    struct grid *grid = grid_new(run->arena, headings);
    const char *name;
    json_t *status;
    json_object_foreach(statuses, name, status) {
        for (size_t i = 0; i < status_unit_count(status); i++) {
            const json_t *unit = status_unit(status, i);
            grid_add(grid, PLAIN, name);
            if (i == 0)
                grid_add(grid, PLAIN, "connector");
            else
                grid_addf(grid, PLAIN, "task %d", (int)member_integer(unit, "id"));
            grid_add(grid, state_style(unit_state(unit)), unit_state(unit));
            grid_add(grid, PLAIN, member_text(unit, "worker_id"));
        }
    }
    grid_print(grid);
    json_object_foreach(statuses, name, status) {
        status_say_traces(name, status, run_has(run, OPTION_TRACE));
    }
}

void command_status(struct run *run) {
    struct api *api = api_open(run, NULL);
    json_t *statuses = api ? fetch(api) : NULL, *list = run_keep(run, json_array()), *status;
    if (!statuses)
        return;
    const char *name;
    json_object_foreach(statuses, name, status) {
        status_hide_secrets(api, name, status);
        json_array_append(list, status);
        run_end(run, status_is_sound(status) ? 0 : EXIT_UNFINISHED);
    }
    if (run_has(run, OPTION_JSON))
        say_json(list, true);
    else if (json_array_size(list) > 0)
        say_statuses(run, statuses);
    else if (run->arguments.count == 0)
        say(PLAIN, "There is no connector.");
}
