/* rest_config.h - the worker settings that concern the REST server. */
#ifndef WORKER_CONFIG_REST_CONFIG_H
#define WORKER_CONFIG_REST_CONFIG_H

#include <culvert/config.h>

/* What rest_settings binds. */
struct rest_config {
    cv_list listeners, admin_listeners;
    cv_str advertised_host, advertised_listener;
    int32_t advertised_port;
    cv_list allowed_hosts, allowed_origins, allowed_methods;
    cv_str response_headers;
    cv_list extensions;
    cv_str jaas_file;
    int32_t max_connections;
};

/* For HTTPS the server also reads the plain ssl.* keys. */
cv_settings rest_settings(void);

#endif
