/* placeholders.c - ${provider:path:key} in configurations. */
#include "worker/config/placeholders.h"
#include "plugins/sdk/host.h"
#include "worker/base/log.h"
#include "worker/base/secrets.h"
#include "worker/base/warnings.h"
#include "worker/catalog/catalog.h"
#include "worker/config/guard.h"
#include "worker/config/lists.h"
#include "worker/config/logging.h"

#include <stdlib.h>

enum {
    MAX_PROVIDED_BYTES = 16 << 20, /* In one configuration. */
    MIN_EMBEDDED_SECRET = 4,       /* A shorter text turns up in other values by chance. */
};

struct resolver {
    const json_t *catalog;
    const cv_config *worker;
    const struct site *guarded; /* NULL when the configuration is the operator's. */
    cv_config *files_read;      /* May be NULL. */
    cv_arena *arena;
    cv_list names;
    cv_task **providers; /* One for each name, started on first use. */
    size_t provided_bytes;
};

struct placeholder {
    cv_str whole, provider, path, key;
};

/* Finds the first ${provider:key} or ${provider:path:key}. Only the key may hold colons. */
static bool find_placeholder(const char *text, struct placeholder *found) {
    for (const char *start, *end; (start = strstr(text, "${")) && (end = strchr(start, '}'));) {
        cv_str rest = cv_str_of(start + 2, end - start - 2);
        cv_str_split(&rest, ':', &found->provider);
        if (rest.data) {
            cv_str_split(&rest, ':', &found->path);
            found->key = rest.data ? rest : found->path;
            if (!rest.data)
                found->path = cv_cstr("");
            found->whole = cv_str_of(start, end + 1 - start);
            return true;
        }
        text = end;
    }
    return false;
}

static cv_status check_path(cv_task *task, const char *path, cv_error *err) {
    struct resolver *self = task->place.context;
    if (self->files_read) {
        size_t number = cv_config_count(self->files_read);
        cv_config_set(self->files_read,
                      cv_str_format(self->arena, PROVIDED_FILES_PREFIX "%zu", number).data, path);
    }
    if (!self->guarded)
        return CV_OK;
    bool own_limits = cv_str_trim(cv_cstr(cv_config_get(task->config, "allowed.paths"))).size > 0;
    return guard_check_provided(self->guarded, path, own_limits, err);
}

static const struct cvh_services services = {.log = log_for_plugin, .check_path = check_path};

static void resolver_open(struct resolver *self) {
    self->arena = cv_arena_new();
    self->names = list_parse(cv_config_get(self->worker, "config.providers"), self->arena);
    self->providers = cv_arena_zero(self->arena, self->names.count, sizeof(cv_task *));
}

static void resolver_close(struct resolver *self) {
    for (size_t i = 0; i < self->names.count; i++)
        cvh_task_free(self->providers[i]);
    cv_arena_free(self->arena);
}

/* Leaves the provider NULL if it has no class, which Java accepts too. */
static cv_status start_provider(struct resolver *self, size_t index, cv_error *err) {
    const char *name = self->names.items[index].data;
    const char *setting = cv_str_format(self->arena, "config.providers.%s.class", name).data;
    cv_str class = cv_str_trim(cv_cstr(cv_config_get(self->worker, setting)));
    if (self->providers[index] || !class.data)
        return CV_OK;
    const cv_plugin *plugin = catalog_load(self->catalog, KIND(CV_KIND_provider),
                                           cv_str_copy(self->arena, class).data, NULL, err);
    if (!plugin)
        return cv_wrap(err, "%s", setting);

    struct cvh_place place = {
        .services = &services,
        .context = self,
        .prefix = cv_str_format(self->arena, "config.providers.%s.param.", name).data,
        .number = CV_NONE,
    };
    cv_config *config = cv_config_subset(self->worker, place.prefix);
    cv_task *task = cvh_task_new(plugin, config, &place);
    cv_config_free(config);
    if (cvh_task_start(task, err) != CV_OK) {
        cvh_task_free(task);
        return cv_wrap(err, "config provider %s", name);
    }
    self->providers[index] = task;
    return CV_OK;
}

