/* files_test.c - when files are taken and moved, and where a restarted task goes on. */
#include "tests/unit/spooldir/spool.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define BY_TWOS GENERATED HEADER "batch.size=2\n"
#define V(value) "{\"v\":\"" value "\"}\n"
#define EXPECT_ROWS(spool, want) CV_EXPECT_STR(t, cv_buffer_str((spool)->rows), want)
#define EXPECT_RUN(spool, want)                                                                    \
    (CV_EXPECT_OK(t, spool_run(spool), &(spool)->err), EXPECT_ROWS(spool, want))

static void put(struct spool *spool, const char *name, const char *text) {
    spool_write(spool, name, "w", cv_cstr(text));
}

static void poll_times(struct spool *spool, int count) {
    while (count-- > 0)
        CV_EXPECT_OK(spool->t, spool_poll(spool), &spool->err);
}

/* A task that has sent the first two rows of in/f. */
static struct spool *halfway(cv_test *t, const char *properties) {
    struct spool *spool = spool_new(t);
    put(spool, "in/f", "v\n1\n\n2\n3\n");
    spool_start(spool, CSV, properties);
    poll_times(spool, 3);
    EXPECT_ROWS(spool, V("1") V("2"));
    return spool;
}

CV_TEST(a_file_stays_until_its_last_row_is_acknowledged, t) {
    struct spool *spool = halfway(t, BY_TWOS);
    spool_acknowledge(spool);
    poll_times(spool, 10);
    CV_EXPECT(t, spool->unacknowledged == 1 && spool_has(spool, "in/f"));
    spool_acknowledge(spool);
    poll_times(spool, 1);
    CV_EXPECT(t, spool_has(spool, "done/f") && !spool_has(spool, "in/f"));
    CV_EXPECT_INT(t, ((cv_value *)cv_cache_get(spool->offsets, cv_cstr("f")))->type, CV_NULL);
}

CV_TEST(a_restart_goes_on_whatever_marker_java_left, t) {
    struct spool *spool = halfway(t, BY_TWOS);
    const cv_value *offset = cv_cache_get(spool->offsets, cv_cstr("f"));
    CV_EXPECT_INT(t, cv_map_get(*offset, cv_cstr("offset"))->as.integer, 3);
    put(spool, "in/f.PROCESSING", "");
    spool_start(spool, CSV, BY_TWOS);
    EXPECT_RUN(spool, V("3"));
}

CV_TEST(a_new_file_with_an_old_name_is_read_from_its_start, t) {
    static const char *const cases[][2] = {
        {"v\n7\n\n8\n9\n", V("7") V("8") V("9")},
        {"v\n7\n", V("7")},
        {"v\n1\n2\n\n3\n", V("1") V("2") V("3")},
    };
    for (size_t i = 0; i < 2 * CV_COUNT(cases); i++) {
        const char *properties = i % 2 ? BY_TWOS : BY_TWOS "cleanup.policy=NONE";
        t->row = cases[i / 2][0];
        struct spool *spool = halfway(t, properties);
        put(spool, "in/f", cases[i / 2][0]);
        spool_start(spool, CSV, properties);
        EXPECT_RUN(spool, cases[i / 2][1]);
    }
}

CV_TEST(javas_offset_counts_only_for_a_file_that_was_there_before, t) {
    struct spool *spool = spool_new(t);
    cv_value pair[] = {cv_string(cv_cstr("offset")), cv_int64(0)};
    cv_value offset = cv_container(CV_MAP, pair, 1);
    cv_cache_put(spool->offsets, cv_cstr("old"), &offset);
    cv_cache_put(spool->offsets, cv_cstr("recent"), &offset);
    put(spool, "in/old", "{\"v\":1}{\"v\":2}");
    for (int64_t written = cv_now_ms(); cv_now_ms() == written;)
        continue;
    spool_start(spool, JSON, GENERATED);
    /* A file's times come from a clock that lags by up to a tick. */
    struct stat info;
    int64_t started = cv_now_ms();
    do
        put(spool, "in/recent", "{\"v\":3}{\"v\":4}");
    while (stat(spool_path(spool, "in/recent"), &info) == 0 &&
           info.st_ctim.tv_sec * 1000 + info.st_ctim.tv_nsec / 1000000 < started);
    EXPECT_RUN(spool, V("2") V("3") V("4"));
}

CV_TEST(a_file_that_stays_is_read_once_and_then_for_what_is_added, t) {
    struct spool *spool = halfway(t, BY_TWOS "cleanup.policy=NONE");
    spool_acknowledge(spool);
    EXPECT_RUN(spool, V("1") V("2") V("3"));
    spool_write(spool, "in/f", "a", cv_cstr("4\n"));
    EXPECT_RUN(spool, V("1") V("2") V("3") V("4"));
    spool_start(spool, CSV, BY_TWOS "cleanup.policy=NONE");
    EXPECT_RUN(spool, "");
    CV_EXPECT(t, spool_has(spool, "in/f"));
}

