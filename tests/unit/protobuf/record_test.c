/* record_test.c - odd and hostile records and schemas, and the logical types at their edges. */
#include "plugins/sdk/protobuf/mapping.h"
#include "plugins/sdk/protobuf/wire.h"
#include "tests/unit/support/test.h"
#include <culvert/text.h>

#define HEAD                                                                                       \
    "syntax = 'proto3'; import 'google/protobuf/timestamp.proto';"                                 \
    "import 'google/type/date.proto'; import 'google/type/timeofday.proto';"                       \
    "import 'confluent/type/decimal.proto';"
#define BYTES(literal) {literal, sizeof(literal) - 1}

/* The record as Java's toString gives it, or the error. */
static const char *read_as_text(cv_test *t, const char *text, cv_str bytes) {
    uint32_t flags = CV_PB_UNWRAP | CV_PB_OPTIONAL_FOR_PROTO2;
    cv_error err;
    const cv_schema *schema;
    cv_value value;
    const struct pb_file *file = pb_load(t->arena, cv_cstr(text), NULL, &err);
    const cv_pb_decoder *decoder =
        file ? cv_pb_decoder_new(t->arena, file->top.messages.items[0], 0, flags, &schema, &err)
             : NULL;
    if (!decoder || cv_pb_decode(decoder, bytes, t->arena, &value, &err) != CV_OK)
        return cv_str_copy(t->arena, cv_cstr(err.message)).data;
    cv_buffer out = {0};
    cv_write_text(&out, schema, value);
    const char *result = cv_str_copy(t->arena, cv_buffer_str(&out)).data;
    cv_buffer_free(&out);
    return result;
}

static const char *read_fields(cv_test *t, const char *fields, cv_str bytes) {
    return read_as_text(t, cv_str_format(t->arena, HEAD "message M { %s }", fields).data, bytes);
}

CV_TEST(odd_records_are_read_or_refused, t) {
    static const char *const nested = "M m = 1; repeated int32 r = 2; string s = 3;";
    static const char *const choice = "oneof o { M a = 1; M b = 2; } repeated int32 r = 3;";
    static const char *const decimal = "confluent.type.Decimal d = 1;";
    const struct {
        const char *fields;
        cv_str bytes;
        const char *want;
    } cases[] = {
        {nested, BYTES("\x0a\x02\x10\x01\x0a\x02\x10\x02\x0a\x02\x10\x03"), "m=Struct{r=[1, 2, 3]"},
        {nested, BYTES("\x0a\x01\x10\x0a\x01\x01"), "field \"m\": the Protobuf data ends"},
        {nested, BYTES("\x1a\xff\xff\xff\xff\xff\xff\xff\xff\x7f"), "ends in the middle"},
        {nested, BYTES("\x10\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"), "more than ten bytes"},
        {nested, BYTES("\x12\x01\x80"), "field \"r\": the Protobuf data ends"},
        {nested, BYTES("\x0a\x03\x1a\x01\xff"), "field \"m.s\": a string is not UTF-8"},
        {nested, BYTES("\x0e"), "invalid wire type"},
        {nested, BYTES("\x0c"), "invalid wire type"},
        {nested, BYTES("\x4b\x54"), "a group ends with another's number"},
        {nested, BYTES("\x80\x80\x80\x80\x10"), "invalid number"},
        {choice, BYTES("\x0a\x02\x18\x01\x0a\x02\x18\x02"), "o=Struct{a=Struct{r=[1, 2]}}"},
        {choice, BYTES("\x0a\x02\x18\x01\x12\x00\x0a\x02\x18\x02"), "o=Struct{a=Struct{r=[2]}}"},
        {"int32 n = 1 [(confluent.field_meta).params = { key: 'connect.type' value: 'int8' }];",
         BYTES("\x08\x80\x01"), "out of range for its connect.type"},
        {decimal, BYTES("\x0a\x00"), "d=0}"},
        {decimal, BYTES("\x0a\x08\x0a\x02\x30\x39\x10\x04\x18\x02"), "d=123.5}"},
        {decimal, BYTES("\x0a\x08\x0a\x02\xfc\x19\x10\x02\x18\x02"), "d=-10}"},
        {decimal, BYTES("\x0a\x04\x18\x80\x80\x02"), "scale is not from"},
        {"google.type.Date d = 1;", BYTES("\x0a\x00"), "Struct{}"},
        {"google.type.Date d = 1;", BYTES("\x0a\x06\x08\x01\x10\x02\x18\x1e"),
         "not in the calendar"},
        {"google.type.TimeOfDay t = 1;", BYTES("\x0a\x02\x10\x3c"), "out of range"},
        {"google.protobuf.Timestamp t = 1;", BYTES("\x0a\x07\x08\xff\xff\xff\xff\xff\x7f"), "9999"},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].want;
        CV_EXPECT_HAS(t, read_fields(t, cases[i].fields, cases[i].bytes), cases[i].want);
    }
}

static cv_str repeated(cv_test *t, cv_str piece, size_t times) {
    char *all = cv_arena_zero(t->arena, piece.size * times + 1, 1);
    for (size_t i = 0; i < times; i++)
        memcpy(all + i * piece.size, piece.data, piece.size);
    return cv_str_of(all, piece.size * times);
}

static cv_str in_field_1(cv_test *t, cv_str inner) {
    char head[1 + MAX_VARINT_SIZE] = {1 << 3 | WIRE_SIZED};
    return cv_str_concat(t->arena, cv_str_of(head, wire_put_varint(head + 1, inner.size) - head),
                         inner);
}

