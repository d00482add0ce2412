/* delimited_test.c - the SDK's row parser and field writer. */
#include "tests/unit/support/test.h"

#include <culvert/delimited.h>

static cv_dialect dialect_of(const char *delimiter, char quote, const char *null_text, bool trim) {
    return (cv_dialect){cv_cstr(delimiter), cv_cstr(null_text), quote, trim, .escape = 0};
}

/* Every row of a text as <field><field>;, with ~ for null, and then any error. */
static cv_str describe(cv_test *t, cv_dialect dialect, cv_str rest) {
    cv_buffer cells = {0}, out = {0};
    do {
        cv_value row;
        cv_error err;
        if (cv_delimited_read(&dialect, &rest, t->arena, &cells, &row, &err) != CV_OK) {
            cv_buffer_add_cstr(&out, err.message);
            break;
        }
        for (const cv_value *cell = row.as.items; cell < row.as.items + row.size; cell++) {
            if (cell->type == CV_NULL)
                cv_buffer_add_byte(&out, '~');
            else
                cv_buffer_printf(&out, "<%.*s>", CV_STR_ARG(cv_value_str(*cell)));
        }
        cv_buffer_add_byte(&out, ';');
    } while (rest.size > 0);
    cv_str description = cv_str_copy(t->arena, cv_buffer_str(&out));
    cv_buffer_free(&cells);
    cv_buffer_free(&out);
    return description;
}

CV_TEST(rows_are_split, t) {
    const cv_dialect csv = dialect_of(",", '"', "", false);
    const struct {
        cv_dialect dialect;
        const char *text, *want;
    } cases[] = {
        {csv, "", "~;"},
        {csv, "a,,\"\",", "<a>~<>~;"},
        {csv, "a\r\nb\nc\rd\n", "<a>;<b>;<c>;<d>;"},
        {csv, "\"a,\"\"b\"\"\r\nc\",d", "<a,\"b\"\r\nc><d>;"},
        {csv, " a , \"b,c\" ,5\" disk", "< a ><b,c><5\" disk>;"},
        {csv, "a,\"b", "column 2 is malformed: its quote is never closed"},
        {csv, "\"a\"b", "column 1 is malformed: text follows its closing quote"},
        {dialect_of(",", '"', "NULL", true), " a , NULL,\"NULL\",", "<a>~<NULL><>;"},
        {dialect_of("\t", 0, "\\N", false), "\"a\t\\N\tb\"", "<\"a>~<b\">;"},
        {dialect_of("||", '\'', "", false), "a|b||'c||d'||e|", "<a|b><c||d><e|>;"},
        {dialect_of(" ", '"', "", true), "a  \"b c\" d", "<a>~<b c><d>;"},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++)
        CV_EXPECT_STR(t, describe(t, cases[i].dialect, cv_cstr(cases[i].text)), cases[i].want);
}

static cv_str random_text(cv_test *t, size_t most) {
    static const char bytes[] = "aN,|\t \"'\r\n";
    size_t size = cv_test_random(t, most);
    char *text = cv_arena_alloc(t->arena, size);
    for (size_t i = 0; i < size; i++)
        text[i] = bytes[cv_test_random(t, sizeof bytes - 1)];
    return cv_str_of(text, size);
}

static cv_dialect random_dialect(cv_test *t) {
    static const char *const delimiters[] = {",", "\t", " ", "||", "|a|"};
    return dialect_of(delimiters[cv_test_random(t, CV_COUNT(delimiters))],
                      "\"'"[cv_test_random(t, 3)], cv_test_random(t, 2) ? "" : "N",
                      cv_test_random(t, 2));
}

CV_TEST(any_row_that_is_written_reads_back, t) {
    cv_buffer out = {0}, cells = {0};
    for (int round = 0; round < 20000; round++) {
        cv_dialect dialect = random_dialect(t);
        cv_value fields[4], row;
        size_t count = 1 + cv_test_random(t, CV_COUNT(fields));
        bool written = true;
        out.size = 0;
        for (size_t i = 0; i < count && written; i++) {
            fields[i] = cv_test_random(t, 5) ? cv_string(random_text(t, 4)) : cv_null();
            if (i > 0)
                cv_buffer_add(&out, dialect.delimiter);
            written = cv_delimited_write(&dialect, cv_value_str(fields[i]), &out);
        }
        t->row = cv_buffer_cstr(&out);
        CV_EXPECT(t, written || !dialect.quote);
        cv_str rest = cv_buffer_str(&out);
        cv_error err;
        if (written &&
            CV_EXPECT_OK(t, cv_delimited_read(&dialect, &rest, t->arena, &cells, &row, &err), &err))
            CV_EXPECT(t,
                      rest.size == 0 && cv_value_equal(row, cv_container(CV_ARRAY, fields, count)));
    }
    t->row = NULL;
    cv_buffer_free(&out);
    cv_buffer_free(&cells);
}

CV_TEST(garbage_is_refused_or_consumed, t) {
    cv_buffer cells = {0};
    for (int round = 0; round < 20000; round++) {
        cv_dialect dialect = random_dialect(t);
        cv_str text = random_text(t, 16), rest = text;
        cv_value row;
        cv_error err;
        if (cv_delimited_read(&dialect, &rest, t->arena, &cells, &row, &err) == CV_OK)
            CV_EXPECT(t, row.size > 0 && (rest.size < text.size || text.size == 0));
        else
            CV_EXPECT(t, dialect.quote && memchr(text.data, dialect.quote, text.size));
    }
    cv_buffer_free(&cells);
}
