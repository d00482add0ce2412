/* letters.c - the endpoints of a sink's dead letter queue. Those that show records are POSTs. */
#include "worker/base/config_json.h"
#include "worker/rest/endpoints.h"
#include "worker/rest/options.h"

#define MOST_RANGES 1000

static bool overlap(const json_t *a, const json_t *b) {
    return member_integer(a, "partition") == member_integer(b, "partition") &&
           member_integer(a, "from") < member_integer(b, "to") &&
           member_integer(b, "from") < member_integer(a, "to");
}

static void check_range(struct exchange *exchange, const json_t *ranges, size_t index) {
    static const struct option members[] = {
        {"partition", JSON_INTEGER, 0, INT32_MAX, 0},
        {"from", JSON_INTEGER, 0, INT64_MAX, 0},
        {"to", JSON_INTEGER, 0, INT64_MAX, INT64_MAX},
    };
    json_t *range = json_array_get(ranges, index);
    if (!json_is_integer(json_object_get(range, "partition"))) {
        reply_error(
            exchange, 400,
            "A range looks like {\"partition\": 0, \"from\": 10, \"to\": 20}, where the two "
            "offsets may be left out.");
        return;
    }
    if (!options_check(exchange, range, members, CV_COUNT(members)))
        return;
    if (member_integer(range, "from") >= member_integer(range, "to"))
        reply_error(exchange, 400,
                    "A range ends before its \"to\", which must be greater than its \"from\".");
    for (size_t i = 0; i < index && !exchange->status; i++)
        if (overlap(range, json_array_get(ranges, i)))
            reply_error(exchange, 400, "Two ranges of partition %d overlap.",
                        (int)member_integer(range, "partition"));
}

static json_t *read_request(struct exchange *exchange, const struct option *options, size_t count) {
    json_t *request = options_read(exchange, options, count);
    const json_t *ranges = json_object_get(request, "ranges");
    if (json_array_size(ranges) > MOST_RANGES)
        reply_error(exchange, 400, "There are more than %d ranges.", MOST_RANGES);
    for (size_t i = 0; i < json_array_size(ranges) && !exchange->status; i++)
        check_range(exchange, ranges, i);
    return exchange->status ? NULL : request;
}

void count_letters(const struct call *call) {
    relay(call, herder_count_letters(call->herder, call->name), 200);
}

void read_letters(const struct call *call) {
    static const struct option options[] = {
        {"ranges", .type = JSON_ARRAY},
        COUNT_OPTION(20),
        {"all", .type = JSON_TRUE},
        VALUE_BYTES_OPTION,
    };
    json_t *request = read_request(call->exchange, options, CV_COUNT(options));
    if (request)
        relay(call, herder_read_letters(call->herder, call->name, request), 200);
}

void replay_letters(const struct call *call) {
    static const struct option options[] = {
        {"ranges", .type = JSON_ARRAY},         {"count", JSON_INTEGER, 1, INT32_MAX, INT32_MAX},
        {"again", .type = JSON_TRUE},           {"topic", .type = JSON_STRING},
        {"allow_compacted", .type = JSON_TRUE}, {"dry_run", .type = JSON_TRUE},
    };
    json_t *request = read_request(call->exchange, options, CV_COUNT(options));
    if (request)
        relay(call, herder_replay_letters(call->herder, call->name, request), 200);
}
