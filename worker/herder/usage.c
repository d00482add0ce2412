/* usage.c - the CPU time and memory of runners, read from the kernel only when someone asks. */
#include "worker/herder/local.h"

#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* With `own`, it leaves out the pages of files, which all processes share. */
static int64_t resident_bytes(pid_t pid, bool own) {
    char path[32], line[128] = "", *at = line;
    snprintf(path, sizeof path, "/proc/%d/statm", pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    enum { MAPPED, RESIDENT, OF_FILES };
    int64_t pages[OF_FILES + 1] = {0};
    if (fgets(line, sizeof line, file))
        for (size_t i = 0; i < CV_COUNT(pages); i++)
            pages[i] = strtoll(at, &at, 10);
    fclose(file);
    return (pages[RESIDENT] - (own ? pages[OF_FILES] : 0)) * sysconf(_SC_PAGESIZE);
}

/* With the lock held. Totals only grow, although a runner that crashed can no longer be read. */
static void count_cpu(struct herder *herder, json_t *usage) {
    pid_t pid = (pid_t)member_integer(usage, "pid");
    clockid_t clock;
    struct timespec used;
    if (pid == 0 || clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return;
    int64_t ms = used.tv_sec * 1000 + used.tv_nsec / 1000000;
    int64_t more = ms - member_integer(usage, "counted_ms");
    if (more <= 0)
        return;
    herder->runners_cpu_ms += more;
    json_object_set_new(usage, "counted_ms", json_integer(ms));
    json_object_set_new(usage, "cpu_ms", json_integer(member_integer(usage, "cpu_ms") + more));
}

void usage_follow(struct herder *herder, const char *name, int64_t pid) {
    pthread_mutex_lock(&herder->lock);
    json_t *usage = json_object_get(herder->usage, name);
    count_cpu(herder, usage);
    if (pid != member_integer(usage, "pid"))
        json_object_set_new(
            herder->usage, name,
            json_pack("{sIsI}", "pid", pid, "cpu_ms", member_integer(usage, "cpu_ms")));
    pthread_mutex_unlock(&herder->lock);
}

json_t *usage_of_connector(struct herder *herder, const char *name) {
    pthread_mutex_lock(&herder->lock);
    json_t *usage = json_object_get(herder->usage, name);
    count_cpu(herder, usage);
    pid_t pid = (pid_t)member_integer(usage, "pid");
    int64_t cpu_ms = member_integer(usage, "cpu_ms");
    pthread_mutex_unlock(&herder->lock);
    return json_pack("{ssso?sIsI}", "worker_id", herder->parts.worker_id, "pid",
                     pid ? json_integer(pid) : NULL, "cpu_ms", cpu_ms, "memory_bytes",
                     pid ? resident_bytes(pid, true) : 0);
}

json_t *usage_of_worker(struct herder *herder, int64_t runners_bytes) {
    pthread_mutex_lock(&herder->lock);
    int64_t cpu_ms = herder->runners_cpu_ms;
    pthread_mutex_unlock(&herder->lock);
    return json_pack("{sIsIsI}", "started", herder->started_at, "cpu_ms",
                     cpu_ms + clock_read_ms(CLOCK_PROCESS_CPUTIME_ID), "memory_bytes",
                     runners_bytes + resident_bytes(getpid(), false));
}
