/* placeholders_test.c - placeholders, and the bundled providers behind them. */
#include "tests/unit/config/rig.h"
#include "worker/base/log.h"
#include "worker/config/placeholders.h"

#include <stdlib.h>

struct row {
    const char *text, *want; /* After a "!", part of the error. */
};

static void expect_rows(struct rig *rig, bool trusted, const struct row *rows, size_t count) {
    cv_test *t = rig->t;
    json_decref(log_set_level("culvert.config", CV_LOG_ERROR));
    for (size_t i = 0; i < count; i++) {
        cv_config *raw = rig_config(rig, ""), *resolved;
        cv_config_set(raw, "key", rig_text(rig, rows[i].text));
        cv_error err;
        t->row = rows[i].text;
        cv_status status = placeholders_resolve(&rig->site, raw, trusted, &resolved, &err);
        if (rows[i].want[0] == '!' && CV_EXPECT_INT(t, status, CV_ERR_CONFIG))
            CV_EXPECT_HAS(t, err.message, rows[i].want + 1);
        else if (CV_EXPECT_OK(t, status, &err))
            CV_EXPECT_STR(t, cv_cstr(cv_config_get(resolved, "key")), rig_text(rig, rows[i].want));
        cv_config_free(resolved);
    }
}

CV_TEST(placeholders_expand_once_and_as_in_java, t) {
    struct rig *rig = rig_new(t);
    rig_write(rig, "@/p", cv_cstr("k=v-one\na\\:b=v-two\nagain=${file:/p:k}\nempty="));
    rig_write(rig, "@/d/name", cv_cstr(" v-three\n"));
    rig_write(rig, "@/d/binary", cv_str_of("a\0b", 3));
    rig_write(rig, "@/latin", cv_cstr("\nk=caf\xE9"));
    setenv("CULVERT_SHOWN", "v-four", 1);
    setenv("OTHER_CULVERT_SHOWN", "v-five", 1);
    rig_start(rig, PROVIDERS "config.providers.env.param.allowlist.pattern=CULVERT_.*");
    static const struct row rows[] = {
        {"${file:@/p:k}", "v-one"},
        {"<${file:@/p:a:b}|${file:@/p:empty}|${env:CULVERT_SHOWN}>", "<v-two||v-four>"},
        {"${file:@/p:again}", "${file:/p:k}"},
        {"${dir:@/d:name}", " v-three\n"},
        {"${topic}-${env:CULVERT_SHOWN}-${", "${topic}-v-four-${"},
        {"${file:@/p:absent}", "${file:@/p:absent}"},
        {"${file:k} ${vault:a:b} ${:}", "${file:k} ${vault:a:b} ${:}"},
        {"${dir:@/d:absent} ${dir:@/d:../p}", "${dir:@/d:absent} ${dir:@/d:../p}"},
        {"${env:OTHER_CULVERT_SHOWN}", "${env:OTHER_CULVERT_SHOWN}"},
        {"${env:path:CULVERT_SHOWN}", "!Path is not supported"},
        {"${file:@/absent:k}", "!No such file"},
        {"${file:@/latin:k}", "!latin: line 2"},
        {"${dir:@/d:binary}", "!not UTF-8 text"},
    };
    expect_rows(rig, false, rows, CV_COUNT(rows));
}

CV_TEST(a_provider_has_its_own_allowed_paths_or_else_the_workers, t) {
    struct rig *rig = rig_new(t);
    rig_write(rig, "@/data/k", cv_cstr("k=in-data"));
    rig_write(rig, "@/vault/k", cv_cstr("k=in-vault"));
    rig_link(rig, "@/vault/away", "@/data/k");
    rig_link(rig, "@/data/away", "@/vault/k");
    rig_start(rig,
              PROVIDERS "file.allowed.paths=@/data\nssl.key.password=${file:@/vault/k:k}\n"
                        "config.providers.file.param.allowed.paths=@/vault,@/worker.properties");
    static const struct row over_rest[] = {
        {"${file:@/vault/k:k}", "in-vault"},
        {"${file:@/data/k:k}", "!config.providers.file.param.allowed.paths"},
        {"${file:@/vault/away:k}", "!config.providers.file.param.allowed.paths"},
        {"${file:@/worker.properties:key.converter}", "!the worker's own"},
        {"${dir:@/data:k}", "k=in-data"},
        {"${dir:@/vault:k}", "!file.allowed.paths"},
        {"${dir:@/vault:absent}", "!file.allowed.paths"},
        {"${dir:@/data:away}", "!file.allowed.paths"},
    };
    expect_rows(rig, false, over_rest, CV_COUNT(over_rest));
    static const struct row on_command_line[] = {
        {"${dir:@/vault:k}", "k=in-vault"},
        {"${file:@/data/k:k}", "!config.providers.file.param.allowed.paths"},
    };
    expect_rows(rig, true, on_command_line, CV_COUNT(on_command_line));
}

CV_TEST(planned_tasks_get_their_placeholders_back, t) {
    struct rig *rig = rig_new(t);
    cv_config *raw = rig_config(rig, "url=db://h?pw=${p:pw}&x\nn=${p:n}\nnote=hunter2\nt=${p:t}");
    cv_config *resolved = rig_config(rig, "url=db://h?pw=hunter2&x\nn=1\nnote=hunter2\nt=a,b");
    cv_config *task = rig_config(rig, "login=me:hunter2\nshard=1");
    cv_config_merge(task, resolved);
    cv_config_set(task, "t", "b");
    placeholders_restore(raw, resolved, task);
    static const char *const want[][2] = {
        {"url", "db://h?pw=${p:pw}&x"},
        {"n", "${p:n}"},
        {"login", "me:${p:pw}"},
        {"shard", "1"},
        {"note", "hunter2"},
        {"t", "b"}, /* The task's share of a list. */
    };
    for (size_t i = 0; i < CV_COUNT(want); i++)
        CV_EXPECT_STR(t, cv_cstr(cv_config_get(task, want[i][0])), want[i][1]);
}
