/* letters.c - culvert dlq list and dlq replay. */
#include "worker/terminal/grid.h"
#include "worker/tools/records.h"
#include "worker/tools/states.h"
#include "worker/tools/tools.h"
#include <inttypes.h>
#include <sys/param.h>

/* Letters in one request. The second bounds what a worker's crash can cause to be sent twice. */
enum { READ_PAGE = 1000, REPLAY_PAGE = 5000 };

static const char *name_of(const struct run *run) { return run->arguments.items[0].data; }

static json_t *range_of(cv_str letter) {
    cv_str head, start;
    int64_t partition, from, last = INT64_MAX - 1;
    if (!cv_str_split(&letter, ':', &head) || !cv_str_split(&letter, '-', &start) ||
        !cv_str_to_int64(head, &partition) || !cv_str_to_int64(start, &from) ||
        (letter.size > 0 && !cv_str_to_int64(letter, &last)))
        return NULL;
    last = letter.data ? last : from;
    if (partition < 0 || partition > INT32_MAX || last < from || last == INT64_MAX)
        return NULL;
    return json_pack("{sIsIsI}", "partition", (json_int_t)partition, "from", (json_int_t)from, "to",
                     (json_int_t)last + 1);
}

/* Adds the letters that the arguments name to `body`, which it takes. NULL after failing the run.
 */
static json_t *with_ranges(struct run *run, json_t *body) {
    json_t *ranges = run_keep(run, json_array());
    run_keep(run, body);
    for (size_t i = 1; i < run->arguments.count; i++) {
        if (json_array_append_new(ranges, range_of(run->arguments.items[i])) != 0) {
            run_fail(run, EXIT_USAGE,
                     "\"%s\" is not a letter such as 0:17, or a run such as 0:10-19.",
                     run->arguments.items[i].data);
            return NULL;
        }
    }
    if (json_array_size(ranges) > 0)
        json_object_set(body, "ranges", ranges);
    return body;
}

/* The worker's advice names members of the request. */
static void speak_of_options(cv_buffer *message) {
    static const char *const words[][2] = {{"\"allow_compacted\": true", "--allow-compacted"},
                                           {"\"topic\"", "--topic"},
                                           {"\"ranges\"", "the letters"}};
    for (size_t i = 0; i < CV_COUNT(words); i++) {
        const char *text = cv_buffer_cstr(message), *at = strstr(text, words[i][0]);
        if (!at)
            continue;
        cv_buffer changed = {0};
        cv_buffer_printf(&changed, "%.*s%s%s", (int)(at - text), text, words[i][1],
                         at + strlen(words[i][0]));
        cv_buffer_free(message);
        *message = changed;
    }
}

/* Asks for one page, which you own, and moves the ranges of `body` on. They are null at the end. */
static json_t *turn_page(struct api *api, const char *path, json_t *body) {
    struct api_request request = {"POST", name_of(api->run), path, body, .is_ours = true};
    json_t *page = api_try(api, &request), *next = json_object_get(page, "next");
    if (!page) {
        speak_of_options(&api->message);
        api_report(api, &request);
    } else if (!next || json_equal(next, json_object_get(body, "ranges"))) {
        run_fail(api->run, EXIT_UNFINISHED, "The worker is getting no further in the queue.");
    } else {
        json_object_set(body, "ranges", next);
    }
    return page;
}

static bool goes_on(const struct run *run, const json_t *body) {
    return !run->status && !json_is_null(json_object_get(body, "ranges"));
}

static bool has_queue(const json_t *info) {
    const char *topic =
        member_text(json_object_get(info, "config"), "errors.deadletterqueue.topic.name");
    return !member_is(info, "type", "source") && cv_str_trim(cv_cstr(topic)).size > 0;
}

static void count_all(struct api *api) {
    struct run *run = api->run;
    static const char *const headings[] = {"NAME", "QUEUE", ">WAITING", NULL};
    struct grid *grid = grid_new(run->arena, headings);
    json_t *infos = api_expand(api, "info"), *info;
    size_t count = 0;
    const char *name;
    json_object_foreach(infos, name, info) {
        struct api_request request = {.connector = name, .path = "/dead-letters", .is_ours = true};
        json_t *queue = has_queue(info) ? api_call(api, &request) : NULL;
        if (!queue && has_queue(info) && api_is_closed(api))
            break;
        if (!queue)
            continue;
        count++;
        json_object_set_new(queue, "name", json_string(name));
        if (run_has(run, OPTION_JSON))
            say_json(queue, false);
        grid_add(grid, PLAIN, name);
        grid_add(grid, PLAIN, member_text(queue, "topic"));
        grid_addf(grid, member_integer(queue, "pending") ? DOUBTFUL : PLAIN, "%" PRId64,
                  member_integer(queue, "pending"));
    }
    if (run_has(run, OPTION_JSON))
        return;
    if (count > 0)
        grid_print(grid);
    else if (!run->status)
        say(PLAIN, "No connector has a dead letter queue.");
}

