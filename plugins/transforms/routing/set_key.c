/* set_key.c - SetKey: gives a record a key that is a string, or none. */
#include "plugins/transforms/path.h"

#include <culvert/text.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

enum { MODE_FIELDS, MODE_MD5, MODE_SHA256, MODE_UUID, MODE_CONSTANT, MODE_NONE };
enum { UUID_BYTES = 16, POOL_BYTES = 256 * UUID_BYTES };

struct set_key {
    struct step step;
    int32_t mode;
    cv_list fields;
    cv_str separator, null_text, constant;

    const struct path *paths;
    cv_str mark; /* The separator's first character. */
    EVP_MD_CTX *digest;
    uint8_t *pool; /* Random bytes, of which `pooled` are unused. */
    size_t pooled;
};

static const cv_setting settings[] = {
    {CV_BIND("mode", struct set_key, mode), .fallback = "fields",
     .choices = CV_CHOICES("fields", "md5", "sha256", "uuid", "constant", "none"),
     .importance = CV_HIGH,
     .doc = "The key: the joined fields, a digest of that text in hexadecimal, a random UUID, a "
            "constant, or null."},
    {CV_BIND("fields", struct set_key, fields), .importance = CV_HIGH,
     .doc = "The fields of the value to join, for the modes fields, md5 and sha256."},
    {CV_BIND("separator", struct set_key, separator), .fallback = "|", .untrimmed = true,
     .importance = CV_MEDIUM,
     .doc = "Stands between the fields. Within them, a backslash is put before its first "
            "character and before a backslash."},
    {CV_BIND("null.text", struct set_key, null_text), .importance = CV_MEDIUM,
     .doc = "Stands for a field that is absent or null. Without it, that is an error."},
    {CV_BIND("constant", struct set_key, constant), .importance = CV_MEDIUM,
     .doc = "The key, in the mode constant."},
    STEP_SYNTAX_SETTING,
};

static void digest_free(void *digest) { EVP_MD_CTX_free(digest); }

static cv_status open_digest(struct set_key *self, const char *name, cv_error *err) {
    EVP_MD *algorithm = EVP_MD_fetch(NULL, name, NULL);
    self->digest = EVP_MD_CTX_new();
    cv_arena_defer(self->step.arena, digest_free, self->digest);
    bool ready = algorithm && self->digest && EVP_DigestInit_ex2(self->digest, algorithm, NULL);
    EVP_MD_free(algorithm);
    return ready
               ? CV_OK
               : step_refuse(&self->step, "mode", err, "this system's OpenSSL offers no %s", name);
}

static cv_status prepare(void *state, cv_error *err) {
    struct set_key *self = state;
    struct step *step = state;
    bool joins = self->mode <= MODE_SHA256;
    if (joins != (self->fields.count > 0))
        return step_refuse(step, "fields", err, "it must be %s in the mode %s",
                           joins ? "set" : "unset", settings[0].choices[self->mode]);
    if ((self->mode == MODE_CONSTANT) != (self->constant.data != NULL))
        return step_refuse(step, "constant", err, "it must be %s in the mode %s",
                           self->constant.data ? "unset" : "set", settings[0].choices[self->mode]);
    if (cv_str_starts_with(self->separator, "\\"))
        return step_refuse(step, "separator", err, "it cannot start with a backslash");
    self->mark = cv_str_of(self->separator.data, self->separator.size > 0);
    while (self->mark.size < self->separator.size &&
           (self->mark.data[self->mark.size] & 0xC0) == 0x80)
        self->mark.size++;
    if (self->mode == MODE_UUID)
        self->pool = cv_arena_alloc(step->arena, POOL_BYTES);
    self->paths = path_parse_list(step, "fields", self->fields, err);
    if (!self->paths)
        return err->status;
    if (self->mode == MODE_MD5 || self->mode == MODE_SHA256)
        return open_digest(self, self->mode == MODE_MD5 ? "MD5" : "SHA256", err);
    return CV_OK;
}

/* So that (a|b, c) and (a, b|c) have different keys, and compaction keeps both. */
static void add_escaped(cv_buffer *key, cv_str text, cv_str mark) {
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '\\' || (text.data[i] == mark.data[0] && text.size - i >= mark.size &&
                                     memcmp(text.data + i, mark.data, mark.size) == 0))
            cv_buffer_add_byte(key, '\\');
        cv_buffer_add_byte(key, text.data[i]);
    }
}

