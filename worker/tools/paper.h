/* paper.h - a configuration that a command examines, and what has been found in it. */
#ifndef WORKER_TOOLS_PAPER_H
#define WORKER_TOOLS_PAPER_H

#include "worker/terminal/command.h"

/* A worker's or a connector's file, or a connector of a cluster. The run keeps all of it. */
struct paper {
    const char *path; /* NULL for a cluster's connector. */
    cv_str text;
    json_t *config; /* NULL when the file cannot be understood. */
    bool is_connector;
    json_t *findings; /* See worker/base/warnings.h. */
};

/* False, after failing the run, when the file cannot be read. What is wrong in it is a finding. */
bool paper_read(struct run *run, const char *path, struct paper *paper);
/* Gives each finding its "line" or null, hides the file's secrets in them, and sorts them. */
void paper_settle(struct run *run, struct paper *paper);
/* Such as "sink.json: line 4". */
const char *paper_place(struct run *run, const struct paper *paper, const json_t *finding);

#endif
