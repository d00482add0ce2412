/* source.c - tests of where the file source resumes, whatever became of its file meanwhile. */
#include "connectors/file/file.h"
#include "plugins/sdk/host.h"
#include "tests/unit/support/test.h"

#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

struct rig {
    cv_test *t;
    const char *path, *other;
    cv_value offset; /* That of the last record. */
    cv_task *task;
};

static cv_status load_offset(cv_task *task, cv_value partition, cv_arena *arena, cv_value *offset,
                             cv_error *err) {
    *offset = ((const struct rig *)task->place.context)->offset;
    return CV_OK;
}

static bool never_wait(cv_task *task, int fd, int ms) { return false; }

static struct rig rig_new(cv_test *t) {
    const char *folder = cv_test_folder(t);
    return (struct rig){.t = t,
                        .path = cv_str_format(t->arena, "%s/app.log", folder).data,
                        .other = cv_str_format(t->arena, "%s/app.log.1", folder).data};
}

static void rig_start(struct rig *rig) {
    static const struct cvh_services services = {.load_offset = load_offset, .wait = never_wait};
    cv_config *config = cv_config_new();
    cv_config_set(config, "topic", "t");
    cv_config_set(config, "file", rig->path);
    cvh_task_free(rig->task);
    rig->task = cvh_task_new(&file_source.plugin, config,
                             &(struct cvh_place){.services = &services, .context = rig});
    cv_error err;
    CV_EXPECT_OK(rig->t, cvh_task_start(rig->task, &err), &err);
    cv_config_free(config);
}

/* Polls a few times, and gives the lines, each with a bar after it. */
static cv_str rig_read(struct rig *rig) {
    cv_arena *arena = rig->t->arena;
    cv_batch *batch = cvh_batch_new(2, 1 << 20);
    cv_str all = cv_cstr("");
    for (int i = 0; i < 10; i++) {
        cv_error err;
        CV_EXPECT_OK(rig->t, file_source.poll(rig->task->state, rig->task, batch, &err), &err);
        for (size_t n = 0; n < batch->record_count; n++) {
            const cv_record *record = batch->records[n];
            all = cv_str_format(arena, "%s%.*s|", all.data,
                                CV_STR_ARG(cv_value_str(record->value.value)));
            rig->offset = cv_value_copy(arena, record->source.offset);
        }
        cvh_batch_reset(batch);
    }
    cvh_batch_free(batch);
    return all;
}

static void put(const char *path, const char *mode, const char *text) {
    FILE *file = fopen(path, mode);
    if (file) {
        fputs(text, file);
        fclose(file);
    }
}

CV_TEST(a_position_without_an_identity_resumes_at_a_whole_line, t) {
    static const struct {
        const char *name;
        int64_t position;
        const char *want, *then;
    } cases[] = {
        {"at the start", 0, "ééé|b||c|", "dd|e|"},
        {"as Java counts", 5, "ééé|b||c|", "dd|e|"},
        {"inside CRLF", 7, "ééé|b||c|", "dd|e|"},
        {"after CRLF", 8, "b||c|", "dd|e|"},
        {"after CR", 10, "|c|", "dd|e|"},
        {"at the end", 14, "", "dd|e|"},
        {"past the end", 17, "", "e|"},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].name;
        struct rig rig = rig_new(t);
        cv_value pair[] = {cv_string(cv_cstr("position")), cv_int64(cases[i].position)};
        rig.offset = cv_container(CV_MAP, pair, 1);
        put(rig.path, "w", "ééé\r\nb\r\r\nc\n");
        rig_start(&rig);
        CV_EXPECT_STR(t, rig_read(&rig), cases[i].want);
        put(rig.path, "a", "dd\ne\n");
        CV_EXPECT_STR(t, rig_read(&rig), cases[i].then);
        cvh_task_free(rig.task);
    }
}

CV_TEST(a_restart_recognises_its_file, t) {
    static const struct {
        const char *name;
        enum { REWRITTEN, REPLACED, RENAMED } fate;
        const char *content, *want;
    } cases[] = {
        {"grown", REWRITTEN, "a\nb\nc\n", "c|"},
        {"copied", REPLACED, "a\nb\nc\n", "c|"},
        {"truncated", REWRITTEN, "x\n", "x|"},
        {"truncated and grown", REWRITTEN, "x\ny\nz\n", "x|y|z|"},
        {"replaced", REPLACED, "x\ny\nz\n", "x|y|z|"},
        {"renamed, so finished first", RENAMED, "x\ny\nz\n", "late|"},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].name;
        struct rig rig = rig_new(t);
        put(rig.path, "w", "a\nb\n");
        rig_start(&rig);
        CV_EXPECT_STR(t, rig_read(&rig), "a|b|");
        put(rig.path, "a", "late\n");
        if (cases[i].fate != REWRITTEN)
            CV_EXPECT_INT(t, rename(rig.path, rig.other), 0);
        put(rig.path, "w", cases[i].content);
        if (cases[i].fate == REPLACED)
            unlink(rig.other);
        rig_start(&rig);
        CV_EXPECT_STR(t, rig_read(&rig), cases[i].want);
        cvh_task_free(rig.task);
    }
}

