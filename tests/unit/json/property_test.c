/* property_test.c - generated documents: round trips, and damage judged by a second parser. */
#include "converters/json/envelope.h"
#include "support.h"

#include <inttypes.h>
#include <jansson.h>

static void add_string(cv_test *t, cv_buffer *out) {
    static const char *const pieces[] = {"a",    "b",       "Aa",  "BB",
                                         "é",    "😀",      "\\n", "\\\"",
                                         "\\\\", "\\u20ac", " ",   "a longer run of text"};
    cv_buffer_add_byte(out, '"');
    for (uint64_t left = cv_test_random(t, 4); left > 0; left--)
        cv_buffer_add_cstr(out, pieces[cv_test_random(t, CV_COUNT(pieces))]);
    cv_buffer_add_byte(out, '"');
}

static void add_document(cv_test *t, int depth, cv_buffer *out) {
    static const char *const words[] = {"true", "false", "null", "0", "-1.5e-7", "12.34"};
    uint64_t kind = cv_test_random(t, depth > 0 ? 6 : 3);
    if (cv_test_random(t, 8) == 0)
        cv_buffer_add_cstr(out, " \n");
    if (kind == 0) {
        add_string(t, out);
    } else if (kind == 1) {
        cv_buffer_add_cstr(out, words[cv_test_random(t, CV_COUNT(words))]);
    } else if (kind == 2) {
        cv_buffer_printf(out, "%" PRId64, (int64_t)cv_test_random(t, 0) >> cv_test_random(t, 64));
    } else {
        cv_buffer_add_byte(out, kind == 3 ? '[' : '{');
        for (uint64_t i = 0, count = cv_test_random(t, 6); i < count; i++) {
            cv_buffer_add_cstr(out, i > 0 ? "," : "");
            if (kind != 3) {
                add_string(t, out);
                cv_buffer_add_byte(out, ':');
            }
            add_document(t, depth - 1, out);
        }
        cv_buffer_add_byte(out, kind == 3 ? ']' : '}');
    }
}

static void damage(cv_test *t, cv_buffer *text) {
    static const char marks[] = "\"\\{}[],: e.-+1tn\x0c\x1a\xff";
    size_t at = cv_test_random(t, text->size);
    if (cv_test_random(t, 3) == 0)
        text->size = at;
    else
        text->data[at] = marks[cv_test_random(t, sizeof marks - 1)];
}

static cv_str exact_copy(cv_arena *arena, cv_buffer *text) {
    return cv_str_of(memcpy(cv_arena_alloc(arena, text->size), text->data, text->size), text->size);
}

static json_t *second_opinion(cv_str text, json_error_t *fault) {
    return json_loadb(text.data, text.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, fault);
}

CV_TEST(what_is_written_means_what_was_read, t) {
    cv_json *json = new_json(t, 0);
    cv_buffer *text = new_buffer(t), *out = new_buffer(t);
    for (int i = 0; i < 3000; i++) {
        text->size = out->size = 0;
        add_document(t, 3, text);
        t->row = cv_buffer_cstr(text);
        cv_value value;
        cv_error err;
        if (!CV_EXPECT_OK(
                t, cv_json_read(json, NULL, exact_copy(t->arena, text), t->arena, &value, &err),
                &err) ||
            !CV_EXPECT_OK(t, cv_json_write(json, NULL, value, out, &err), &err))
            return;
        json_t *read = second_opinion(cv_buffer_str(text), NULL);
        json_t *written = second_opinion(cv_buffer_str(out), NULL);
        CV_EXPECT(t, json_equal(read, written));
        json_decref(read);
        json_decref(written);
    }
}

/* jansson refuses leading zeros and long integers, and reads a tiny number as zero. */
static bool is_about_a_number(const json_error_t *fault, const cv_error *err) {
    return json_error_code(fault) == json_error_numeric_overflow ||
           strstr(fault->text, "near '0") || strstr(fault->text, "near '-0") ||
           strstr(err->message, "range of float64");
}

CV_TEST(damage_is_noticed_as_another_parser_notices_it, t) {
    cv_json *json = new_json(t, 0);
    cv_buffer *text = new_buffer(t);
    for (int i = 0; i < 10000; i++) {
        text->size = 0;
        add_document(t, 2, text);
        damage(t, text);
        t->row = cv_buffer_cstr(text);
        cv_str copy = exact_copy(t->arena, text);
        cv_value value;
        cv_error err = {0};
        json_error_t fault = {0};
        json_t *other = second_opinion(copy, &fault);
        bool split = cv_json_split(json, copy, t->arena, &value, &err) == CV_OK;
        bool read = cv_json_read(json, NULL, copy, t->arena, &value, &err) == CV_OK;
        CV_EXPECT(t, (read == (other != NULL) && read == split) || is_about_a_number(&fault, &err));
        json_decref(other);
    }
}

