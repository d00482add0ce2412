/* job_names.h - the jobs of short-lived runners. A name completes "the runner that was to ...". */
#ifndef WORKER_LAUNCHER_JOB_NAMES_H
#define WORKER_LAUNCHER_JOB_NAMES_H

/* {"libraries"} gives their catalog. Needs no site. */
#define JOB_DISCOVER "load plugins"
/* {"file", "config", "distributed", "catalog", "connector_files"} gives {"config", "secrets"}.
 * Needs no site. */
#define JOB_PREPARE "check the worker's settings"
/* {"patience_ms"} gives the id of the cluster. */
#define JOB_REACH "reach Kafka"
/* {"plugin", "version"} gives the plugin's definitions. */
#define JOB_DEFINE "read a plugin's settings"
/* {"config", "trusted", "warn"} gives the validation. "warn" has unused keys logged. */
#define JOB_VALIDATE "validate the configuration"
/* The rest take the members of a start message. Offsets are {partition: offset}. */
/* Gives {"sink", "offsets"}: those of a sink's group, or of a source's own topic. */
#define JOB_READ_OFFSETS "read offsets"
/* With "offsets" and "reset", gives {"managed"}, and for a source the "offsets" to store. */
#define JOB_ALTER_OFFSETS "change offsets"
/* Writes "offsets" to a source's own topic, if it has one. */
#define JOB_STORE_OFFSETS "store offsets"
/* Fences the producers of the first "count" tasks. */
#define JOB_FENCE "fence earlier tasks"
/* These three are in worker/letters/jobs.h. */
#define JOB_COUNT_LETTERS "count dead letters"
#define JOB_READ_LETTERS "read dead letters"
#define JOB_REPLAY_LETTERS "replay dead letters"
#define LETTERS_TIMEOUT_MS 60000 /* Each ends well within this. */
/* And these in worker/review/jobs.h. */
#define JOB_REVIEW_WORKER "review the worker's settings"
#define JOB_REVIEW_CONNECTOR "review the connector's settings"
#define JOB_REHEARSE "try the records"

#endif
