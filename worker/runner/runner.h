/* runner.h - a process that runs plugin code for the supervisor.
 *
 * Messages are JSON objects with a "type". Those about a unit, which is a connector's instance or
 * one of its tasks, also have "connector", "task" (-1 for the instance) and "epoch".
 *
 * To a runner
 *   levels         "levels": those of log.h
 *   site           "file", "worker", "distributed", "once", "catalog", "connector_files", "secrets"
 *   lease          "until": in a cluster, the clock_ms() at which it stops its units by itself
 *   job            "job", "request": see jobs.h; answered with {"result"} or {"error"}
 *   start          "config", "task_config", "trusted", "paused", "taps", "tasks": their number
 *   taps           "taps": all that are open now; see worker/task/tap.h
 *   pause, resume, stop
 *   forget_topics  report each topic again when it is next used
 *   answer         "id", and "result" or "error"
 *
 * From a unit
 *   state          "state", "version", and "error" while it waits for an outage to end; under
 *                  --once, a task that has caught up and committed is FINISHED
 *   plan           "tasks": their configurations
 *   topic          "topic": one that is in use
 *   process        "pid": the runner's; always the first
 *   progress       "counts", "lag", "lag_unit", "partitions", "last_progress", "last_error",
 *                  "waiting_for"
 *   sample         "tap", "records", and "full" when it has no room for more
 *   ended          "version", and "error" if it failed; always the last
 *   load_offset    "id", "partition", "recent"; the result is {"offset", "key"}
 *   store_offsets  "id", "offsets": {partition: offset}; answered once they are durable
 *   fence, confirm "id"; answered when an exactly-once task may open its producer, and go on
 *
 * Partitions and offsets are JSON texts inside strings, so that their bytes survive. */
#ifndef WORKER_RUNNER_RUNNER_H
#define WORKER_RUNNER_RUNNER_H

/* Obeys the supervisor until the socket closes. */
void runner_main(int channel_fd);

#endif
