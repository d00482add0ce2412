/* schema_test.c - interning schemas, their lifetimes, and checking values. */
#include "tests/unit/support/test.h"

#include <culvert/schema.h>

#include <pthread.h>

/* Held by the test. */
static const cv_schema *intern(cv_test *t, const cv_schema *draft, cv_error *err) {
    const cv_schema *schema = cv_schema_hold(t->arena, cv_schema_intern(draft, err));
    cv_schema_release(schema);
    return schema;
}

static cv_schema struct_of(const cv_field *fields, size_t count) {
    return (cv_schema){.type = CV_STRUCT, .fields = fields, .field_count = count};
}

CV_TEST(equal_schemas_and_no_others_are_one_object, t) {
    const cv_schema *number = cv_schema_of(CV_INT32), *text = cv_schema_of(CV_STRING);
    cv_parameter pairs[] = {{cv_cstr("a"), cv_cstr("1")}, {cv_cstr("a"), cv_cstr("2")}};
    cv_field fields[] = {{cv_cstr("a"), number}, {cv_cstr("b"), number}, {cv_cstr("a"), text}};
    cv_schema drafts[] = {
        {.type = CV_INT32},
        {.type = CV_INT32, .optional = true},
        {.type = CV_INT32, .has_version = true},
        {.type = CV_INT32, .has_version = true, .version = 1},
        {.type = CV_INT32, .name = cv_cstr("")},
        {.type = CV_INT32, .name = cv_cstr("n")},
        {.type = CV_INT32, .doc = cv_cstr("n")},
        {.type = CV_INT32, .default_value = cv_int32(0)},
        {.type = CV_INT32, .parameters = &pairs[0], .parameter_count = 1},
        {.type = CV_INT32, .parameters = &pairs[1], .parameter_count = 1},
        {.type = CV_ARRAY, .values = number},
        {.type = CV_MAP, .keys = text, .values = number},
        {.type = CV_MAP, .keys = number, .values = text},
        struct_of(NULL, 0),
        struct_of(fields, 1),
        struct_of(fields + 1, 1),
        struct_of(fields + 2, 1),
    };
    cv_error err;
    for (size_t i = 0; i < CV_COUNT(drafts); i++) {
        cv_schema copy = *intern(t, &drafts[i], &err);
        for (size_t j = 0; j < CV_COUNT(drafts); j++)
            CV_EXPECT_INT(t, intern(t, &copy, &err) == intern(t, &drafts[j], &err), i == j);
    }
    CV_EXPECT(t, intern(t, &drafts[0], &err) == number);
    CV_EXPECT(t, intern(t, &drafts[1], &err) == cv_schema_optional(CV_INT32));
}

CV_TEST(logical_types_come_from_names, t) {
    cv_error err;
    cv_schema draft = cv_schema_decimal(t->arena, -3);
    const cv_schema *decimal = intern(t, &draft, &err);
    CV_EXPECT(t, decimal->logical == CV_DECIMAL && decimal->scale == -3);
    CV_EXPECT_STR(t, cv_schema_parameter(decimal, "scale"), "-3");
    draft = *cv_schema_temporal(CV_TIMESTAMP, true);
    CV_EXPECT(t, draft.logical == CV_TIMESTAMP && draft.type == CV_INT64 && draft.optional);
    draft.name = cv_cstr("other");
    CV_EXPECT_INT(t, intern(t, &draft, &err)->logical, CV_PLAIN);
}

CV_TEST(a_schema_dies_with_its_last_holder_and_its_id_with_it, t) {
    cv_error err;
    cv_schema item = {.type = CV_STRING, .name = cv_cstr("short-lived")};
    const cv_schema *array =
        cv_schema_intern(&(cv_schema){.type = CV_ARRAY, .values = &item}, &err);
    const cv_schema *child = cv_schema_intern(&item, &err);
    uint64_t id = child->id;
    CV_EXPECT(t, child == array->values);
    cv_schema_release(child);
    CV_EXPECT_STR(t, array->values->name, "short-lived");
    cv_schema_release(array);
    CV_EXPECT(t, intern(t, &item, &err)->id > id);
}

