/* steer.c - culvert pause, resume, stop, restart and delete. */
#include "worker/tools/states.h"
#include "worker/tools/tools.h"

struct order {
    const char *method, *path;
    const char *goal;     /* As states_await takes it. */
    const char *accepted; /* Follows the name, if there is no wait. */
    bool is_final;        /* There is nothing to wait for. */
};

static cv_list names_to_steer(struct api *api) {
    struct run *run = api->run;
    if (!run_has(run, OPTION_ALL))
        return run->arguments;
    json_t *all = api_expand(api, "status"), *status;
    cv_str *names = cv_arena_zero(run->arena, json_object_size(all), sizeof *names);
    size_t count = 0;
    const char *name;
    json_object_foreach(all, name, status) {
        if (!run_has(run, OPTION_FAILED) || status_count_in(status, "FAILED") > 0)
            names[count++] = cv_cstr(name);
    }
    if (all && count == 0 && !run_has(run, OPTION_JSON))
        say(PLAIN, "There is no %sconnector.", run_has(run, OPTION_FAILED) ? "failed " : "");
    return (cv_list){names, count};
}

static void report(struct run *run, json_t *statuses, const char *accepted) {
    json_t *list = run_keep(run, json_array()), *status;
    const char *name;
    json_object_foreach(statuses, name, status) {
        json_array_append(list, status);
        if (accepted && !run_has(run, OPTION_JSON))
            say(PLAIN, "%s %s", name, accepted);
    }
    if (run_has(run, OPTION_JSON))
        say_json(list, true);
    else if (!accepted)
        states_say(run, statuses);
}

static void steer(struct run *run, struct order order) {
    if (run_has(run, OPTION_ALL) == (run->arguments.count > 0)) {
        run_fail(run, EXIT_USAGE, "%s needs either names or --all.", run->command->name);
        return;
    }
    struct api *api = api_open(run, NULL);
    if (!api)
        return;
    cv_list names = names_to_steer(api);
    json_t *statuses = run_keep(run, json_object());
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i].data;
        if (api_call(api, &(struct api_request){order.method, name, .path = order.path}))
            json_object_set_new(statuses, name, json_pack("{ss}", "name", name));
        else if (api_is_closed(api))
            break;
    }
    bool waits = !order.is_final && !run_has(run, OPTION_NO_WAIT);
    if (waits)
        states_await(api, statuses, order.goal);
    report(run, statuses, waits ? NULL : order.accepted);
}

void command_pause(struct run *run) {
    steer(run, (struct order){"PUT", "/pause", "PAUSED", .accepted = "is pausing"});
}

void command_resume(struct run *run) {
    steer(run, (struct order){"PUT", "/resume", "RUNNING", .accepted = "is resuming"});
}

void command_stop(struct run *run) {
    steer(run, (struct order){"PUT", "/stop", "STOPPED", .accepted = "is stopping"});
}

void command_restart(struct run *run) {
    bool one_task = run_has(run, OPTION_TASK), only_failed = run_has(run, OPTION_FAILED);
    if (one_task && (only_failed || run_has(run, OPTION_ALL))) {
        run_fail(run, EXIT_USAGE, "--task goes with neither --all nor --failed.");
        return;
    }
    cv_str path =
        one_task ? cv_str_format(run->arena, "/tasks/%d/restart", (int)run_number(run, OPTION_TASK))
                 : cv_str_format(run->arena, "/restart?includeTasks=true&onlyFailed=%s",
                                 only_failed ? "true" : "false");
    steer(run, (struct order){"POST", path.data, .accepted = "is restarting"});
}

void command_delete(struct run *run) {
    steer(run, (struct order){"DELETE", .accepted = "is deleted, and its offsets are kept",
                              .is_final = true});
}
