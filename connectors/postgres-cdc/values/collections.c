/* collections.c - hstore, and pgvector's vectors. */
#include "connectors/postgres-cdc/values/family.h"

#include <culvert/json.h>

/* Room for the items of a text that has a comma between each two. */
static cv_value *room_for(cv_arena *arena, cv_str text, size_t each) {
    size_t most = 1;
    for (size_t i = 0; i < text.size; i++)
        most += text.data[i] == ',';
    return cv_values_new(arena, most * each);
}

static bool take_quoted(struct scratch *scratch, cv_str *rest, cv_value *out) {
    if (!text_take(rest, "\""))
        return false;
    cv_buffer *text = scratch_text(scratch);
    size_t at = 0;
    for (; at < rest->size && rest->data[at] != '"'; at++) {
        at += rest->data[at] == '\\' && at + 1 < rest->size;
        cv_buffer_add_byte(text, rest->data[at]);
    }
    *rest = cv_str_of(rest->data + at, rest->size - at);
    *out = scratch_take(scratch);
    return text_take(rest, "\"");
}

static cv_value map_as_json(struct scratch *scratch, cv_value map) {
    cv_buffer *json = scratch_text(scratch);
    cv_buffer_add_byte(json, '{');
    for (size_t i = 0; i < 2 * (size_t)map.size; i++) {
        if (i > 0)
            cv_buffer_add_byte(json, i % 2 ? ':' : ',');
        if (map.as.items[i].type == CV_NULL)
            cv_buffer_add_cstr(json, "null");
        else
            cv_json_write_string(json, cv_value_str(map.as.items[i]));
    }
    cv_buffer_add_byte(json, '}');
    return scratch_take(scratch);
}

/* Such as "a"=>"1", "b"=>NULL. */
static bool read_hstore(const struct codec *codec, struct scratch *scratch, cv_str text,
                        cv_value *out) {
    cv_value *pairs = room_for(scratch->arena, text, 2);
    size_t count = 0;
    for (; text.size > 0; count++) {
        if ((count > 0 && !text_take(&text, ", ")) ||
            !take_quoted(scratch, &text, &pairs[2 * count]) || !text_take(&text, "=>"))
            return false;
        pairs[2 * count + 1] = cv_null();
        if (!text_take(&text, "NULL") && !take_quoted(scratch, &text, &pairs[2 * count + 1]))
            return false;
    }
    *out = cv_hash_map(pairs, count, 16);
    if (codec->schema.type == CV_STRING)
        *out = map_as_json(scratch, *out);
    return true;
}

const char *hstore_codec(struct codec *codec, const struct request *request) {
    cv_arena *arena = request->scratch->arena;
    cv_value mark = cv_string(request->modes->placeholder);
    codec->read = read_hstore;
    codec->schema = (cv_schema){
        .type = CV_MAP, .keys = cv_schema_of(CV_STRING), .values = cv_schema_optional(CV_STRING)};
    codec->unavailable = values_of(arena, CV_MAP, (cv_value[]){mark, mark}, 1);
    if (request->modes->hstore == HSTORE_JSON) {
        codec->schema = debezium_schema(arena, CV_STRING, "data.Json");
        codec->unavailable = map_as_json(request->scratch, codec->unavailable);
    }
    return "";
}

/* Leaves what is between the brackets: the null string when that is nothing. */
static bool strip(cv_str *text, const char *open, const char *close) {
    if (!text_take(text, open) || !cv_str_ends_with(*text, close))
        return false;
    if (--text->size == 0)
        text->data = NULL;
    return true;
}

/* Such as [1,2.5]. */
static bool read_vector(const struct codec *codec, struct scratch *scratch, cv_str text,
                        cv_value *out) {
    if (!strip(&text, "[", "]"))
        return false;
    cv_value *items = room_for(scratch->arena, text, 1);
    size_t count = 0;
    for (cv_str number; cv_str_split(&text, ',', &number);)
        if (!real_read((cv_type)codec->form, number, &items[count++]))
            return false;
    *out = cv_container(CV_ARRAY, items, count);
    return true;
}

const char *vector_codec(struct codec *codec, const struct request *request) {
    codec->read = read_vector;
    codec->schema =
        debezium_schema(request->scratch->arena, CV_ARRAY,
                        request->form == CV_FLOAT32 ? "data.FloatVector" : "data.DoubleVector");
    codec->schema.values = cv_schema_of((cv_type)request->form);
    return "[]";
}

static bool read_short(cv_str text, cv_value *out) {
    *out = cv_integer(CV_INT16, 0);
    return cv_str_to_int64(text, &out->as.integer) && out->as.integer == (int16_t)out->as.integer;
}

/* Such as {1:1.5,3:2}/5. */
static bool read_sparse_vector(const struct codec *codec, struct scratch *scratch, cv_str text,
                               cv_value *out) {
    cv_str entries = {0}, entry, index;
    cv_value dimensions;
    cv_str_split(&text, '/', &entries);
    if (!read_short(text, &dimensions) || !strip(&entries, "{", "}"))
        return false;
    cv_value *pairs = room_for(scratch->arena, entries, 2);
    size_t count = 0;
    for (; cv_str_split(&entries, ',', &entry); count++)
        if (!cv_str_split(&entry, ':', &index) || !read_short(index, &pairs[2 * count]) ||
            !real_read(CV_FLOAT64, entry, &pairs[2 * count + 1]))
            return false;
    *out = STRUCT_VALUE(scratch->arena, dimensions, cv_hash_map(pairs, count, count));
    return true;
}

static const cv_schema sparse_entries = {
    .type = CV_MAP, .keys = REQUIRED(CV_INT16), .values = REQUIRED(CV_FLOAT64)};
static const cv_schema sparse_vector = {
    NAMED(CV_STRUCT, "io.debezium.data.SparseDoubleVector"),
    .doc = TEXT("Sparse double vector"),
    FIELDS({TEXT("dimensions"), REQUIRED(CV_INT16)}, {TEXT("vector"), &sparse_entries}),
};

const char *sparse_vector_codec(struct codec *codec, const struct request *request) {
    codec->read = read_sparse_vector;
    codec->schema = sparse_vector;
    codec->limit = "Its schema holds at most 32,767 dimensions.";
    return "{}/0";
}
