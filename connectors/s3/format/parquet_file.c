/* parquet_file.c - a Parquet file: its row groups and its footer. */
#include "connectors/s3/format/parquet.h"

#define MAGIC "PAR1"

/* A row group ends when its columns take this much memory. */
enum { ROW_GROUP_MEMORY = 48 << 20 };

/* In the order of parquet.codec's choices. */
static const struct {
    const char *extension;
    enum codec codec;
    int32_t number;
} codecs[] = {
    {".parquet", CODEC_NONE, 0},          {".parquet", CODEC_NONE, 0},
    {".snappy.parquet", CODEC_SNAPPY, 1}, {".gz.parquet", CODEC_GZIP, 2},
    {".zstd.parquet", CODEC_ZSTD, 6},
};

struct file {
    const struct tree *tree;
    cv_buffer *out;
    cv_buffer *groups; /* The footer's RowGroups. */
    size_t group_count;
    int64_t size, rows, group_rows;
    struct press press;
    struct column *columns;
};

static cv_str parquet_extension(const struct options *options, cv_arena *arena) {
    return cv_cstr(codecs[options->parquet_codec].extension);
}

static void free_columns(void *object) {
    struct file *file = object;
    for (size_t i = 0; i < file->tree->column_count; i++)
        column_clear(&file->columns[i]);
}

static void *parquet_begin(const struct layout *layout, cv_arena *arena, cv_buffer *out) {
    const struct tree *tree = layout->plan;
    const struct options *options = layout->options;
    enum codec codec = codecs[options->parquet_codec].codec;
    struct file *file = cv_arena_alloc(arena, sizeof *file);
    *file = (struct file){
        .tree = tree,
        .out = out,
        .groups = format_buffer(arena),
        .size = sizeof MAGIC - 1,
        .press = {.packer = packer_new(arena, codec, options->gzip_level),
                  .codec = codecs[options->parquet_codec].number,
                  .plain = format_buffer(arena),
                  .packed = format_buffer(arena)},
        .columns = cv_arena_zero(arena, tree->column_count, sizeof(struct column)),
    };
    for (size_t i = 0; i < tree->column_count; i++)
        file->columns[i].node = tree->columns[i];
    cv_arena_defer(arena, free_columns, file);
    cv_buffer_add_cstr(out, MAGIC);
    return file;
}

static void end_group(struct file *file) {
    int64_t start = file->size, plain_size = 0;
    struct thrift group = {file->groups, 0};
    thrift_list(&group, 1, THRIFT_STRUCT, file->tree->column_count);
    for (size_t i = 0; i < file->tree->column_count; i++) {
        size_t before = file->out->size;
        plain_size +=
            column_finish(&file->columns[i], &file->press, file->size, file->out, file->groups);
        file->size += (int64_t)(file->out->size - before);
    }
    thrift_i64(&group, 2, plain_size);
    thrift_i64(&group, 3, file->group_rows);
    thrift_i64(&group, 5, start);
    thrift_i64(&group, 6, file->size - start);
    thrift_end(&group);
    file->group_count++;
    file->rows += file->group_rows;
    file->group_rows = 0;
    file->press.held = 0;
}

static void parquet_add(void *object, cv_str row) {
    struct file *file = object;
    for (const char *cell = row.data; cell < row.data + row.size;)
        cell = column_add(&file->columns[(uint16_t)le32_at(cell)], &file->press, cell);
    file->group_rows++;
    if (file->press.held >= ROW_GROUP_MEMORY)
        end_group(file);
}

static void write_property(cv_buffer *out, const char *key, cv_str value) {
    struct thrift pair = {out, 0};
    thrift_binary(&pair, 1, cv_cstr(key));
    thrift_binary(&pair, 2, value);
    thrift_end(&pair);
}

static void write_footer(const struct file *file, cv_buffer *out) {
    const struct tree *tree = file->tree;
    struct thrift footer = {out, 0};
    thrift_i32(&footer, 1, 1);
    thrift_list(&footer, 2, THRIFT_STRUCT, tree->node_count);
    parquet_write_schema(&tree->root, out);
    thrift_i64(&footer, 3, file->rows);
    thrift_list(&footer, 4, THRIFT_STRUCT, file->group_count);
    cv_buffer_add(out, cv_buffer_str(file->groups));
    if (tree->avro_schema->size > 0) {
        thrift_list(&footer, 5, THRIFT_STRUCT, 2);
        write_property(out, "parquet.avro.schema", cv_buffer_str(tree->avro_schema));
        write_property(out, "writer.model.name", cv_cstr("avro"));
    }
    /* Java's reader trusts statistics only from a writer that is named in this form. */
    thrift_binary(&footer, 6, cv_cstr("culvert version " CV_VERSION " (build release)"));
    thrift_list(&footer, 7, THRIFT_STRUCT, tree->column_count);
    for (size_t i = 0; i < tree->column_count; i++) {
        struct thrift order = {out, 0};
        thrift_empty_struct(&order, 1); /* TYPE_ORDER */
        thrift_end(&order);
    }
    thrift_end(&footer);
}

static void parquet_end(void *object) {
    struct file *file = object;
    if (file->group_rows > 0)
        end_group(file);
    size_t start = file->out->size;
    write_footer(file, file->out);
    add_le32(file->out, (uint32_t)(file->out->size - start));
    cv_buffer_add_cstr(file->out, MAGIC);
}

const struct format parquet_format = {
    .typed = true,
    .extension = parquet_extension,
    .plan = parquet_plan,
    .encode = parquet_encode,
    .begin = parquet_begin,
    .add = parquet_add,
    .end = parquet_end,
};
