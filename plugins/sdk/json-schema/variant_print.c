/* variant_print.c - a Variant as JSON. Its bytes come from outside, and nothing in them is trusted.
 */
#include "variant.h"

#include <culvert/text.h>
#include <math.h>

#define SECONDS_PER_DAY 86400

struct printer {
    cv_buffer *out;
    cv_str offsets, names; /* Of the dictionary. */
    size_t name_count, name_width;
    size_t unread; /* Offsets could share bytes, which would make little data print without end. */
    int depth;
};

static bool take(cv_str *bytes, uint64_t size, cv_str *part) {
    if (size > bytes->size)
        return false;
    *part = cv_str_of(bytes->data, size);
    *bytes = cv_str_of(bytes->data + size, bytes->size - size);
    return true;
}

static uint64_t number_at(cv_str list, size_t index, size_t width) {
    uint64_t number = 0;
    for (size_t i = width; i-- > 0;)
        number = number << 8 | (uint8_t)list.data[index * width + i];
    return number;
}

static bool take_number(cv_str *bytes, size_t width, uint64_t *number) {
    cv_str part;
    if (!take(bytes, width, &part))
        return false;
    *number = number_at(part, 0, width);
    return true;
}

static bool consume(struct printer *self, size_t size) {
    if (size > self->unread)
        return false;
    self->unread -= size;
    return true;
}

static void print_real(cv_buffer *out, cv_str bytes) {
    float single = 0;
    double real = 0;
    bool is_single = bytes.size == sizeof single;
    memcpy(is_single ? (void *)&single : &real, bytes.data, bytes.size);
    const char *quote = isfinite(real) && isfinite(single) ? "" : "\"";
    cv_buffer_add_cstr(out, quote);
    if (is_single)
        cv_write_float32(out, single);
    else
        cv_write_float64(out, real);
    cv_buffer_add_cstr(out, quote);
}

static void print_decimal(cv_buffer *out, cv_str bytes) {
    char unscaled[16] = {0};
    size_t size = bytes.size - 1;
    for (size_t i = 0; i < size; i++)
        unscaled[i] = bytes.data[size - i];
    cv_write_decimal(out, cv_decimal(cv_str_of(unscaled, size), (uint8_t)bytes.data[0]));
}

/* In ISO 8601. */
static void print_temporal(cv_buffer *out, int type, int64_t number) {
    bool nanos = type == VARIANT_NANOS_UTC || type == VARIANT_NANOS_LOCAL;
    int64_t per_second = nanos ? 1000000000 : 1000000, per_day = per_second * SECONDS_PER_DAY;
    int64_t ticks = (number % per_day + per_day) % per_day;
    cv_civil day = cv_civil_from_days(
        type == VARIANT_DATE ? number : number / per_day - (number % per_day < 0));
    int second = (int)(ticks / per_second);
    cv_buffer_add_byte(out, '"');
    if (type != VARIANT_TIME)
        cv_buffer_printf(out, "%04d-%02d-%02d%s", day.year, day.month, day.day,
                         type == VARIANT_DATE ? "" : "T");
    if (type != VARIANT_DATE)
        cv_buffer_printf(out, "%02d:%02d:%02d.%0*d", second / 3600, second / 60 % 60, second % 60,
                         nanos ? 9 : 6, (int)(ticks % per_second));
    cv_buffer_add_cstr(out, type == VARIANT_MICROS_UTC || type == VARIANT_NANOS_UTC ? "Z\"" : "\"");
}

static void print_opaque(cv_buffer *out, int type, cv_str bytes) {
    cv_buffer_add_byte(out, '"');
    if (type == VARIANT_BINARY)
        cv_write_base64(out, bytes);
    for (size_t i = 0; type == VARIANT_UUID && i < bytes.size; i++)
        cv_buffer_printf(out, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "",
                         (uint8_t)bytes.data[i]);
    cv_buffer_add_byte(out, '"');
}

static int64_t signed_number(cv_str bytes) {
    uint64_t sign = (uint64_t)1 << (8 * bytes.size - 1) % 64;
    return (int64_t)((number_at(bytes, 0, bytes.size) ^ sign) - sign);
}

