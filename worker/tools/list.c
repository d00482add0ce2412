/* list.c - culvert list. */
#include "worker/base/spelling.h"
#include "worker/terminal/grid.h"
#include "worker/tools/states.h"
#include "worker/tools/tools.h"

static const char *class_of(const json_t *info) {
    return member_text(json_object_get(info, "config"), "connector.class");
}

/* The rest of a configuration may hold secrets. */
static json_t *describe(const char *name, const json_t *info, const json_t *status) {
    json_t *tasks = json_array();
    for (size_t i = 1; i < status_unit_count(status); i++)
        json_array_append_new(tasks, json_string(unit_state(status_unit(status, i))));
    return json_pack("{ssss?ss?ssso}", "name", name, "type", member_text(info, "type"), "class",
                     class_of(info), "state", unit_state(status_unit(status, 0)), "tasks", tasks);
}

static void add_row(struct grid *grid, cv_arena *arena, const char *name, const json_t *info,
                    const json_t *status) {
    enum style style;
    const char *state = unit_state(status_unit(status, 0));
    const char *tasks = status_sum_tasks(arena, status, &style);
    grid_add(grid, PLAIN, name);
    grid_add(grid, PLAIN, member_text(info, "type"));
    grid_add(grid, state_style(state), state);
    grid_add(grid, style, tasks);
    grid_add(grid, PLAIN, simple_name(class_of(info)));
}

void command_list(struct run *run) {
    /* Asked for both at once, a worker leaves out the connectors that have no status yet. */
    struct api *api = api_open(run, NULL);
    json_t *infos = api ? api_expand(api, "info") : NULL, *info;
    json_t *statuses = infos ? api_expand(api, "status") : NULL;
    if (!statuses)
        return;
    static const char *const headings[] = {"NAME", "TYPE", "STATE", "TASKS", "CLASS", NULL};
    struct grid *grid = grid_new(run->arena, headings);
    json_t *listed = run_keep(run, json_array());
    const char *wanted = run_text(run, OPTION_STATE), *name;
    bool only_names = run_has(run, OPTION_NAMES), as_json = run_has(run, OPTION_JSON);
    json_object_foreach(infos, name, info) {
        const json_t *status = json_object_get(statuses, name);
        if (wanted && status_count_in(status, wanted) == 0)
            continue;
        json_array_append_new(listed,
                              only_names ? json_string(name) : describe(name, info, status));
        add_row(grid, run->arena, name, info, status);
        if (only_names && !as_json)
            say(PLAIN, "%s", name);
    }
    if (as_json)
        say_json(listed, true);
    else if (!only_names && json_array_size(listed) > 0)
        grid_print(grid);
    else if (!only_names)
        say(PLAIN, "There is no %s%sconnector.", wanted ? wanted : "", wanted ? " " : "");
}
