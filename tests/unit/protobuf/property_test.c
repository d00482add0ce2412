/* property_test.c - random messages and values, with protobuf-c as a second codec. */
#include "plugins/sdk/protobuf/mapping.h"
#include "tests/unit/support/test.h"
#include <assert.h>
#include <protobuf-c/protobuf-c.h>

#define MAX_FIELDS 8
#define MAX_LEVELS 3

/* What protobuf-c reads into and writes from, whatever the fields' types. */
struct c_message {
    ProtobufCMessage base;
    struct c_slot {
        union {
            protobuf_c_boolean has;
            size_t count;
        } quantity;
        union {
            ProtobufCBinaryData widest;
            char *items;
        } value;
    } slots[MAX_FIELDS];
};

static const struct kind {
    const char *name;
    ProtobufCType type;
    cv_type connect;
    size_t size;
} kinds[] = {
    {"int32", PROTOBUF_C_TYPE_INT32, CV_INT32, 4},
    {"sint32", PROTOBUF_C_TYPE_SINT32, CV_INT32, 4},
    {"sfixed32", PROTOBUF_C_TYPE_SFIXED32, CV_INT32, 4},
    {"int64", PROTOBUF_C_TYPE_INT64, CV_INT64, 8},
    {"sint64", PROTOBUF_C_TYPE_SINT64, CV_INT64, 8},
    {"sfixed64", PROTOBUF_C_TYPE_SFIXED64, CV_INT64, 8},
    {"uint32", PROTOBUF_C_TYPE_UINT32, CV_INT64, 4},
    {"fixed32", PROTOBUF_C_TYPE_FIXED32, CV_INT64, 4},
    {"uint64", PROTOBUF_C_TYPE_UINT64, CV_INT64, 8},
    {"fixed64", PROTOBUF_C_TYPE_FIXED64, CV_INT64, 8},
    {"float", PROTOBUF_C_TYPE_FLOAT, CV_FLOAT32, 4},
    {"double", PROTOBUF_C_TYPE_DOUBLE, CV_FLOAT64, 8},
    {"bool", PROTOBUF_C_TYPE_BOOL, CV_BOOLEAN, sizeof(protobuf_c_boolean)},
    {"string", PROTOBUF_C_TYPE_STRING, CV_STRING, sizeof(char *)},
    {"bytes", PROTOBUF_C_TYPE_BYTES, CV_BYTES, sizeof(ProtobufCBinaryData)},
    {NULL, PROTOBUF_C_TYPE_MESSAGE, CV_STRUCT, sizeof(void *)},
    {NULL, PROTOBUF_C_TYPE_MESSAGE, CV_STRUCT, sizeof(void *)},
};

static const struct kind *kind_of(const ProtobufCFieldDescriptor *field) {
    const struct kind *kind = kinds;
    while (kind->type != field->type)
        kind++;
    return kind;
}

/* Random schemas, as proto2 text and as protobuf-c's descriptors. */

static const ProtobufCMessageDescriptor *random_message(cv_test *t, size_t name, int level,
                                                        cv_buffer *text);

static ProtobufCFieldDescriptor random_field(cv_test *t, size_t at, uint32_t number, int level,
                                             cv_buffer *text) {
    const struct kind *kind = &kinds[cv_test_random(t, CV_COUNT(kinds) - (level ? 0 : 2))];
    size_t slot = offsetof(struct c_message, slots) + at * sizeof(struct c_slot);
    ProtobufCFieldDescriptor field = {.name = "f",
                                      .id = number,
                                      .label = (ProtobufCLabel)cv_test_random(t, 3),
                                      .type = kind->type,
                                      .quantifier_offset = slot,
                                      .offset = slot + offsetof(struct c_slot, value)};
    bool packed = field.label == PROTOBUF_C_LABEL_REPEATED && kind->connect < CV_STRING &&
                  cv_test_random(t, 2);
    field.flags = packed ? PROTOBUF_C_FIELD_FLAG_PACKED : 0;
    if (!kind->name)
        field.descriptor = random_message(t, at, level - 1, text);
    cv_buffer_printf(text, "%s %s f%zu = %u%s;\n",
                     (const char *[]){"required", "optional", "repeated"}[field.label],
                     kind->name ? kind->name : cv_str_format(t->arena, "M%zu", at).data, at, number,
                     packed ? " [packed = true]" : "");
    return field;
}

