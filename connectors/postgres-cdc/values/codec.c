/* codec.c - chooses the codec for a type, and reads text, bytes, bits and arrays. */
#include "connectors/postgres-cdc/values/family.h"

#include <culvert/postgres.h>
#include <openssl/evp.h>

cv_schema debezium_schema(cv_arena *arena, cv_type type, const char *name) {
    return (cv_schema){.type = type,
                       .name = cv_str_format(arena, "io.debezium.%s", name),
                       .has_version = true,
                       .version = 1};
}

void schema_add_parameter(cv_arena *arena, cv_schema *schema, const char *name, cv_str value) {
    cv_parameter *all = cv_arena_zero(arena, schema->parameter_count + 1, sizeof *all);
    for (size_t i = 0; i < schema->parameter_count; i++)
        all[i] = schema->parameters[i];
    all[schema->parameter_count++] = (cv_parameter){cv_cstr(name), value};
    schema->parameters = all;
}

static void write_hex(cv_buffer *out, cv_str bytes) {
    char *digits = cv_buffer_reserve(out, 2 * bytes.size);
    for (size_t i = 0; i < bytes.size; i++) {
        digits[2 * i] = "0123456789abcdef"[(uint8_t)bytes.data[i] >> 4];
        digits[2 * i + 1] = "0123456789abcdef"[bytes.data[i] & 15];
    }
    out->size += 2 * bytes.size;
}

bool hex_read(cv_arena *arena, cv_str text, cv_str *bytes) {
    char *lower = (char *)cv_str_concat(arena, cv_cstr("\\x"), text).data;
    for (size_t i = 2; i < text.size + 2; i++)
        lower[i] |= 0x20;
    return cv_pg_read_bytea(arena, cv_str_of(lower, text.size + 2), bytes);
}

cv_value uuid_value(cv_arena *arena, uint8_t *bytes, int version) {
    bytes[6] = (uint8_t)((bytes[6] & 0x0F) | version << 4);
    bytes[8] = (bytes[8] & 0x3F) | 0x80;
    cv_buffer hex = {0};
    write_hex(&hex, cv_str_of(bytes, 16));
    const char *at = cv_buffer_cstr(&hex);
    cv_str text =
        cv_str_format(arena, "%.8s-%.4s-%.4s-%.4s-%s", at, at + 8, at + 12, at + 16, at + 20);
    cv_buffer_free(&hex);
    return cv_string(text);
}

cv_value binary_value(int32_t mode, struct scratch *scratch, cv_str bytes) {
    if (mode == BINARY_BYTES)
        return cv_bytes(bytes);
    cv_buffer *text = scratch_text(scratch);
    (mode == BINARY_HEX ? write_hex : cv_write_base64)(text, bytes);
    for (size_t i = 0; mode == BINARY_BASE64_URL && i < text->size; i++)
        if (text->data[i] == '+' || text->data[i] == '/')
            text->data[i] = text->data[i] == '+' ? '-' : '_';
    return scratch_take(scratch);
}

static bool read_text(const struct codec *codec, struct scratch *scratch, cv_str text,
                      cv_value *out) {
    *out = cv_string(text);
    return true;
}

enum { TEXT_PLAIN, TEXT_OTHER, TEXT_JSON, TEXT_XML, TEXT_UUID, TEXT_LTREE, TEXT_TSVECTOR };

static const char *text_codec(struct codec *codec, const struct request *request) {
    static const struct {
        const char *name, *generated;
    } forms[] = {
        [TEXT_PLAIN] = {NULL, ""},
        [TEXT_OTHER] = {NULL, NULL},
        [TEXT_JSON] = {"data.Json", "{}"},
        [TEXT_XML] = {"data.Xml", ""},
        [TEXT_UUID] = {"data.Uuid", "00000000-0000-0000-0000-000000000000"},
        [TEXT_LTREE] = {"data.Ltree", NULL},
        [TEXT_TSVECTOR] = {"data.Tsvector", NULL},
    };
    const char *name = forms[request->form].name;
    codec->read = read_text;
    codec->schema = name ? debezium_schema(request->scratch->arena, CV_STRING, name)
                         : (cv_schema){.type = CV_STRING};
    codec->generated = forms[request->form].generated;
    codec->unavailable = cv_string(request->modes->placeholder);
    return "";
}

