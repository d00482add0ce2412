/* replies_test.c - the broker's replies, whole and damaged, and SCRAM's messages. */
#include "tests/unit/group/support.h"
#include "worker/group/replies.h"
#include "worker/group/scram.h"

static const char *const samples[API_COUNT] = {
    [API_VERSIONS] = "0000 00000003 000b 0002 0009  000c 0000 0002  0063 0000 0001",
    [API_SASL_HANDSHAKE] = "0021 00000002 0001 41 0001 42",
    [API_SASL_AUTHENTICATE] = "0000 ffff 00000002 7b7d 00000000000003e8",
    [API_METADATA] = "00000000 00000002 00000001 0001 61 00002384 ffff"
                     "00000002 0003 3a3a31 00002385 0001 72",
    [API_FIND_COORDINATOR] = "00000000 0000 ffff 00000001 0001 61 00002384",
    [API_JOIN_GROUP] = "00000000 0000 00000007 0001 70 0001 6c 0001 6d"
                       "00000002 0001 6c ffff 00000001 78  0001 6d ffff 00000000",
    [API_SYNC_GROUP] = "00000000 0000 00000002 6162",
    [API_HEARTBEAT] = "00000000 001b",
    [API_LEAVE_GROUP] = "00000000 0019",
    [API_DESCRIBE_GROUPS] = "00000000 00000001 0000 0001 67 0001 53 0001 74 0001 70"
                            "00000001 0001 6d 0001 63 0001 68 00000001 78 00000001 79",
};

static struct reply sample(cv_test *t, enum api api) {
    struct reply reply;
    CV_EXPECT(t, reply_read(api, from_hex(t, samples[api]), t->arena, &reply));
    return reply;
}

CV_TEST(replies_give_their_fields, t) {
    struct reply reply = sample(t, API_VERSIONS);
    CV_EXPECT(t, reply.supported[API_JOIN_GROUP] && !reply.supported[API_HEARTBEAT] &&
                     !reply.supported[API_SYNC_GROUP]);
    CV_EXPECT_STR(t, cv_cstr(sample(t, API_SASL_HANDSHAKE).message), "A, B");
    CV_EXPECT_INT(t, sample(t, API_SASL_AUTHENTICATE).lifetime_ms, 1000);
    CV_EXPECT_STR(t, cv_cstr(sample(t, API_METADATA).addresses[1]), "[::1]:9093");
    CV_EXPECT_STR(t, cv_cstr(sample(t, API_FIND_COORDINATOR).addresses[0]), "a:9092");
    reply = sample(t, API_JOIN_GROUP);
    CV_EXPECT(t, reply.round.generation == 7 && reply.round.member_count == 2);
    CV_EXPECT(t, *reply.round.leader_id == 'l' && *reply.round.member_id == 'm');
    CV_EXPECT_STR(t, reply.round.members[0].metadata, "x");
    CV_EXPECT_STR(t, sample(t, API_SYNC_GROUP).round.assignment, "ab");
    CV_EXPECT_INT(t, sample(t, API_HEARTBEAT).error, 27);
    reply = sample(t, API_DESCRIBE_GROUPS);
    CV_EXPECT_STR(t, cv_cstr(reply.protocol_type), "t");
    CV_EXPECT_STR(t, reply.round.members[0].metadata, "x");
}

CV_TEST(a_reply_that_is_cut_short_is_refused, t) {
    for (enum api api = 0; api < API_COUNT; api++) {
        t->row = api_kinds[api].name;
        struct reply reply;
        for (cv_str bytes = from_hex(t, samples[api]); bytes.size-- > 0;)
            CV_EXPECT(t, !reply_read(api, bytes, t->arena, &reply));
    }
}

CV_TEST(a_damaged_reply_takes_little_memory, t) {
    cv_arena *arena = cv_arena_new();
    for (int i = 0; i < 10000; i++) {
        enum api api = i % API_COUNT;
        cv_str bytes = damage(t, from_hex(t, samples[api]));
        struct reply reply;
        reply_read(api, bytes, arena, &reply);
        CV_EXPECT(t, cv_arena_used(arena) <= 16 * bytes.size + 128);
        cv_arena_reset(arena);
    }
    cv_arena_free(arena);
}

/* The example of RFC 7677. */
#define NONCE "rOprNGfwEbeRWgbNEkqO"
#define BOTH_NONCES NONCE "%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0"
#define SALT "W22ZaJ0SNY7soEsUEjb6gQ=="

static struct scram example(cv_test *t, const char *username) {
    return (struct scram){.mechanism = "SCRAM-SHA-256",
                          .username = username,
                          .password = "pencil",
                          .nonce = NONCE,
                          .arena = t->arena};
}

CV_TEST(scram_follows_its_standard, t) {
    struct scram scram = example(t, "a=b,c");
    CV_EXPECT_STR(t, scram_first(&scram), "n,,n=a=3Db=2Cc,r=" NONCE);
    CV_EXPECT(t, !scram_is_verified(&scram, cv_cstr("v=")));
    scram = example(t, "user");
    cv_str answer = scram_final(&scram, cv_cstr("r=" BOTH_NONCES ",s=" SALT ",i=4096"));
    CV_EXPECT_STR(t, answer,
                  "c=biws,r=" BOTH_NONCES ",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=");
    CV_EXPECT(t,
              scram_is_verified(&scram, cv_cstr("v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=")));
    CV_EXPECT(
        t, !scram_is_verified(&scram, cv_cstr("v=7rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=")));
}

CV_TEST(scram_answers_no_unsafe_challenge, t) {
    static const char *const challenges[] = {
        "",
        "r=another,s=" SALT ",i=4096",
        "r=" BOTH_NONCES ",s=" SALT ",i=1",
        "r=" BOTH_NONCES ",s=" SALT ",i=2000000000",
        "r=" BOTH_NONCES ",s=?,i=4096",
        "m=extension,r=" BOTH_NONCES ",s=" SALT ",i=4096",
    };
    for (size_t i = 0; i < CV_COUNT(challenges); i++) {
        t->row = challenges[i];
        struct scram scram = example(t, "user");
        CV_EXPECT(t, !scram_final(&scram, cv_cstr(challenges[i])).data);
    }
}
