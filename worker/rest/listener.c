/* listener.c - parses a listener's URL, and binds it. */
#include "worker/rest/listener.h"
#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

static bool skip_scheme(cv_str *url, const char *scheme) {
    size_t size = strlen(scheme);
    if (url->size < size || strncasecmp(url->data, scheme, size) != 0)
        return false;
    *url = cv_str_of(url->data + size, url->size - size);
    return true;
}

cv_status listener_parse(cv_arena *arena, const char *setting, cv_str url,
                         struct listener *listener, cv_error *err) {
    *listener = (struct listener){.setting = setting, .socket = -1};
    cv_str rest = url;
    if (cv_str_ends_with(rest, "/"))
        rest.size--;
    listener->secure = skip_scheme(&rest, "https://");
    const char *colon = listener->secure || skip_scheme(&rest, "http://")
                            ? memrchr(rest.data, ':', rest.size)
                            : NULL;
    cv_str host = cv_str_of(rest.data, colon ? (size_t)(colon - rest.data) : 0);
    int64_t port;
    if (!colon || !cv_str_to_int64(cv_str_of(colon + 1, rest.size - host.size - 1), &port) ||
        port < 0 || port > UINT16_MAX) {
        cv_fail(err, CV_ERR_CONFIG, "\"%.*s\" in %s is not a listener", CV_STR_ARG(url), setting);
        return cv_hint(err,
                       "Write http://host:port or https://host:port, with a port up to 65535.");
    }
    bool bare_ipv6 = memchr(host.data, ':', host.size) && !cv_str_starts_with(host, "[");
    listener->host = cv_str_format(arena, bare_ipv6 ? "[%.*s]" : "%.*s", CV_STR_ARG(host)).data;
    listener->port = (int)port;
    return CV_OK;
}

static bool is_everywhere(const struct listener *listener) {
    return !*listener->host || strcmp(listener->host, "0.0.0.0") == 0 ||
           strcmp(listener->host, "[::]") == 0;
}

static int resolve(const struct listener *listener, struct addrinfo **found) {
    cv_str host = cv_cstr(listener->host);
    if (cv_str_starts_with(host, "[") && cv_str_ends_with(host, "]"))
        host = cv_str_of(host.data + 1, host.size - 2);
    char *name = is_everywhere(listener) ? NULL : cv_strdup(host);
    char *port = cv_format("%d", listener->port);
    struct addrinfo hints = {.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    int failure = getaddrinfo(name, port, &hints, found);
    free(name);
    free(port);
    return failure;
}

/* Binds the first address of `family`. Returns 0 or an errno. */
static int bind_family(struct listener *listener, const struct addrinfo *address, int family) {
    while (address && address->ai_family != family)
        address = address->ai_next;
    if (!address)
        return EAFNOSUPPORT;
    int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return errno;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    struct sockaddr_in6 bound = {0}; /* Its port lies where an IPv4 address has its own. */
    if (bind(fd, address->ai_addr, address->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, (struct sockaddr *)&bound, &(socklen_t){sizeof bound}) != 0) {
        int failure = errno;
        close(fd);
        return failure;
    }
    listener->socket = fd;
    listener->port = ntohs(bound.sin6_port);
    return 0;
}

cv_status listener_bind(struct listener *listener, cv_error *err) {
    struct addrinfo *found;
    int failure = resolve(listener, &found);
    if (failure) {
        cv_fail(err, CV_ERR_CONFIG, "could not find host \"%s\" in %s: %s", listener->host,
                listener->setting, gai_strerror(failure));
        return cv_hint(err,
                       "Use a name or an address of this machine, or no host for all of them.");
    }
    /* As in Java, a name means its IPv4 address if it has one, and "everywhere" both families. */
    bool everywhere = is_everywhere(listener);
    failure = bind_family(listener, found, everywhere ? AF_INET6 : AF_INET);
    if (failure == EAFNOSUPPORT)
        failure = bind_family(listener, found, everywhere ? AF_INET : AF_INET6);
    freeaddrinfo(found);
    if (!failure)
        return CV_OK;
    cv_fail(err, CV_ERR_CONFIG, "the REST API could not listen on %s:%d: %s", listener->host,
            listener->port, strerror(failure));
    if (failure == EADDRINUSE)
        return cv_hint(err, "Stop the program that uses port %d, or set %s to another port.",
                       listener->port, listener->setting);
    return cv_hint(err, "Set %s to an address of this machine and a port above 1023.",
                   listener->setting);
}

const char *listener_public_host(cv_arena *arena, const struct listener *listener) {
    if (!is_everywhere(listener))
        return listener->host;
    /* The interfaces are asked, and not DNS, which can take seconds. */
    char text[INET_ADDRSTRLEN] = "127.0.0.1";
    struct ifaddrs *all;
    if (getifaddrs(&all) == 0) {
        for (const struct ifaddrs *one = all; one; one = one->ifa_next) {
            if (one->ifa_addr && one->ifa_addr->sa_family == AF_INET &&
                (one->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) == IFF_RUNNING) {
                inet_ntop(AF_INET, &((struct sockaddr_in *)one->ifa_addr)->sin_addr, text,
                          sizeof text);
                break;
            }
        }
        freeifaddrs(all);
    }
    return cv_str_copy(arena, cv_cstr(text)).data;
}
