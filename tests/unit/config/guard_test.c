/* guard_test.c - the paths and credentials that a connector created over REST may use. */
#include "tests/unit/config/rig.h"
#include "worker/catalog/catalog.h"
#include "worker/config/guard.h"
#include "worker/config/lists.h"
#include "worker/config/paths.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct row {
    const char *path, *refusal; /* NULL when it is allowed. */
};

static void expect_rows(struct rig *rig, const struct row *rows, size_t count) {
    cv_test *t = rig->t;
    for (size_t i = 0; i < count; i++) {
        cv_error err;
        t->row = rows[i].path;
        cv_status status = guard_check_path(&rig->site, rig_text(rig, rows[i].path), &err);
        if (!rows[i].refusal) {
            CV_EXPECT_OK(t, status, &err);
        } else if (CV_EXPECT_INT(t, status, CV_ERR_CONFIG)) {
            CV_EXPECT_HAS(t, err.message, rows[i].refusal);
            CV_EXPECT_HAS(t, err.message, "file.allowed.paths");
        }
    }
}

CV_TEST(paths_must_lead_into_an_allowed_folder, t) {
    struct rig *rig = rig_new(t);
    rig_write(rig, "@/out/deep/file", cv_cstr(""));
    rig_write(rig, "@/data/file", cv_cstr(""));
    rig_link(rig, "@/allowed", "data");
    rig_link(rig, "@/data/to-file", "../out/deep/file");
    rig_link(rig, "@/data/to-folder", "@/out/deep");
    rig_link(rig, "@/data/dangling", "@/out/new");
    rig_link(rig, "@/data/loop", "loop");
    rig_link(rig, "@/out/back", "@/data");
    rig_start(rig, "file.allowed.paths=@/allowed/, @/later");
    static const struct row rows[] = {
        {"@/data/file", NULL},
        {"@/allowed//./new/folder/file", NULL},
        {"@/later/file", NULL},
        {"@/out/back/new", NULL},
        {"@/data-other/file", "outside"},
        {"@/data/../out/new", "outside"},
        {"@/data/new/../../out/new", "outside"},
        {"@/data/to-file", "outside"},
        {"@/data/to-folder/new", "outside"},
        {"@/data/to-folder/../new", "outside"},
        {"@/data/new/../to-folder/new", "outside"},
        {"@/data/dangling", "outside"},
        {"@/data/loop", "links"},
        {"relative", "outside"},
    };
    expect_rows(rig, rows, CV_COUNT(rows));
}

CV_TEST(an_empty_list_allows_nothing, t) {
    struct rig *rig = rig_new(t);
    rig_start(rig, "file.allowed.paths=");
    expect_rows(rig, &(struct row){"@/file", "(none)"}, 1);
}

CV_TEST(the_workers_own_files_are_refused_inside_allowed_folders, t) {
    struct rig *rig = rig_new(t);
    rig_write(rig, "@/secrets", cv_cstr("pw=a-password"));
    rig_write(rig, "@/mounted/token", cv_cstr("a-token"));
    rig_write(
        rig, "@/jaas",
        cv_cstr(rig_text(rig, "KafkaConnect { org.apache.kafka.connect.rest.basic.auth.extension."
                              "PropertyFileLoginModule required file=\"@/users\"; };")));
    rig_link(rig, "@/store.jks", "store-v2.jks");
    rig_link(rig, "@/alias", "worker.properties");
    rig_start(rig, PROVIDERS "plugin.path=@/plugins\nrest.jaas.file=@/jaas\n"
                             "producer.ssl.keystore.location=@/store.jks \n"
                             "value.converter.schema.registry.ssl.truststore.location=@/trust\n"
                             "sasl.jaas.config=a.Krb5LoginModule required keyTab=\"@/keytab\";\n"
                             "sasl.oauthbearer.token.endpoint.url=file://@/jwt\n"
                             "ssl.key.password=${file:@/secrets:pw}${dir:@/mounted:token}\n");
    CV_EXPECT_INT(t, link(rig_text(rig, "@/worker.properties"), rig_text(rig, "@/hard")), 0);
    static const struct row rows[] = {
        {"@/worker.properties", "configuration files"},
        {"@/alias", "configuration files"},
        {"@/hard", "configuration files"},
        {"@/connector.properties", "configuration files"},
        {"@/offsets", "offset store"},
        {"@/offsets.culvert-draft-abcdef", "offset store"},
        {"@/store.jks", "key stores"},
        {"@/store-v2.jks", "key stores"},
        {"@/trust", "key stores"},
        {"@/keytab", "credential files"},
        {"@/jwt", "credential files"},
        {"@/jaas", "credential files"},
        {"@/users", "credential files"},
        {"@/secrets", "credential files"},
        {"@/mounted/token", "credential files"},
        {"@/plugins", "plugins"},
        {"@/plugins/new/anything", "plugins"},
        {"@/libm.so.6", "libraries"},
        {"@/worker.properties.txt", NULL},
        {"@/offsets.txt", NULL},
        {"@/mounted/other", NULL},
        {"@/plugins.txt", NULL},
        {"@/and.so.on", NULL},
    };
    expect_rows(rig, rows, CV_COUNT(rows));
}