CV_TEST(a_file_that_changes_meanwhile_is_not_moved_unread, t) {
    struct spool *spool = halfway(t, BY_TWOS);
    put(spool, "next", "v\nnew\n");
    rename(spool_path(spool, "next"), spool_path(spool, "in/f"));
    spool_acknowledge(spool);
    EXPECT_RUN(spool, V("1") V("2") V("3") V("new"));

    put(spool, "in/g", "v\n1\nhal");
    spool_start(spool, CSV, BY_TWOS);
    poll_times(spool, 2);
    spool_write(spool, "in/g", "a", cv_cstr("f\n"));
    EXPECT_RUN(spool, V("1") V("half"));
}

CV_TEST(bad_files_replace_none_and_need_not_halt, t) {
    struct spool *spool = spool_new(t);
    put(spool, "bad/a", "earlier");
    put(spool, "in/a", "v\n1\n2,2\n3\n");
    put(spool, "in/b.bz2", "BZh");
    put(spool, "in/c", "v\n4\n");
    spool_start(
        spool, CSV,
        BY_TWOS
        "halt.on.error=false\ncsv.first.row.as.header=false\ncsv.skip.lines=1\n"
        "key.schema={\"type\":\"STRUCT\",\"fieldSchemas\":{}}\n"
        "value.schema={\"type\":\"STRUCT\",\"fieldSchemas\":{\"v\":{\"type\":\"STRING\"}}}");
    EXPECT_RUN(spool, V("1") V("4"));
    CV_EXPECT_STR(t, cv_test_read_file(t, spool_path(spool, "bad/a")), "earlier");
    CV_EXPECT(t, spool_has(spool, "bad/a.1") && spool_has(spool, "bad/b.bz2"));
}

CV_TEST(gzip_is_unpacked_and_must_be_whole, t) {
    struct spool *spool = spool_new(t);
    for (int member = 0; member < 2; member++) {
        gzFile packed = gzopen(spool_path(spool, "packed"), "ab");
        gzputs(packed, member ? "2\n3" : "v\n1\n");
        gzclose(packed);
    }
    cv_str bytes = cv_test_read_file(t, spool_path(spool, "packed"));
    spool_write(spool, "in/a.gz", "w", bytes);
    spool_write(spool, "in/b.gz", "w", cv_str_of(bytes.data, bytes.size - 4));
    spool_start(spool, CSV, BY_TWOS);
    CV_EXPECT_INT(t, spool_run(spool), CV_ERR_DATA);
    CV_EXPECT_HAS(t, spool->err.message, "cut short");
    EXPECT_ROWS(spool, V("1") V("2") V("3") V("1") V("2"));
}

CV_TEST(files_are_chosen_ordered_and_put_away_as_configured, t) {
    struct spool *spool = spool_new(t);
    mkdir(spool_path(spool, "in/sub"), 0700);
    mkdir(spool_path(spool, "in/done"), 0700);
    mkfifo(spool_path(spool, "in/pipe.csv"), 0600);
    put(spool, "in/a.csv", "v\n1\n");
    put(spool, "in/sub/a.csv", "v\n22\n");
    put(spool, "in/\xE9.csv", "v\n333\n");
    put(spool, "in/a.csv.tmp", "v\nno\n");
    put(spool, "in/young.csv", "v\nno\n");
    utimensat(AT_FDCWD, spool_path(spool, "in/young.csv"), NULL, 0);
    spool_start(spool, CSV,
                cv_str_format(t->arena,
                              BY_TWOS
                              "input.file.pattern=.*csv\ninput.path.walk.recursively=true\n"
                              "files.sort.attributes=LengthDesc\nfile.minimum.age.ms=3600000\n"
                              "cleanup.policy=MOVEBYDATE\nfinished.path=%s",
                              spool_path(spool, "in/done"))
                    .data);
    setenv("TZ", "UTC", 1);
    EXPECT_RUN(spool, V("333") V("22") V("1"));
    EXPECT_RUN(spool, V("333") V("22") V("1"));
    CV_EXPECT(t, spool_has(spool, "in/done/2024-01-31/sub/a.csv") && !spool_has(spool, "in/sub"));
}

CV_TEST(an_outage_of_a_folder_loses_and_repeats_nothing, t) {
    struct spool *spool = halfway(t, BY_TWOS);
    spool_acknowledge(spool);
    rmdir(spool_path(spool, "done"));
    CV_EXPECT_INT(t, spool_run(spool), CV_ERR_RETRY);
    mkdir(spool_path(spool, "done"), 0700);
    EXPECT_RUN(spool, V("1") V("2") V("3"));
    CV_EXPECT(t, spool_has(spool, "done/f"));
}
