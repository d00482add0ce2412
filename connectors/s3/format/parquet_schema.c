/* parquet_schema.c - the Parquet schema for a Connect schema.
 *
 * It has the names and the shape that Java's has, which goes by way of Avro, so that one table can
 * hold files from both. */
#include "connectors/s3/format/parquet.h"

#include <culvert/avro.h>
#include <culvert/path.h>

#define CONFLUENT "io.confluent.connect.avro."
#define CONNECT "org.apache.kafka.connect.data."
#define REFUSE(builder, ...) (cv_fail((builder)->err, CV_ERR_DATA, __VA_ARGS__), false)

enum { MAX_COLUMNS = 10000, MAX_LEVELS = 200, DEFAULT_PRECISION = 64 };

struct builder {
    cv_arena *arena;
    const struct options *options;
    /* Lists have the short, older shape, unless some list in the schema has optional items. */
    bool long_lists, met_optional_items;
    cv_buffer columns;
    size_t node_count;
    cv_path path;
    cv_error *err;
};

static bool build(struct builder *, struct node *, const cv_schema *, int depth);

static size_t column_count(const struct builder *builder) {
    return builder->columns.size / sizeof(struct node *);
}

static void add_children(struct builder *builder, struct node *node, size_t count) {
    node->children = cv_arena_zero(builder->arena, count, sizeof *node->children);
    node->child_count = count;
}

static struct node *child(struct builder *builder, struct node *parent, size_t index, cv_str name,
                          enum repetition repetition) {
    builder->node_count++;
    parent->children[index] = (struct node){
        .name = name,
        .parent = parent,
        .repetition = repetition,
        .annotation = UNANNOTATED,
        .repetition_level = parent->repetition_level + (repetition == REPEATED),
        .definition_level = parent->definition_level + (repetition != REQUIRED),
    };
    return &parent->children[index];
}

static struct node *only_child(struct builder *builder, struct node *parent, const char *name,
                               enum repetition repetition) {
    add_children(builder, parent, 1);
    return child(builder, parent, 0, cv_cstr(name), repetition);
}

static bool has_parameter(const cv_schema *schema, const char *name) {
    return cv_schema_parameter(schema, name).data != NULL;
}

static bool read_size(struct builder *builder, const cv_schema *schema, const char *name,
                      int64_t *size) {
    cv_str text = cv_schema_parameter(schema, name);
    return !text.data || (cv_str_to_int64(text, size) && *size > 0 && *size <= UINT16_MAX) ||
           REFUSE(builder, "the schema's parameter %s is not from 1 to %d", name, UINT16_MAX);
}

static bool describe_bytes(struct builder *builder, struct node *node) {
    const cv_schema *schema = node->schema;
    int64_t size = 0, precision = DEFAULT_PRECISION;
    if (schema->name.data && !read_size(builder, schema, "connect.fixed.size", &size))
        return false;
    node->physical = size > 0 ? FIXED_ARRAY : BYTE_ARRAY;
    node->width = (size_t)size;
    if (schema->logical != CV_DECIMAL)
        return true;
    if (!read_size(builder, schema, "connect.decimal.precision", &precision))
        return false;
    node->precision = (int32_t)precision;
    return (schema->scale >= 0 && schema->scale <= precision) ||
           REFUSE(builder, "Parquet needs a decimal's scale to be from 0 to its precision, %d",
                  node->precision);
}

static bool build_column(struct builder *builder, struct node *node) {
    static const struct {
        enum physical physical;
        size_t width;
    } types[] = {
        [CV_BOOLEAN] = {BOOLEAN, 1}, [CV_INT8] = {INT32, 4},        [CV_INT16] = {INT32, 4},
        [CV_INT32] = {INT32, 4},     [CV_INT64] = {INT64, 8},       [CV_FLOAT32] = {FLOAT, 4},
        [CV_FLOAT64] = {DOUBLE, 8},  [CV_STRING] = {BYTE_ARRAY, 0}, [CV_BYTES] = {BYTE_ARRAY, 0},
    };
    static const enum annotation annotations[] = {
        [CV_PLAIN] = UNANNOTATED, [CV_DECIMAL] = AS_DECIMAL,     [CV_DATE] = AS_DATE,
        [CV_TIME] = AS_TIME,      [CV_TIMESTAMP] = AS_TIMESTAMP,
    };
    const cv_schema *schema = node->schema;
    if (column_count(builder) == MAX_COLUMNS)
        return REFUSE(builder, "the schema has more than the limit of %d columns", MAX_COLUMNS);
    cv_buffer_add(&builder->columns, cv_str_of(&node, sizeof(struct node *)));
    node->physical = types[schema->type].physical;
    node->width = types[schema->type].width;
    node->annotation = annotations[schema->logical];
    if (schema->type == CV_STRING) {
        bool symbols =
            has_parameter(schema, CONFLUENT "Enum") || has_parameter(schema, CONNECT "Enum");
        node->annotation = symbols && builder->options->enhanced_avro ? AS_ENUM : AS_STRING;
    }
    return schema->type != CV_BYTES || describe_bytes(builder, node);
}