static cv_status accept_value(struct resolver *self, const char *placeholder, cv_str value,
                              cv_error *err) {
    if (!cv_str_is_utf8(value) || memchr(value.data, 0, value.size))
        return cv_fail(err, CV_ERR_CONFIG, "its value is not UTF-8 text");
    self->provided_bytes += value.size;
    if (self->provided_bytes > MAX_PROVIDED_BYTES)
        return cv_fail(err, CV_ERR_CONFIG, "the provided values add up to more than %d MiB",
                       MAX_PROVIDED_BYTES >> 20);
    secrets_add(cv_str_copy(self->arena, value).data, placeholder);
    return CV_OK;
}

/* What stands for a placeholder in `setting`: its value, or else its own text, as in Java. */
static cv_status provide(struct resolver *self, const char *setting, const struct placeholder *at,
                         cv_str *value, cv_error *err) {
    const char *text = cv_str_copy(self->arena, at->whole).data;
    size_t index = list_index(self->names, at->provider);
    if (index < self->names.count && start_provider(self, index, err) != CV_OK)
        return err->status;
    cv_task *task = index < self->names.count ? self->providers[index] : NULL;

    *value = cv_cstr(NULL);
    if (task) {
        const cv_provider *provider = (const cv_provider *)task->plugin;
        const char *path = cv_str_copy(self->arena, at->path).data;
        const char *key = cv_str_copy(self->arena, at->key).data;
        if ((provider->get &&
             provider->get(task->state, task, path, key, self->arena, value, err) != CV_OK) ||
            (value->data && accept_value(self, text, *value, err) != CV_OK))
            return cv_wrap(err, "could not resolve %.300s in %s", text, setting);
    }
    if (value->data)
        return CV_OK;
    *value = at->whole;
    warn_about(CONFIG_LOGGER, NULL, setting, "%s in %s does not resolve, and is used as text: %s",
               text, setting,
               task ? "its provider has no such key"
                    : "the worker's config.providers has no provider of that name with a class");
    return CV_OK;
}

static cv_config *resolve(struct resolver *self, const cv_config *raw, struct faults *faults) {
    cv_config *resolved = cv_config_copy(raw);
    cv_buffer out = {0};
    for (size_t i = 0; i < cv_config_count(raw); i++) {
        const char *key = cv_config_key_at(raw, i), *text = cv_config_value_at(raw, i);
        cv_error err;
        cv_status status = CV_OK;
        out.size = 0;
        for (struct placeholder at; status == CV_OK && find_placeholder(text, &at);) {
            cv_str value = {0};
            status = provide(self, key, &at, &value, &err);
            cv_buffer_add(&out, cv_str_of(text, at.whole.data - text));
            cv_buffer_add(&out, value);
            text = at.whole.data + at.whole.size;
        }
        cv_buffer_add_cstr(&out, text);
        if (status == CV_OK)
            cv_config_set(resolved, key, cv_buffer_cstr(&out));
        else
            faults_add(faults, key, &err);
    }
    cv_buffer_free(&out);
    return resolved;
}

static cv_status settle(struct faults *faults, cv_config **resolved, cv_error *err) {
    if (faults_close(faults, err) == CV_OK)
        return CV_OK;
    cv_config_free(*resolved);
    *resolved = NULL;
    return err->status;
}

cv_status placeholders_resolve_worker(const json_t *catalog, const cv_config *raw,
                                      cv_config **resolved, cv_error *err) {
    struct resolver resolver = {.catalog = catalog, .worker = raw, .files_read = cv_config_new()};
    struct faults faults = {0};
    resolver_open(&resolver);
    /* All are started, so that a mistake shows now and not when a connector first needs one. */
    for (size_t i = 0; i < resolver.names.count; i++)
        if (start_provider(&resolver, i, err) != CV_OK)
            faults_add(&faults, "config.providers", err);
    *resolved = resolve(&resolver, raw, &faults);
    cv_config_merge(*resolved, resolver.files_read);
    resolver_close(&resolver);
    cv_config_free(resolver.files_read);
    return settle(&faults, resolved, err);
}

