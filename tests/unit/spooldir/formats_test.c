/* formats_test.c - files as people save them give the right rows, or a message with the cause. */
#include "tests/unit/spooldir/spool.h"

#include <culvert/charset.h>
#include <culvert/delimited.h>
#include <culvert/json.h>

#define STRUCT(fields) "value.schema={\"type\":\"STRUCT\",\"fieldSchemas\":{" fields "}}\n"
#define FIELD(name, type) "\"" name "\":{\"isOptional\":true,\"type\":" type "}"
#define LOGICAL(type, name) "\"" type "\",\"name\":\"org.apache.kafka.connect.data." name "\""
#define PERSON STRUCT("\"id\":{\"type\":\"INT32\"}," FIELD("last_name", "\"STRING\""))
#define ONE(type) STRUCT(FIELD("v", type)) "csv.separator.char=124\n"
#define DECIMAL ONE(LOGICAL("BYTES", "Decimal") ",\"parameters\":{\"scale\":\"2\"}")
#define DATE ONE(LOGICAL("INT32", "Date"))
#define TIMESTAMP ONE(LOGICAL("INT64", "Timestamp"))
#define V(value) "{\"v\":" value "}\n"
#define BYTES(literal) {literal, sizeof(literal) - 1}
#define ANN "{\"id\":1,\"last_name\":\"Lee\"}\n"
#define BOTH ANN "{\"id\":2,\"last_name\":\"Zoë\"}\n"

struct file_case {
    const char *name, *properties;
    cv_str text;
    const char *rows;
    const char *words; /* In the message or the hint; NULL if the file is good. */
};

static void check(cv_test *t, const char *class, const struct file_case *cases, size_t count) {
    for (const struct file_case *each = cases; each < cases + count; each++) {
        t->row = each->name;
        struct spool *spool = spool_new(t);
        spool_write(spool, "in/f", "w", each->text);
        spool_start(spool, class, each->properties);
        cv_status status = spool_run(spool);
        CV_EXPECT_STR(t, cv_buffer_str(spool->rows), each->rows);
        if (!each->words)
            CV_EXPECT_OK(t, status, &spool->err);
        else if (CV_EXPECT_INT(t, status, CV_ERR_DATA))
            CV_EXPECT_HAS(
                t, cv_str_format(t->arena, "%s %s", spool->err.message, spool->err.hint).data,
                each->words);
        CV_EXPECT(t,
                  spool_has(spool, each->words ? "bad/f" : "done/f") && !spool_has(spool, "in/f"));
    }
}

