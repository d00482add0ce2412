/* files_test.c - worker and connector files. */
#include "tests/unit/config/rig.h"
#include "worker/config/files.h"

/* "STATE key=value|key=value|", or the error's message. */
static const char *read_connector(struct rig *rig, const char *text) {
    cv_config *config;
    enum target_state initial;
    cv_error err;
    cv_arena *arena = rig->t->arena;
    if (connector_file_read(rig_write(rig, "@/c.json", cv_cstr(text)), &config, &initial, &err))
        return cv_str_copy(arena, cv_cstr(err.message)).data;
    cv_str shown = cv_cstr(initial == TARGET_RUNNING ? "running " : "held ");
    for (size_t i = 0; i < cv_config_count(config); i++)
        shown = cv_str_format(arena, "%s%s=%s|", shown.data, cv_config_key_at(config, i),
                              cv_config_value_at(config, i));
    cv_config_free(config);
    return shown.data;
}

CV_TEST(connector_files_come_in_three_forms, t) {
    static const struct {
        const char *name, *text, *want;
    } cases[] = {
        {"properties", "name = a \r\nconnector.class=C\t\r\n", "running name=a|connector.class=C|"},
        {"flat",
         "\xEF\xBB\xBF\r\n {\"name\":\"a\",\"connector.class\":\"C\",\"n\":1.50,\"b\":true}",
         "running name=a|connector.class=C|n=1.50|b=true|"},
        {"create body",
         "{\"name\":\" a\",\"initial_state\":\"paused\",\"config\":{\"connector.class\":\"C\"}}",
         "held connector.class=C|name=a|"},
        {"saved answer",
         "{\"name\":\"a\",\"config\":{\"name\":\"a\",\"connector.class\":\"C\"},\"tasks\":[]}",
         "running name=a|connector.class=C|"},
        {"broken", "{\n\"a\":\"b\",\n}",
         "c.json: the file is not valid JSON: string or '}' "
         "expected, on line 3"},
        {"two names", "{\"name\":\"a\",\"config\":{\"name\":\"b\"}}", "\"a\" differs from \"b\""},
        {"array value", "{\"topics\":[\"a\"]}", "the value of \"topics\" is an array"},
        {"null value", "{\"topics\":null}", "the value of \"topics\" is null"},
        {"array", "[{}]", "not an object"},
        {"bad state", "{\"initial_state\":\"off\",\"config\":{}}", "RUNNING, PAUSED or STOPPED"},
        {"no name", "connector.class=C", "c.json: Missing required configuration \"name\""},
        {"empty", "", "Missing required configuration \"connector.class\""},
    };
    struct rig *rig = rig_new(t);
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].name;
        CV_EXPECT_HAS(t, read_connector(rig, cases[i].text), cases[i].want);
    }
}

CV_TEST(broken_json_is_not_quoted, t) {
    CV_EXPECT(t, !strstr(read_connector(rig_new(t), "{\"password\": hunter}"), "hunter"));
}

static cv_status check_worker(const struct rig *rig, cv_error *err) {
    struct faults faults = {0};
    worker_config_check(&rig->site, &faults);
    return worker_faults_close(rig->site.worker->file, &faults, err);
}

CV_TEST(worker_settings_have_defaults, t) {
    struct rig *rig = rig_new(t);
    rig_start(rig, "plugin.path=/a.jar, ,/b,\ngroup.id=ignored");
    const struct worker_config *worker = rig->site.worker;
    CV_EXPECT_INT(t, worker->restart_backoff_ms, 1000);
    CV_EXPECT_INT(t, worker->restart_backoff_max_ms, 60000);
    CV_EXPECT_INT(t, worker->plugin_timeout_ms, 60000);
    CV_EXPECT_INT(t, worker->plugin_path.count, 2);
    CV_EXPECT_HAS(t, worker->header_converter.data, "SimpleHeaderConverter");
    cv_error err;
    CV_EXPECT_OK(t, check_worker(rig, &err), &err);
}

CV_TEST(a_bad_worker_setting_is_located, t) {
    struct rig *rig = rig_new(t);
    rig_start(rig, "\nvalue.converter.schemas.enable=maybe");
    cv_error err;
    CV_EXPECT_INT(t, check_worker(rig, &err), CV_ERR_CONFIG);
    CV_EXPECT_HAS(t, err.message,
                  "worker.properties: line 7: Invalid value maybe for configuration "
                  "value.converter.schemas.enable");
}
