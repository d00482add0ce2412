/* metrics.c - this worker's measurements in Prometheus's text format.
 *
 * Names that start with kafka_ are those that the JMX exporter's usual rules give Connect's MBeans.
 * Where such a name would be wrong for a counter or a gauge, the metric has no type. */
#include "worker/base/config_json.h"
#include "worker/rest/endpoints.h"
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define CONNECT "kafka_connect_"
#define COUNTER "counter"
#define GAUGE "gauge"
#define UNTYPED "untyped"

struct page {
    cv_buffer text;
    const json_t *connectors;
    const char *family; /* Of the samples being written. */
};

static void begin_family(struct page *page, const char *name, const char *type, const char *help) {
    cv_buffer_printf(&page->text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
    page->family = name;
}

static void add_label(cv_buffer *text, const char *name, const char *value) {
    cv_buffer_printf(text, "%s=\"", name);
    for (; *value; value++) {
        if (strchr("\\\"\n", *value))
            cv_buffer_add_byte(text, '\\');
        cv_buffer_add_byte(text, *value == '\n' ? 'n' : *value);
    }
    cv_buffer_add_byte(text, '"');
}

/* `labels` holds a name, its value, and so on up to a NULL. */
static void add_sample(struct page *page, const char *const *labels, double value) {
    cv_buffer_add_cstr(&page->text, page->family);
    for (size_t i = 0; labels[i]; i += 2) {
        cv_buffer_add_byte(&page->text, i == 0 ? '{' : ',');
        add_label(&page->text, labels[i], labels[i + 1]);
    }
    cv_buffer_printf(&page->text, "%s %.15g\n", labels[0] ? "}" : "", value);
}
#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void add_single(struct page *page, const char *name, const char *type, const char *help,
                       double value) {
    begin_family(page, name, type, help);
    add_sample(page, (const char *const[]){NULL}, value);
}

static double number(const json_t *object, const char *name) {
    return json_number_value(json_object_get(object, name));
}

static const json_t *unit_at(const json_t *connector, size_t index) {
    return json_array_get(json_object_get(connector, "units"), index);
}

static size_t unit_count(const json_t *connector) {
    return json_array_size(json_object_get(connector, "units"));
}

struct word {
    char text[24];
};

static struct word status_of(const json_t *unit) {
    struct word word = {""};
    const char *state = member_text(unit, "state");
    for (size_t i = 0; state && state[i] && i < sizeof word.text - 1; i++)
        word.text[i] = (char)tolower(state[i]);
    return word;
}

static struct word task_label(size_t index) {
    struct word word;
    snprintf(word.text, sizeof word.text, "%zu", index - 1);
    return word;
}

/* With a NULL status, all that are on this worker. */
static size_t count_tasks(const json_t *connector, const char *status) {
    size_t count = 0;
    for (size_t i = 1; i < unit_count(connector); i++) {
        const char *state = member_text(unit_at(connector, i), "state");
        count += state && (!status || strcasecmp(state, status) == 0);
    }
    return count;
}

static void add_starts(struct page *page, const json_t *starts) {
    static const char *const names[][3] = {
        {CONNECT "worker_connector_startup_success_total",
         CONNECT "worker_connector_startup_failure_total",
         CONNECT "worker_connector_startup_attempts_total"},
        {CONNECT "worker_task_startup_success_total", CONNECT "worker_task_startup_failure_total",
         CONNECT "worker_task_startup_attempts_total"},
    };
    for (size_t i = 0; i < CV_COUNT(names); i++) {
        double good = json_number_value(json_array_get(json_array_get(starts, i), 0));
        double bad = json_number_value(json_array_get(json_array_get(starts, i), 1));
        add_single(page, names[i][0], COUNTER, "Starts that succeeded.", good);
        add_single(page, names[i][1], COUNTER, "Starts that failed.", bad);
        add_single(page, names[i][2], COUNTER, "Starts, whatever came of them.", good + bad);
    }
}

