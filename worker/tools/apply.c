/* apply.c - culvert apply. */
#include "worker/base/secrecy.h"
#include "worker/config/files.h"
#include "worker/tools/states.h"
#include "worker/tools/tools.h"
#include <culvert/http.h>
#include <stdlib.h>

struct item {
    const char *file, *name;
    enum target_state initial;
    json_t *config, *current; /* The second is NULL for a new connector. */
    json_t *passwords;        /* The keys that the worker defines so. */
    json_t *errors;
    bool applied;
};

static bool differs(const struct item *item) { return !json_equal(item->config, item->current); }

static void read_item(struct run *run, struct item *item, const struct item *first) {
    cv_config *config;
    cv_error err;
    if (connector_file_read(item->file, &config, &item->initial, &err) != CV_OK) {
        run_fail_with(run, status_of_bad_file(item->file), &err);
        return;
    }
    item->config = run_keep(run, config_to_json(config));
    cv_config_free(config);
    item->name = member_text(item->config, "name");
    item->passwords = run_keep(run, json_object());
    item->errors = run_keep(run, json_array());
    secrecy_learn(item->config, NULL);
    for (const struct item *other = first; other < item; other++)
        if (member_is(other->config, "name", item->name))
            run_fail(run, EXIT_REFUSED, "%s and %s both describe connector %s.", other->file,
                     item->file, item->name);
}

static void add_error(struct item *item, const char *key, const char *message) {
    json_array_append_new(item->errors, json_pack("{ssso}", "key", key, "message",
                                                  text_to_json(message ? message : "")));
}

static void take_validation(struct item *item, const json_t *validation) {
    json_t *entry, *error;
    size_t i, k;
    json_array_foreach(json_object_get(validation, "configs"), i, entry) {
        const char *key = member_or(json_object_get(entry, "value"), "name", "");
        if (member_is(json_object_get(entry, "definition"), "type", "PASSWORD"))
            json_object_set_new(item->passwords, key, json_true());
    }
    secrecy_learn(item->config, item->passwords);
    json_array_foreach(json_object_get(validation, "configs"), i, entry) {
        const json_t *value = json_object_get(entry, "value");
        json_array_foreach(json_object_get(value, "errors"), k, error) {
            add_error(item, member_or(value, "name", ""), json_string_value(error));
        }
    }
}

/* False when the worker cannot be asked. */
static bool validate(struct api *api, struct item *item) {
    cv_arena *arena = api->run->arena;
    cv_str class = cv_http_escape(arena, cv_cstr(member_text(item->config, "connector.class")));
    cv_str path = cv_str_format(arena, "/connector-plugins/%s/config/validate", class.data);
    struct api_request request = {"PUT", .path = path.data, .body = item->config};
    json_t *validation = run_keep(api->run, api_try(api, &request));
    if (validation) {
        take_validation(item, validation);
    } else if (api_is_closed(api)) {
        api_report(api, &request);
        return false;
    } else {
        add_error(item, "connector.class", cv_buffer_cstr(&api->message));
    }
    run_end(api->run, json_array_size(item->errors) > 0 ? EXIT_REFUSED : 0);
    return true;
}

static bool compare(struct api *api, struct item *item) {
    struct api_request request = {.connector = item->name, .path = "/config"};
    item->current = run_keep(api->run, api_try(api, &request));
    if (item->current || api->code == 404)
        return !differs(item) || validate(api, item);
    api_report(api, &request);
    return false;
}

static const char *shown(const struct item *item, const json_t *config, const char *key) {
    const char *value = member_text(config, key);
    return setting_is_secret(key, value, json_object_get(item->passwords, key)) ? HIDDEN : value;
}

/* [{"key", "from", "to"}], by key. */
static json_t *changes_of(struct run *run, const struct item *item) {
    json_t *keys = run_keep(run, json_copy(item->config)), *changes = json_array(), *unused;
    json_object_update_missing(keys, item->current);
    const char *key;
    keys = run_keep(run, sorted_by_name(keys));
    json_object_foreach(keys, key, unused) {
        if (strcmp(key, "name") != 0 &&
            !json_equal(json_object_get(item->current, key), json_object_get(item->config, key)))
            json_array_append_new(changes, json_pack("{ssss?ss?}", "key", key, "from",
                                                     shown(item, item->current, key), "to",
                                                     shown(item, item->config, key)));
    }
    return changes;
}

