/* group.c - frees groups. */
#include "connectors/s3/group.h"

#include <stdlib.h>

void sheaf_free(struct sheaf *sheaf, struct spill *spill) {
    for (enum side side = VALUES; side < SIDE_COUNT; side++) {
        spool_clear(spill, &sheaf->spools[side]);
        layout_release(sheaf->layouts[side]);
    }
    free(sheaf->name);
    free(sheaf);
}

void group_forget_folders(struct group *group) {
    cv_cache_free(group->by_folder);
    group->by_folder = NULL;
    cv_buffer_free(&group->last_folder);
}

void group_free(struct group *group, struct spill *spill) {
    if (!group)
        return;
    for (struct sheaf *sheaf = STAILQ_FIRST(&group->sheaves), *next; sheaf; sheaf = next) {
        next = STAILQ_NEXT(sheaf, link);
        sheaf_free(sheaf, spill);
    }
    group_forget_folders(group);
    free(group);
}
