/* rest_config.c - the table of the REST server's settings. */
#include "worker/config/rest_config.h"

static const cv_setting settings[] = {
    {CV_BIND("listeners", struct rest_config, listeners), .fallback = "http://127.0.0.1:8083",
     .non_empty = true, .importance = CV_HIGH,
     .doc = "Where the REST API listens, as http://host:port or https://host:port. An empty host "
            "means every interface, and port 0 any free port."},
    {CV_BIND("admin.listeners", struct rest_config, admin_listeners),
     .doc = "Where /admin is served. Unset, it is on the main listeners; empty, it is off."},
    {CV_BIND("rest.advertised.host.name", struct rest_config, advertised_host),
     .doc = "The host in this worker's id. By default the listener's, or this machine's address."},
    {CV_BIND("rest.advertised.port", struct rest_config, advertised_port), .min = "0",
     .max = "65535", .doc = "The port in this worker's id. By default the listener's."},
    {CV_BIND("rest.advertised.listener", struct rest_config, advertised_listener),
     .choices = CV_CHOICES("http", "https"),
     .doc = "Which listener this worker's id is taken from. By default http, if there is one."},
    {CV_BIND("rest.allowed.hosts", struct rest_config, allowed_hosts),
     .doc = "Further host names under which a browser may reach a plain HTTP listener. A * stands "
            "for any text. Other tools may use any name."},
    {CV_BIND("rest.max.connections", struct rest_config, max_connections), .fallback = "512",
     .min = "1", .max = "10000",
     .doc = "Open connections to one listener, beyond which a request gets a 429."},
    {CV_BIND("access.control.allow.origin", struct rest_config, allowed_origins), .repeats = true,
     .doc = "Origins whose web pages may call the API, such as https://ui.example.com. Each may "
            "hold a * for any text, or be a regular expression."},
    {CV_BIND("access.control.allow.methods", struct rest_config, allowed_methods), .repeats = true,
     .doc = "The methods that those pages may use. By default GET, POST and HEAD."},
    {CV_BIND("response.http.headers.config", struct rest_config, response_headers),
     .doc = "Headers for every reply: a comma list of `action name:value`, where the action is "
            "set, add, setDate or addDate. Put a rule that holds a comma in double quotes."},
    {CV_BIND("rest.extension.classes", struct rest_config, extensions), .importance = CV_MEDIUM,
     .doc = "org.apache.kafka.connect.rest.basic.auth.extension.BasicAuthSecurityRestExtension "
            "turns on basic authentication. Any other class is refused."},
    {CV_BIND("rest.jaas.file", struct rest_config, jaas_file), .path = true,
     .doc = "The JAAS file with the KafkaConnect section, for basic authentication. By default, "
            "the one that -Djava.security.auth.login.config names in KAFKA_OPTS."},
    {.name = "ssl.client.auth",
     .fallback = "none",
     .choices = CV_CHOICES("none", "requested", "required"),
     .doc = "Whether HTTPS clients must show a certificate that the trust store vouches for."},
    {.name = "listeners.https.",
     .doc = "ssl.* settings for HTTPS listeners. If any is set, no plain ssl.* key applies."},
    {.name = "admin.listeners.https.", .doc = "The same for HTTPS listeners in admin.listeners."},
};

cv_settings rest_settings(void) { return (cv_settings)CV_SETTINGS(settings); }
