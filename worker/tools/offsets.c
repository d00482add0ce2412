/* offsets.c - culvert offsets, with set and reset. */
#include "worker/base/user_json.h"
#include "worker/terminal/grid.h"
#include "worker/tools/states.h"
#include "worker/tools/tools.h"
#include <stdlib.h>

enum { MAX_FILE_BYTES = 4 << 20 };

static const char *name_of(const struct run *run) { return run->arguments.items[0].data; }

static json_t *fetch(struct api *api) {
    return api_call(api, &(struct api_request){.connector = name_of(api->run), .path = "/offsets"});
}

static const char *dump(cv_arena *arena, const json_t *json) {
    char *text = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY | JSON_SORT_KEYS);
    cv_arena_defer(arena, free, text);
    return json_is_null(json) ? NULL : text;
}

/* A sink's partition is TOPIC:NUMBER and its offset a number, as a CHANGE has them. */
static void add_rows(cv_arena *arena, const json_t *reply, const char *column, json_t *rows) {
    json_t *entry;
    size_t i;
    json_array_foreach(json_object_get(reply, "offsets"), i, entry) {
        const json_t *partition = json_object_get(entry, "partition");
        const json_t *offset = json_object_get(entry, "offset");
        const char *label = dump(arena, partition);
        if (member_text(partition, "kafka_topic") && json_object_get(offset, "kafka_offset")) {
            label = cv_str_format(arena, "%s:%d", member_text(partition, "kafka_topic"),
                                  (int)member_integer(partition, "kafka_partition"))
                        .data;
            offset = json_object_get(offset, "kafka_offset");
        }
        label = label ? label : "null";
        if (!json_object_get(rows, label))
            json_object_set_new(rows, label, json_object());
        json_object_set_new(json_object_get(rows, label), column, json_string(dump(arena, offset)));
    }
}

/* `before` may be NULL. */
static void say_offsets(struct run *run, const json_t *before, const json_t *now) {
    json_t *rows = run_keep(run, json_object()), *row;
    add_rows(run->arena, before, "before", rows);
    add_rows(run->arena, now, "now", rows);
    static const char *const plain[] = {"PARTITION", "OFFSET", NULL};
    static const char *const compared[] = {"PARTITION", "BEFORE", "NOW", NULL};
    struct grid *grid = grid_new(run->arena, before ? compared : plain);
    const char *label;
    rows = run_keep(run, sorted_by_name(rows));
    json_object_foreach(rows, label, row) {
        grid_add(grid, PLAIN, label);
        if (before)
            grid_add(grid, PLAIN, member_text(row, "before"));
        grid_add(grid, PLAIN, member_text(row, "now"));
    }
    if (json_object_size(rows) > 0)
        grid_print(grid);
    else
        say(PLAIN, "%s has no committed offsets.", name_of(run));
}

void command_offsets(struct run *run) {
    struct api *api = api_open(run, NULL);
    json_t *offsets = api ? fetch(api) : NULL;
    if (offsets && run_has(run, OPTION_JSON))
        say_json(offsets, true);
    else if (offsets)
        say_offsets(run, NULL, offsets);
}

/* The status of a connector that is stopped. NULL after failing the run. */
static json_t *require_stopped(struct api *api) {
    const char *name = name_of(api->run);
    json_t *status = api_call(api, &(struct api_request){.connector = name, .path = "/status"});
    const char *state = unit_state(status_unit(status, 0));
    if (!status || strcmp(state, "STOPPED") == 0)
        return status;
    run_fail(api->run, EXIT_REFUSED,
             "%s is %s, and only a stopped connector's offsets can change.\n"
             "Use culvert stop first, and culvert resume afterwards.",
             name, state);
    return NULL;
}

/* Without a `body`, deletes them all. */
static void change(struct api *api, json_t *before, const json_t *body) {
    struct run *run = api->run;
    struct api_request request = {body ? "PATCH" : "DELETE", name_of(run), "/offsets",
                                  .body = body};
    json_t *reply = api_call(api, &request), *now = reply ? fetch(api) : NULL;
    if (reply && run_has(run, OPTION_JSON)) {
        say_json(run_keep(run, json_pack("{sOsO?ss?}", "before", before, "now", now, "message",
                                         member_text(reply, "message"))),
                 true);
    } else if (reply) {
        say_offsets(run, before, now);
        say_lines(PLAIN, 0, member_text(reply, "message"));
    }
}

