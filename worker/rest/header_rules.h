/* header_rules.h - the headers that response.http.headers.config puts on every reply. */
#ifndef WORKER_REST_HEADER_RULES_H
#define WORKER_REST_HEADER_RULES_H

#include "worker/rest/exchange.h"

struct header_rule;

/* `text` may be null. The rules live in `arena`; none is NULL. */
cv_status header_rules_parse(cv_arena *arena, cv_str text, struct header_rule **rules,
                             cv_error *err);
void header_rules_apply(const struct header_rule *rules, int64_t now_ms, struct exchange *exchange);

#endif
