/* runner.c - a runner's main thread: it obeys the supervisor, and runs no unit itself. */
#include "worker/runner/runner.h"

#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include "worker/base/log.h"
#include "worker/base/secrets.h"
#include "worker/base/waker.h"
#include "worker/runner/connector.h"
#include "worker/runner/jobs.h"
#include "worker/task/sink_task.h"
#include "worker/task/source_task.h"
#include "worker/task/tap.h"
#include "worker/unit/crash.h"
#include <limits.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/* A runner is killed and never exits, so LeakSanitizer has to be asked. */
#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/lsan_interface.h>
#define REPORT_LEAKS() __lsan_do_recoverable_leak_check()
#else
#define REPORT_LEAKS() ((void)0)
#endif

#define PROGRESS_DELAY_MS 100
/* After this long without progress, memory that a burst of work left behind is given back. */
#define TRIM_DELAY_MS 2000

struct thread {
    struct thread *next;
    struct unit *unit;
    pthread_t id;
    atomic_bool is_sink, done;
    int64_t interrupt_at;
    cv_status status;
    cv_error err;
};

struct runner {
    struct link link;
    struct thread *threads;
    int64_t progress_at, trim_at, lease_until;
    timer_t dead_mans_switch;
    bool has_switch;
};

static void run_unit(void *argument) {
    struct thread *thread = argument;
    struct unit *unit = thread->unit;
    log_set_context(unit->connector, unit->number);
    /* A plugin may return a failure and forget to describe it. */
    cv_fail(&thread->err, CV_ERR_FATAL, "the plugin failed without giving a reason");
    thread->status = unit_configure(unit, &thread->err);
    if (thread->status != CV_OK)
        return;
    if (unit->number == CV_NONE) {
        thread->status = connector_run(unit, &thread->err);
    } else if (unit_wait_while_paused(unit)) {
        thread->is_sink = unit_is_sink(unit);
        thread->status = (thread->is_sink ? sink_task_run : source_task_run)(unit, &thread->err);
    }
    unit_wind_down(unit);
    if (thread->status == CV_OK && unit->finished) { /* If it ended, it would be started again. */
        unit_report_progress(unit);
        unit_report_state(unit, "FINISHED", NULL);
        unit_sleep(unit, INT64_MAX);
    }
}

static void *unit_thread(void *argument) {
    struct thread *thread = argument;
    int waker = thread->unit->link->waker;
    crash_guard(run_unit, thread);
    thread->done = true;
    waker_signal(waker);
    return NULL;
}

static void finish(struct thread *thread) {
    struct unit *unit = thread->unit;
    thread->err.status = thread->status;
    unit_tally(unit, TALLY_STOPPED_BY, thread->status == CV_ERR_DATA);
    unit_set_partitions(unit, 0);
    unit_report_progress(unit);
    json_t *members =
        json_pack("{ss?so*}", "version", unit->config ? unit->config->plugin->version : NULL,
                  "error", thread->status == CV_OK ? NULL : error_to_json(&thread->err));
    link_send(unit->link, unit_message(unit, "ended", members));
    unit_free(unit);
    free(thread);
}

static void start_unit(struct runner *runner, json_t *order) {
    struct thread *thread = cv_alloc(1, sizeof *thread);
    thread->unit = unit_new(&runner->link, order);
    thread->interrupt_at = INT64_MAX;
    link_send(&runner->link,
              unit_message(thread->unit, "process", json_pack("{si}", "pid", getpid())));
    tap_update(thread->unit, order);
    if (thread->unit->waker >= 0 && pthread_create(&thread->id, NULL, unit_thread, thread) == 0) {
        thread->next = runner->threads;
        runner->threads = thread;
        return;
    }
    cv_fail(&thread->err, CV_ERR_RETRY, "could not start a thread");
    thread->status = cv_hint(&thread->err, "Lower tasks.max, or raise ulimit -u and -n.");
    finish(thread);
}

static void steer(struct thread *thread, const json_t *order) {
    struct unit *unit = thread->unit;
    if (member_is(order, "type", "stop")) {
        /* A sink that is left to finish its writes can commit them, and so repeats nothing. */
        thread->interrupt_at =
            clock_after(thread->is_sink ? unit->worker->task_shutdown_timeout_ms / 2 : 0);
        unit->stopping = true;
    } else if (member_is(order, "type", "forget_topics")) {
        unit->topics_round++;
    } else if (member_is(order, "type", "taps")) {
        tap_update(unit, order);
    } else {
        unit->paused = member_is(order, "type", "pause");
    }
    waker_signal(unit->waker);
}

