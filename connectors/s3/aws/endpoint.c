/* endpoint.c - builds URLs from settings and the environment. */
#include "connectors/s3/aws/endpoint.h"

#include <ctype.h>
#include <culvert/http.h>
#include <stdlib.h>
#include <strings.h>

const char *aws_variable(cv_arena *arena, const char *name) {
    cv_str value = cv_str_trim(cv_cstr(getenv(name)));
    return value.size > 0 ? cv_str_copy(arena, value).data : NULL;
}

bool aws_variable_is(cv_arena *arena, const char *name, const char *word) {
    const char *value = aws_variable(arena, name);
    return value && strcasecmp(value, word) == 0;
}

bool aws_is_name(cv_str name) {
    for (size_t i = 0; i < name.size; i++)
        if (!isalnum((uint8_t)name.data[i]) &&
            (i == 0 || !name.data[i] || !strchr("._-", name.data[i])))
            return false;
    return name.size > 0;
}

/* Java takes an address without a scheme too. */
static cv_str checked(cv_arena *arena, const char *url, const char *scheme, cv_error *err) {
    cv_str address = cv_str_format(arena, "%s%s", strstr(url, "://") ? "" : scheme, url), user;
    if (cv_http_split_url(arena, address, &address, &user, err) != CV_OK)
        return cv_cstr(NULL);
    if (user.data || strpbrk(address.data, "?#")) {
        cv_fail(err, CV_ERR_CONFIG, "the URL must have no user, password or query");
        return cv_cstr(NULL);
    }
    while (cv_str_ends_with(address, "/"))
        address.size--;
    return cv_str_copy(arena, address);
}

static const char *service_url(cv_arena *arena, const char *variable, const char *service,
                               const char *region) {
    const char *url = aws_variable(arena, variable);
    url = url ? url : aws_variable(arena, "AWS_ENDPOINT_URL");
    const char *country = cv_str_starts_with(cv_cstr(region), "cn-") ? ".cn" : "";
    return url ? url : cv_str_format(arena, "%s.%s.amazonaws.com%s", service, region, country).data;
}

cv_str aws_bucket_url(const struct options *options, cv_arena *arena, cv_error *err) {
    const char *given = options->store_url.size > 0 ? options->store_url.data
                        : options->accelerate
                            ? "s3-accelerate.amazonaws.com"
                            : service_url(arena, "AWS_ENDPOINT_URL_S3", "s3", options->region.data);
    cv_str url = checked(arena, given, "https://", err);
    if (!url.data)
        return url;
    /* No certificate covers a bucket with dots, and nothing can go before a numeric address. */
    const char *bucket = options->bucket.data, *host = strstr(url.data, "://") + strlen("://");
    bool numeric = *host == '[' || strspn(host, "0123456789.") == strcspn(host, ":/");
    if (options->path_style || strchr(bucket, '.') || numeric)
        return cv_str_format(arena, "%s/%s", url.data, bucket);
    return cv_str_format(arena, "%.*s%s.%s", (int)(host - url.data), url.data, bucket, host);
}

cv_str aws_sts_url(const char *region, cv_arena *arena, cv_error *err) {
    return checked(arena, service_url(arena, "AWS_ENDPOINT_URL_STS", "sts", region), "https://",
                   err);
}

cv_str aws_proxy(const struct options *options, cv_arena *arena, cv_error *err) {
    cv_str url = checked(arena, options->proxy_url.data, "http://", err);
    if (!url.data || options->proxy_user.size == 0)
        return url;
    const char *host = strstr(url.data, "://") + strlen("://");
    return cv_str_format(arena, "%.*s%s:%s@%s", (int)(host - url.data), url.data,
                         cv_http_escape(arena, options->proxy_user).data,
                         cv_http_escape(arena, options->proxy_password).data, host);
}
