/* offset_jobs.c - reads and changes offsets for an operator. A sink's are those of its group. */
#include "worker/runner/offset_jobs.h"

#include "worker/base/config_json.h"
#include "worker/kafka/admin.h"
#include "worker/runner/connector.h"
#include "worker/unit/offset_text.h"
#include "worker/unit/services.h"
#include "worker/unit/task_offsets.h"

#define KAFKA_TIMEOUT_MS 20000

struct offset_job {
    struct unit *unit;
    cv_arena *arena;
    struct offset_text *codec;
    struct client *admin; /* Of a sink. */
    const char *group;
};

static cv_status job_open(struct offset_job *job, struct link *link, json_t *request,
                          cv_error *err) {
    *job = (struct offset_job){
        .unit = unit_new(link, request), .arena = cv_arena_new(), .codec = offset_text_new()};
    if (unit_configure(job->unit, err) != CV_OK)
        return err->status;
    if (!unit_is_sink(job->unit))
        return CV_OK;
    struct unit_client consumer = unit_client_settings(job->unit, CV_CONSUMER, "consumer");
    job->group =
        cv_str_copy(job->arena, cv_str_trim(cv_cstr(client_setting(&consumer.request, "group.id"))))
            .data;
    unit_client_free(&consumer);
    job->admin = unit_admin_open(job->unit, "worker-adminclient", job->group, err);
    return job->admin ? CV_OK : err->status;
}

static void job_close(struct offset_job *job) {
    if (job->admin)
        client_close(job->admin);
    offset_text_free(job->codec);
    cv_arena_free(job->arena);
    unit_free(job->unit);
}

/* A sink's offsets as {partition: offset}. */
static json_t *group_offsets(struct offset_job *job, cv_error *err) {
    cv_position *positions;
    size_t count;
    if (admin_group_offsets(job->admin, job->group, KAFKA_TIMEOUT_MS, job->arena, &positions,
                            &count, err) != CV_OK)
        return NULL;
    json_t *offsets = json_object();
    for (size_t i = 0; i < count; i++) {
        cv_value partition[] = {cv_string(cv_cstr("kafka_partition")),
                                cv_int32(positions[i].partition), cv_string(cv_cstr("kafka_topic")),
                                cv_string(positions[i].topic)};
        cv_value offset[] = {cv_string(cv_cstr("kafka_offset")), cv_int64(positions[i].offset)};
        cv_offset entry = {cv_container(CV_MAP, partition, 2), cv_container(CV_MAP, offset, 1)};
        if (offset_text_put(job->codec, entry, offsets, err) != CV_OK) {
            json_decref(offsets);
            return NULL;
        }
    }
    return offsets;
}

static json_t *own_topic_offsets(struct offset_job *job, cv_error *err) {
    struct task_offsets *offsets = task_offsets_of(job->unit, err);
    struct offsets *own = offsets ? task_offsets_own(offsets) : NULL;
    return own ? own->list(own, job->unit->connector) : offsets ? json_object() : NULL;
}

json_t *offset_job_read(struct link *link, json_t *request, cv_error *err) {
    struct offset_job job;
    json_t *offsets = NULL;
    if (job_open(&job, link, request, err) == CV_OK)
        offsets = job.admin ? group_offsets(&job, err) : own_topic_offsets(&job, err);
    json_t *result =
        offsets ? json_pack("{sbso}", "sink", job.admin != NULL, "offsets", offsets) : NULL;
    job_close(&job);
    return result;
}

json_t *offset_job_store(struct link *link, json_t *request, cv_error *err) {
    struct offset_job job;
    struct task_offsets *offsets =
        job_open(&job, link, request, err) == CV_OK ? task_offsets_of(job.unit, err) : NULL;
    struct offsets *own = offsets ? task_offsets_own(offsets) : NULL;
    json_t *changes = json_pack("{sO}", job.unit->connector, json_object_get(request, "offsets"));
    bool stored = offsets && (!own || own->write(own, changes, err) == CV_OK);
    json_decref(changes);
    job_close(&job);
    return stored ? json_true() : NULL;
}

