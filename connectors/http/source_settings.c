/* source_settings.c - HttpSourceConnector's settings and descriptor. */
#include "connectors/http/source.h"

#define PACKAGE "com.github.castorm.kafka.connect.http."
#define TIME_PARSER(name) PACKAGE "response.timestamp." name "TimestampParser"
#define BIND(key, field) CV_BIND(key, struct source_settings, field)
#define ACCEPTED(key) .name = (key), .doc = "Accepted, and not needed."
#define FIXED(key, class)                                                                          \
    .name = (key), .fallback = PACKAGE class, .doc = "Only the default is supported.",             \
    .refused = "Java classes cannot be loaded: remove the setting."
#define MOST_MS "31536000000"

static const cv_setting settings[] = {
    {BIND("kafka.topic", topic), .required = true, .non_empty = true, .importance = CV_HIGH,
     .doc = "The topic to write to."},
    {BIND(REQUEST_URL, url), .required = true, .non_empty = true, .importance = CV_HIGH,
     .doc = "What to poll. Like the parameters, headers and body, it may hold ${offset.NAME}."},
    {BIND("http.request.method", method), .fallback = "GET", .importance = CV_HIGH,
     .choices = CV_CHOICES("GET", "HEAD", "POST", "PUT", "PATCH"), .doc = "The request's method."},
    {BIND(REQUEST_HEADERS, headers), .fallback = "", .secret = true, .importance = CV_MEDIUM,
     .doc = "Such as Accept: application/json, X-Key: k. Write \\, for a comma in a value."},
    {BIND(REQUEST_PARAMETERS, parameters), .fallback = "", .importance = CV_MEDIUM,
     .doc = "The query, such as since=${offset.timestamp} & limit=100."},
    {BIND(REQUEST_BODY, body), .fallback = "", .doc = "The body of a POST, PUT or PATCH."},
    {BIND("http.auth.type", auth), .choices = CV_CHOICES("None", "Basic"), .fallback = "None",
     .importance = CV_MEDIUM, .doc = "How to log in. A token goes in the headers."},
    {BIND("http.auth.user", user), .fallback = "", .doc = "The user, for Basic."},
    {BIND("http.auth.password", password), .secret = true, .doc = "That user's password."},
    {BIND(INITIAL_OFFSET, initial_offset), .fallback = "", .importance = CV_HIGH,
     .doc = "The offset until one is stored, such as timestamp=2024-01-01T00:00:00Z, key=0."},

    {BIND(LIST_POINTER, list_pointer), .fallback = "/", .importance = CV_HIGH,
     .doc = "A JSON Pointer to the reply's items, where / is the whole reply."},
    {BIND(VALUE_POINTER, value_pointer), .fallback = "/", .importance = CV_HIGH,
     .doc = "A pointer to the value within an item."},
    {BIND(OFFSET_POINTERS, offset_pointers), .fallback = "", .importance = CV_HIGH,
     .doc = "Pointers to the offset's members within an item, such as key=/id, timestamp=/at."},
    {BIND(KEY_POINTERS, key_pointers), .fallback = "",
     .doc = "Pointers to the parts of the key, which are joined with +."},
    {BIND(TIME_POINTER, time_pointer), .doc = "Another way to point to the timestamp."},
    {BIND("http.response.list.order.direction", order), .fallback = "IMPLICIT",
     .choices = CV_CHOICES("IMPLICIT", "ASC", "DESC"),
     .doc = "The order of a reply's items. IMPLICIT compares the first time with the last."},
    {BIND("http.response.record.timestamp.parser", time_parser),
     .choices = CV_CHOICES(TIME_PARSER("EpochMillisOrDelegate"), TIME_PARSER("EpochMillis"),
                           TIME_PARSER("DateTimeFormatter")),
     .fallback = TIME_PARSER("EpochMillisOrDelegate"),
     .doc = "With the last, digits alone are read by the pattern, not as epoch milliseconds."},
    {BIND(TIME_PATTERN, time_pattern), .doc = "A Java pattern, for times that are not ISO 8601."},
    {BIND(TIME_ZONE, time_zone), .fallback = "UTC", .doc = "The zone of a time that names none."},
    {BIND("http.response.record.mapper", mapper),
     .choices = CV_CHOICES(PACKAGE "record.SchemedKvSourceRecordMapper",
                           PACKAGE "record.StringKvSourceRecordMapper"),
     .fallback = PACKAGE "record.SchemedKvSourceRecordMapper",
     .doc = "Whether keys and values are structs or plain strings."},
    {BIND("http.record.filter.factory", filter),
     .choices = CV_CHOICES(PACKAGE "record.OffsetRecordFilterFactory",
                           PACKAGE "record.OffsetTimestampRecordFilterFactory",
                           PACKAGE "record.PassthroughRecordFilterFactory"),
     .fallback = PACKAGE "record.OffsetRecordFilterFactory",
     .doc = "The last sends every item of every reply; the others, only new ones."},
    {BIND(PROCESS_CODES, process_codes), .fallback = "200..299",
     .doc = "The statuses of replies that have items."},
    {BIND(SKIP_CODES, skip_codes), .fallback = "300..399",
     .doc = "The statuses that mean no items."},

    {BIND(INTERVAL, interval_ms), .fallback = "60000", .min = "0", .max = MOST_MS,
     .importance = CV_HIGH, .doc = "The pause after the last page."},
    {BIND("http.timer.catchup.interval.millis", catch_up_ms), .fallback = "0", .min = "0",
     .max = MOST_MS, .doc = "The pause between pages."},
    {BIND("http.throttler.interval.millis", old_interval_ms), .min = "0", .max = MOST_MS,
     .doc = "The former name of http.timer.interval.millis."},
    {BIND("http.throttler.catchup.interval.millis", old_catch_up_ms), .min = "0", .max = MOST_MS,
     .doc = "The former name of http.timer.catchup.interval.millis."},
    {BIND(CLIENT_PREFIX "connection.timeout.millis", connect_timeout_ms), .fallback = "2000",
     .min = "0", .doc = "How long connecting may take."},
    {BIND(CLIENT_PREFIX "read.timeout.millis", read_timeout_ms), .fallback = "2000", .min = "0",
     .doc = "How long the server may be silent before the request is repeated."},
    {BIND(CLIENT_PREFIX "proxy.host", proxy_host), .fallback = "", .doc = "An HTTP proxy."},
    {BIND(CLIENT_PREFIX "proxy.port", proxy_port), .fallback = "3128", .min = "1", .max = "65535",
     .doc = "The proxy's port."},
    {BIND(CLIENT_PREFIX "proxy.username", proxy_user), .fallback = "",
     .doc = "The user at the proxy."},
    {BIND(CLIENT_PREFIX "proxy.password", proxy_password), .secret = true,
     .doc = "That user's password."},
    {BIND(CLIENT_PREFIX "keystore", key_store), .path = true,
     .doc = "Another name for " CLIENT_PREFIX "ssl.keystore.location."},
    {BIND(CLIENT_PREFIX "keystore.password", key_store_password), .secret = true,
     .doc = "That store's password."},
    CV_HTTP_TLS_SETTINGS(CLIENT_PREFIX, "TLS"),

    {ACCEPTED(CLIENT_PREFIX "ttl.millis")},
    {ACCEPTED(CLIENT_PREFIX "max-idle")},
    {ACCEPTED("http.timer")},
    {.name = "http.request.template.factory",
     .doc = "Either means the same here.",
     .choices = CV_CHOICES(
         PACKAGE "request.template.freemarker.BackwardsCompatibleFreeMarkerTemplateFactory",
         PACKAGE "request.template.freemarker.FreeMarkerTemplateFactory")},
    {FIXED("http.client", "client.okhttp.OkHttpClient")},
    {FIXED("http.auth", "auth.ConfigurableHttpAuthenticator")},
    {FIXED("http.request.factory", "request.template.TemplateHttpRequestFactory")},
    {FIXED("http.response.parser", "response.PolicyHttpResponseParser")},
    {FIXED("http.response.policy", "response.StatusCodeHttpResponsePolicy")},
    {FIXED("http.response.policy.parser", "response.KvHttpResponseParser")},
    {FIXED("http.response.record.parser", "response.jackson.JacksonKvRecordHttpResponseParser")},
    {FIXED("http.response.record.timestamp.parser.delegate",
           "response.timestamp.DateTimeFormatterTimestampParser")},
    {FIXED("http.record.sorter", "record.OrderDirectionSourceRecordSorter")},
};

