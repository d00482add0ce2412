/* property_test.c - random schemas and data, with avro-c as the other writer and reader. */
#include "support.h"
#include <avro.h>

#define ROUNDS 300
#define DATA_PER_SCHEMA 4
#define MAX_DATUM (1 << 20)

/* Schemas. */

enum {
    PRIMITIVES = 7,
    ENUM = PRIMITIVES,
    FIXED,
    LEAVES,
    ARRAY = LEAVES,
    MAP,
    RECORD,
    UNION,
    KINDS
};

struct author {
    cv_test *t;
    cv_buffer text;
    int names;
};

static void write_type(struct author *, int kind, int depth);

static void write_any(struct author *author, int depth) {
    write_type(author, (int)cv_test_random(author->t, depth > 0 ? KINDS : LEAVES), depth - 1);
}

static void write_record(struct author *author, int depth) {
    int name = author->names++;
    cv_buffer_printf(&author->text, "{'type':'record','name':'R%d','fields':[", name);
    for (int i = 0, count = 1 + (int)cv_test_random(author->t, 5); i < count; i++) {
        cv_buffer_printf(&author->text, "%s{'name':'f%d','type':", i ? "," : "", i);
        if (cv_test_random(author->t, 12) == 0)
            cv_buffer_printf(&author->text, "['null','R%d']", name);
        else
            write_any(author, depth);
        cv_buffer_add_byte(&author->text, '}');
    }
    cv_buffer_add_cstr(&author->text, "]}");
}

/* Null, if it is there, comes anywhere; the other branches are of different kinds. */
static void write_union(struct author *author, int depth) {
    int count = 1 + (int)cv_test_random(author->t, 3), null = (int)cv_test_random(author->t, 5);
    int kinds = depth > 0 ? UNION : LEAVES, first = (int)cv_test_random(author->t, kinds);
    cv_buffer_add_byte(&author->text, '[');
    for (int i = 0; i < count; i++) {
        cv_buffer_printf(&author->text, "%s%s", i ? "," : "", i == null ? "'null'," : "");
        write_type(author, (first + 2 * i) % kinds, depth - 1);
    }
    cv_buffer_add_cstr(&author->text, null == count ? ",'null']" : "]");
}

static void write_type(struct author *author, int kind, int depth) {
    static const char *const primitives[PRIMITIVES] = {"boolean", "int",   "long",  "float",
                                                       "double",  "bytes", "string"};
    cv_buffer *text = &author->text;
    if (kind < PRIMITIVES) {
        cv_buffer_printf(text, "'%s'", primitives[kind]);
    } else if (kind == ENUM) {
        cv_buffer_printf(text, "{'type':'enum','name':'E%d','symbols':['C','A','B']}",
                         author->names++);
    } else if (kind == FIXED) {
        cv_buffer_printf(text, "{'type':'fixed','name':'F%d','size':%d}", author->names++,
                         1 + (int)cv_test_random(author->t, 9));
    } else if (kind == RECORD) {
        write_record(author, depth);
    } else if (kind == UNION) {
        write_union(author, depth);
    } else {
        cv_buffer_add_cstr(text,
                           kind == MAP ? "{'type':'map','values':" : "{'type':'array','items':");
        write_any(author, depth);
        cv_buffer_add_byte(text, '}');
    }
}

/* Data: each function fills avro-c's value, and returns what Connect is to see. */

static cv_value fill(cv_test *, avro_value_t *, int depth);

static cv_str random_text(cv_test *t) {
    static const char *const pieces[] = {"",  "a",  "eight by", "é",
                                         "€", "😀", "\n\"",     "0123456789abcdef"};
    cv_str text = cv_cstr("");
    for (uint64_t count = cv_test_random(t, 10); count > 0; count--)
        text = cv_str_concat(t->arena, text, cv_cstr(pieces[cv_test_random(t, CV_COUNT(pieces))]));
    return text;
}

static cv_str random_bytes(cv_test *t, size_t size) {
    char *bytes = cv_arena_alloc(t->arena, size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)cv_test_random(t, 256);
    return cv_str_of(bytes, size);
}