static void learn_site(struct site *site, json_t *message) {
    secrets_import(json_object_get(message, "secrets"));
    cv_config *all = config_from_json(json_object_get(message, "worker"));
    cv_error err;
    site->worker = worker_config_new(member_text(message, "file"), all,
                                     member_flag(message, "distributed"), &err);
    cv_config_free(all);
    if (!site->worker) {
        log_failure(UNIT_LOGGER, CV_LOG_ERROR, &err);
        _Exit(1);
    }
    site->once = member_flag(message, "once");
    site->catalog = json_incref(json_object_get(message, "catalog"));
    site->connector_files = json_incref(json_object_get(message, "connector_files"));
}

/* Others may be given our work once the lease has run out. The kernel ends a runner that has not
 * stopped by then in the usual time, even if this thread is stuck behind a frozen supervisor. */
static void renew_lease(struct runner *runner, int64_t until) {
    runner->lease_until = until;
    struct sigevent kill = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    if (!runner->has_switch && timer_create(CLOCK_MONOTONIC, &kill, &runner->dead_mans_switch) != 0)
        abort();
    runner->has_switch = true;
    int64_t end = MAX(until, clock_ms()) / 1000 +
                  runner->link.site.worker->task_shutdown_timeout_ms / 1000 + 2;
    timer_settime(runner->dead_mans_switch, TIMER_ABSTIME,
                  &(struct itimerspec){.it_value.tv_sec = end}, NULL);
}

static void obey(struct runner *runner, json_t *message) {
    if (member_is(message, "type", "answer")) {
        link_take_answer(&runner->link, message);
    } else if (member_is(message, "type", "levels")) {
        log_adopt_levels(json_object_get(message, "levels"));
    } else if (member_is(message, "type", "lease")) {
        renew_lease(runner, member_integer(message, "until"));
    } else if (member_is(message, "type", "site")) {
        learn_site(&runner->link.site, message);
    } else if (member_is(message, "type", "job")) {
        jobs_answer(&runner->link, member_text(message, "job"),
                    json_object_get(message, "request"));
    } else if (member_is(message, "type", "start")) {
        start_unit(runner, message);
    } else {
        for (struct thread *thread = runner->threads; thread; thread = thread->next)
            if (member_integer(thread->unit->order, "epoch") == member_integer(message, "epoch"))
                steer(thread, message);
    }
}

/* Does what is due, and returns when something next is. */
static int64_t tend(struct runner *runner) {
    int64_t now = clock_ms(), next = now < runner->lease_until ? runner->lease_until : INT64_MAX;
    bool progress_due = now >= runner->progress_at;
    for (struct thread **at = &runner->threads, *thread; (thread = *at);) {
        if (thread->done) {
            pthread_join(thread->id, NULL);
            REPORT_LEAKS();
            *at = thread->next;
            finish(thread);
            continue;
        }
        if (now >= runner->lease_until && !thread->unit->stopping) {
            thread->unit->stopping = true;
            thread->interrupt_at = now;
        }
        if (now >= thread->interrupt_at) {
            thread->interrupt_at = INT64_MAX;
            unit_interrupt(thread->unit);
        }
        if (progress_due)
            unit_report_progress(thread->unit);
        next = MIN(next, thread->interrupt_at);
        at = &thread->next;
    }
    if (progress_due) {
        runner->progress_at = INT64_MAX;
        runner->trim_at = now + TRIM_DELAY_MS;
    } else if (now >= runner->trim_at) {
        runner->trim_at = INT64_MAX;
        malloc_trim(0);
    }
    return MIN(next, MIN(runner->progress_at, runner->trim_at));
}

static void serve(void *argument) {
    struct runner *runner = argument;
    struct link *link = &runner->link;
    while (!channel_has_ended(link->channel)) {
        struct pollfd watched[] = {{.fd = link->waker, .events = POLLIN},
                                   {.fd = channel_fd(link->channel), .events = POLLIN}};
        poll(watched, CV_COUNT(watched), clock_left(tend(runner), INT_MAX));
        if (watched[0].revents) {
            waker_clear(link->waker);
            runner->progress_at = MIN(runner->progress_at, clock_after(PROGRESS_DELAY_MS));
        }
        for (json_t *message; watched[1].revents && (message = channel_receive(link->channel));) {
            obey(runner, message);
            json_decref(message);
        }
    }
}

void runner_main(int channel_fd) {
    /* Fetch and request buffers are large. By default malloc would map and unmap each of them. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    crash_report_to(channel_fd);
    static struct runner runner = {
        .progress_at = INT64_MAX, .trim_at = INT64_MAX, .lease_until = INT64_MAX};
    link_init(&runner.link, channel_fd);
    crash_guard(serve, &runner);
}