CV_TEST(the_process_is_out_of_reach_even_when_all_is_allowed, t) {
    struct rig *rig = rig_new(t);
    rig_start(rig, "file.allowed.paths=/");
    char *bundled = catalog_bundled_folder(), *program = realpath("/proc/self/exe", NULL);
    const struct row rows[] = {
        {"/proc/self/environ", "/proc"},
        {"/proc/self/root@/file", "/proc"},
        {"/dev/fd/3", "/proc"},
        {cv_str_format(t->arena, "%s/new", bundled).data, "plugins"},
        {program, "plugins"},
        {"@/file", NULL},
    };
    expect_rows(rig, rows, CV_COUNT(rows));
    t->row = NULL;
    free(bundled);
    free(program);
}

static const char *defaults_in(struct rig *rig, const char *working) {
    int before = open(".", O_RDONLY | O_CLOEXEC);
    CV_EXPECT_INT(rig->t, chdir(rig_text(rig, working)), 0);
    const char *paths = list_join(guard_default_paths(rig->t->arena), ",", rig->t->arena);
    CV_EXPECT(rig->t, before >= 0 && fchdir(before) == 0 && close(before) == 0);
    return strchr(paths, ',');
}

CV_TEST(the_working_folder_is_a_default_unless_it_is_the_root_or_a_home, t) {
    struct rig *rig = rig_new(t);
    rig_write(rig, "@/users/me/project/file", cv_cstr(""));
    const char *home = cv_str_copy(t->arena, cv_cstr(getenv("HOME"))).data;
    setenv("HOME", rig_text(rig, "@/users/me/"), 1);
    CV_EXPECT(t, cv_str_ends_with(cv_cstr(defaults_in(rig, "@/users/me/project")), "me/project"));
    CV_EXPECT(t, !defaults_in(rig, "@/users/me"));
    CV_EXPECT(t, !defaults_in(rig, "@/users"));
    CV_EXPECT(t, !defaults_in(rig, "/"));
    setenv("HOME", home ? home : "", 1);
}

static const char *random_path(cv_test *t, const char *start) {
    static const char *const names[] = {"a", "b", "up", "far", "file", ".", "..", ""};
    for (uint64_t left = 1 + cv_test_random(t, 6); left > 0; left--)
        start =
            cv_str_format(t->arena, "%s/%s", start, names[cv_test_random(t, CV_COUNT(names))]).data;
    return start;
}

CV_TEST(paths_that_exist_resolve_as_the_system_resolves_them, t) {
    struct rig *rig = rig_new(t);
    rig_write(rig, "@/x/x/a/b/a/file", cv_cstr(""));
    rig_link(rig, "@/x/x/b", "a/b");
    rig_link(rig, "@/x/x/a/up", "..");
    rig_link(rig, "@/x/x/a/b/up", "../up/a/");
    rig_link(rig, "@/x/x/far", "@/x/x/b/a");
    int compared = 0;
    for (int round = 0; round < 3000; round++) {
        char want[PATH_MAX];
        struct real_path real;
        t->row = random_path(t, rig_text(rig, "@/x/x"));
        if (CV_EXPECT(t, path_resolve(t->row, &real)) && realpath(t->row, want)) {
            CV_EXPECT_STR(t, cv_cstr(real.text[0] ? real.text : "/"), want);
            compared++;
        }
    }
    CV_EXPECT(t, compared > 300);
}

CV_TEST(credentials_go_only_where_the_workers_file_points, t) {
    struct rig *rig = rig_new(t);
    rig_start(rig, "sasl.jaas.config=login\nvalue.converter.registry.url=http://a/, http://b");
    static const struct {
        const char *config;
        bool trusted, inherits;
    } cases[] = {
        {"registry.url=http://b/,http://a", false, true},
        {"registry.url=http://a,http://other", false, false},
        {"registry.url=http://a.other", false, false},
        {"registry.url=http://other", true, true},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].config;
        const char *got = guard_inherit(&rig->site, rig_config(rig, cases[i].config),
                                        cases[i].trusted, "sasl.jaas.config", "registry.url");
        CV_EXPECT_STR(t, cv_cstr(got), cases[i].inherits ? "login" : NULL);
    }
}
