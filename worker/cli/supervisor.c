/* supervisor.c - starts the parts of a worker in order, and stops them in reverse. */
#include "worker/cli/supervisor.h"

#include "worker/base/config_json.h"
#include "worker/base/log.h"
#include "worker/base/waker.h"
#include "worker/catalog/catalog.h"
#include "worker/herder/lifecycle.h"
#include "worker/herder/once.h"
#include "worker/kafka/client.h"
#include "worker/launcher/startup.h"
#include "worker/rest/rest.h"
#include "worker/runner/runner.h"
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define LOGGER "culvert.worker"
#define STATUS_FLUSH_MS 2000

struct connector_file {
    const char *path;
    json_t *config;
    enum target_state initial;
};

struct supervisor {
    bool distributed;
    struct connector_file *files;
    size_t file_count;
    struct launcher *launcher;
    struct site site;
    struct rest *rest;
    struct stores stores;
    struct peers *peers;
    struct cluster *cluster;
    struct offset_desk *offsets;
    json_t *cluster_id;
    struct herder *herder;
    struct once *once;
};

static _Atomic int stop_signal;
static int stop_waker;

/* Until connectors run there is nothing to commit, and the kernel ends the other processes. */
static void leave_at_once(int number) { _exit(128 + number); }

static void prepare_process(void) {
    static const char *const loggers[] = {LOGGER,          CATALOG_LOGGER,   CLIENT_LOGGER,
                                          CLUSTER_LOGGER,  "culvert.herder", "culvert.runner",
                                          "culvert.errors"};
    for (size_t i = 0; i < CV_COUNT(loggers); i++)
        log_declare(loggers[i]);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* A write past the limit on file size then fails, and is reported. */
    signal(SIGCHLD, SIG_DFL);
    signal(SIGINT, leave_at_once);
    signal(SIGTERM, leave_at_once);
    struct rlimit files; /* The JVM raises it too, so users have never had to. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

static cv_status read_connector_files(struct supervisor *self, cv_error *err) {
    for (struct connector_file *file = self->files; file < self->files + self->file_count; file++) {
        cv_config *config;
        if (connector_file_read(file->path, &config, &file->initial, err) != CV_OK)
            return err->status;
        file->config = config_to_json(config);
        cv_config_free(config);
        const char *name = member_text(file->config, "name");
        for (const struct connector_file *other = self->files; name && other < file; other++) {
            if (member_is(other->config, "name", name)) {
                cv_fail(err, CV_ERR_CONFIG, "%s: Connector %s already exists, in %s", file->path,
                        name, other->path);
                return cv_hint(err, "Give each file a name of its own.");
            }
        }
    }
    return CV_OK;
}

/* A single run has no REST API, so that it needs no port, and nobody can change its work. */
static const char *worker_id(const struct supervisor *self) {
    return self->rest ? rest_worker_id(self->rest) : "once";
}

static cv_status set_up(struct supervisor *self, const char *worker_file, cv_error *err) {
    if (!(self->launcher = launcher_start(runner_main, err)) ||
        startup_learn_site(self->launcher, worker_file, self->distributed, &self->site, err) !=
            CV_OK ||
        (!self->site.once && !(self->rest = rest_open(self->site.worker, err))))
        return err->status;
    /* A file can be found wanting at once, whereas topics have to wait for Kafka. */
    return self->distributed ? CV_OK
                             : stores_open(&self->stores, self->site.worker, worker_id(self), err);
}

static cv_status find_cluster(struct supervisor *self, cv_error *err) {
    if (stores_open(&self->stores, self->site.worker, worker_id(self), err) != CV_OK)
        return err->status;
    self->peers = peers_new(self->site.worker, rest_url(self->rest));
    struct cluster_parts parts = {&self->site, &self->stores, self->peers, rest_url(self->rest),
                                  worker_id(self)};
    self->cluster = cluster_open(&parts, err);
    return self->cluster ? CV_OK : err->status;
}

/* From here on a signal asks for a clean stop, whichever thread it reaches. */
static void on_stop_signal(int number) {
    stop_signal = number;
    (void)!write(stop_waker, &(eventfd_t){1}, sizeof(eventfd_t));
}

static void catch_stop_signals(void) {
    stop_waker = waker_new();
    signal(SIGINT, on_stop_signal);
    signal(SIGTERM, on_stop_signal);
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) /* Unless under nohup. */
        signal(SIGHUP, on_stop_signal);
}

/* All files are checked before any connector starts, and before waiting for Kafka. */
static bool check_connectors(struct supervisor *self) {
    bool valid = true;
    for (const struct connector_file *file = self->files; file < self->files + self->file_count;
         file++) {
        struct reply reply = connector_check_own(self->launcher, &self->site, file->config);
        if (reply.outcome != OUTCOME_DONE)
            log_at(LOGGER, CV_LOG_ERROR, "%s: %s", file->path, json_string_value(reply.body));
        valid &= reply.outcome == OUTCOME_DONE;
        json_decref(reply.body);
    }
    return valid;
}