/* clang-format off */
CV_TEST(csv_with_a_given_schema, t) {
    static const struct file_case cases[] = {
        {"clean", HEADER PERSON, BYTES("id,last_name\n1,Lee\n2,Zoë\n"), BOTH, NULL},
        {"no header, no last break", PERSON, BYTES("1,Lee\n2,Zoë"), BOTH, NULL},
        {"BOM, CRLF, quotes, Ctrl-Z", HEADER PERSON, BYTES("\xEF\xBB\xBF\"id\",\"last_name\"\r\n\"1\",\"Lee\"\r\n\"2\",\"Zoë\"\r\n\x1A"), BOTH, NULL},
        {"CR", HEADER PERSON, BYTES("id,last_name\r1,Lee\r2,Zoë\r"), BOTH, NULL},
        {"blank rows", HEADER PERSON, BYTES("\nid,last_name\n\n1,Lee\n,\n  \n2,Zoë\n,\n"), BOTH, NULL},
        {"semicolons", HEADER PERSON, BYTES("id;last_name\n1;Lee\n2;Zoë\n"), BOTH, NULL},
        {"semicolons, no header", PERSON, BYTES("1;Lee\n2;Zoë\n"), BOTH, NULL},
        {"sep=", PERSON, BYTES("sep=|\r\n1|Lee\r\n2|Zoë\r\n"), BOTH, NULL},
        {"a separator beyond ASCII", PERSON "csv.separator.char=167", BYTES("1§Lee\n2§Zoë\n"), BOTH, NULL},
        {"UTF-16 and tabs", PERSON, BYTES("\xFF\xFE" "1\0\t\0L\0e\0e\0\n\0"), ANN, NULL},
        {"Windows-1252", PERSON "csv.file.charset=windows-1252", BYTES("1,Lee\n2,Zo\xEB\n"), BOTH, NULL},
        {"names spelt otherwise", HEADER PERSON, BYTES("Last Name,Note,ID\nLee,x,1\nZoë,y,2\n"), BOTH, NULL},
        {"an exact name wins", HEADER PERSON, BYTES("ID,id,last_name\n9,1,Lee\n"), ANN, NULL},
        {"spaces", HEADER PERSON, BYTES("id, last_name\n1, Lee\n2, Zoë\n"), BOTH, NULL},
        {"titles and padding", HEADER PERSON, BYTES("Customers;;;\n;;;\n;id;last_name;\n;1;Lee;\n;2;Zoë;\n"), BOTH, NULL},
        {"skipped lines", HEADER PERSON "csv.skip.lines=2", BYTES("\"odd\r\nx,y,z\nid,last_name\n1,Lee\n"), ANN, NULL},
        {"joined files", HEADER PERSON, BYTES("id,last_name\n1,Lee\n\xEF\xBB\xBFid,last_name\n2,Zoë\n"), BOTH, NULL},
        {"no optional column", HEADER PERSON, BYTES("id\n1\n"), "{\"id\":1,\"last_name\":null}\n", NULL},
        {"empty", HEADER PERSON, BYTES(""), "", NULL},
        {"no required column", HEADER PERSON, BYTES("last_name\nLee\n"), "", "no column for the field \"id\""},
        {"exact names", HEADER PERSON "csv.case.sensitive.field.names=true", BYTES("ID,last_name\n1,Lee\n"), "", "field \"id\""},
        {"the header is missing", HEADER PERSON, BYTES("1,Lee\n2,id\n3,Zoë\n"), "", "csv.first.row.as.header"},
        {"a name twice", HEADER PERSON, BYTES("id,id\n1,2\n"), "", "twice"},
        {"a short row", HEADER PERSON, BYTES("id,last_name\n1,Lee\n\n2\n3,Bo\n"), ANN, "line 4 of"},
        {"a comma without quotes", HEADER PERSON, BYTES("id,last_name,\n1,Lee,\n2,Bo, Jr\n"), ANN, "3 cells, and there are 2"},
        {"a total", PERSON, BYTES("1,Lee\nTotal,1\n"), ANN, "field \"id\": the text is not a number"},
        {"an open quote", PERSON, BYTES("1,Lee\n2,\"Bo\n3,Di\n"), ANN, "never closed"},
        {"not UTF-8", PERSON, BYTES("1,Lee\n2,Zo\xEB\n"), ANN, "csv.file.charset"},
        {"not the named set", PERSON "csv.file.charset=ASCII", BYTES("1,Lee\n2,Zo\xEB\n"), ANN, "line 2 of"},
        {"a workbook", PERSON, BYTES("PK\3\4\x14\0\6\0"), "", "Save a workbook as CSV"},
    };
    check(t, CSV, cases, CV_COUNT(cases));
}

