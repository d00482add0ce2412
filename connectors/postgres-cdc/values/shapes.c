/* shapes.c - PostgreSQL's geometric types and PostGIS's, as well-known binary. */
#include "connectors/postgres-cdc/values/family.h"

#include <endian.h>

enum { WKB_POINT = 1, WKB_LINE_STRING, WKB_POLYGON };
#define WKB_HAS_SRID 0x20000000

static const cv_schema point = {
    NAMED(CV_STRUCT, "io.debezium.data.geometry.Point"),
    .doc = TEXT("Geometry (POINT)"),
    FIELDS({TEXT("x"), REQUIRED(CV_FLOAT64)}, {TEXT("y"), REQUIRED(CV_FLOAT64)},
           {TEXT("wkb"), OPTIONAL(CV_BYTES)}, {TEXT("srid"), OPTIONAL(CV_INT32)}),
};
static const cv_schema circle = {
    NAMED(CV_STRUCT, "io.debezium.data.geometry.Circle"),
    .doc = TEXT("Geometry (CIRCLE)"),
    FIELDS({TEXT("center"), &point}, {TEXT("radius"), REQUIRED(CV_FLOAT64)}),
};
static const cv_schema line = {
    NAMED(CV_STRUCT, "io.debezium.data.geometry.Line"),
    .doc = TEXT("Geometry (LINE)"),
    FIELDS({TEXT("a"), REQUIRED(CV_FLOAT64)}, {TEXT("b"), REQUIRED(CV_FLOAT64)},
           {TEXT("c"), REQUIRED(CV_FLOAT64)}),
};
static const cv_schema extensions = {
    .type = CV_MAP, .optional = true, .keys = REQUIRED(CV_STRING), .values = REQUIRED(CV_STRING)};
static const cv_schema geometry = {
    .type = CV_STRUCT,
    .name = TEXT("io.debezium.data.geometry.Geometry"),
    .has_version = true,
    .version = 2,
    .doc = TEXT("Geometry"),
    FIELDS({TEXT("wkb"), REQUIRED(CV_BYTES)}, {TEXT("srid"), OPTIONAL(CV_INT32)},
           {TEXT("extensions"), &extensions}),
};
static const cv_schema geography = {
    NAMED(CV_STRUCT, "io.debezium.data.geometry.Geography"),
    .doc = TEXT("Geography"),
    FIELDS({TEXT("wkb"), REQUIRED(CV_BYTES)}, {TEXT("srid"), OPTIONAL(CV_INT32)}),
};

static const struct {
    const cv_schema *schema;
    size_t numbers; /* 0 for any number of points. */
    const char *name, *zero;
} forms[] = {
    [SHAPE_POINT] = {&point, 2, NULL, "(0,0)"},
    [SHAPE_CIRCLE] = {&circle, 3, NULL, "<(0,0),0>"},
    [SHAPE_LINE] = {&line, 3, NULL, "{0,1,0}"},
    [SHAPE_BOX] = {&geometry, 4, "box", "(0,0),(1,1)"},
    [SHAPE_LSEG] = {&geometry, 4, "lseg", "[(0,0),(1,0)]"},
    [SHAPE_PATH] = {&geometry, 0, "path", "[(0,0),(1,0)]"},
    [SHAPE_POLYGON] = {&geometry, 0, "polygon", "((0,0),(1,0),(0,1))"},
};

/* The numbers between the commas, less their brackets, with room for one more point. */
static cv_value *read_numbers(cv_arena *arena, cv_str text, size_t *count) {
    size_t most = 3;
    for (size_t i = 0; i < text.size; i++)
        most += text.data[i] == ',';
    cv_value *numbers = cv_values_new(arena, most);
    *count = 0;
    for (cv_str part; cv_str_split(&text, ',', &part);) {
        while (part.size > 0 && strchr("([{<", part.data[0]))
            part = cv_str_of(part.data + 1, part.size - 1);
        while (part.size > 0 && strchr(")]}>", part.data[part.size - 1]))
            part.size--;
        if (!real_read(CV_FLOAT64, part, &numbers[(*count)++]))
            return NULL;
    }
    return numbers;
}

