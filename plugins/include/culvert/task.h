/* task.h - what the worker does for a plugin.
 *
 * Every instance of a plugin has a cv_task, valid from `start` until `stop` returns. Use it only on
 * the thread that makes the callbacks; a plugin's own threads may call cv_task_wake and cv_log. */
#ifndef CULVERT_TASK_H
#define CULVERT_TASK_H

#include <culvert/batch.h>
#include <culvert/config.h>

typedef struct cv_task cv_task;

/* Every key meant for this instance, bound or not, with placeholders resolved and any prefix, such
 * as "value.converter.", removed. */
CV_API const cv_config *cv_task_config(const cv_task *task);
/* The descriptor's `data`. */
CV_API void *cv_task_data(const cv_task *task);
CV_API const char *cv_task_connector(const cv_task *task);
/* The task's number; CV_NONE in a connector, and during validation. */
CV_API int32_t cv_task_number(const cv_task *task);
/* Whether this instance works for a sink. */
CV_API bool cv_task_is_sink(const cv_task *task);
/* Memory that lasts until `stop` has returned. */
CV_API cv_arena *cv_task_arena(cv_task *task);

enum { CV_KEY = 1 << 0, CV_VALUE = 1 << 1, CV_HEADER = 1 << 2 };
/* What a converter instance converts. */
CV_API uint32_t cv_task_part(const cv_task *task);
/* What stands before this instance's keys in the user's file, such as "value.converter." or
 * "transforms.mask.", so that a hint can name a setting in full. Empty in a connector. */
CV_API const char *cv_task_prefix(const cv_task *task);

enum { CV_LOG_ERROR = 2, CV_LOG_WARN, CV_LOG_INFO, CV_LOG_DEBUG, CV_LOG_TRACE };
CV_API void cv_log(cv_task *task, int level, const char *format, ...) CV_PRINTF(3, 4);

/* Waits until `fd` is readable (-1 for none), for at most `ms`. Returns early, with false, on a
 * wake or when the worker needs the thread: return from the callback then. */
CV_API bool cv_task_wait(cv_task *task, int fd, int ms);
CV_API void cv_task_wake(cv_task *task);
CV_API bool cv_task_is_stopping(const cv_task *task);
/* Milliseconds on a clock that never jumps, for deadlines. */
CV_API int64_t cv_clock_ms(void);
/* Milliseconds since 1970. */
CV_API int64_t cv_now_ms(void);

/* In `validate`: reports a fault of one setting, and suggests a value for one. */
CV_API void cv_task_refuse(cv_task *task, const char *key, const char *format, ...) CV_PRINTF(3, 4);
CV_API void cv_task_recommend(cv_task *task, const char *key, const char *value);

/* Checks a path against file.allowed.paths. Settings marked `path` are checked already; call this
 * for any other path that comes from a configuration. */
CV_API cv_status cv_task_check_path(cv_task *task, const char *path, cv_error *err);
/* The worker's own value for a credential such as "sasl.jaas.config", to be sent to the address in
 * this instance's setting `destination`. NULL when it is unset, or when that address came over REST
 * and is not one that the worker's file gives. */
CV_API const char *cv_task_inherit(cv_task *task, const char *key, const char *destination);
/* The same rule for credentials that a plugin finds by itself, as in the environment. */
CV_API bool cv_task_may_send_credentials(cv_task *task, const char *destination);

/* Connectors. */

/* Has `plan` called again. */
CV_API void cv_task_replan(cv_task *task);
/* Under --once, `start` should fail rather than plan without an input that is missing. */
CV_API bool cv_task_runs_once(const cv_task *task);

/* Sources. */

/* Loads the stored offset of a partition into `arena`: a flat map, or null when there is none. */
CV_API cv_status cv_task_load_offset(cv_task *task, cv_value partition, cv_arena *arena,
                                     cv_value *offset, cv_error *err);
/* Loads what cv_record_set_position stored, and leaves `position` alone when there is nothing. */
CV_API cv_status cv_task_load_position(cv_task *task, int64_t *position, cv_error *err);
/* Tells the progress endpoint how many records wait to be read. */
CV_API void cv_task_set_lag(cv_task *task, int64_t lag);
/* The same for a source that can only count bytes, such as those of a file. */
CV_API void cv_task_set_byte_lag(cv_task *task, int64_t bytes);
/* Tells the progress endpoint what holds the task back; NULL when nothing does any more. */
CV_API void cv_task_set_waiting(cv_task *task, const char *what);

/* In `poll`: with this batch, all that was there at `begin_run` has been given. `acked` and
 * `committed` still follow, but no poll until the next run. Outside a run it does nothing. */
CV_API void cv_task_set_caught_up(cv_task *task);

/* Opens the converters that this task's settings <prefix>key.converter, <prefix>value.converter and
 * <prefix>header.converter name, each with its dotted options; the worker's stand in for unset
 * ones. From then on the worker decodes each polled record that was given cv_record_set_raw, and
 * the bytes of its headers, under its origin's topic. Call it in `start`. */
CV_API cv_status cv_task_decode(cv_task *task, const char *prefix, cv_error *err);

/* The roles of Kafka clients: see kafka.h. */
enum { CV_PRODUCER, CV_CONSUMER, CV_ADMIN };

/* Sinks. Each takes effect after the current callback. */

CV_API void cv_task_seek(cv_task *task, cv_position position);
CV_API void cv_task_pause(cv_task *task, cv_str topic, int32_t partition, bool paused);
/* Has the worker call again within `ms`, once: the wait after CV_ERR_RETRY, or a timer. */
CV_API void cv_task_call_back(cv_task *task, int ms);

/* In `start`, for a sink that pays for each batch: asks for up to this many records in a put,
 * unless the user has set max.poll.records. No put waits to be filled. */
CV_API void cv_task_set_batch_size(cv_task *task, size_t records);

/* In `flush`: a run of --once or trigger.interval.ms is ending, so write out whatever is held back,
 * however small. The run is over only when a flush leaves every position as it is. If that takes
 * several calls, say with cv_task_call_back(task, 0) that it is no outage. */
CV_API bool cv_task_is_draining(const cv_task *task);

/* For a sink: asks the broker for the offset after a partition's last record. Errors are RETRY. */
CV_API cv_status cv_task_end_offset(cv_task *task, cv_str topic, int32_t partition, int64_t *end,
                                    cv_error *err);

/* Sources and sinks: commit soon, without waiting for offset.flush.interval.ms. */
CV_API void cv_task_request_commit(cv_task *task);
/* In `poll` or `put`, once the plugin's own retries are used up: the CV_ERR_RETRY that it returns
 * ends the task, which shows RESTARTING and starts again from what was committed. */
CV_API void cv_task_give_up(cv_task *task);
/* Whether the task goes on after a rejected record. If not, nothing from that record on will be
 * committed, so a sink had better not write it. */
CV_API bool cv_task_skips_bad_records(const cv_task *task);

#endif
