/* states.h - reads and shows a connector's status, and waits for it to change. */
#ifndef WORKER_TOOLS_STATES_H
#define WORKER_TOOLS_STATES_H

#include "worker/terminal/terminal.h"
#include "worker/tools/api.h"

/* A status has units: the connector's instance, and then its tasks. */
static inline size_t status_unit_count(const json_t *status) {
    return 1 + json_array_size(json_object_get(status, "tasks"));
}
const json_t *status_unit(const json_t *status, size_t index);
/* A unit without one is UNASSIGNED. */
const char *unit_state(const json_t *unit);
size_t status_count_in(const json_t *status, const char *state);
/* Whether every unit is RUNNING, PAUSED or STOPPED. */
bool status_is_sound(const json_t *status);

enum style state_style(const char *state);
/* Such as "2 running, 1 failed", in the style of the worst. NULL without tasks. */
const char *status_sum_tasks(cv_arena *arena, const json_t *status, enum style *style);
/* Takes the connector's secrets out of its traces, where Java leaves them. */
void status_hide_secrets(struct api *api, const char *name, json_t *status);
/* Each unit's trace. Unless `whole`, without the frames of a Java stack. */
void status_say_traces(const char *name, const json_t *status, bool whole);

/* Waits until every unit of the connectors is in `goal` or, if that is NULL, sound. `statuses` is
 * an object by name, and gets the last status of each. Ends the run if one did not get there. */
void states_await(struct api *api, json_t *statuses, const char *goal);
/* A line for each of those, and its traces. */
void states_say(struct run *run, const json_t *statuses);

#endif