static const char *enum_codec(struct codec *codec, const struct request *request) {
    cv_arena *arena = request->scratch->arena;
    cv_buffer *allowed = scratch_text(request->scratch);
    for (size_t i = 0; i < request->type->labels.count; i++)
        cv_buffer_printf(allowed, "%s%.*s", i ? "," : "",
                         CV_STR_ARG(request->type->labels.items[i]));
    codec->read = read_text;
    codec->schema = debezium_schema(arena, CV_STRING, "data.Enum");
    schema_add_parameter(arena, &codec->schema, "allowed",
                         cv_value_str(scratch_take(request->scratch)));
    return "";
}

enum { BYTES_BYTEA, BYTES_OF_TEXT };

static bool read_bytes(const struct codec *codec, struct scratch *scratch, cv_str text,
                       cv_value *out) {
    if (codec->form == BYTES_BYTEA && !cv_pg_read_bytea(scratch->arena, text, &text))
        return false;
    *out = binary_value(codec->mode, scratch, text);
    return true;
}

static const char *bytes_codec(struct codec *codec, const struct request *request) {
    codec->read = read_bytes;
    codec->mode = request->modes->binary;
    codec->schema.type = codec->mode == BINARY_BYTES ? CV_BYTES : CV_STRING;
    codec->unavailable = cv_string(request->modes->placeholder);
    codec->unavailable.type = codec->schema.type;
    return request->form == BYTES_BYTEA ? "\\x" : "";
}

/* The last digit is the lowest bit of the first byte. */
static bool read_bits(const struct codec *codec, struct scratch *scratch, cv_str text,
                      cv_value *out) {
    uint8_t *bytes = cv_arena_zero(scratch->arena, text.size / 8 + 1, 1);
    size_t size = 0;
    for (size_t bit = 0; bit < text.size; bit++) {
        char digit = text.data[text.size - 1 - bit];
        if (digit != '0' && digit != '1')
            return false;
        bytes[bit / 8] |= (digit - '0') << bit % 8;
        size = digit == '1' ? bit / 8 + 1 : size;
    }
    *out =
        codec->schema.type == CV_BOOLEAN ? cv_boolean(size > 0) : cv_bytes(cv_str_of(bytes, size));
    return true;
}

static const char *bits_codec(struct codec *codec, const struct request *request) {
    cv_arena *arena = request->scratch->arena;
    int32_t length = request->type->modifier < 0 ? INT32_MAX : request->type->modifier;
    codec->read = read_bits;
    codec->generated = "0";
    codec->schema.type = CV_BOOLEAN;
    if (length > 1) {
        codec->schema = debezium_schema(arena, CV_BYTES, "data.Bits");
        schema_add_parameter(arena, &codec->schema, "length", cv_str_format(arena, "%d", length));
        codec->unavailable = cv_bytes(request->modes->placeholder);
    }
    return "";
}

/* What Debezium does with an array of the type. */
enum arrays { OPTIONAL_ITEMS, REQUIRED_ITEMS, NO_ARRAYS };

