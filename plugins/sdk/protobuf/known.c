/* known.c - the well-known files, which a registry neither serves nor lists as references.
 *
 * Those that a generated schema can import may be registered, and so are laid out in full. */
#include "proto.h"

#define WRAPPERS "google/protobuf/wrappers.proto"

static const struct pb_known_type types[] = {
    {"confluent.type.Decimal", "confluent/type/decimal.proto", PB_DECIMAL, PB_NAMED},
    {"confluent.type.Variant", "confluent/type/variant.proto", PB_VARIANT, PB_NAMED},
    {"google.type.Date", "google/type/date.proto", PB_DATE, PB_NAMED},
    {"google.type.TimeOfDay", "google/type/timeofday.proto", PB_TIME, PB_NAMED},
    {"google.protobuf.Timestamp", "google/protobuf/timestamp.proto", PB_TIMESTAMP, PB_NAMED},
    {"google.protobuf.DoubleValue", WRAPPERS, PB_WRAPPER, PB_DOUBLE},
    {"google.protobuf.FloatValue", WRAPPERS, PB_WRAPPER, PB_FLOAT},
    {"google.protobuf.Int64Value", WRAPPERS, PB_WRAPPER, PB_INT64},
    {"google.protobuf.UInt64Value", WRAPPERS, PB_WRAPPER, PB_UINT64},
    {"google.protobuf.Int32Value", WRAPPERS, PB_WRAPPER, PB_INT32},
    {"google.protobuf.UInt32Value", WRAPPERS, PB_WRAPPER, PB_UINT32},
    {"google.protobuf.BoolValue", WRAPPERS, PB_WRAPPER, PB_BOOL},
    {"google.protobuf.StringValue", WRAPPERS, PB_WRAPPER, PB_STRING},
    {"google.protobuf.BytesValue", WRAPPERS, PB_WRAPPER, PB_BYTES},
};

/* clang-format off */
#define IN(package) "syntax = \"proto3\";\npackage " package ";\n\n"
#define JAVA(package, class)                                                                       \
    "option java_package = \"" package "\";\n"                                                     \
    "option java_outer_classname = \"" class "Proto\";\n"                                          \
    "option java_multiple_files = true;\n"
#define CORE_HEAD(class, go)                                                                       \
    IN("google.protobuf") JAVA("com.google.protobuf", class)                                       \
    "option go_package = \"google.golang.org/protobuf/types/known/" go "\";\n"                     \
    "option cc_enable_arenas = true;\n"                                                            \
    "option objc_class_prefix = \"GPB\";\n"                                                        \
    "option csharp_namespace = \"Google.Protobuf.WellKnownTypes\";\n\n"
#define TYPE_HEAD(class, go)                                                                       \
    IN("google.type") JAVA("com.google.type", class)                                               \
    "option go_package = \"google.golang.org/genproto/googleapis/type/" go ";" go "\";\n"          \
    "option objc_class_prefix = \"GTP\";\n\n"
#define FIELD(type, name, number) "  " type " " name " = " #number " [json_name = \"" name "\"];\n"
#define WRAPPER(name, type) "message " name "Value {\n" FIELD(type, "value", 1) "}\n"
#define DECIMAL IN("confluent.type")                                                               \
    "message Decimal {\n  bytes value = 1;\n  uint32 precision = 2;\n  int32 scale = 3;\n}\n"
/* NOLINTBEGIN(bugprone-macro-parentheses): `text` is a literal that joins the one before. */
#define CORE(name, text) {"google/protobuf/" name ".proto", IN("google.protobuf") text}
#define TYPE(name, text) {"google/type/" name ".proto", IN("google.type") text}
/* NOLINTEND(bugprone-macro-parentheses) */
#define IMPORT(name) "import \"google/protobuf/" name ".proto\";"

