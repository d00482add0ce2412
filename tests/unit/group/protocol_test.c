/* protocol_test.c - metadata and assignments, against bytes captured from Java workers. */
#include "tests/unit/group/support.h"

#define URL "0017687474703a2f2f3132372e302e302e313a32363931382f"
#define LEADER                                                                                     \
    "003c636f6e6e6563742d3132372e302e302e313a32343737342d36306432613562342d343636652d343863612d"   \
    "623638632d636266386435343630313833 0017687474703a2f2f3132372e302e302e313a32343737342f"

static const char newcomer[] = "0002" URL "0000000000000001 ffffffff";
static const char veteran[] =
    "0002" URL "0000000000000010 0000006b 0002 0000"
    "002770792d39393362323631342d306264662d343263312d613566352d306437363734396632366132"
    "0017687474703a2f2f3132372e302e302e313a32303239382f 000000000000000b"
    "00000001 0003737263 00000002 ffffffff 00000000  00000000  00000000";

CV_TEST(assignments_have_javas_bytes, t) {
    static const struct {
        const char *hex, *assigned, *revoked;
        enum protocol version;
        int64_t offset;
    } cases[] = {
        {"0002 0000" LEADER
         "0000000000000008 00000001 0003736e6b 00000002 ffffffff 00000000  00000000  00000000",
         "snk snk0", "", PROTOCOL_SESSIONED, 8},
        {"0002 0000" LEADER
         "000000000000000d 00000000  00000001 0003736e6b 00000001 00000000  00000000",
         "", "snk0", PROTOCOL_SESSIONED, 13},
        {"0000 0000" LEADER
         "000000000000001b 00000002 0003736e6b 00000001 00000000 0003737263 00000001 00000000",
         "snk0 src0", "", PROTOCOL_EAGER, 27},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].assigned;
        cv_str bytes = from_hex(t, cases[i].hex);
        struct assignment got;
        cv_error err;
        CV_EXPECT_OK(t, assignment_decode(bytes, t->arena, &got, &err), &err);
        CV_EXPECT_INT(t, got.version, cases[i].version);
        CV_EXPECT_INT(t, got.config_offset, cases[i].offset);
        CV_EXPECT_STR(t, cv_cstr(got.leader_url), "http://127.0.0.1:24774/");
        CV_EXPECT_STR(t, show(t, got.assigned), cases[i].assigned);
        CV_EXPECT_STR(t, show(t, got.revoked), cases[i].revoked);
        CV_EXPECT_BYTES(t, assignment_encode(&got, t->arena), bytes);
        while (bytes.size-- > 0)
            CV_EXPECT_INT(t, assignment_decode(bytes, t->arena, &got, &err), CV_ERR_DATA);
    }
}

CV_TEST(metadata_has_javas_bytes, t) {
    struct metadata got;
    cv_error err;
    CV_EXPECT_OK(t, metadata_decode(from_hex(t, newcomer), t->arena, &got, &err), &err);
    CV_EXPECT_STR(t, cv_cstr(got.url), "http://127.0.0.1:26918/");
    CV_EXPECT(t, got.config_offset == 1 && !got.owned && !got.classes.data);
    CV_EXPECT_BYTES(t, metadata_encode(&got, t->arena), from_hex(t, newcomer));

    CV_EXPECT_OK(t, metadata_decode(from_hex(t, veteran), t->arena, &got, &err), &err);
    CV_EXPECT(t, got.config_offset == 16 && got.owned->config_offset == 11);
    CV_EXPECT_STR(t, show(t, got.owned->assigned), "src src0");
    CV_EXPECT_BYTES(t, metadata_encode(&got, t->arena), from_hex(t, veteran));
}