static cv_status add_field(struct set_key *self, size_t index, cv_datum field, cv_error *err) {
    struct step *step = &self->step;
    cv_buffer *key = &step->text;
    if (field.value.type == CV_NULL && !self->null_text.data) {
        cv_fail(err, CV_ERR_DATA, "it is absent or null");
        cv_hint(err, "Set %snull.text to what should stand for it.", cv_task_prefix(step->task));
        return step_explain(step, self->paths[index].text, "fields", err);
    }
    if (index > 0)
        cv_buffer_add(key, self->separator);
    cv_str text = field.value.type == CV_NULL ? self->null_text : cv_value_str(field.value);
    if (field.value.type != CV_NULL && field.value.type != CV_STRING) {
        size_t start = key->size;
        cv_write_literal(key, field.schema, field.value);
        text = cv_str_copy(step->batch_arena, cv_str_of(key->data + start, key->size - start));
        key->size = start;
    }
    if (self->fields.count > 1 && self->mark.size > 0)
        add_escaped(key, text, self->mark);
    else
        cv_buffer_add(key, text);
    return CV_OK;
}

static const void *compile(void *state, const cv_schema *schema, cv_error *err) {
    struct set_key *self = state;
    return routes_compile(&self->step, self->paths, self->fields.count, schema, err);
}

static cv_status join_fields(struct set_key *self, const cv_datum *datum, cv_error *err) {
    const struct route *routes =
        datum->schema ? step_plan(&self->step, datum->schema, compile, err) : NULL;
    if (datum->schema && !routes)
        return err->status;
    step_text(&self->step);
    for (size_t i = 0; i < self->fields.count; i++) {
        cv_datum field = {0};
        if (routes)
            field = route_read(&routes[i], datum->value);
        else if (path_read_map(&self->step, &self->paths[i], datum->value, &field.value, err) !=
                 CV_OK)
            return err->status;
        if (add_field(self, i, field, err) != CV_OK)
            return err->status;
    }
    return CV_OK;
}

static void add_hex(cv_buffer *text, const uint8_t *bytes, size_t size) {
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < size; i++) {
        cv_buffer_add_byte(text, digits[bytes[i] >> 4]);
        cv_buffer_add_byte(text, digits[bytes[i] & 15]);
    }
}

static cv_status digest_text(struct set_key *self, cv_error *err) {
    cv_str text = cv_buffer_str(&self->step.text);
    uint8_t sum[EVP_MAX_MD_SIZE];
    unsigned size;
    if (!EVP_DigestInit_ex2(self->digest, NULL, NULL) ||
        !EVP_DigestUpdate(self->digest, text.data, text.size) ||
        !EVP_DigestFinal_ex(self->digest, sum, &size))
        return cv_fail(err, CV_ERR_FATAL, "OpenSSL could not compute a digest");
    add_hex(step_text(&self->step), sum, size);
    return CV_OK;
}

/* Version 4 of RFC 9562. */
static cv_status write_uuid(struct set_key *self, cv_error *err) {
    if (self->pooled == 0 && RAND_bytes(self->pool, POOL_BYTES) != 1)
        return cv_fail(err, CV_ERR_FATAL, "OpenSSL has no random numbers");
    self->pooled = (self->pooled > 0 ? self->pooled : POOL_BYTES) - UUID_BYTES;
    uint8_t *bytes = self->pool + self->pooled;
    bytes[6] = (bytes[6] & 0x0F) | 0x40;
    bytes[8] = (bytes[8] & 0x3F) | 0x80;
    static const size_t groups[] = {4, 2, 2, 2, 6};
    cv_buffer *text = step_text(&self->step);
    for (size_t i = 0; i < CV_COUNT(groups); bytes += groups[i++]) {
        if (i > 0)
            cv_buffer_add_byte(text, '-');
        add_hex(text, bytes, groups[i]);
    }
    return CV_OK;
}

static cv_status change(void *state, cv_record *record, const cv_datum *datum, cv_error *err) {
    struct set_key *self = state;
    if (datum->value.type == CV_NULL) /* A tombstone is nothing but its key. */
        return CV_OK;
    cv_value key = cv_string(self->constant);
    if (self->mode <= MODE_UUID) {
        if ((self->pool ? write_uuid(self, err) : join_fields(self, datum, err)) != CV_OK ||
            (self->digest && digest_text(self, err) != CV_OK))
            return err->status;
        key = step_take_text(&self->step);
    }
    cv_record_set_key(record, self->mode == MODE_NONE ? NULL : cv_schema_of(CV_STRING), key);
    return CV_OK;
}

STEP_PLUGIN(set_key_transform, set_key, false, settings, prepare, change,
            .name = "culvert.transforms.SetKey", .version = CV_VERSION);
