/* read.c - counts dead letters, and shows them with their causes. */
#include "worker/base/config_json.h"
#include "worker/base/sample.h"
#include "worker/letters/jobs.h"
#include "worker/letters/queue.h"
#include "worker/task/exhibit.h"

static json_t *describe_queue(const struct letter_queue *queue) {
    json_t *partitions = json_array();
    int64_t total = 0;
    for (size_t i = 0; i < queue->identity.partitions; i++) {
        const struct lane *lane = &queue->lanes[i];
        int64_t pending = spans_missing(&lane->done, lane->held);
        total += pending;
        json_array_append_new(partitions,
                              json_pack("{sisIsIsI}", "partition", (int)i, "from", lane->held.from,
                                        "to", lane->held.to, "pending", pending));
    }
    return json_pack("{sosbsIso}", "topic", text_to_json(queue->topic), "context_headers",
                     queue->unit->config->dead_letter_headers, "pending", total, "partitions",
                     partitions);
}

json_t *letters_count(struct link *link, json_t *request, cv_error *err) {
    struct letter_queue queue;
    json_t *result =
        queue_open(&queue, link, request, true, err) == CV_OK ? describe_queue(&queue) : NULL;
    queue_close(&queue);
    return result;
}

static json_t *describe_cause(const struct dead_letter *letter) {
    if (letter->context_count == 0)
        return json_null();
    return json_pack("{sososososo}", "task",
                     exhibit_number(letter_context_number(letter, "task.id")), "stage",
                     exhibit_name(letter_context(letter, "stage")), "class",
                     exhibit_name(letter_context(letter, "class.name")), "message",
                     exhibit_name(letter_context(letter, "exception.message")), "trace",
                     exhibit_name(letter_context(letter, "exception.stacktrace")));
}

static json_t *describe_letter(const struct letter_queue *queue, struct exhibitor *exhibitor,
                               const struct dead_letter *letter) {
    const struct spans *done = &queue->lanes[letter->partition].done;
    json_t *shown =
        json_pack("{sisIsosbsoso}", "partition", letter->partition, "offset", letter->offset,
                  "timestamp", exhibit_number(letter->record->timestamp), "replayed",
                  spans_skip(done, letter->offset) > letter->offset, "origin",
                  exhibit_position(letter->origin), "cause", describe_cause(letter));
    json_object_update_new(shown, exhibit_contents(exhibitor, letter->record, FORM_RAW));
    return shown;
}

static cv_status fill(struct letter_queue *queue, struct exhibitor *exhibitor, struct sample *page,
                      cv_error *err) {
    while (!page->limit) {
        struct dead_letter letter;
        if (queue_peek(queue, &letter, err) != CV_OK)
            return err->status;
        if (!letter.record)
            break;
        json_t *shown = describe_letter(queue, exhibitor, &letter);
        if (sample_add(page, shown))
            queue_pass(queue, &letter);
        json_decref(shown);
    }
    return CV_OK;
}

json_t *letters_read(struct link *link, json_t *request, cv_error *err) {
    const json_t *options = json_object_get(request, "options");
    struct sample page = {json_array(), .most = (size_t)member_integer(options, "count")};
    struct exhibitor *exhibitor =
        exhibitor_new((size_t)member_integer(options, "value_bytes"), false);
    struct letter_queue queue;
    json_t *result = NULL;
    if (queue_open(&queue, link, request, member_flag(options, "all"), err) == CV_OK &&
        fill(&queue, exhibitor, &page, err) == CV_OK)
        result = json_pack("{sOsIso}", "letters", page.records, "others", queue.others, "next",
                           queue_rest(&queue));
    queue_close(&queue);
    exhibitor_free(exhibitor);
    json_decref(page.records);
    return result;
}
