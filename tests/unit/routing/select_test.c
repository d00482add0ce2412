/* select_test.c - Select: its types, its comparisons, and what it refuses. */
#include "rows.h"

#include <inttypes.h>

#define SELECT "culvert.transforms.Select"
#define LOGICAL(name) ",'name':'org.apache.kafka.connect.data." name "'"
/* clang-format off */
#define ORDER_SCHEMA STRUCT_OF(                                                                    \
    FIELD("id", "int32", "") ","                                                                   \
    FIELD("total", "int16", OPTIONAL) ","                                                          \
    FIELD("paid", "boolean", "") ","                                                               \
    FIELD("price", "bytes", LOGICAL("Decimal") ",'parameters':{'scale':'2'}") ","                  \
    FIELD("at", "int64", LOGICAL("Timestamp")) ","                                                 \
    FIELD("rate", "float", "") ","                                                                 \
    FIELD("to", "struct", OPTIONAL ",'fields':[" FIELD("city", "string", "") "]"))
#define ORDER_WITH(total)                                                                          \
    "{'id':7,'total':" total ",'paid':true,'price':123456789012345678.90,'at':1704103200000,"      \
    "'rate':1.1,'to':{'city':'Oslo'}}"
/* clang-format on */
#define ORDER ORDER_SCHEMA, ORDER_WITH("12")

struct row {
    const char *properties, *schema, *value, *want, *want_schema;
};

static void run_rows(cv_test *t, const struct row *rows, size_t count) {
    for (const struct row *row = rows; row < rows + count; row++) {
        cv_rig *rig = start(t, SELECT, row->properties, true);
        add_from_kafka(rig, row->schema, row->value);
        const cv_record *second = add_from_kafka(rig, row->schema, row->value);
        CV_EXPECT_STATUS(rig, cv_rig_apply(rig), CV_OK);
        expect_outcome(rig, 0, row->want);
        expect_outcome(rig, 1, row->want);
        if (row->want_schema)
            CV_EXPECT_STR(t, cv_cstr(show_schema(t, second->value.schema)), row->want_schema);
    }
}

CV_TEST(untouched_fields_keep_their_types, t) {
    static const struct row rows[] = {
        {"select=CAST(id AS TEXT) AS id, total * 100 AS cents", ORDER, "{'id':'7','cents':1200}",
         "{id:string,cents:int64?}"},
        {"select=total * 100 AS cents, total / 2.0 AS half, upper(to.city) AS c", ORDER_SCHEMA,
         ORDER_WITH("null"), "{'cents':null,'half':null,'c':'OSLO'}",
         "{cents:int64?,half:float64?,c:string?}"},
        {"select=PAID, price AS p, rate, to.city, 'to'", ORDER,
         "{'PAID':true,'p':123456789012345678.90,'rate':1.1,'city':'Oslo','to':{'city':'Oslo'}}",
         "{PAID:boolean,p:decimal,rate:float32,city:string?,to:{city:string}?}"},
        {"select=1 AS one, *, -id AS total", ORDER,
         "{'one':1,'id':7,'total':-7,'paid':true,'price':123456789012345678.90,"
         "'at':2024-01-01T10:00:00.000Z,'rate':1.1,'to':{'city':'Oslo'}}",
         "{one:int64?,id:int32,total:int64?,paid:boolean,price:decimal,at:timestamp,rate:float32,"
         "to:{city:string}?}"},
        {"select=*, a + 1 AS a, order, absent", NULL, "{'a':1,'order':[true]}",
         "{'a':2,'order':[true],'absent':null}", ""},
        {"select=a, A", NULL, "{'a':1,'A':2}", "{'a':1,'A':2}", NULL},
        {"select='a b' || `c``d` AS 'x y' -- a comment", NULL, "{'a b':'1','c`d':'2'}",
         "{'x y':'12'}", NULL},
        {"select=id, nothing", ORDER, "!there is no field nothing", NULL},
        {"select=*, 1 AS a", "{'type':'string'}", "'x'", "!* finds no fields", NULL},
    };
    run_rows(t, rows, CV_COUNT(rows));
}

