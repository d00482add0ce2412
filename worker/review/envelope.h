/* envelope.h - a sample value in JSON, bare or in JsonConverter's {"schema", "payload"}. */
#ifndef WORKER_REVIEW_ENVELOPE_H
#define WORKER_REVIEW_ENVELOPE_H

#include <culvert/json.h>
#include <culvert/plugin.h>

/* `datum` has no schema yet. It gets one from an envelope, which `arena` holds. */
cv_status envelope_read(cv_json *json, cv_str text, cv_arena *arena, cv_datum *datum,
                        cv_error *err);

#endif