static cv_status validate(const void *state, cv_task *task, cv_error *err) {
    const struct source_settings *set = state;
    struct plan plan;
    const char *key;
    if (!cv_topic_is_valid(set->topic))
        cv_task_refuse(task, "kafka.topic", "It is not a valid name of a topic.");
    if (plan_make(set, cv_task_arena(task), &plan, &key, err) != CV_OK)
        cv_task_refuse(task, key, "%s", err->message);
    return CV_OK;
}

static cv_status alter_offsets(cv_task *task, const cv_offset *offsets, size_t count, bool *managed,
                               cv_error *err) {
    struct cursor trial = {0};
    cv_status status = CV_OK;
    for (size_t i = 0; i < count && status == CV_OK; i++) {
        if (offsets[i].offset.type != CV_NULL && offsets[i].partition.size > 0)
            status = cv_fail(err, CV_ERR_CONFIG, "its partition must be {}");
        else
            status = cursor_set(&trial, offsets[i].offset, err);
    }
    cursor_free(&trial);
    *managed = true;
    return status == CV_OK ? CV_OK : cv_wrap(err, "The offset is not valid");
}

static const cv_connector connector = {
    .abi = CV_ABI(connector),
    .task_class = PACKAGE "HttpSourceTask",
    .alter_offsets = alter_offsets,
};

const cv_source http_source = {
    .plugin = {.abi = CV_ABI(source),
               .name = "HttpSourceConnector",
               .version = CV_VERSION,
               .aliases = CV_ALIASES(PACKAGE "HttpSourceConnector"),
               .settings = CV_SETTINGS(settings),
               .state_size = sizeof(struct source),
               .validate = validate},
    .connector = &connector,
    .start = source_start,
    .poll = source_poll,
    .stop = source_stop,
    .begin_run = source_begin_run,
};
