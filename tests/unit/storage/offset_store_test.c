/* offset_store_test.c - the standalone offset file. The samples were written by Java. */
#include "tests/unit/support/test.h"
#include "worker/storage/offset_file.h"
#include "worker/storage/offset_store.h"
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define SAMPLES "tests/fuzz/corpus/offset_file/"

static const char *in_folder(cv_test *t, const char *folder, const char *name) {
    return cv_str_format(t->arena, "%s/%s", folder, name).data;
}

static const char *write_file(const char *path, cv_str content) {
    FILE *file = fopen(path, "w");
    if (!file || fwrite(content.data, 1, content.size, file) != content.size || fclose(file) != 0)
        abort();
    return path;
}

static const char *new_path(cv_test *t) { return in_folder(t, cv_test_folder(t), "offsets"); }

static struct offset_store *open_store(cv_test *t, const char *path) {
    cv_error err;
    struct offset_store *store = offset_store_open(path, &err);
    if (!CV_EXPECT_OK(t, store ? CV_OK : err.status, &err))
        abort();
    return store;
}

static void flush(cv_test *t, struct offset_store *store) {
    cv_error err;
    CV_EXPECT_OK(t, offset_store_flush(store, &err), &err);
}

static void expect_refusal(cv_test *t, const char *path, const char *message) {
    cv_error err = {0};
    struct offset_store *store = offset_store_open(path, &err);
    CV_EXPECT(t, !store);
    CV_EXPECT_HAS(t, err.message, message);
    offset_store_close(store);
}

static size_t listed(const struct offset_store *store, const char *connector) {
    json_t *list = offset_store_list(store, connector);
    size_t count = json_array_size(list);
    json_decref(list);
    return count;
}