CV_TEST(csv_with_a_generated_schema, t) {
    static const struct file_case cases[] = {
        {"names", GENERATED HEADER, BYTES("a,b\n007,\n"), "{\"a\":\"007\",\"b\":\"\"}\n", NULL},
        {"no names", GENERATED, BYTES("1,2\n"), "{\"column01\":\"1\",\"column02\":\"2\"}\n", NULL},
        {"an index and padding", GENERATED HEADER, BYTES(";a;b;;\n0;1,5;2;;\n"), "{\"column01\":\"0\",\"a\":\"1,5\",\"b\":\"2\"}\n", NULL},
        {"backslashes", GENERATED HEADER, BYTES("v\nc:\\dir\n\"c:\\dir\"\n\"a\\\"b\"\"c\\\\\"\n"), V("\"c:\\\\dir\"") V("\"c:\\\\dir\"") V("\"a\\\"b\\\"c\\\\\""), NULL},
        {"RFC 4180", GENERATED HEADER "csv.rfc.4180.parser.enabled=true", BYTES("v\n\"\\\\host\\\"\n"), V("\"\\\\\\\\host\\\\\""), NULL},
        {"a last backslash", GENERATED HEADER, BYTES("v\n\"c:\\\"\n"), "", "csv.rfc.4180.parser.enabled"},
        {"one column", GENERATED HEADER, BYTES("v\r\nv\r\n\r\n\"\"\r\n\"a\r\nb\"\r\n"), V("\"v\"") V("\"\"") V("\"a\\nb\""), NULL},
        {"bare nulls", GENERATED HEADER "csv.null.field.indicator=EMPTY_SEPARATORS", BYTES("a,b,c\n1,,\"\"\n"), "{\"a\":\"1\",\"b\":null,\"c\":\"\"}\n", NULL},
        {"quoted nulls", GENERATED HEADER "csv.null.field.indicator=EMPTY_QUOTES", BYTES("a,b,c\n1,,\"\"\n"), "{\"a\":\"1\",\"b\":\"\",\"c\":null}\n", NULL},
        {"a title", GENERATED HEADER, BYTES("Sales,,\n,,\na,b,c\n1,2,3\n"), "", "csv.skip.lines=2"},
        {"a title and semicolons", GENERATED HEADER, BYTES("Sales\na;b;c\n1;2;3\n"), "", "csv.separator.char to 59"},
        {"two likely separators", GENERATED, BYTES("1;Lee;1,5\n2;Bo;2,5\n"), "", "csv.separator.char to 59"},
        {"the separator is known", GENERATED "csv.separator.char=44", BYTES("a|b\n"), "{\"column01\":\"a|b\"}\n", NULL},
        {"no key column", GENERATED HEADER "schema.generation.key.fields=id", BYTES("a,b\n1,2\n"), "", "schema.generation.key.fields"},
    };
    check(t, CSV, cases, CV_COUNT(cases));
}

CV_TEST(cells_are_read_only_where_they_mean_one_thing, t) {
    static const struct file_case cases[] = {
        {"integers", ONE("\"INT8\""), BYTES(" 7 \n12.0\n1e2\n(5)\n5-\n\u22125\n\"\"\n"), V("7") V("12") V("100") V("-5") V("-5") V("-5") V("null"), NULL},
        {"too large", ONE("\"INT8\""), BYTES("128\n"), "", "cannot hold"},
        {"a fraction", ONE("\"INT32\""), BYTES("1.5\n"), "", "cannot hold"},
        {"one or a thousand", ONE("\"INT32\""), BYTES("1.000\n"), "", "parser.decimal.separator"},
        {"floats round", ONE("\"FLOAT32\""), BYTES("3.14159265358979\n"), V("3.1415927"), NULL},
        {"decimals do not", DECIMAL, BYTES("1.5\n1.555\n"), V("1.50"), "scale 2"},
        {"an unexplained comma", DECIMAL, BYTES("1,234\n"), "", "parser.decimal.separator"},
        {"decimal commas", DECIMAL "parser.decimal.separator=comma", BYTES("1,5\n-1.234.567,25\n1\u00A0234\n1.5\n"), V("1.50") V("-1234567.25") V("1234.00"), "has a point"},
        {"decimal points", DECIMAL "parser.decimal.separator=point", BYTES("1,234.5\n1'000\n0,120\n"), V("1234.50") V("1000.00"), "line 3"},
        {"truths", ONE("\"BOOLEAN\""), BYTES("TRUE\nno\n1\nmaybe\n"), V("true") V("false") V("true"), "line 4"},
        {"dates", DATE, BYTES("2024-01-31\n2024/1/31\n31.01.2024\n31 Jan 2024\nJanuary 31, 2024\n2024-01-31 23:00:00\n"), V("19753") V("19753") V("19753") V("19753") V("19753") V("19753"), NULL},
        {"day or month", DATE, BYTES("01/02/2024\n"), "", "parser.timestamp.date.formats"},
        {"day, month or year", DATE, BYTES("01/02/03\n"), "", "parser.timestamp.date.formats"},
        {"a pattern", DATE "parser.timestamp.date.formats=dd/MM/yyyy\nparser.timestamp.timezone=Asia/Tokyo", BYTES("31/01/2024\n31/01/24\n"), V("19753"), "line 2"},
        {"no such day", DATE, BYTES("2023-02-29\n"), "", "not a date"},
        {"zones", TIMESTAMP "parser.timestamp.timezone=Europe/Paris", BYTES("1970-01-01 01:00:00\n1970-01-01T00:00:00.123456Z\n1970/1/1 1:00 AM\n"), V("0") V("123") V("0"), NULL},
        {"a pattern's zone", TIMESTAMP "parser.timestamp.timezone=Europe/Paris\nparser.timestamp.date.formats=yyyyMMdd HH Z", BYTES("19700101 02 +0200\n"), V("0"), NULL},
        {"times", ONE(LOGICAL("INT32", "Time")), BYTES("00:00:01\n"), V("1000"), NULL},
        {"a default", STRUCT("\"v\":{\"type\":\"INT8\",\"defaultValue\":3}"), BYTES("\"\"\n"), V("3"), NULL},
    };
    check(t, CSV, cases, CV_COUNT(cases));
}