static const struct {
    const char *name, *text;
} files[] = {
    {WRAPPERS, CORE_HEAD("Wrappers", "wrapperspb")
        WRAPPER("Double", "double") WRAPPER("Float", "float") WRAPPER("Int64", "int64")
        WRAPPER("UInt64", "uint64") WRAPPER("Int32", "int32") WRAPPER("UInt32", "uint32")
        WRAPPER("Bool", "bool") WRAPPER("String", "string") WRAPPER("Bytes", "bytes")},
    {"google/protobuf/timestamp.proto", CORE_HEAD("Timestamp", "timestamppb")
        "message Timestamp {\n" FIELD("int64", "seconds", 1) FIELD("int32", "nanos", 2) "}\n"},
    {"google/type/date.proto", TYPE_HEAD("Date", "date")
        "message Date {\n  int32 year = 1;\n  int32 month = 2;\n  int32 day = 3;\n}\n"},
    {"google/type/timeofday.proto", TYPE_HEAD("TimeOfDay", "timeofday")
        "message TimeOfDay {\n  int32 hours = 1;\n  int32 minutes = 2;\n  int32 seconds = 3;\n"
        "  int32 nanos = 4;\n}\n"},
    {"confluent/type/decimal.proto", DECIMAL},
    {"confluent/types/decimal.proto", DECIMAL}, /* As some Python clients import it. */
    {"confluent/type/variant.proto", IN("confluent.type")
        "message Variant {\n  bytes metadata = 1;\n  bytes value = 2;\n}\n"},
    {"confluent/meta.proto", IN("confluent")
        "message Meta { string doc = 1; map<string, string> params = 2; repeated string tags = 3;"
        "  repeated Rule rules = 4; }"
        "message Rule { string name = 1; string doc = 2; string expr = 3; string sql = 4; }"},

    CORE("any", "message Any { string type_url = 1; bytes value = 2; }"),
    CORE("duration", "message Duration { int64 seconds = 1; int32 nanos = 2; }"),
    CORE("empty", "message Empty {}"),
    CORE("field_mask", "message FieldMask { repeated string paths = 1; }"),
    CORE("source_context", "message SourceContext { string file_name = 1; }"),
    CORE("struct",
        "message Struct { map<string, Value> fields = 1; }"
        "message Value { oneof kind { NullValue null_value = 1; double number_value = 2;"
        "  string string_value = 3; bool bool_value = 4; Struct struct_value = 5;"
        "  ListValue list_value = 6; } }"
        "message ListValue { repeated Value values = 1; }"
        "enum NullValue { NULL_VALUE = 0; }"),
    CORE("type", IMPORT("any") IMPORT("source_context")
        "message Type { string name = 1; repeated Field fields = 2; repeated string oneofs = 3;"
        "  repeated Option options = 4; SourceContext source_context = 5; Syntax syntax = 6;"
        "  string edition = 7; }"
        "message Field { Kind kind = 1; Cardinality cardinality = 2; int32 number = 3;"
        "  string name = 4; string type_url = 6; int32 oneof_index = 7; bool packed = 8;"
        "  repeated Option options = 9; string json_name = 10; string default_value = 11;"
        "  enum Kind { TYPE_UNKNOWN = 0; TYPE_DOUBLE = 1; TYPE_FLOAT = 2; TYPE_INT64 = 3;"
        "    TYPE_UINT64 = 4; TYPE_INT32 = 5; TYPE_FIXED64 = 6; TYPE_FIXED32 = 7; TYPE_BOOL = 8;"
        "    TYPE_STRING = 9; TYPE_GROUP = 10; TYPE_MESSAGE = 11; TYPE_BYTES = 12;"
        "    TYPE_UINT32 = 13; TYPE_ENUM = 14; TYPE_SFIXED32 = 15; TYPE_SFIXED64 = 16;"
        "    TYPE_SINT32 = 17; TYPE_SINT64 = 18; }"
        "  enum Cardinality { CARDINALITY_UNKNOWN = 0; CARDINALITY_OPTIONAL = 1;"
        "    CARDINALITY_REQUIRED = 2; CARDINALITY_REPEATED = 3; } }"
        "message Enum { string name = 1; repeated EnumValue enumvalue = 2;"
        "  repeated Option options = 3; SourceContext source_context = 4; Syntax syntax = 5;"
        "  string edition = 6; }"
        "message EnumValue { string name = 1; int32 number = 2; repeated Option options = 3; }"
        "message Option { string name = 1; Any value = 2; }"
        "enum Syntax { SYNTAX_PROTO2 = 0; SYNTAX_PROTO3 = 1; SYNTAX_EDITIONS = 2; }"),
    CORE("api", IMPORT("type")
        "message Api { string name = 1; repeated Method methods = 2; repeated Option options = 3;"
        "  string version = 4; SourceContext source_context = 5; repeated Mixin mixins = 6;"
        "  Syntax syntax = 7; string edition = 8; }"
        "message Method { string name = 1; string request_type_url = 2; bool request_streaming = 3;"
        "  string response_type_url = 4; bool response_streaming = 5; repeated Option options = 6;"
        "  Syntax syntax = 7; string edition = 8; }"
        "message Mixin { string name = 1; string root = 2; }"),

    TYPE("calendar_period",
        "enum CalendarPeriod { CALENDAR_PERIOD_UNSPECIFIED = 0; DAY = 1; WEEK = 2; FORTNIGHT = 3;"
        "  MONTH = 4; QUARTER = 5; HALF = 6; YEAR = 7; }"),
    TYPE("color", IMPORT("wrappers")
        "message Color { float red = 1; float green = 2; float blue = 3;"
        "  google.protobuf.FloatValue alpha = 4; }"),
    TYPE("datetime", IMPORT("duration")
        "message DateTime { int32 year = 1; int32 month = 2; int32 day = 3; int32 hours = 4;"
        "  int32 minutes = 5; int32 seconds = 6; int32 nanos = 7;"
        "  oneof time_offset { google.protobuf.Duration utc_offset = 8; TimeZone time_zone = 9; } }"
        "message TimeZone { string id = 1; string version = 2; }"),
    TYPE("dayofweek",
        "enum DayOfWeek { DAY_OF_WEEK_UNSPECIFIED = 0; MONDAY = 1; TUESDAY = 2; WEDNESDAY = 3;"
        "  THURSDAY = 4; FRIDAY = 5; SATURDAY = 6; SUNDAY = 7; }"),
    TYPE("decimal", "message Decimal { string value = 1; }"),
    TYPE("expr",
        "message Expr { string expression = 1; string title = 2; string description = 3;"
        "  string location = 4; }"),
    TYPE("fraction", "message Fraction { int64 numerator = 1; int64 denominator = 2; }"),
    TYPE("interval", IMPORT("timestamp")
        "message Interval { google.protobuf.Timestamp start_time = 1;"
        "  google.protobuf.Timestamp end_time = 2; }"),
    TYPE("latlng", "message LatLng { double latitude = 1; double longitude = 2; }"),
    TYPE("money", "message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }"),
    TYPE("month",
        "enum Month { MONTH_UNSPECIFIED = 0; JANUARY = 1; FEBRUARY = 2; MARCH = 3; APRIL = 4;"
        "  MAY = 5; JUNE = 6; JULY = 7; AUGUST = 8; SEPTEMBER = 9; OCTOBER = 10; NOVEMBER = 11;"
        "  DECEMBER = 12; }"),
    TYPE("phone_number",
        "message PhoneNumber { oneof kind { string e164_number = 1; ShortCode short_code = 2; }"
        "  string extension = 3;"
        "  message ShortCode { string region_code = 1; string number = 2; } }"),
    TYPE("postal_address",
        "message PostalAddress { int32 revision = 1; string region_code = 2;"
        "  string language_code = 3; string postal_code = 4; string sorting_code = 5;"
        "  string administrative_area = 6; string locality = 7; string sublocality = 8;"
        "  repeated string address_lines = 9; repeated string recipients = 10;"
        "  string organization = 11; }"),
    TYPE("quaternion",
        "message Quaternion { double x = 1; double y = 2; double z = 3; double w = 4; }"),
};
/* clang-format on */

cv_str cv_pb_known_file(cv_str name) {
    for (size_t i = 0; i < CV_COUNT(files); i++)
        if (cv_str_is(name, files[i].name))
            return cv_cstr(files[i].text);
    return cv_cstr(NULL);
}

const struct pb_known_type *pb_known_type(cv_str name) {
    for (size_t i = 0; i < CV_COUNT(types); i++)
        if (cv_str_is(name, types[i].name))
            return &types[i];
    return NULL;
}

const struct pb_known_type *pb_known_kind(enum pb_kind kind, enum pb_type wrapped) {
    for (size_t i = 0; i < CV_COUNT(types); i++)
        if (types[i].kind == kind && types[i].wrapped == wrapped)
            return &types[i];
    return NULL;
}