static void add_worker(struct page *page, const json_t *usage) {
    size_t instances = 0, tasks = 0;
    const char *name;
    json_t *connector;
    json_object_foreach((json_t *)page->connectors, name, connector) {
        instances += json_is_object(unit_at(connector, 0));
        tasks += count_tasks(connector, NULL);
    }
    add_single(page, CONNECT "worker_connector_count", UNTYPED, "Connectors on this worker.",
               (double)instances);
    add_single(page, CONNECT "worker_task_count", UNTYPED, "Tasks on this worker.", (double)tasks);
    add_single(page, "process_cpu_seconds_total", COUNTER,
               "CPU time of the worker and its connectors.", number(usage, "cpu_ms") / 1000);
    add_single(page, "process_resident_memory_bytes", GAUGE,
               "Memory of the worker and its connectors.", number(usage, "memory_bytes"));
    add_single(page, "process_start_time_seconds", GAUGE, "When the worker started.",
               number(usage, "started") / 1000);
    begin_family(page, "culvert_build_info", GAUGE, "Culvert's release, and the Kafka it follows.");
    add_sample(page, LABELS("version", CV_VERSION, "kafka_version", CV_KAFKA_VERSION), 1);
}

static void add_cluster(struct page *page, const json_t *cluster) {
    static const struct {
        const char *name, *type, *member, *help;
    } families[] = {
        {CONNECT "coordinator_assigned_connectors", GAUGE, "connectors",
         "Connectors assigned here."},
        {CONNECT "coordinator_assigned_tasks", GAUGE, "tasks", "Tasks assigned here."},
        {CONNECT "worker_rebalance_rebalancing", GAUGE, "rebalancing", "1 during a rebalance."},
        {CONNECT "worker_rebalance_epoch", GAUGE, "generation", "The group's generation."},
        {CONNECT "worker_rebalance_completed_rebalances_total", COUNTER, "rebalances",
         "Rebalances that this worker has finished."},
    };
    for (size_t i = 0; i < CV_COUNT(families); i++)
        add_single(page, families[i].name, families[i].type, families[i].help,
                   number(cluster, families[i].member));
    begin_family(page, CONNECT "worker_rebalance_connect_protocol", GAUGE, "The group's protocol.");
    add_sample(page, LABELS("connect_protocol", member_text(cluster, "protocol")), 1);
    begin_family(page, CONNECT "worker_rebalance_leader_name", GAUGE, "The leader's URL.");
    if (member_text(cluster, "leader"))
        add_sample(page, LABELS("leader_name", member_text(cluster, "leader")), 1);
}

static void add_task_counts(struct page *page) {
    static const char *const statuses[] = {"total",      "running",    "paused",   "failed",
                                           "restarting", "unassigned", "destroyed"};
    for (size_t i = 0; i < CV_COUNT(statuses); i++) {
        char family[64];
        snprintf(family, sizeof family, CONNECT "worker_connector_%s_task_count", statuses[i]);
        begin_family(page, family, UNTYPED, "A connector's tasks on this worker.");
        const char *name;
        json_t *connector;
        json_object_foreach((json_t *)page->connectors, name, connector) {
            add_sample(page, LABELS("connector", name),
                       (double)count_tasks(connector, i == 0 ? NULL : statuses[i]));
        }
    }
    page->family = NULL;
}

