/* client_test.c - requests of every method on one connection, to a server that echoes them. The
 * registry's integration tests cover TLS, time-outs and failures. */
#include "plugins/sdk/host.h"
#include "tests/unit/support/test.h"
#include <arpa/inet.h>
#include <culvert/http.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Serves one connection. A reply has the request's method as its ETag, and the same body. */
static void *echo(void *listener) {
    int connection = accept(*(int *)listener, NULL, NULL);
    close(*(int *)listener);
    FILE *in = connection >= 0 ? fdopen(connection, "r") : NULL;
    if (!in)
        abort();
    char method[256], line[256], body[256];
    while (fgets(method, sizeof method, in)) {
        method[strcspn(method, " ")] = 0;
        size_t size = 0;
        while (fgets(line, sizeof line, in) && *line != '\r')
            if (cv_str_starts_with(cv_cstr(line), "Content-Length:"))
                size = strtoul(strchr(line, ' '), NULL, 10);
        if (feof(in) || ferror(in) || (size > 0 && fread(body, size, 1, in) != 1))
            break;
        /* A reply to HEAD declares a body that does not follow. */
        dprintf(connection, "HTTP/1.1 201 Created\r\nETag: %s\r\nContent-Length: %zu\r\n\r\n%.*s",
                method, strcmp(method, "HEAD") == 0 ? 9 : size, (int)size, body);
    }
    fclose(in);
    return NULL;
}

CV_TEST(one_request_leaves_nothing_to_the_next, t) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) || listen(listener, 1) ||
        getsockname(listener, (struct sockaddr *)&address, &size))
        abort();
    pthread_t server;
    pthread_create(&server, NULL, echo, &listener);
    const char *url = cv_str_format(t->arena, "http://127.0.0.1:%d/", ntohs(address.sin_port)).data;

    cv_error err;
    cv_task task = {.place.services = &(struct cvh_services){0}};
    cv_http *http = cv_http_new(&task, &(cv_http_options){.max_reply = 100}, &err);
    static const char *const requests[][2] = {{"PUT", "first"}, {"GET", NULL},    {"HEAD", NULL},
                                              {"POST", ""},     {"DELETE", NULL}, {"POST", "last"}};
    for (size_t i = 0; i < CV_COUNT(requests); i++) {
        t->row = requests[i][0];
        cv_http_request request = {t->row, url, .body = cv_cstr(requests[i][1])};
        cv_http_reply reply;
        CV_EXPECT_OK(t, cv_http_send(http, &request, &reply, &err), &err);
        CV_EXPECT_INT(t, reply.status, 201);
        CV_EXPECT(t, cv_str_equal(reply.body, request.body));
        CV_EXPECT_STR(t, cv_cstr(cv_http_header(http, "etag")), t->row);
        CV_EXPECT(t, !cv_http_header(http, "Location"));
    }
    cv_http_request other_scheme = {.method = "GET", .url = "file:///dev/null"};
    CV_EXPECT_INT(t, cv_http_send(http, &other_scheme, &(cv_http_reply){0}, &err), CV_ERR_CONFIG);
    cv_http_free(http);
    pthread_join(server, NULL);
}
