/* client.c - a plugin's Kafka clients, which the worker opens and watches. */
#include "plugins/sdk/host.h"

#include <culvert/kafka.h>

void cv_client_check(cv_task *task, const cv_client_options *options) {
    if (task->place.services->check_client)
        task->place.services->check_client(task, options);
}

cv_client *cv_client_open(cv_task *task, const cv_client_options *options, cv_error *err) {
    if (task->place.services->open_client)
        return task->place.services->open_client(task, options, err);
    cv_fail(err, CV_ERR_FATAL, "%s cannot open a Kafka client here", task->plugin->name);
    return NULL;
}

void cv_client_close(cv_client *client) {
    if (client)
        client->close(client);
}

void *cv_client_handle(const cv_client *client) { return client->handle; }

cv_status cv_client_trouble(const cv_client *client, cv_error *err) {
    return client->trouble(client, err);
}
