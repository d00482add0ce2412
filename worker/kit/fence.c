/* fence.c - hands out the pages of one reservation, each only once. */
#include "worker/kit/fence.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define RESERVED ((size_t)1 << 30)
#define MOST_PIECES 8192

/* A signal handler takes no argument of ours. */
static struct {
    char *start;
    size_t page, lent_from, used, pieces;
    struct sigaction before;
    void (*tell)(void *, const char *);
    void *context;
} fence;

static const char *misuse_at(size_t offset) {
    unsigned char touched = 0;
    if (offset < fence.lent_from)
        return "used a pointer that it kept from an earlier call: copy what you keep";
    mincore(fence.start + offset / fence.page * fence.page, 1, &touched);
    return touched & 1 ? "changed a value in place: make a new one in the batch's arena"
                       : "went past the end of a value: a cv_str has a size, and no NUL";
}

/* After this returns, the same access faults again. */
static void on_fault(int number, siginfo_t *info, void *unused) {
    size_t offset = (uintptr_t)info->si_addr - (uintptr_t)fence.start;
    if (offset < fence.used)
        fence.tell(fence.context, misuse_at(offset));
    sigaction(SIGSEGV, &fence.before, NULL);
    if (info->si_code <= 0) /* It was sent, and would not come again. */
        raise(number);
}

void fence_open(void (*tell)(void *, const char *), void *context) {
    void *start =
        mmap(NULL, RESERVED, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    fence.start = start == MAP_FAILED ? NULL : start;
    fence.page = (size_t)getpagesize();
    fence.tell = tell;
    fence.context = context;
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGSEGV, &action, &fence.before);
}

/* NULL when there is no room. */
static const void *lend(const void *data, size_t size) {
    size_t span = (size + fence.page - 1) / fence.page * fence.page;
    if (!fence.start || fence.pieces == MOST_PIECES || span + fence.page > RESERVED - fence.used)
        return NULL;
    char *first = fence.start + fence.used;
    if (mprotect(first, span, PROT_READ | PROT_WRITE) != 0)
        return NULL;
    memcpy(first + span - size, data, size);
    mprotect(first, span, PROT_READ);
    fence.used += span + fence.page;
    fence.pieces++;
    return first + span - size;
}

cv_str fence_str(cv_str str) {
    const void *copy = str.data ? lend(str.data, str.size) : NULL;
    return copy ? cv_str_of(copy, str.size) : str;
}

cv_value fence_value(cv_value value) {
    if (value.type == CV_STRING || value.type == CV_BYTES)
        value.as.data = fence_str(cv_value_str(value)).data;
    if (value.type < CV_ARRAY || value.size == 0)
        return value;
    size_t count = (size_t)value.size * (value.type == CV_MAP ? 2 : 1);
    cv_value *items = cv_alloc(count, sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = fence_value(value.as.items[i]);
    const cv_value *copy = lend(items, count * sizeof *items);
    free(items);
    if (copy)
        value.as.items = copy;
    return value;
}

void fence_take_back(void) {
    mprotect(fence.start + fence.lent_from, fence.used - fence.lent_from, PROT_NONE);
    fence.lent_from = fence.used;
    fence.pieces = 0;
}
