/* bulk.c - sends a bulk request, and decides what each item of the reply means for its record. */
#include "connectors/elasticsearch/sink.h"

#include <inttypes.h>
#include <sys/param.h>

#define BULK_PATH "/_bulk?filter_path=items.*.status,items.*.error"
#define STORED_VERSION "current version ["

bool refuse_malformed(struct sink *self, cv_record *record, cv_error *err) {
    bool skip = self->set.on_malformed != MALFORMED_FAIL;
    if (!skip)
        cv_hint(err, "%s%sTo skip such documents, set behavior.on.malformed.documents=warn.",
                err->hint, err->hint[0] ? " " : "");
    cv_record_refuse(record, err, skip);
    return skip;
}

static bool holds(cv_str text, const char *part) {
    return memmem(text.data, text.size, part, strlen(part)) != NULL;
}

static bool is_malformed(cv_value result) {
    static const char *const types[] = {
        "mapper_parsing_exception",
        "document_parsing_exception",
        "strict_dynamic_mapping_exception",
        "illegal_argument_exception",
        "action_request_validation_exception",
    };
    /* Under the same types come faults of the set-up, which every document would meet. */
    static const char *const set_up[] = {"no write index is defined", "op_type of create",
                                         "pipeline with id"};
    bool malformed = false;
    for (size_t i = 0; i < CV_COUNT(types); i++)
        malformed = malformed || cv_str_is(error_part(result, "type"), types[i]);
    if (cv_str_is(error_part(result, "type"), "illegal_argument_exception"))
        for (size_t i = 0; i < CV_COUNT(set_up); i++)
            malformed = malformed && !holds(error_part(result, "reason"), set_up[i]);
    return malformed;
}

/* The reason starts with the id, which could hold the same words. Gives -1 without them. */
static int64_t stored_version(cv_str reason) {
    for (size_t at = reason.size; at-- > 0;) {
        cv_str rest = cv_str_of(reason.data + at, reason.size - at), digits;
        int64_t version;
        if (!cv_str_starts_with(rest, STORED_VERSION))
            continue;
        cv_str_split(&rest, '[', &digits);
        return cv_str_split(&rest, ']', &digits) && cv_str_to_int64(digits, &version) ? version
                                                                                      : -1;
    }
    return -1;
}

/* A replay meets a version that its partition has given out. Any other would make the server drop
 * this update, and all that follow until the offsets have caught up. */
static cv_status check_replay(struct sink *self, const struct action *action, int64_t stored,
                              cv_error *err) {
    cv_position origin = cv_record_origin(action->record), *end = &self->known_end;
    if (end->partition == origin.partition && cv_str_equal(end->topic, origin.topic) &&
        stored < end->offset)
        return CV_OK;
    *end = origin;
    if (cv_task_end_offset(self->task, origin.topic, origin.partition, &end->offset, err) != CV_OK)
        return err->status;
    if (stored < end->offset)
        return CV_OK;
    cv_fail(err, CV_ERR_FATAL,
            "the record at topic %.*s, partition %d, offset %" PRId64
            " would be dropped, since its document has version %" PRId64
            ", which lies beyond that partition's end",
            CV_STR_ARG(origin.topic), origin.partition, origin.offset, stored);
    return cv_hint(err, "Offsets serve as versions, and the topic was recreated or repartitioned, "
                        "or another writer shares the index. Write to a new index, or set "
                        "write.method=upsert or external.version.header.");
}

/* CV_OK means written; DATA, refused; RETRY, to be sent again. */
static cv_status judge_conflict(struct sink *self, const struct action *action, cv_value result,
                                cv_error *err) {
    switch (action->conflict) {
    case CONFLICT_WRITTEN:
        return CV_OK;
    case CONFLICT_BY_OFFSET:
        return check_replay(self, action, stored_version(error_part(result, "reason")), err);
    case CONFLICT_TAKEN:
        cv_fail(err, CV_ERR_DATA, "data stream %s has a document with this key already",
                action->target->name);
        cv_hint(err, "Unless this is a replay, set key.ignore=true to keep every record.");
        cv_record_refuse(action->record, err, true);
        return CV_ERR_DATA;
    default:
        return cv_fail(err, CV_ERR_RETRY, "another writer keeps changing a document");
    }
}

