/* mirror.c - whatever the offset sync and checkpoint topics hold, checkpoints read back as written
 * and translations are offsets. The input is records: two sizes of a byte each, a key, a value. */
#include "connectors/mirror/ledger.h"
#include "tests/fuzz/support/fuzz.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cv_arena *arena = cv_arena_new();
    cv_str group = cv_cstr("g");
    struct ledger *ledger = ledger_new((cv_list){&group, 1});
    for (size_t used; size >= 2 && size >= (used = 2U + data[0] + data[1]);
         data += used, size -= used) {
        cv_str key = cv_str_of(data + 2, data[0]), value = cv_str_of(key.data + key.size, data[1]);
        struct checkpoint checkpoint;
        ledger_take_sync(ledger, key, value);
        ledger_take_checkpoint(ledger, key, value);
        if (!wire_read_checkpoint(key, value, &checkpoint))
            continue;
        if (!cv_str_equal(wire_checkpoint_key(&checkpoint, arena), key) ||
            !cv_str_equal(wire_checkpoint_value(&checkpoint, arena), value))
            abort();
        checkpoint.offsets.upstream ^= 1;
        if (ledger_translate(ledger, checkpoint.topic, &checkpoint) &&
            checkpoint.offsets.downstream < 0)
            abort();
    }
    ledger_free(ledger);
    cv_arena_free(arena);
    return 0;
}
