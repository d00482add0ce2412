/* converter.h - what the files behind <culvert/serde.h> share. */
#ifndef SDK_REGISTRY_CONVERTER_H
#define SDK_REGISTRY_CONVERTER_H

#include <culvert/serde.h>
#include <stdalign.h>
#include <time.h>

enum strategy { BY_TOPIC, BY_RECORD, BY_TOPIC_RECORD, BY_NOTHING, BY_ASSOCIATION };
/* Where a record that is read has its schema's id. */
enum id_place { ID_ANYWHERE, ID_IN_PREFIX, ID_IN_SETTINGS };

/* The settings that exist once for keys and once for values: class names. */
struct side {
    cv_str strategy, id_serializer, id_deserializer;
};

struct serde_settings {
    struct side key, value;
    bool auto_register, normalize, use_latest, latest_strict, id_strict, skip_rules;
    int32_t use_id, latest_ttl_s, cache_size;
    int32_t fallback; /* An enum strategy. */
    cv_str use_guid, cluster, content;
    cv_list use_metadata, use_indexes;
    cv_serde_options options;
};

/* Names a schema, and for Protobuf a message in it. */
struct frame {
    int32_t id;
    cv_str guid; /* If not null, it stands instead of the id. */
    int32_t *indexes;
    size_t index_count;
};

/* How records of one topic and schema are converted. */
struct plan {
    cv_arena *arena; /* Holds this too. */
    cv_str topic;
    cv_str key;   /* A Connect schema's id, or a frame's bytes. */
    cv_str frame; /* To be written. */
    void *format_plan;
};

struct plans {
    cv_cache *cache;
    struct plan *last;
};

struct serde {
    struct serde_settings settings;
    const cv_serde_format *format;
    cv_task *task;
    const char *prefix; /* Of the settings, for hints. */
    const char *part;   /* "key" or "value". */
    enum strategy strategy;
    enum id_place id_place;
    bool id_to_header;
    cv_str id_header;
    struct frame fixed_frame; /* From use.schema.id and its kin. */
    cv_sr *client;            /* NULL when the schema is `given`. */
    cv_serde_schema given;

    struct plans writing, reading;
    cv_cache *associations; /* By topic: its subject, or "". */
    cv_cache *failures;     /* Of this batch, by the plan that could not be made. */
    time_t planned_at;
    cv_buffer lookup, out;

    alignas(max_align_t) char state[]; /* The format's. */
};

/* converter_settings.c */

/* The common rows, then the format's, then the client's. */
cv_settings serde_settings(const cv_serde_format *format);
cv_status serde_validate(const void *state, cv_task *task, cv_error *err);
/* Fills what follows from the settings, up to the client or the given schema. */
cv_status serde_configure(struct serde *self, cv_error *err);

/* frame.c */

/* Reads the frame that starts `bytes`, and sets `size` to its length. Indexes are kept only if
 * there is an arena. */
cv_status frame_read(cv_str bytes, bool indexed, cv_arena *arena, struct frame *frame, size_t *size,
                     cv_error *err);
cv_str frame_write(cv_arena *arena, const cv_serde_schema *schema, bool by_guid, bool indexed);

/* planner.c: both fill a plan that has its arena, topic and key. */

cv_status plan_writing(struct serde *self, const cv_schema *schema, struct plan *plan,
                       cv_error *err);
cv_status plan_reading(struct serde *self, struct plan *plan, cv_error *err);

#endif
