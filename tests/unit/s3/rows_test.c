/* rows_test.c - spools, Parquet's levels, and projection. pyarrow reads whole files elsewhere. */
#include "connectors/s3/format/parquet.h"
#include "connectors/s3/projection.h"
#include "connectors/s3/spool.h"
#include "tests/unit/support/test.h"

#include <culvert/json.h>
#include <signal.h>
#include <sys/resource.h>

static void expect_rows(cv_test *t, struct spill *spill, struct spool *spool, cv_buffer *want) {
    cv_error err;
    cv_str row;
    cv_buffer got = {0};
    struct spool_reader reader = spool_read(spill, spool);
    while (CV_EXPECT_OK(t, spool_next(&reader, &row, &err), &err) && row.data) {
        cv_buffer_add(&got, row);
        cv_buffer_add_byte(&got, '|');
    }
    CV_EXPECT(t, cv_str_equal(cv_buffer_str(&got), cv_buffer_str(want)));
    spool_reader_close(&reader);
    cv_buffer_free(&got);
    spool_clear(spill, spool);
    cv_buffer_free(want);
}

/* A limit on the size of files stands in for a disk that fills up at any point. */
static cv_status spill_within(struct spill *spill, rlim_t size) {
    cv_error err;
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){size, before.rlim_max});
    cv_status status = spill_all(spill, &err);
    setrlimit(RLIMIT_FSIZE, &before);
    return status;
}

CV_TEST(spools_give_back_their_rows_whatever_the_disk_does, t) {
    enum { SPOOLS = 5, NOISE = 700000, BUDGET = 300000 };
    char *noise = cv_arena_alloc(t->arena, NOISE);
    for (size_t i = 0; i < NOISE; i++)
        noise[i] = (char)cv_test_random(t, 0);
    struct spill spill;
    struct spool spools[SPOOLS] = {0};
    cv_buffer wanted[SPOOLS] = {0};
    int failures = 0;
    signal(SIGXFSZ, SIG_IGN);
    spill_init(&spill, cv_test_folder(t), BUDGET);
    for (int round = 0; round < 3000; round++) {
        size_t i = cv_test_random(t, SPOOLS);
        size_t size = cv_test_random(t, cv_test_random(t, 40) ? 30 : NOISE);
        cv_str row = cv_str_of(noise + cv_test_random(t, NOISE - size), size);
        spool_add(&spill, &spools[i], row);
        cv_buffer_add(&wanted[i], row);
        cv_buffer_add_byte(&wanted[i], '|');
        if (spill_is_due(&spill))
            failures += spill_within(&spill, cv_test_random(t, 8 << 20)) == CV_ERR_RETRY;
        if (cv_test_random(t, 50) == 0)
            expect_rows(t, &spill, &spools[i], &wanted[i]);
    }
    for (size_t i = 0; i < SPOOLS; i++)
        expect_rows(t, &spill, &spools[i], &wanted[i]);
    CV_EXPECT(t, failures > 0 && spill.held == 0 && spill.fd < 0);
    spill_close(&spill);
}

static void read_levels(const uint8_t *at, const uint8_t *end, size_t bits, cv_buffer *levels) {
    while (at < end) {
        size_t header = 0;
        for (int shift = 0; shift == 0 || at[-1] & 0x80; shift += 7)
            header |= (size_t)(*at++ & 0x7f) << shift;
        size_t count = header & 1 ? header / 2 * 8 : header / 2;
        for (size_t i = 0; i < count; i++) {
            unsigned level = header & 1 ? 0 : *at;
            for (size_t bit = 0; header & 1 && bit < bits; bit++)
                level |= (at[(i * bits + bit) / 8] >> (i * bits + bit) % 8 & 1U) << bit;
            cv_buffer_add_byte(levels, (char)level);
        }
        at += header & 1 ? count / 8 * bits : 1;
    }
}

