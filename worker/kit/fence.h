/* fence.h - memory to lend to a plugin, where a misuse faults at once instead of now and then.
 *
 * A copy cannot be written, is followed by a page that cannot be read, and cannot be read at all
 * once it is taken back. A process has one fence. */
#ifndef WORKER_KIT_FENCE_H
#define WORKER_KIT_FENCE_H

#include <culvert/value.h>

/* On a misuse `tell` hears what it was, and the fault then goes to the handler that was there. */
void fence_open(void (*tell)(void *context, const char *how), void *context);
/* Each piece costs two mappings, so after some thousands these return the original. */
cv_str fence_str(cv_str str);
cv_value fence_value(cv_value value);
void fence_take_back(void);

#endif
