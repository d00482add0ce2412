/* tap.c - culvert tap. */
#include "worker/tools/records.h"
#include "worker/tools/states.h"
#include "worker/tools/tools.h"

static json_t *request_of(struct run *run) {
    json_t *request = json_pack("{sIsIsIsb}", "count", (json_int_t)run_number(run, OPTION_RECORDS),
                                "timeout_ms", (json_int_t)run_number(run, OPTION_WAIT) * 1000,
                                "value_bytes", (json_int_t)run_number(run, OPTION_BYTES), "schemas",
                                run_has(run, OPTION_SCHEMAS));
    if (run_has(run, OPTION_TASK))
        json_object_set_new(request, "task", json_integer(run_number(run, OPTION_TASK)));
    json_t *stages = run_keep(run, json_array());
    for (size_t i = 0; i < run->given[OPTION_STAGE].count; i++)
        json_array_append_new(stages, text_to_json(run->given[OPTION_STAGE].items[i].data));
    if (json_array_size(stages) > 0)
        json_object_set(request, "stages", stages);
    return run_keep(run, request);
}

static void explain_silence(struct api *api, const char *name) {
    struct run *run = api->run;
    json_t *status =
        run_keep(run, api_try(api, &(struct api_request){.connector = name, .path = "/status"}));
    enum style style;
    const char *tasks = status_sum_tasks(run->arena, status, &style);
    run_fail(run, EXIT_UNFINISHED, "%s read no record in %d s. Its tasks: %s.\n%s", name,
             (int)run_number(run, OPTION_WAIT), tasks ? tasks : "none",
             style == BAD ? "To see the record that fails a task, restart it while a tap is open."
                          : "A tap shows only records that come while it is open. See --wait.");
}

void command_tap(struct run *run) {
    const char *name = run->arguments.items[0].data;
    if (run_number(run, OPTION_TIMEOUT) <= run_number(run, OPTION_WAIT)) {
        run_fail(run, EXIT_USAGE, "--timeout must be longer than --wait.");
        return;
    }
    struct api *api = api_open(run, NULL);
    struct api_request request = {"POST", name, "/tap", request_of(run), .is_ours = true};
    json_t *reply = api ? api_call(api, &request) : NULL, *each;
    if (!reply)
        return;
    size_t i;
    json_array_foreach(json_object_get(reply, "records"), i, each) {
        if (run_has(run, OPTION_JSON)) {
            say_json(each, false);
            continue;
        }
        if (i > 0)
            end_line();
        put(STRONG, "Task %d", (int)member_integer(each, "task"));
        record_put_origin(json_object_get(each, "origin"));
        end_line();
        record_say_stages(each);
    }
    if (member_is(reply, "limit", "bytes"))
        complain("A tap holds no more than that. Lower --bytes, or choose a --stage.");
    else if (i == 0)
        explain_silence(api, name);
    json_array_foreach(json_object_get(reply, "unanswered"), i, each) {
        complain("warning: worker %s did not answer, so its tasks were not tapped.",
                 json_is_string(each) ? json_string_value(each) : "?");
    }
}
