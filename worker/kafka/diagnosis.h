/* diagnosis.h - turns librdkafka's account of a failed connection into a cause and a cure. */
#ifndef WORKER_KAFKA_DIAGNOSIS_H
#define WORKER_KAFKA_DIAGNOSIS_H

#include "worker/kafka/layers.h"

/* What a cure needs to know about a client. The texts are in `arena`. */
struct client_facts {
    const char *servers, *protocol;
    const char *servers_key, *prefix; /* That of its security settings. */
    const char *inheritance_hint;     /* May be NULL. */
};

void client_facts_gather(const struct layers *layers, const char *servers, cv_arena *arena,
                         struct client_facts *facts);

/* The host:port at the start of a broker's name, or of a line about it. */
cv_str diagnosis_address(const char *line);
/* Explains librdkafka's line about a failed connection. `has_worked` says whether a broker has ever
 * answered this client. CV_OK for a line that is no sign of trouble. */
cv_status diagnose_connection(const struct client_facts *facts, const char *line, bool has_worked,
                              cv_error *err);
/* Explains a failure to get an OAuth token. */
cv_status diagnose_token(const struct client_facts *facts, const char *line, cv_error *err);

#endif
