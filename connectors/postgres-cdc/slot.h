/* slot.h - the replication slot and the publication, which hold the changes for the connector. */
#ifndef CDC_SLOT_H
#define CDC_SLOT_H

#include "connectors/postgres-cdc/capture.h"

struct slot {
    bool exists, is_lost, on_standby, has_publication;
    uint64_t confirmed; /* The server sends nothing that committed before this. */
    uint64_t log_end;
};

/* Fails for a slot, or a server, that the connector cannot use. */
cv_status slot_inspect(struct capture *capture, struct slot *slot, cv_error *err);
/* FATAL unless the slot has every change after the capture's position. It moves that position on
 * instead when offset.mismatch.strategy trusts the slot. */
cv_status slot_check(struct capture *capture, const struct slot *slot, cv_error *err);
/* Creates it, and inspects it anew. The database as of its start can be read under the name in
 * `exported`, until `*holder` is closed. The caller closes that, even after a failure. */
cv_status slot_create(struct capture *capture, struct slot *slot, cv_pg **holder,
                      cv_buffer *exported, cv_error *err);
cv_status slot_drop(struct capture *capture, cv_error *err);

/* Creates or alters it, as publication.autocreate.mode says. When `resuming` it must exist. */
cv_status publication_prepare(struct capture *capture, bool resuming, cv_error *err);

#endif