static cv_value fill_leaf(cv_test *t, avro_value_t *value) {
    int64_t number = (int64_t)cv_test_random(t, 0) >> cv_test_random(t, 64);
    avro_schema_t schema = value->iface->get_schema(value->iface, value->self);
    cv_str text;
    switch (avro_typeof(schema)) {
    case AVRO_BOOLEAN:
        avro_value_set_boolean(value, (int)(number & 1));
        return cv_boolean(number & 1);
    case AVRO_INT32:
        avro_value_set_int(value, (int32_t)number);
        return cv_int32((int32_t)number);
    case AVRO_INT64:
        avro_value_set_long(value, number);
        return cv_int64(number);
    case AVRO_FLOAT:
        avro_value_set_float(value, (float)number / 7);
        return cv_float32((float)number / 7);
    case AVRO_DOUBLE:
        avro_value_set_double(value, (double)number / 7);
        return cv_float64((double)number / 7);
    case AVRO_STRING:
        text = random_text(t);
        avro_value_set_string(value, text.data);
        return cv_string(text);
    case AVRO_BYTES:
        text = random_bytes(t, 1 + cv_test_random(t, 200));
        avro_value_set_bytes(value, (void *)text.data, text.size);
        return cv_bytes(text);
    case AVRO_FIXED:
        text = random_bytes(t, avro_schema_fixed_size(schema));
        avro_value_set_fixed(value, (void *)text.data, text.size);
        return cv_bytes(text);
    case AVRO_ENUM:
        avro_value_set_enum(value, (int)((uint64_t)number % 3));
        return cv_string(cv_str_of(&"CAB"[(uint64_t)number % 3], 1));
    default:
        return cv_null();
    }
}

static cv_value fill_union(cv_test *t, avro_value_t *value, int depth) {
    avro_schema_t schema = avro_value_get_schema(value);
    int count = (int)avro_schema_union_size(schema), null = -1;
    for (int i = 0; i < count; i++)
        null = is_avro_null(avro_schema_union_branch(schema, i)) ? i : null;
    int chosen = depth <= 0 && null >= 0 ? null : (int)cv_test_random(t, count);
    avro_value_t branch;
    if (avro_value_set_branch(value, chosen, &branch) != 0)
        abort();
    cv_value held = fill(t, &branch, depth - 1);
    int members = count - (null >= 0);
    if (members == 1 || chosen == null)
        return held;
    cv_value *fields = cv_arena_zero(t->arena, members, sizeof *fields);
    fields[chosen - (null >= 0 && null < chosen)] = held;
    return cv_container(CV_STRUCT, fields, members);
}

static cv_value fill(cv_test *t, avro_value_t *value, int depth) {
    avro_type_t type = avro_typeof(value->iface->get_schema(value->iface, value->self));
    if (type == AVRO_UNION)
        return fill_union(t, value, depth);
    if (type != AVRO_RECORD && type != AVRO_ARRAY && type != AVRO_MAP)
        return fill_leaf(t, value);
    size_t count = cv_test_random(t, 4);
    if (type == AVRO_RECORD)
        avro_value_get_size(value, &count);
    cv_value *items = cv_values_new(t->arena, 2 * count), *next = items;
    for (size_t i = 0; i < count; i++) {
        avro_value_t child;
        int failed;
        if (type == AVRO_MAP) {
            *next++ = cv_string(cv_str_format(t->arena, "%zu%s", i, random_text(t).data));
            failed = avro_value_add(value, next[-1].as.data, &child, NULL, NULL);
        } else if (type == AVRO_ARRAY) {
            failed = avro_value_append(value, &child, NULL);
        } else {
            failed = avro_value_get_by_index(value, i, &child, NULL);
        }
        if (failed)
            abort();
        *next++ = fill(t, &child, depth - 1);
    }
    return cv_container(type == AVRO_MAP     ? CV_MAP
                        : type == AVRO_ARRAY ? CV_ARRAY
                                             : CV_STRUCT,
                        items, count);
}

/* avro-c's side. */

struct peer {
    avro_schema_t schema;
    avro_value_iface_t *class;
    avro_value_t value;
};

