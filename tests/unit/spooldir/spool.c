/* spool.c - the folders and the host of a spool directory source under test. */
#include "tests/unit/spooldir/spool.h"

#include <culvert/json.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static void release(void *spool) {
    cv_cache_free(((struct spool *)spool)->offsets);
    cv_buffer_free(((struct spool *)spool)->rows);
}

struct spool *spool_new(cv_test *t) {
    struct spool *self = cv_arena_alloc(t->arena, sizeof *self);
    *self = (struct spool){t, cv_test_folder(t), .offsets = cv_cache_new(0, NULL),
                           .rows = cv_arena_zero(t->arena, 1, sizeof(cv_buffer))};
    cv_arena_defer(t->arena, release, self);
    for (const char *const *name = CV_CHOICES("in", "done", "bad"); *name; name++)
        mkdir(spool_path(self, *name), 0700);
    return self;
}

const char *spool_path(struct spool *self, const char *name) {
    return cv_str_format(self->t->arena, "%s/%s", self->root, name).data;
}

void spool_write(struct spool *self, const char *name, const char *mode, cv_str bytes) {
    FILE *file = fopen(spool_path(self, name), mode);
    CV_EXPECT(self->t, file);
    if (file) {
        fwrite(bytes.data, 1, bytes.size, file);
        fclose(file);
    }
    struct timespec noon = {.tv_sec = 1706702400}; /* 2024-01-31 */
    utimensat(AT_FDCWD, spool_path(self, name), (struct timespec[]){noon, noon}, 0);
}

bool spool_has(struct spool *self, const char *name) {
    return access(spool_path(self, name), F_OK) == 0;
}

static cv_status load_offset(cv_task *task, cv_value partition, cv_arena *arena, cv_value *offset,
                             cv_error *err) {
    struct spool *self = task->place.context;
    const cv_value *stored = cv_cache_get(self->offsets, cv_value_str(partition.as.items[1]));
    *offset = stored ? *stored : cv_null();
    return CV_OK;
}

static void store_offset(struct spool *self, cv_offset offset) {
    cv_value *stored = cv_values_new(self->t->arena, 1);
    *stored = cv_value_copy(self->t->arena, offset.offset);
    cv_cache_put(self->offsets, cv_value_str(offset.partition.as.items[1]), stored);
}

static bool never_wait(cv_task *task, int fd, int ms) { return false; }

void spool_start(struct spool *self, const char *class, const char *properties) {
    static const struct cvh_services services = {.load_offset = load_offset, .wait = never_wait};
    cv_str all = cv_str_format(
        self->t->arena,
        "topic=t\ninput.file.pattern=.*\ninput.path=%s/in\nfinished.path=%s/done\nerror.path=%s/bad\n%s",
        self->root, self->root, self->root, properties);
    self->rig = cv_test_rig_at(self->t, NULL, class, all.data,
                               (struct cvh_place){.services = &services, .context = self});
    self->rows->size = self->unacknowledged = 0;
}

static const cv_source *source_of(const struct spool *self) {
    return (const cv_source *)self->rig->task->plugin;
}

cv_status spool_poll(struct spool *self) {
    cv_task *task = self->rig->task;
    cv_batch *batch = cv_rig_batch(self->rig);
    cvh_batch_reset(batch);
    cv_status status = source_of(self)->poll(task->state, task, batch, &self->err);
    cv_json *json = batch->record_count ? cv_json_new(CV_JSON_NUMERIC_DECIMALS) : NULL;
    for (size_t i = 0; i < batch->record_count; i++) {
        const cv_record *record = batch->records[i];
        cv_error err;
        CV_EXPECT_OK(self->t, cv_schema_check(record->value.schema, record->value.value, &err),
                     &err);
        cv_json_write(json, record->value.schema, record->value.value, self->rows, &err);
        cv_buffer_add_byte(self->rows, '\n');
        if (i + 1 == batch->record_count)
            store_offset(self, record->source);
    }
    cv_json_free(json);
    for (size_t i = 0; i < batch->advance_count; i++)
        store_offset(self, batch->advances[i]);
    self->unacknowledged += batch->record_count;
    return status;
}

void spool_acknowledge(struct spool *self) {
    cv_task *task = self->rig->task;
    cv_ack *acks = cv_arena_zero(self->t->arena, self->unacknowledged, sizeof *acks);
    source_of(self)->acked(task->state, task, acks, self->unacknowledged, &self->err);
    self->unacknowledged = 0;
}

cv_status spool_run(struct spool *self) {
    if (self->rig->started != CV_OK)
        return (self->err = self->rig->err).status;
    cv_task *task = self->rig->task;
    task->caught_up = false;
    cv_status status = source_of(self)->begin_run(task->state, task, true, &self->err);
    while (status == CV_OK && !task->caught_up) {
        status = spool_poll(self);
        spool_acknowledge(self);
    }
    return status;
}