static void add_connector_facts(struct page *page) {
    static const char *const families[][2] = {
        {CONNECT "connector_status", "status"},
        {CONNECT "connector_connector_type", "connector_type"},
        {CONNECT "connector_connector_class", "connector_class"},
        {CONNECT "connector_connector_version", "connector_version"},
    };
    for (size_t i = 0; i < CV_COUNT(families); i++) {
        begin_family(page, families[i][0], GAUGE, "Always 1: the label tells.");
        const char *name;
        json_t *connector;
        json_object_foreach((json_t *)page->connectors, name, connector) {
            const json_t *instance = unit_at(connector, 0);
            struct word status = status_of(instance);
            const char *facts[] = {status.text, member_text(connector, "type"),
                                   member_text(connector, "class"),
                                   member_text(instance, "version")};
            if (json_is_object(instance))
                add_sample(
                    page,
                    LABELS("connector", name, families[i][1], facts[i] ? facts[i] : "unknown"), 1);
        }
    }
}

static double cpu_seconds(const json_t *connector) {
    return number(json_array_get(json_object_get(connector, "runners"), 0), "cpu_ms") / 1000;
}

static double memory_bytes(const json_t *connector) {
    return number(json_array_get(json_object_get(connector, "runners"), 0), "memory_bytes");
}

static double restarts(const json_t *connector) {
    return number(unit_at(connector, 0), "restarts");
}

static double last_progress(const json_t *connector) {
    double latest = 0;
    for (size_t i = 1; i < unit_count(connector); i++)
        latest = fmax(latest, number(unit_at(connector, i), "last_progress"));
    return latest > 0 ? latest / 1000 : NAN;
}

/* A figure that is not known is NAN, and is left out. */
static void add_connector_figures(struct page *page) {
    static const struct {
        const char *name, *type, *help;
        double (*figure)(const json_t *connector);
    } families[] = {
        {"culvert_connector_cpu_seconds_total", COUNTER, "CPU time on this worker.", cpu_seconds},
        {"culvert_connector_memory_bytes", GAUGE, "Resident memory, apart from files.",
         memory_bytes},
        {"culvert_connector_restarts_total", COUNTER, "Restarts after an outage or a crash.",
         restarts},
        {"culvert_connector_last_progress_timestamp_seconds", GAUGE,
         "When a task last delivered or skipped a record.", last_progress},
    };
    for (size_t i = 0; i < CV_COUNT(families); i++) {
        begin_family(page, families[i].name, families[i].type, families[i].help);
        const char *name;
        json_t *connector;
        json_object_foreach((json_t *)page->connectors, name, connector) {
            double figure = families[i].figure(connector);
            if (!isnan(figure))
                add_sample(page, LABELS("connector", name), figure);
        }
    }
}

static double bad_records(const json_t *task) {
    return number(task, "skipped") + number(task, "stopped_by");
}

static double failures(const json_t *task) { return bad_records(task) + number(task, "retries"); }

static double last_error(const json_t *task) {
    return number(json_object_get(task, "last_error"), "time");
}

static double lag_in(const json_t *task, const char *unit) {
    return member_is(task, "lag_unit", unit) ? number(task, "lag") : NAN;
}

static double lag_records(const json_t *task) { return lag_in(task, "records"); }

static double lag_bytes(const json_t *task) { return lag_in(task, "bytes"); }