static struct peer peer_open(cv_test *t, cv_str text) {
    struct peer peer;
    if (!CV_EXPECT_INT(t, avro_schema_from_json_length(text.data, text.size, &peer.schema), 0))
        abort();
    peer.class = avro_generic_class_from_schema(peer.schema);
    avro_generic_value_new(peer.class, &peer.value);
    return peer;
}

static void peer_close(struct peer *peer) {
    avro_value_decref(&peer->value);
    avro_value_iface_decref(peer->class);
    avro_schema_decref(peer->schema);
}

static cv_str peer_write(cv_test *t, struct peer *peer) {
    static char room[MAX_DATUM];
    avro_writer_t writer = avro_writer_memory(room, sizeof room);
    CV_EXPECT_INT(t, avro_value_write(writer, &peer->value), 0);
    cv_str bytes = cv_str_copy(t->arena, cv_str_of(room, avro_writer_tell(writer)));
    avro_writer_free(writer);
    return bytes;
}

static void peer_read(cv_test *t, struct peer *peer, cv_str bytes) {
    avro_reader_t reader = avro_reader_memory(bytes.data, (int64_t)bytes.size);
    CV_EXPECT_INT(t, avro_value_read(reader, &peer->value), 0);
    avro_reader_free(reader);
}

/* The properties. */

static void check_datum(cv_test *t, cv_str text, uint32_t flags) {
    const cv_avro_schema *avro = parsed(t, text.data);
    const cv_schema *schema = as_connect(t, avro, flags);
    struct peer writer = peer_open(t, text), reader = peer_open(t, text);
    cv_value want = fill(t, &writer.value, 6), got;
    cv_str theirs = peer_write(t, &writer), ours;
    cv_error err;

    CV_EXPECT_OK(t, cv_schema_check(schema, want, &err), &err);
    if (CV_EXPECT_OK(t, decode(t, avro, avro, flags, theirs, &got, &err), &err))
        CV_EXPECT(t, cv_value_equal(got, want));
    cv_str cut = cv_str_of(theirs.data, cv_test_random(t, theirs.size));
    CV_EXPECT_INT(t, decode(t, avro, avro, flags, cut, &got, &err), CV_ERR_DATA);

    CV_EXPECT_OK(t, encode(t, schema, avro, flags, want, &ours, &err), &err);
    peer_read(t, &reader, ours);
    CV_EXPECT(t, avro_value_equal(&reader.value, &writer.value));
    CV_EXPECT_INT(t, ours.size, theirs.size);
    peer_close(&writer);
    peer_close(&reader);

    /* The schema that is generated for it serves avro-c too, and brings the value back. */
    const cv_avro_schema *generated = cv_avro_from_connect(t->arena, schema, flags, &err);
    if (!CV_EXPECT_OK(t, generated ? CV_OK : err.status, &err))
        return;
    CV_EXPECT_OK(t, encode(t, schema, generated, flags, want, &ours, &err), &err);
    reader = peer_open(t, printed(t, generated));
    peer_read(t, &reader, ours);
    generated = parsed(t, printed(t, generated).data);
    if (CV_EXPECT_OK(t, decode(t, generated, generated, flags, peer_write(t, &reader), &got, &err),
                     &err))
        CV_EXPECT(t, cv_value_equal(got, want));
    CV_EXPECT_OK(t, cv_avro_check(generated, avro, &err), &err);
    peer_close(&reader);
}

CV_TEST(avro_c_agrees_on_random_schemas_and_data, t) {
    for (int round = 0; round < ROUNDS && t->failures == 0; round++) {
        struct author author = {.t = t};
        write_type(&author, ARRAY + (int)cv_test_random(t, KINDS - ARRAY), 3);
        cv_str text = quoted(t, cv_buffer_cstr(&author.text));
        cv_buffer_free(&author.text);
        t->row = text.data;
        CV_EXPECT_BYTES(t, printed(t, parsed(t, text.data)), text);
        for (int i = 0; i < DATA_PER_SCHEMA; i++)
            check_datum(t, text, i % 2 ? CV_AVRO_ENHANCED : CV_AVRO_GENERALIZED);
    }
}
