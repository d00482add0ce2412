/* adjust.c - names made fit for Avro, as Debezium makes them. */
#include <culvert/text.h>

#include <ctype.h>

static bool is_fit(unsigned char c, bool first, int32_t mode, bool dotted) {
    if (c < 0x80 && isalpha(c))
        return true;
    if (c == '_')
        return mode == CV_ADJUST_AVRO;
    return !first && (isdigit(c) || (c == '.' && dotted));
}

static void replace(cv_buffer *out, uint32_t unit, int32_t mode) {
    if (mode == CV_ADJUST_AVRO_UNICODE)
        cv_buffer_printf(out, "_u%s%x", unit < 0x100 ? "00" : "", unit);
    else
        cv_buffer_printf(out, "_%.*s", unit >= '0' && unit <= '9', (char[]){(char)unit, 0});
}

cv_str cv_adjust_name(cv_arena *arena, cv_str name, int32_t mode, bool dotted) {
    if (mode == CV_ADJUST_NONE)
        return name;
    cv_buffer out = {0};
    for (size_t i = 0; i < name.size;) {
        uint32_t code = (uint8_t)name.data[i++];
        if (is_fit((unsigned char)code, i == 1, mode, dotted)) {
            cv_buffer_add_byte(&out, (char)code);
            continue;
        }
        int more = (code >= 0xC0) + (code >= 0xE0) + (code >= 0xF0);
        for (code &= more ? 0x3F >> more : 0xFF; more > 0 && i < name.size; more--)
            code = code << 6 | (name.data[i++] & 0x3F);
        if (code >= 0x10000) /* Java sees a pair of surrogates. */
            replace(&out, 0xD7C0 + (code >> 10), mode);
        replace(&out, code >= 0x10000 ? 0xDC00 + (code & 0x3FF) : code, mode);
    }
    cv_str adjusted = cv_str_copy(arena, cv_buffer_str(&out));
    cv_buffer_free(&out);
    return adjusted;
}
