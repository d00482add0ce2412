/* checks.c - what must hold of a descriptor, a text and a record. */
#include "worker/kit/bench.h"

/* A shorter one would turn up by chance. */
#define SHORTEST_SECRET 4

static const char *missing_member(const struct bench *bench) {
    const cv_plugin *plugin = bench->plugin;
    const cv_converter *converter = (const cv_converter *)plugin;
    switch (plugin->abi.kind) {
    case CV_KIND_source:
        return ((const cv_source *)plugin)->poll ? NULL : "poll";
    case CV_KIND_sink:
        return ((const cv_sink *)plugin)->put ? NULL : "put";
    case CV_KIND_transform:
        return ((const cv_transform *)plugin)->apply ? NULL : "apply";
    case CV_KIND_predicate:
        return ((const cv_predicate *)plugin)->test ? NULL : "test";
    case CV_KIND_provider:
        return ((const cv_provider *)plugin)->get ? NULL : "get";
    case CV_KIND_partitioner:
        return ((const cv_partitioner *)plugin)->place ? NULL : "place";
    default:
        return !bench_part(bench)                       ? "parts"
               : converter->encode || converter->decode ? NULL
                                                        : "encode";
    }
}

static void check_setting(struct bench *bench, size_t index) {
    cv_settings table = bench->plugin->settings;
    cv_setting row = cv_settings_at(table, index);
    cv_error err;
    if (!row.name || !row.name[0])
        bench_break(bench, RULE_DESCRIPTOR, "setting number %zu has no name", index + 1);
    for (size_t i = 0; i < index; i++)
        if (strcmp(cv_settings_at(table, i).name, row.name) == 0)
            bench_break(bench, RULE_DESCRIPTOR, "the setting %s is listed twice", row.name);
    if (row.bound_at > bench->plugin->state_size)
        bench_break(bench, RULE_DESCRIPTOR, "the setting %s is bound beyond .state_size", row.name);
    if (row.fallback && cv_setting_bind(&row, row.fallback, bench->arena, NULL, &err) != CV_OK)
        bench_break(bench, RULE_DESCRIPTOR, "a .fallback is refused: %s", err.message);
}

void check_descriptor(struct bench *bench) {
    if (missing_member(bench))
        bench_break(bench, RULE_DESCRIPTOR, ".%s is not set", missing_member(bench));
    for (size_t i = 0; i < bench->plugin->settings.count; i++)
        check_setting(bench, i);
    bench_report(bench, RULE_DESCRIPTOR, KEPT, "");
}

void check_for_secrets(struct bench *bench, const char *text) {
    for (size_t i = 0; bench->plugin && i < bench->plugin->settings.count; i++) {
        cv_setting row = cv_settings_at(bench->plugin->settings, i);
        cv_str secret = cv_str_trim(cv_cstr(cv_config_get(bench->config, row.name)));
        if (row.secret && secret.size >= SHORTEST_SECRET &&
            memmem(text, strlen(text), secret.data, secret.size))
            bench_break(bench, RULE_ERRORS, "an error or a log line shows the value of %s",
                        row.name);
    }
}

/* A header's text is kept byte for byte, and so need not be UTF-8. */
static const char *flaw_of(cv_value value, bool has_schema, bool in_header, int depth) {
    if (value.type > CV_STRUCT)
        return "has no known type: was it initialised?";
    if (depth > CV_MAX_DEPTH)
        return "is nested beyond CV_MAX_DEPTH";
    if (value.type == CV_STRING && !in_header && !cv_str_is_utf8(cv_value_str(value)))
        return "holds a string that is not UTF-8: use cv_bytes for such data";
    if (value.type == CV_STRUCT && !has_schema)
        return "holds a struct, and has no schema";
    size_t count = value.type < CV_ARRAY ? 0 : (size_t)value.size * (value.type == CV_MAP ? 2 : 1);
    const char *flaw = NULL;
    for (size_t i = 0; i < count && !flaw; i++)
        flaw = flaw_of(value.as.items[i], has_schema, in_header, depth + 1);
    return flaw;
}

void check_datum(struct bench *bench, enum rule rule, uint32_t which, const cv_datum *datum) {
    const char *part = which == CV_KEY ? "key" : which == CV_VALUE ? "value" : "header";
    const cv_schema *schema = datum->schema;
    const char *flaw = flaw_of(datum->value, schema != NULL, which == CV_HEADER, 0);
    cv_error err;
    if (schema && schema->self != schema)
        flaw = "has a draft for its schema: pass that through cv_schema_intern";
    if (flaw)
        bench_break(bench, rule, "after %s, a %s %s", bench->callback, part, flaw);
    if (schema && cv_schema_check(schema, datum->value, &err) != CV_OK)
        bench_break(bench, rule, "after %s, a %s does not fit its schema: %s", bench->callback,
                    part, err.message);
}

void check_record(struct bench *bench, const cv_record *record) {
    if (record->fate == CVH_REJECTED)
        check_for_secrets(bench, record->reason);
    if (record->fate != CVH_LIVE)
        return;
    /* After a transform it may name a table or an index, which can be called anything. */
    if (bench->plugin->abi.kind == CV_KIND_source && !cv_topic_is_valid(record->topic))
        bench_break(bench, RULE_RECORDS, "Kafka would refuse the topic \"%.*s\"",
                    CV_STR_ARG(record->topic));
    if (record->partition < CV_NONE || record->timestamp < CV_NONE)
        bench_break(bench, RULE_RECORDS, "a record has a negative partition or timestamp");
    check_datum(bench, RULE_RECORDS, CV_KEY, &record->key);
    check_datum(bench, RULE_RECORDS, CV_VALUE, &record->value);
    for (size_t i = 0; i < record->header_count; i++)
        check_datum(bench, RULE_RECORDS, CV_HEADER, &record->headers[i].datum);
}

void check_taken(struct bench *bench, const cv_batch *batch) {
    size_t rejected = 0, taken = 0;
    const char *reason = NULL;
    for (size_t i = 0; i < batch->record_count; i++) {
        const cv_record *record = batch->records[i];
        if (record->fate != CVH_REJECTED) {
            taken += record->value.value.type != CV_NULL || record->value.bytes.data;
        } else if (rejected++ == 0) {
            check_for_secrets(bench, record->reason);
            reason = cv_str_format(bench->arena, "number %zu: %s", i + 1, record->reason).data;
        }
    }
    bool tested = taken > 0 || rejected == 0;
    if (!tested && bench->input.data)
        bench_break(bench, RULE_RECORDS, "it rejected every record of --input, first %s", reason);
    cv_str detail =
        cv_str_format(bench->arena, "%zu given, %zu rejected%s%s%s", batch->record_count, rejected,
                      reason ? "; first " : "", reason ? reason : "",
                      tested ? "" : "\nGive records that suit it with --input.");
    bench_report(bench, RULE_RECORDS, tested ? KEPT : UNTESTED, detail.data);
}
