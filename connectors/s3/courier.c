/* courier.c - the queue of groups. group.h explains claims. */
#include "connectors/s3/courier.h"

#include <inttypes.h>

void courier_init(struct courier *self, struct bucket *bucket, struct spill *spill) {
    *self = (struct courier){.bucket = bucket, .spill = spill};
    STAILQ_INIT(&self->closed);
}

static void end_upload(struct courier *self) {
    upload_free(self->upload);
    self->upload = NULL;
}

void courier_discard(struct courier *self, struct partition *partition) {
    if (courier_has_work(self) && STAILQ_FIRST(&self->closed)->partition == partition) {
        end_upload(self);
        self->side = VALUES;
    }
    struct group *group = STAILQ_FIRST(&self->closed);
    STAILQ_INIT(&self->closed);
    for (struct group *next; group; group = next) {
        next = STAILQ_NEXT(group, link);
        if (group->partition == partition)
            group_free(group, self->spill);
        else
            STAILQ_INSERT_TAIL(&self->closed, group, link);
    }
    group_free(partition->open, self->spill);
    partition->open = NULL;
    partition->closed = 0;
}

static void follow_claim(struct courier *self, const struct group *group, int64_t end) {
    struct partition *partition = group->partition;
    cv_task *task = self->bucket->task;
    cv_log(task, CV_LOG_INFO,
           "An earlier attempt wrote offsets %" PRId64 " to %" PRId64
           " of %s-%d together, so they are read again to do the same",
           group->first, end - 1, partition->topic.data, partition->number);
    cv_task_seek(task, (cv_position){partition->topic, partition->number, group->first});
    courier_discard(self, partition);
    partition->claimed_end = end;
    partition->rewound = true;
}

/* Moves on from an object that has been written. */
static void advance(struct courier *self, struct group *group) {
    struct sheaf *sheaf = STAILQ_FIRST(&group->sheaves);
    end_upload(self);
    group->begun = true;
    while (++self->side < SIDE_COUNT)
        if (sheaf->layouts[self->side])
            return;
    self->side = VALUES;
    STAILQ_REMOVE_HEAD(&group->sheaves, link);
    sheaf_free(sheaf, self->spill);
    if (!STAILQ_EMPTY(&group->sheaves))
        return;
    group->partition->delivered = group->end;
    group->partition->closed--;
    STAILQ_REMOVE_HEAD(&self->closed, link);
    group_free(group, self->spill);
    self->commit_due = true;
}

static cv_status step(struct courier *self, cv_error *err) {
    struct group *group = STAILQ_FIRST(&self->closed);
    struct sheaf *sheaf = STAILQ_FIRST(&group->sheaves);
    if (!sheaf->layouts[self->side]) /* Tombstones have no values. */
        self->side = KEYS;
    if (!self->upload)
        self->upload =
            upload_new(self->bucket, self->spill, sheaf, self->side, group->begun ? NULL : group);
    if (upload_step(self->upload, err) != CV_OK)
        return err->status;
    if (!upload_is_over(self->upload))
        return CV_OK;
    if (upload_rival_end(self->upload) != CV_NONE)
        follow_claim(self, group, upload_rival_end(self->upload));
    else
        advance(self, group);
    return CV_OK;
}

cv_status courier_run(struct courier *self, int64_t deadline, cv_error *err) {
    cv_status status = CV_OK;
    while (status == CV_OK && courier_has_work(self)) {
        status = step(self, err);
        if (cv_clock_ms() >= deadline)
            break;
    }
    /* Last, since it wakes the task, which would cut the wait before a retry short. */
    if (self->commit_due)
        cv_task_request_commit(self->bucket->task);
    self->commit_due = false;
    return status;
}