CV_TEST(nesting_is_bounded, t) {
    cv_str bytes = cv_cstr("");
    for (int depth = 0; depth < PB_MAX_NESTING; depth++)
        bytes = in_field_1(t, bytes);
    CV_EXPECT_HAS(t, read_fields(t, "M m = 1;", bytes), "Struct{m=Struct{m=");
    CV_EXPECT_HAS(t, read_fields(t, "M m = 1;", in_field_1(t, bytes)), "more than 100 levels");
    CV_EXPECT_HAS(t, read_fields(t, "", repeated(t, cv_cstr("\x0b"), 1000000)), "too deeply");
    CV_EXPECT_HAS(t, read_as_text(t, repeated(t, cv_cstr("message M {"), 100000).data, bytes),
                  "more than 100 levels");
}

CV_TEST(memory_is_bounded_by_the_bytes, t) {
    cv_buffer fields = {0};
    cv_buffer_add_cstr(&fields, "repeated M m = 1;");
    for (int number = 2; number <= 1000; number++)
        cv_buffer_printf(&fields, "int32 f%d = %d;", number, number);
    cv_str empties = repeated(t, (cv_str)BYTES("\x0a\x00"), 10000);
    CV_EXPECT_HAS(t, read_fields(t, cv_buffer_cstr(&fields), empties), "far more values");
    CV_EXPECT(t, cv_arena_used(t->arena) < 20 << 20);
    cv_buffer_free(&fields);

    cv_str pieces = repeated(t, cv_cstr("\x0a\x02\x10\x07"), 100000);
    size_t before = cv_arena_used(t->arena);
    CV_EXPECT_HAS(t, read_fields(t, "M m = 1; int32 n = 2;", pieces), "m=Struct{n=7}");
    CV_EXPECT(t, cv_arena_used(t->arena) - before < 4 * pieces.size);
}

CV_TEST(a_package_may_be_named_after_a_topic, t) {
    const char *text = "package my-db.1st; message M { optional .my-db.1st.M m = 1; }";
    CV_EXPECT_HAS(t, read_as_text(t, text, (cv_str)BYTES("\x0a\x00")), "Struct{m=Struct{}}");
}

CV_TEST(bad_text_is_refused_with_its_cause, t) {
    static const char *const cases[][2] = {
        {"message M {\r\n  int32 a = 1\r\n\r\n}", "line 2: expected \";\""},
        {"message M {\n  reserved 2\n  int32 a = 1;\n}", "line 2: expected \";\""},
        {"message M { int32 a = 1;", "expected \"}\", but the text ends"},
        {"message M { /* ", "a comment is not closed"},
        {"import \"a\n\";", "a string is not closed"},
        {"import '\\q';", "invalid escape"},
        {"syntax = \xe2\x80\x9cproto3\xe2\x80\x9d;", "curly quotes"},
        {"edition = '2023';", "editions are not supported"},
        {"{\"type\": \"record\"}", "expected a .proto statement"},
        {"message M { int32 a = 4294967297; }", "a 32-bit integer"},
        {"message M { int32 a = 0; }", "field \"M.a\": its number must be"},
        {"message M { int32 a = 1; int32 b = 1; }", "have the same number"},
        {"message M { int32 a = 1; bool a = 2; }", "two fields are named \"a\""},
        {"message M {} enum M { A = 0; }", "\"M\" is declared twice"},
        {"message M { N n = 1; }", "type \"N\" is not declared"},
        {"import 'n.proto'; message M { N n = 1; }", "import \"n.proto\" was not found"},
        {"message M { enum E {} }", "enum \"M.E\": it has no values"},
        {"message M { optional uint32 a = 1 [default = -1]; }", "default does not fit"},
        {"message M { oneof o { map<int32, int32> m = 1; } }", "a member of a oneof"},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i][0];
        CV_EXPECT_HAS(t, read_as_text(t, cases[i][0], cv_cstr("")), cases[i][1]);
    }
}

static void expect_round_trip(cv_test *t, cv_value value) {
    enum pb_kind kind = pb_logical_kind(value.logical);
    struct pb_parts parts;
    cv_value back = cv_null();
    CV_EXPECT(t, !pb_logical_split(kind, value, &parts) &&
                     !pb_logical_join(kind, &parts, t->arena, &back));
    CV_EXPECT(t, cv_value_equal(value, back));
}

CV_TEST(logical_values_survive_their_messages, t) {
    for (int round = 0; round < 2000; round++) {
        int64_t signed_bits = (int64_t)cv_test_random(t, 0) >> (19 + cv_test_random(t, 45));
        expect_round_trip(t, cv_temporal(CV_TIMESTAMP, signed_bits));
        expect_round_trip(t, cv_temporal(CV_DATE, (int32_t)signed_bits));
        expect_round_trip(t, cv_temporal(CV_TIME, (int64_t)cv_test_random(t, 86400001)));
    }
}

CV_TEST(a_decimals_precision_is_its_count_of_digits, t) {
    for (size_t digits = 1; digits < 60; digits++) {
        cv_str texts[] = {
            repeated(t, cv_cstr("9"), digits),
            cv_str_concat(t->arena, cv_cstr("-1"), repeated(t, cv_cstr("0"), digits - 1))};
        for (size_t i = 0; i < CV_COUNT(texts); i++) {
            cv_value decimal;
            struct pb_parts parts;
            cv_read_decimal(t->arena, texts[i], &decimal);
            pb_logical_split(PB_DECIMAL, decimal, &parts);
            CV_EXPECT_INT(t, parts.numbers[1], (int64_t)digits);
            expect_round_trip(t, decimal);
        }
    }
}
