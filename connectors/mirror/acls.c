/* acls.c - copies the ACLs of mirrored topics. Only the mirror is to write to a copy. */
#include "connectors/mirror/topics.h"

enum { ACLS_AT_ONCE = 1000 };

/* NULL for an ACL that is not copied. */
static rd_kafka_AclBinding_t *acl_for_copy(const struct mirror *mirror,
                                           const rd_kafka_AclBinding_t *acl, cv_arena *arena) {
    cv_str topic = cv_cstr(rd_kafka_AclBinding_name(acl));
    rd_kafka_AclOperation_t operation = rd_kafka_AclBinding_operation(acl);
    rd_kafka_AclPermissionType_t permission = rd_kafka_AclBinding_permission_type(acl);
    bool allows = permission == RD_KAFKA_ACL_PERMISSION_TYPE_ALLOW;
    if ((allows && operation == RD_KAFKA_ACL_OPERATION_WRITE) ||
        !name_is_mirrored(&mirror->settings, &mirror->topics, topic))
        return NULL;
    if (allows && operation == RD_KAFKA_ACL_OPERATION_ALL)
        operation = RD_KAFKA_ACL_OPERATION_READ;
    char reason[128];
    return rd_kafka_AclBinding_new(
        RD_KAFKA_RESOURCE_TOPIC, name_of_copy(&mirror->settings, topic, arena).data,
        RD_KAFKA_RESOURCE_PATTERN_LITERAL, rd_kafka_AclBinding_principal(acl),
        rd_kafka_AclBinding_host(acl), operation, permission, reason, sizeof reason);
}

/* Destroys `acls`. */
static cv_status grant(const struct cluster *target, rd_kafka_AclBinding_t **acls, size_t count,
                       cv_arena *arena, cv_error *err) {
    struct request *request = request_new(target, arena);
    rd_kafka_CreateAcls(target->kafka, acls, count, request->options, request->queue);
    rd_kafka_AclBinding_destroy_array(acls, count);
    if (request_await(request, err) != CV_OK)
        return err->status;
    const rd_kafka_acl_result_t **results =
        rd_kafka_CreateAcls_result_acls(request->answer, &count);
    for (size_t i = 0; i < count; i++) {
        const rd_kafka_error_t *error = rd_kafka_acl_result_error(results[i]);
        if (error && rd_kafka_error_code(error))
            return request_judge(rd_kafka_error_code(error), rd_kafka_error_string(error), err);
    }
    return CV_OK;
}

static cv_status explain(const char *what, cv_error *err) {
    cv_wrap(err, "could not %s", what);
    if (err->status == CV_ERR_RETRY)
        return CV_ERR_RETRY;
    return cv_hint(err, "Allow the connector's user that, or set sync.topic.acls.enabled=false.");
}

cv_status topics_sync_acls(const struct mirror *mirror, cv_arena *arena, cv_error *err) {
    char reason[128];
    struct request *request = request_new(&mirror->source, arena);
    rd_kafka_AclBindingFilter_t *of_topics = rd_kafka_AclBindingFilter_new(
        RD_KAFKA_RESOURCE_TOPIC, NULL, RD_KAFKA_RESOURCE_PATTERN_LITERAL, NULL, NULL,
        RD_KAFKA_ACL_OPERATION_ANY, RD_KAFKA_ACL_PERMISSION_TYPE_ANY, reason, sizeof reason);
    rd_kafka_DescribeAcls(mirror->source.kafka, of_topics, request->options, request->queue);
    rd_kafka_AclBinding_destroy(of_topics);
    if (request_await(request, err) != CV_OK) {
        bool has_none = request->answer && rd_kafka_event_error(request->answer) ==
                                               RD_KAFKA_RESP_ERR_SECURITY_DISABLED;
        return has_none ? CV_OK : explain("read the ACLs of the source cluster", err);
    }
    size_t total;
    const rd_kafka_AclBinding_t **acls = rd_kafka_DescribeAcls_result_acls(request->answer, &total);
    for (size_t i = 0; i < total;) {
        rd_kafka_AclBinding_t *copies[ACLS_AT_ONCE];
        size_t count = 0;
        for (; i < total && count < ACLS_AT_ONCE; i++) {
            copies[count] = acl_for_copy(mirror, acls[i], arena);
            count += copies[count] != NULL;
        }
        if (count > 0 && grant(&mirror->target, copies, count, arena, err) != CV_OK)
            return explain("create ACLs on the target cluster", err);
    }
    return CV_OK;
}
