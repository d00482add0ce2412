/* roster.c - sets of plugin names, and whether one covers a connector's configuration. */
#include "worker/cluster/roster.h"

#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include "worker/base/crew.h"
#include "worker/base/log.h"
#include "worker/catalog/catalog.h"
#include "worker/cluster/cluster.h"
#include <stdlib.h>

/* A Java worker joins before its REST API is ready. */
#define ASK_FOR_MS 60000
#define ASK_AGAIN_MS 500
#define ASK_TIMEOUT_MS 10000

struct roster {
    struct peers *peers;
    void (*learnt)(void *);
    void *context;
    cv_buffer own_classes;
    json_t *own_names;
    struct crew *askers;

    pthread_mutex_t lock;
    /* By id: {"url", "names"}. Until it has answered there are no names; if it would not, "lacks"
     * has the connectors that failed on it. */
    json_t *members;
};

/* Adds a class's name, and the short forms that a configuration may use for it. */
static void add_name(json_t *names, cv_str name) {
    static const char *const suffixes[] = {"", "Connector", "Converter", "Transformation",
                                           "Predicate"};
    json_object_setn_new(names, name.data, name.size, json_null());
    const char *dot = memrchr(name.data, '.', name.size);
    cv_str simple = dot ? cv_str_of(dot + 1, (size_t)(name.data + name.size - dot - 1)) : name;
    for (size_t i = 0; i < CV_COUNT(suffixes); i++)
        if (cv_str_ends_with(simple, suffixes[i]))
            json_object_setn_new(names, simple.data, simple.size - strlen(suffixes[i]),
                                 json_null());
}

static json_t *names_of_lines(cv_str lines) {
    json_t *names = json_object();
    for (cv_str line; cv_str_split(&lines, '\n', &line);)
        add_name(names, line);
    return names;
}

static bool names_a_class(const char *key) {
    cv_str text = cv_cstr(key);
    return cv_str_is(text, "connector.class") || cv_str_is(text, "key.converter") ||
           cv_str_is(text, "value.converter") || cv_str_is(text, "header.converter");
}

static bool has_class(const json_t *names, const json_t *value) {
    cv_str name = cv_str_trim(cv_cstr(json_string_value(value)));
    return name.size == 0 || cv_str_starts_with(name, "${") ||
           json_object_getn(names, name.data, name.size);
}

static bool has_aliased(const json_t *names, const json_t *config, const char *kind) {
    bool has = true;
    for (cv_str rest = cv_cstr(member_text(config, kind)), alias;
         has && cv_str_split(&rest, ',', &alias);) {
        alias = cv_str_trim(alias);
        char *key = cv_format("%s.%.*s.type", kind, CV_STR_ARG(alias));
        has = has_class(names, json_object_get(config, key));
        free(key);
    }
    return has;
}

static bool covers(const json_t *names, const json_t *config) {
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)config, key, value) {
        if (names_a_class(key) && !has_class(names, value))
            return false;
    }
    return has_aliased(names, config, "transforms") && has_aliased(names, config, "predicates");
}

struct roster *roster_new(const json_t *catalog, struct peers *peers, void (*learnt)(void *),
                          void *context) {
    struct roster *roster = cv_alloc(1, sizeof *roster);
    *roster = (struct roster){.peers = peers,
                              .learnt = learnt,
                              .context = context,
                              .askers = crew_new(),
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .members = json_object()};
    json_t *entry, *alias;
    size_t i, k;
    json_array_foreach(catalog, i, entry) {
        if (member_text(entry, "name"))
            cv_buffer_printf(&roster->own_classes, "%s\n", member_text(entry, "name"));
        json_array_foreach(json_object_get(entry, "aliases"), k, alias) {
            cv_buffer_printf(&roster->own_classes, "%s\n", json_string_value(alias));
        }
    }
    roster->own_names = names_of_lines(cv_buffer_str(&roster->own_classes));
    return roster;
}

void roster_free(struct roster *roster) {
    crew_free(roster->askers);
    json_decref(roster->members);
    json_decref(roster->own_names);
    cv_buffer_free(&roster->own_classes);
    free(roster);
}

cv_str roster_own_classes(const struct roster *roster) {
    return cv_buffer_str(&roster->own_classes);
}