CV_TEST(a_remembered_order_is_the_hash_maps, t) {
    cv_json *json = new_json(t, 0);
    cv_buffer *text = new_buffer(t);
    for (int round = 0; round < 2000; round++) {
        size_t count = cv_test_random(t, round % 100 ? 4 : 400);
        cv_value *pairs = cv_values_new(t->arena, 2 * count), got;
        text->size = 0;
        cv_buffer_add_byte(text, '{');
        for (size_t i = 0; i < count; i++) {
            /* Keys with the same size and last byte compete for one slot. */
            cv_str key = cv_str_format(t->arena, "%" PRIu64 "k", cv_test_random(t, 2 * count));
            pairs[2 * i] = cv_string(key);
            pairs[2 * i + 1] = cv_int64((int64_t)i);
            cv_buffer_printf(text, "%s\"%s\":%zu", i > 0 ? "," : "", key.data, i);
        }
        cv_buffer_add_byte(text, '}');
        cv_error err;
        cv_value want = cv_hash_map(pairs, count, 16);
        if (!CV_EXPECT_OK(t, cv_json_read(json, NULL, cv_buffer_str(text), t->arena, &got, &err),
                          &err) ||
            !CV_EXPECT_INT(t, got.size, want.size))
            return;
        CV_EXPECT(t, cv_value_equal(cv_container(CV_ARRAY, got.as.items, 2 * (size_t)got.size),
                                    cv_container(CV_ARRAY, want.as.items, 2 * (size_t)got.size)));
    }
}

CV_TEST(an_envelope_reads_the_same_whatever_came_before, t) {
    static const char *const frames[][2] = {
        {"{'schema':null,'payload':", "}"},
        {"{'schema':{'type':'string','optional':true},'payload':", "}"},
        {"{'schema':{'type':'double','name':'n','default':1},'payload':", "}"},
        {"{ 'payload':", ",'schema':{'type':'array','items':{'type':'int64'}} }\n"},
    };
    cv_json *json = new_json(t, 0);
    cv_buffer *text = new_buffer(t);
    struct envelopes warm, cold;
    envelopes_open(&warm, json, "", 1);
    for (size_t i = 0, frame = 0; i < 5000; i++) {
        if (cv_test_random(t, 10) == 0) {
            frame = cv_test_random(t, CV_COUNT(frames));
            envelopes_trim(&warm);
        }
        text->size = 0;
        cv_buffer_add(text, quoted(t, frames[frame][0]));
        cv_buffer_add_cstr(text, i % 50 == 0 ? "\xEF\xBB\xBF" : i % 50 == 1 ? "1,\"x\":" : "");
        add_document(t, 1, text);
        cv_buffer_add(text, quoted(t, frames[frame][1]));
        if (i % 3 == 0)
            damage(t, text);
        t->row = cv_buffer_cstr(text);

        cv_datum got = {.bytes = exact_copy(t->arena, text)}, want = got;
        cv_error err;
        envelopes_open(&cold, json, "", 1);
        cv_status status = envelope_read(&cold, &want, t->arena, &err);
        if (CV_EXPECT_INT(t, envelope_read(&warm, &got, t->arena, &err), status) && status == CV_OK)
            CV_EXPECT(t, got.schema == want.schema && cv_value_equal(got.value, want.value));
        envelopes_close(&cold);
    }
    envelopes_close(&warm);
}

/* Inside a container a short number is read a word at a time, and alone a character at a time. */
CV_TEST(a_number_reads_the_same_in_an_array_as_alone, t) {
    static const char *const types[] = {"'int8'",
                                        "'int32'",
                                        "'int64'",
                                        "'float'",
                                        "'double'",
                                        "'string'",
                                        "'int32','name':'org.apache.kafka.connect.data.Time'"};
    static const char others[] = "....-+eE/:x ";
    const cv_schema *arrays[CV_COUNT(types) + 1] = {NULL};
    for (size_t i = 0; i < CV_COUNT(types); i++)
        arrays[i] = new_schema(
            t, cv_str_format(t->arena, "{'type':'array','items':{'type':%s}}", types[i]).data);
    cv_json *json = new_json(t, 0);
    for (int round = 0; round < 50000; round++) {
        char text[24] = "[";
        size_t size = 1 + cv_test_random(t, round % 2 ? 9 : 19);
        for (size_t i = 1; i <= size; i++)
            text[i] = (char)('0' + cv_test_random(t, 10));
        for (uint64_t n = size > 1 ? cv_test_random(t, 3) : 0; n > 0; n--)
            text[1 + cv_test_random(t, size)] = others[cv_test_random(t, sizeof others - 1)];
        if (round % 5 == 0 || text[1] == ' ')
            text[1] = '-';
        text[size + 1] = ']';
        t->row = text;
        const cv_schema *array = arrays[cv_test_random(t, CV_COUNT(arrays))];
        cv_value alone, inside;
        cv_error err;
        cv_status want = cv_json_read(json, array ? array->values : NULL, cv_str_of(text + 1, size),
                                      t->arena, &alone, &err);
        cv_status got = cv_json_read(json, array, cv_cstr(text), t->arena, &inside, &err);
        if (CV_EXPECT_INT(t, got, want) && got == CV_OK)
            CV_EXPECT(t, cv_value_equal(inside.as.items[0], alone));
        t->row = NULL;
    }
}
