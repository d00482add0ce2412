/* writer.c - the path of each record: its folder, the rules of rotation, and its rows. */
#include "connectors/s3/writer.h"

#include "connectors/s3/folders.h"
#include "connectors/s3/projection.h"

enum { MAX_PLANS = 256, DEFAULT_MAX_OPEN = 10000, KEPT_ROW_SIZE = 1 << 20 };

struct writer {
    const struct options *options;
    struct folders *folders;
    struct spill *spill;
    struct groups *closed;
    bool clocked; /* A clock decides where groups end. */
    int64_t now;

    cv_cache *layouts[SIDE_COUNT]; /* By schema. */
    cv_cache *fittings;            /* By a pair of schemas. */
    cv_buffer *rows[SIDE_COUNT], *text;
    cv_arena *scratch;
};

struct fitting {
    cv_arena *arena;
    const struct projection *projection; /* NULL when the first schema does not fit the second. */
};

/* A record on its way in. */
struct entry {
    const cv_record *record;
    cv_datum value;
    struct place place;
    struct sheaf *sheaf; /* NULL when it needs a new one. */
    struct layout *layouts[SIDE_COUNT];
};

static void free_fitting(void *fitting) { cv_arena_free(((struct fitting *)fitting)->arena); }

static void release(void *object) {
    struct writer *writer = object;
    for (enum side side = VALUES; side < SIDE_COUNT; side++)
        cv_cache_free(writer->layouts[side]);
    cv_cache_free(writer->fittings);
    cv_arena_free(writer->scratch);
}

static bool rotates_by_time(const struct options *options) {
    return options->rotate_ms > 0 && options_by_time(options);
}

static bool is_clocked(const struct options *options, const cv_config *config) {
    int64_t interval = 0;
    cv_str_to_int64(cv_str_trim(cv_cstr(cv_config_get(config, "trigger.interval.ms"))), &interval);
    return options->schedule_ms > 0 || interval > 0 ||
           (rotates_by_time(options) && options->clock % CLOCK_COUNT == CLOCK_WALL);
}

struct writer *writer_new(cv_task *task, const struct options *options, const cv_zone *zone,
                          struct spill *spill, struct groups *closed) {
    cv_arena *arena = cv_task_arena(task);
    struct writer *writer = cv_arena_alloc(arena, sizeof *writer);
    *writer = (struct writer){.options = options,
                              .folders = folders_new(arena, options, zone),
                              .spill = spill,
                              .closed = closed,
                              .clocked = is_clocked(options, cv_task_config(task)),
                              .fittings = cv_cache_new(MAX_PLANS, free_fitting),
                              .text = format_buffer(arena),
                              .scratch = cv_arena_new()};
    for (enum side side = VALUES; side < SIDE_COUNT; side++) {
        writer->layouts[side] = cv_cache_new(MAX_PLANS, layout_release);
        writer->rows[side] = format_buffer(arena);
    }
    cv_arena_defer(arena, release, writer);
    return writer;
}

void writer_begin_batch(struct writer *writer, int64_t now) {
    writer->now = now;
    for (enum side side = VALUES; side < SIDE_COUNT; side++) {
        cv_cache_trim(writer->layouts[side]);
        if (writer->rows[side]->capacity > KEPT_ROW_SIZE)
            cv_buffer_free(writer->rows[side]);
    }
    cv_cache_trim(writer->fittings);
    cv_arena_reset(writer->scratch);
}

static void close_group(struct writer *writer, struct partition *partition, bool by_clock) {
    struct group *group = partition->open;
    /* One that follows a claim has no need of its own. */
    group->must_claim = by_clock && writer->options->conditional && partition->claimed_end < 0;
    group_forget_folders(group);
    STAILQ_INSERT_TAIL(writer->closed, group, link);
    partition->closed++;
    partition->open = NULL;
    partition->claimed_end = CV_NONE;
}

void writer_time_is_up(struct writer *writer, struct partition *partition) {
    if (partition->open && partition->claimed_end == CV_NONE)
        close_group(writer, partition, true);
}

