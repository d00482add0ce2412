/* simple_test.c - the simple converters' errors and copies. The integration tests compare their
 * bytes with Java's. */
#include "tests/unit/support/rig.h"

#define BYTES(literal) {literal, sizeof(literal) - 1}

CV_TEST(text_and_bytes_pass_through_without_a_copy, t) {
    static const char *const names[] = {"StringConverter", "ByteArrayConverter",
                                        "SimpleHeaderConverter"};
    cv_str bytes = BYTES("é\0😀");
    for (size_t i = 0; i < CV_COUNT(names); i++) {
        cv_rig *rig =
            cv_test_rig_at(t, names[i], names[i], "", (struct cvh_place){.part = CV_HEADER});
        cv_record *record = cv_rig_add(rig, NULL, cv_null());
        cv_record_set_raw(record, (cv_position){0}, cv_cstr(NULL), cv_cstr(NULL));
        cv_datum *datum = &cv_record_add_header(record, cv_cstr("h"), NULL, cv_null())->datum;
        datum->bytes = bytes;
        CV_EXPECT_STATUS(rig, cv_rig_decode(rig), CV_OK);
        datum->bytes = cv_cstr(NULL);
        CV_EXPECT_STATUS(rig, cv_rig_encode(rig), CV_OK);
        CV_EXPECT(t, datum->bytes.data == bytes.data && datum->bytes.size == bytes.size);
    }
}

CV_TEST(bad_bytes_are_rejected_with_the_setting_to_change, t) {
    static const struct {
        const char *name, *properties;
        cv_str bytes;
        const char *message, *hint;
    } cases[] = {
        {"StringConverter", "", BYTES("caf\xE9"), "the key (4 bytes) is not valid UTF-8",
         "Set key.converter.converter.encoding to the producer's character set, or key.converter to ByteArrayConverter"},
        {"StringConverter", "", BYTES("\0\0\0\0\1\x80\1"), "not valid UTF-8",
         "set key.converter to AvroConverter"},
        {"StringConverter", "key.deserializer.encoding=UTF-16", BYTES("\0a\0"), "not valid UTF-16",
         "key.converter.key.deserializer.encoding"},
        {"StringConverter", "converter.encoding=Shift_JIS", BYTES("a\x81"), "not valid Shift_JIS",
         "encoding"},
        {"LongConverter", "", BYTES("123"), "reads exactly 8 bytes, but the key has 3",
         "look like text: set key.converter to StringConverter"},
        {"FloatConverter", "", BYTES(""), "reads exactly 4 bytes, but the key has 0",
         "key.converter"},
        {"BooleanConverter", "", BYTES("\2"), "a byte that is 0 or 1", "key.converter"},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        cv_rig *rig = cv_test_rig_at(t, cases[i].message, cases[i].name, cases[i].properties,
                                     (struct cvh_place){.part = CV_KEY});
        cv_datum datum;
        CV_EXPECT_STATUS(rig, cv_rig_decode_one(rig, cases[i].bytes, &datum), CV_ERR_DATA);
        CV_EXPECT_HAS(t, rig->err.message, cases[i].message);
        CV_EXPECT_HAS(t, rig->err.hint, cases[i].hint);
        CV_EXPECT_STATUS(rig, cv_rig_decode_one(rig, cv_cstr(NULL), &datum), CV_OK);
        CV_EXPECT(t, datum.value.type == CV_NULL && datum.schema->optional);
    }
}

CV_TEST(what_cannot_be_written_is_rejected_and_its_neighbours_are_not, t) {
    const struct {
        const char *name, *properties;
        cv_value bad, good;
        const char *message;
        cv_str bytes;
    } cases[] = {
        {"StringConverter", "converter.encoding=latin1", cv_string(cv_cstr("5 €")),
         cv_string(cv_cstr("é")), "a character that latin1 cannot represent", BYTES("\xE9")},
        {"ByteArrayConverter", "", cv_string(cv_cstr("a")), cv_bytes(cv_cstr("a")),
         "writes only bytes, but the value is of type string", BYTES("a")},
        {"IntegerConverter", "", cv_temporal(CV_DATE, 1), cv_int32(-2),
         "writes only int32, but the value is of type date", BYTES("\xFF\xFF\xFF\xFE")},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        cv_rig *rig = cv_test_rig(t, cases[i].name, cases[i].name, cases[i].properties);
        cv_rig_add(rig, NULL, cases[i].bad);
        cv_rig_add(rig, NULL, cases[i].good);
        CV_EXPECT_STATUS(rig, cv_rig_encode(rig), CV_OK);
        CV_EXPECT_HAS(t, cv_rig_reason(rig, 0), cases[i].message);
        CV_EXPECT_HAS(t, cv_rig_record(rig, 0)->remedy, "value.converter");
        CV_EXPECT_BYTES(t, cv_record_value(cv_rig_record(rig, 1))->bytes, cases[i].bytes);
    }
}

CV_TEST(random_bytes_are_rejected_or_survive_a_round_trip, t) {
    static const char *const cases[][2] = {
        {"StringConverter", ""},
        {"StringConverter", "converter.encoding=UTF-16LE"},
        {"StringConverter", "converter.encoding=Shift_JIS"},
        {"StringConverter", "converter.encoding=IBM1047"},
        {"SimpleHeaderConverter", ""},
        {"ShortConverter", ""},
        {"LongConverter", ""},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        cv_rig *rig = cv_test_rig(t, cases[i][1], cases[i][0], cases[i][1]);
        int survivors = 0;
        for (int round = 0; round < 3000; round++) {
            uint64_t bits = cv_test_random(t, 0);
            cv_str bytes = cv_str_of(&bits, cv_test_random(t, 9)), back;
            cv_datum datum;
            if (cv_rig_decode_one(rig, bytes, &datum) != CV_OK)
                continue;
            CV_EXPECT_STATUS(rig, cv_rig_encode_one(rig, datum.schema, datum.value, &back), CV_OK);
            survivors += CV_EXPECT_BYTES(t, back, bytes);
        }
        CV_EXPECT(t, survivors > 200);
    }
}

CV_TEST(an_unknown_encoding_is_refused_by_name, t) {
    cv_rig *rig = cv_test_rig(t, NULL, "StringConverter", "value.serializer.encoding=UTF-9");
    CV_EXPECT_STATUS(rig, rig->started, CV_ERR_CONFIG);
    CV_EXPECT_HAS(t, rig->err.message,
                  "value.converter.value.serializer.encoding: Unsupported encoding UTF-9");
}