cv_config *placeholders_resolve_each(const struct site *site, const cv_config *raw, bool trusted,
                                     struct faults *faults) {
    struct resolver resolver = {
        .catalog = site->catalog, .worker = site->worker->all, .guarded = trusted ? NULL : site};
    resolver_open(&resolver);
    cv_config *resolved = resolve(&resolver, raw, faults);
    resolver_close(&resolver);
    return resolved;
}

cv_status placeholders_resolve(const struct site *site, const cv_config *raw, bool trusted,
                               cv_config **resolved, cv_error *err) {
    struct faults faults = {0};
    *resolved = placeholders_resolve_each(site, raw, trusted, &faults);
    return settle(&faults, resolved, err);
}

bool placeholders_occur(const char *text) {
    return text && find_placeholder(text, &(struct placeholder){0});
}

/* Narrows both texts to the stretch from the first placeholder to the last. */
static void cut_literal_ends(cv_str *raw, cv_str *resolved) {
    struct placeholder at;
    size_t head = raw->size, tail = 0;
    for (const char *text = raw->data; find_placeholder(text, &at);) {
        if (text == raw->data)
            head = at.whole.data - text;
        text = at.whole.data + at.whole.size;
        tail = raw->data + raw->size - text;
    }
    *raw = cv_str_of(raw->data + head, raw->size - head - tail);
    *resolved = cv_str_of(resolved->data + head, resolved->size - head - tail);
}

/* Replaces `secret` wherever a connector has copied it, but not in what the user wrote. */
static void hide_copies(const cv_config *raw, cv_str secret, cv_str placeholder, cv_config *task) {
    cv_buffer out = {0};
    for (size_t i = 0; i < cv_config_count(task); i++) {
        const char *key = cv_config_key_at(task, i), *text = cv_config_value_at(task, i);
        const char *end = text + strlen(text), *written = cv_config_get(raw, key);
        if (strcmp(key, "task.class") == 0 || (written && strcmp(written, text) == 0))
            continue;
        out.size = 0;
        for (const char *found; (found = memmem(text, end - text, secret.data, secret.size));) {
            cv_buffer_add(&out, cv_str_of(text, found - text));
            cv_buffer_add(&out, placeholder);
            text = found + secret.size;
        }
        cv_buffer_add_cstr(&out, text);
        cv_config_set(task, key, cv_buffer_cstr(&out));
    }
    cv_buffer_free(&out);
}

void placeholders_restore(const cv_config *raw, const cv_config *resolved, cv_config *task) {
    for (size_t i = 0; i < cv_config_count(raw); i++) {
        const char *key = cv_config_key_at(raw, i), *planned = cv_config_get(task, key);
        cv_str value = cv_cstr(cv_config_get(resolved, key));
        if (planned && !cv_str_is(value, cv_config_value_at(raw, i)) &&
            cv_str_equal(cv_str_trim(cv_cstr(planned)), cv_str_trim(value)))
            cv_config_set(task, key, cv_config_value_at(raw, i));
    }
    for (size_t i = 0; i < cv_config_count(raw); i++) {
        const char *written = cv_config_value_at(raw, i);
        cv_str placeholder = cv_str_of(written, strlen(written));
        cv_str secret = cv_cstr(cv_config_get(resolved, cv_config_key_at(raw, i)));
        if (!secret.data || cv_str_equal(placeholder, secret))
            continue;
        cut_literal_ends(&placeholder, &secret);
        if (secret.size >= MIN_EMBEDDED_SECRET)
            hide_copies(raw, secret, placeholder, task);
        if (cv_str_trim(secret).size >= MIN_EMBEDDED_SECRET &&
            cv_str_trim(secret).size < secret.size)
            hide_copies(raw, cv_str_trim(secret), placeholder, task);
    }
}
