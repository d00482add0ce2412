/* apply_schema.h - the parts of ApplySchema, which gives a schema to data that has none.
 *
 * A record is read as a plain value (input.c), and then fitted to its stream's schema (fit.c).
 * If some records of a batch do not fit, that schema is fetched again (source.c) or
 * widened (infer.c), once for the whole batch (batch.c). */
#ifndef TRANSFORMS_APPLY_SCHEMA_H
#define TRANSFORMS_APPLY_SCHEMA_H

#include "plugins/transforms/step.h"

#include <culvert/delimited.h>
#include <culvert/json.h>
#include <culvert/json_schema.h>
#include <culvert/path.h>
#include <culvert/schema_registry.h>

enum { UNKNOWN_FAIL, UNKNOWN_DROP };
enum { TEXT_JSON, TEXT_DELIMITED };
enum { HEADER_NONE, HEADER_SKIP };

enum { MAX_INFERRED_FIELDS = 4096 };

struct apply_schema {
    struct step step;
    cv_str content, file, subject, name, delimiter, quote;
    int32_t version, unknown_fields, text_format, header;
    bool infer;
    cv_list columns;
    cv_dialect dialect;

    const char *prefix;
    const char *source;     /* The setting that the schema comes from. */
    const cv_schema *given; /* From schema.content or schema.file. */
    cv_sr *registry;
    cv_json *json;
    cv_js_codec *json_schemas;
    cv_js_plan *variants; /* Reads any JSON as a Variant. */
    cv_cache *streams;    /* By subject, or else by topic. */
    cv_buffer cells;
    cv_arena *scratch; /* For a fit whose result is not kept. */
    cv_path path;      /* To the fault that is being reported. */
};

/* The records that share a schema. */
struct stream {
    const cv_schema *schema; /* A reference; NULL until one is inferred. */
    char *subject;
    int32_t version; /* The subject's, when it was last fetched; 0 before that. */
};

/* A key or a value as plain data: maps stand for structs. */
struct input {
    cv_value value;
    bool cells;       /* It is a row of text, which says nothing of types. */
    bool no_data;     /* A blank line, or a header row. */
    bool other_order; /* A header row after which every row would be misread. */
    bool unnamed; /* A row that could not be read for being wider or narrower than the schema. */
};

cv_status apply_schema_batch(void *state, cv_task *task, cv_batch *batch, cv_error *err);
void stream_free(void *stream);

/* Makes `json_schemas` and `variants`. */
void source_open(struct apply_schema *self);
/* Reads schema.content or schema.file into `given`. */
cv_status source_read_given(struct apply_schema *self, cv_error *err);
/* The subject's schema, held by the batch. NULL if the stream has that version already, or if it
 * is to be inferred and there is none. No error is about a record. */
cv_status source_fetch(struct apply_schema *self, struct stream *stream, const cv_schema **schema,
                       cv_error *err);

/* `target` is NULL if the schema is only inferred, since what it has become must not change how
 * a record is read. */
cv_status input_read(struct apply_schema *self, const cv_datum *datum, const cv_schema *target,
                     struct input *input, cv_error *err);
/* Whether a schema is that of a row which a converter has split: all of its parts are strings. */
bool input_is_row(const cv_schema *schema);

/* The input as a value of `schema`, in the batch. With a NULL `value` it is only tried, and
 * nothing is kept. The DATA error names the field. */
cv_status fit_input(struct apply_schema *self, const cv_schema *schema, const struct input *input,
                    cv_value *value, cv_error *err);
/* Whether a struct stands for a union, with a field for each branch. */
bool is_union(const cv_schema *schema);
/* Whether it stands for any JSON. */
bool is_variant(const cv_schema *schema);
/* cv_fit, with the result in the batch. */
static inline cv_status fit_scalar(struct step *step, const cv_schema *schema, cv_value *value,
                                   cv_error *err) {
    return cv_fit(step->batch_arena, &step->text, schema, value, err);
}
/* Whether text such as 007 or +1 would lose part of its spelling as a number. */
bool is_padded_number(cv_str text);

/* The schemas that these give are references that you own, and NULL stands for none. */

/* The narrowest schema for one input; NULL if nothing in it has a type. */
const cv_schema *infer_describe(struct apply_schema *self, const struct input *input);
/* Gives `schema` the fields that only `other` has, and widens its int64s where `other` has
 * float64s: all that a reader of the old data can accept. Any other disagreement leaves the old
 * type, but among `cells` it gives a string. Releases `other`. False when there would be too many
 * fields. */
bool infer_absorb(const cv_schema **schema, const cv_schema *other, bool cells);
/* The same schema, with strings for the columns that were blank in every row. */
const cv_schema *infer_settle(const cv_schema *schema);
/* Whether a value gives no clue to a type: null, or an array of such values. */
bool infer_is_typeless(cv_value value);

#endif