static const ProtobufCMessageDescriptor *random_message(cv_test *t, size_t name, int level,
                                                        cv_buffer *text) {
    size_t count = 1 + cv_test_random(t, MAX_FIELDS);
    ProtobufCFieldDescriptor *fields = cv_arena_zero(t->arena, count, sizeof *fields);
    ProtobufCIntRange *ranges = cv_arena_zero(t->arena, count + 1, sizeof *ranges);
    cv_buffer_printf(text, "message M%zu {\n", name);
    for (uint32_t i = 0, number = 0; i < count; i++) {
        number += 1 + cv_test_random(t, cv_test_random(t, 4) ? 3 : 1 << cv_test_random(t, 26));
        fields[i] = random_field(t, i, number, level, text);
        ranges[i] = (ProtobufCIntRange){(int)number, i};
    }
    cv_buffer_add_cstr(text, "}\n");
    ranges[count].orig_index = count;
    ProtobufCMessageDescriptor *message = cv_arena_alloc(t->arena, sizeof *message);
    *message = (ProtobufCMessageDescriptor){.magic = PROTOBUF_C__MESSAGE_DESCRIPTOR_MAGIC,
                                            .name = "M",
                                            .sizeof_message = sizeof(struct c_message),
                                            .n_fields = count,
                                            .fields = fields,
                                            .n_field_ranges = count,
                                            .field_ranges = ranges};
    return message;
}

/* Random values. */

static cv_value random_struct(cv_test *t, const ProtobufCMessageDescriptor *message);

static cv_value random_text(cv_test *t, cv_type type) {
    static const char *const pieces[] = {"a", "Z", " ", "\xc3\xa9", "\xf0\x9f\x98\x80"};
    cv_buffer text = {0};
    for (size_t left = cv_test_random(t, cv_test_random(t, 8) ? 6 : 200); left > 0; left--) {
        if (type == CV_BYTES)
            cv_buffer_add_byte(&text, (char)cv_test_random(t, 256));
        else
            cv_buffer_add_cstr(&text, pieces[cv_test_random(t, CV_COUNT(pieces))]);
    }
    cv_value value = cv_bytes(cv_str_copy(t->arena, cv_buffer_str(&text)));
    cv_buffer_free(&text);
    value.type = type;
    return value;
}

static cv_value random_item(cv_test *t, const ProtobufCFieldDescriptor *field) {
    const struct kind *kind = kind_of(field);
    int64_t bits = (int64_t)cv_test_random(t, 0) >> cv_test_random(t, 64);
    switch (kind->connect) {
    case CV_INT32:
        return cv_int32((int32_t)bits);
    case CV_INT64:
        return cv_int64(kind->size == 4 ? (uint32_t)bits : bits);
    case CV_FLOAT32:
        return cv_float32((float)bits / 7);
    case CV_FLOAT64:
        return cv_float64((double)bits / 7);
    case CV_BOOLEAN:
        return cv_boolean(bits & 1);
    case CV_STRUCT:
        assert(field->descriptor);
        return random_struct(t, field->descriptor);
    default:
        return random_text(t, kind->connect);
    }
}

static cv_value random_struct(cv_test *t, const ProtobufCMessageDescriptor *message) {
    cv_value *fields = cv_arena_zero(t->arena, message->n_fields, sizeof *fields);
    for (size_t i = 0; i < message->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->fields[i];
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            size_t count = cv_test_random(t, field->descriptor ? 6 : 20);
            cv_value *items = cv_values_new(t->arena, count);
            for (size_t j = 0; j < count; j++)
                items[j] = random_item(t, field);
            fields[i] = cv_container(CV_ARRAY, items, count);
        } else if (field->label == PROTOBUF_C_LABEL_REQUIRED || cv_test_random(t, 3)) {
            fields[i] = random_item(t, field);
        }
    }
    return cv_container(CV_STRUCT, fields, message->n_fields);
}

/* What protobuf-c has read, as values that borrow from it. */

static cv_value from_c(cv_test *t, const struct c_message *message);

static cv_value item_from_c(cv_test *t, const struct kind *kind, const void *place) {
    const ProtobufCBinaryData *bytes = place;
    switch (kind->connect) {
    case CV_INT32:
        return cv_int32(*(const int32_t *)place);
    case CV_INT64:
        return cv_int64(kind->size == 4 ? *(const uint32_t *)place : *(const int64_t *)place);
    case CV_FLOAT32:
        return cv_float32(*(const float *)place);
    case CV_FLOAT64:
        return cv_float64(*(const double *)place);
    case CV_BOOLEAN:
        return cv_boolean(*(const protobuf_c_boolean *)place);
    case CV_STRING:
        return cv_string(cv_cstr(*(const char *const *)place));
    case CV_BYTES:
        return cv_bytes(bytes->len ? cv_str_of(bytes->data, bytes->len) : cv_cstr(""));
    default:
        return from_c(t, *(const struct c_message *const *)place);
    }
}

