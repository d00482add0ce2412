/* peers.c - calls other workers with the SDK's HTTP client, under the REST server's TLS settings.
 */
#include "worker/cluster/peers.h"

#include "plugins/sdk/host.h"
#include "worker/base/keep.h"
#include <culvert/http.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <stdatomic.h>
#include <stdlib.h>

#define CONNECT_TIMEOUT_MS 3000
#define MAX_REPLY (64 << 20)
#define HTTPS_PREFIX "listeners.https."

struct peers {
    const struct worker_config *worker;
    const char *own_url, *tls_prefix;
    atomic_bool interrupted;
};

struct peers *peers_new(const struct worker_config *worker, const char *own_url) {
    struct peers *peers = cv_alloc(1, sizeof *peers);
    cv_config *own = cv_config_subset(worker->all, HTTPS_PREFIX);
    *peers = (struct peers){.worker = worker,
                            .own_url = own_url,
                            .tls_prefix = cv_config_count(own) > 0 ? HTTPS_PREFIX : ""};
    cv_config_free(own);
    return peers;
}

void peers_interrupt(struct peers *peers) { peers->interrupted = true; }
void peers_free(struct peers *peers) { free(peers); }

const char *peers_url_of(const struct peers *peers, const char *worker_id, cv_arena *arena) {
    int scheme_size = (int)strcspn(peers->own_url, ":");
    return cv_str_format(arena, "%.*s://%s/", scheme_size, peers->own_url, worker_id).data;
}

static bool is_interrupted(const cv_task *task) {
    return ((struct peers *)task->place.context)->interrupted;
}

static cv_list headers_of(const struct peer_request *request, cv_arena *arena) {
    const char *const pairs[][2] = {
        {"Accept", "application/json"},
        {"Content-Type", "application/json"},
        {"Authorization", request->authorization},
        {SIGNATURE_HEADER, request->signature},
        {ALGORITHM_HEADER, request->algorithm},
    };
    cv_str *headers = cv_arena_zero(arena, CV_COUNT(pairs), sizeof *headers);
    size_t count = 0;
    for (size_t i = 0; i < CV_COUNT(pairs); i++)
        if (pairs[i][1])
            headers[count++] = cv_str_format(arena, "%s: %s", pairs[i][0], pairs[i][1]);
    return (cv_list){headers, count};
}

cv_status peers_send(struct peers *peers, const struct peer_request *request, cv_arena *arena,
                     struct peer_reply *reply, cv_error *err) {
    static const cv_plugin worker = {.name = "worker"};
    static const struct cvh_services services = {.is_stopping = is_interrupted};
    cv_task *task =
        cvh_task_new(&worker, peers->worker->all,
                     &(struct cvh_place){.services = &services, .context = peers, .trusted = true});
    cv_http_options options = {
        .connect_timeout_ms = CONNECT_TIMEOUT_MS,
        .read_timeout_ms = request->timeout_ms,
        .max_reply = MAX_REPLY,
        .tls_prefix =
            cv_str_starts_with(cv_cstr(request->url), "https:") ? peers->tls_prefix : NULL,
    };
    cv_http_request sent = {request->method,
                            cv_str_format(arena, "%s%s", request->url, request->path).data,
                            headers_of(request, arena), request->body};
    cv_http *http = cv_http_new(task, &options, err);
    cv_http_reply received;
    cv_status status = http ? cv_http_send(http, &sent, &received, err) : err->status;
    if (http && status == CV_OK) {
        *reply = (struct peer_reply){
            .status = received.status,
            .text = cv_str_copy(arena, received.body),
            .body = json_loadb(received.body.data, received.body.size, JSON_ALLOW_NUL, NULL)};
        keep_json(arena, reply->body);
    } else {
        cv_wrap(err, "Could not reach the worker at %s", request->url);
        cv_hint(
            err,
            "Workers call one another at their listeners, or at rest.advertised.host.name and rest.advertised.port.");
    }
    cv_http_free(http);
    cvh_task_free(task);
    return status;
}

static bool same_address(const struct sockaddr *a, const struct sockaddr *b) {
    if (!b || a->sa_family != b->sa_family)
        return false;
    if (a->sa_family == AF_INET6)
        return IN6_ARE_ADDR_EQUAL(&((const struct sockaddr_in6 *)a)->sin6_addr,
                                  &((const struct sockaddr_in6 *)b)->sin6_addr);
    uint32_t address = ntohl(((const struct sockaddr_in *)a)->sin_addr.s_addr);
    return address == ntohl(((const struct sockaddr_in *)b)->sin_addr.s_addr) ||
           address == INADDR_ANY || address >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

bool peer_is_remote(const char *url) {
    const char *start = strstr(url, "://");
    start = start ? start + strlen("://") : url;
    bool bracketed = *start == '[';
    char *host =
        cv_strdup(cv_str_of(start + bracketed, strcspn(start + bracketed, bracketed ? "]" : ":/")));
    struct addrinfo *addresses = NULL;
    struct ifaddrs *interfaces = NULL;
    bool local = false;
    if (getaddrinfo(host, NULL, NULL, &addresses) == 0 && getifaddrs(&interfaces) == 0)
        for (const struct addrinfo *address = addresses; address; address = address->ai_next)
            for (const struct ifaddrs *interface = interfaces; interface;
                 interface = interface->ifa_next)
                local |= same_address(address->ai_addr, interface->ifa_addr);
    if (addresses)
        freeaddrinfo(addresses);
    freeifaddrs(interfaces);
    free(host);
    return !local;
}
