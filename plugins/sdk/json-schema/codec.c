/* codec.c - the library's entrance: codecs, schemas and plans, and the course of one record. */
#include "codec.h"

struct cv_js_schema {
    const struct rule *root;
};

struct cv_js_plan {
    cv_js_codec *codec;
    struct shape *shape;
    const struct rule *rule; /* NULL unless records are validated. */
};

static void release(void *object) {
    cv_js_codec *codec = object;
    cv_json_free(codec->trees);
    cv_json_free(codec->reader);
    cv_json_free(codec->writer);
    cv_arena_free(codec->scratch);
    cv_buffer_free(&codec->buffer);
}

cv_js_codec *cv_js_codec_new(cv_arena *arena, uint32_t flags) {
    cv_js_codec *codec = cv_arena_alloc(arena, sizeof *codec);
    *codec = (cv_js_codec){
        .flags = flags,
        .trees = cv_json_new(TREE_FLAGS),
        .reader = cv_json_new(CV_JSON_IGNORE_TRAILING |
                              (flags & CV_JS_READ_DEFAULTS ? CV_JSON_NULL_TO_DEFAULT : 0)),
        .writer = cv_json_new((flags & CV_JS_NUMERIC_DECIMALS ? CV_JSON_NUMERIC_DECIMALS : 0) |
                              (flags & CV_JS_WRITE_DEFAULTS ? CV_JSON_NULL_TO_DEFAULT : 0)),
        .scratch = cv_arena_new(),
    };
    cv_arena_defer(arena, release, codec);
    return codec;
}

const cv_js_schema *cv_js_parse(cv_js_codec *codec, cv_arena *arena, const cv_sr_schema *source,
                                cv_error *err) {
    cv_js_schema *schema = cv_arena_alloc(arena, sizeof *schema);
    schema->root = rule_compile(source, codec->flags, codec->trees, arena, err);
    return schema->root ? schema : NULL;
}

cv_str cv_js_title(const cv_js_schema *schema) {
    const struct rule *root = schema->root;
    cv_str title = tree_text(root->tree, "title");
    return title.data || !root->target ? title : tree_text(root->target->tree, "title");
}

cv_status cv_js_check(const cv_js_schema *reader, const cv_js_schema *writer, cv_error *err) {
    return rule_check(reader->root, writer->root, err);
}

const cv_schema *cv_js_to_connect(cv_js_codec *codec, cv_arena *arena, const cv_js_schema *schema,
                                  int32_t version, cv_error *err) {
    return schema_to_connect(codec, schema->root, version, arena, err);
}

cv_js_plan *cv_js_plan_new(cv_js_codec *codec, cv_arena *arena, const cv_schema *schema,
                           const cv_js_schema *rules) {
    cv_js_plan *plan = cv_arena_alloc(arena, sizeof *plan);
    *plan = (cv_js_plan){codec, shape_compile(schema, arena),
                         rules && codec->flags & CV_JS_VALIDATE ? rules->root : NULL};
    return plan;
}

/* Reads a tree into `arena`, and validates it if the plan says so. Reset the scratch first. */
static cv_status read_tree(const cv_js_plan *plan, cv_str text, cv_arena *arena, cv_value *tree,
                           cv_error *err) {
    cv_js_codec *codec = plan->codec;
    cv_status status = cv_json_read(codec->trees, NULL, text, arena, tree, err);
    if (status != CV_OK || !plan->rule)
        return status;
    return rule_validate(plan->rule, *tree, text.size, codec->scratch, &codec->buffer, err);
}

cv_status cv_js_encode(cv_js_plan *plan, cv_value value, cv_buffer *out, cv_error *err) {
    cv_js_codec *codec = plan->codec;
    bool indented = codec->flags & CV_JS_INDENT;
    size_t start = out->size;
    cv_status status = codec_to_text(codec, plan->shape, value, out, err);
    if (status != CV_OK || (!plan->rule && !indented))
        return status;
    cv_arena_reset(codec->scratch);
    cv_str text = cv_str_copy(codec->scratch, cv_str_of(out->data + start, out->size - start));
    cv_value tree;
    status = read_tree(plan, text, codec->scratch, &tree, err);
    if (status != CV_OK || !indented)
        return status;
    out->size = start;
    return write_indented(tree, out, err);
}

cv_status cv_js_decode(cv_js_plan *plan, cv_str text, cv_arena *arena, cv_value *value,
                       cv_error *err) {
    cv_js_codec *codec = plan->codec;
    struct shape *shape = plan->shape;
    cv_value tree = cv_null();
    if (plan->rule)
        cv_arena_reset(codec->scratch);
    /* Strings borrow from the tree, so one that becomes the value is in the caller's arena. */
    if ((plan->rule || !shape->plain) &&
        read_tree(plan, text, shape->plain ? codec->scratch : arena, &tree, err) != CV_OK)
        return err->status;
    return shape->plain ? cv_json_read(codec->reader, shape->schema, text, arena, value, err)
                        : codec_from_tree(codec, shape, tree, arena, value, err);
}