void writer_reach(struct writer *writer, struct partition *partition, int64_t offset) {
    if (partition->claimed_end == CV_NONE || offset < partition->claimed_end)
        return;
    if (partition->open) {
        partition->open->end = partition->claimed_end;
        close_group(writer, partition, false);
    }
    partition->claimed_end = CV_NONE;
}

static struct layout *layout_for(struct writer *writer, enum side side, const cv_schema *schema) {
    uint64_t id = schema ? schema->id : UINT64_MAX;
    struct layout *layout = cv_cache_get_id(writer->layouts[side], id);
    if (!layout) {
        layout = layout_new(writer->options, side, schema);
        cv_cache_put_id(writer->layouts[side], id, layout);
    }
    return layout;
}

static const struct projection *projection_for(struct writer *writer, const cv_schema *from,
                                               const cv_schema *to) {
    uint64_t ids[] = {from->id, to->id};
    struct fitting *fitting = cv_cache_get(writer->fittings, cv_str_of(ids, sizeof ids));
    if (!fitting) {
        cv_arena *arena = cv_arena_new();
        fitting = cv_arena_alloc(arena, sizeof *fitting);
        *fitting = (struct fitting){
            arena, projection_new(arena, writer->options->compatibility, from, to)};
        cv_cache_put(writer->fittings, cv_str_of(ids, sizeof ids), fitting);
    }
    return fitting->projection;
}

/* Whether the record can join its sheaf. If so, its value now has the sheaf's schema. */
static bool fit_schemas(struct writer *writer, struct entry *entry) {
    const struct sheaf *sheaf = entry->sheaf;
    const struct layout *keys = sheaf->layouts[KEYS];
    if (keys && keys->format->typed && keys->source != cv_record_key(entry->record)->schema)
        return false;
    const struct layout *values = sheaf->layouts[VALUES];
    if (!values || entry->value.value.type == CV_NULL)
        return !values && entry->value.value.type == CV_NULL;
    if (entry->value.schema == values->source)
        return true;
    const struct projection *projection =
        entry->value.schema && values->source
            ? projection_for(writer, entry->value.schema, values->source)
            : NULL;
    if (!projection)
        return false;
    entry->value.value = projection_apply(projection, entry->value.value, writer->scratch);
    entry->value.schema = values->source;
    return true;
}

static cv_str folder_below_topic(const struct entry *entry) {
    const struct place *place = &entry->place;
    size_t size = place->folder.size - place->topic_size;
    return cv_str_of(place->folder.data + place->topic_size,
                     entry->value.value.type == CV_NULL ? 0 : size);
}

/* Whether the group closes before this record, for a reason other than its schema. */
static bool is_due(const struct options *options, const struct group *group,
                   const struct entry *entry) {
    if (!entry->sheaf &&
        group->sheaf_count >= (options->max_open > 0 ? options->max_open : DEFAULT_MAX_OPEN))
        return true;
    if (!rotates_by_time(options))
        return false;
    cv_str folder = folder_below_topic(entry), last = cv_buffer_str(&group->last_folder);
    return entry->place.time - group->first_time >= options->rotate_ms ||
           (options->rotate_on_folder && folder.size > 0 && last.size > 0 &&
            !cv_str_equal(folder, last));
}

static void find_sheaf(struct writer *writer, struct partition *partition, struct entry *entry) {
    struct group *group = partition->open;
    if (!group)
        return;
    entry->sheaf = cv_cache_get(group->by_folder, entry->place.folder);
    bool backwards = cv_record_origin(entry->record).offset < group->end; /* The log was cut. */
    if (backwards || (partition->claimed_end == CV_NONE && is_due(writer->options, group, entry)) ||
        (entry->sheaf && !fit_schemas(writer, entry))) {
        close_group(writer, partition, writer->clocked);
        entry->sheaf = NULL;
    }
}

static cv_status encode_side(struct writer *writer, struct entry *entry, enum side side,
                             const cv_schema *schema, cv_value value, cv_error *err) {
    static const char *const names[] = {"value", "key", "headers"};
    entry->layouts[side] = layout_for(writer, side, schema);
    if (layout_encode(entry->layouts[side], value, writer->rows[side], err) != CV_OK)
        return cv_wrap(err, "could not write the %s", names[side]);
    return CV_OK;
}