CV_TEST(json_files, t) {
    static const struct file_case cases[] = {
        {"lines", PERSON, BYTES("{\"id\":1,\"last_name\":\"Lee\",\"other\":[]}\r\n\r\n{\"last_name\":\"Zoë\",\"id\":\"2\"}"), BOTH, NULL},
        {"an array", PERSON, BYTES("\xEF\xBB\xBF[\n {\"id\": 1,\n  \"last_name\": \"Lee\"},\n {\"id\": 2, \"last_name\": \"Zo\\u00eb\"}\n]\n"), BOTH, NULL},
        {"an array cut short", PERSON, BYTES("[{\"id\":1,\"last_name\":\"Lee\"},\n"), ANN, "ends inside an array"},
        {"an object cut short", PERSON, BYTES("{\"id\":1,\"last_name\":\"Lee\"}\n{\"id\":2"), ANN, "line 2 of"},
        {"no required field", PERSON, BYTES("{\"last_name\":\"Lee\"}"), "", "field \"id\": it has no value"},
        {"a wrapper", STRUCT(FIELD("v", "\"INT8\"")), BYTES("{\"rows\":[{\"v\":1}]}"), "", "none of the fields"},
        {"not an object", PERSON, BYTES("[7]"), "", "not a JSON object"},
        {"all digits", STRUCT(FIELD("v", LOGICAL("BYTES", "Decimal") ",\"parameters\":{\"scale\":2}")), BYTES("{\"v\":123456789012345678901.25}"), V("123456789012345678901.25"), NULL},
        {"milliseconds", STRUCT(FIELD("v", LOGICAL("INT32", "Date"))), BYTES("{\"v\":86400001}"), V("1"), NULL},
        {"containers", STRUCT(FIELD("v", "\"ARRAY\",\"valueSchema\":{\"type\":\"MAP\",\"keySchema\":{\"type\":\"STRING\"},\"valueSchema\":{\"type\":\"INT8\"}}")), BYTES("{\"v\":[{\"a\":1}]}{\"v\":[{},{\"a\":true}]}"), V("[{\"a\":1}]"), "v[1][0]"},
        {"generated", GENERATED, BYTES("{\"a\":1.50}{\"b\":{\"c\":[true,\"}\\\"\"]},\"a\":null}"), "{\"a\":\"1.50\"}\n{\"a\":null,\"b\":\"{\\\"c\\\":[true,\\\"}\\\\\\\"\\\"]}\"}\n", NULL},
    };
    check(t, JSON, cases, CV_COUNT(cases));
    static const struct file_case documents = {"schemaless", "", BYTES("{ \"b\": 1, \"a\": null }\n[1, 2] 3"), "\"{\\\"b\\\":1,\\\"a\\\":null}\"\n\"[1,2]\"\n\"3\"\n", NULL};
    check(t, SCHEMALESS, &documents, 1);
}

