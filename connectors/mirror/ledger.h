/* ledger.h - what a checkpoint task knows: the offset syncs, and its groups' last checkpoints. */
#ifndef CONNECTORS_MIRROR_LEDGER_H
#define CONNECTORS_MIRROR_LEDGER_H

#include "connectors/mirror/wire.h"

struct entry {
    struct checkpoint checkpoint; /* Its strings have a NUL after them. */
    struct entry *next;           /* Of the same group. */
};

struct ledger;

struct ledger *ledger_new(cv_list groups);
void ledger_free(struct ledger *self); /* Accepts NULL. */

/* Each takes a record of its topic, and is false if it is malformed. `self` is a ledger. */
bool ledger_take_sync(void *self, cv_str key, cv_str value);
bool ledger_take_checkpoint(void *self, cv_str key, cv_str value);

/* Fills in the downstream offset of a commit on the source's `topic`. True if the result is news,
 * which is then kept: checkpoints move back only with their group, or with a replaced copy. */
bool ledger_translate(struct ledger *self, cv_str topic, struct checkpoint *checkpoint);
/* A group's last checkpoints. */
const struct entry *ledger_entries(struct ledger *self, cv_str group);

#endif
