/* spans.c - a sorted array of runs. */
#include "worker/letters/spans.h"

#include <inttypes.h>
#include <sys/param.h>

/* The first run that ends at or after `offset`. */
static size_t first_reaching(const struct spans *spans, int64_t offset) {
    size_t low = 0, high = spans->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spans->items[middle].to < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void spans_add(struct spans *spans, int64_t from, int64_t to) {
    if (from >= to)
        return;
    size_t first = first_reaching(spans, from), end = first;
    for (; end < spans->count && spans->items[end].from <= to; end++) {
        from = MIN(from, spans->items[end].from);
        to = MAX(to, spans->items[end].to);
    }
    if (end == first)
        spans->items = cv_realloc(spans->items, spans->count + 1, sizeof *spans->items);
    memmove(spans->items + first + 1, spans->items + end,
            (spans->count - end) * sizeof *spans->items);
    spans->items[first] = (struct span){from, to};
    spans->count = spans->count + 1 - (end - first);
}

int64_t spans_skip(const struct spans *spans, int64_t offset) {
    size_t i = first_reaching(spans, offset);
    return i < spans->count && spans->items[i].from <= offset ? spans->items[i].to : offset;
}

int64_t spans_missing(const struct spans *spans, struct span span) {
    int64_t count = MAX(span.to - span.from, 0);
    for (size_t i = 0; i < spans->count; i++)
        count -= MAX(MIN(span.to, spans->items[i].to) - MAX(span.from, spans->items[i].from), 0);
    return count;
}

void spans_write(const struct spans *spans, cv_buffer *out) {
    for (size_t i = 0; i < spans->count; i++)
        cv_buffer_printf(out, "%s%" PRId64 "-%" PRId64, i > 0 ? "," : "", spans->items[i].from,
                         spans->items[i].to);
}

void spans_read(struct spans *spans, cv_str text) {
    for (cv_str run, first; cv_str_split(&text, ',', &run);) {
        int64_t from, to;
        if (cv_str_split(&run, '-', &first) && cv_str_to_int64(first, &from) &&
            cv_str_to_int64(run, &to))
            spans_add(spans, from, to);
    }
}