CV_TEST(bad_settings_are_refused_by_name, t) {
    static const char *const cases[][2] = {
        {"", "value.schema: It is needed unless"},
        {"value.schema={\"type\":\"struct\",\"fields\":[]}", "needs \"fieldSchemas\""},
        {STRUCT(FIELD("v", "\"INT\"")), "in \"v\": \"type\" is missing or unknown"},
        {PERSON "key.schema={\"type\":\"STRUCT\",\"fieldSchemas\":{\"id\":{\"type\":\"STRING\"}}}", "key.schema: value.schema has no field \"id\""},
        {PERSON "timestamp.mode=FIELD\ntimestamp.field=id", "timestamp.field"},
        {PERSON "input.file.pattern=*.csv", "regular expression, such as"},
        {PERSON "csv.file.charset=klingon", "csv.file.charset"},
        {PERSON "csv.separator.char=34", "csv.separator.char"},
        {PERSON "csv.strict.quotes=true", "csv.strict.quotes"},
        {PERSON "parser.timestamp.timezone=Mars/Base", "parser.timestamp.timezone"},
        {PERSON "finished.path=", "finished.path: It is needed"},
        {PERSON "error.path=/no/such/folder", "error.path: The folder"},
        {PERSON "input.path=/tmp\nfinished.path=/tmp/.", "read for ever"},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        struct spool *spool = spool_new(t);
        t->row = cases[i][1];
        spool_start(spool, CSV, cases[i][0]);
        if (CV_EXPECT_INT(t, spool_run(spool), CV_ERR_CONFIG))
            CV_EXPECT_HAS(t, spool->err.message, cases[i][1]);
    }
}
/* clang-format on */

/* Files several times the size of a read, so that every kind of byte meets the end of one. */
CV_TEST(rows_are_the_same_wherever_a_read_ends, t) {
    static const char *const pieces[] = {"a", "é", "𝄞", ",", "\"", "\n", "\\", "}", "]", " b"};
    const cv_dialect dialect = {cv_cstr(","), cv_cstr(""), .quote = '"'};
    cv_buffer csv = {0}, json = {0}, cell = {0}, utf_16 = {0};
    cv_buffer_add_cstr(&csv, "n,v\r\n");
    for (int row = 0; csv.size < 600000; row++) {
        cell.size = 0;
        for (uint64_t size = cv_test_random(t, row == 500 ? 200000 : 12); size > 0; size--)
            cv_buffer_add_cstr(&cell, pieces[cv_test_random(t, CV_COUNT(pieces))]);
        cv_buffer_printf(&csv, "%d,", row);
        cv_delimited_write(&dialect, cv_buffer_str(&cell), &csv);
        cv_buffer_add_cstr(&csv, "\r\n");
        cv_buffer_printf(&json, "{\"n\":\"%d\",\"v\":", row);
        cv_json_write_string(&json, cv_buffer_str(&cell));
        cv_buffer_add_cstr(&json, "}\n");
    }
    cv_charset *charset;
    CV_EXPECT(t, cv_charset_open(cv_cstr("UTF-16"), &charset) &&
                     cv_charset_encode(charset, cv_buffer_str(&csv), &utf_16));
    cv_charset_close(charset);
    const char *rfc = GENERATED HEADER "csv.rfc.4180.parser.enabled=true";
    const struct file_case cases[] = {
        {"UTF-8", rfc, cv_buffer_str(&csv), cv_buffer_cstr(&json), NULL},
        {"UTF-16", rfc, cv_buffer_str(&utf_16), json.data, NULL},
        {"JSON", GENERATED, cv_buffer_str(&json), json.data, NULL}};
    check(t, CSV, cases, 2);
    check(t, JSON, cases + 2, 1);
    cv_buffer_free(&csv);
    cv_buffer_free(&json);
    cv_buffer_free(&cell);
    cv_buffer_free(&utf_16);
}

CV_TEST(a_row_without_an_end_is_refused_at_the_limit, t) {
    enum { SIZE = 17 << 20 };
    char *text = memset(cv_arena_alloc(t->arena, SIZE), '[', SIZE);
    check(t, JSON, &(struct file_case){NULL, GENERATED, {text, SIZE}, "", "longer than 16 MB"}, 1);
}