CV_TEST(a_cycle_lives_while_any_member_is_held, t) {
    cv_schema node, children = {.type = CV_ARRAY, .values = &node};
    cv_schema label = {.type = CV_STRING, .doc = cv_cstr("label")};
    cv_field fields[] = {{cv_cstr("label"), &label}, {cv_cstr("children"), &children}};
    node = struct_of(fields, 2);
    cv_error err;
    const cv_schema *root = cv_schema_intern(&node, &err);
    const cv_schema *list = cv_schema_hold(t->arena, root->fields[1].schema);
    CV_EXPECT(t,
              list->values == root && root->recursive && list->recursive && list->id != root->id);
    cv_schema_release(root);
    CV_EXPECT(t, list->values->fields[0].schema == intern(t, &label, &err));
    CV_EXPECT(t, !list->values->fields[0].schema->recursive);
    CV_EXPECT(t, intern(t, &(cv_schema){.type = CV_ARRAY, .values = list}, &err)->recursive);
    CV_EXPECT(t, intern(t, &node, &err) != list->values);

    children.default_value = cv_container(CV_ARRAY, (cv_value[]){cv_int32(1)}, 1);
    CV_EXPECT(t, !intern(t, &node, &err));
    CV_EXPECT_HAS(t, err.message, "found int32 where the schema requires struct");
}

/* Under the sanitizers, this finds a count that is off in any shape of graph, valid or not. */
CV_TEST(random_graphs_of_drafts_keep_their_shape, t) {
    enum { NODES = 8 };
    for (int round = 0; round < 500; round++) {
        cv_schema drafts[NODES];
        bool broken = round % 5 == 0;
        for (size_t i = 0; i < NODES; i++) {
            drafts[i] = (cv_schema){.type = cv_test_random(t, 3) ? CV_MAP : CV_INT8,
                                    .has_version = true,
                                    .version = (int32_t)i,
                                    .keys = &drafts[cv_test_random(t, NODES)],
                                    .values = &drafts[cv_test_random(t, NODES)]};
        }
        drafts[NODES - 1].type = broken ? CV_NULL : CV_STRING;
        cv_error err;
        const cv_schema *root = cv_schema_intern(drafts, &err), *schema = root, *draft = drafts;
        CV_EXPECT(t, root || broken);
        for (int step = 0; schema && step < 20; step++) {
            CV_EXPECT(t, schema->self == schema && schema->version == draft->version);
            bool left = cv_test_random(t, 2);
            schema = left ? schema->keys : schema->values;
            draft = left ? draft->keys : draft->values;
        }
        cv_schema_release(root);
    }
}

CV_TEST(faulty_drafts_are_refused, t) {
    const cv_schema *number = cv_schema_of(CV_INT8);
    cv_field fields[] = {{cv_cstr("a"), number},
                         {cv_cstr("a"), number},
                         {cv_cstr(""), number},
                         {cv_cstr("hole"), NULL}};
    const struct {
        cv_schema draft;
        const char *message;
    } cases[] = {
        {struct_of(fields, 2), "two fields named \"a\""},
        {struct_of(fields + 1, 2), "field 2 of a struct has no name"},
        {struct_of(fields + 3, 1), "field \"hole\""},
        {{.type = CV_MAP, .values = number}, "lacks the schema"},
        {{.type = CV_INT8, .default_value = cv_int64(1)}, "the default does not fit"},
        {{.type = CV_BYTES, .name = cv_cstr(CV_DECIMAL_NAME)}, "\"scale\""},
    };
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        cv_error err;
        t->row = cases[i].message;
        if (CV_EXPECT(t, !intern(t, &cases[i].draft, &err) && err.status == CV_ERR_DATA))
            CV_EXPECT_HAS(t, err.message, cases[i].message);
    }
}

/* Each level names the next twice, so a walk that repeated itself would never end. */
CV_TEST(nesting_is_limited_and_shared_drafts_are_visited_once, t) {
    size_t count = (size_t)50 * CV_MAX_DEPTH;
    cv_schema *drafts = cv_arena_zero(t->arena, count, sizeof *drafts);
    drafts[0].type = CV_STRING;
    for (size_t i = 1; i < count; i++)
        drafts[i] = (cv_schema){.type = CV_MAP, .keys = &drafts[i - 1], .values = &drafts[i - 1]};
    cv_error err;
    const cv_schema *deepest = intern(t, &drafts[CV_MAX_DEPTH], &err);
    CV_EXPECT(t, deepest);
    CV_EXPECT(t,
              !intern(t, &drafts[CV_MAX_DEPTH + 1], &err) && !intern(t, &drafts[count - 1], &err));
    CV_EXPECT(t, !intern(t, &(cv_schema){.type = CV_ARRAY, .values = deepest}, &err));
    CV_EXPECT_HAS(t, err.message, "nested more than 1000");
}