CV_TEST(null_arrays_are_empty_and_later_fields_are_ignored, t) {
    struct assignment assignment;
    struct metadata metadata;
    cv_error err;
    cv_str bytes = from_hex(t, "0003 0001" LEADER "ffffffffffffffff ffffffff ffffffff 000003e8 07");
    CV_EXPECT_OK(t, assignment_decode(bytes, t->arena, &assignment, &err), &err);
    CV_EXPECT(t, assignment.config_mismatch && assignment.config_offset == -1);
    CV_EXPECT(t, assignment.delay_ms == 1000 && units_count(assignment.assigned) == 0);

    bytes = from_hex(t, "0003" URL "0000000000000001 ffffffff 00000001 61");
    CV_EXPECT_OK(t, metadata_decode(bytes, t->arena, &metadata, &err), &err);
    CV_EXPECT(t, metadata.version == PROTOCOL_SESSIONED && !metadata.classes.data);
}

CV_TEST(sets_of_units_keep_no_empty_connector, t) {
    json_t *set = units(t, "a a0 b1");
    units_add_all(set, units(t, "a1 c"));
    units_add_all(set, NULL);
    units_remove_all(set, units(t, "a0 b1 d2"));
    CV_EXPECT_STR(t, show(t, set), "a a1 c");
    CV_EXPECT(t, units_have(set, "c", -1) && !units_have(set, "c", 0) && !units_have(NULL, "c", 0));
    units_remove_all(set, set);
    CV_EXPECT_INT(t, json_object_size(set), 0);
}

static json_t *random_units(cv_test *t) {
    static const char *const names[] = {"a", "", "with space", "näme", "a-1"};
    json_t *set = kept(t, json_object());
    for (uint64_t count = cv_test_random(t, 8); count > 0; count--)
        units_add(set, names[cv_test_random(t, CV_COUNT(names))],
                  (int)cv_test_random(t, count % 2 ? 4 : INT32_MAX) - 1);
    return set;
}

CV_TEST(random_metadata_survives_a_round_trip, t) {
    for (int i = 0; i < 500; i++) {
        struct assignment owned = {.version = cv_test_random(t, 3),
                                   .leader_id = "leader",
                                   .leader_url = "http://leader/",
                                   .assigned = random_units(t),
                                   .revoked = random_units(t),
                                   .delay_ms = (int32_t)cv_test_random(t, INT32_MAX)};
        struct metadata got, sent = {.version = cv_test_random(t, 3),
                                     .url = "https://[::1]:8083/",
                                     .config_offset = (int64_t)cv_test_random(t, 0),
                                     .owned = i % 5 ? &owned : NULL,
                                     .classes = cv_cstr((const char *[]){NULL, "", "A\nB"}[i % 3])};
        cv_error err;
        CV_EXPECT_OK(t, metadata_decode(metadata_encode(&sent, t->arena), t->arena, &got, &err),
                     &err);
        CV_EXPECT(t, got.version == sent.version && got.config_offset == sent.config_offset);
        CV_EXPECT_BYTES(t, got.classes, sent.classes);
        CV_EXPECT(t, !got.classes.data == !sent.classes.data);
        CV_EXPECT(t, !got.owned == (!sent.owned || sent.version == PROTOCOL_EAGER));
        if (got.owned)
            CV_EXPECT(t, json_equal(got.owned->assigned, owned.assigned) &&
                             json_equal(got.owned->revoked, owned.revoked) &&
                             got.owned->delay_ms == owned.delay_ms);
    }
}

CV_TEST(damaged_metadata_is_refused_or_reads_the_same_again, t) {
    int refused = 0;
    for (int i = 0; i < 3000; i++) {
        struct metadata got, again;
        cv_error err;
        if (metadata_decode(damage(t, from_hex(t, veteran)), t->arena, &got, &err) != CV_OK) {
            refused += CV_EXPECT_INT(t, err.status, CV_ERR_DATA);
            continue;
        }
        cv_str bytes = metadata_encode(&got, t->arena);
        CV_EXPECT_OK(t, metadata_decode(bytes, t->arena, &again, &err), &err);
        CV_EXPECT_BYTES(t, metadata_encode(&again, t->arena), bytes);
    }
    CV_EXPECT(t, refused > 0 && refused < 3000);
}