static bool build_struct(struct builder *builder, struct node *node, int depth) {
    const cv_schema *schema = node->schema;
    bool sum = cv_str_is(schema->name, CONFLUENT "Union") || has_parameter(schema, CONNECT "Union");
    if (schema->field_count == 0)
        return REFUSE(builder, "Parquet cannot hold a struct without fields");
    add_children(builder, node, schema->field_count);
    for (size_t i = 0; i < schema->field_count; i++) {
        const cv_field *field = &schema->fields[i];
        cv_str name = sum ? cv_str_format(builder->arena, "member%zu", i) : field->name;
        enum repetition repetition = field->schema->optional ? OPTIONAL : REQUIRED;
        if (!build(builder, child(builder, node, i, name, repetition), field->schema, depth))
            return cv_path_field(&builder->path, field->name);
    }
    return true;
}

static bool build_list(struct builder *builder, struct node *node, const cv_schema *items,
                       int depth) {
    node->annotation = AS_LIST;
    builder->met_optional_items |= items->optional;
    if (!builder->long_lists)
        return build(builder, only_child(builder, node, "array", REPEATED), items, depth);
    struct node *middle = only_child(builder, node, "list", REPEATED);
    enum repetition repetition = items->optional ? OPTIONAL : REQUIRED;
    return build(builder, only_child(builder, middle, "element", repetition), items, depth + 1);
}

/* A map whose keys Avro cannot have is a list of entries. */
static bool build_map(struct builder *builder, struct node *node, int depth) {
    const cv_schema *map = node->schema;
    cv_field *fields = cv_arena_alloc(builder->arena, 2 * sizeof *fields);
    fields[0] = (cv_field){cv_cstr("key"), map->keys};
    fields[1] = (cv_field){cv_cstr("value"), map->values};
    cv_schema *entry = cv_arena_alloc(builder->arena, sizeof *entry);
    *entry = (cv_schema){.type = CV_STRUCT, .fields = fields, .field_count = 2};
    if (map->keys->type != CV_STRING ||
        (map->keys->optional && !builder->options->optional_map_keys))
        return build_list(builder, node, entry, depth);
    fields[0].schema = cv_schema_of(CV_STRING);
    node->annotation = AS_MAP;
    return build(builder, only_child(builder, node, "key_value", REPEATED), entry, depth);
}

static bool build(struct builder *builder, struct node *node, const cv_schema *schema, int depth) {
    if (depth > MAX_LEVELS)
        return REFUSE(builder, "the schema has more than the limit of %d levels", MAX_LEVELS);
    node->schema = schema;
    node->first_column = column_count(builder);
    bool built = schema->type == CV_STRUCT  ? build_struct(builder, node, depth + 1)
                 : schema->type == CV_ARRAY ? build_list(builder, node, schema->values, depth + 1)
                 : schema->type == CV_MAP   ? build_map(builder, node, depth + 1)
                                            : build_column(builder, node);
    node->end_column = column_count(builder);
    return built;
}

static bool build_root(struct builder *builder, struct tree *tree, const cv_schema *schema) {
    builder->columns.size = 0;
    builder->node_count = 1;
    tree->root = (struct node){.name = schema->name.size > 0 ? schema->name
                                                             : cv_cstr(CONFLUENT "ConnectDefault"),
                               .annotation = UNANNOTATED};
    return build(builder, &tree->root, schema, 0);
}