static const char *action_of(const struct item *item) {
    return !item->current ? "create" : differs(item) ? "update" : "none";
}

static void say_item(struct run *run, const struct item *item) {
    json_t *each;
    size_t i;
    say(differs(item) ? STRONG : PLAIN, "%s (%s): %s", item->name, item->file,
        differs(item) ? action_of(item) : "unchanged");
    json_t *changes = run_keep(run, changes_of(run, item));
    json_array_foreach(changes, i, each) {
        if (member_text(each, "from"))
            say(BAD, "  - %s=%s", member_text(each, "key"), member_text(each, "from"));
        if (member_text(each, "to"))
            say(GOOD, "  + %s=%s", member_text(each, "key"), member_text(each, "to"));
    }
    json_array_foreach(item->errors, i, each) {
        char *place = config_file_locate(item->file, member_text(each, "key"));
        cv_arena_defer(run->arena, free, place);
        put(PLAIN, "  %s: ", place);
        put(BAD, "error: ");
        say(PLAIN, "%s", member_text(each, "message"));
    }
}

/* Older workers refuse an initial_state, so none is sent where it is not needed. */
static bool store(struct api *api, const struct item *item) {
    struct api_request request = {"PUT", item->name, "/config", .body = item->config};
    if (!item->current && item->initial != TARGET_RUNNING)
        request = (struct api_request){
            "POST", .path = "/connectors",
            .body = run_keep(api->run,
                             json_pack("{sssOss}", "name", item->name, "config", item->config,
                                       "initial_state",
                                       item->initial == TARGET_PAUSED ? "PAUSED" : "STOPPED"))};
    return api_call(api, &request) != NULL;
}

static void store_all(struct api *api, struct item *items, size_t count, json_t *statuses) {
    for (struct item *item = items; item < items + count && !api->run->status; item++) {
        item->applied = differs(item) && store(api, item);
        if (item->applied && !run_has(api->run, OPTION_NO_WAIT))
            json_object_set_new(statuses, item->name, json_null());
    }
    states_await(api, statuses, NULL);
}

static void say_outcome(struct run *run, const struct item *items, size_t count, json_t *statuses) {
    size_t differing = 0, applied = 0;
    json_t *list = run_keep(run, json_array());
    for (const struct item *item = items; item < items + count; item++) {
        differing += differs(item);
        applied += item->applied;
        json_array_append_new(list, json_pack("{ssso?sssosOsbsO?}", "name", item->name, "file",
                                              json_string(item->file), "action", action_of(item),
                                              "changes", changes_of(run, item), "errors",
                                              item->errors, "applied", item->applied, "status",
                                              json_object_get(statuses, item->name)));
    }
    if (run_has(run, OPTION_JSON)) {
        say_json(list, true);
    } else if (differing > 0) {
        end_line();
        say(PLAIN, "Applied %zu of %zu change%s%s.", applied, differing, differing == 1 ? "" : "s",
            run_has(run, OPTION_DRY_RUN) ? ": this is a dry run" : "");
        states_say(run, statuses);
    }
    run_end(run, differing > 0 && run_has(run, OPTION_EXIT_CODE) ? EXIT_DIFFERS : 0);
}

void command_apply(struct run *run) {
    size_t count = run->arguments.count;
    struct item *items = cv_arena_zero(run->arena, count, sizeof *items);
    for (size_t i = 0; i < count; i++) {
        items[i].file = run->arguments.items[i].data;
        read_item(run, &items[i], items);
    }
    struct api *api = run->status ? NULL : api_open(run, NULL);
    if (!api)
        return;
    for (struct item *item = items; item < items + count; item++) {
        if (!compare(api, item))
            return;
        if (!run_has(run, OPTION_JSON))
            say_item(run, item);
    }
    json_t *statuses = run_keep(run, json_object());
    if (!run_has(run, OPTION_DRY_RUN))
        store_all(api, items, count, statuses);
    say_outcome(run, items, count, statuses);
}