static cv_status encode(struct writer *writer, struct entry *entry, cv_error *err) {
    const cv_datum *value = &entry->value, *key = cv_record_key(entry->record);
    if (value->value.type != CV_NULL &&
        encode_side(writer, entry, VALUES, value->schema, value->value, err) != CV_OK)
        return err->status;
    if (writer->options->store_keys) {
        if (key->value.type == CV_NULL)
            return cv_fail(err, CV_ERR_DATA, "the record has no key, which store.kafka.keys needs");
        if (encode_side(writer, entry, KEYS, key->schema, key->value, err) != CV_OK)
            return err->status;
    }
    if (!writer->options->store_headers)
        return CV_OK;
    cv_value headers = headers_value(entry->record, writer->scratch, writer->text);
    if (headers.size == 0)
        return cv_fail(err, CV_ERR_DATA,
                       "the record has no headers, which store.kafka.headers needs");
    return encode_side(writer, entry, HEADERS, NULL, headers, err);
}

static void open_group(struct partition *partition, const struct entry *entry) {
    struct group *group = partition->open = cv_alloc(1, sizeof *group);
    *group = (struct group){.partition = partition,
                            .first = cv_record_origin(entry->record).offset,
                            .stamp = cv_record_timestamp(entry->record),
                            .by_folder = cv_cache_new(SIZE_MAX, NULL),
                            .first_time = entry->place.time};
    STAILQ_INIT(&group->sheaves);
    if (partition->delivered ==
        CV_NONE) /* Or auto.offset.reset would decide where a replay starts. */
        partition->delivered = group->first;
}

static cv_status open_sheaf(struct writer *writer, struct partition *partition, struct entry *entry,
                            cv_error *err) {
    char *name = folders_name(writer->folders, entry->record, entry->place.folder, err);
    if (!name)
        return err->status;
    if (!partition->open)
        open_group(partition, entry);
    struct sheaf *sheaf = entry->sheaf = cv_alloc(1, sizeof *sheaf);
    *sheaf = (struct sheaf){.name = name, .first = cv_record_origin(entry->record).offset};
    for (enum side side = VALUES; side < SIDE_COUNT; side++) {
        sheaf->layouts[side] = entry->layouts[side];
        if (sheaf->layouts[side])
            sheaf->layouts[side]->references++;
    }
    struct group *group = partition->open;
    STAILQ_INSERT_TAIL(&group->sheaves, sheaf, link);
    cv_cache_put(group->by_folder, entry->place.folder, sheaf);
    group->sheaf_count++;
    return CV_OK;
}

cv_status writer_add(struct writer *writer, struct partition *partition, const cv_record *record,
                     cv_error *err) {
    int64_t offset = cv_record_origin(record).offset;
    struct entry entry = {.record = record, .value = *cv_record_value(record)};
    writer_reach(writer, partition, offset);
    if (folders_place(writer->folders, record, writer->now, &entry.place, err) != CV_OK)
        return err->status;
    find_sheaf(writer, partition, &entry);
    if (encode(writer, &entry, err) != CV_OK ||
        (!entry.sheaf && open_sheaf(writer, partition, &entry, err) != CV_OK))
        return err->status;

    for (enum side side = VALUES; side < SIDE_COUNT; side++)
        if (entry.layouts[side])
            spool_add(writer->spill, &entry.sheaf->spools[side], cv_buffer_str(writer->rows[side]));
    entry.sheaf->last = offset;
    entry.sheaf->count++;
    struct group *group = partition->open;
    group->end = offset + 1;
    if (rotates_by_time(writer->options)) {
        group->last_folder.size = 0;
        cv_buffer_add(&group->last_folder, folder_below_topic(&entry));
    }
    if (++group->record_count >= writer->options->flush_size && partition->claimed_end == CV_NONE)
        close_group(writer, partition, writer->clocked);
    return CV_OK;
}