/* NULL when it will not say. */
static json_t *ask_for_names(struct roster *roster, const char *url) {
    struct peer_request request = {.method = "GET",
                                   .url = url,
                                   .path = "connector-plugins?connectorsOnly=false",
                                   .timeout_ms = ASK_TIMEOUT_MS};
    cv_arena *arena = cv_arena_new();
    struct peer_reply reply = {0};
    cv_error err;
    for (int64_t deadline = clock_after(ASK_FOR_MS);; cv_arena_reset(arena)) {
        if (peers_send(roster->peers, &request, arena, &reply, &err) != CV_OK)
            reply = (struct peer_reply){0};
        if (reply.status == 200 || reply.status == 401 || reply.status == 403 ||
            clock_ms() >= deadline || !crew_sleep(roster->askers, ASK_AGAIN_MS))
            break;
    }
    json_t *names = reply.status == 200 && json_is_array(reply.body) ? json_object() : NULL;
    for (size_t i = 0; names && i < json_array_size(reply.body); i++)
        if (member_text(json_array_get(reply.body, i), "class"))
            add_name(names, cv_cstr(member_text(json_array_get(reply.body, i), "class")));
    cv_arena_free(arena);
    return names;
}

static void ask(void *context, json_t *member) {
    struct roster *roster = context;
    json_t *names = ask_for_names(roster, member_text(member, "url"));
    if (!names)
        log_at(
            CLUSTER_LOGGER, CV_LOG_INFO,
            "The worker at %s does not list its plugins, so work moves away from it only after failing there",
            member_text(member, "url"));
    pthread_mutex_lock(&roster->lock);
    json_object_set_new(json_object_get(roster->members, member_text(member, "id")),
                        names ? "names" : "lacks", names ? names : json_object());
    pthread_mutex_unlock(&roster->lock);
    roster->learnt(roster->context);
}

void roster_set_members(struct roster *roster, const json_t *members) {
    json_t *next = json_object(), *member;
    const char *id;
    pthread_mutex_lock(&roster->lock);
    json_object_foreach((json_t *)members, id, member) {
        json_t *known = json_incref(json_object_get(roster->members, id));
        const char *url = member_text(member, "url"), *classes = member_text(member, "classes");
        if (!known && !classes)
            crew_start(roster->askers, ask, roster, json_pack("{ssss}", "id", id, "url", url));
        if (!known)
            known = json_pack("{ssso*}", "url", url, "names",
                              classes ? names_of_lines(cv_cstr(classes)) : NULL);
        json_object_set_new(next, id, known);
    }
    json_decref(roster->members);
    roster->members = next;
    pthread_mutex_unlock(&roster->lock);
}

enum fit roster_fit(struct roster *roster, const char *id, const char *connector,
                    const json_t *config) {
    pthread_mutex_lock(&roster->lock);
    const json_t *member = json_object_get(roster->members, id);
    const json_t *names = json_object_get(member, "names"),
                 *lacks = json_object_get(member, "lacks");
    enum fit fit = !names && !lacks ? FIT_UNKNOWN
                   : (names ? covers(names, config) : !json_object_get(lacks, connector)) ? FIT_YES
                                                                                          : FIT_NO;
    pthread_mutex_unlock(&roster->lock);
    return fit;
}

char *roster_find_able(struct roster *roster, const json_t *config) {
    if (covers(roster->own_names, config))
        return NULL;
    const char *id, *url = NULL;
    json_t *member;
    pthread_mutex_lock(&roster->lock);
    json_object_foreach(roster->members, id, member) {
        const json_t *names = json_object_get(member, "names");
        if (names ? covers(names, config) : !url) /* One that has not said is worth a try. */
            url = member_text(member, "url");
    }
    char *found = cv_strdup(cv_cstr(url));
    pthread_mutex_unlock(&roster->lock);
    return found;
}

static bool failed_for_a_class(struct status_store *statuses, const char *url,
                               const char *connector, json_t *tasks) {
    static const char *const signs[] = {CATALOG_NO_CLASS, "not a recognizable type",
                                        "could not be found", "ClassNotFoundException"};
    bool failed = false;
    const char *task;
    json_t *unused;
    json_object_foreach(tasks, task, unused) {
        json_t *status = status_store_get(statuses, connector, (int)strtol(task, NULL, 10));
        const char *trace =
            member_is(status, "state", "FAILED") ? member_text(status, "trace") : NULL;
        for (size_t i = 0; trace && i < CV_COUNT(signs); i++)
            failed |= strstr(trace, signs[i]) && strstr(url, member_text(status, "worker_id"));
        json_decref(status);
    }
    return failed;
}

void roster_watch_failures(struct roster *roster, struct status_store *statuses,
                           const json_t *owners) {
    bool learnt = false;
    const char *id, *connector;
    json_t *member, *tasks;
    pthread_mutex_lock(&roster->lock);
    json_object_foreach(roster->members, id, member) {
        json_t *lacks = json_object_get(member, "lacks");
        const char *url = member_text(member, "url");
        json_object_foreach(lacks ? json_object_get(owners, url) : NULL, connector, tasks) {
            if (!json_object_get(lacks, connector) &&
                failed_for_a_class(statuses, url, connector, tasks)) {
                json_object_set_new(lacks, connector, json_null());
                learnt = true;
            }
        }
    }
    pthread_mutex_unlock(&roster->lock);
    if (learnt)
        roster->learnt(roster->context);
}