CV_TEST(the_key_the_value_and_the_metadata_are_columns, t) {
    static const struct row rows[] = {
        {"select=CAST(key AS STRING), CAST(value AS STRING)", "{'type':'bytes'}", "'aGk='",
         "{'key':'k1','value':'hi'}", "{key:string?,value:string}"},
        {"select=topic, partition, offset, timestamp, timestampType, headers.h", ORDER,
         "{'topic':'orders','partition':3,'offset':42,'timestamp':2023-11-14T22:13:20.123Z,"
         "'timestampType':'LogAppendTime','h':'7'}",
         "{topic:string,partition:int32?,offset:int64?,timestamp:timestamp?,timestampType:string,"
         "h:string?}"},
        {"select=offset, __offset AS o, 'topic', timestamp, value AS v", NULL, "{'offset':1}",
         "{'offset':1,'o':42,'topic':null,'timestamp':1700000000123,'v':{'offset':1}}", NULL},
        {"select=value ->> ~a~ AS a, upper(value) AS u", "{'type':'string'}", "'{\\'a\\':5}'",
         "{'a':5,'u':'{\\'A\\':5}'}", "{a:int64?,u:string?}"},
        {"select=CAST(value AS TEXT) AS json, tags ->> 1 AS t", NULL, "{'tags':[1,2]}",
         "{'json':'{\\'tags\\':[1,2]}','t':2}", NULL},
        {"select=m", "{'type':'map','keys':{'type':'string'},'values':{'type':'int8'}}", "{'m':1}",
         "{'m':1}", "{m:int8?}"},
        {"select=a", "{'type':'string'}", "'x'", "!write value ->> 'name'", NULL},
    };
    run_rows(t, rows, CV_COUNT(rows));
}

CV_TEST(casts_are_exact_or_fail, t) {
    static const struct row rows[] = {
        {"select=CAST(price AS VARCHAR(9)), CAST(paid AS STRING), CAST(at AS BIGINT), "
         "CAST(rate AS DOUBLE PRECISION)",
         ORDER, "{'price':'123456789012345678.90','paid':'true','at':1704103200000,'rate':1.1}",
         "{price:string,paid:string,at:int64,rate:float64}"},
        {"select=CAST(total > 5 AS BOOLEAN) AS big, CAST(19.99 * 100 AS DECIMAL(9, 1)) AS d, "
         "CAST(at AS DATE), CAST(date(at, ~+1 day~) AS TIMESTAMP) AS next",
         ORDER, "{'big':true,'d':1999.0,'at':2024-01-01,'next':2024-01-02T00:00:00.000Z}",
         "{big:boolean?,d:decimal?,at:date,next:timestamp?}"},
        {"select=CAST(a AS INT), CAST(b AS INT), CAST(c AS BOOL), CAST(d AS TEXT), CAST(e AS TEXT)",
         NULL, "{'a':' 12 ','b':'','c':'FALSE','d':12345678.5,'e':0.00025}",
         "{'a':12,'b':null,'c':false,'d':'12345678.5','e':'0.00025'}", NULL},
        {"select=CAST(a AS INTEGER)", NULL, "{'a':'12abc'}", "!CAST of a: the text is not a number",
         NULL},
        {"select=CAST(a AS TINYINT)", NULL, "{'a':300}", "!out of range for int8", NULL},
        {"select=CAST(a AS DECIMAL(5,1))", NULL, "{'a':'1.25'}", "!more than 1 decimal", NULL},
        {"select=CAST(a AS DATE)", NULL, "{'a':'2023-02-30'}", "!not an ISO 8601", NULL},
        {"select=CAST(x~ff~ AS STRING) AS s", NULL, "1", "!not UTF-8", NULL},
        {"select=x~ff~ || ~~ AS s", NULL, "1", "!not UTF-8", NULL},
        {"select=a ->> ~b~ AS s", NULL, "{'a':'{'}", "!malformed JSON", NULL},
        {"select=zeroblob(1e9) AS s", NULL, "1", "!too big", NULL},
    };
    run_rows(t, rows, CV_COUNT(rows));
}

