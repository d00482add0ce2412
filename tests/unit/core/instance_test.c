/* instance_test.c - registering descriptors, and the life of an instance. */
#include "tests/unit/support/rig.h"

#include <stdlib.h>

struct state {
    int32_t size;
    cv_list files;
};

/* The host's context, where its services and the plugin leave a trail. */
static cv_buffer *trail_of(cv_task *task) { return task->place.context; }

static cv_status validate(const void *state, cv_task *task, cv_error *err) {
    if (((const struct state *)state)->size == 13)
        cv_task_refuse(task, "size", "%d is unlucky", 13);
    return CV_OK;
}

static cv_status start(void *state, cv_task *task, cv_error *err) {
    cv_buffer_add_cstr(trail_of(task), "start;");
    return ((struct state *)state)->size == 99 ? cv_fail(err, CV_ERR_RETRY, "down") : CV_OK;
}

static void stop(void *state, cv_task *task) { cv_buffer_add_cstr(trail_of(task), "stop;"); }

static const cv_setting settings[] = {
    {CV_BIND("size", struct state, size), .fallback = "1"},
    {CV_BIND("files", struct state, files), .path = true},
};

static const cv_source source = {
    .plugin = {.abi = CV_ABI(source),
               .name = "Source",
               .version = "1",
               .settings = CV_SETTINGS(settings),
               .state_size = sizeof(struct state),
               .validate = validate},
    .start = start,
    .stop = stop,
};

static void refuse(cv_task *task, const char *key, const char *text) {
    cv_buffer_printf(trail_of(task), "%s;", key);
}

static cv_status check_path(cv_task *task, const char *path, cv_error *err) {
    return path[0] == '/' ? cv_fail(err, CV_ERR_CONFIG, "%s is not allowed", path) : CV_OK;
}

CV_TEST(validation_reports_every_fault_and_a_start_fails_on_the_first, t) {
    static const struct cvh_services services = {.refuse = refuse, .check_path = check_path};
    static const struct {
        const char *properties, *trail, *message;
    } cases[] = {
        {"files=a,b", "start;stop;", NULL},
        {"size=99", "start;stop;", "down"},
        {"size=13", "size;", "Invalid configuration own.size: 13 is unlucky"},
        {"size=13\nfiles=a, /b", "files;", "Invalid configuration own.files: /b is not allowed"},
        {"size=x\nfiles=/b", "size;files;", "Invalid value x for configuration size"},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].properties;
        cv_buffer trail = {0};
        cv_error err;
        cv_config *config = cv_config_new();
        cv_properties_parse(cv_cstr(t->row), config, NULL, &err);
        struct cvh_place place = {.services = &services, .context = &trail, .prefix = "own."};
        cv_task *task = cvh_task_new(&source.plugin, config, &place);
        cv_config_free(config);
        CV_EXPECT_OK(t, cvh_task_validate(task, &err), &err);
        if (CV_EXPECT_INT(t, cvh_task_start(task, &err) != CV_OK, cases[i].message != NULL) &&
            cases[i].message)
            CV_EXPECT_HAS(t, err.message, cases[i].message);
        cvh_task_free(task);
        CV_EXPECT_STR(t, cv_buffer_str(&trail), cases[i].trail);
        cv_buffer_free(&trail);
    }
}

/* Task 0 has nothing stored, task 1 a position, and task 2 something else. */
static cv_status load_offset(cv_task *task, cv_value partition, cv_arena *arena, cv_value *offset,
                             cv_error *err) {
    int64_t number = cv_map_get(partition, cv_cstr("task"))->as.integer;
    cv_value pair[] = {cv_string(cv_cstr("position")),
                       number == 1 ? cv_int64(42) : cv_string(cv_cstr("42"))};
    if (number > 0)
        *offset = cv_value_copy(arena, cv_container(CV_MAP, pair, 1));
    return CV_OK;
}

CV_TEST(a_position_is_loaded_left_alone_or_refused, t) {
    static const struct cvh_services services = {.load_offset = load_offset};
    for (int32_t number = 0; number < 3; number++) {
        struct cvh_place place = {.services = &services, .number = number};
        cv_task *task = cvh_task_new(&source.plugin, NULL, &place);
        int64_t position = 7;
        cv_error err;
        CV_EXPECT_INT(t, cv_task_load_position(task, &position, &err),
                      number == 2 ? CV_ERR_FATAL : CV_OK);
        CV_EXPECT_INT(t, position, number == 1 ? 42 : 7);
        cvh_task_free(task);
    }
}

CV_TEST(a_shorter_descriptor_is_copied_with_its_tail_zeroed, t) {
    cv_connector connector = {.abi = CV_ABI(connector), .start = start, .stop = stop};
    cv_source older = source;
    connector.abi.size = offsetof(cv_connector, stop);
    older.plugin.abi.size = offsetof(cv_source, stop);
    older.connector = &connector;
    cv_registry registry = {0};
    cv_error err;
    if (!CV_EXPECT_OK(t, cv_register(&registry, &older.plugin, &err), &err))
        return;
    const cv_source *copy = (const cv_source *)registry.plugins[0];
    CV_EXPECT(t, copy->start == start && !copy->stop);
    CV_EXPECT(t, copy->connector->start == start && !copy->connector->stop);
    free((void *)copy);
    free(registry.plugins);
}

CV_TEST(foreign_descriptors_and_files_are_refused, t) {
    static const struct {
        cv_abi abi;
        const char *message;
    } cases[] = {
        {{0}, "no ABI version"},
        {{2, 0, CV_KIND_source, sizeof(cv_source)}, "ABI 2.0, and this worker has 1.0"},
        {{1, 9, CV_KIND_source, sizeof(cv_source)}, "ABI 1.9, and this worker has 1.0"},
        {CV_ABI(connector), "unknown kind"},
        {{1, 0, CV_KIND_source, 5000}, "size 5000"},
    };
    cv_registry registry = {0};
    cv_error err;
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        cv_source foreign = source;
        foreign.plugin.abi = cases[i].abi;
        CV_EXPECT_INT(t, cv_register(&registry, &foreign.plugin, &err), CV_ERR_CONFIG);
        CV_EXPECT_HAS(t, err.message, cases[i].message);
    }
    CV_EXPECT_INT(t, cvh_library_load(cv_test_folder(t), &registry, &err), CV_ERR_CONFIG);
    CV_EXPECT_HAS(t, err.message, "could not load plugin");
    CV_EXPECT_INT(t, cvh_library_load("libm.so.6", &registry, &err), CV_ERR_CONFIG);
    CV_EXPECT_HAS(t, err.hint, "CV_EXPORT_PLUGINS");
    CV_EXPECT_INT(t, registry.count, 0);
}