void command_offsets_reset(struct run *run) {
    struct api *api = api_open(run, NULL);
    json_t *before = api && require_stopped(api) ? fetch(api) : NULL;
    if (before)
        change(api, before, NULL);
}

static json_t *read_offsets(struct run *run) {
    const char *path = run_text(run, OPTION_OFFSETS_FILE);
    cv_str text;
    cv_error err;
    json_t *body = NULL;
    if (read_input(run->arena, path, MAX_FILE_BYTES, &text, &err) != CV_OK)
        run_fail_with(run, EXIT_SETUP, &err);
    else if (!(body = user_json_read(text, false, path, &err)))
        run_fail_with(run, EXIT_REFUSED, &err);
    return run_keep(run, body);
}

static json_t *changes_of_sink(struct run *run) {
    json_t *entries = run_keep(run, json_array());
    for (size_t i = 1; i < run->arguments.count; i++) {
        cv_str rest = run->arguments.items[i], topic, number;
        int64_t partition, offset;
        if (!cv_str_split(&rest, ':', &topic) || !cv_topic_is_valid(topic) ||
            !cv_str_split(&rest, '=', &number) || !cv_str_to_int64(number, &partition) ||
            !cv_str_to_int64(rest, &offset) || partition < 0 || offset < 0) {
            run_fail(run, EXIT_USAGE, "\"%s\" is not TOPIC:PARTITION=OFFSET, such as orders:0=12.",
                     run->arguments.items[i].data);
            return NULL;
        }
        json_array_append_new(entries,
                              json_pack("{s{ss%sI}s{sI}}", "partition", "kafka_topic", topic.data,
                                        topic.size, "kafka_partition", (json_int_t)partition,
                                        "offset", "kafka_offset", (json_int_t)offset));
    }
    return entries;
}

/* A member keeps its type, since a connector would misread another. */
static json_t *value_like(const json_t *old, const char *text) {
    json_t *value =
        json_is_string(old) ? json_string(text) : json_loads(text, JSON_DECODE_ANY, NULL);
    if (old && value &&
        (json_typeof(old) == json_typeof(value) || json_is_null(old) ||
         (json_is_boolean(old) && json_is_boolean(value))))
        return value;
    json_decref(value);
    return NULL;
}

static json_t *changes_of_source(struct run *run, const json_t *before) {
    json_t *entries = run_keep(run, json_deep_copy(json_object_get(before, "offsets")));
    json_t *offset = json_object_get(json_array_get(entries, 0), "offset");
    if (json_array_size(entries) != 1 || !json_is_object(offset)) {
        run_fail(run, EXIT_USAGE, "%s has offsets for %zu partitions, so give them with --input.",
                 name_of(run), json_array_size(entries));
        return NULL;
    }
    for (size_t i = 1; i < run->arguments.count; i++) {
        cv_str text = run->arguments.items[i], member;
        cv_str_split(&text, '=', &member);
        const json_t *old = json_object_getn(offset, member.data, member.size);
        json_t *value = text.data ? value_like(old, text.data) : NULL;
        if (!value) {
            run_fail(run, EXIT_USAGE, "\"%s\" is not MEMBER=VALUE for the offset %s.",
                     run->arguments.items[i].data, dump(run->arena, offset));
            return NULL;
        }
        json_object_setn_new(offset, member.data, member.size, value);
    }
    return entries;
}

void command_offsets_set(struct run *run) {
    bool from_file = run_has(run, OPTION_OFFSETS_FILE);
    if (from_file == (run->arguments.count > 1)) {
        run_fail(run, EXIT_USAGE, "offsets set needs either changes or --input.");
        return;
    }
    json_t *body = from_file ? read_offsets(run) : NULL;
    struct api *api = run->status ? NULL : api_open(run, NULL);
    json_t *status = api ? require_stopped(api) : NULL, *before = status ? fetch(api) : NULL;
    if (before && !from_file)
        body = run_keep(run, json_pack("{sO}", "offsets",
                                       member_is(status, "type", "sink")
                                           ? changes_of_sink(run)
                                           : changes_of_source(run, before)));
    if (before && body)
        change(api, before, body);
}