static const struct task_family {
    const char *name, *type, *help;
    const char *member; /* Of the task's measurements; or else `figure` works it out. */
    double (*figure)(const json_t *task);
    const char *only; /* The type of connector that has it. */
} task_families[] = {
    {CONNECT "source_task_source_record_poll_total", COUNTER, "Records polled.", "read",
     .only = "source"},
    {CONNECT "source_task_source_record_poll_rate", GAUGE, "Records polled per second.",
     "read_rate", .only = "source"},
    {CONNECT "source_task_source_record_write_total", COUNTER, "Records that Kafka has taken.",
     "records", .only = "source"},
    {CONNECT "source_task_source_record_write_rate", GAUGE, "Records written per second.",
     "records_rate", .only = "source"},
    {CONNECT "sink_task_sink_record_read_total", COUNTER, "Records read from Kafka.", "read",
     .only = "sink"},
    {CONNECT "sink_task_sink_record_read_rate", GAUGE, "Records read per second.", "read_rate",
     .only = "sink"},
    {CONNECT "sink_task_sink_record_send_total", COUNTER, "Records that the sink has taken.",
     "records", .only = "sink"},
    {CONNECT "sink_task_sink_record_send_rate", GAUGE, "Records taken per second.", "records_rate",
     .only = "sink"},
    {CONNECT "sink_task_partition_count", UNTYPED, "Partitions assigned.", "partitions",
     .only = "sink"},
    {CONNECT "sink_task_offset_commit_completion_total", COUNTER, "Commits that succeeded.",
     "commits", .only = "sink"},
    {CONNECT "task_error_total_record_errors", UNTYPED, "Bad records.", .figure = bad_records},
    {CONNECT "task_error_total_record_failures", UNTYPED, "Bad records and retries.",
     .figure = failures},
    {CONNECT "task_error_total_records_skipped", UNTYPED, "Bad records that were skipped.",
     .member = "skipped"},
    {CONNECT "task_error_total_retries", UNTYPED, "Steps that met an outage.", .member = "retries"},
    {CONNECT "task_error_total_errors_logged", UNTYPED, "Skips logged under errors.log.enable.",
     .member = "logged"},
    {CONNECT "task_error_deadletterqueue_produce_requests", UNTYPED, "Dead letters sent.",
     .member = "dead_letters"},
    {CONNECT "task_error_deadletterqueue_produce_failures", UNTYPED,
     "Dead letters that Kafka did not take.", .member = "refused_letters"},
    {CONNECT "task_error_last_error_timestamp", GAUGE, "In milliseconds; 0 for none.",
     .figure = last_error},
    {"culvert_task_lag_records", GAUGE, "Records waiting to be read.", .figure = lag_records},
    {"culvert_task_lag_bytes", GAUGE, "Bytes of a file or a log waiting to be read.",
     .figure = lag_bytes},
    {"culvert_task_restarts_total", COUNTER, "Restarts after an outage or a crash.",
     .member = "restarts"},
};

/* Without a family, the samples are the tasks' statuses. */
static void add_tasks(struct page *page, const struct task_family *family) {
    const char *name;
    json_t *connector;
    json_object_foreach((json_t *)page->connectors, name, connector) {
        if (family && family->only && !member_is(connector, "type", family->only))
            continue;
        for (size_t i = 1; i < unit_count(connector); i++) {
            const json_t *task = unit_at(connector, i);
            struct word id = task_label(i), status = status_of(task);
            double figure = !family          ? 1
                            : family->member ? number(task, family->member)
                                             : family->figure(task);
            if (json_is_object(task) && !isnan(figure))
                add_sample(page,
                           LABELS("connector", name, "task", id.text, family ? NULL : "status",
                                  status.text),
                           figure);
        }
    }
}

void get_metrics(const struct call *call) {
    json_t *all = exchange_keep(call->exchange, herder_measurements(call->herder));
    struct page page = {.connectors = json_object_get(all, "connectors")};
    add_worker(&page,
               json_object_get(json_object_get(all, "workers"), herder_worker_id(call->herder)));
    add_starts(&page, json_object_get(all, "starts"));
    if (json_object_get(all, "cluster"))
        add_cluster(&page, json_object_get(all, "cluster"));
    add_connector_facts(&page);
    add_connector_figures(&page);
    add_task_counts(&page);
    begin_family(&page, CONNECT "connector_task_status", GAUGE, "Always 1: the label tells.");
    add_tasks(&page, NULL);
    for (size_t i = 0; i < CV_COUNT(task_families); i++) {
        const struct task_family *family = &task_families[i];
        begin_family(&page, family->name, family->type, family->help);
        add_tasks(&page, family);
    }
    cv_arena_defer(call->exchange->arena, free, page.text.data);
    reply_text(call->exchange, 200, "text/plain; version=0.0.4; charset=utf-8",
               cv_buffer_str(&page.text));
}