CV_TEST(fields_are_found_in_narrow_and_wide_structs, t) {
    static const size_t widths[] = {0, 3, 5, 50000};
    for (size_t w = 0; w < CV_COUNT(widths); w++) {
        cv_field *fields = cv_arena_zero(t->arena, widths[w], sizeof *fields);
        for (size_t i = 0; i < widths[w]; i++)
            fields[i] = (cv_field){cv_str_format(t->arena, "f%zu", i), cv_schema_of(CV_INT8)};
        cv_error err;
        cv_schema draft = struct_of(fields, widths[w]);
        const cv_schema *schema = intern(t, &draft, &err);
        for (size_t i = 0; i < widths[w]; i++)
            CV_EXPECT_INT(t, cv_schema_find_field(schema, fields[i].name), i);
        CV_EXPECT_INT(t, cv_schema_find_field(schema, cv_cstr("f")), -1);
    }
}

CV_TEST(a_check_names_the_field_that_does_not_fit, t) {
    cv_schema price = cv_schema_decimal(t->arena, 2);
    cv_schema sizes = {.type = CV_ARRAY, .values = cv_schema_of(CV_INT8), .optional = true};
    cv_schema tier = {.type = CV_INT32, .default_value = cv_int32(1)};
    cv_field fields[] = {
        {cv_cstr("price"), &price}, {cv_cstr("sizes"), &sizes}, {cv_cstr("tier"), &tier}};
    cv_value cents = cv_decimal(cv_cstr("\1"), 2), huge = cv_integer(CV_INT8, 128);
    const struct {
        cv_value items[3];
        const char *message;
    } cases[] = {
        {{cents}, NULL},
        {{cv_null()}, "field \"price\": found null where the schema requires decimal"},
        {{cv_bytes(cv_cstr("\1"))}, "found bytes where the schema requires decimal"},
        {{cv_decimal(cv_cstr("\1"), 3)}, "scale 3 where the schema requires 2"},
        {{cents, cv_container(CV_ARRAY, &huge, 1)}, "\"sizes\": the number does not fit in int8"},
    };
    cv_error err;
    cv_schema draft = struct_of(fields, 3);
    const cv_schema *schema = intern(t, &draft, &err);
    for (size_t i = 0; i < CV_COUNT(cases); i++) {
        cv_status status =
            cv_schema_check(schema, cv_container(CV_STRUCT, cases[i].items, 3), &err);
        if (CV_EXPECT_INT(t, status, cases[i].message ? CV_ERR_DATA : CV_OK) && status != CV_OK)
            CV_EXPECT_HAS(t, err.message, cases[i].message);
    }
    CV_EXPECT_INT(t, cv_schema_check(schema, cv_container(CV_STRUCT, &cents, 1), &err),
                  CV_ERR_DATA);
}

static void *intern_and_release(void *mismatches) {
    for (int i = 0; i < 3000; i++) {
        cv_error err;
        cv_schema item = {.type = CV_INT8, .has_version = true, .version = i % 3};
        cv_schema array = {.type = CV_ARRAY, .values = &item};
        const cv_schema *first = cv_schema_intern(&array, &err),
                        *second = cv_schema_intern(&array, &err);
        *(int *)mismatches += first != second || first->values->version != i % 3;
        cv_schema_release(first);
        cv_schema_release(second);
    }
    return NULL;
}

CV_TEST(threads_share_schemas_that_come_and_go, t) {
    pthread_t threads[4];
    int mismatches[CV_COUNT(threads)] = {0};
    for (size_t i = 0; i < CV_COUNT(threads); i++)
        pthread_create(&threads[i], NULL, intern_and_release, &mismatches[i]);
    for (size_t i = 0; i < CV_COUNT(threads); i++) {
        pthread_join(threads[i], NULL);
        CV_EXPECT_INT(t, mismatches[i], 0);
    }
}