static bool print_primitive(struct printer *self, int type, cv_str bytes) {
    static const uint8_t sizes[VARIANT_UUID + 1] = {0, 0, 0, 1, 2, 4, 8, 8, 5, 9, 17,
                                                    4, 8, 8, 4, 0, 0, 8, 8, 8, 16};
    static const char *const words[] = {"null", "true", "false"};
    if (type > VARIANT_UUID)
        return false;
    uint64_t size = sizes[type];
    cv_str data;
    if (((type == VARIANT_BINARY || type == VARIANT_STRING) && !take_number(&bytes, 4, &size)) ||
        !take(&bytes, size, &data) || !consume(self, size))
        return false;
    if (type == VARIANT_STRING)
        return cv_json_write_string(self->out, data);
    if (type <= VARIANT_FALSE)
        cv_buffer_add_cstr(self->out, words[type]);
    else if (type <= VARIANT_INT64)
        cv_write_int64(self->out, signed_number(data));
    else if (type == VARIANT_DOUBLE || type == VARIANT_FLOAT)
        print_real(self->out, data);
    else if (type <= VARIANT_DECIMAL16)
        print_decimal(self->out, data);
    else if (type == VARIANT_BINARY || type == VARIANT_UUID)
        print_opaque(self->out, type, data);
    else
        print_temporal(self->out, type, signed_number(data));
    return true;
}

static bool print_name(struct printer *self, uint64_t id) {
    if (id >= self->name_count)
        return false;
    uint64_t start = number_at(self->offsets, id, self->name_width);
    uint64_t end = number_at(self->offsets, id + 1, self->name_width);
    if (start > end || end > self->names.size || self->out->size > MAX_JSON_SIZE ||
        !cv_json_write_string(self->out, cv_str_of(self->names.data + start, end - start)))
        return false;
    cv_buffer_add_byte(self->out, ':');
    return true;
}

static bool print_value(struct printer *self, cv_str bytes);

static bool print_container(struct printer *self, bool object, size_t header, cv_str bytes) {
    size_t width = (header & 3) + 1, id_width = object ? (header >> 2 & 3) + 1 : 0;
    uint64_t count;
    cv_str ids, offsets;
    if (!take_number(&bytes, header & (object ? 16 : 4) ? 4 : 1, &count) ||
        !take(&bytes, count * id_width, &ids) || !take(&bytes, (count + 1) * width, &offsets) ||
        ++self->depth > CV_MAX_DEPTH)
        return false;
    cv_buffer_add_byte(self->out, object ? '{' : '[');
    for (size_t i = 0; i < count; i++) {
        cv_str item = bytes, before;
        cv_buffer_add_cstr(self->out, i > 0 ? "," : "");
        if ((object && !print_name(self, number_at(ids, i, id_width))) ||
            !take(&item, number_at(offsets, i, width), &before) || !print_value(self, item))
            return false;
    }
    cv_buffer_add_byte(self->out, object ? '}' : ']');
    self->depth--;
    return true;
}

static bool print_value(struct printer *self, cv_str bytes) {
    uint64_t first;
    cv_str text;
    if (!take_number(&bytes, 1, &first) || !consume(self, 1))
        return false;
    switch (first & 3) {
    case VARIANT_PRIMITIVE:
        return print_primitive(self, (int)(first >> 2), bytes);
    case VARIANT_SHORT_STRING:
        return take(&bytes, first >> 2, &text) && consume(self, text.size) &&
               cv_json_write_string(self->out, text);
    default:
        return print_container(self, (first & 3) == VARIANT_OBJECT, first >> 2, bytes);
    }
}

static bool read_dictionary(struct printer *self, cv_str bytes) {
    uint64_t first, count;
    if (!take_number(&bytes, 1, &first) || (first & 15) != 1)
        return false;
    self->name_width = (first >> 6) + 1;
    if (!take_number(&bytes, self->name_width, &count) ||
        !take(&bytes, (count + 1) * self->name_width, &self->offsets))
        return false;
    self->name_count = count;
    self->names = bytes;
    return true;
}

cv_status variant_to_json(cv_value variant, cv_buffer *out, cv_error *err) {
    const cv_value *fields = variant.as.items;
    struct printer self = {out, .unread = fields[1].size};
    if (fields[0].type == CV_BYTES && fields[1].type == CV_BYTES &&
        read_dictionary(&self, cv_value_str(fields[0])) &&
        print_value(&self, cv_value_str(fields[1])))
        return CV_OK;
    return cv_fail(err, CV_ERR_DATA,
                   "the Variant is malformed, nested more than 1000 deep, or over 1 GiB as JSON");
}
