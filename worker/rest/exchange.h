/* exchange.h - one request and its reply, apart from the HTTP library that carries them. */
#ifndef WORKER_REST_EXCHANGE_H
#define WORKER_REST_EXCHANGE_H

#include <culvert/config.h>
#include <jansson.h>

#define REST_LOGGER "culvert.rest"

struct header {
    const char *name, *value;
    struct header *next;
};

struct exchange {
    cv_arena *arena; /* Holds whatever lasts as long as the exchange. */

    const char *method;
    const char *target; /* The path and the query, as they were sent. */
    struct header *request_headers;
    cv_buffer body;
    bool secure; /* It came over TLS. */

    bool is_notable; /* It changes something or shows dead letters, so its success is logged. */
    int status;      /* 0 until there is a reply. */
    struct header *reply_headers;
    cv_str reply;
};

struct exchange *exchange_new(const char *target);
void exchange_free(struct exchange *exchange);
/* Releases `json`, which may be NULL, with the exchange. Returns it. */
json_t *exchange_keep(struct exchange *exchange, json_t *json);

/* Names match in any letter case. The lists borrow their strings. */
void header_add(cv_arena *arena, struct header **list, const char *name, const char *value);
void header_remove(struct header **list, const char *name);
/* The first value of that name, or NULL. */
const char *request_header(const struct exchange *exchange, const char *name);

void reply_header(struct exchange *exchange, const char *name, const char *value);
void reply_text(struct exchange *exchange, int status, const char *type, cv_str text);
/* Takes over `json`. NULL gives no body. */
void reply_json(struct exchange *exchange, int status, json_t *json);
/* Connect's {"error_code", "message"}. */
void reply_error(struct exchange *exchange, int status, const char *format, ...) CV_PRINTF(3, 4);

#endif