/* Readers that give Avro records take their schema from the footer. */
static void describe_for_avro(const struct layout *layout, cv_buffer *text) {
    cv_error ignored;
    cv_schema draft = *layout->schema;
    draft.optional = false;
    const cv_schema *required = cv_schema_intern(&draft, &ignored);
    if (!required)
        return;
    cv_arena *arena = cv_arena_new();
    uint32_t flags = format_avro_flags(layout->options);
    const cv_avro_schema *avro = cv_avro_from_connect(arena, required, flags, &ignored);
    if (avro && (!cv_avro_record_name(avro).data || cv_avro_print(avro, text, &ignored) != CV_OK))
        text->size = 0;
    cv_arena_free(arena);
    cv_schema_release(required);
}

cv_status parquet_plan(struct layout *layout, cv_error *err) {
    const cv_schema *schema = layout->schema;
    if (!schema || schema->type != CV_STRUCT) {
        cv_fail(err, CV_ERR_DATA, "Parquet needs a struct with a schema, and this is %s",
                schema ? cv_type_name(schema->type) : "schemaless");
        return cv_hint(err, schema ? "Put it in a struct with the transform HoistField."
                                   : "Give it one with the converter's schema.content, or with the "
                                     "transform culvert.transforms.ApplySchema.");
    }
    if (schema->recursive)
        return cv_fail(err, CV_ERR_DATA, "Parquet cannot hold a schema that contains itself");

    struct tree *tree = layout->plan = cv_arena_zero(layout->arena, 1, sizeof *tree);
    struct builder builder = {.arena = layout->arena, .options = layout->options, .err = err};
    bool built = build_root(&builder, tree, schema);
    if (built && builder.met_optional_items) {
        builder.long_lists = true;
        built = build_root(&builder, tree, schema);
    }
    tree->columns = (void *)cv_str_copy(layout->arena, cv_buffer_str(&builder.columns)).data;
    tree->column_count = column_count(&builder);
    tree->node_count = builder.node_count;
    cv_buffer_free(&builder.columns);
    if (!built)
        return cv_path_report(&builder.path, err);
    tree->avro_schema = format_buffer(layout->arena);
    describe_for_avro(layout, tree->avro_schema);
    return CV_OK;
}

/* LogicalType says again, for newer readers, what the annotation says. */
static void write_logical_type(const struct node *node, struct thrift *element) {
    static const int members[] = {
        [AS_STRING] = 1,  [AS_MAP] = 2,  [AS_LIST] = 3, [AS_ENUM] = 4,
        [AS_DECIMAL] = 5, [AS_DATE] = 6, [AS_TIME] = 7, [AS_TIMESTAMP] = 8};
    struct thrift choice = thrift_struct(element, 10);
    struct thrift member = thrift_struct(&choice, members[node->annotation]);
    if (node->annotation == AS_DECIMAL) {
        thrift_i32(&member, 1, node->schema->scale);
        thrift_i32(&member, 2, node->precision);
    } else if (node->annotation == AS_TIME || node->annotation == AS_TIMESTAMP) {
        thrift_field(&member, 1, THRIFT_TRUE); /* isAdjustedToUTC */
        struct thrift unit = thrift_struct(&member, 2);
        thrift_empty_struct(&unit, 1); /* MILLIS */
        thrift_end(&unit);
    }
    thrift_end(&member);
    thrift_end(&choice);
}

void parquet_write_schema(const struct node *node, cv_buffer *out) {
    struct thrift element = {out, 0};
    if (node->child_count == 0)
        thrift_i32(&element, 1, node->physical);
    if (node->physical == FIXED_ARRAY)
        thrift_i32(&element, 2, (int32_t)node->width);
    if (node->parent)
        thrift_i32(&element, 3, node->repetition);
    thrift_binary(&element, 4, node->name);
    if (node->child_count > 0)
        thrift_i32(&element, 5, (int32_t)node->child_count);
    if (node->annotation != UNANNOTATED)
        thrift_i32(&element, 6, node->annotation);
    if (node->annotation == AS_DECIMAL) {
        thrift_i32(&element, 7, node->schema->scale);
        thrift_i32(&element, 8, node->precision);
    }
    if (node->annotation != UNANNOTATED)
        write_logical_type(node, &element);
    thrift_end(&element);
    for (size_t i = 0; i < node->child_count; i++)
        parquet_write_schema(&node->children[i], out);
}