/* The results are those of judge_conflict. */
static cv_status judge(struct sink *self, const struct action *action, cv_value item,
                       cv_error *err) {
    cv_value result = item.type == CV_MAP && item.size == 1 ? item.as.items[1] : cv_null();
    cv_value code = member_of(result, "status");
    int32_t status = code.type == CV_INT64 ? (int32_t)code.as.integer : 0;
    if (status / 100 == 2 || (status == 404 && action->deletes))
        return CV_OK;
    self->pushed_back |= status == 429;
    cv_str type = error_part(result, "type");
    if (cv_str_is(type, "version_conflict_engine_exception"))
        return judge_conflict(self, action, result, err);
    if (server_fault(status, result, err) == CV_ERR_RETRY)
        return CV_ERR_RETRY;
    if (cv_str_is(type, "index_not_found_exception")) { /* Deleted since it was prepared. */
        self->targets_stale = true;
        return err->status = CV_ERR_RETRY;
    }
    if (!is_malformed(result))
        return err->status;
    cv_wrap(err, "index %s", action->target->name);
    self->halted = !refuse_malformed(self, action->record, err);
    return CV_ERR_DATA;
}

/* A record that follows one to be sent again, for the same document, is sent again too. Otherwise
 * the older would have the last word. */
static cv_status judge_all(struct sink *self, const struct action *actions, cv_value items,
                           cv_error *err) {
    cv_status status = CV_OK;
    cv_cache *waiting = NULL;
    for (size_t i = 0; i < items.size && !self->halted; i++) {
        const struct action *action = &actions[i];
        cv_str key =
            cv_str_of(self->body.data + action->key_start, action->key_end - action->key_start);
        cv_error fault;
        cv_status result = judge(self, action, items.as.items[i], &fault);
        if (result == CV_OK && !(waiting && key.size > 0 && cv_cache_get(waiting, key)))
            cv_record_done(action->record);
        if (result == CV_OK || result == CV_ERR_DATA)
            continue;
        if (status == CV_OK || result != CV_ERR_RETRY) {
            *err = fault;
            status = cv_wrap(err, "Could not write to index %s", action->target->name);
        }
        if (result != CV_ERR_RETRY)
            break;
        waiting = waiting ? waiting : cv_cache_new(0, NULL);
        cv_cache_put(waiting, key, self);
    }
    cv_cache_free(waiting);
    return status;
}

static cv_status send_range(struct sink *self, const struct action *actions, size_t count,
                            cv_error *err);

/* Halves a request that was too large, and keeps later ones below that size. */
static cv_status send_smaller(struct sink *self, const struct action *actions, size_t count,
                              size_t size, cv_error *err) {
    if (count == 1) {
        cv_fail(err, CV_ERR_DATA, "the server answered 413: %zu bytes are too many", size);
        cv_hint(err, "Raise http.max_content_length there, or the limit of a proxy before it.");
        self->halted = !refuse_malformed(self, actions->record, err);
        return CV_OK;
    }
    self->set.bulk_bytes = MIN(self->set.bulk_bytes, (int64_t)size / 2);
    cv_status status = send_range(self, actions, count / 2, err);
    if (status != CV_OK || self->halted)
        return status;
    return send_range(self, actions + count / 2, count - count / 2, err);
}

static cv_status send_range(struct sink *self, const struct action *actions, size_t count,
                            cv_error *err) {
    cv_str body =
        cv_str_of(self->body.data + actions->start, actions[count - 1].end - actions->start);
    struct answer answer;
    if (server_call(self, "POST", BULK_PATH, body, &answer, err) != CV_OK)
        return cv_wrap(err, "Could not write");
    if (answer.status == 413)
        return send_smaller(self, actions, count, body.size, err);
    cv_value items = member_of(answer.body, "items");
    if (answer.status == 200 && items.type == CV_ARRAY && items.size == count)
        return judge_all(self, actions, items, err);
    server_fault(answer.status, answer.body, err);
    cv_hint(err, "Check that connection.url leads to Elasticsearch 7 or later, or to OpenSearch.");
    return cv_wrap(err, "A bulk request got no result for each of its records");
}

cv_status bulk_send(struct sink *self, cv_error *err) {
    size_t count = self->actions.size / sizeof(struct action);
    cv_status status =
        count > 0 ? send_range(self, (const struct action *)self->actions.data, count, err) : CV_OK;
    self->body.size = self->actions.size = 0;
    return status;
}
