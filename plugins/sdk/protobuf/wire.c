/* wire.c - finding the end of a group, which has no length. */
#include "wire.h"
#include "proto.h"

bool wire_group(struct wire *in, uint32_t number, cv_str *bytes) {
    uint32_t open[PB_MAX_NESTING];
    const uint8_t *start = in->at;
    open[0] = number;
    for (size_t depth = 1; depth > 0;) {
        struct wire_item item;
        *bytes = cv_str_of(start, in->at - start);
        if (!wire_tag(in, &item))
            return false;
        if (item.type == WIRE_GROUP) {
            if (depth == PB_MAX_NESTING)
                return wire_refuse(in, "groups are nested too deeply");
            open[depth++] = item.number;
        } else if (item.type == WIRE_GROUP_END) {
            if (item.number != open[--depth])
                return wire_refuse(in, "a group ends with another's number");
        } else if (!wire_contents(in, &item)) {
            return false;
        }
    }
    return true;
}
