/* credentials.c - tries the sources in the order of AWS's SDK for Java, and renews keys early. */
#include "connectors/s3/aws/sources.h"

#include <stdlib.h>

#define ROLE_PROVIDER "AwsAssumeRoleCredentialsProvider"

enum { RENEW_EARLY_MS = 300000, RENEW_AGAIN_MS = 10000 };

static const struct source {
    cv_status (*find)(struct search *, cv_error *);
    const char *classes[2]; /* That stand for it alone, without their packages. */
} sources[] = {
    {from_environment, {"EnvironmentVariableCredentialsProvider"}},
    {from_web_identity,
     {"WebIdentityTokenFileCredentialsProvider", "WebIdentityTokenCredentialsProvider"}},
    {from_profile, {"ProfileCredentialsProvider"}},
    {from_container, {"ContainerCredentialsProvider"}},
    {from_instance, {"InstanceProfileCredentialsProvider"}},
};

struct credentials {
    cv_task *task;
    const struct options *options;
    cv_arena *arena; /* Holds the keys. */
    struct keys keys;
    int64_t renew_at;
};

static bool provider_is(const struct options *options, const char *name) {
    if (!name || !options->provider.data)
        return false;
    const char *dot = strrchr(options->provider.data, '.');
    return strcmp(dot ? dot + 1 : options->provider.data, name) == 0;
}

static bool is_chosen(const struct options *options, const struct source *source) {
    if (provider_is(options, "EC2ContainerCredentialsProviderWrapper"))
        return source->find == from_container || source->find == from_instance;
    return options->provider.size == 0 || provider_is(options, "DefaultCredentialsProvider") ||
           provider_is(options, "DefaultAWSCredentialsProviderChain") ||
           provider_is(options, ROLE_PROVIDER) || provider_is(options, source->classes[0]) ||
           provider_is(options, source->classes[1]);
}

void credentials_validate(const struct options *options, cv_task *task) {
    static const char *const destinations[] = {"store.url", "s3.proxy.url"};
    bool known = false;
    for (size_t i = 0; i < CV_COUNT(sources); i++)
        known |= is_chosen(options, &sources[i]);
    if (!known)
        cv_task_refuse(task, PROVIDER "class",
                       PROVIDER "class: Culvert does not have %s. Remove it to use the default "
                                "sources of credentials.",
                       options->provider.data);
    if (provider_is(options, ROLE_PROVIDER) != (options->role.size > 0))
        cv_task_refuse(task, PROVIDER "sts.role.arn",
                       "Set both or neither of " PROVIDER "sts.role.arn and " PROVIDER
                       "class=io.confluent.connect.s3.auth." ROLE_PROVIDER ".");
    if ((options->key_id.size > 0) != (options->secret.size > 0))
        cv_task_refuse(task, options->key_id.size ? "aws.secret.access.key" : "aws.access.key.id",
                       "Set both or neither of aws.access.key.id and aws.secret.access.key.");
    for (size_t i = 0; i < CV_COUNT(destinations) && options->key_id.size == 0; i++)
        if (!cv_task_may_send_credentials(task, destinations[i]))
            cv_task_refuse(task, destinations[i],
                           "The worker's own AWS credentials go only to an address that its file "
                           "gives. Set aws.access.key.id and aws.secret.access.key, or put this %s "
                           "in the worker's file too.",
                           destinations[i]);
}

struct credentials *credentials_new(cv_task *task, const struct options *options) {
    struct credentials *self = cv_alloc(1, sizeof *self);
    *self = (struct credentials){.task = task, .options = options};
    return self;
}

void credentials_free(struct credentials *self) {
    if (self)
        cv_arena_free(self->arena);
    free(self);
}

void credentials_expire(struct credentials *self) { self->renew_at = 0; }

static cv_status find(struct search *search, cv_error *err) {
    const struct options *options = search->options;
    if (options->key_id.size > 0)
        search->keys = (struct keys){.id = options->key_id.data, .secret = options->secret.data};
    for (size_t i = 0; i < CV_COUNT(sources) && !search->keys.id; i++)
        if (is_chosen(options, &sources[i]) && sources[i].find(search, err) != CV_OK)
            return err->status;
    if (!search->keys.id) {
        cv_fail(err, CV_ERR_CONFIG, "no AWS credentials were found");
        return cv_hint(err, "Set aws.access.key.id and aws.secret.access.key, or give the worker "
                            "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, a profile or a role.");
    }
    if (strpbrk(search->keys.id, "\r\n")) /* It goes into a header. */
        return cv_fail(err, CV_ERR_CONFIG, "the access key's id has a line break in it");
    return options->role.size > 0 ? assume_role(search, err) : CV_OK;
}

const struct keys *credentials_get(struct credentials *self, cv_error *err) {
    int64_t now = cv_now_ms();
    if (now < self->renew_at)
        return &self->keys;
    struct search search = {.task = self->task, .options = self->options, .arena = cv_arena_new()};
    if (find(&search, err) != CV_OK) {
        cv_arena_free(search.arena);
        if (now >= self->keys.expires)
            return NULL;
        cv_log(self->task, CV_LOG_WARN, "The AWS credentials will soon expire: %s", err->message);
        self->renew_at = now + RENEW_AGAIN_MS;
        return &self->keys;
    }
    cv_arena_free(self->arena);
    self->arena = search.arena;
    self->keys = search.keys;
    self->renew_at =
        self->keys.expires ? self->keys.expires - RENEW_EARLY_MS : now + RENEW_EARLY_MS;
    if (self->renew_at < now + RENEW_AGAIN_MS)
        self->renew_at = now + RENEW_AGAIN_MS;
    return &self->keys;
}
