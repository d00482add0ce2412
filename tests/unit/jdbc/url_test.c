/* url_test.c - JDBC URLs, and the names of tables. */
#include "connectors/jdbc/name.h"
#include "connectors/jdbc/url.h"
#include "tests/unit/support/test.h"

static cv_status parse(cv_test *t, const char *url, struct address *address, cv_error *err) {
    cv_config *properties = cv_config_new();
    cv_config_set(properties, "user", " ann ");
    t->row = url;
    cv_status status = url_parse(t->arena, cv_cstr(url), properties, address, err);
    cv_config_free(properties);
    return status;
}

CV_TEST(postgres_urls_mean_what_they_do_in_java, t) {
    static const struct {
        const char *rest, *host, *port, *database, *user, *ssl_mode;
    } cases[] = {
        {"shop", "localhost", "5432", "shop", "ann", NULL},
        {"/", "localhost", "5432", "", "ann", NULL},
        {"//db/", "db", "5432", "", "ann", NULL},
        {"//:6/a%2Fb+c", "localhost", "6", "a/b c", "ann", NULL},
        {"//a:1,[::1],[::2]:65535/d", "a,::1,::2", "1,5432,65535", "d", "ann", NULL},
        {"//h/d?user=b%40c&useSSL=false&", "h", "5432", "d", "b@c", NULL},
        {"//h/d?ssl", "h", "5432", "d", "ann", "verify-full"},
        {"//h/d?ssl=true&sslMode=verify-ca", "h", "5432", "d", "ann", "verify-ca"},
        {"//h/d?ssl=true&sslfactory=org.postgresql.ssl.NonValidatingFactory", "h", "5432", "d",
         "ann", "require"},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        struct address address;
        cv_error err;
        const char *url = cv_str_format(t->arena, "jdbc:postgresql:%s", cases[i].rest).data;
        if (!CV_EXPECT_OK(t, parse(t, url, &address, &err), &err))
            continue;
        CV_EXPECT_STR(t, cv_cstr(address.postgres.host), cases[i].host);
        CV_EXPECT_STR(t, cv_cstr(address.postgres.port), cases[i].port);
        CV_EXPECT_STR(t, cv_cstr(address.postgres.database), cases[i].database);
        CV_EXPECT_STR(t, cv_cstr(address.postgres.user), cases[i].user);
        CV_EXPECT_STR(t, cv_cstr(address.postgres.ssl_mode), cases[i].ssl_mode);
    }
}

CV_TEST(sqlite_urls_give_plain_paths, t) {
    static const char *const cases[][3] = {
        {"jdbc:sqlite:a b%.db", "./a b%.db", ""},
        {"jdbc:sqlite:/d/a.db?journal_mode=WAL", "/d/a.db", "PRAGMA journal_mode = WAL;"},
        {"jdbc:sqlite:file:///d/a%20b+.db", "/d/a b+.db", ""},
        {"jdbc:sqlite:file:file:x?cache_size=-200", "./file:x", "PRAGMA cache_size = -200;"},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        struct address address;
        cv_error err;
        if (!CV_EXPECT_OK(t, parse(t, cases[i][0], &address, &err), &err))
            continue;
        CV_EXPECT_STR(t, cv_cstr(address.path), cases[i][1]);
        CV_EXPECT_STR(t, cv_cstr(address.pragmas), cases[i][2]);
    }
}

CV_TEST(a_wrong_url_is_refused_and_not_quoted, t) {
    static const char *const cases[][2] = {
        {"postgres://ann:secret@h/d", "does not start with jdbc:"},
        {"jdbc:sqlserver://h;password=secret", "jdbc:sqlserver is not supported"},
        {"jdbc:secret", "names no kind"},
        {"jdbc:postgresql://ann:secret@h/d", "a login before its host"},
        {"jdbc:postgresql://ann:1/secret@h/d", "a login before its host"},
        {"jdbc:postgresql://h/d;password=secret", "question mark"},
        {"jdbc:postgresql://h;password=secret", "question mark"},
        {"jdbc:postgresql://h:secret/d", "malformed host or port"},
        {"jdbc:postgresql://h:65536/d", "malformed host or port"},
        {"jdbc:postgresql://[::1/d", "malformed host or port"},
        {"jdbc:postgresql://h/d?password=secret%", "%"},
        {"jdbc:postgresql://h/d?password=secret%00", "%"},
        {"jdbc:postgresql://h/d?socketFactory=secret", "socketfactory"},
        {"jdbc:postgresql://h/d?sslfactory=secret", "sslfactory"},
        {"jdbc:postgresql://h/d?gssEncMode=require", "gssEncMode"},
        {"jdbc:sqlite:", "names no file"},
        {"jdbc:sqlite::memory:", "names no file"},
        {"jdbc:sqlite:file://host/a.db", "another host"},
        {"jdbc:sqlite:a.db?date_class=text", "date_class"},
        {"jdbc:sqlite:a.db?synchronous=0;secret", "synchronous"},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        struct address address;
        cv_error err = {0};
        CV_EXPECT_INT(t, parse(t, cases[i][0], &address, &err), CV_ERR_CONFIG);
        CV_EXPECT_HAS(t, err.message, cases[i][1]);
        CV_EXPECT(t, !strstr(err.message, "secret") && !strstr(err.hint, "secret"));
    }
}

CV_TEST(names_split_at_dots_outside_quotes, t) {
    static const char *const cases[][2] = {
        {"Shop.\"A.b\"\"\"", "\"shop\".\"A.b\"\"\""},
        {"a\"; --", "\"a\"\"; --\""},
        {"a.b.c.d", NULL},
        {"a.", NULL},
        {"\"a", NULL},
        {"\"a\"b", NULL},
        {"\"\"", NULL},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        cv_str rest = cv_cstr(t->row = cases[i][0]);
        struct name name;
        bool is_sound = name_take(t->arena, &rest, true, &name);
        CV_EXPECT_STR(t, is_sound ? name_join(t->arena, &name, true) : (cv_str){0}, cases[i][1]);
    }
}

CV_TEST(any_names_come_back_from_a_list_of_them, t) {
    static const char bytes[] = "aB\".,' ";
    for (int round = 0; round < 1000; round++) {
        struct name name = {.count = 1 + cv_test_random(t, 3)}, back;
        for (size_t i = 0; i < name.count; i++) {
            char part[6];
            for (size_t k = 0; k < sizeof part; k++)
                part[k] = bytes[cv_test_random(t, strlen(bytes))];
            name.parts[i] = cv_str_copy(t->arena, cv_str_of(part, 1 + cv_test_random(t, 6)));
        }
        const char *quoted = name_join(t->arena, &name, true).data;
        cv_str rest = cv_str_format(t->arena, "%s,%s", quoted, quoted);
        for (int copy = 0; copy < 2; copy++)
            if (CV_EXPECT(t, name_take(t->arena, &rest, true, &back) && back.count == name.count))
                CV_EXPECT_BYTES(t, name_table(&back), name_table(&name));
        CV_EXPECT_INT(t, rest.size, 0);
    }
}