CV_TEST(a_restart_continues_at_every_size_of_file, t) {
    struct rig rig = rig_new(t);
    for (int i = 0; i < 150; i++) {
        const char *line = cv_str_format(t->arena, "%0*d", (int)cv_test_random(t, 150), i).data;
        put(rig.path, "a", cv_str_format(t->arena, "%s%s", line, i % 2 ? "\n" : "\r\n").data);
        if (i == 0 || cv_test_random(t, 2))
            rig_start(&rig);
        CV_EXPECT_BYTES(t, rig_read(&rig), cv_str_format(t->arena, "%s|", line));
    }
    cvh_task_free(rig.task);
}

CV_TEST(truncation_is_noticed_although_the_file_has_grown_again, t) {
    struct rig rig = rig_new(t);
    put(rig.path, "w", "a\nunfinished");
    rig_start(&rig);
    CV_EXPECT_STR(t, rig_read(&rig), "a|");
    put(rig.path, "w", "a longer line than before\nb\n");
    CV_EXPECT_STR(t, rig_read(&rig), "unfinished|a longer line than before|b|");
    cvh_task_free(rig.task);
}

CV_TEST(a_copy_is_finished_although_it_is_not_the_newest, t) {
    struct rig rig = rig_new(t);
    const char *older = cv_str_format(t->arena, "%s.2", rig.path).data;
    put(rig.path, "w", "a\n");
    rig_start(&rig);
    CV_EXPECT_STR(t, rig_read(&rig), "a|");
    put(older, "w", "a\nunread\n");
    CV_EXPECT_INT(t, utimes(older, (struct timeval[2]){0}), 0);
    put(rig.other, "w", "between\n");
    put(rig.path, "w", "new\n");
    CV_EXPECT_STR(t, rig_read(&rig), "unread|");
    cvh_task_free(rig.task);
}

/* Each file was last written at the second given, so that no clock decides. */
static void put_at(const char *path, const char *mode, const char *text, time_t second) {
    put(path, mode, text);
    utimes(path, (struct timeval[2]){{.tv_sec = second}, {.tv_sec = second}});
}

CV_TEST(lines_that_came_and_went_while_the_file_seemed_empty_are_read_from_the_copy, t) {
    static const struct {
        const char *name, *suffix, *content, *then, *want;
    } cases[] = {
        {"empty again", ".2", "a\nb\n", "", "a|b|"},
        {"written again", ".2", "a\nb\n", "new\n", "a|b|"},
        {"copied over an older one", ".1", "a\nb\n", "", "a|b|"},
        {"not truncated yet", ".2", "a\n", "a\nb\n", "a|b|"},
        {"an older one has grown", ".1", "old\nlate\n", "new\n", "new|"},
        {"a neighbour", ".bak", "foreign\n", "new\n", "new|"},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].name;
        struct rig rig = rig_new(t);
        put_at(rig.path, "w", "", 1);
        put_at(rig.other, "w", "old\n", 2);
        rig_start(&rig);
        CV_EXPECT_STR(t, rig_read(&rig), "");
        const char *beside = cv_str_format(t->arena, "%s%s", rig.path, cases[i].suffix).data;
        put_at(beside, "w", cases[i].content, 3);
        put_at(rig.path, "w", cases[i].then, 4);
        CV_EXPECT_STR(t, rig_read(&rig), cases[i].want);
        cvh_task_free(rig.task);
    }
}

CV_TEST(an_empty_file_that_is_renamed_comes_before_later_rotations, t) {
    struct rig rig = rig_new(t);
    put_at(rig.path, "w", "", 1);
    rig_start(&rig);
    CV_EXPECT_STR(t, rig_read(&rig), "");
    put_at(rig.path, "a", "first\n", 2);
    CV_EXPECT_INT(t, rename(rig.path, cv_str_format(t->arena, "%s.2", rig.path).data), 0);
    put_at(rig.other, "w", "second\n", 3);
    put_at(rig.path, "w", "", 4);
    CV_EXPECT_STR(t, rig_read(&rig), "first|");
    cvh_task_free(rig.task);
}
