/* launcher.c - forks a runner for each socket that the supervisor passes. */
#include "worker/launcher/launcher.h"

#include "worker/base/log.h"
#include "worker/kafka/client.h"
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define LOGGER "culvert.launcher"

struct launcher {
    pid_t pid;
    int fd;
};

/* What the launcher watches: the supervisor, its children's ends, and then each runner's socket. */
enum { WATCH_SUPERVISOR, WATCH_CHILDREN, FIRST_RUNNER };

struct nursery {
    struct pollfd *watched;
    pid_t *pids; /* In step with `watched`. */
    size_t count;
    void (*run)(int channel_fd);
};

union descriptor_message {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

static void watch(struct nursery *nursery, int fd, short events, pid_t pid) {
    nursery->watched = cv_realloc(nursery->watched, nursery->count + 1, sizeof *nursery->watched);
    nursery->pids = cv_realloc(nursery->pids, nursery->count + 1, sizeof *nursery->pids);
    nursery->watched[nursery->count] = (struct pollfd){.fd = fd, .events = events};
    nursery->pids[nursery->count++] = pid;
}

static void die_with(pid_t parent, const char *name) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(1);
    prctl(PR_SET_NAME, name);
}

static void mask_children(int how, sigset_t *set) {
    sigemptyset(set);
    sigaddset(set, SIGCHLD);
    sigprocmask(how, set, NULL);
}

/* A killed runner's descriptor is kept inverted, so that poll() passes over it. */
static int descriptor(const struct pollfd *watched) {
    return watched->fd < 0 ? ~watched->fd : watched->fd;
}

static void fork_runner(struct nursery *nursery, int fd) {
    pid_t launcher = getpid(), pid = fork();
    if (pid > 0) {
        watch(nursery, fd, POLLRDHUP, pid);
    } else if (pid < 0) {
        log_at(LOGGER, CV_LOG_ERROR, "Could not start a runner: %s", strerror(errno));
        close(fd);
    } else {
        die_with(launcher, "culvert-runner");
        for (size_t i = 0; i < nursery->count; i++)
            close(descriptor(&nursery->watched[i]));
        sigset_t set;
        mask_children(SIG_UNBLOCK, &set);
        srand((unsigned)getpid() ^ (unsigned)time(NULL));
        nursery->run(fd);
        _exit(0);
    }
}

/* False once the supervisor has closed its end. */
static bool serve_request(struct nursery *nursery) {
    char byte;
    union descriptor_message control;
    struct msghdr request = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (recvmsg(nursery->watched[WATCH_SUPERVISOR].fd, &request, MSG_CMSG_CLOEXEC) <= 0)
        return false;
    if (CMSG_FIRSTHDR(&request)) {
        int fd;
        memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
        fork_runner(nursery, fd);
    }
    return true;
}

static void reap(struct nursery *nursery) {
    struct signalfd_siginfo signal;
    if (read(nursery->watched[WATCH_CHILDREN].fd, &signal, sizeof signal) < 0)
        return;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        size_t i = FIRST_RUNNER;
        while (i < nursery->count && nursery->pids[i] != pid)
            i++;
        if (i == nursery->count)
            continue;
        channel_report_end(descriptor(&nursery->watched[i]), status);
        close(descriptor(&nursery->watched[i]));
        nursery->watched[i] = nursery->watched[--nursery->count];
        nursery->pids[i] = nursery->pids[nursery->count];
    }
}

static _Noreturn void launcher_main(int fd, void (*run)(int channel_fd)) {
    /* Ctrl-C reaches the whole process group, but the supervisor decides how things stop. */
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    sigset_t children;
    mask_children(SIG_BLOCK, &children);
    struct nursery nursery = {.run = run};
    watch(&nursery, fd, POLLIN, 0);
    watch(&nursery, signalfd(-1, &children, SFD_CLOEXEC), POLLIN, 0);

    for (bool serving = true; serving;) {
        if (poll(nursery.watched, nursery.count, -1) < 0)
            continue;
        for (size_t i = FIRST_RUNNER; i < nursery.count; i++) {
            if (nursery.watched[i].revents) {
                kill(nursery.pids[i], SIGKILL);
                nursery.watched[i].fd = ~nursery.watched[i].fd;
            }
        }
        if (nursery.watched[WATCH_CHILDREN].revents)
            reap(&nursery);
        if (nursery.watched[WATCH_SUPERVISOR].revents)
            serving = serve_request(&nursery);
    }
    for (size_t i = FIRST_RUNNER; i < nursery.count; i++)
        kill(nursery.pids[i], SIGKILL);
    while (wait(NULL) > 0)
        ;
    _exit(0);
}

static cv_status fail_to_start(const char *what, cv_error *err) {
    cv_fail(err, CV_ERR_RETRY, "could not start %s: %s", what, strerror(errno));
    return cv_hint(err, "Check the limits on processes and open files (ulimit -u and -n).");
}

struct launcher *launcher_start(void (*run)(int channel_fd), cv_error *err) {
    int ends[2];
    pid_t supervisor = getpid(), pid;
    if (client_warm_up(err) != CV_OK)
        return NULL;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0 || (pid = fork()) < 0) {
        fail_to_start("the launcher", err);
        return NULL;
    }
    if (pid == 0) {
        die_with(supervisor, "culvert-launch");
        close(ends[0]);
        launcher_main(ends[1], run);
    }
    close(ends[1]);
    struct launcher *launcher = cv_alloc(1, sizeof *launcher);
    *launcher = (struct launcher){.pid = pid, .fd = ends[0]};
    return launcher;
}

void launcher_stop(struct launcher *launcher) {
    shutdown(launcher->fd, SHUT_RDWR);
    TEMP_FAILURE_RETRY(waitpid(launcher->pid, NULL, 0));
}

void launcher_free(struct launcher *launcher) {
    if (launcher)
        close(launcher->fd);
    free(launcher);
}

int launcher_fd(const struct launcher *launcher) { return launcher->fd; }

struct channel *launcher_spawn(struct launcher *launcher, cv_error *err) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
        fail_to_start("a runner", err);
        return NULL;
    }
    union descriptor_message control = {.bytes = {0}};
    control.header.cmsg_len = CMSG_LEN(sizeof(int));
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&control.header), &ends[1], sizeof(int));
    struct msghdr request = {.msg_iov = &(struct iovec){(char[]){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    struct channel *channel = NULL;
    if (TEMP_FAILURE_RETRY(sendmsg(launcher->fd, &request, MSG_NOSIGNAL)) >= 0) {
        channel = channel_new(ends[0]);
    } else {
        fail_to_start("a runner", err);
        close(ends[0]);
    }
    close(ends[1]);
    return channel;
}