static cv_status start(struct supervisor *self, cv_error *err) {
    if (!(self->cluster_id = startup_reach_kafka(self->launcher, &self->site, err)) ||
        (self->distributed && find_cluster(self, err) != CV_OK))
        return err->status;
    catch_stop_signals();
    self->offsets = offset_desk_open(self->stores.offsets);
    self->stores.offsets = NULL;
    self->herder = herder_start(&(struct herder_parts){
        .launcher = self->launcher,
        .site = &self->site,
        .stores = &self->stores,
        .offsets = self->offsets,
        .cluster = self->cluster,
        .peers = self->peers,
        .worker_id = worker_id(self),
        .cluster_id = json_string_value(self->cluster_id),
    });
    if (self->site.once) {
        self->once = once_new(self->herder);
        for (size_t i = 0; i < self->file_count; i++)
            once_add(self->once, self->files[i].config, self->files[i].initial);
        return CV_OK;
    }
    for (size_t i = 0; i < self->file_count; i++)
        herder_add_own(self->herder, self->files[i].config, self->files[i].initial);
    if (!self->distributed)
        herder_set_ready(self->herder);
    return rest_serve(self->rest, self->herder, err);
}

static int fail(int status, const cv_error *err) {
    log_failure(LOGGER, CV_LOG_ERROR, err);
    return status;
}

static int await_end(struct supervisor *self) {
    enum { SIGNAL, LAUNCHER, CLUSTER };
    struct pollfd watched[] = {
        [SIGNAL] = {.fd = stop_waker, .events = POLLIN},
        [LAUNCHER] = {.fd = launcher_fd(self->launcher), .events = POLLIN},
        [CLUSTER] = {.fd = self->cluster ? cluster_failure_fd(self->cluster) : -1,
                     .events = POLLIN},
    };
    bool complete;
    while (poll(watched, CV_COUNT(watched), self->once ? ONCE_STEP_MS : -1) <= 0)
        if (self->once && once_step(self->once, &complete))
            return complete ? EXIT_SUCCESS : EXIT_UNFINISHED;
    if (watched[SIGNAL].revents) {
        log_at(LOGGER, CV_LOG_INFO, "Stopping on SIG%s", sigabbrev_np(stop_signal));
        return 128 + stop_signal;
    }
    if (watched[CLUSTER].revents) {
        cv_error err;
        cluster_failure(self->cluster, &err);
        return fail(EXIT_BROKEN, &err);
    }
    log_at(LOGGER, CV_LOG_ERROR,
           "The launcher process has died, and its runners with it. Start the worker again.");
    return EXIT_BROKEN;
}

static int run(struct supervisor *self, const char *worker_file) {
    cv_error err;
    if (set_up(self, worker_file, &err) != CV_OK)
        return fail(EXIT_SETUP, &err);
    if (read_connector_files(self, &err) != CV_OK)
        return fail(EXIT_REFUSED, &err);
    if (!check_connectors(self))
        return EXIT_REFUSED;
    if (start(self, &err) != CV_OK)
        return fail(EXIT_SETUP, &err);
    log_at(LOGGER, CV_LOG_INFO, "Culvert " CV_VERSION " started, as worker %s", worker_id(self));
    return await_end(self);
}

/* The group is left only when every task has committed, so that its successor repeats nothing. */
static void stop_working(struct supervisor *self) {
    if (self->cluster)
        cluster_stop(self->cluster);
    herder_stop(self->herder);
    if (self->cluster) {
        status_store_flush(self->stores.statuses, STATUS_FLUSH_MS);
        cluster_leave(self->cluster);
    }
    offset_desk_interrupt(self->offsets);
}

static void shut_down(struct supervisor *self) {
    if (self->herder)
        stop_working(self);
    if (self->peers)
        peers_interrupt(self->peers);
    if (self->launcher) /* Ends the jobs that requests may be waiting for. */
        launcher_stop(self->launcher);
    rest_close(self->rest);
    if (self->herder) {
        offset_desk_close(self->offsets);
        herder_free(self->herder);
        log_at(LOGGER, CV_LOG_INFO, "Culvert stopped");
    }
    once_free(self->once);
    cluster_close(self->cluster);
    peers_free(self->peers);
    stores_close(&self->stores);
    launcher_free(self->launcher);
    json_decref(self->cluster_id);
    startup_free_site(&self->site);
    for (size_t i = 0; i < self->file_count; i++)
        json_decref(self->files[i].config);
    free(self->files);
}

int supervise(bool distributed, bool once, const char *worker_file, cv_list connector_files) {
    size_t count = connector_files.count;
    prepare_process();
    json_t *paths = json_array();
    struct supervisor self = {.distributed = distributed,
                              .files = cv_alloc(count + 1, sizeof *self.files),
                              .file_count = count,
                              .site = {.connector_files = paths, .once = once}};
    for (size_t i = 0; i < count; i++) {
        self.files[i].path = connector_files.items[i].data;
        json_array_append_new(paths, text_to_json(connector_files.items[i].data));
    }
    int status = run(&self, worker_file);
    shut_down(&self);
    return status;
}
