/* lists.c - comma lists that are read without a settings table. */
#include "worker/config/lists.h"

cv_list list_parse(const char *text, cv_arena *arena) {
    size_t count = 0;
    cv_str part;
    for (cv_str rest = cv_cstr(text); cv_str_split(&rest, ',', &part);)
        count++;
    cv_str *items = cv_arena_zero(arena, count, sizeof *items);
    count = 0;
    for (cv_str rest = cv_cstr(text); cv_str_split(&rest, ',', &part);)
        if (cv_str_trim(part).size > 0)
            items[count++] = cv_str_copy(arena, cv_str_trim(part));
    return (cv_list){items, count};
}

size_t list_index(cv_list list, cv_str item) {
    size_t i = 0;
    while (i < list.count && !cv_str_equal(list.items[i], item))
        i++;
    return i;
}

const char *list_join(cv_list list, const char *separator, cv_arena *arena) {
    cv_buffer text = {0};
    for (size_t i = 0; i < list.count; i++)
        cv_buffer_printf(&text, "%s%.*s", i ? separator : "", CV_STR_ARG(list.items[i]));
    const char *joined = cv_str_copy(arena, cv_buffer_str(&text)).data;
    cv_buffer_free(&text);
    return joined;
}