static const struct kind {
    const char *name;
    family_fn *family;
    int32_t form;
    enum arrays arrays;
} kinds[] = {
    {"bool", boolean_codec, 0, OPTIONAL_ITEMS},
    {"int2", integer_codec, CV_INT16, OPTIONAL_ITEMS},
    {"int4", integer_codec, CV_INT32, OPTIONAL_ITEMS},
    {"int8", integer_codec, CV_INT64, OPTIONAL_ITEMS},
    {"oid", integer_codec, CV_INT64, OPTIONAL_ITEMS},
    {"float4", float_codec, CV_FLOAT32, OPTIONAL_ITEMS},
    {"float8", float_codec, CV_FLOAT64, OPTIONAL_ITEMS},
    {"numeric", numeric_codec, 0, OPTIONAL_ITEMS},
    {"money", money_codec, 0, NO_ARRAYS},
    {"date", time_codec, HAS_DATE, OPTIONAL_ITEMS},
    {"time", time_codec, HAS_TIME, OPTIONAL_ITEMS},
    {"timetz", time_codec, HAS_TIME | HAS_ZONE, OPTIONAL_ITEMS},
    {"timestamp", time_codec, HAS_DATE | HAS_TIME, OPTIONAL_ITEMS},
    {"timestamptz", time_codec, HAS_DATE | HAS_TIME | HAS_ZONE, OPTIONAL_ITEMS},
    {"interval", interval_codec, 0, NO_ARRAYS},
    {"text", text_codec, TEXT_PLAIN, OPTIONAL_ITEMS},
    {"varchar", text_codec, TEXT_PLAIN, OPTIONAL_ITEMS},
    {"bpchar", text_codec, TEXT_PLAIN, OPTIONAL_ITEMS},
    {"char", text_codec, TEXT_OTHER, OPTIONAL_ITEMS},
    {"name", text_codec, TEXT_OTHER, NO_ARRAYS},
    {"citext", text_codec, TEXT_OTHER, OPTIONAL_ITEMS},
    {"isbn", text_codec, TEXT_OTHER, REQUIRED_ITEMS},
    {"inet", text_codec, TEXT_OTHER, OPTIONAL_ITEMS},
    {"cidr", text_codec, TEXT_OTHER, OPTIONAL_ITEMS},
    {"macaddr", text_codec, TEXT_OTHER, OPTIONAL_ITEMS},
    {"macaddr8", text_codec, TEXT_OTHER, OPTIONAL_ITEMS},
    {"int4range", text_codec, TEXT_OTHER, OPTIONAL_ITEMS},
    {"int8range", text_codec, TEXT_OTHER, OPTIONAL_ITEMS},
    {"numrange", text_codec, TEXT_OTHER, OPTIONAL_ITEMS},
    {"daterange", text_codec, TEXT_OTHER, OPTIONAL_ITEMS},
    {"tsrange", text_codec, TEXT_OTHER, OPTIONAL_ITEMS},
    {"tstzrange", text_codec, TEXT_OTHER, OPTIONAL_ITEMS},
    {"json", text_codec, TEXT_JSON, OPTIONAL_ITEMS},
    {"jsonb", text_codec, TEXT_JSON, OPTIONAL_ITEMS},
    {"xml", text_codec, TEXT_XML, NO_ARRAYS},
    {"uuid", text_codec, TEXT_UUID, OPTIONAL_ITEMS},
    {"ltree", text_codec, TEXT_LTREE, OPTIONAL_ITEMS},
    {"tsvector", text_codec, TEXT_TSVECTOR, REQUIRED_ITEMS},
    {"bytea", bytes_codec, BYTES_BYTEA, OPTIONAL_ITEMS},
    {"bit", bits_codec, 0, NO_ARRAYS},
    {"varbit", bits_codec, 0, NO_ARRAYS},
    {"hstore", hstore_codec, 0, OPTIONAL_ITEMS},
    {"point", shape_codec, SHAPE_POINT, NO_ARRAYS},
    {"circle", shape_codec, SHAPE_CIRCLE, REQUIRED_ITEMS},
    {"line", shape_codec, SHAPE_LINE, REQUIRED_ITEMS},
    {"box", shape_codec, SHAPE_BOX, REQUIRED_ITEMS},
    {"lseg", shape_codec, SHAPE_LSEG, REQUIRED_ITEMS},
    {"path", shape_codec, SHAPE_PATH, REQUIRED_ITEMS},
    {"polygon", shape_codec, SHAPE_POLYGON, REQUIRED_ITEMS},
    {"geometry", spatial_codec, false, OPTIONAL_ITEMS},
    {"geography", spatial_codec, true, OPTIONAL_ITEMS},
    {"vector", vector_codec, CV_FLOAT64, REQUIRED_ITEMS},
    {"halfvec", vector_codec, CV_FLOAT32, REQUIRED_ITEMS},
    {"sparsevec", sparse_vector_codec, 0, REQUIRED_ITEMS},
};