CV_TEST(conditions_compare_like_with_like, t) {
    static const struct {
        const char *condition, *schema, *value;
        char want; /* Kept, dropped or rejected. */
    } rows[] = {
        {"id = 7 AND paid AND to.city LIKE ~os%~", ORDER, 'k'},
        {"total > 12", ORDER, 'd'},
        {"total > 1", ORDER_SCHEMA, ORDER_WITH("null"), 'd'},
        {"id = ~7~ AND id < ~10~ AND paid = ~true~ AND paid = TRUE AND rate = 1.1", ORDER, 'k'},
        {"id = ~seven~", ORDER, 'r'},
        {"at = ~2024-01-01T11:00:00+01:00~ AND at > ~2024-01-01~", ORDER, 'k'},
        {"at BETWEEN ~2024-01-01T09:00~ AND ~2024-01-01T10:00~", ORDER, 'k'},
        {"at BETWEEN ~2024-01-01T08:00~ AND ~2024-01-01T09:00~", ORDER, 'd'},
        {"strftime(~%Y~, at) = ~2024~ AND at > timestamp AND at = 1704103200000", ORDER, 'k'},
        {"timestamp > 1800000000000 OR timestamp > at - 1000", ORDER, 'd'},
        {"key = ~k1~ AND key LIKE ~k_~ AND key NOT IN (~a~, ~b~) AND key IN (~a~, ~k1~)", ORDER,
         'k'},
        {"n > 100 OR 100 < n OR n BETWEEN 100 AND 200 OR n NOT IN (50, 1)", NULL, "{'n':'50'}",
         'd'},
        {"n > 100", NULL, "{'n':'many'}", 'r'},
        {"n > 100 OR n > m", NULL, "{'n':'','m':1}", 'd'},
        {"id <> ~~ AND at <> ~~ AND key <> ~~", ORDER, 'k'},
        {"kind = ~order~ AND n > 100", NULL, "{'kind':'note','n':'many'}", 'd'},
        {"zip = ~007~ AND zip || 1 = ~0071~", NULL, "{'zip':'007'}", 'k'},
        {"absent IS NULL AND a IS DISTINCT FROM 2 AND b = ~X~ COLLATE NOCASE", NULL, "{'b':'x'}",
         'k'},
        {"a = ~1~~ OR ~~1~", NULL, "{'a':'1\\u0027 OR \\u00271'}", 'k'},
        {"0", NULL, "null", 'k'},
    };
    for (size_t i = 0; i < CV_COUNT(rows); i++) {
        cv_rig *rig =
            start(t, SELECT, cv_str_format(t->arena, "where=%s", rows[i].condition).data, true);
        const cv_record *record = add_from_kafka(rig, rows[i].schema, rows[i].value);
        cv_datum before = record->value;
        CV_EXPECT_STATUS(rig, cv_rig_apply(rig), CV_OK);
        CV_EXPECT_INT(t, "kdr"[record->fate], rows[i].want);
        CV_EXPECT(t, record->value.schema == before.schema &&
                         record->value.value.as.items == before.value.as.items);
    }
}

CV_TEST(a_condition_may_name_an_item_that_no_field_hides, t) {
    static const struct row rows[] = {
        {"select=total * 100 AS cents\nwhere=cents > 1000", ORDER, "{'cents':1200}", NULL},
        {"select=n * 100 AS cents\nwhere=cents > 1000", NULL, "{'n':1}", "dropped", NULL},
        {"select=~x~ AS s\nwhere=s = ~paid~", NULL, "{'s':'paid'}", "{'s':'x'}", NULL},
    };
    run_rows(t, rows, CV_COUNT(rows));
}