static cv_value from_c(cv_test *t, const struct c_message *message) {
    if (!message)
        return cv_null();
    const ProtobufCMessageDescriptor *type = message->base.descriptor;
    cv_value *fields = cv_arena_zero(t->arena, type->n_fields, sizeof *fields);
    for (size_t i = 0; i < type->n_fields; i++) {
        const struct kind *kind = kind_of(&type->fields[i]);
        const struct c_slot *slot = &message->slots[i];
        bool pointer = kind->connect == CV_STRING || kind->connect == CV_STRUCT;
        if (type->fields[i].label == PROTOBUF_C_LABEL_REPEATED) {
            cv_value *items = cv_values_new(t->arena, slot->quantity.count);
            for (size_t j = 0; j < slot->quantity.count; j++)
                items[j] = item_from_c(t, kind, slot->value.items + j * kind->size);
            fields[i] = cv_container(CV_ARRAY, items, slot->quantity.count);
        } else if (type->fields[i].label == PROTOBUF_C_LABEL_REQUIRED || pointer ||
                   slot->quantity.has) {
            fields[i] = item_from_c(t, kind, &slot->value);
        }
    }
    return cv_container(CV_STRUCT, fields, type->n_fields);
}

/* The properties. */

struct codec {
    const ProtobufCMessageDescriptor *second;
    const cv_schema *schema;
    const cv_pb_decoder *decoder;
    const cv_pb_encoder *encoder;
};

static struct codec random_codec(cv_test *t) {
    uint32_t flags = CV_PB_OPTIONAL_FOR_PROTO2 | CV_PB_KEEP_NULLS;
    cv_buffer text = {0};
    cv_error err;
    struct codec codec = {.second = random_message(t, 0, MAX_LEVELS - 1, &text)};
    t->row = cv_str_copy(t->arena, cv_buffer_str(&text)).data;
    cv_buffer_free(&text);
    const cv_pb_message *message =
        pb_load(t->arena, cv_cstr(t->row), NULL, &err)->top.messages.items[0];
    codec.decoder = cv_pb_decoder_new(t->arena, message, 0, flags, &codec.schema, &err);
    struct pb_match match = {codec.schema, .target = message};
    codec.encoder = pb_encoder_new(t->arena, &match, flags, &err);
    return codec;
}

static cv_str encode(cv_test *t, const struct codec *codec, cv_value value) {
    cv_buffer out = {0};
    cv_error err;
    CV_EXPECT_OK(t, cv_pb_encode(codec->encoder, value, &out, &err), &err);
    cv_str bytes = cv_str_copy(t->arena, cv_buffer_str(&out));
    cv_buffer_free(&out);
    return bytes;
}

CV_TEST(protobuf_c_reads_the_same_values_and_writes_the_same_bytes, t) {
    for (int round = 0; round < 1000 && !t->failures; round++) {
        struct codec codec = random_codec(t);
        cv_value value = random_struct(t, codec.second), back = cv_null();
        cv_str ours = encode(t, &codec, value);
        ProtobufCMessage *read =
            protobuf_c_message_unpack(codec.second, NULL, ours.size, (const uint8_t *)ours.data);
        if (!CV_EXPECT(t, read))
            return;
        CV_EXPECT(t, cv_value_equal(from_c(t, (const struct c_message *)read), value));

        uint8_t *room = cv_arena_alloc(t->arena, protobuf_c_message_get_packed_size(read));
        cv_str theirs = cv_str_of(room, protobuf_c_message_pack(read, room));
        protobuf_c_message_free_unpacked(read, NULL);
        CV_EXPECT_BYTES(t, ours, theirs);
        cv_error err;
        CV_EXPECT_OK(t, cv_pb_decode(codec.decoder, theirs, t->arena, &back, &err), &err);
        CV_EXPECT(t, cv_value_equal(back, value));
    }
}

CV_TEST(damaged_bytes_are_refused_or_fit_the_schema, t) {
    int refused = 0, read = 0;
    for (int round = 0; round < 200 && !t->failures; round++) {
        struct codec codec = random_codec(t);
        cv_str whole = encode(t, &codec, random_struct(t, codec.second));
        for (int i = 0; i < 10 && whole.size > 0; i++) {
            size_t size = i % 2 ? whole.size : 1 + cv_test_random(t, whole.size);
            char *bytes = memcpy(cv_arena_alloc(t->arena, size), whole.data, size);
            bytes[cv_test_random(t, size)] = (char)cv_test_random(t, 256);
            cv_value value;
            cv_error err;
            if (cv_pb_decode(codec.decoder, cv_str_of(bytes, size), t->arena, &value, &err) ==
                CV_OK)
                read += CV_EXPECT_OK(t, cv_schema_check(codec.schema, value, &err), &err);
            else
                refused += CV_EXPECT_INT(t, err.status, CV_ERR_DATA);
        }
    }
    CV_EXPECT(t, refused > 100 && read > 100);
}
