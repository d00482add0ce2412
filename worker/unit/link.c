/* link.c - messages and questions to the supervisor. */
#include "worker/unit/link.h"

#include "worker/base/clock.h"
#include "worker/base/config_json.h"
#include "worker/base/waker.h"
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#define ID_SIZE 24
#define CANCEL_CHECK_MS 100

void link_init(struct link *link, int channel_fd) {
    *link = (struct link){
        .channel = channel_new(channel_fd),
        .waker = waker_new(),
        .send_lock = PTHREAD_MUTEX_INITIALIZER,
        .answer_lock = PTHREAD_MUTEX_INITIALIZER,
        .answered = PTHREAD_COND_INITIALIZER,
        .answers = json_object(),
    };
}

void link_send(struct link *link, json_t *message) {
    pthread_mutex_lock(&link->send_lock);
    channel_send_all(link->channel, message);
    pthread_mutex_unlock(&link->send_lock);
}

json_t *link_ask(struct link *link, json_t *message, int64_t timeout_ms, const atomic_bool *cancel,
                 cv_error *err) {
    char id[ID_SIZE];
    pthread_mutex_lock(&link->answer_lock);
    snprintf(id, sizeof id, "%" PRId64, ++link->last_id);
    json_object_set_new(link->answers, id, json_null());
    pthread_mutex_unlock(&link->answer_lock);

    json_object_set_new(message, "id", json_string(id));
    link_send(link, message);

    int64_t deadline = clock_after(timeout_ms);
    pthread_mutex_lock(&link->answer_lock);
    while (json_is_null(json_object_get(link->answers, id)) && !(cancel && *cancel) &&
           clock_ms() < deadline)
        clock_await(&link->answered, &link->answer_lock,
                    MIN(deadline, clock_after(CANCEL_CHECK_MS)));
    json_t *answer = json_incref(json_object_get(link->answers, id));
    json_object_del(link->answers, id);
    pthread_mutex_unlock(&link->answer_lock);

    json_t *result = NULL;
    if (json_is_null(answer))
        cv_fail(err, CV_ERR_RETRY, "%s",
                cancel && *cancel ? "the task is stopping"
                                  : "the worker's stores did not answer in time");
    else
        result = answer_result(answer, err);
    json_decref(answer);
    return result;
}

void link_take_answer(struct link *link, json_t *answer) {
    const char *id = member_text(answer, "id");
    pthread_mutex_lock(&link->answer_lock);
    if (json_object_get(link->answers, id))
        json_object_set_new(link->answers, id, json_deep_copy(answer));
    pthread_cond_broadcast(&link->answered);
    pthread_mutex_unlock(&link->answer_lock);
}