static void say_letter(const json_t *letter) {
    const json_t *cause = json_object_get(letter, "cause");
    put(STRONG, "Letter %" PRId64 ":%" PRId64, member_integer(letter, "partition"),
        member_integer(letter, "offset"));
    record_put_origin(json_object_get(letter, "origin"));
    say(PLAIN, "%s", member_flag(letter, "replayed") ? ", replayed" : "");
    put(FAINT, "  cause      ");
    if (json_is_object(cause))
        say(PLAIN, "%s: %s", member_or(cause, "stage", "?"), member_or(cause, "message", "?"));
    else
        say(FAINT, "(unknown: set errors.deadletterqueue.context.headers.enable=true)");
    record_say_contents(letter);
    end_line();
}

static void list(struct api *api, json_t *body) {
    struct run *run = api->run;
    int64_t shown = 0, others = 0, most = run_number(run, OPTION_LETTERS);
    while (goes_on(run, body) && shown < most) {
        json_object_set_new(body, "count", json_integer(MIN(most - shown, READ_PAGE)));
        json_t *page = turn_page(api, "/dead-letters/read", body), *letter;
        size_t i;
        json_array_foreach(json_object_get(page, "letters"), i, letter) {
            if (run_has(run, OPTION_JSON))
                say_json(letter, false);
            else
                say_letter(letter);
            shown++;
        }
        others += member_integer(page, "others");
        json_decref(page);
    }
    if (others > 0)
        complain("Passed over %" PRId64 " letter%s of other connectors.", others,
                 others == 1 ? "" : "s");
    if (goes_on(run, body))
        complain("The queue goes on. Raise --count to see more.");
    else if (!run->status && !run_has(run, OPTION_JSON))
        say(PLAIN, "%" PRId64 " letter%s%s.", shown, shown == 1 ? "" : "s",
            run_has(run, OPTION_REPLAYED) ? "" : " waiting");
}

void command_dlq_list(struct run *run) {
    json_t *body =
        with_ranges(run, json_pack("{sbsI}", "all", run_has(run, OPTION_REPLAYED), "value_bytes",
                                   (json_int_t)run_number(run, OPTION_BYTES)));
    struct api *api = body ? api_open(run, NULL) : NULL;
    if (api && run->arguments.count == 0)
        count_all(api);
    else if (api)
        list(api, body);
}

static void say_replayed(struct api *api, json_t *counts, int64_t total) {
    struct run *run = api->run;
    const char *topic;
    json_t *count;
    bool dry = run_has(run, OPTION_DRY_RUN);
    json_object_foreach(counts, topic, count) {
        say(PLAIN, "%s %lld letter%s to %s.", dry ? "Would replay" : "Replayed",
            json_integer_value(count), json_integer_value(count) == 1 ? "" : "s", topic);
    }
    if (run->status)
        return;
    if (total == 0) {
        say(PLAIN, "No letter is waiting%s.%s", run->arguments.count > 1 ? " there" : "",
            run_has(run, OPTION_AGAIN) ? "" : " --again sends those that have been replayed.");
        return;
    }
    json_t *status = run_keep(
        run, api_try(api, &(struct api_request){.connector = name_of(run), .path = "/status"}));
    if (!dry && status && status_count_in(status, "RUNNING") < status_unit_count(status))
        say(PLAIN, "%s will read them when its tasks are running.", name_of(run));
}

/* The worker notes a letter as replayed only once Kafka has it, so any failure is safe to repeat.
 */
static void replay(struct api *api, json_t *body) {
    struct run *run = api->run;
    json_t *counts = run_keep(run, json_object()), *each;
    int64_t total = 0;
    while (goes_on(run, body)) {
        json_t *page = turn_page(api, "/dead-letters/replay", body);
        size_t i;
        json_array_foreach(json_object_get(page, "topics"), i, each) {
            const char *topic = member_or(each, "topic", "");
            json_object_set_new(
                counts, topic,
                json_integer(member_integer(counts, topic) + member_integer(each, "count")));
        }
        total += member_integer(page, "replayed");
        json_decref(page);
    }
    /* A request that failed may have sent some, so the totals are then unknown. */
    if (!run_has(run, OPTION_JSON))
        say_replayed(api, counts, total);
    else if (!run->status)
        say_json(run_keep(run, json_pack("{sIsOsb}", "replayed", (json_int_t)total, "topics",
                                         counts, "dry_run", run_has(run, OPTION_DRY_RUN))),
                 true);
    if (run->status && total > 0 && !run_has(run, OPTION_DRY_RUN))
        complain("The replay is not complete. No letter is lost: another one sends what is left.");
}

void command_dlq_replay(struct run *run) {
    const char *topic = run_text(run, OPTION_TARGET);
    json_t *body = with_ranges(
        run, json_pack("{sisbsbsbso*}", "count", REPLAY_PAGE, "again", run_has(run, OPTION_AGAIN),
                       "allow_compacted", run_has(run, OPTION_COMPACTED), "dry_run",
                       run_has(run, OPTION_DRY_RUN), "topic", topic ? text_to_json(topic) : NULL));
    struct api *api = body ? api_open(run, NULL) : NULL;
    if (api)
        replay(api, body);
}
