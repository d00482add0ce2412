/* disguise.c - column.truncate.to, column.mask.with and column.mask.hash. */
#include "connectors/postgres-cdc/disguise.h"

#include <endian.h>
#include <openssl/evp.h>
#include <stdlib.h>

#define LONGEST_MASK 65536

static cv_status parse_length(cv_str rest, int64_t most, size_t *length, cv_error *err) {
    cv_str digits;
    int64_t number;
    if (!cv_str_split(&rest, '.', &digits) || !cv_str_is(rest, "chars") ||
        !cv_str_to_int64(digits, &number) || number < 0 || number > most)
        return cv_fail(err, CV_ERR_CONFIG, "the key must end in a length up to %d, then .chars",
                       (int)most);
    *length = (size_t)number;
    return CV_OK;
}

static void free_digest(void *disguise) {
    EVP_MD_free(((struct disguise *)disguise)->algorithm);
    EVP_MD_CTX_free(((struct disguise *)disguise)->context);
}

static cv_status parse_hash(cv_arena *arena, cv_str rest, struct disguise *disguise,
                            cv_error *err) {
    cv_str name;
    cv_str_split(&rest, '.', &name);
    disguise->kind = cv_str_is(name, "v2") ? DISGUISE_HASH : DISGUISE_HASH_V1;
    if (disguise->kind == DISGUISE_HASH)
        cv_str_split(&rest, '.', &name);
    if (!cv_str_starts_with(rest, "with.salt."))
        return cv_fail(err, CV_ERR_CONFIG, "the key must end in ALGORITHM.with.salt.SALT");
    disguise->text = cv_str_copy(arena, cv_cstr(rest.data + strlen("with.salt.")));
    disguise->algorithm = EVP_MD_fetch(NULL, cv_str_copy(arena, name).data, NULL);
    disguise->context = EVP_MD_CTX_new();
    struct disguise *owner = cv_arena_alloc(arena, sizeof *owner);
    *owner = *disguise;
    cv_arena_defer(arena, free_digest, owner);
    return disguise->algorithm
               ? CV_OK
               : cv_fail(err, CV_ERR_CONFIG, "there is no digest named %.*s", CV_STR_ARG(name));
}

cv_status disguise_parse(cv_arena *arena, const char *key, struct disguise *disguise,
                         cv_error *err) {
    static const char *const starts[] = {[DISGUISE_TRUNCATE] = "column.truncate.to.",
                                         [DISGUISE_MASK] = "column.mask.with.",
                                         [DISGUISE_HASH_V1] = "column.mask.hash."};
    *disguise = (struct disguise){0};
    for (size_t kind = 0; kind < CV_COUNT(starts); kind++)
        if (cv_str_starts_with(cv_cstr(key), starts[kind]))
            *disguise = (struct disguise){.kind = kind, .setting = starts[kind]};
    if (!disguise->setting)
        return CV_OK;
    cv_str rest = cv_cstr(key + strlen(disguise->setting));
    if (disguise->kind == DISGUISE_HASH_V1)
        return parse_hash(arena, rest, disguise, err);
    if (disguise->kind == DISGUISE_TRUNCATE)
        return parse_length(rest, INT32_MAX, &disguise->length, err);
    if (parse_length(rest, LONGEST_MASK, &disguise->length, err) != CV_OK)
        return err->status;
    disguise->text = cv_str_of(
        memset(cv_arena_alloc(arena, disguise->length), '*', disguise->length), disguise->length);
    return CV_OK;
}