static int files_in(const char *path) {
    DIR *folder = opendir(path);
    int count = -2;
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

CV_TEST(offsets_of_java_are_found_by_content_and_keep_their_keys, t) {
    const char *path = write_file(new_path(t), cv_test_read_file(t, SAMPLES "java"));
    struct offset_store *store = open_store(t, path);
    CV_EXPECT_STR(t, cv_cstr(offset_store_get(store, "src", "{\"filename\":\"in.txt\"}")),
                  "{\"position\":42}");
    CV_EXPECT_STR(t, cv_cstr(offset_store_get(store, "src", "{\"a\":2,\"b\":1}")),
                  "{\"position\":42}");
    CV_EXPECT_INT(t, listed(store, "gone"), 0);
    offset_store_set(store, "src", "{\"a\":2,\"b\":1}", "{\"position\":43}");
    offset_store_set(store, "src", "{\"filename\":\"in.txt\"}", NULL);
    flush(t, store);
    offset_store_close(store);

    store = open_store(t, path);
    json_t *list = offset_store_list(store, "src");
    json_t *want = json_pack("[[ss]]", "{\"b\":1,\"a\":2}", "{\"position\":43}");
    CV_EXPECT(t, json_equal(list, want));
    json_decref(list);
    json_decref(want);
    offset_store_close(store);
}

CV_TEST(an_empty_map_has_the_bytes_of_java, t) {
    cv_buffer file = {0};
    offset_file_encode(NULL, 0, &file);
    CV_EXPECT_BYTES(t, cv_buffer_str(&file), cv_test_read_file(t, SAMPLES "java-empty"));
    cv_buffer_free(&file);
}

CV_TEST(spellings_of_one_partition_change_together, t) {
    const struct offset_pair pairs[] = {
        {cv_cstr("[\"c\",{\"a\":1,\"b\":2}]"), cv_cstr("{\"p\":1}")},
        {cv_cstr("[\"c\",{\"b\":2,\"a\":1}]"), cv_cstr(NULL)},
        {cv_cstr("{\"schema\":null,\"payload\":[]}"), cv_cstr("{}")},
    };
    cv_buffer file = {0};
    offset_file_encode(pairs, CV_COUNT(pairs), &file);
    const char *path = write_file(new_path(t), cv_buffer_str(&file));
    cv_buffer_free(&file);
    struct offset_store *store = open_store(t, path);
    CV_EXPECT_STR(t, cv_cstr(offset_store_get(store, "c", "{\"b\":2,\"a\":1}")), "{\"p\":1}");
    offset_store_set(store, "c", "{\"a\":1,\"b\":2}", "{\"p\":2}");
    CV_EXPECT_INT(t, listed(store, "c"), 1);
    flush(t, store);
    offset_store_close(store);

    struct offset_pair *after;
    size_t count;
    cv_error err;
    CV_EXPECT_OK(t, offset_file_decode(cv_test_read_file(t, path), t->arena, &after, &count, &err),
                 &err);
    CV_EXPECT_INT(t, count, CV_COUNT(pairs));
    for (size_t i = 0; i < count && i < CV_COUNT(pairs); i++) {
        CV_EXPECT_BYTES(t, after[i].key, pairs[i].key);
        CV_EXPECT_STR(t, after[i].value, i < 2 ? "{\"p\":2}" : "{}");
    }
}

CV_TEST(damage_is_reported_and_the_file_left_alone, t) {
    cv_str whole = cv_test_read_file(t, SAMPLES "java");
    const char *path = new_path(t);
    for (size_t size = 1; size < whole.size; size++)
        expect_refusal(t, write_file(path, cv_str_of(whole.data, size)),
                       "is damaged: it is cut short");
    expect_refusal(t, write_file(path, cv_str_concat(t->arena, whole, cv_cstr("x"))),
                   "unexpected data");
    expect_refusal(t, write_file(path, cv_cstr("name=a\n")), "does not start as an offset file");
    *(char *)memmem(whole.data, whole.size, "42}", 3) = '\0';
    expect_refusal(t, write_file(path, whole), "is not JSON");
    CV_EXPECT_BYTES(t, cv_test_read_file(t, path), whole);
}

CV_TEST(unusable_places_are_refused, t) {
    const char *folder = cv_test_folder(t), *path = in_folder(t, folder, "offsets");
    expect_refusal(t, in_folder(t, folder, "absent/offsets"), "offset.storage.file.filename");
    expect_refusal(t, folder, "Is a directory");
    struct offset_store *store = open_store(t, path);
    expect_refusal(t, path, "another worker is using it");
    offset_store_set(store, "c", "{}", "{}");
    flush(t, store);
    expect_refusal(t, path, "another worker is using it");
    offset_store_close(store);
}

CV_TEST(links_and_modes_survive_and_drafts_do_not, t) {
    const char *folder = cv_test_folder(t), *link = new_path(t);
    const char *path = write_file(in_folder(t, folder, "real"), cv_cstr(""));
    write_file(in_folder(t, folder, "real.culvert-draft-AAAAAA"), cv_cstr("half"));
    CV_EXPECT(t, symlink(path, link) == 0 && chmod(path, 0640) == 0);
    struct offset_store *store = open_store(t, link);
    offset_store_set(store, "c", "{}", "{}");
    flush(t, store);
    offset_store_close(store);
    struct stat real;
    CV_EXPECT(t, stat(path, &real) == 0 && real.st_size > 0 && (real.st_mode & 0777) == 0640);
    CV_EXPECT_INT(t, files_in(folder), 1);
}

CV_TEST(a_failed_flush_changes_nothing, t) {
    const char *folder = cv_test_folder(t), *path = in_folder(t, folder, "offsets");
    struct offset_store *store = open_store(t, path);
    offset_store_set(store, "c", "{}", "{\"p\":1}");
    flush(t, store);
    cv_str before = cv_test_read_file(t, path);
    offset_store_set(store, "c", "{}", "{\"p\":2}");
    offset_store_set(store, "c", "{}", "{\"p\":3}");
    offset_store_set(store, "d", "{}", "{\"p\":4}");

    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){50, usual.rlim_max});
    cv_error err = {0};
    cv_status status = offset_store_flush(store, &err);
    setrlimit(RLIMIT_FSIZE, &usual);

    CV_EXPECT_INT(t, status, CV_ERR_RETRY);
    CV_EXPECT_HAS(t, err.message, "could not write the offset file");
    CV_EXPECT_STR(t, cv_cstr(offset_store_get(store, "c", "{}")), "{\"p\":1}");
    CV_EXPECT(t, !offset_store_get(store, "d", "{}"));
    CV_EXPECT_BYTES(t, cv_test_read_file(t, path), before);
    CV_EXPECT_INT(t, files_in(folder), 1);
    offset_store_close(store);
}

CV_TEST(the_store_agrees_with_a_model, t) {
    static const char *const names[] = {"a", "a\",{}]", "é\\\n😀"};
    enum { NAMES = CV_COUNT(names), PARTITIONS = 20 };
    struct {
        const char *offsets[NAMES][PARTITIONS];
    } now = {0}, durable = {0};
    const char *path = new_path(t);
    struct offset_store *store = open_store(t, path);
    for (int step = 0; step < 3000; step++) {
        size_t name = cv_test_random(t, NAMES), number = cv_test_random(t, PARTITIONS);
        const char *partition =
            (step % 2 ? cv_str_format(t->arena, "{\"n\":%zu,\"s\":\"]\"}", number)
                      : cv_str_format(t->arena, "{\"s\":\"]\",\"n\":%zu}", number))
                .data;
        CV_EXPECT_STR(t, cv_cstr(offset_store_get(store, names[name], partition)),
                      now.offsets[name][number]);
        uint64_t action = cv_test_random(t, 100);
        if (action == 0) {
            flush(t, store);
            durable = now;
        } else if (action == 1) {
            offset_store_close(store);
            store = open_store(t, path);
            now = durable;
        } else {
            now.offsets[name][number] =
                action < 20 ? NULL : cv_str_format(t->arena, "{\"p\":%d}", step).data;
            offset_store_set(store, names[name], partition, now.offsets[name][number]);
        }
    }
    offset_store_close(store);
}
