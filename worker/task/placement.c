/* placement.c - counts the topics' partitions, calls the partitioner, and checks its answers. */
#include "worker/task/placement.h"

#include "worker/task/outage.h"

static cv_status count_partitions(struct chain *chain, struct producer *producer,
                                  struct destination *destination, int32_t *count, cv_error *err) {
    struct outage outage = {.unit = chain->unit};
    cv_status status;
    do
        status = producer_count_partitions(producer, destination, count, err);
    while (outage_goes_on(&outage, status, err));
    return status;
}

static cv_status call(struct chain *chain, const cv_placement *placements, size_t count,
                      cv_error *err) {
    cv_task *task = chain->partitioner.instance;
    const cv_partitioner *plugin = (const cv_partitioner *)task->plugin;
    struct outage outage = {.unit = chain->unit};
    cv_status status = CV_OK;
    do
        if (plugin->place)
            status = plugin->place(task->state, task, placements, count, err);
    while (outage_goes_on(&outage, status, err));
    for (const cv_placement *each = placements; each < placements + count && status == CV_OK;
         each++)
        if (each->record->partition < CV_NONE || each->record->partition >= each->partition_count)
            status = cv_fail(err, CV_ERR_FATAL, "it chose partition %d of topic %.*s, which has %d",
                             each->record->partition, CV_STR_ARG(each->record->topic),
                             each->partition_count);
    if (status == CV_OK)
        return CV_OK;
    err->status = status;
    return cv_wrap(err, "%s (%s)", task->plugin->name, chain->partitioner.choice.setting);
}

cv_status place_batch(struct chain *chain, struct producer *producer, cv_batch *batch,
                      struct destination **destinations, cv_error *err) {
    cv_placement *placements = cv_arena_alloc(batch->arena, chain->end * sizeof *placements);
    const struct destination *counted = NULL;
    int32_t partitions = 0;
    size_t count = 0;
    for (size_t i = 0; i < chain->end; i++) {
        if (!destinations[i] || batch->records[i]->partition != CV_NONE)
            continue;
        if (destinations[i] != counted &&
            count_partitions(chain, producer, destinations[i], &partitions, err) != CV_OK)
            return err->status;
        counted = destinations[i];
        placements[count++] = (cv_placement){batch->records[i], partitions};
    }
    if (count > 0 && call(chain, placements, count, err) != CV_OK)
        return err->status;
    chain_blame(chain, batch, &chain->partitioner);
    for (size_t i = 0; i < chain->end; i++)
        if (batch->records[i]->fate != CVH_LIVE)
            destinations[i] = NULL;
    return CV_OK;
}