cv_status disguise_fit(const struct disguise *rule, const struct sql_type *type, cv_arena *arena,
                       cv_schema *schema, const struct disguise **fitted, cv_error *err) {
    bool is_bounded = type->modifier >= 4 &&
                      (cv_str_is(type->name, "varchar") || cv_str_is(type->name, "bpchar"));
    size_t width = is_bounded ? (size_t)type->modifier - 4 : INT32_MAX;
    struct disguise *copy = memcpy(cv_arena_alloc(arena, sizeof *copy), rule, sizeof *copy);
    *fitted = copy;
    if (rule->kind == DISGUISE_TRUNCATE) {
        if (width > rule->length &&
            (schema->type == CV_STRING || (schema->type == CV_BYTES && !schema->name.data)))
            schema_add_parameter(arena, schema, "truncateLength",
                                 cv_str_format(arena, "%zu", rule->length));
        else
            *fitted = NULL;
        return CV_OK;
    }
    if (schema->type != CV_STRING) {
        cv_fail(err, CV_ERR_CONFIG, "it is listed under %s*, and is not sent as a string",
                rule->setting);
        return cv_hint(err, "Only strings can be masked. Leave it out with column.exclude.list.");
    }
    copy->length = width;
    schema_add_parameter(arena, schema, "masked", cv_cstr("true"));
    return CV_OK;
}

/* Counts as Java does, two for a character beyond U+FFFF, but never cuts one in half. */
static size_t bytes_within(cv_str text, size_t length) {
    size_t size = 0;
    for (size_t units = 0; size < text.size; size++) {
        uint8_t byte = (uint8_t)text.data[size];
        units += ((byte & 0xC0) != 0x80) + (byte >= 0xF0);
        if (units > length)
            break;
    }
    return size;
}

/* What ObjectOutputStream writes for a string. There each surrogate takes three bytes. */
static cv_str serialized(struct scratch *scratch, cv_str text) {
    cv_buffer *out = scratch_text(scratch);
    const uint8_t *at = (const uint8_t *)text.data;
    uint64_t size = text.size;
    for (size_t i = 0; i + 3 < text.size; i++)
        size += at[i] >= 0xF0 ? 2 : 0;
    uint64_t big = htobe64(size);
    size_t width = size > UINT16_MAX ? sizeof big : 2;
    cv_buffer_add(out, cv_str_of(width == 2 ? "\xAC\xED\0\5t" : "\xAC\xED\0\5|", 5));
    cv_buffer_add(out, cv_str_of((char *)(&big + 1) - width, width));
    for (size_t i = 0; i < text.size; i++) {
        if (at[i] < 0xF0 || i + 3 >= text.size) {
            cv_buffer_add_byte(out, (char)at[i]);
            continue;
        }
        unsigned plane = (at[i] & 7) << 2 | (at[i + 1] >> 4 & 3);
        uint8_t pair[] = {
            0xED, 0xA0 | ((plane - 1) & 15), 0x80 | (at[i + 1] & 15) << 2 | (at[i + 2] >> 4 & 3),
            0xED, 0xB0 | (at[i + 2] & 15),   at[i + 3]};
        cv_buffer_add(out, cv_str_of(pair, sizeof pair));
        i += 3;
    }
    return cv_buffer_str(out);
}

static cv_value hashed(const struct disguise *disguise, struct scratch *scratch, cv_str text) {
    uint8_t digest[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    if (disguise->kind == DISGUISE_HASH_V1)
        text = serialized(scratch, text);
    if (!EVP_DigestInit_ex(disguise->context, disguise->algorithm, NULL) ||
        !EVP_DigestUpdate(disguise->context, disguise->text.data, disguise->text.size) ||
        !EVP_DigestUpdate(disguise->context, text.data, text.size) ||
        !EVP_DigestFinal_ex(disguise->context, digest, &size))
        abort(); /* Out of memory. */
    return binary_value(BINARY_HEX, scratch, cv_str_of(digest, size));
}

cv_value disguise_apply(const struct disguise *disguise, struct scratch *scratch, cv_value value) {
    if (disguise->kind == DISGUISE_MASK)
        return cv_string(disguise->text);
    if (value.type == CV_NULL)
        return value;
    if (disguise->kind != DISGUISE_TRUNCATE)
        value = hashed(disguise, scratch, cv_value_str(value));
    if (value.size > disguise->length)
        value.size =
            (uint32_t)(value.type == CV_STRING ? bytes_within(cv_value_str(value), disguise->length)
                                               : disguise->length);
    return value;
}
