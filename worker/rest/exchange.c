/* exchange.c - headers and replies. */
#include "worker/rest/exchange.h"
#include "worker/base/config_json.h"
#include "worker/base/format.h"
#include "worker/base/keep.h"
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

struct exchange *exchange_new(const char *target) {
    struct exchange *exchange = cv_alloc(1, sizeof *exchange);
    exchange->arena = cv_arena_new();
    exchange->target = cv_str_copy(exchange->arena, cv_cstr(target)).data;
    return exchange;
}

void exchange_free(struct exchange *exchange) {
    cv_buffer_free(&exchange->body);
    cv_arena_free(exchange->arena);
    free(exchange);
}

json_t *exchange_keep(struct exchange *exchange, json_t *json) {
    return keep_json(exchange->arena, json);
}

void header_add(cv_arena *arena, struct header **list, const char *name, const char *value) {
    while (*list)
        list = &(*list)->next;
    *list = cv_arena_alloc(arena, sizeof **list);
    **list = (struct header){.name = name, .value = value};
}

void header_remove(struct header **list, const char *name) {
    while (*list) {
        if (strcasecmp((*list)->name, name) == 0)
            *list = (*list)->next;
        else
            list = &(*list)->next;
    }
}

const char *request_header(const struct exchange *exchange, const char *name) {
    for (const struct header *header = exchange->request_headers; header; header = header->next)
        if (strcasecmp(header->name, name) == 0)
            return header->value;
    return NULL;
}

void reply_header(struct exchange *exchange, const char *name, const char *value) {
    header_add(exchange->arena, &exchange->reply_headers, name, value);
}

void reply_text(struct exchange *exchange, int status, const char *type, cv_str text) {
    exchange->status = status;
    exchange->reply = text;
    reply_header(exchange, "Content-Type", type);
}

void reply_json(struct exchange *exchange, int status, json_t *json) {
    exchange->status = status;
    if (!json)
        return;
    char *text = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    cv_arena_defer(exchange->arena, free, text);
    reply_text(exchange, status, "application/json", cv_cstr(text));
}

void reply_error(struct exchange *exchange, int status, const char *format, ...) {
    char *message = FORMATTED(format);
    reply_json(exchange, status,
               json_pack("{si so}", "error_code", status, "message", text_to_json(message)));
    free(message);
}