CV_TEST(levels_read_back_at_every_width, t) {
    cv_buffer *levels = format_buffer(t->arena), *packed = format_buffer(t->arena);
    cv_buffer *back = format_buffer(t->arena);
    for (size_t round = 0; round < 2000; round++) {
        size_t bits = round % 8 + 1;
        levels->size = packed->size = back->size = 0;
        for (uint64_t runs = 1 + cv_test_random(t, 20); runs > 0; runs--) {
            char level = (char)cv_test_random(t, 1U << bits);
            for (uint64_t n = 1 + cv_test_random(t, runs % 4 ? 3 : 100); n > 0; n--)
                cv_buffer_add_byte(levels, level);
        }
        parquet_add_levels(packed, cv_buffer_str(levels), (uint8_t)((1U << bits) - 1));
        const uint8_t *start = (const uint8_t *)packed->data;
        read_levels(start, start + packed->size, bits, back);
        if (CV_EXPECT(t, back->size - levels->size < 8))
            CV_EXPECT_BYTES(t, cv_str_of(back->data, levels->size), cv_buffer_str(levels));
    }
}

/* A struct of this version, whose fields are written with ' for ". */
static const cv_schema *versioned(cv_test *t, cv_json *json, int version, const char *fields) {
    cv_str text =
        cv_str_format(t->arena, "{'type':'struct','version':%d,'fields':[%s]}", version, fields);
    for (char *at = (char *)text.data; (at = strchr(at, '\''));)
        *at = '"';
    const cv_schema *schema = NULL;
    cv_error err;
    CV_EXPECT_OK(t, cv_json_read_schema(json, text, &schema, &err), &err);
    cv_schema_hold(t->arena, schema);
    cv_schema_release(schema);
    return schema;
}

#define A(type) "{'field':'a','type':" type "}"
#define B(type) "{'field':'b','type':" type "}"
#define MAP_OF(type) "'map','keys':{'type':'string'},'values':{'type':'array','items':" type "}"
#define DECIMAL(scale) "'bytes','name':'" CV_DECIMAL_NAME "','parameters':{'scale':'" scale "'}"

CV_TEST(values_are_projected_only_where_nothing_changes, t) {
    static const struct {
        const char *name, *from, *to, *value, *want;
    } cases[] = {
        {"widens", A("'int32'"), A("'double'"), "{\"a\":3}", "{\"a\":3.0}"},
        {"would round", A("'int64'"), A("'double'"), NULL, NULL},
        {"would narrow", A("'int64'"), A("'int32'"), NULL, NULL},
        {"adds a default", A("'int8'"), B("'int8','default':5") "," A("'int8'"), "{\"a\":1}",
         "{\"b\":5,\"a\":1}"},
        {"lacks a required field", A("'int8'"), A("'int8'") "," B("'int8'"), NULL, NULL},
        {"could be null", A("'int8','optional':true"), A("'int8'"), NULL, NULL},
        {"changes scale", A(DECIMAL("1")), A(DECIMAL("2")), NULL, NULL},
        {"goes deep", A(MAP_OF("{'type':'int8'}")), A(MAP_OF("{'type':'float'}")),
         "{\"a\":{\"k\":[1,2]}}", "{\"a\":{\"k\":[1.0,2.0]}}"},
    };
    cv_json *json = cv_json_new(0);
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        t->row = cases[i].name;
        const cv_schema *from = versioned(t, json, 1, cases[i].from);
        const cv_schema *to = versioned(t, json, 2, cases[i].to);
        const struct projection *plan = projection_new(t->arena, COMPATIBLE_BACKWARD, from, to);
        CV_EXPECT(t, !projection_new(t->arena, COMPATIBLE_FORWARD, from, to));
        if (!CV_EXPECT(t, !plan == !cases[i].want) || !plan)
            continue;
        CV_EXPECT(t, projection_new(t->arena, COMPATIBLE_FORWARD,
                                    versioned(t, json, 3, cases[i].from), to) != NULL);
        cv_error err;
        cv_value value;
        cv_buffer *out = format_buffer(t->arena);
        CV_EXPECT_OK(t, cv_json_read(json, from, cv_cstr(cases[i].value), t->arena, &value, &err),
                     &err);
        value = projection_apply(plan, value, t->arena);
        CV_EXPECT_OK(t, cv_json_write(json, to, value, out, &err), &err);
        CV_EXPECT_STR(t, cv_buffer_str(out), cases[i].want);
    }
    cv_json_free(json);
}