CV_TEST(a_field_follows_its_values_and_nulls_leave_it_alone, t) {
    static const char *const cases[][2] = {
        {"1", "int64?"},   {"null", "int64?"},     {"1.5", "float64?"},
        {"2", "float64?"}, {"\\'x\\'", "string?"}, {"null", "string?"},
    };
    cv_rig *rig = start(t, SELECT, "select=value ->> ~$~ AS v", true);
    for (size_t i = 0; i < CV_COUNT(cases); i++)
        add_json(rig, "{'type':'string'}", cv_str_format(t->arena, "'%s'", cases[i][0]).data);
    CV_EXPECT_STATUS(rig, cv_rig_apply(rig), CV_OK);
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        const cv_datum *value = &cv_rig_record(rig, i)->value;
        CV_EXPECT_HAS(t, show_schema(t, value->schema), cases[i][1]);
        CV_EXPECT_HAS(t, show_value(t, value), "{'v':");
    }
}

CV_TEST(a_name_that_schemaless_data_lacks_is_logged_once, t) {
    cv_rig *rig = cv_test_rig(t, NULL, SELECT, "where=stauts = 'paid'");
    add_json(rig, NULL, "{'status':'paid'}");
    add_json(rig, NULL, "{'status':'paid'}");
    CV_EXPECT_STATUS(rig, cv_rig_apply(rig), CV_OK);
    const char *log = cv_buffer_cstr(&rig->log);
    CV_EXPECT_HAS(t, log, "no field stauts");
    CV_EXPECT(t, strchr(log, '\n') == strrchr(log, '\n'));
}

CV_TEST(arithmetic_and_filters_agree_with_c, t) {
    cv_rig *rig = start(t, SELECT, "select=a * b - a % 7 AS r, a\nwhere=a > b OR b = 0", true);
    for (size_t i = 0; i < 2000; i++) {
        int64_t a = (int64_t)cv_test_random(t, 2001) - 1000,
                b = (int64_t)cv_test_random(t, 21) - 10;
        bool typed = cv_test_random(t, 2);
        const char *quote = !typed && cv_test_random(t, 2) ? "'" : "";
        cvh_batch_reset(rig->batch);
        add_json(
            rig, typed ? STRUCT_OF(FIELD("b", "int8", "") "," FIELD("a", "int16", "")) : NULL,
            cv_str_format(t->arena, "{'a':%" PRId64 ",'b':%s%" PRId64 "%s}", a, quote, b, quote)
                .data);
        CV_EXPECT_STATUS(rig, cv_rig_apply(rig), CV_OK);
        cv_str want =
            cv_str_format(t->arena, "{'r':%" PRId64 ",'a':%" PRId64 "}", a * b - a % 7, a);
        expect_outcome(rig, 0, a > b || b == 0 ? want.data : "dropped");
    }
}

CV_TEST(only_expressions_are_accepted, t) {
    static const struct refusal rows[] = {
        {"select=a; ATTACH ~x~ AS y", "t.select: there is an unexpected sign at character 2"},
        {"where=1) UNION SELECT (1", "t.where: a bracket is never opened"},
        {"select=(SELECT 1) AS a", "SELECT has no place"},
        {"select=a FROM b", "FROM has no place"},
        {"where=WHERE a", "WHERE has no place"},
        {"where=load_extension(~x~)", "not authorized"},
        {"where=readfile(~x~)", "no such function: readfile"},
        {"where=1 IN pragma_table_list(~x~)", "t.where"},
        {"where=~an operand~(9)", "t.where"},
        {"where='an operand'(9)", "t.where"},
        {"where=a = ?", "unexpected sign"},
        {"where=a = ‘paid’", "plain 'single quotes'"},
        {"where=a = ~paid", "a quote is never closed at character 5"},
        {"where=a b", "an operator or a comma is missing"},
        {"where=a >", "syntax error"},
        {"select=sum(a) AS s", "in \"s\": misuse of aggregate"},
        {"select=a + 1", "\"a + 1\" has no name"},
        {"select=a,", "an expression is missing"},
        {"select=a, b AS a", "it has \"a\" twice"},
        {"select=CAST(a AS UUID)", "CAST cannot give \"UUID\""},
        {"select=CAST(a AS DECIMAL)", "DECIMAL(precision, scale)"},
        {"select=CAST(a) AS b", "CAST(expression AS type)"},
    };
    expect_refusals(t, SELECT, rows, CV_COUNT(rows));
}