static void write_word(cv_buffer *out, size_t number) {
    uint32_t word = htole32((uint32_t)number);
    cv_buffer_add(out, cv_str_of(&word, sizeof word));
}

static cv_value wkb_of(struct scratch *scratch, int kind, const cv_value *numbers, size_t count) {
    cv_buffer *out = scratch_text(scratch);
    cv_buffer_add_byte(out, 1); /* Little-endian. */
    write_word(out, (size_t)kind);
    if (kind == WKB_POLYGON)
        write_word(out, 1); /* Rings. */
    if (kind != WKB_POINT)
        write_word(out, count / 2);
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = htole64((uint64_t)numbers[i].as.integer);
        cv_buffer_add(out, cv_str_of(&bits, sizeof bits));
    }
    return cv_bytes(cv_value_str(scratch_take(scratch)));
}

static cv_value outline(int32_t form, struct scratch *scratch, cv_value *at, size_t count) {
    if (form == SHAPE_BOX) {
        cv_value ring[] = {at[0], at[1], at[0], at[3], at[2], at[3], at[2], at[1], at[0], at[1]};
        return wkb_of(scratch, WKB_POLYGON, ring, CV_COUNT(ring));
    }
    if (form != SHAPE_POLYGON)
        return wkb_of(scratch, WKB_LINE_STRING, at, count);
    if (at[0].as.real != at[count - 2].as.real || at[1].as.real != at[count - 1].as.real) {
        at[count++] = at[0];
        at[count++] = at[1];
    }
    return wkb_of(scratch, WKB_POLYGON, at, count);
}

static bool read_shape(const struct codec *codec, struct scratch *scratch, cv_str text,
                       cv_value *out) {
    cv_arena *arena = scratch->arena;
    size_t count, wanted = forms[codec->form].numbers;
    cv_value *at = read_numbers(arena, text, &count);
    if (!at || count < 2 || (wanted ? count != wanted : count % 2 != 0))
        return false;
    if (codec->form == SHAPE_LINE) {
        *out = cv_container(CV_STRUCT, at, count);
    } else if (codec->form == SHAPE_POINT || codec->form == SHAPE_CIRCLE) {
        cv_value wkb = wkb_of(scratch, WKB_POINT, at, 2);
        *out = STRUCT_VALUE(arena, at[0], at[1], wkb, cv_null());
        if (codec->form == SHAPE_CIRCLE)
            *out = STRUCT_VALUE(arena, *out, at[2]);
    } else {
        cv_value notes[] = {cv_string(cv_cstr("type")), cv_string(cv_cstr(forms[codec->form].name)),
                            cv_string(cv_cstr("closed")),
                            cv_string(cv_cstr(text.data[0] == '(' ? "true" : "false"))};
        cv_value wkb = outline(codec->form, scratch, at, count);
        *out = STRUCT_VALUE(arena, wkb, cv_null(),
                            values_of(arena, CV_MAP, notes, codec->form == SHAPE_PATH ? 2 : 1));
    }
    return true;
}

const char *shape_codec(struct codec *codec, const struct request *request) {
    codec->read = read_shape;
    codec->schema = *forms[request->form].schema;
    return forms[request->form].zero;
}

/* Hexadecimal: the byte order, a word of type and flags, and then perhaps the SRID. */
static bool read_spatial(const struct codec *codec, struct scratch *scratch, cv_str text,
                         cv_value *out) {
    cv_str wkb;
    uint32_t words[2];
    if (!hex_read(scratch->arena, text, &wkb) || wkb.size < 1 + sizeof words)
        return false;
    memcpy(words, wkb.data + 1, sizeof words);
    for (size_t i = 0; i < CV_COUNT(words); i++)
        words[i] = wkb.data[0] ? le32toh(words[i]) : be32toh(words[i]);
    cv_value fields[] = {cv_bytes(wkb),
                         words[0] & WKB_HAS_SRID ? cv_int32((int32_t)words[1]) : cv_null(),
                         cv_null()};
    *out = values_of(scratch->arena, CV_STRUCT, fields, codec->schema.field_count);
    return true;
}

const char *spatial_codec(struct codec *codec, const struct request *request) {
    codec->read = read_spatial;
    codec->schema = request->form ? geography : geometry;
    return "010700000000000000"; /* An empty collection. */
}
