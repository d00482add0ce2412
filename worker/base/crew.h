/* crew.h - threads that each do one slow thing in the background. Any thread may call these. */
#ifndef WORKER_BASE_CREW_H
#define WORKER_BASE_CREW_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

struct crew;

struct crew *crew_new(void);
/* Ends the sleeps, and waits for every thread. */
void crew_free(struct crew *crew);
/* Takes the reference to `argument`. */
void crew_start(struct crew *crew, void (*run)(void *context, json_t *argument), void *context,
                json_t *argument);
/* False, at once, when the crew is being freed. */
bool crew_sleep(struct crew *crew, int64_t ms);

#endif
