/* records.h - prints records as the tap and the dead letter endpoints give them. */
#ifndef WORKER_TOOLS_RECORDS_H
#define WORKER_TOOLS_RECORDS_H

#include "worker/terminal/terminal.h"

/* Continues a line with ", from TOPIC:PARTITION at offset N", if there is an `origin`. */
void record_put_origin(const json_t *origin);
/* The key, value and headers of a dead letter. */
void record_say_contents(const json_t *letter);
/* A tapped record after each stage, with only what that changed, and then its fate. */
void record_say_stages(const json_t *record);

#endif
