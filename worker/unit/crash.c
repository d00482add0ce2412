/* crash.c - the handler of fatal signals. The heap may be ruined, so nothing here allocates:
 * libbacktrace maps its own memory. */
#include "worker/unit/crash.h"

#include "worker/launcher/channel.h"
#include <backtrace.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define MOST_FRAMES 32
#define SIGNAL_STACK_SIZE (1 << 20)
#define REPORT_SECONDS 10

struct report {
    char text[8192];
    size_t size;
    int frames;
};

static int supervisor_fd;

static const char *last_name(const char *path) {
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? slash + 1 : path ? path : "?";
}

static int add_frame(void *data, uintptr_t pc, const char *file, int line, const char *function) {
    struct report *report = data;
    Dl_info found = {0};
    if (!dladdr((void *)pc, &found)) /* NOLINT(performance-no-int-to-ptr) */
        return 0;
    function = function ? function : found.dli_sname ? found.dli_sname : "?";
    char *at = report->text + report->size;
    size_t room = sizeof report->text - report->size;
    int size =
        file ? snprintf(at, room, "\n\tat %s (%s:%d in %s)", function, last_name(file), line,
                        last_name(found.dli_fname))
             : snprintf(at, room, "\n\tat %s (%s+0x%zx)", function, last_name(found.dli_fname),
                        (size_t)(pc - (uintptr_t)found.dli_fbase));
    report->size += MIN((size_t)size, room - 1);
    return ++report->frames >= MOST_FRAMES;
}

static void ignore_error(void *data, const char *message, int number) {}

static void on_fault(int number) {
    static atomic_flag reporting = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&reporting))
        pause(); /* Another thread is ending the process. */
    alarm(REPORT_SECONDS);
    struct report report = {.size = 0};
    struct backtrace_state *state = backtrace_create_state(NULL, true, ignore_error, NULL);
    if (state) /* The two innermost frames are this handler and the kernel's return from it. */
        backtrace_full(state, 2, add_frame, ignore_error, &report);
    channel_report_crash(supervisor_fd, cv_str_of(report.text, report.size));
    signal(number, SIG_DFL);
    raise(number);
}

void crash_report_to(int channel_fd) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
    supervisor_fd = channel_fd;
    struct sigaction action = {.sa_handler = on_fault, .sa_flags = SA_ONSTACK};
    for (size_t i = 0; i < CV_COUNT(faults); i++)
        sigaction(faults[i], &action, NULL);
}

void crash_guard(void (*run)(void *), void *argument) {
    stack_t ours = {.ss_size = SIGNAL_STACK_SIZE}, before;
    ours.ss_sp = mmap(NULL, ours.ss_size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    sigaltstack(&ours, &before);
    run(argument);
    sigaltstack(&before, NULL);
    munmap(ours.ss_sp, ours.ss_size);
}