static const struct kind *find_kind(const struct sql_type *type, const struct modes *modes) {
    static const struct kind enumeration = {"", enum_codec, 0, REQUIRED_ITEMS},
                             unknown = {"", bytes_codec, BYTES_OF_TEXT, REQUIRED_ITEMS};
    if (type->is_enum)
        return &enumeration;
    for (size_t i = 0; i < CV_COUNT(kinds); i++)
        if (cv_str_is(type->name, kinds[i].name))
            return &kinds[i];
    return modes->unknown_types ? &unknown : NULL;
}

static bool read_array(const struct codec *codec, struct scratch *scratch, cv_str text,
                       cv_value *out) {
    const struct codec *element = codec->element;
    cv_list texts;
    int dimensions;
    if (!cv_pg_read_array(scratch->arena, text, codec->delimiter, &texts, &dimensions) ||
        dimensions > 1)
        return false;
    cv_value *items = cv_values_new(scratch->arena, texts.count);
    for (size_t i = 0; i < texts.count; i++) {
        items[i] = cv_null();
        if (texts.items[i].data ? !element->read(element, scratch, texts.items[i], &items[i])
                                : !element->schema.optional)
            return false;
    }
    *out = cv_container(CV_ARRAY, items, texts.count);
    return true;
}

/* The placeholder as the one element, or its bytes as the elements. */
static cv_value unavailable_array(const struct codec *element, const struct request *request) {
    cv_arena *arena = request->scratch->arena;
    cv_str placeholder = request->modes->placeholder;
    cv_value item = element->unavailable;
    uint8_t digest[EVP_MAX_MD_SIZE];
    if (cv_str_is(request->type->name, "uuid") &&
        EVP_Digest(placeholder.data, placeholder.size, digest, NULL, EVP_md5(), NULL))
        item = uuid_value(arena, digest, 3);
    if (item.type != CV_NULL)
        return values_of(arena, CV_ARRAY, &item, 1);
    cv_value zero = element->zero;
    if (zero.type != CV_INT16 && zero.type != CV_INT32 && zero.type != CV_INT64)
        return cv_null();
    cv_value *items = cv_values_new(arena, placeholder.size);
    for (size_t i = 0; i < placeholder.size; i++) {
        items[i] = zero;
        items[i].as.integer = (uint8_t)placeholder.data[i];
    }
    return cv_container(CV_ARRAY, items, placeholder.size);
}

bool codec_init(struct codec *codec, const struct sql_type *type, const struct modes *modes,
                struct scratch *scratch) {
    const struct kind *kind = find_kind(type, modes);
    if (!kind || (type->is_array && kind->arrays == NO_ARRAYS))
        return false;
    struct request request = {type, modes, scratch, kind->form};
    *codec = (struct codec){.form = kind->form};
    const char *zero = kind->family(codec, &request);
    if (codec->zero.type == CV_NULL)
        codec->read(codec, scratch, cv_cstr(zero), &codec->zero);
    if (!type->is_array)
        return true;
    struct codec *element =
        memcpy(cv_arena_alloc(scratch->arena, sizeof *codec), codec, sizeof *codec);
    element->schema.optional = kind->arrays == OPTIONAL_ITEMS;
    *codec = (struct codec){
        .read = read_array,
        .schema = {.type = CV_ARRAY, .values = &element->schema},
        .zero = cv_container(CV_ARRAY, NULL, 0),
        .unavailable = unavailable_array(element, &request),
        .limit = "Its schema holds one dimension, and only elements that fit their own schema.",
        .delimiter = type->delimiter,
        .element = element,
    };
    return true;
}
