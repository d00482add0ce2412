/* secrets.h - the values that this process must never show. Any thread may call these. */
#ifndef WORKER_BASE_SECRETS_H
#define WORKER_BASE_SECRETS_H

#include <culvert/memory.h>
#include <jansson.h>

/* From now on `value` is shown as `placeholder`. */
void secrets_add(const char *value, const char *placeholder);
/* A copy of `text` with each secret replaced. Free it. */
char *secrets_redact(const char *text);
/* The same for any bytes. The result is `bytes` itself, or in `arena`. */
cv_str secrets_hide(cv_arena *arena, cv_str bytes);
/* All of them, to hand to a runner; and the other end. */
json_t *secrets_export(void);
void secrets_import(const json_t *secrets);

#endif