/* A whole number from 0 to `most`, which may be written as a string. */
static bool read_number(cv_value map, const char *key, int64_t most, int64_t *number) {
    const cv_value *value = cv_map_get(map, cv_cstr(key));
    if (value && value->type == CV_INT64)
        *number = value->as.integer;
    else if (!value || value->type != CV_STRING || !cv_str_to_int64(cv_value_str(*value), number))
        return false;
    return *number >= 0 && *number <= most;
}

static cv_status read_position(cv_offset entry, cv_position *position, cv_error *err) {
    const cv_value *topic = cv_map_get(entry.partition, cv_cstr("kafka_topic"));
    int64_t partition, offset = CV_NONE;
    if (!topic || topic->type != CV_STRING || !cv_topic_is_valid(cv_value_str(*topic)) ||
        !read_number(entry.partition, "kafka_partition", INT32_MAX, &partition))
        return cv_fail(
            err, CV_ERR_DATA,
            "The partition for a sink connector offset must contain the keys "
            "'kafka_topic', with a topic's name, and 'kafka_partition', with a number of "
            "at least 0");
    if (entry.offset.type != CV_NULL &&
        !read_number(entry.offset, "kafka_offset", INT64_MAX, &offset))
        return cv_fail(err, CV_ERR_DATA,
                       "The offset for a sink connector should either be null or contain the key "
                       "'kafka_offset', with a number of at least 0");
    *position = (cv_position){cv_value_str(*topic), (int32_t)partition, offset};
    return CV_OK;
}

static cv_status ask_connector(struct unit *unit, const cv_offset *offsets, size_t count,
                               bool *managed, cv_error *err) {
    const cv_connector *connector = connector_of(unit->config->plugin);
    if (!connector->alter_offsets)
        return CV_OK;
    cv_task *task = unit_instance_new(unit, unit->config->plugin, unit->config->resolved, NULL, 0);
    cv_status status = connector->alter_offsets(task, offsets, count, managed, err);
    cvh_task_free(task);
    return status;
}

static cv_status alter_sink(struct offset_job *job, const cv_offset *offsets, size_t count,
                            bool reset, bool *managed, cv_error *err) {
    cv_position *positions = cv_arena_zero(job->arena, count, sizeof *positions);
    for (size_t i = 0; i < count; i++)
        if (read_position(offsets[i], &positions[i], err) != CV_OK)
            return err->status;
    if (ask_connector(job->unit, offsets, count, managed, err) != CV_OK)
        return err->status;
    return reset
               ? admin_delete_group(job->admin, job->group, KAFKA_TIMEOUT_MS, err)
               : admin_alter_group(job->admin, job->group, positions, count, KAFKA_TIMEOUT_MS, err);
}

/* Writing the offsets again gives the bytes that Java would store, and checks that they are flat.
 */
static cv_status alter_source(struct offset_job *job, const cv_offset *offsets, size_t count,
                              json_t *stored, bool *managed, cv_error *err) {
    for (size_t i = 0; i < count; i++)
        if (offset_text_put(job->codec, offsets[i], stored, err) != CV_OK)
            return cv_fail(err, CV_ERR_DATA, "%s", err->message);
    return ask_connector(job->unit, offsets, count, managed, err);
}

static json_t *alter(struct offset_job *job, json_t *request, cv_error *err) {
    bool reset = member_flag(request, "reset"), managed = false;
    json_t *wanted = reset && job->admin ? group_offsets(job, err)
                                         : json_incref(json_object_get(request, "offsets"));
    cv_offset *offsets;
    size_t count = json_object_size(wanted);
    cv_status status =
        wanted ? offset_text_read_all(job->codec, wanted, job->arena, &offsets, err) : CV_ERR_FATAL;
    json_decref(wanted);
    if (status != CV_OK)
        return NULL;
    for (size_t i = 0; reset && i < count; i++)
        offsets[i].offset = cv_null();

    json_t *stored = json_object();
    status = job->admin ? alter_sink(job, offsets, count, reset, &managed, err)
                        : alter_source(job, offsets, count, stored, &managed, err);
    json_t *result =
        status == CV_OK ? json_pack("{sbsO}", "managed", managed, "offsets", stored) : NULL;
    json_decref(stored);
    return result;
}

json_t *offset_job_alter(struct link *link, json_t *request, cv_error *err) {
    struct offset_job job;
    json_t *result = job_open(&job, link, request, err) == CV_OK ? alter(&job, request, err) : NULL;
    job_close(&job);
    return result;
}
