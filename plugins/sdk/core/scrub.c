/* scrub.c - names made fit for Avro and Protobuf, as Confluent's converters make them. */
#include <culvert/text.h>

#include <ctype.h>

cv_str cv_scrub_name(cv_arena *arena, cv_str name, uint32_t flags) {
    char *start = cv_arena_alloc(arena, 3 * name.size + 1), *out = start;
    bool first = true;
    for (size_t i = 0; i < name.size; i++) {
        unsigned char c = name.data[i];
        if (first && (isdigit(c) || (c == '_' && flags & CV_SCRUB_UNDERSCORE)))
            *out++ = 'x';
        first = flags & CV_SCRUB_DOTTED && c == '.';
        if (first || (c < 0x80 && isalnum(c))) {
            *out++ = (char)c;
            continue;
        }
        *out++ = '_';
        if (c == 0 || !strchr("_ .-*", c)) {
            *out++ = "0123456789ABCDEF"[c >> 4];
            *out++ = "0123456789ABCDEF"[c & 15];
        }
    }
    *out = 0;
    return cv_str_of(start, out - start);
}
