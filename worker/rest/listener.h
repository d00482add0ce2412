/* listener.h - the addresses in `listeners`, and the sockets bound to them. */
#ifndef WORKER_REST_LISTENER_H
#define WORKER_REST_LISTENER_H

#include <culvert/memory.h>

struct listener {
    const char *setting; /* That it came from. */
    bool secure;
    const char *host; /* As written, with the brackets of an IPv6 address. Empty for all. */
    int port;         /* After listener_bind, the real one. */
    int socket;       /* -1 until it is bound. */
};

/* Reads "http://host:port" or "https://host:port". */
cv_status listener_parse(cv_arena *arena, const char *setting, cv_str url,
                         struct listener *listener, cv_error *err);
cv_status listener_bind(struct listener *listener, cv_error *err);
/* The host at which other machines find it. */
const char *listener_public_host(cv_arena *arena, const struct listener *listener);

#endif
